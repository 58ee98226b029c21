/* A process on the workstation: the UART is standard input and output, and a tick is 1 ns. */
#include "port.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

void port_init(void)
{
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
}

uint8_t port_read(void)
{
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
