/* FE310-G002 on the HiFive1 Rev B: UART0, which the J-Link carries, on the 16 MHz crystal.
 * The registers are those of SiFive's freedom-e-sdk and freedom-metal. */
#include "port.h"

#define REG(address) (*(volatile uint32_t *)(address))

/* PRCI, the clocks */
#define HFROSCCFG REG(0x10008000)
#define HFXOSCCFG REG(0x10008004)
#define PLLCFG REG(0x10008008)
#define PLLOUTDIV REG(0x1000800C)

/* GPIO0 */
#define GPIO_IOF_EN REG(0x10012038)
#define GPIO_IOF_SEL REG(0x1001203C)

/* UART0 */
#define UART_TXDATA REG(0x10013000)
#define UART_RXDATA REG(0x10013004)
#define UART_TXCTRL REG(0x10013008)
#define UART_RXCTRL REG(0x1001300C)
#define UART_DIV REG(0x10013018)

#define OSC_READY 0x80000000u
#define FIFO_BLOCKED 0x80000000u /* TXDATA is full, or RXDATA is empty */
enum { OSC_ENABLE = 1 << 30, PLLSEL = 1 << 16, PLLREFSEL = 1 << 17, PLLBYPASS = 1 << 18 };
enum { PLLOUTDIVBY1 = 1 << 8, UART0_PINS = 1 << 16 | 1 << 17 };

void port_init(void)
{
    /* The boot loader may have left the PLL running, so change it from the ring oscillator. */
    HFROSCCFG |= OSC_ENABLE;
    HFXOSCCFG |= OSC_ENABLE;
    while (!(HFROSCCFG & HFXOSCCFG & OSC_READY)) {}
    PLLCFG &= ~(uint32_t)PLLSEL;
    PLLCFG |= PLLREFSEL | PLLBYPASS;
    PLLOUTDIV = PLLOUTDIVBY1;
    PLLCFG |= PLLSEL;

    UART_DIV = (16000000 + PORT_BAUD / 2) / PORT_BAUD - 1; /* 138 for 115200 */
    UART_TXCTRL = 1;
    UART_RXCTRL = 1;
    GPIO_IOF_SEL &= ~(uint32_t)UART0_PINS;
    GPIO_IOF_EN |= UART0_PINS;
}

uint8_t port_read(void)
{
    for (;;) {
        uint32_t data = UART_RXDATA;
        if (!(data & FIFO_BLOCKED)) return (uint8_t)data;
    }
}

void port_write(uint8_t byte)
{
    while (UART_TXDATA & FIFO_BLOCKED) {}
    UART_TXDATA = byte;
}

uint32_t port_ticks(void)
{
    uint32_t cycles;
    __asm__ volatile(".insn i SYSTEM, 2, %0, x0, 0xB00 - 0x1000" : "=r"(cycles)); /* csrr mcycle */
    return cycles;
}
