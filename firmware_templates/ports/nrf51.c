/* nRF51822 on the micro:bit v1: the UART that its USB interface chip carries, at 16 MHz.
 * The registers are those of Nordic's nrf51.svd. */
#include "port.h"

#define REG(address) (*(volatile uint32_t *)(address))

/* CLOCK */
#define CLOCK_HFCLKSTART REG(0x40000000)
#define CLOCK_HFCLKSTARTED REG(0x40000100)

/* GPIO */
#define GPIO_OUTSET REG(0x50000508)
#define GPIO_PIN_CNF(pin) REG(0x50000700 + 4 * (pin))

/* UART0 */
#define UART_STARTRX REG(0x40002000)
#define UART_STARTTX REG(0x40002008)
#define UART_RXDRDY REG(0x40002108)
#define UART_TXDRDY REG(0x4000211C)
#define UART_ENABLE REG(0x40002500)
#define UART_PSELTXD REG(0x4000250C)
#define UART_PSELRXD REG(0x40002514)
#define UART_RXD REG(0x40002518)
#define UART_TXD REG(0x4000251C)
#define UART_BAUDRATE REG(0x40002524)

/* TIMER0, the one that has 32 bits */
#define TIMER_START REG(0x40008000)
#define TIMER_CAPTURE0 REG(0x40008040)
#define TIMER_BITMODE REG(0x40008508)
#define TIMER_PRESCALER REG(0x40008510)
#define TIMER_CC0 REG(0x40008540)

enum { TX_PIN = 24, RX_PIN = 25 };

/* baud * 2^32 / 16 MHz, rounded to 20 bits: 0x01D7E000 for 115200, as the SVD lists. */
#define BAUD_SETTING ((uint32_t)(((uint64_t)PORT_BAUD << 32) / 16000000 + 0x800) & 0xFFFFF000u)

void port_init(void)
{
    /* The RC oscillator is too inexact for a UART. */
    CLOCK_HFCLKSTARTED = 0;
    CLOCK_HFCLKSTART = 1;
    while (!CLOCK_HFCLKSTARTED) {}

    GPIO_OUTSET = 1u << TX_PIN;
    GPIO_PIN_CNF(TX_PIN) = 3;       /* output, input buffer off */
    GPIO_PIN_CNF(RX_PIN) = 3u << 2; /* input, pulled up */

    UART_PSELTXD = TX_PIN;
    UART_PSELRXD = RX_PIN;
    UART_BAUDRATE = BAUD_SETTING;
    UART_ENABLE = 4;
    UART_STARTRX = 1;
    UART_STARTTX = 1;

    TIMER_BITMODE = 3;   /* 32 bits */
    TIMER_PRESCALER = 0; /* one tick for each CPU cycle */
    TIMER_START = 1;
}

uint8_t port_read(void)
{
    while (!UART_RXDRDY) {}
    UART_RXDRDY = 0; /* first, since reading RXD raises it for the next byte */
    return (uint8_t)UART_RXD;
}

void port_write(uint8_t byte)
{
    UART_TXD = byte;
    while (!UART_TXDRDY) {}
    UART_TXDRDY = 0;
}

uint32_t port_ticks(void)
{
    TIMER_CAPTURE0 = 1;
    return TIMER_CC0;
}
