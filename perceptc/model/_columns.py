# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# mypy: ignore-errors
# ruff: noqa: F821  # _columns.pxd declares Column.
"""The compiled pass behind `statistics`."""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double
from cython.cimports.libc.math import INFINITY, fabsf, isnan
from cython.cimports.perceptc.model.simd import Kernel, Readings, prefetch

Strip = cython.struct(  # Sums for 64 neighbouring readings, laid out for SIMD.
    deviations=double[64],
    squares=double[64],
    origin=cython.float[64],
    low=cython.float[64],
    high=cython.float[64],
    count=cython.float[64],
    fractions=cython.float[64],
)


def add_rows(X: cython.const[cython.float][:, ::1], totals: double[:, ::1]) -> bool:
    """Add up to 2**24 rows to `Statistics.totals`. Return False if a reading is infinite."""
    n, width = X.shape[0], X.shape[1]
    columns = cast("Column *", address(totals[0, 0]))
    span = width * (8 if width < 32 else 1)  # Narrow rows are taken eight at a time.
    memory: cython.uchar[::1] = np.zeros((span // 64 + 2) * cython.sizeof(Strip), np.uint8)
    strips = cast("Strip *", (cast(cython.size_t, address(memory[0])) | 63) + 1)
    finite: cython.bint = True
    with cython.nogil:
        for j in range(width):
            i: Py_ssize_t = 0
            while i < n - 1 and isnan(X[i, j]):
                i += 1
            for copy in range(span // width):
                strip, lane = strips + (copy * width + j) // 64, (copy * width + j) % 64
                strip.origin[lane] = X[i, j]  # Deviations from a reading lose no precision.
                strip.low[lane], strip.high[lane] = INFINITY, -INFINITY
        _scan(address(X[0, 0]), n * width, span, strips)
        for j in range(span):
            column = columns + j % width
            _merge(column, strips + j // 64, j % 64)
            finite = finite and column.low > -INFINITY and column.high < INFINITY
    return bool(finite)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(X: Readings, size: Py_ssize_t, span: Py_ssize_t, strips: cython.pointer[Strip]) -> Kernel:
    whole: cython.float = 2**23  # Every float from here up is whole, so adding it rounds.
    while size > 0:
        count = min(span, size)
        for s in range((count - 1) // 64 + 1):
            strip, readings = strips + s, X + s * 64
            for j in range(4):
                prefetch(readings + 1024 + 16 * j)
            for j in range(min(64, count - s * 64)):
                x, origin, low, high = readings[j], strip.origin[j], strip.low[j], strip.high[j]
                deviation = cast(double, x if x == x else origin) - origin
                strip.deviations[j] += deviation
                strip.squares[j] += deviation * deviation
                strip.low[j], strip.high[j] = x if x < low else low, x if x > high else high
                strip.count[j] += x == x
                magnitude: cython.float = fabsf(x) if fabsf(x) < whole else whole
                strip.fractions[j] += fabsf((magnitude + whole) - whole - magnitude)
        X, size = X + span, size - span


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(
    column: cython.pointer[Column], strip: cython.pointer[Strip], j: Py_ssize_t
) -> cython.void:
    """Add one lane to a column's totals, by the rule of Chan, Golub and LeVeque."""
    count: double = strip.count[j]
    if count == 0:
        return
    if column.count == 0:
        column.low, column.high = INFINITY, -INFINITY
    shift = strip.deviations[j] / count
    change, share = strip.origin[j] + shift - column.mean, count / (column.count + count)
    column.squares += max(strip.squares[j] - strip.deviations[j] * shift, 0)
    column.squares += change * change * column.count * share
    column.mean += change * share
    column.count += count
    column.low, column.high = min(column.low, strip.low[j]), max(column.high, strip.high[j])
    column.fractions += strip.fractions[j]
