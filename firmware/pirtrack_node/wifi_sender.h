// Sends the samples to an MQTT broker, five batches a second:
//
//   {"t":8340,"rate":50,"samples":{"s1":[512,514,...],"s2":[498,497,...]}}
//
// `t` is the first sample's time, in milliseconds since the start. A task of its own waits for the network, so
// sampling never does. Batches that cannot be sent are dropped: the tracker has no use for old ones.

#pragma once

#include <WiFi.h>
#include <mqtt_client.h>

const uint8_t BATCH_SAMPLES = 10;
const uint8_t WAITING_BATCHES = 5;

struct Batch {
  uint64_t firstPeriod;
  uint8_t length;
  uint16_t values[BATCH_SAMPLES][CHANNELS];
};

QueueHandle_t batches = nullptr;
esp_mqtt_client_handle_t mqtt;
volatile bool delivered = false;

void writeJson(const Batch &batch, char *end) {
  const unsigned long long milliseconds = batch.firstPeriod * PERIOD_US / 1000;
  end += sprintf(end, "{\"t\":%llu,\"rate\":%u,\"samples\":", milliseconds, (unsigned)(1000000 / PERIOD_US));
  for (uint8_t channel = 0; channel < CHANNELS; channel++) {
    end += sprintf(end, "%c\"s%d\":", channel ? ',' : '{', channel + 1);
    for (uint8_t n = 0; n < batch.length; n++) end += sprintf(end, "%c%u", n ? ',' : '[', batch.values[n][channel]);
    *end++ = ']';
  }
  sprintf(end, "}}");
}

void publishBatches(void *) {
  static char json[64 + CHANNELS * (10 + 6 * BATCH_SAMPLES)];
  for (Batch batch;;) {
    if (!xQueueReceive(batches, &batch, portMAX_DELAY)) continue;
    writeJson(batch, json);
    delivered = esp_mqtt_client_publish(mqtt, MQTT_TOPIC, json, 0, 0, 0) >= 0;
  }
}

void startWifi() {
  if (!*WIFI_NAME) return;
  WiFi.mode(WIFI_STA);
  WiFi.setSleep(false);  // a radio that dozes delays the batches, and its waking shows in the signals
  WiFi.begin(WIFI_NAME, WIFI_PASSWORD);
  esp_mqtt_client_config_t config = {};
  config.broker.address.uri = MQTT_BROKER;
  if (*MQTT_USER) {
    config.credentials.username = MQTT_USER;
    config.credentials.authentication.password = MQTT_PASSWORD;
  }
  mqtt = esp_mqtt_client_init(&config);
  esp_mqtt_client_start(mqtt);  // it connects, and reconnects, by itself
  batches = xQueueCreate(WAITING_BATCHES, sizeof(Batch));
  xTaskCreate(publishBatches, "publish", 6144, nullptr, 2, nullptr);
}

// Says on the serial port what is wrong, every five seconds. pirtrack skips lines that begin with #.
void reportTrouble(uint64_t period) {
  if (delivered || period % 250) return;
  const bool joined = WiFi.status() == WL_CONNECTED;
  Serial.println(joined ? "# On Wi-Fi, but the broker is away or refuses the login" : "# Not on Wi-Fi yet");
}

void sendOverWifi(uint64_t period, const uint16_t *values) {
  static Batch batch;
  if (!batches) return;
  // A batch's samples are evenly spaced, so a missed period ends it.
  if (batch.length && period != batch.firstPeriod + batch.length) {
    xQueueSend(batches, &batch, 0);
    batch.length = 0;
  }
  if (!batch.length) batch.firstPeriod = period;
  memcpy(batch.values[batch.length++], values, sizeof batch.values[0]);
  if (batch.length == BATCH_SAMPLES) {
    xQueueSend(batches, &batch, 0);
    batch.length = 0;
  }
  reportTrouble(period);
}
