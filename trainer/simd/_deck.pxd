from libc.stdint cimport uint64_t

cdef enum:
    LANES = 8  # The narrowest row. Any other is a whole number of cache lines.
    HAND = 1024  # The most cards in a hand.

cdef struct Card:
    const float* row  # Standardised readings, then 1 for the bias, then zeros up to `width`.
    int label
    float weight


cdef class Deck:
    cdef readonly Py_ssize_t size, features, width
    cdef readonly double mean_square, mean_weight, heaviest
    cdef readonly object scaling
    cdef Card* hand
    cdef Py_ssize_t count

    cdef const float* readings
    cdef const short* labels
    cdef const float* weights
    cdef float* recipe
    cdef float* rows
    cdef Card* cards
    cdef Py_ssize_t* runs
    cdef tuple arrays
    cdef bint weighted, gaps, resident, shuffled
    cdef Py_ssize_t hand_size, run_size, n_runs, n_piles, pile, left
    cdef uint64_t seed, state

    cdef void start(self, Py_ssize_t epoch, bint shuffled) noexcept nogil
    cdef bint deal(self) noexcept nogil
