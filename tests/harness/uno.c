/* A simulated Uno with a button on pin 2, two sensors, and an EEPROM that is kept in a file.
 *
 *     uno FLASH.bin EEPROM.bin MILLIVOLTS0 MILLIVOLTS1 [MILLISECONDS...]
 *
 * It runs for each of the times in turn, and between them presses or releases the button. Then the
 * power is cut. Without any time it runs until its input ends. The UART is on standard I/O. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_eeprom.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

static avr_t *avr;
static uint8_t *eeprom;

static void on_output(avr_irq_t *irq, uint32_t byte, void *unused) { putchar((int)byte); }

static void run(long microseconds)
{
    for (avr_cycle_count_t end = avr->cycle + 16 * microseconds; avr->cycle < end;) {
        if (avr_run(avr) == cpu_Crashed) exit(1);
    }
    fflush(stdout);
}

static void set_button(int pressed)
{
    avr_ioport_external_t pin = {.name = 'D', .mask = 1 << 2, .value = pressed ? 0 : 1 << 2};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &pin);
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('D'), 2), !pressed);
}

static void keep_eeprom(const char *path)
{
    FILE *file = fopen(path, "r+b");
    fwrite(eeprom, 1, avr->e2end + 1, file);
    fclose(file);
}

int main(int argc, char **argv)
{
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr->frequency = 16000000;
    avr->codeend = avr->flashend;
    avr->vcc = avr->avcc = avr->aref = 5000;
    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        if (strcmp(io->kind, "eeprom") == 0) eeprom = ((avr_eeprom_t *)io)->eeprom;
        if (strcmp(io->kind, "uart") == 0) ((avr_uart_t *)io)->flags = 0;
    }
    if (!fread(avr->flash, 1, avr->flashend + 1, fopen(argv[1], "rb"))) return 1;
    if (!fread(eeprom, 1, avr->e2end + 1, fopen(argv[2], "rb"))) return 1;
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_output, NULL);
    for (int i = 0; i < 2; i++) {
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, i), (uint32_t)atoi(argv[3 + i]));
    }

    set_button(0);
    for (int i = 5; i < argc; i++) {
        run(1000 * atol(argv[i]));
        set_button(i % 2);
    }
    while (argc == 5) {
        run(3000);
        keep_eeprom(argv[2]);
        struct pollfd input = {STDIN_FILENO, POLLIN, 0};
        uint8_t bytes[24];
        if (poll(&input, 1, 0) <= 0) continue;
        const ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count <= 0) break;
        for (ssize_t i = 0; i < count; i++) avr_raise_irq(uart + UART_IRQ_INPUT, bytes[i]);
    }
    keep_eeprom(argv[2]);
    return 0;
}
