"""Bytes become chunks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from msgspec import Struct

from perceptc.data.skips import Skips
from perceptc.errors import InputError

CHUNK = 1 << 20
MAX_LINE = 1 << 20
# A few names and labels are too little to tell code pages apart, so only the commonest is tried.
_ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# What would mislead chardet: an SD card's padding, a terminal's escapes, and a line that a board
# printed at another baud rate. A line with a NUL at one end stays, since it may be UTF-16.
_NOISE = re.compile(rb"(?m)(?:\0\0){2,}|\x1b(?=\[)|^(?!\0)(?=.*[\x01-\x08\x0e-\x1a]).*$(?<!\0)")
_TAGGED = re.compile(rb"#[\w-]+[=:] ?[-+.\d]+[,;\t ]+[-+.\d]")  # As in #YPR=1,2,3: not a comment.
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")


class Text(Struct, frozen=True):
    """Delimited lines, and what their format says of them. The rest is inferred."""

    chunks: Iterator[bytes]
    names: tuple[str, ...] | None = None
    delimiter: str | None = None
    quote: str = '"'
    decimal: str | None = None


def spread(chunk: bytes, count: int = 200) -> list[bytes]:
    """Lines from all over a chunk, other than blank ones and comments."""
    lines = chunk.split(b"\n")
    # An odd step meets both kinds of line where two alternate.
    lines = lines[:: len(lines) // (10 * count) | 1]
    lines = [line for line in lines if line.strip()]
    data = [line for line in lines if not line.startswith((b"#", b"%", b"//"))]
    lines = data if len(data) > 1 and not most(lines, _TAGGED.match) else lines
    return lines[:: max(len(lines) // count, sum(map(len, lines)) // (500 * count)) | 1]


def most(lines: list[bytes], test: Callable[[bytes], object]) -> bool:
    """Whether most of some lines pass a test."""
    some = lines[:: len(lines) // 20 | 1]
    return 2 * sum(bool(test(line)) for line in some) > len(some)


def chunks(
    file: BinaryIO, skips: Skips, encoding: str | None, longest: int = MAX_LINE
) -> Iterator[bytes]:
    """Yield the text without what a terminal adds to it. Only the last chunk may lack a newline."""
    rest = b""
    for block in _decoded(file, skips, encoding):
        text = rest + _plain(block)
        end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        if b'"' in text and text.count(b'"', 0, end) % 2:  # A quoted cell may go on below.
            end = text.rfind(b"\n", 0, text.rfind(b'"', 0, end)) + 1 or end
        whole, rest = text[:end], text[end:]
        if b"\r" in whole:
            whole = whole.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (whole.find(b"\n") if whole else len(rest)) > longest:
            raise InputError(
                f"{skips.source} has a line longer than the limit of {longest >> 20} MB. "
                "Give a table with one sample on each line."
            )
        if whole:
            yield whole
    if rest:
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _decoded(file: BinaryIO, skips: Skips, encoding: str | None) -> Iterator[bytes]:
    decoder = None
    while block := file.read(CHUNK):
        if decoder is None and (name := encoding or _encoding(block)):
            decoder = codecs.getincrementaldecoder(name)("replace")
            if not (encoding or name.lower().startswith("utf")):
                skips.remarks.append(
                    f"Read {skips.source} as {name}. If letters look wrong, give `encoding`."
                )
        yield decoder.decode(block).encode(errors="replace") if decoder else block


def _encoding(block: bytes) -> str | None:
    if _plain(block).isascii():
        return None
    import chardet

    text = _NOISE.sub(b"", block)
    return chardet.detect(text, max_bytes=CHUNK, include_encodings=_ENCODINGS)["encoding"]


def _plain(text: bytes) -> bytes:
    if b"\x1b" in text:
        text = _COLOUR.sub(b"", text)
    if not text.isascii():
        text = text.replace(codecs.BOM_UTF8, b"")
    return text.replace(b"\0", b"")
