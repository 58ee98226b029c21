"""NumPy's .npy and .npz files. Pickles are never loaded."""

import io
import math
import zipfile

import numpy as np
from numpy.lib import format as npy

from perceptc.data.formats.arrays import Array, from_columns, from_named
from perceptc.data.formats.opened import OpenFile
from perceptc.data.sources import check_archive
from perceptc.data.table import Table
from perceptc.errors import InputError


def read(file: OpenFile) -> Table:
    content = file.content()
    if content.getvalue().startswith(b"PK"):
        with zipfile.ZipFile(content) as archive:
            check_archive(archive, file.source.name)
            members = {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
    else:
        members = {"": content}
    arrays = {name.removesuffix(".npy"): _array(file, each) for name, each in members.items()}
    if len(arrays) == 1 and (only := next(iter(arrays.values()))).dtype.names:
        arrays = {name: only[name] for name in only.dtype.names}
    if len(arrays) == 1 and only.ndim == 2 and only.dtype.kind in "biufSU":
        return from_columns(file, None, list(only.T))
    return from_named(file, arrays)


def _array(file: OpenFile, content: io.BytesIO) -> Array:
    """Read an array. Of a recording that was cut short, keep the whole rows."""
    first = npy.read_magic(content) == (1, 0)
    header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
    shape, by_columns, dtype = header(content)
    if dtype.hasobject:
        raise InputError(
            f"{file.source.name} holds Python objects. Save arrays of numbers or strings."
        )
    data = content.getbuffer()[content.tell() :]
    row = math.prod(shape[1:]) * dtype.itemsize
    if shape and len(data) < shape[0] * row and not by_columns:
        file.skips.remarks.append(
            f"{file.source.name} is cut short: it has {len(data) // row:,} of {shape[0]:,} rows."
        )
        shape = (len(data) // row, *shape[1:])
    values = np.frombuffer(data, dtype, math.prod(shape))
    return values.reshape(shape, order="F" if by_columns else "C")
