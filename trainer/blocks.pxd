# cython: cdivision=True
# Arithmetic for the hidden layer. BLAS and libm would round differently from one CPU to the next.

from libc.math cimport sqrtf

from perceptc.model.simd cimport Floats, Readings

cdef enum:
    BLOCK = 32  # Rows that are learnt together, and what the hidden units are padded to.


cdef inline void add_product(
    Floats to, Readings left, Py_ssize_t down, Py_ssize_t across, Readings right,
    Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t width,
) noexcept nogil:
    """`to += left @ right`. With the steps `down` and `across`, `left` may be transposed."""
    cdef float[BLOCK] sums
    cdef float factor
    cdef Py_ssize_t block, i, k, lane
    for block in range(width // BLOCK):
        for i in range(rows):
            for lane in range(BLOCK):
                sums[lane] = (to + i * width)[lane]
            for k in range(depth):
                factor = left[i * down + k * across]
                for lane in range(BLOCK):
                    sums[lane] += factor * (right + k * width)[lane]
            for lane in range(BLOCK):
                (to + i * width)[lane] = sums[lane]
        to, right = to + BLOCK, right + BLOCK


cdef inline float exp(float x) noexcept nogil:
    """For x up to 0, within 0.00003: Taylor's series at x / 16, squared four times."""
    cdef float one = 1, half = 0.5, sixth = 1.0 / 6, last = 1.0 / 24, lowest = -1
    x = max(x * <float>0.0625, lowest)
    x = one + x * (one + x * (half + x * (sixth + x * last)))
    x *= x
    x *= x
    x *= x
    return x * x


cdef inline float log(float x) noexcept nogil:
    """For x from 1 to 1000, within 0.1%: the series of artanh at its eighth root."""
    cdef float one = 1, third = 1.0 / 3, fifth = 0.2
    x = sqrtf(sqrtf(sqrtf(x)))
    x = (x - one) / (x + one)
    return 16 * x * (one + x * x * (third + x * x * fifth))


cdef inline float flush(float x) noexcept nogil:
    """Round what is nearly 0 to 0, before it can decay into a subnormal number, which is slow."""
    cdef float small = 1e-6
    return (x + small) - small
