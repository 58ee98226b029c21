cdef enum:
    LINE = 16  # Floats in a cache line.

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil

cdef void* start(object array, object dtype) except NULL
