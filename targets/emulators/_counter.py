# cython: boundscheck=False, wraparound=False
"""Counts executed instructions in a hook that unicorn calls without entering Python."""

from typing import Any

import cython

_State: Any = cython.struct(
    code=cython.p_uchar,
    origin=cython.ulonglong,
    length=cython.ulonglong,
    thumb=cython.bint,
    count=cython.ulonglong,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _on_block(
    engine: cython.p_void, address: cython.ulonglong, size: cython.uint, user: cython.p_void
) -> cython.void:
    state: Any = cython.cast(cython.pointer[_State], user)
    at: cython.ulonglong = address - state.origin
    end: cython.ulonglong = min(at + size, state.length)
    while at < end:
        wide: cython.bint = state.code[at + 1] >= 0xE8 if state.thumb else state.code[at] & 3 == 3
        at += 4 if wide else 2
        state.count += 1


@cython.cclass
class Counter:
    """Counts the Thumb or RISC-V instructions of `code` in each block that the CPU enters."""

    _code: bytes
    _state: _State

    def __init__(self, code: bytes, origin: int, thumb: bool) -> None:
        self._code = code
        self._state = _State(self._code, origin, len(code), thumb, 0)

    @property
    def count(self) -> int:
        return int(self._state.count)

    def hook(self) -> tuple[int, int]:
        """The addresses of the callback and of its user data, for `uc_hook_add`."""
        callback = cython.cast(cython.p_void, _on_block)
        state = cython.address(self._state)
        return cython.cast(cython.size_t, callback), cython.cast(cython.size_t, state)
