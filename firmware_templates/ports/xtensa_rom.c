/* The routines that the lx106's libgcc leaves out, because an ESP8266 has it in its ROM.
 * Floats pass as their bits, in the same registers. Rounding is to nearest, ties to even. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIGN 0x80000000u
#define INFINITE 0x7F800000u
#define NOT_A_NUMBER 0x7FC00000u

void *memcpy(void *to, const void *from, size_t size)
{
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    while (size--) ((volatile char *)to)[size] = (char)value;
    return to;
}

uint64_t __muldi3(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1) {
        if (b & 1) product += a;
    }
    return product;
}

uint64_t __umulsidi3(uint32_t a, uint32_t b)
{
    return __muldi3(a, b);
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--) {
        if (dividend >> bit < divisor) continue;
        dividend -= divisor << bit;
        quotient |= 1ull << bit;
    }
    return quotient;
}

uint32_t __udivsi3(uint32_t dividend, uint32_t divisor)
{
    return (uint32_t)__udivdi3(dividend, divisor);
}

uint32_t __umodsi3(uint32_t dividend, uint32_t divisor)
{
    return dividend - divisor * __udivsi3(dividend, divisor);
}

int32_t __divsi3(int32_t a, int32_t b)
{
    uint32_t size = __udivsi3(a < 0 ? -(uint32_t)a : (uint32_t)a, b < 0 ? -(uint32_t)b : (uint32_t)b);
    return (int32_t)((a < 0) == (b < 0) ? size : -size);
}

/* A finite float's size is mantissa(bits) * 2^exponent(bits). */
static uint64_t mantissa(uint32_t bits)
{
    return (bits & 0x7FFFFF) | (bits & INFINITE ? 0x800000 : 0);
}

static int exponent(uint32_t bits)
{
    return (bits & INFINITE ? (int)(bits >> 23 & 0xFF) : 1) - 150;
}

/* The float nearest to size * 2^power. */
static uint32_t rounded(uint32_t sign, uint64_t size, int power)
{
    bool half = false, below_half = false;
    if (size == 0) return sign;
    for (; size < 0x800000 && power > -149; power--) size <<= 1;
    for (; size > 0xFFFFFF || power < -149; power++, size >>= 1) {
        below_half |= half;
        half = size & 1;
    }
    if (half && (below_half || size & 1)) size++;
    uint64_t bits = ((uint64_t)(power + 149) << 23) + size;
    return sign | (bits < INFINITE ? (uint32_t)bits : INFINITE);
}

uint32_t __mulsf3(uint32_t a, uint32_t b)
{
    uint32_t sign = (a ^ b) & SIGN, x = a & ~SIGN, y = b & ~SIGN;
    if (x > INFINITE || y > INFINITE) return NOT_A_NUMBER;
    if (x == INFINITE || y == INFINITE) return x && y ? sign | INFINITE : NOT_A_NUMBER;
    return rounded(sign, mantissa(a) * mantissa(b), exponent(a) + exponent(b));
}

uint32_t __addsf3(uint32_t a, uint32_t b)
{
    if ((a & ~SIGN) < (b & ~SIGN)) return __addsf3(b, a);
    if ((a & ~SIGN) >= INFINITE) return (a ^ b) == SIGN ? NOT_A_NUMBER : a;
    if ((a ^ b) == SIGN) return 0;
    int apart = exponent(a) - exponent(b);
    if (apart > 30) return a;
    uint64_t larger = mantissa(a) << apart;
    uint64_t size = (a ^ b) & SIGN ? larger - mantissa(b) : larger + mantissa(b);
    return rounded(a & SIGN, size, exponent(b));
}

uint32_t __subsf3(uint32_t a, uint32_t b)
{
    return __addsf3(a, b ^ SIGN);
}

uint32_t __floatunsisf(uint32_t value)
{
    return rounded(0, value, 0);
}

uint32_t __floatsisf(int32_t value)
{
    return value < 0 ? rounded(SIGN, -(uint32_t)value, 0) : rounded(0, (uint32_t)value, 0);
}

uint32_t __fixunssfsi(uint32_t bits)
{
    int power = exponent(bits);
    if (bits & SIGN || power < -24) return 0;
    return (uint32_t)(power < 0 ? mantissa(bits) >> -power : mantissa(bits) << (power & 31));
}
