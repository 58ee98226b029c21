#include <stdint.h>
#include <stdio.h>
static inline int stdio_init_all(void) { return !setvbuf(stdout, NULL, _IONBF, 0); }
static inline int putchar_raw(int c) { return putchar(c); }
static inline int getchar_timeout_us(uint32_t timeout) { (void)timeout; return getchar(); }
static inline uint32_t time_us_32(void) { return 0; }
