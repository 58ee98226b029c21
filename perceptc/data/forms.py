"""The second stage: every other form becomes delimited lines, with the same line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

from perceptc.errors import InputError
from perceptc.model.limits import MAX_FEATURES

# What monitors, loggers and print statements put round each line. Group 1 is what is inside.
_WRAPPINGS = [
    re.compile(rb"(?m)^" + pattern)
    for pattern in (
        rb"b'(.*?)(?:\\r)?(?:\\n)?'$",  # Python printed the bytes that pyserial read.
        rb"\d\d:\d\d:\d\d[.:\d]* -?> ?()",  # The Arduino and PlatformIO monitors
        rb"\[[-\d T]*\d\d:\d\d[.,:\d]*\] ?()",  # Terminal programs, and Zephyr
        rb"(?:[EWID] \(\d+\)|<\w+>) [\w.-]+: ()",  # ESP-IDF and Zephyr
        rb"([^;\n]+); *$",
        rb" *[(\[{<](.*)[)\]}>],? *$",
        rb'"((?:[^"\n,;]*[,;]){2}[^"\n]*)"$',  # A spreadsheet took each line for one cell.
    )
]
_PYTHON_VALUE = re.compile(rb"(?:\S+ -?> )?[(\[{][^'\"]*'")
_TAG = re.compile(rb"[A-Za-z]\w*[:>] ?(?=[-+]?\d)|\[[A-Za-z]\w*\] ?")
_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""")
_SPARSE_ROW = re.compile(rb"\s*[^\s:,;]+(?:\s+qid:\d+)?(?:\s+\d+:[-+.\deE]+)+\s*(?:#.*)?")
_PART = re.compile(r'(?:"[^"]*"|[^,;|\t])+')
_SPACED_PART = re.compile(r"(?:[^\s:=]+ *[:=] *)?\S+")
_KEY = re.compile(r"""\s*(?:["']?([^\W\d][^:="']*?)["']? *[:=])?(.*)""")


@dataclass(frozen=True)
class Text:
    """Delimited lines, and what their form says of them. The rest is for `layout` to find."""

    chunks: Iterator[bytes]
    names: tuple[str, ...] | None = None
    delimiter: str | None = None
    quote: str = '"'
    sparse: bool = False
    """A column that is absent holds zeros."""


def spread(chunk: bytes, count: int = 200) -> list[bytes]:
    """Lines from all over a chunk, other than blank ones and comments."""
    lines = chunk.split(b"\n")
    # An odd step meets both kinds of line where two alternate.
    lines = lines[:: len(lines) // (10 * count) | 1]
    data = [line for line in lines if line.strip() and not line.startswith((b"#", b"%", b"//"))]
    lines = data if len(data) > 1 else [line for line in lines if line.strip()]
    return lines[:: max(len(lines) // count, sum(map(len, lines)) // (500 * count)) | 1]


def delimited(chunks: Iterator[bytes], source: str) -> Text:
    """Tell the form of a text from its first chunk."""
    head = next(chunks, b"")
    if not head.endswith(b"\n") or len(head) < 1 << 16:
        head += next(chunks, b"")
    start = head[:4096]
    if sum(map(start.count, (*range(1, 9), *range(14, 26)))) > 10 + len(start) / 25:
        raise InputError(f"{source} is not a table of text. Save it as CSV.")
    if b"@" in head and (data := re.search(rb"(?im)^[ \t]*@data\b.*", head)):
        return _arff(head, data.end(), chunks)
    sample, chunks = spread(head), chain([head], chunks)
    quote = "'" if _most(sample, _PYTHON_VALUE.match) else '"'
    for pattern in _WRAPPINGS:
        if _most(sample, pattern.match):
            sample, chunks = list(_unwrapped(sample, pattern)), _unwrapped(chunks, pattern)
    if _most(sample, _SPARSE_ROW.fullmatch):
        return _libsvm(b"".join(chunks), source)
    if _most(sample, _is_keyed):
        return _keyed(chunks, sample, quote)
    tags = [match[0] for line in sample if (match := _TAG.match(line))]
    if 2 * len(tags) > len(sample) and tags.count(tag := tags[len(tags) // 2]) > 0.9 * len(tags):
        chunks = _unwrapped(chunks, re.compile(rb"(?m)^%s()" % re.escape(tag)))
    return Text(chunks, quote=quote)


def workbook(file: BinaryIO, source: str, sheet: str | None) -> Text:
    """The sheet that is named, or the only one with a table on it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if sheet in (None, name)]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in names
        }
    except CalamineError as error:
        raise InputError(f"Cannot read {source} as a workbook: {error}. Save it as CSV.") from error
    tables = [name for name, rows in sheets.items() if sum(map(_is_data, rows[:100])) > 1] or names
    if len(tables) != 1:
        raise InputError(
            f"Choose a sheet of {source} with --sheet. It has: {', '.join(book.sheet_names)}."
        )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spelt, row) for row in sheets[tables[0]])
    return Text(iter([text.getvalue().encode()]), delimiter=",")


def _spelt(cell: object) -> str:
    """A number that no decimal comma in the cells beside it can make unclear."""
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell}0" if re.fullmatch(r"-?\d+\.\d{3}", str(cell)) else str(cell).removesuffix(".0")


def _is_data(row: Sequence[object]) -> bool:
    cells = [str(cell) for cell in row if cell != ""]
    return len(cells) > 1 and any(cell[-1].isdigit() for cell in cells)


def _most(lines: list[bytes], test: Callable[[bytes], object]) -> bool:
    some = lines[:: len(lines) // 20 | 1]
    return 2 * sum(bool(test(line)) for line in some) > len(some)


def _unwrapped(texts: Iterable[bytes], pattern: re.Pattern[bytes]) -> Iterator[bytes]:
    return (b"".join(pattern.split(text)) for text in texts)


def _arff(head: bytes, start: int, chunks: Iterator[bytes]) -> Text:
    names = tuple(map("".join, _ATTRIBUTE.findall(head[:start].decode(errors="replace"))))
    rows = b"\n" * head.count(b"\n", 0, start) + head[start:]
    if re.search(rb"(?m)^\s*\{", head[start:]):
        raise InputError("Sparse ARFF is not read. Save the data as plain ARFF or CSV.")
    return Text(chain([rows], chunks), names, quote="'" if b"'" in rows else '"')


def _libsvm(text: bytes, source: str) -> Text:
    indices = set(map(int, set(re.findall(rb"\s(\d{1,18}):", re.sub(rb"#.*", b"", text)))))
    first, last = min(1, *indices), max(indices)
    if last - first >= MAX_FEATURES:
        raise InputError(f"{source} has {last} features, and the limit is {MAX_FEATURES}.")
    keys = [b"%d" % index for index in range(first, last + 1)]

    def dense(line: bytes) -> bytes:
        label, *pairs = line.partition(b"#")[0].split() or [b""]
        if not _SPARSE_ROW.fullmatch(line) and (pairs or not label[-1:].isdigit()):
            return line
        values = dict(pair.split(b":") for pair in pairs)
        return b",".join([*(values.get(key, b"0") for key in keys), label])

    lines = text.splitlines()
    blocks = (lines[start : start + 4096] for start in range(0, len(lines), 4096))
    chunks = (b"".join(dense(line) + b"\n" for line in block) for block in blocks)
    return Text(chunks, (*(f"x{key.decode()}" for key in keys), "label"), ",", sparse=True)


def _cells(line: bytes) -> list[tuple[str, str]]:
    """The key, or "", and the value of each cell."""
    text = line.decode(errors="replace").rstrip()
    parts = _PART.findall(text)
    parts = parts if len(parts) > 1 else _SPACED_PART.findall(text)
    return [(match[1] or "", match[2].strip()) for match in map(_KEY.match, parts) if match]


def _is_keyed(line: bytes) -> bool:
    cells = _cells(line) if b":" in line or b"=" in line else []
    readings = sum(bool(key and re.match(r'"?[-+]?\.?\d[^:]*$', value)) for key, value in cells)
    return readings > 0 if all(key for key, _ in cells) else readings >= max(2, len(cells) / 3)


def _keyed(chunks: Iterator[bytes], sample: list[bytes], quote: str) -> Text:
    """Lines such as `ax:0.1,ay:0.2`. One with other keys than most is left whole, to be skipped."""
    keys = (tuple(key for key, _ in _cells(line)) for line in filter(_is_keyed, sample))
    names = Counter(keys).most_common(1)[0][0]

    def bare(line: bytes) -> bytes:
        cells = _cells(line)
        keys = tuple(key for key, _ in cells)
        ragged = len(keys) != len(names) and keys[:1] == names[:1] != ("",)
        if keys != names and not ragged:
            if len(dict(cells)) != len(cells) or sorted(dict(cells)) != sorted(names):
                return line.replace(b"\t", b" ")
            cells.sort(key=lambda cell: names.index(cell[0]))
        return "\t".join(value for _, value in cells).encode()

    return Text((b"\n".join(map(bare, chunk.split(b"\n"))) for chunk in chunks), names, "\t", quote)
