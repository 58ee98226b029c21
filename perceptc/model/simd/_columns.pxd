# One row of `Statistics.totals`.
cdef struct Column:
    double count, mean
    double squares  # The sum of squared deviations from the mean.
    double low, high
    double fractions  # 0 if every reading is a whole number.
