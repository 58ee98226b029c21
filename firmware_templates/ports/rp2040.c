/* RP2040 on the Pico: UART0, sending on GP0 and receiving on GP1, on the 12 MHz crystal.
 * The registers are those of the Pico SDK's headers. */
#include "port.h"

#define REG(address) (*(volatile uint32_t *)(address))

/* SysTick */
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define SYST_CVR REG(0xE000E018)

/* RESETS */
#define RESETS_RESET REG(0x4000C000)
#define RESETS_DONE REG(0x4000C008)

/* CLOCKS */
#define CLK_REF_CTRL REG(0x40008030)
#define CLK_REF_DIV REG(0x40008034)
#define CLK_REF_SELECTED REG(0x40008038)
#define CLK_SYS_CTRL REG(0x4000803C)
#define CLK_SYS_DIV REG(0x40008040)
#define CLK_SYS_SELECTED REG(0x40008044)
#define CLK_PERI_CTRL REG(0x40008048)

/* XOSC, the crystal */
#define XOSC_CTRL REG(0x40024000)
#define XOSC_STATUS REG(0x40024004)
#define XOSC_STARTUP REG(0x4002400C)

/* IO_BANK0 and PADS_BANK0 */
#define GPIO_CTRL(pin) REG(0x40014004 + 8 * (pin))
#define PAD_GPIO(pin) REG(0x4001C004 + 4 * (pin))

/* UART0 */
#define UART_DR REG(0x40034000)
#define UART_FR REG(0x40034018)
#define UART_IBRD REG(0x40034024)
#define UART_FBRD REG(0x40034028)
#define UART_LCR_H REG(0x4003402C)
#define UART_CR REG(0x40034030)

enum { IO_BANK0 = 1 << 5, PADS_BANK0 = 1 << 8, UART0 = 1 << 22 };
enum { RXFE = 1 << 4, TXFF = 1 << 5 };
enum { TX_PIN = 0, RX_PIN = 1, FUNCTION_UART = 2, SYST_TOP = 0xFFFFFF };

/* 12 MHz / (16 * baud), in 64ths: 6 + 33/64 for 115200. */
#define BAUD_DIVISOR ((4 * 12000000 + PORT_BAUD / 2) / PORT_BAUD)

static void start_clocks(void)
{
    XOSC_STARTUP = 470;              /* 10 ms, in units of 256 cycles */
    XOSC_CTRL = 0xFAB << 12 | 0xAA0; /* enabled, 1 to 15 MHz */
    while (!(XOSC_STATUS >> 31)) {}

    CLK_REF_DIV = 1 << 8;
    CLK_REF_CTRL = 2; /* from the crystal */
    while (CLK_REF_SELECTED != 1 << 2) {}
    CLK_SYS_CTRL &= ~1u; /* from clk_ref */
    while (CLK_SYS_SELECTED != 1) {}
    CLK_SYS_DIV = 1 << 8;
    CLK_PERI_CTRL = 1 << 11; /* enabled, from clk_sys */
}

void port_init(void)
{
    const uint32_t blocks = IO_BANK0 | PADS_BANK0 | UART0;
    start_clocks(); /* first, since the UART leaves reset only when clk_peri runs */
    RESETS_RESET |= blocks;
    RESETS_RESET &= ~blocks;
    while (~RESETS_DONE & blocks) {}

    UART_IBRD = BAUD_DIVISOR / 64;
    UART_FBRD = BAUD_DIVISOR % 64;
    UART_LCR_H = 0x70; /* 8 bits, FIFOs on. This write also latches the divisor. */
    UART_CR = 0x301;   /* receiver, transmitter and UART on */
    PAD_GPIO(RX_PIN) = 0x5A; /* as after reset, but pulled up instead of down */
    GPIO_CTRL(TX_PIN) = FUNCTION_UART;
    GPIO_CTRL(RX_PIN) = FUNCTION_UART;

    SYST_RVR = SYST_TOP;
    SYST_CVR = 0;
    SYST_CSR = 5; /* on, one tick for each CPU cycle */
}

uint8_t port_read(void)
{
    while (UART_FR & RXFE) {}
    return (uint8_t)UART_DR;
}

void port_write(uint8_t byte)
{
    while (UART_FR & TXFF) {}
    UART_DR = byte;
}

/* SysTick counts down in 24 bits, so this holds between calls that are under 1.3 s apart. */
uint32_t port_ticks(void)
{
    static uint32_t ticks, last;
    uint32_t now = SYST_CVR;
    ticks += (last - now) & SYST_TOP;
    last = now;
    return ticks;
}
