# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# mypy: ignore-errors
# ruff: noqa: F821  # _columns.pxd declares Column.
"""The compiled pass behind `statistics`."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, cast, double
from cython.cimports.libc.math import INFINITY, fabsf, isnan
from cython.cimports.perceptc.model._memory import LINE, prefetch, start

Strip = cython.struct(  # Sums for 64 neighbouring readings, laid out for SIMD.
    deviations=double[64],
    squares=double[64],
    origin=cython.float[64],
    low=cython.float[64],
    high=cython.float[64],
    count=cython.float[64],
    fractions=cython.float[64],
)


def add_rows(rows: Any, totals: Any) -> bool:
    """Add up to 2**24 rows to `Statistics.totals`. Return False if a reading is infinite."""
    n: Py_ssize_t = rows.shape[0]
    width: Py_ssize_t = rows.shape[1]
    X = cast(cython.p_const_float, start(rows, np.float32))
    columns = cast("Column *", start(totals, np.float64))
    span = width * (8 if width < 32 else 1)  # Narrow rows are taken eight at a time.
    memory = np.zeros((span // 64 + 2) * cython.sizeof(Strip), np.uint8)
    strips = cast("Strip *", (cast(cython.size_t, start(memory, np.uint8)) | 63) + 1)
    finite: cython.bint = True
    with cython.nogil:
        for j in range(width):
            i: Py_ssize_t = 0
            while i < n - 1 and isnan(X[i * width + j]):
                i += 1
            for copy in range(span // width):
                strip, lane = strips + (copy * width + j) // 64, (copy * width + j) % 64
                strip.origin[lane] = X[i * width + j]  # Deviations from it lose no precision.
                strip.low[lane], strip.high[lane] = INFINITY, -INFINITY
        _scan(X, n * width, span, strips)
        for j in range(span):
            column = columns + j % width
            _merge(column, strips + j // 64, j % 64)
            finite = finite and column.low > -INFINITY and column.high < INFINITY
    return bool(finite)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    X: cython.p_const_float, size: Py_ssize_t, span: Py_ssize_t, strips: cython.pointer[Strip]
) -> cython.void:
    whole: cython.float = 2**23  # Every float from here up is whole, so adding it rounds.
    while size > 0:
        count = min(((span - 1) | (LINE - 1)) + 1, size)  # Whole vectors. Spare lanes go unread.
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
