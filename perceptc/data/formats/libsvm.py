"""libsvm's lines: a label, then `index:value` for each feature that is not 0."""

import re

from perceptc.data.formats import SPARSE_ROW, delimited
from perceptc.data.formats.opened import OpenFile
from perceptc.data.formats.text import Text
from perceptc.data.table import Table
from perceptc.errors import InputError
from perceptc.model.limits import MAX_FEATURES


def read(file: OpenFile) -> Table:
    text = b"".join(file.chunks())
    indices = set(map(int, set(re.findall(rb"\s(\d{1,18}):", re.sub(rb"#.*", b"", text)))))
    first, last = min([1, *indices]), max(indices, default=MAX_FEATURES + 1)
    if last - first >= MAX_FEATURES:
        raise InputError(f"{file.source.name} has too many features: the limit is {MAX_FEATURES}.")
    keys = [b"%d" % index for index in range(first, last + 1)]
    sparse_row = re.compile(SPARSE_ROW)

    def dense(line: bytes) -> bytes:
        label, *pairs = line.partition(b"#")[0].split() or [b""]
        if not sparse_row.match(line) and (pairs or not label[-1:].isdigit()):
            return line
        values = dict(pair.split(b":") for pair in pairs)
        return b",".join([*(values.get(key, b"0") for key in keys), label])

    lines = text.splitlines()
    blocks = (lines[start : start + 4096] for start in range(0, len(lines), 4096))
    chunks = (b"".join(dense(line) + b"\n" for line in block) for block in blocks)
    names = (*(f"x{key.decode()}" for key in keys), "label")
    table = delimited.read(file, Text(chunks, names, ",", decimal="."))
    table.sparse = True
    return table
