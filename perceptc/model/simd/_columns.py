# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""The compiled pass behind `statistics`."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, cast, double
from cython.cimports.libc.math import INFINITY, isnan, truncf
from cython.cimports.libc.string import memcpy
from cython.cimports.perceptc.model._memory import HALF_LINE, prefetch, start

Column: Any = cython.struct(  # One row of `Statistics.totals`.
    count=double, mean=double, squares=double, low=double, high=double, fractions=double
)
Strip: Any = cython.struct(  # The sums of HALF_LINE neighbouring columns, laid out for SIMD.
    deviations="double[8]",
    squares="double[8]",
    origin="float[8]",
    low="float[8]",
    high="float[8]",
    count="int[8]",
    fractions="int[8]",
)
ColumnPointer: Any = cython.typedef(cython.pointer[Column])
StripPointer: Any = cython.typedef(cython.pointer[Strip])
DEPTH = cython.declare("const Py_ssize_t", 16)  # Rows that are added while a strip is in registers.


def add_rows(rows: Any, totals: Any) -> bool:
    """Add up to 2**24 rows to `Statistics.totals`. Return False if a reading is infinite."""
    n: Py_ssize_t = rows.shape[0]
    width: Py_ssize_t = rows.shape[1]
    X = cast(cython.p_const_float, start(rows, np.float32))
    columns = cast(ColumnPointer, start(totals, np.float64))
    span = width * (HALF_LINE if width < 32 else 1)  # Short rows are joined, to fill the strips.
    memory = np.zeros((span // HALF_LINE + 1) * cython.sizeof(Strip), np.uint8)
    strips = cast(StripPointer, start(memory, np.uint8))
    # The last strip may reach past its row, so the end of the table is read from a padded copy.
    in_place = (n * width - 1) // span - 1 if n * width > span else 0
    padding = np.empty(2 * span + HALF_LINE, np.float32)
    padding.fill(np.nan)
    end = cast(cython.p_float, start(padding, np.float32))
    memcpy(end, X + in_place * span, (n * width - in_place * span) * cython.sizeof(cython.float))
    finite: cython.bint = True
    with cython.nogil:
        for j in range(width):
            i: Py_ssize_t = 0
            while i < n - 1 and isnan(X[i * width + j]):
                i += 1
            for copy in range(span // width):
                place = copy * width + j
                strip, lane = strips + place // HALF_LINE, place % HALF_LINE
                strip.origin[lane] = X[i * width + j]  # Deviations from it lose no precision.
                strip.low[lane], strip.high[lane] = INFINITY, -INFINITY
        for block in range(in_place // DEPTH + 1):
            _scan(X + block * DEPTH * span, min(DEPTH, in_place - block * DEPTH), span, strips)
        _scan(end, 2, span, strips)
        for j in range(span):
            column = columns + j % width
            _merge(column, strips + j // HALF_LINE, j % HALF_LINE)
            finite = finite and column.low > -INFINITY and column.high < INFINITY
    return bool(finite)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    X: cython.p_const_float, rows: Py_ssize_t, span: Py_ssize_t, strips: StripPointer
) -> cython.void:
    """Add some rows to the strips. A missing value adds the origin, and is not counted."""
    sums = cython.declare(Strip)  # Only a local copy can stay in registers.
    for s in range((span - 1) // HALF_LINE + 1):
        _copy(strips + s, cython.address(sums))
        for i in range(rows):
            readings = X + i * span + s * HALF_LINE
            prefetch(readings + DEPTH * span + 512)
            for j in range(HALF_LINE):
                x, origin, low, high = readings[j], sums.origin[j], sums.low[j], sums.high[j]
                sums.count[j] += x == x
                x = x if x == x else origin
                deviation = cast(double, x) - origin
                sums.deviations[j] += deviation
                sums.squares[j] += deviation * deviation
                sums.low[j], sums.high[j] = x if x < low else low, x if x > high else high
                sums.fractions[j] += x != truncf(x)
        _copy(cython.address(sums), strips + s)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(source: StripPointer, to: StripPointer) -> cython.void:
    """Lane by lane, since gcc would assign the whole struct with a slow string instruction."""
    for j in range(HALF_LINE):
        to.deviations[j], to.squares[j] = source.deviations[j], source.squares[j]
        to.origin[j], to.low[j], to.high[j] = source.origin[j], source.low[j], source.high[j]
        to.count[j], to.fractions[j] = source.count[j], source.fractions[j]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(column: ColumnPointer, strip: StripPointer, j: Py_ssize_t) -> cython.void:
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
