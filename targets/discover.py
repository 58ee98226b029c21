"""Finding the serial ports and USB drives that belong to a board."""

import ctypes
import os
import re
import string
import sys
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from perceptc.targets.target import Drive, Target

_MOUNT_POINTS = ("media/*", "media/*/*", "run/media/*/*", "mnt/*", "Volumes/*")


def serial_ports() -> list[ListPortInfo]:
    """Every serial port of this computer. None is opened."""
    return sorted(comports(), key=lambda port: port.device)


def is_port_of(port: ListPortInfo, target: Target) -> bool:
    return port.vid is not None and f"{port.vid:04x}:{port.pid:04x}" in target.usb


def ports_of(target: Target) -> list[ListPortInfo]:
    """A port for each board. Where a probe has several, as a J-Link does, it is the first."""
    ports = [port for port in serial_ports() if is_port_of(port, target)]
    boards: dict[str, ListPortInfo] = {}
    # A location is the USB socket, then perhaps a colon and the interface. Windows does not
    # number its ports in the order of their interfaces.
    for port in sorted(ports, key=lambda port: port.location or ""):
        boards.setdefault(port.location.partition(":")[0] if port.location else port.device, port)
    return list(boards.values())


def mounted_drives() -> list[Path]:
    """The roots of the drives in the places where systems mount removable ones."""
    if sys.platform == "win32":
        roots = [Path(f"{letter}:\\") for letter in string.ascii_uppercase[2:]]
    else:
        roots = [path for pattern in _MOUNT_POINTS for path in Path("/").glob(pattern)]
    return sorted(root for root in roots if os.path.ismount(root))


def is_drive_of(root: Path, target: Target) -> bool:
    """Whether the drive bears every mark in one of the target's `drive` tables."""
    return any(_bears(root, marks) for marks in target.flashers if isinstance(marks, Drive))


def drives_of(target: Target) -> list[Path]:
    return [root for root in mounted_drives() if is_drive_of(root, target)]


def _bears(root: Path, marks: Drive) -> bool:
    try:
        # A second drive with the same label is mounted with a number after it.
        if marks.label and not re.fullmatch(rf"{re.escape(marks.label)} ?\d*", _label(root), re.I):
            return False
        return any(
            re.search(marks.pattern, file.read_text("latin-1"))
            for file in root.iterdir()
            if file.name.lower() == marks.file.lower()
        )
    except OSError:
        return False


def _label(root: Path) -> str:
    if sys.platform == "win32" and os.path.ismount(root):
        label = ctypes.create_unicode_buffer(261)
        volume = str(root.resolve())
        ctypes.windll.kernel32.GetVolumeInformationW(volume, label, 261, None, None, None, None, 0)
        return label.value
    return root.resolve().name
