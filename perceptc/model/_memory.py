# cython: infer_types=True
"""Gives compiled loops the addresses of arrays."""

from typing import Any

import cython
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer


def start(array: Any, dtype: Any) -> cython.p_void:
    """Return where a contiguous array of `dtype` begins. The caller keeps the array alive."""
    if array.dtype.type is not dtype or not array.dtype.isnative:
        raise TypeError(f"Expected an array of {dtype.__name__}, not of {array.dtype}.")
    view = cython.declare("Py_buffer")
    PyObject_GetBuffer(array, cython.address(view), PyBUF_C_CONTIGUOUS)
    first: cython.p_void = view.buf
    PyBuffer_Release(cython.address(view))
    return first
