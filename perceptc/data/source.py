"""The first stage: a file, a pipe or a bundled set becomes chunks of whole lines in UTF-8."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from perceptc.data.sets.bundled import BUNDLED, bundled_path
from perceptc.data.skips import Skips
from perceptc.errors import InputError

CHUNK = 1 << 20
MAX_LINE = 1 << 20
# A few names and labels are too little to tell code pages apart, so only the commonest is tried.
_ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# What is not text: a card's padding, a terminal's escapes, and a line that a starting board prints
# at another baud rate. A line of UTF-16 is none such, as it has a NUL at one end.
_NOISE = re.compile(rb"(?m)(?:\0\0){2,}|\x1b(?=\[)|^(?!\0)(?=.*[\x01-\x08\x0e-\x1a]).*$(?<!\0)")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")


def is_bundled(source: str) -> bool:
    """A file wins over a bundled set of the same name."""
    return source in BUNDLED and not Path(source).is_file()


@contextmanager
def opened(source: str) -> Iterator[io.BufferedReader]:
    """Open a source, unpacked if it is gzipped. `-` is standard input."""
    try:
        with ExitStack() as stack:
            if source == "-":
                raw: BinaryIO = sys.stdin.buffer
            else:
                path = bundled_path(source) if is_bundled(source) else Path(source)
                raw = stack.enter_context(path.open("rb"))
            file: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, raw))
            stack.callback(file.detach)
            packed = file.peek(3).startswith(b"\x1f\x8b\x08")
            yield cast(io.BufferedReader, gzip.GzipFile(fileobj=file)) if packed else file
    except FileNotFoundError as error:
        raise InputError(
            f"There is no file {source}. Give a data file, or one of: {', '.join(BUNDLED)}."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {cause}.") from error


def chunks(file: BinaryIO, skips: Skips, encoding: str | None) -> Iterator[bytes]:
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
        if (whole.find(b"\n") if whole else len(rest)) > MAX_LINE:
            raise InputError(
                f"{skips.source} has a line longer than the limit of {MAX_LINE >> 20} MB. "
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
            skips.code_page = None if encoding or name.lower().startswith("utf") else name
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
