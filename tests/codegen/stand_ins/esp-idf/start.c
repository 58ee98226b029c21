#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/usb_serial_jtag.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int installed;

int64_t esp_timer_get_time(void) { return 0; }

int uart_driver_install(int port, int rx_size, int tx_size, int queue_size, void *queue, int flags)
{
    installed = rx_size > 128; /* It must be larger than the hardware's FIFO. */
    return !installed;
}

int uart_read_bytes(int port, void *bytes, uint32_t length, uint32_t ticks)
{
    int count = installed ? (int)read(0, bytes, length) : 0;
    if (count <= 0) exit(0);
    return count;
}

int uart_write_bytes(int port, const void *bytes, size_t length) { return (int)write(1, bytes, length); }

int usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config)
{
    installed = config->rx_buffer_size > 64 && config->tx_buffer_size > 0;
    return !installed;
}

int usb_serial_jtag_read_bytes(void *bytes, uint32_t length, uint32_t ticks)
{
    return uart_read_bytes(0, bytes, length, ticks);
}

int usb_serial_jtag_write_bytes(const void *bytes, size_t length, uint32_t ticks)
{
    return uart_write_bytes(0, bytes, length);
}

void app_main(void);
int main(void) { app_main(); }
