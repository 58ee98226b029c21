# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Turns labels into class indices without sorting them, which would take longer than an epoch."""

from enum import Enum
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, cast, p_short, ulonglong
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.perceptc.model._memory import start

from perceptc.model.limits import MAX_CLASSES


def encode(y: Any) -> tuple[Any, Any] | None:
    """Return the sorted classes of a flat array and each label's index; None if too many."""
    indices = np.empty(len(y), np.int16)
    codes = cast(p_short, start(indices, np.int16))
    firsts = _number_objects(y, codes) if y.dtype.hasobject else _number_bytes(y, codes)
    if len(firsts) > MAX_CLASSES:
        return None
    classes = y.take(firsts)
    unordered = y.dtype.hasobject and all(isinstance(label, Enum) for label in classes)
    order = np.argsort([label.name for label in classes] if unordered else classes)
    inverse = order.argsort()
    ranks = cast(cython.p_Py_ssize_t, start(inverse, np.intp))
    for i in range(len(y)):
        codes[i] = ranks[codes[i]]
    return classes[order], indices


@cython.cfunc
def _number_objects(y: Any, codes: p_short) -> list[int]:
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
def _number_bytes(y: Any, codes: p_short) -> list[int]:
    """The same for labels of a fixed size, with a hash table of the rows where they appear."""
    data = cast(cython.p_const_uchar, start(y.view(np.uint8), np.uint8))
    size: Py_ssize_t = y.itemsize
    table = cython.declare("unsigned int[2048]")  # 1 more than the row, or 0 for an empty slot.
    memset(table, 0, cython.sizeof(table))
    firsts: list[int] = []
    for i in range(len(y)):
        label = data + i * size
        slot: ulonglong = 0
        for word in range((size + 7) // 8):
            slot = (slot + _word(label, word, size)) * cast(ulonglong, 0x9E3779B97F4A7C15)
        slot >>= 53
        while table[slot] and not _same(label, data + (table[slot] - 1) * size, size):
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
def _word(label: cython.p_const_uchar, index: Py_ssize_t, size: Py_ssize_t) -> ulonglong:
    word: ulonglong = 0
    if 8 * index + 8 <= size:
        memcpy(cython.address(word), label + 8 * index, 8)
    else:
        for i in range(8 * index, size):
            word = word << 8 | label[i]
    return word


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _same(a: cython.p_const_uchar, b: cython.p_const_uchar, size: Py_ssize_t) -> cython.bint:
    difference: ulonglong = 0
    for index in range((size + 7) // 8):
        difference |= _word(a, index, size) ^ _word(b, index, size)
    return difference == 0
