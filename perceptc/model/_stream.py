# cython: boundscheck=False, wraparound=False, cdivision=True
"""The compiled loops behind `window`. Each works on one channel, as 16-bit integers."""

# mypy: ignore-errors

import cython
from cython.cimports.libc.math import isfinite


def convert(
    readings: cython.const[cython.float][:],
    factor: cython.double,
    offset: cython.int,
    top: cython.int,
    fill: cython.short,
    out: cython.short[::1],
) -> cython.bint:
    """Apply a scale. A reading that is not finite gives `fill`; return whether there was one."""
    low: cython.double = offset
    high: cython.double = offset + top
    filled: cython.bint = False
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(out.shape[0]):
            if isfinite(readings[i]):
                out[i] = cython.cast(cython.int, min(max(readings[i] * factor, low), high)) - offset
            else:
                out[i], filled = fill, True
    return filled


def resonate(
    steps: cython.short[::1],
    restarts: cython.Py_ssize_t[::1],
    cosine: cython.int,
    sine: cython.int,
    gain: cython.int,
    out: cython.short[::1],
) -> None:
    """Write the size of a resonator's output for each step. It is at rest at each restart."""
    span: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for span in range(restarts.shape[0] - 1):
            real: cython.int = 0
            imag: cython.int = 0
            for i in range(restarts[span], restarts[span + 1]):
                real, imag = (
                    (cosine * real - sine * imag + gain * steps[i] + 16384) >> 15,
                    (sine * real + cosine * imag + 16384) >> 15,
                )
                out[i] = abs(imag)


def add_up(
    values: cython.short[::1],
    begins: cython.Py_ssize_t[::1],
    length: cython.Py_ssize_t,
    out: cython.longlong[:, ::1],
) -> None:
    """Write each window's sum, sum of squares, least and greatest value, in a row each."""
    window: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for window in range(begins.shape[0]):
            inside: cython.p_short = cython.address(values[begins[window]])
            total: cython.int = 0
            squares: cython.ulonglong = 0
            least: cython.short = inside[0]
            greatest: cython.short = inside[0]
            for i in range(length):
                value: cython.short = inside[i]
                total += value
                squares += cython.cast(cython.uint, value * value)
                least = min(least, value)
                greatest = max(greatest, value)
            out[0, window], out[1, window] = total, squares
            out[2, window], out[3, window] = least, greatest
