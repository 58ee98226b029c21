from perceptc.trainer.simd._deck cimport LANES, Deck

cdef enum:  # In rows, chosen by measuring.
    GUESS_AHEAD = 4  # A power of two.
    FETCH_AHEAD = 12


cdef class Rules:
    cdef public float rate, margin
    cdef public bint squared  # Widrow and Hoff's rule.
    cdef public Py_ssize_t clock  # Steps so far: rows, or batches.

    # Of the latest epoch:
    cdef readonly bint updated
    cdef readonly double cost  # The weight of the mistakes.
    cdef readonly float narrowest  # The least gap in the margin.
    cdef Py_ssize_t mistakes, last_update, longest_run
    cdef double loss

    cdef Deck deck
    cdef float* weights
    cdef float* target  # Where updates go: the weights, or the sum over the batch.
    cdef float* pocket
    cdef double* lag
    cdef float[LANES] ready  # What narrow weights become if the present row falls short.
    cdef Py_ssize_t classes, width, size, batch_size, batched
    cdef bint joint, pairwise
    cdef bint guessing  # Updates are frequent enough for `_skim` to guess at them.

    cdef void learn_hand(self) noexcept nogil
    cdef void close_batch(self) noexcept nogil
