/* For firmware that is a process: the UART is standard input and output, and a tick is 1 ns. */
#include "port.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* By these words `perceptc flash` knows a program that it may replace. */
static const char *volatile mark = "perceptc verify firmware";

uint8_t port_read(void)
{
    (void)mark;
    fflush(stdout);
    int byte = getchar();
    if (byte == EOF) exit(0);
    return (uint8_t)byte;
}

void port_write(uint8_t byte)
{
    putchar(byte);
}

uint32_t port_ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000000u + (uint32_t)now.tv_nsec;
}
