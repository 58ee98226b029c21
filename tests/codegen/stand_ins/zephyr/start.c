#include <stdio.h>
#include <stdlib.h>

static int ready;

int console_init(void)
{
    ready = 1;
    return setvbuf(stdout, NULL, _IONBF, 0);
}

int console_getchar(void)
{
    int byte = ready ? getchar() : EOF;
    if (byte == EOF) exit(0);
    return byte;
}

int console_putchar(char c) { return putchar(c) < 0; }
