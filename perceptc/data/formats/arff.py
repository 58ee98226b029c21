"""Weka's ARFF, dense or sparse. Its rows become CSV, on the same lines."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from perceptc.data.formats import delimited
from perceptc.data.formats.opened import OpenFile
from perceptc.data.formats.text import Text
from perceptc.data.table import Table
from perceptc.errors import InputError

_TOKEN = re.compile(rb"""%.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|[^\s,{}%]+""")
_NOT_PLAIN = re.compile(rb"""['"%{]|[^\s,][ \t]+[^\s,]""")
_ESCAPES = {b"n": b" ", b"r": b" ", b"t": b" "}


def read(file: OpenFile) -> Table:
    chunks = file.chunks()
    header, rows = re.split(rb"(?im)^[ \t]*@data\b.*", next(chunks), maxsplit=1)
    lines = map(_tokens, header.split(b"\n"))
    attributes = [line[1:] for line in lines if len(line) > 2 and line[0].lower() == b"@attribute"]
    if not attributes or any(kind.lower() == b"relational" for _, kind, *_ in attributes):
        raise InputError(f"{file.source.name} has relational attributes, or none. Save it as CSV.")
    names = tuple(_unquoted(name).decode(errors="replace") for name, *_ in attributes)
    # What a sparse row leaves out is 0, or a nominal attribute's first value.
    zeros = [each[2] if each[1] == b"{" and each[2:] else b"0" for each in attributes]
    weights: dict[int, float] = {}
    text = _as_csv(chain([b"\n" * header.count(b"\n") + rows], chunks), zeros, weights)
    table = delimited.read(file, Text(text, names, ",", decimal="."))
    nominal = zip(table.names, attributes, strict=True)
    table.nominal = frozenset(name for name, each in nominal if each[1] == b"{")
    if weights:
        table.weights = np.array([weights.get(line, 1.0) for line in table.lines.tolist()])
    return table


def _as_csv(
    chunks: Iterator[bytes], zeros: list[bytes], weights: dict[int, float]
) -> Iterator[bytes]:
    """Rewrite the rows that are not CSV already, and put their `weights` aside by line."""
    first = 1
    for chunk in chunks:
        lines = chunk.replace("\N{NO-BREAK SPACE}".encode(), b" ").split(b"\n")
        for at in (at for at, line in enumerate(lines) if _NOT_PLAIN.search(line)):
            cells = _tokens(lines[at])
            if re.fullmatch(rb"\{ (\d+\.?\d*|\.\d+)([eE]-?\d\d?)? \}", b" ".join(cells[-3:])):
                cells, weights[first + at] = cells[:-3], float(cells[-2])
            if cells[:1] == [b"{"] and cells[-1] == b"}" and len(cells) % 2 == 0:
                given = dict(zip(cells[1:-1:2], cells[2::2], strict=True))
                cells = [given.pop(b"%d" % index, zero) for index, zero in enumerate(zeros)]
                cells += given.values()  # An index past the last makes the row too long.
            lines[at] = b",".join(b'"%s"' % _unquoted(c).replace(b'"', b'""') for c in cells)
        first += len(lines) - 1
        yield b"\n".join(lines)


def _tokens(line: bytes) -> list[bytes]:
    return [token for token in _TOKEN.findall(line) if not token.startswith(b"%")]


def _unquoted(token: bytes) -> bytes:
    if len(token) < 2 or token[:1] not in (b"'", b'"') or token[0] != token[-1]:
        return token
    return re.sub(rb"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
