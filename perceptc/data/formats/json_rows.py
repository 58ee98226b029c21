"""A JSON list of flat objects, each of which is a row."""

import json

import numpy as np

from perceptc.data.formats.arrays import from_columns
from perceptc.data.formats.opened import OpenFile
from perceptc.data.skips import NoDataError
from perceptc.data.table import Table


def read(file: OpenFile) -> Table:
    rows = json.load(file.content())
    if not isinstance(rows, list) or not all(map(_is_flat, rows)):
        raise NoDataError(
            f"{file.source.name} is JSON, but not a list of rows, nor from Edge Impulse or "
            "micro:bit CreateAI.",
            empty=False,
        )
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [[np.nan if row.get(n) is None else row[n] for row in rows] for n in names]
    arrays = [np.array(column) for column in columns]
    return from_columns(file, names, [a.astype(str) if a.dtype.kind in "bO" else a for a in arrays])


def _is_flat(row: object) -> bool:
    return isinstance(row, dict) and not any(isinstance(each, list | dict) for each in row.values())
