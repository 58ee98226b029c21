cdef struct Example:
    const float* row
    float target  # The class index, or the value.
    float weight


cdef class ShuffledRows:
    cdef readonly Py_ssize_t size, features, width
    cdef readonly double mean_square, mean_weight, heaviest
    cdef readonly bint weighted, missing
    cdef readonly object scaling
    cdef float* centre
    cdef float* scale
    cdef float* fill

    cdef Example* block
    cdef Py_ssize_t count, ahead

    cdef const float* readings
    cdef const float* last_rows
    cdef const short* classes
    cdef const float* values
    cdef const float* weights
    cdef Example* group
    cdef Py_ssize_t* runs
    cdef list arrays
    cdef bint shuffled, standardised
    cdef Py_ssize_t stride, in_place, run_size, n_runs, n_groups, groups_done, left
    cdef unsigned long long seed, state

    cdef void start_epoch(self, Py_ssize_t epoch, bint shuffled) noexcept nogil
    cdef bint next_block(self, Py_ssize_t most) noexcept nogil
    cdef void standardise(self, float* out) noexcept nogil
    cdef void standardise_once(self)
