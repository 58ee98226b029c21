/* Runs an AVR on libsimavr, with UART0 on standard input and output.
 *
 *     simavr MCU FLASH.bin [BOOT]
 *
 * With BOOT, the address of a boot loader in the image, the chip starts there as after a press of
 * its reset button. Debian's own simavr program cannot take input, hence this one. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

/* Status reads without traffic, after which the firmware is taken to be waiting for input. */
enum { IDLE_POLLS = 100 };

static avr_uart_t *uart;
static int idle;

static void on_output(avr_irq_t *irq, uint32_t byte, void *unused)
{
    putchar((int)byte);
    idle = 0;
}

/* Sends what the firmware wrote, and waits up to `milliseconds` (-1: for ever) for its input. */
static void exchange(int milliseconds)
{
    fflush(stdout);
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, milliseconds) <= 0) return;

    unsigned char bytes[uart_fifo_fifo_size / 2];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count <= 0) exit(0);
    for (ssize_t i = 0; i < count; i++) avr_raise_irq(uart->io.irq + UART_IRQ_INPUT, bytes[i]);
}

/* An Arduino sketch receives by interrupt, and has other things to do meanwhile. */
static int by_interrupt(void)
{
    return avr_regbit_get(uart->io.avr, uart->rxc.enable);
}

/* Called whenever the firmware reads the status and the receive queue is empty. */
static void on_hunger(avr_irq_t *irq, uint32_t value, void *unused)
{
    if (by_interrupt()) return;
    /* The wire's own time would be most of the simulation. The firmware's cycles stay exact. */
    uart->cycles_per_byte = 8;
    if (++idle < IDLE_POLLS) return;

    idle = 0;
    /* A boot loader leaves by its watchdog, so there time must pass without input, if slowly. */
    avr_t *avr = uart->io.avr;
    exchange(avr->reset_pc && avr->pc >= avr->reset_pc ? 1 : -1);
}

int main(int argc, char **argv)
{
    avr_t *avr = argc > 2 ? avr_make_mcu_by_name(argv[1]) : NULL;
    FILE *image = avr ? fopen(argv[2], "rb") : NULL;
    if (!image) return 1;
    avr_init(avr);
    avr->frequency = 16000000;
    avr->codeend = avr->flashend;
    if (fread(avr->flash, 1, avr->flashend + 1, image) == 0) return 1;
    if (argc > 3) {
        avr->pc = avr->reset_pc = (avr_flashaddr_t)strtoul(argv[3], NULL, 0);
        avr_regbit_set(avr, avr->reset_flags.extrf);
    }

    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        if (io->irq_ioctl_get == AVR_IOCTL_UART_GETIRQ('0')) uart = (avr_uart_t *)io;
    }
    if (!uart) return 1;
    uart->flags = 0;
    avr_irq_register_notify(uart->io.irq + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(uart->io.irq + UART_IRQ_OUT_XON, on_hunger, NULL);

    for (unsigned step = 1; avr->state != cpu_Done && avr->state != cpu_Crashed; step++) {
        avr->run(avr);
        if (step % 1024 == 0 && by_interrupt() && uart->input.read == uart->input.write) exchange(0);
    }
    fprintf(stderr, "The firmware stopped at %#x.\n", (unsigned)avr->pc);
    return 1;
}
