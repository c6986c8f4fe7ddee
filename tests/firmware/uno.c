// Runs a sketch on a simulated Uno: uno FIRMWARE.elf SECONDS
// A0 carries a 1 Hz sine, and A1 to A3 carry 1, 2.5 and 4 V. Each line of output begins with the time of its end.
#include <math.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>

static avr_t *avr;

static double seconds(void) { return (double)avr->cycle / avr->frequency; }

static void converting(avr_irq_t *irq, uint32_t value, void *unused) {
  const uint32_t millivolts[] = {2500 + 2000 * sin(2 * M_PI * seconds()), 1000, 2500, 4000};
  for (int pin = 0; pin < 4; pin++) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, pin), millivolts[pin]);
}

static void sent(avr_irq_t *irq, uint32_t byte, void *unused) {
  static char line[256];
  static int length;
  if (length < sizeof line) line[length++] = byte;
  if (byte == '\n') {
    printf("%.6f %.*s", seconds(), length, line);
    length = 0;
  }
}

int main(int count, char **words) {
  elf_firmware_t firmware = {0};
  if (count != 3 || elf_read_firmware(words[1], &firmware)) return 1;
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = 16000000;
  avr->vcc = avr->avcc = avr->aref = 5000;
  uint32_t no_echo = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), converting, NULL);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), sent, NULL);
  for (const double end = atof(words[2]); seconds() < end;)
    if (avr_run(avr) == cpu_Crashed) return 2;
  return 0;
}
