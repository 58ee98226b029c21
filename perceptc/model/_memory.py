# cython: infer_types=True
# mypy: ignore-errors
"""Gives compiled loops the addresses of arrays."""

import cython
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer


def start(array, dtype):
    """Return where a contiguous array of `dtype` begins. The caller keeps the array alive."""
    if array.dtype.type is not dtype or not array.dtype.isnative:
        raise TypeError(f"Expected an array of {dtype.__name__}, not of {array.dtype}.")
    view = cython.declare("Py_buffer")
    PyObject_GetBuffer(array, cython.address(view), PyBUF_C_CONTIGUOUS)
    first = view.buf
    PyBuffer_Release(cython.address(view))
    return first
