"""The lines that sketches print, whether they come from a log file or from a port."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from perceptc.data.formats import delimited
from perceptc.data.formats.opened import OpenFile
from perceptc.data.formats.text import Text, most
from perceptc.data.table import Table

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
_TAG = re.compile(rb"[#$!@]?[A-Za-z][\w/-]*(?:[:>]| ?=) ?(?=[-+]?\d)|\[[A-Za-z]\w*\] ?")
_PART = re.compile(r'(?:"[^"]*"|[^,;|\t])+')
_SPACED_PART = re.compile(r"(?:[^\s:=]+ *[:=] *)?\S+")
_SPACE_BEFORE_KEY = re.compile(r"([:=,] *[-+]?[\d.]+) +(?=[^\W\d][\w-]* *[:=])")
_KEY = re.compile(r"""\s*(?:["']?((?:[^\W\d]\w*: +)?[^\W\d][^:="']*?)["']? *[:=])?(.*)""")
_JSON_NULL = re.compile(rb'": ?null\b')
_WORD = re.compile(r"\[?[^\W\d][\w/()]*\]?")
_UNIT = r"(?:[^\W\d]|[°*%])[^\s\d]{0,7}(?:[23]| [CF])?"
_READING = re.compile(rf"(?i)([-+]?(?:(?!0x)(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan)) ?({_UNIT})?")


class Sample(NamedTuple):
    """The readings of one line."""

    keys: tuple[str, ...]
    """A name or "" for each reading."""
    words: tuple[str, ...]
    """The line's tag and its units. Lines of one kind have the same keys and words."""
    readings: tuple[str, ...]


def sample_of(line: str) -> Sample | None:
    """Read one line, such as `0.1,0.2`, `#YPR=1,2,3` or `Rotation X: 1, Y: 2 rad/s`."""
    bare = re.sub(r"^[#>!@]|^\$(.*?)(?:\*[0-9A-F]{2})?$", r"\1", line).encode()
    for pattern in _WRAPPINGS:
        bare = b"".join(pattern.split(bare))
    keys, words, readings = list[str](), list[str](), list[str]()
    for at, (key, value) in enumerate(cells := _cells(bare)):
        if reading := _READING.fullmatch(value.strip('"')):
            keys.append(key)
            readings.append(reading[1])
            words += filter(None, [reading[2]])
        elif at == 0 and len(cells) > 2 and not (key and value) and _WORD.fullmatch(key or value):
            words.append(key or value)  # A tag.
        elif not key and at and cells[at - 1][0] and re.fullmatch(_UNIT, value.strip("()[]")):
            words.append(value)
        elif key or value:
            return None
    return Sample(tuple(keys), tuple(words), tuple(readings)) if readings else None


def read(file: OpenFile) -> Table:
    """Take off what most lines are wrapped in, and read the rest as delimited text."""
    sample, chunks = file.sample, file.chunks()
    quote = "'" if most(sample, _PYTHON_VALUE.match) else '"'
    for pattern in _WRAPPINGS:
        if most(sample, pattern.match):
            sample, chunks = list(_unwrapped(sample, pattern)), _unwrapped(chunks, pattern)
    if most(sample, _is_keyed):
        return delimited.read(file, _keyed(chunks, sample, quote))
    tags = [match[0] for line in sample if (match := _TAG.match(line))]
    if 2 * len(tags) > len(sample) and tags.count(tag := tags[len(tags) // 2]) > 0.9 * len(tags):
        chunks = _unwrapped(chunks, re.compile(rb"(?m)^%s()" % re.escape(tag)))
    return delimited.read(file, Text(chunks, quote=quote))


def _unwrapped(texts: Iterable[bytes], pattern: re.Pattern[bytes]) -> Iterator[bytes]:
    return (b"".join(pattern.split(text)) for text in texts)


def _cells(line: bytes) -> list[tuple[str, str]]:
    """The key, or "", and the value of each cell."""
    text = line.decode(errors="replace").rstrip(" \t,;|")
    if len(_PART.findall(text)) > 1:
        parts = _PART.findall(_SPACE_BEFORE_KEY.sub(r"\1,", text))
    else:
        parts = _SPACED_PART.findall(text)
    found = filter(None, map(_KEY.match, parts))
    return [((match[1] or "").replace(":", ""), match[2].strip()) for match in found]


def _is_keyed(line: bytes) -> bool:
    cells = _cells(line) if b":" in line or b"=" in line else []
    readings = sum(bool(key and re.match(r'"?[-+]?\.?\d[^:]*$', value)) for key, value in cells)
    return readings > 0 if all(key for key, _ in cells) else readings >= max(2, len(cells) / 3)


def _template(line: bytes) -> re.Pattern[bytes]:
    """Matches the lines that differ from this one only in plain values, and captures those."""
    pattern = b""
    for key, value in _cells(line):
        start = line.find(value.encode(), line.find(key.encode()) + len(key))
        if not key or start < 0:
            return re.compile(rb"(?!)")
        pattern += re.escape(line[:start]) + rb'([^\s,;|:="]+|"[^"\t]*")'
        line = line[start + len(value.encode()) :]
    return re.compile(pattern + re.escape(line))


def _keyed(chunks: Iterator[bytes], sample: list[bytes], quote: str) -> Text:
    """Lines such as `ax:0.1,ay:0.2`. One that lacks a usual key is left ragged, to be skipped."""
    keys = (tuple(key for key, _ in _cells(line)) for line in filter(_is_keyed, sample))
    names = Counter(keys).most_common(1)[0][0]

    usual = _template(
        next(line for line in sample if tuple(dict(_cells(line))) == tuple(dict.fromkeys(names)))
    )

    def bare(line: bytes) -> bytes:
        if match := usual.fullmatch(line):  # Five times as fast as what follows.
            return b"\t".join(match.groups())
        cells = _cells(line)
        keys = tuple(key for key, _ in cells)
        values = dict(cells)
        if (
            keys != names
            and len(values) == len(cells)
            and "" not in values
            and values.keys() >= {*names}
        ):
            cells = [(name, values[name]) for name in names]
        elif keys != names and not (keys[:1] == names[:1] != ("",) and len(keys) != len(names)):
            return line.replace(b"\t", b" ")  # Not a damaged row, but some other message.
        return "\t".join(value for _, value in cells).encode()

    chunks = (_JSON_NULL.sub(b'":nan', chunk) for chunk in chunks)
    lines = (b"\n".join(map(bare, chunk.split(b"\n"))) for chunk in chunks)
    return Text(lines, names, "\t", quote)
