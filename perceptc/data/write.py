"""Writes a data set as plain CSV, which the reader takes back unchanged."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset

_CELLS = 1 << 16  # Cells turned into text at once.
# What a spreadsheet would run. Signed words and numbers, such as +x and -1, are left as they are.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\w. ]*\Z)")


def as_cell(text: object) -> str:
    """A name or a label for a CSV file, with an apostrophe before it if it looks like a formula."""
    return f"'{text}" if _FORMULA.match(str(text)) else str(text)


def csv_of(dataset: Dataset, rows: NDArray[np.intp]) -> Iterator[bytes]:
    """Yield some rows in pieces, label last. Indicators become their text column again."""
    step = max(1, _CELLS // len(dataset.names))
    for start in range(0, len(rows), step):
        columns = _columns(dataset, rows[start : start + step])
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if start == 0:
            writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
        yield text.getvalue().encode()


def _columns(dataset: Dataset, rows: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {}
    for name, category, x in zip(dataset.names, dataset.categories, dataset.X[rows].T, strict=True):
        if category is None:
            columns[name] = np.where(np.isnan(x), "", x.astype(str))
        else:
            otherwise = columns.get(category.column, np.where(x == 0, category.values[0], ""))
            columns[category.column] = np.where(x == 1, category.value, otherwise)
    if dataset.y is not None:
        columns[dataset.label_column or "label"] = np.array(dataset.classes)[dataset.y[rows]]
    return columns
