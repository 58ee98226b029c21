/* A Linux process on a tty, for the Raspberry Pi. The rest of the port is in process.c.
 *
 *     ./firmware.elf [TTY]    TTY is /dev/serial0 unless given; - is standard input and output
 *
 * The build renames the firmware's main to firmware_main, so that this one can take arguments. */
#include "port.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#undef main

/* 115200 becomes B115200. */
#define PASTE(a, b) a##b
#define SPEED(baud) PASTE(B, baud)

int firmware_main(void);

static const char *path = "/dev/serial0";

void port_init(void)
{
    if (strcmp(path, "-") == 0) return;
    struct termios mode;
    int tty = open(path, O_RDWR | O_NOCTTY);
    if (tty < 0 || tcgetattr(tty, &mode) != 0) {
        perror(path);
        exit(1);
    }
    cfmakeraw(&mode);
    cfsetspeed(&mode, SPEED(PORT_BAUD));
    mode.c_iflag &= ~(tcflag_t)IXOFF;
    mode.c_cflag = (mode.c_cflag & ~(tcflag_t)(CSTOPB | CRTSCTS)) | CLOCAL | CREAD;
    if (tcsetattr(tty, TCSANOW, &mode) != 0) {
        perror(path);
        exit(1);
    }
    dup2(tty, STDIN_FILENO);
    dup2(tty, STDOUT_FILENO);
}

int main(int argc, char **argv)
{
    if (argc > 1) path = argv[1];
    return firmware_main();
}
