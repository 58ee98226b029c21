"""MATLAB's .mat files up to version 7, through SciPy."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptc.data.formats.arrays import Array, from_named
from perceptc.data.formats.opened import OpenFile
from perceptc.data.spelling import key, listed
from perceptc.data.table import Table
from perceptc.errors import InputError

_RATE = re.compile(r"(?i)f_?s|sr|sampl(?:e|ing)_?(?:rate|freq(?:uency)?)(?:_?hz)?")


def read(file: OpenFile) -> Table:
    """Each long vector is a channel. Single numbers, such as a speed, are left out."""
    content = file.content()
    if content.getvalue().startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.source.name} is of version 7.3. In MATLAB, save it with -v7.")
    loaded = file.library("scipy.io", "matlab").loadmat(content, simplify_cells=True)
    variables = dict(_variables(loaded))
    arrays = {name: array for name, array in variables.items() if array.size > 1}
    rates = [v for n, v in variables.items() if n not in arrays and _RATE.fullmatch(n)]
    if others := [n for n in variables if n not in arrays and not _RATE.fullmatch(n)]:
        file.skips.remarks.append(f"Left out {listed(others, 3)} of {file.source.name}: one value.")
    # Names often start with the file's own number, as X097_DE_time does, or are the file's name.
    bare = {re.sub(r"^[A-Za-z]*\d+_", "", name): array for name, array in arrays.items()}
    arrays = bare if len(bare) == len(arrays) else arrays
    if len(arrays) == 1 and key(next(iter(arrays))) in key(file.source.path.stem):
        arrays = {"": arrays.popitem()[1]}
    table = from_named(file, arrays)
    if len(rates) == 1 and 0 < rates[0].item() < np.inf:
        table.files[0].rate = float(rates[0].item())
    return table


def _variables(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    structs = sum(isinstance(value, dict) for value in struct.values())
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{prefix}{name}." if structs > 1 else prefix)
        elif not name.startswith("__"):
            array = np.asarray(value)
            texts = array.dtype == object and all(isinstance(each, str) for each in array.flat)
            yield prefix + name, array.astype(str) if texts else array
