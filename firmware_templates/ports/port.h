/* All that the verification firmware needs from a board. */
#ifndef PERCEPTC_PORT_H
#define PERCEPTC_PORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the clock, the tick counter and the UART: PORT_BAUD, 8 data bits, no parity. */
void port_init(void);

/* Waits for the next byte. */
uint8_t port_read(void);

/* Sends a byte, at the latest when port_read next waits. */
void port_write(uint8_t byte);

/* A count that rises in the target's tick unit and wraps at 32 bits. */
uint32_t port_ticks(void);

#ifdef __cplusplus
}
#endif

#endif
