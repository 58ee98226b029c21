"""Putting firmware on a board. Where it goes is settled first, and never by a guess."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from perceptc.errors import InputError, ToolError
from perceptc.files import write
from perceptc.targets import discover, tools
from perceptc.targets.build import Firmware
from perceptc.targets.target import Avrdude, Copy, Drive, Flasher, Openocd, Target

_TIMEOUT = 120
"""In seconds. avrdude never ends if its port is unplugged."""
_CANNOT_OPEN = re.compile(r"(?:cannot open port|can't open device) .*: (.*)")
_REMOTE = re.compile(r"[^-/\\:][^/\\:]+:")
"""scp's `HOST:`, but neither a Windows drive letter nor an option."""


@dataclass(frozen=True)
class Destination:
    """A place that is ready to take firmware."""

    name: str
    send: Callable[[Firmware], None]
    port: str | None
    """The serial port on which the firmware will then answer, if that is known."""
    starts: bool = True
    """Whether the firmware starts by itself."""


def find_destination(
    target: Target, port: str | None = None, to: str | None = None, via: str | None = None
) -> Destination:
    """Where firmware for the target goes: to what is named, or to the one board that matches."""
    flasher = _choose_flasher(target, via)
    if to is None and port and Path(port).is_dir():  # as in other tools' upload port
        port, to = None, port
    if isinstance(flasher, Copy):
        return _copy_destination(target, to)
    ports = {each.device: each for each in discover.ports_of(target)}
    if port is None and len(ports) == 1:
        port = next(iter(ports))
    if isinstance(flasher, Drive):
        root = _find_drive(target, flasher, to)
        return Destination(str(root), partial(_drop, root), port)

    tool = tools.first([flasher.kind], f"Flashing {target.name}")
    if to is not None:
        raise InputError(f"{tool} does not write to a drive or a path. Give --port, not --to.")
    if port is None and ports:
        raise _several(target, list(ports), "--port")
    if isinstance(flasher, Avrdude):
        if port is None:
            raise ToolError(
                f"No serial port identifies itself as {target.board}. Plug it in, or give "
                f"--port, as a clone needs. {_ports_found()}"
            )
        return Destination(f"{port} with avrdude", partial(_avrdude, flasher, port), port)
    chosen = ports.get(os.path.realpath(port), ports.get(port)) if port else None
    probe = chosen.serial_number if chosen else None
    if len(ports) > 1 and not probe:
        raise _several(target, list(ports), "--port")
    return Destination("the board with openocd", partial(_openocd, flasher, probe), port)


def _choose_flasher(target: Target, via: str | None) -> Flasher:
    if not target.flashers:
        raise InputError(f"{target.name} has no way to be flashed. Use build, emulate or verify.")
    for flasher in target.flashers:
        if via in (None, flasher.kind):
            return flasher
    kinds = " or ".join(dict.fromkeys(each.kind for each in target.flashers))
    raise InputError(f"{target.name} is flashed via {kinds}, not {via}.")


def _several(target: Target, names: Sequence[object], option: str) -> InputError:
    listed = ", ".join(map(str, names))
    return InputError(f"Several boards match {target.name}: {listed}. Choose one with {option}.")


def _ports_found() -> str:
    return f"Ports found: {', '.join(each.device for each in discover.serial_ports()) or 'none'}."


def _find_drive(target: Target, marks: Drive, to: str | None) -> Path:
    if to is not None:
        if not discover.is_drive_of(Path(to), target):
            raise InputError(
                f"{to} does not identify itself as the drive of {target.board}, by its "
                f"{'label and ' if marks.label else ''}{marks.file}. Nothing was written."
            )
        return Path(to)
    drives = discover.drives_of(target)
    if len(drives) > 1:
        raise _several(target, drives, "--to")
    if not drives:
        others = "".join(f", or use --via {f.kind}" for f in target.flashers if f.kind != "drive")
        raise ToolError(
            f"No drive identifies itself as {target.board}. {marks.hint} "
            f"If it is mounted in an unusual place, name that with --to{others}."
        )
    return drives[0]


def _drop(root: Path, firmware: Firmware) -> None:
    """The board programs each block as it arrives, so the file is written under its own name."""
    if not discover.is_drive_of(root, firmware.target):
        raise ToolError(f"The board's drive has left {root}. Nothing was written.")
    written = False
    try:
        with (root / firmware.image.name).open("wb") as file:
            file.write(firmware.image.read_bytes())
            file.flush()
            written = True
            os.fsync(file.fileno())
    except OSError as error:
        # A board that has its last block restarts, and takes the drive with it.
        if not written or discover.is_drive_of(root, firmware.target):
            raise ToolError(f"Cannot write to {root}: {error.strerror}.") from error


def _avrdude(flasher: Avrdude, port: str, firmware: Firmware) -> None:
    # avrdude runs in another folder. On Windows, COM3 exists in every folder and is no path.
    device = str(Path(port).absolute()) if os.name != "nt" and Path(port).exists() else port
    job = ["-q", "-P", device, "-U", f"flash:w:{firmware.image.name}:a"]
    for baud in flasher.bauds:
        arguments = [*flasher.arguments, "-b", str(baud), *job]
        try:
            tools.run("avrdude", arguments, firmware.image.parent, timeout=_TIMEOUT)
            return
        except ToolError as error:
            if cause := _CANNOT_OPEN.search(str(error)):
                raise ToolError(
                    f"avrdude cannot open {port}: {cause[1]}. Plug the board in, and close any "
                    f"serial monitor. {_ports_found()}"
                ) from error
            if baud == flasher.bauds[-1] or "not in sync" not in str(error):
                raise
            logging.getLogger("perceptc").warning("No boot loader answers at %d baud.", baud)


def _openocd(flasher: Openocd, probe: str | None, firmware: Firmware) -> None:
    choice = ["-c", "adapter serial " + re.sub(r"\W", "", probe)] if probe else []
    job = ["-c", f"program {firmware.elf.name} verify reset exit"]
    tools.run("openocd", [*flasher.arguments, *choice, *job], firmware.elf.parent, timeout=_TIMEOUT)


def _copy_destination(target: Target, to: str | None) -> Destination:
    if not to:
        raise InputError(f"Say where the program for {target.name} goes: --to PATH or HOST:PATH.")
    if _REMOTE.match(to) and not Path(to).exists():
        tools.first(["scp"], f"Copying to {to}")
        return Destination(to, partial(_scp, to), None, starts=False)
    return Destination(to, partial(_copy, to), None, starts=False)


def _scp(to: str, firmware: Firmware) -> None:
    tools.run("scp", ["-p", firmware.image.name, to], firmware.image.parent)


def _copy(to: str, firmware: Firmware) -> None:
    into_folder = Path(to).is_dir() or to.endswith(("/", os.sep))
    path = Path(to, firmware.image.name) if into_folder else Path(to)
    if path.exists() and not path.is_file():
        raise InputError(f"{to} is a device, not a folder or a file. Nothing was written.")
    write(path, firmware.image.read_bytes())
    with suppress(PermissionError):  # a FAT partition has no modes
        path.chmod(0o755)
