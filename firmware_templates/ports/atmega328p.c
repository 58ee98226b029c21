/* ATmega328P on the Uno and the Nano: USART0, at F_CPU. avr-libc supplies the start-up code. */
#include "port.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <util/atomic.h>

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect)
{
    overflows++;
}

void port_init(void)
{
    /* Double speed: 16 for 115200 at 16 MHz, which is 2.1% fast, like the boot loader. */
    UCSR0A = _BV(U2X0);
    UBRR0 = (F_CPU / 8 + PORT_BAUD / 2) / PORT_BAUD - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);

    /* Timer 1 in normal mode, one tick for each CPU cycle. */
    TCCR1A = 0;
    TCCR1B = _BV(CS10);
    TIMSK1 = _BV(TOIE1);
    sei();
}

uint8_t port_read(void)
{
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

void port_write(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

uint32_t port_ticks(void)
{
    uint16_t low, high;
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        low = TCNT1;
        high = overflows;
        if (bit_is_set(TIFR1, TOV1) && low < 0x8000) high++; /* an overflow not yet counted */
    }
    return (uint32_t)high << 16 | low;
}
