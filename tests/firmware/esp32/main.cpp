// Runs the sketch for 43 samples. Two periods are missed after the 13th.
#include "WiFi.h"
#include "sketch.ino"

int main() {
  setup();
  for (int sample = 1; sample <= 43; sample++) {
    if (sample == 13) microseconds += 3 * PERIOD_US;
    loop();
    try {
      if (task) task(nullptr);
    } catch (WouldWait) {
    }
  }
}
