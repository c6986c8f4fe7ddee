// Stands in for the ESP32's Arduino core and FreeRTOS, so that the sketch's logic runs on the host.
// Each pin reads ten times its number. The serial port is standard output.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <deque>
#include <iostream>
#include <string>

#define F(text) text

inline uint32_t microseconds = 0xFFFFFFFF - 100000;  // about to wrap
inline uint32_t micros() { return microseconds; }
inline void analogReadResolution(int) {}
inline int analogRead(int pin) { return microseconds += 100, 10 * pin; }

inline struct {
  void begin(int) {}
  template <class Value> void print(Value value) { std::cout << value; }
  template <class Value = const char *> void println(Value value = "") { std::cout << value << "\r\n"; }
} Serial;

enum { WIFI_STA, WL_CONNECTED };
inline struct {
  void mode(int) {}
  void setSleep(bool) {}
  void begin(const char *, const char *) {}
  int status() { return WL_CONNECTED; }
} WiFi;

struct Queue {
  size_t room, size;
  std::deque<std::string> items;
};
struct WouldWait {};
using QueueHandle_t = Queue *;
const int portMAX_DELAY = -1;
inline void (*task)(void *) = nullptr;
inline void xTaskCreate(void (*work)(void *), const char *, int, void *, int, void *) { task = work; }
inline Queue *xQueueCreate(size_t room, size_t size) { return new Queue{room, size, {}}; }
inline void xQueueSend(Queue *queue, const void *item, int) {
  if (queue->items.size() < queue->room) queue->items.emplace_back((const char *)item, queue->size);
}
inline bool xQueueReceive(Queue *queue, void *item, int) {
  if (queue->items.empty()) throw WouldWait();
  memcpy(item, queue->items.front().data(), queue->size);
  queue->items.pop_front();
  return true;
}
