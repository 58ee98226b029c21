"""Finding and running the programs that compile, emulate and flash."""

import importlib.util
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from perceptc.errors import ToolError

_PACKAGES = {"zig": "ziglang", "unicorn": "unicorn", "rp2040py": "rp2040py"}
_REMEDIES = {
    **dict.fromkeys(_PACKAGES, "pip install '.[firmware]' in the checkout"),
    "cc": "apt install gcc",
    "gcc": "apt install gcc",
    "arm-none-eabi-gcc": "apt install gcc-arm-none-eabi",
    "riscv64-unknown-elf-gcc": "apt install gcc-riscv64-unknown-elf",
    "aarch64-linux-gnu-gcc": "apt install gcc-aarch64-linux-gnu",
    "xtensa-lx106-elf-gcc": "apt install gcc-xtensa-lx106",
    "avr-gcc": "apt install gcc-avr avr-libc",
    "simavr": "apt install libsimavr-dev gcc",
    "qemu-aarch64": "apt install qemu-user",
    "qemu-arm": "apt install qemu-user",
    "qemu-xtensa": "apt install qemu-user",
    "avrdude": "apt install avrdude",
    "openocd": "apt install openocd",
    "ssh": "apt install openssh-client",
}
_PATIENCE_SECONDS = 4
_PREFIXES = ("/usr", "/usr/local", "/opt/homebrew")


def find(tool: str) -> str | None:
    """Where a program or a Python package is, or None if it is not installed."""
    if tool in _PACKAGES:
        spec = importlib.util.find_spec(_PACKAGES[tool])
        return str(Path(spec.origin).parent) if spec and spec.origin else None
    if tool == "simavr":  # a library: the prefix that it is installed under
        return next((p for p in _PREFIXES if Path(p, "include/simavr/sim_avr.h").exists()), None)
    found = shutil.which(tool)
    return found and str(Path(found).absolute())


def remedy(tool: str) -> str:
    """How to get a tool. Debian's package names stand for those of other systems."""
    return _REMEDIES.get(tool, "put it on the PATH")


def first(tools: Sequence[str], purpose: str) -> str:
    """The first of `tools` that is installed."""
    for tool in tools:
        if find(tool):
            return tool
    ways = " or ".join(f"{' or '.join(same)} ({how})" for how, same in groupby(tools, remedy))
    raise ToolError(f"{purpose} needs {ways}.")


def command(tool: str) -> list[str]:
    """The words that start an installed program."""
    if tool == "zig":
        return [sys.executable, "-P", "-m", "ziglang", "cc"]
    return [find(tool) or tool]


def run(
    tool: str,
    arguments: Sequence[str],
    folder: Path | None = None,
    *,
    input: bytes | None = None,
    interactive: bool = False,
    if_slow: str | None = None,
    timeout: float | None = None,
) -> None:
    """Run an installed program to its end. If it fails, the error quotes what it printed.

    It works in `folder` and keeps its temporary files there. If it is interrupted, the programs
    that it started end too, unless it is `interactive`: one that may ask for a password has to stay
    in the terminal's process group. `if_slow` is logged if it takes more than a few seconds.
    """
    grouped = os.name == "posix" and not interactive
    try:
        process = subprocess.Popen(
            [*command(tool), *arguments],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder.absolute())} if folder else None,
            stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=grouped,
        )
    except OSError as error:
        raise ToolError(f"Cannot run {tool}: {error.strerror}.") from error
    excuse = threading.Timer(_PATIENCE_SECONDS, logging.getLogger("perceptc").warning, [if_slow])
    with process:
        try:
            if if_slow:
                excuse.start()
            printed, _ = process.communicate(input, timeout)
        except subprocess.TimeoutExpired as error:
            raise ToolError(
                f"{tool} did not finish in {timeout:g} s. Is the board plugged in?"
            ) from error
        finally:
            excuse.cancel()
            if process.returncode is None:
                _kill(process, grouped)
    if process.returncode:
        said = "\n".join(printed.decode(errors="replace").strip().splitlines()[:20])
        raise ToolError(f"{tool} failed with status {process.returncode}:\n{said}")


def _kill(process: "subprocess.Popen[bytes]", grouped: bool) -> None:
    if grouped:
        with suppress(ProcessLookupError, PermissionError):  # It has just ended by itself.
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
