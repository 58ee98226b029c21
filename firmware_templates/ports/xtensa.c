/* An Xtensa core under qemu-xtensa, without a C library. The UART is standard input and output,
 * through Linux's system calls, and a tick is 1 ns. */
#include "port.h"

enum { READ = 12, WRITE = 13, EXIT = 118, CLOCK_GETTIME = 245, MONOTONIC = 1 };

int main(void);

static int32_t system_call(int32_t number, int32_t first, void *second, int32_t third)
{
    register int32_t a2 __asm__("a2") = number;
    register int32_t a6 __asm__("a6") = first;
    register void *a3 __asm__("a3") = second;
    register int32_t a4 __asm__("a4") = third;
    __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return a2;
}

void _start(void)
{
    system_call(EXIT, main(), 0, 0);
}

void port_init(void) {}

uint8_t port_read(void)
{
    uint8_t byte = 0;
    if (system_call(READ, 0, &byte, 1) != 1) system_call(EXIT, 0, 0, 0);
    return byte;
}

void port_write(uint8_t byte)
{
    system_call(WRITE, 1, &byte, 1);
}

uint32_t port_ticks(void)
{
    uint32_t now[2] = {0, 0}; /* seconds and nanoseconds */
    system_call(CLOCK_GETTIME, MONOTONIC, now, 0);
    return now[0] * 1000000000u + now[1];
}
