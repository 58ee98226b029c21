"""Programs that run in a child process, with the board's UART on standard input and output."""
