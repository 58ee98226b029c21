cdef enum:
    BLOCK = 32  # Rows that are learnt together, and what the hidden units are padded to.
