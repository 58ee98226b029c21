int uart_driver_install(int port, int rx_size, int tx_size, int queue_size, void *queue, int flags);
int uart_read_bytes(int port, void *bytes, uint32_t length, uint32_t ticks);
int uart_write_bytes(int port, const void *bytes, size_t length);
