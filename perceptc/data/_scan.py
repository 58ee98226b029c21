# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""Splits lines into fields and turns the plain numbers among them into float32, in one pass.

Whatever is not plain goes to Python one cell or one line at a time, so dirt costs only itself.
All text is UTF-8 and ends in a newline. A space as the delimiter stands for any run of blanks.
"""

import cython

Text = cython.typedef(cython.p_const_uchar)
Bits = cython.union(
    single=cython.float, word=cython.uint, double=cython.double, long=cython.ulonglong
)

NEWLINE = cython.declare(cython.uchar, 10)
SPACE = cython.declare(cython.uchar, 32)
TAB = cython.declare(cython.uchar, 9)
ZERO = cython.declare(cython.uchar, 48)
TENS = cython.declare(cython.double[64], [float(10**power) for power in range(64)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_digit(byte: cython.uchar) -> cython.bint:
    return cython.cast(cython.uchar, byte - ZERO) < 10


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _past_blanks(at: Text, delimiter: cython.uchar) -> Text:
    while at[0] == SPACE or (at[0] == TAB and delimiter != TAB):
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _field_end(at: Text, delimiter: cython.uchar) -> Text:
    """The delimiter or newline that `at` stands before, or NULL if the field goes on."""
    if at[0] == delimiter or at[0] == NEWLINE or (delimiter == SPACE and at[0] == TAB):
        return at
    at = _past_blanks(at, delimiter)
    return at if at[0] == delimiter or at[0] == NEWLINE else cython.NULL


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _number(at: Text, mark: cython.uchar, exact: cython.bint, out: cython.p_float) -> Text:
    """Parse a number and return its end, or NULL if it is none or not sure to round rightly.

    With `exact`, also refuse one whose spelling a float32 would lose, such as 007.
    """
    negative: cython.bint = at[0] == ord("-")
    at += negative | (at[0] == ord("+"))
    first: Text = at
    digits: cython.ulonglong = 0
    power: cython.int = 0
    full: cython.ulonglong = 100_000_000_000_000_000
    while _is_digit(at[0]):
        if digits >= full:
            return cython.NULL
        digits = digits * 10 + (at[0] - ZERO)
        at += 1
    if at[0] == mark and _is_digit(at[1]):
        at += 1
        while _is_digit(at[0]):
            if digits < full:
                digits = digits * 10 + (at[0] - ZERO)
                power -= 1
            at += 1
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
    # Beyond these bounds the double may be a few units off, which matters only near a float32 tie.
    rounded: cython.bint = digits >> 53 != 0 or not -23 < power < 23
    near_tie: cython.bint = (bits.long - 0x0FFFFFF8) & 0x1FFFFFFF < 16
    if rounded and digits and (near_tie or not 1e-37 < bits.double < 3e38):
        return cython.NULL
    if bits.double > 3e38 or (
        exact and (bits.double >= 1 << 24 or (first[0] == ZERO and _is_digit(first[1])))
    ):
        return cython.NULL
    out[0] = cython.cast(cython.float, bits.double * (1 - 2 * negative))
    return at


@cython.cfunc
@cython.exceptval(check=False)
def _field(at: Text, end: Text, delimiter: cython.uchar, quote: cython.uchar) -> Text:
    """The end of the field that starts at `at`. A quote that does not close one is plain text."""
    if at[0] == quote:
        close: Text = at + 1
        while close < end and (close[0] != quote or close[1] == quote):
            close += 1 + (close[0] == quote)
        if close < end and _field_end(close + 1, delimiter):
            return _field_end(close + 1, delimiter)
    while not (at[0] == delimiter or at[0] == NEWLINE or (delimiter == SPACE and at[0] == TAB)):
        at += 1
    return at


def split(text: bytes, offset: cython.Py_ssize_t, delimiter: cython.uchar, quote: cython.uchar):
    """Return the fields of the record at `offset`, quotes and all, and where the next starts."""
    assert text.endswith(b"\n")
    start: Text = text
    at: Text = _past_blanks(start + offset, delimiter)
    fields = []
    while True:
        stop: Text = _field(at, start + len(text), delimiter, quote)
        fields.append(at[: stop - at])
        if stop[0] == NEWLINE:
            return fields, stop + 1 - start
        at = _past_blanks(stop + 1, delimiter)


def scan(
    text: bytes,
    line: cython.Py_ssize_t,
    delimiter: cython.uchar,
    quote: cython.uchar,
    columns: list,
    settings: cython.uint[:, ::1],
    admit,
    header: bytes,
    careful: cython.bint,
    cells: cython.uint[:, ::1],
    lines: cython.longlong[::1],
):
    """Fill `cells` with rows and `lines` with their line numbers, counting on from `line`.

    A column's `settings` are its decimal mark, whether it is exact, and, unless 0, the bits of
    every cell that is not a plain number. Otherwise `columns[column][field]` gives those bits.
    `admit(line, record)` rules on each doubtful record, and must refuse one that is short: those
    with the wrong width, no number or a comment's start, the `header`, and all if `careful`.
    Returns the count of rows and the next line number.
    """
    assert not text or text.endswith(b"\n")
    at: Text = text
    end: Text = at + len(text)
    width: cython.Py_ssize_t = len(columns)
    rows: cython.Py_ssize_t = 0
    bits = cython.declare(Bits)
    while at < end:
        record: Text = at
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
            stop: Text = cython.NULL
            if column < width:
                quoted: cython.bint = at[0] == quote
                mark: cython.uchar = settings[column, 0]
                mark = 0 if mark == delimiter and not quoted else mark
                stop = _number(at + quoted, mark, settings[column, 1], cython.address(bits.single))
                if stop and quoted:
                    stop = stop + 1 if stop[0] == quote else cython.NULL
                if stop:
                    stop = _field_end(stop, delimiter)
            if not stop:
                stop = _field(at, end, delimiter, quote)
                if at[0] == quote:
                    breaks += at[: stop - at].count(b"\n")
                if column >= width:
                    doubtful |= stop != at
                elif settings[column, 2]:
                    bits.word = settings[column, 2]
                else:
                    bits.word = columns[column][at[: stop - at]]
            if column < width:
                cells[rows, column] = bits.word
                numbers |= bits.single == bits.single
            column += 1
            if stop[0] == NEWLINE:
                break
            at = _past_blanks(stop + 1, delimiter)
            if delimiter == SPACE and at[0] == NEWLINE:
                stop = at
                break
        at = stop + 1
        doubtful |= column < width or not numbers
        if at - record == len(header) and record[0] == header[0]:
            doubtful |= record[: at - record] == header
        if not doubtful or admit(line, record[: at - record]):
            lines[rows] = line
            rows += 1
        line += breaks
    return rows, line
