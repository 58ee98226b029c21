"""Reads data files: to train a model, or to run one."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from perceptc.data.bundled import BUNDLED, bundled_path
from perceptc.data.dataset import Dataset
from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.trained import Model

Sources = StrPath | Sequence[StrPath]


def read_training(
    sources: Sources, label: str | int | None = None, drop: Sequence[str | int] = ()
) -> Dataset:
    """Read files, or a bundled set. Columns go by name or by 1-based position."""
    header, rows, bundled = _table(sources)
    target = len(header) - 1 if label is None else _find(header, label)
    dropped = {target, *(_find(header, column) for column in drop)}
    names = tuple(name for index, name in enumerate(header) if index not in dropped)
    classes, y = np.unique([row[target] for row in rows], return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"Column '{header[target]}' holds one class only. Add rows of another class, "
            "or name the label column with --label."
        )
    X = _numbers(header, rows, names)
    none = (None,) * len(names)
    return Dataset(X, y, tuple(classes.tolist()), names, none, header[target], bundled=bundled)


def read_for(model: Model, sources: Sources, labelled: bool = False) -> Dataset:
    """Read the model's features, matched by name, and if `labelled` its label column."""
    header, rows, bundled = _table(sources)
    names = tuple(feature.name for feature in model.features)
    X = _numbers(header, rows, names if model.named_features else header[: len(names)])
    y = None
    if labelled:
        target = _find(header, model.label_column or len(header))
        known = {str(label): index for index, label in enumerate(model.classes)}
        if unknown := {row[target] for row in rows} - set(known):
            raise InputError(f"The model has no class '{min(unknown)}'. Train it on this data too.")
        y = np.array([known[row[target]] for row in rows], np.intp)
    none = (None,) * len(names)
    return Dataset(X, y, model.classes, names, none, model.label_column, bundled=bundled)


def _table(sources: Sources) -> tuple[list[str], list[list[str]], str | None]:
    header: list[str] = []
    rows = []
    bundled = None
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        path = Path(source)
        if str(source) in BUNDLED and not path.is_file():
            bundled, path = str(source), bundled_path(str(source))
        try:
            text = str(from_bytes(path.read_bytes()).best() or "")
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from error
        reader = csv.reader(io.StringIO(text, newline=""))
        first = next(reader, [])
        if header and first != header:
            raise InputError(f"{source} has other columns than the file before it.")
        header = first
        for row in filter(None, reader):
            if len(row) != len(header):
                raise InputError(
                    f"{source}, line {reader.line_num}: {len(row)} fields, "
                    f"but the header has {len(header)}. Mend or delete the line."
                )
            rows.append(row)
    if not rows:
        raise InputError("There are no rows of data.")
    return header, rows, bundled


def _find(header: list[str], column: str | int) -> int:
    if column in header:
        return header.index(str(column))
    if str(column).isdecimal() and 1 <= int(column) <= len(header):
        return int(column) - 1
    raise InputError(f"There is no column '{column}'. The columns are: {', '.join(header)}.")


def _numbers(header: list[str], rows: list[list[str]], names: Sequence[str]) -> NDArray[np.float32]:
    X = np.empty((len(rows), len(names)), np.float32)
    for at, name in enumerate(names):
        index = _find(header, name)
        try:
            X[:, at] = [float(row[index]) for row in rows]
        except ValueError as error:
            raise InputError(f"Column '{name}': {error}. Mend it, or --drop it.") from error
    return X
