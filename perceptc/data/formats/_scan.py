# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Splits lines into fields and turns the plain numbers among them into float32, in one pass.

Whatever is not plain goes to Python one cell or one line at a time, so dirt costs only itself.
All text is UTF-8 and ends in a newline. A space as the delimiter stands for any run of blanks.
"""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

Bits: Any = cython.union(
    single=cython.float, word=cython.uint, double=cython.double, long=cython.ulonglong
)

NEWLINE = cython.declare(cython.uchar, 10)
SPACE = cython.declare(cython.uchar, 32)
TAB = cython.declare(cython.uchar, 9)
COLON = cython.declare(cython.uchar, 58)
ZERO = cython.declare(cython.uchar, 48)
NO_NUMBER = cython.declare(cython.double, float("nan"))
TENS = cython.declare("double[64]", [float(10**power) for power in range(64)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_digit(byte: cython.uchar) -> cython.bint:
    return cython.cast(cython.uchar, byte - ZERO) < 10


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _past_blanks(at: cython.p_const_uchar, delimiter: cython.uchar) -> cython.p_const_uchar:
    while at[0] == SPACE or (at[0] == TAB and delimiter != TAB):
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _field_end(at: cython.p_const_uchar, delimiter: cython.uchar) -> cython.p_const_uchar:
    """The delimiter or newline that `at` stands before, or NULL if the field goes on."""
    if at[0] == delimiter or at[0] == NEWLINE or (delimiter == SPACE and at[0] == TAB):
        return at
    at = _past_blanks(at, delimiter)
    return at if at[0] == delimiter or at[0] == NEWLINE else cython.NULL


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _number(
    at: cython.p_const_uchar, mark: cython.uchar, exact: cython.uint, out: cython.p_double
) -> cython.p_const_uchar:
    """Parse a number and return its end, or NULL if it is none or not sure to round rightly.

    An `exact` of 1 also refuses whole numbers whose spelling a float32 would lose, such as 007.
    One of 2 refuses 1.10 as well. `out` gets the value even of a number that is refused.
    """
    negative: cython.bint = at[0] == ord("-")
    at += negative | (at[0] == ord("+"))
    first: cython.p_const_uchar = at
    digits: cython.ulonglong = 0
    power: cython.int = 0
    full: cython.ulonglong = 100_000_000_000_000_000
    while _is_digit(at[0]):
        if digits < full:
            digits = digits * 10 + (at[0] - ZERO)
        else:
            power += 1
        at += 1
    padded: cython.bint = False
    if at[0] == mark and _is_digit(at[1]):
        at += 1
        while _is_digit(at[0]):
            if digits < full:
                digits = digits * 10 + (at[0] - ZERO)
                power -= 1
            at += 1
        padded = (at - 1)[0] == ZERO and at[0] | 32 != ord("e")
    if at == first:
        return cython.NULL
    if at[0] | 32 == ord("e"):
        sign: cython.int = -1 if at[1] == ord("-") else 1
        at += 1 + (sign < 0 or at[1] == ord("+"))
        if not _is_digit(at[0]):
            return cython.NULL
        exponent: cython.int = 0
        while _is_digit(at[0]) and exponent < 100:
            exponent = exponent * 10 + (at[0] - ZERO)
            at += 1
        power += sign * exponent
    if not -64 < power < 64:
        return cython.NULL
    bits = cython.declare(Bits)
    bits.double = cython.cast(cython.longlong, digits)
    bits.double = bits.double / TENS[-power] if power < 0 else bits.double * TENS[power]
    out[0] = -bits.double if negative else bits.double
    # Beyond these bounds the double may be a few units off, which matters only near a float32 tie.
    rounded: cython.bint = digits >> 53 != 0 or not -23 < power < 23
    near_tie: cython.bint = (bits.long - 0x0FFFFFF8) & 0x1FFFFFFF < 16
    if rounded and digits and (near_tie or not 1e-37 < bits.double < 3e38):
        return cython.NULL
    if bits.double > 3e38 or (
        exact and (bits.double >= 1 << 24 or (first[0] == ZERO and _is_digit(first[1])))
    ):
        return cython.NULL
    if exact > 1 and padded and bits.double != cython.cast(cython.int, bits.double):
        return cython.NULL
    return at


@cython.cfunc
@cython.exceptval(check=False)
def _time_of_day(
    at: cython.p_const_uchar, stop: cython.p_const_uchar, out: cython.p_double
) -> cython.void:
    """Put the seconds since midnight in `out`, if a field holds a time such as 12:30:07.25."""
    hours: cython.int = 0
    while at < stop and at[0] != COLON:
        hours = hours % 10 * 10 + at[0] - ZERO if _is_digit(at[0]) else 0
        at += 1
    if stop - at > 5 and at[3] == COLON:
        minutes: cython.int = (at[1] - ZERO) * 10 + at[2] - ZERO
        _number(at + 4, ord(",") if at[6] == ord(",") and stop - at > 6 else ord("."), 0, out)
        out[0] += 60 * (60 * hours + minutes)


@cython.cfunc
@cython.exceptval(check=False)
def _field(
    at: cython.p_const_uchar,
    end: cython.p_const_uchar,
    delimiter: cython.uchar,
    quote: cython.uchar,
) -> cython.p_const_uchar:
    """The end of the field that starts at `at`. A quote that does not close one is plain text."""
    if at[0] == quote:
        close: cython.p_const_uchar = at + 1
        while close < end and (close[0] != quote or close[1] == quote):
            close += 1 + (close[0] == quote)
        if close < end and _field_end(close + 1, delimiter):
            return _field_end(close + 1, delimiter)
    while not (at[0] == delimiter or at[0] == NEWLINE or (delimiter == SPACE and at[0] == TAB)):
        at += 1
    return at


@cython.cfunc
@cython.inline
def _bytes(start: cython.p_const_uchar, stop: cython.p_const_uchar) -> bytes:
    return start[: stop - start]  # type: ignore[index, return-value]  # Cython copies a slice.


def split(
    text: bytes, offset: cython.Py_ssize_t, delimiter: cython.uchar, quote: cython.uchar
) -> tuple[list[bytes], int]:
    """Return the fields of the record at `offset`, quotes and all, and where the next starts."""
    assert text.endswith(b"\n")
    start = cython.cast(cython.p_const_uchar, text)
    at: cython.p_const_uchar = _past_blanks(start + offset, delimiter)
    fields = []
    while True:
        stop: cython.p_const_uchar = _field(at, start + len(text), delimiter, quote)
        fields.append(_bytes(at, stop))
        if stop[0] == NEWLINE:
            return fields, stop + 1 - start
        at = _past_blanks(stop + 1, delimiter)


@cython.locals(
    settings="unsigned int[:, ::1]",
    cells="unsigned int[:, ::1]",
    lines="long long[::1]",
    times="double[::1]",
)
def scan(
    text: bytes,
    line: cython.Py_ssize_t,
    delimiter: cython.uchar,
    quote: cython.uchar,
    columns: list[Any],
    settings: NDArray[np.uint32],
    admit: Callable[[int, bytes], bool],
    header: bytes,
    careful: cython.bint,
    clock: cython.Py_ssize_t,
    cells: NDArray[np.uint32],
    lines: NDArray[np.int64],
    times: NDArray[np.float64],
) -> tuple[int, int]:
    """Fill `cells` with rows and `lines` with their line numbers, counting on from `line`.

    `times` gets the column `clock` in full precision, unless that is -1.
    A column's `settings` are its decimal mark, how exact it is, and, unless 0, the bits of
    every cell that is not a plain number. Otherwise `columns[column][field]` gives those bits.
    `admit(line, record)` rules on each doubtful record, and must refuse one that is short: those
    with the wrong width, no number, a comment's start or several lines, the `header`, and all if
    `careful`. Returns the count of rows and the next line number.
    """
    assert not text or text.endswith(b"\n")
    at = cython.cast(cython.p_const_uchar, text)
    end: cython.p_const_uchar = at + len(text)
    width: cython.Py_ssize_t = len(columns)
    rows: cython.Py_ssize_t = 0
    bits = cython.declare(Bits)
    value = cython.declare(cython.double)
    while at < end:
        record: cython.p_const_uchar = at
        at = _past_blanks(at, delimiter)
        if at[0] == NEWLINE:
            at += 1
            line += 1
            continue
        doubtful: cython.bint = careful or at[0] in b"#%/"
        numbers: cython.bint = False
        column: cython.Py_ssize_t = 0
        breaks: cython.Py_ssize_t = 1
        while True:
            stop: cython.p_const_uchar = cython.NULL
            value = NO_NUMBER
            if column < width:
                quoted: cython.bint = at[0] == quote
                mark: cython.uchar = settings[column, 0]
                mark = 0 if mark == delimiter and not quoted else mark
                stop = _number(at + quoted, mark, settings[column, 1], cython.address(value))
                bits.single = cython.cast(cython.float, value)
                if stop and quoted:
                    stop = stop + 1 if stop[0] == quote else cython.NULL
                if stop:
                    stop = _field_end(stop, delimiter)
            if not stop:
                stop = _field(at, end, delimiter, quote)
                if at[0] == quote:
                    breaks += _bytes(at, stop).count(b"\n")
                if column == clock:
                    _time_of_day(at, stop, cython.address(value))
                if column >= width:
                    doubtful |= stop != at
                elif settings[column, 2]:
                    bits.word = settings[column, 2]
                else:
                    bits.word = columns[column][_bytes(at, stop)]
            if column < width:
                cells[rows, column] = bits.word
                numbers |= bits.single == bits.single
            if column == clock:
                times[rows] = value
            column += 1
            if stop[0] == NEWLINE:
                break
            at = _past_blanks(stop + 1, delimiter)
            if delimiter == SPACE and at[0] == NEWLINE:
                stop = at
                break
        at = stop + 1
        doubtful |= column < width or not numbers or breaks > 1
        if at - record == len(header) and record[0] == header[0]:
            doubtful |= _bytes(record, at) == header
        if not doubtful or admit(line, _bytes(record, at)):
            lines[rows] = line
            rows += 1
        line += breaks
    return rows, line
