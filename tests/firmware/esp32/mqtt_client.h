// Stands in for ESP-MQTT. Each message goes to standard error, as its topic and its payload.
#pragma once
#include <cstdio>

struct esp_mqtt_client_config_t {
  struct { struct { const char *uri; } address; } broker;
  struct { const char *username; struct { const char *password; } authentication; } credentials;
};
using esp_mqtt_client_handle_t = void *;
inline void *esp_mqtt_client_init(const esp_mqtt_client_config_t *) { return nullptr; }
inline void esp_mqtt_client_start(void *) {}
inline int esp_mqtt_client_publish(void *, const char *topic, const char *data, int, int, int) {
  return fprintf(stderr, "%s %s\n", topic, data), 0;
}
