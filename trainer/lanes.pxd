# Arithmetic on padded rows. The order of each sum is fixed here, not by the compiler or the CPU.

from perceptc.model.simd cimport LANES, LINE, VECTORS, Vector, lane


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    """The width of a row of `size` floats: LANES, or a multiple of LINE."""
    return LANES if size <= LANES else ((size - 1) | (LINE - 1)) + 1


cdef inline float dot(const float* left, const float* right, Py_ssize_t width) noexcept nogil:
    cdef const Vector* a = <const Vector*>left
    cdef const Vector* b = <const Vector*>right
    cdef const Vector* last = <const Vector*>(left + width - LINE)
    cdef Vector[LANES] sums, others
    cdef int v
    for v in range(VECTORS):
        sums[v] = a[v] * b[v]
    if width > LANES:
        for v in range(VECTORS):
            others[v] = a[VECTORS + v] * b[VECTORS + v]
        while a != last:
            a, b = a + 2 * VECTORS, b + 2 * VECTORS
            for v in range(VECTORS):
                sums[v] += a[v] * b[v]
                others[v] += a[VECTORS + v] * b[VECTORS + v]
        for v in range(VECTORS):
            sums[v] += others[v]
    return (((lane(sums, 0) + lane(sums, 4)) + (lane(sums, 2) + lane(sums, 6)))
            + ((lane(sums, 1) + lane(sums, 5)) + (lane(sums, 3) + lane(sums, 7))))


cdef inline void add(float* to, float times, const float* row, Py_ssize_t width) noexcept nogil:
    cdef Vector* a = <Vector*>to
    cdef const Vector* b = <const Vector*>row
    while a != <Vector*>(to + width):
        a[0] += times * b[0]
        a, b = a + 1, b + 1
