"""Runs a model's module on the real interpreters. `.ci/micropython` installs them.

PERCEPTC_MPY_CROSS names another release's mpy-cross, whose code is then run instead.
"""

import os
import platform
import pty
import subprocess
import tty
from contextlib import contextmanager

import numpy as np
import pytest

from perceptc.codegen.micropython.module import module_sources, render_module
from tests.support import need, need_module

INTERPRETERS = {64: "micropython", 32: "micropython-armhf"}
"""By the bits of a Viper integer."""


def interpreter(bits):
    command = INTERPRETERS[bits]
    debian = platform.system() == "Linux" and platform.freedesktop_os_release()["ID"] == "debian"
    if bits == 32 and not debian:
        pytest.skip("only Debian's mirrors have a 32-bit MicroPython")
    need(command)
    return command


def write_module(device, folder, name="model", edit=None):
    """Write the module, which `edit` may spoil, and its verify program."""
    for file, text in module_sources(render_module(device, name), device).items():
        if edit and file == f"{name}.py":
            assert edit(text) != text, "the fault was not planted"
            text = edit(text)
        (folder / file).write_text(text)


def compile_for(arch, folder, *names):
    """Replace modules by what mpy-cross makes of them for a chip."""
    need_module("mpy_cross")
    from mpy_cross import mpy_cross

    for name in names:
        command = [os.environ.get("PERCEPTC_MPY_CROSS", mpy_cross), f"-march={arch}", f"{name}.py"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")
        (folder / f"{name}.py").unlink()


def run(bits, folder, program):
    """Run a program beside the modules in `folder`, and return what it prints."""
    (folder / "program.py").write_text(program)
    command = [interpreter(bits), "-X", "heapsize=32M", "program.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


_EACH_ROW = """
import micropython
from array import array
import model
from model import *

def main():
    x, value, out = array({type!r}, [0] * {width}), array("f", [0]), array("i", [0])
    with open("rows", "rb") as rows, open("words", "wb") as words:
        def put(number):
            out[0] = number
            words.write(out)
        for number in range({count}):
            rows.readinto(x)
            lock = {type!r} != "i" or max(map(abs, x)) < 1 << 30  # A larger number is an object.
            if lock:
                micropython.heap_lock()
            {locked}
            if lock:
                micropython.heap_unlock()
            {unlocked}
main()
"""


def each_row(bits, folder, rows, locked, unlocked="pass"):
    """The words that some statements write for each row `x`. The `locked` ones cannot allocate."""
    return _words(bits, folder, rows, locked, unlocked).reshape(len(rows), -1)


def each_window(bits, folder, samples, push, array):
    """For each push that ends a window: the sample's number, the result, and the array's words."""
    ended = "put(number); put(result); put(len(data)); words.write(data)"
    unlocked = f"if result != PENDING: data = bytes({array}); data += bytes(len(data) % 4); {ended}"
    words = _words(bits, folder, samples, f"result = {push}", unlocked)
    return np.delete(words.reshape(-1, 3 + words[2] // 4), 2, axis=1)


def _words(bits, folder, rows, locked, unlocked):
    np.ascontiguousarray(rows).tofile(folder / "rows")
    shape = {"type": rows.dtype.char, "count": len(rows), "width": rows.shape[1]}
    run(bits, folder, _EACH_ROW.format(locked=locked, unlocked=unlocked, **shape))
    return np.fromfile(folder / "words", np.int32)


@contextmanager
def board(bits, folder, program="model_verify.py"):
    """The interpreter behind a pseudo-terminal. Yields the port's name and the process."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    command = [interpreter(bits), program]
    try:
        with subprocess.Popen(command, cwd=folder, stdin=ours, stdout=ours) as process:
            try:
                yield os.ttyname(theirs), process
            finally:
                process.kill()
    finally:
        os.close(ours)
        os.close(theirs)
