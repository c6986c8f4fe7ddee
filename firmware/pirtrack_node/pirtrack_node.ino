// Prints the analog signals of PIR sensors 50 times a second, for `pirtrack serve --serial` and the Serial Plotter:
//
//   seq:417,s1:512,s2:498,s3:505,s4:520,crc:256
//
// An ESP32 can also send them over Wi-Fi, for `pirtrack serve --mqtt`. That needs version 3 of its Arduino core.

// ---- Settings

// One pin for each sensor. The first is s1. On an ESP32 no pin may see over 3.3 V, and only those of ADC1 will do,
// since Wi-Fi takes ADC2.
#if !defined(ESP32)
const uint8_t PINS[] = {A0, A1, A2, A3};
#elif CONFIG_IDF_TARGET_ESP32
const uint8_t PINS[] = {36, 39, 34, 35};  // 32 and 33 are two more
#elif CONFIG_IDF_TARGET_ESP32S2 || CONFIG_IDF_TARGET_ESP32S3
const uint8_t PINS[] = {1, 2, 4, 5};  // 6 to 10 are five more
#elif CONFIG_IDF_TARGET_ESP32C3
const uint8_t PINS[] = {0, 1, 3, 4};  // not 2, whose level decides how the chip starts
#else
#error "List the ADC1 pins of this ESP32 here, as PINS."
#endif

// With no WIFI_NAME, the radio stays off.
const char WIFI_NAME[] = "";
const char WIFI_PASSWORD[] = "";
const char MQTT_BROKER[] = "mqtt://homeassistant.local:1883";
const char MQTT_USER[] = "";
const char MQTT_PASSWORD[] = "";
const char MQTT_TOPIC[] = "pirtrack/nodes/living";  // each board needs its own last word

// ---- End of the settings

const uint8_t CHANNELS = sizeof PINS;
const uint32_t PERIOD_US = 20000;
const uint16_t WRAP = 1000;  // seq and crc keep within the range of the signals, so as not to flatten their plot

#if defined(ESP32)
#include "wifi_sender.h"
#endif

uint32_t periodStart;
uint64_t period = 0;

// CRC-16/XMODEM.
uint16_t checksum(const char *text) {
  uint16_t crc = 0;
  while (*text) {
    crc ^= (uint16_t)*text++ << 8;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
  }
  return crc;
}

// Averaging over the whole period lowers the noise, and cancels most of the hum from the mains.
void measure(uint16_t *values) {
  uint32_t sums[CHANNELS] = {0};
  uint16_t rounds = 0;
  do {
    for (uint8_t channel = 0; channel < CHANNELS; channel++) {
      analogRead(PINS[channel]);  // lets the converter settle, which still holds the previous pin's voltage
      sums[channel] += analogRead(PINS[channel]);
    }
    rounds++;
  } while (micros() - periodStart < PERIOD_US);
  for (uint8_t channel = 0; channel < CHANNELS; channel++) values[channel] = (sums[channel] + rounds / 2) / rounds;
}

void printLine(const uint16_t *values) {
  char line[16 + 12 * CHANNELS];
  char *end = line + sprintf(line, "seq:%u", (unsigned)(period % WRAP));
  for (uint8_t channel = 0; channel < CHANNELS; channel++) end += sprintf(end, ",s%d:%u", channel + 1, values[channel]);
  Serial.print(line);
  Serial.print(F(",crc:"));
  Serial.println(checksum(line) % WRAP);
}

void setup() {
  Serial.begin(115200);
  Serial.println();  // ends whatever the boot loader printed
#if defined(ESP32)
  analogReadResolution(10);  // so that full_scale is 1023 on every board
  startWifi();
#endif
  periodStart = micros();
}

void loop() {
  uint16_t values[CHANNELS];
  measure(values);
  printLine(values);
#if defined(ESP32)
  sendOverWifi(period, values);
#endif

  // Periods follow each other exactly, however long the work took. One that was missed is still counted.
  const uint32_t periods = (micros() - periodStart) / PERIOD_US;
  periodStart += periods * PERIOD_US;
  period += periods;
}
