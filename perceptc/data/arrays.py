"""NumPy's .npy and .npz files, which are tables already."""

import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import GAP, Column
from perceptc.data.layout import MAX_COLUMNS
from perceptc.errors import InputError

Array = NDArray[Any]


def load_arrays(file: BinaryIO, source: str) -> tuple[list[str] | None, list[Array]]:
    """Return the columns' names, if they have any, and the columns."""
    try:
        loaded = np.load(file, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, zipfile.BadZipFile, MemoryError) as error:
        raise InputError(
            f"{source} is damaged, or holds Python objects. Save arrays of numbers or strings."
        ) from error
    if len(arrays) == 1 and (only := next(iter(arrays.values()))).dtype.names:
        arrays = {name: only[name] for name in only.dtype.names}
    parts = sorted(arrays.values(), key=lambda array: array.ndim == 1 or array.shape[-1:] == (1,))
    if not all(
        part.ndim in (1, 2)
        and part.size
        and len(part) == len(parts[0])
        and part.dtype.kind in "biufSU"
        for part in parts
    ) or (len(parts) > 2 and parts[0].ndim == 2):
        shapes = ", ".join(f"{name} {array.shape}".strip() for name, array in arrays.items())
        raise InputError(
            f"{source} holds {shapes}. Save one table of real numbers with a row per sample, "
            "or an .npz of X and y."
        )
    tables = [part.reshape(len(part), -1) for part in parts]
    if (width := sum(table.shape[1] for table in tables)) > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns. Save one row per sample.")
    named = len(parts) > 1 and parts[0].ndim == 1
    return list(arrays) if named else None, [column for table in tables for column in table.T]


def cells_of(arrays: list[Array], columns: list[Column]) -> NDArray[np.float32]:
    """Put the arrays side by side, as the scanner would have read them."""
    cells = np.empty((len(arrays[0]), len(arrays)), np.float32)
    for index, (array, column) in enumerate(zip(arrays, columns, strict=True)):
        large = array.dtype.kind in "iu" and column.settings[1] and array.max() >= 1 << 24
        if array.dtype.kind in "SU" or large:
            values, inverse = np.unique(array, return_inverse=True)
            texts = (
                values.tolist() if array.dtype.kind == "S" else map(str.encode, values.astype(str))
            )
            bits = np.array([column[text] for text in texts], np.uint32)[inverse]
        else:
            with np.errstate(over="ignore"):
                numbers = array.astype(np.float32)
            column.wordy = bool(np.isinf(numbers).any())
            bits = np.where(np.isnan(numbers), np.uint32(GAP), numbers.view(np.uint32))
        cells.view(np.uint32)[:, index] = bits
    return cells
