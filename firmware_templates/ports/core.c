/* An emulated Cortex-M or RV32 core by itself. No board has this UART: the emulator serves one
 * register, whose reading waits for a byte. */
#include "port.h"

#define UART_DATA (*(volatile uint32_t *)0x40000000)

void port_init(void) {}

uint8_t port_read(void)
{
    return (uint8_t)UART_DATA;
}

void port_write(uint8_t byte)
{
    UART_DATA = byte;
}

/* The emulator answers in its place, so the compiler must call it and assume no result. */
__attribute__((noinline)) uint32_t port_ticks(void)
{
    static volatile uint32_t ticks;
    return ticks;
}
