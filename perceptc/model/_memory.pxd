cdef enum:
    LINE = 16  # Floats in a cache line.
    HALF_LINE = 8

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil

cdef void* start(object array, object dtype) except NULL
