# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# mypy: ignore-errors
"""Turns labels into class indices without sorting them, which would take longer than an epoch."""

from enum import Enum
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcpy, memset

from perceptc.model.limits import MAX_CLASSES


def encode(y: Any) -> tuple[Any, Any] | None:
    """Return the sorted classes of a flat array and each label's index; None if too many."""
    indices = np.empty(len(y), np.int16)
    codes: cython.short[::1] = indices
    firsts = _number_objects(y, codes) if y.dtype.hasobject else _number_bytes(y, codes)
    if len(firsts) > MAX_CLASSES:
        return None
    classes = y.take(firsts)
    unordered = y.dtype.hasobject and all(isinstance(label, Enum) for label in classes)
    order = np.argsort([label.name for label in classes] if unordered else classes)
    ranks: Py_ssize_t[::1] = order.argsort()
    for i in range(codes.shape[0]):
        codes[i] = ranks[codes[i]]
    return classes[order], indices


@cython.cfunc
def _number_objects(y: Any, codes: cython.short[::1]) -> list[int]:
    """Number the labels as they first appear, and return where each does."""
    known: dict[Any, int] = {}
    firsts: list[int] = []
    i: Py_ssize_t
    for i, label in enumerate(y):
        if label not in known:
            known[label] = len(firsts)
            firsts.append(i)
            if len(firsts) > MAX_CLASSES:
                break
        codes[i] = known[label]
    return firsts


@cython.cfunc
def _number_bytes(y: Any, codes: cython.short[::1]) -> list[int]:
    """The same for labels of a fixed size, with a hash table of the rows where they appear."""
    data: cython.const[cython.uchar][::1] = y.view(np.uint8)
    size: Py_ssize_t = y.itemsize
    table = cython.declare(cython.uint[2048])  # 1 more than the row, or 0 for an empty slot.
    memset(table, 0, cython.sizeof(table))
    firsts: list[int] = []
    for i in range(codes.shape[0]):
        label = address(data[i * size])
        slot: uint64_t = 0
        for word in range((size + 7) // 8):
            slot = (slot + _word(label, word, size)) * cython.cast(uint64_t, 0x9E3779B97F4A7C15)
        slot >>= 53
        while table[slot] and not _same(label, address(data[(table[slot] - 1) * size]), size):
            slot = (slot + 1) % 2048
        if not table[slot]:
            table[slot], codes[i] = i + 1, len(firsts)
            firsts.append(i)
            if len(firsts) > MAX_CLASSES:
                break
        codes[i] = codes[table[slot] - 1]
    return firsts


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _word(label: cython.p_const_uchar, index: Py_ssize_t, size: Py_ssize_t) -> uint64_t:
    word: uint64_t = 0
    if 8 * index + 8 <= size:
        memcpy(address(word), label + 8 * index, 8)
    else:
        for i in range(8 * index, size):
            word = word << 8 | label[i]
    return word


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _same(a: cython.p_const_uchar, b: cython.p_const_uchar, size: Py_ssize_t) -> cython.bint:
    difference: uint64_t = 0
    for index in range((size + 7) // 8):
        difference |= _word(a, index, size) ^ _word(b, index, size)
    return difference == 0
