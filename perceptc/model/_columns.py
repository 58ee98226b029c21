# cython: boundscheck=False, wraparound=False, cdivision=True
"""The compiled pass behind `statistics`."""

import cython


def add_rows(X: cython.const[cython.float][:, ::1], sums: cython.double[:, ::1]) -> None:
    """Update each column's count, mean, squared deviations, low, high and fraction count."""
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for i in range(X.shape[0]):
            for j in range(X.shape[1]):
                x: cython.double = X[i, j]
                if x == x:
                    change: cython.double = x - sums[1, j]
                    sums[0, j] += 1
                    sums[1, j] += change / sums[0, j]
                    sums[2, j] += change * (x - sums[1, j])
                    sums[3, j] = min(sums[3, j], x)
                    sums[4, j] = max(sums[4, j], x)
                    sums[5, j] += abs(x) < 2.0**31 and x != cython.cast(cython.int, x)
