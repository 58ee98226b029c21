"""Compiling C sources and a board's port into firmware."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from perceptc.errors import InputError, ToolError
from perceptc.files import StrPath, check_output, write
from perceptc.targets.builders import Builder, choose_builder
from perceptc.targets.elf import is_elf, read_program
from perceptc.targets.firmware import Firmware
from perceptc.targets.fit import OVERFLOW, DoesNotFit, check_fit
from perceptc.targets.images import ENCODERS
from perceptc.targets.stack import estimate_stack
from perceptc.targets.target import PORTS, Native, Target

_FLAGS = ("-std=gnu99", "-O2", "-g0", "-ffunction-sections", "-fdata-sections")
_SCRIPT = "firmware.ld"
_SOURCES = "firmware-sources"
_CHECKSUMS = f"{_SOURCES}/SHA256SUMS"
"""Lists what a build wrote, in the format of sha256sum. The next build replaces only that."""


def build(
    files: Mapping[str, str],
    target: Target,
    folder: StrPath,
    compiler: str | None = None,
    stacks: Mapping[str, int] | None = None,
    force: bool = False,
) -> Firmware:
    """Link `files` (name to text) with the target's port, and leave the result in `folder`.

    `stacks` gives, by file name, the stack that a model header takes. The folder is not touched
    unless the firmware links and fits. Only `force` replaces files that no build wrote.
    """
    with linked(files, target, compiler, stacks) as firmware:
        check_fit(target, firmware.flash or 0, firmware.ram or 0, firmware.stack or 0)
        elf = image = firmware.elf.name
        outputs = {f"{_SOURCES}/{name}": text for name, text in _sources(files, target).items()}
        outputs[elf] = firmware.elf.read_bytes()
        if target.image != "program":
            image, origin = f"firmware.{target.image}", target.flash_origin
            contents = read_program(firmware.elf).contents(origin)
            outputs[image] = ENCODERS[target.image](contents, origin)
        _publish(outputs, Path(folder), force)
        Path(folder, elf).chmod(firmware.elf.stat().st_mode)
    return replace(firmware, elf=Path(folder, elf), image=Path(folder, image))


@contextmanager
def linked(
    files: Mapping[str, str],
    target: Target,
    compiler: str | None = None,
    stacks: Mapping[str, int] | None = None,
) -> Iterator[Firmware]:
    """Link and measure firmware, which may not fit, in a folder that lasts as long as the block."""
    builder = choose_builder(target, compiler)
    with tempfile.TemporaryDirectory(prefix="perceptc-") as scratch:
        elf = _link(_sources(files, target), target, builder, Path(scratch))
        program = read_program(elf) if is_elf(elf) else None
        flash, ram = (program.flash, program.ram) if program else (None, None)
        stack = estimate_stack(Path(scratch), stacks or {})
        yield Firmware(target, builder.compiler.program, elf, elf, flash, ram, stack)


def _sources(files: Mapping[str, str], target: Target) -> dict[str, bytes]:
    sources = {name: text.encode() for name, text in files.items()}
    sources |= {
        path.name: path.read_bytes() for path in (PORTS / "port.h", *map(Path, target.port))
    }
    if target.linker_script:
        # The regions are far larger than the chip's, so that a program which does not fit
        # still links, and can be refused with its size.
        memory = (
            "MEMORY {\n"
            f"    FLASH (rx) : ORIGIN = {target.flash_origin:#010x}, LENGTH = 128M\n"
            f"    RAM (rw) : ORIGIN = {target.ram_origin:#010x}, LENGTH = 128M\n"
            "}\n"
            f"stack_top = ORIGIN(RAM) + {target.ram};\n\n"
        )
        sources[_SCRIPT] = memory.encode() + Path(target.linker_script).read_bytes()
    return sources


def _link(sources: Mapping[str, bytes], target: Target, builder: Builder, folder: Path) -> Path:
    for name, content in sources.items():
        (folder / name).write_bytes(content)
    bare = ["-ffreestanding"] if target.linker_script else []
    flags = [*_FLAGS, f"-DPORT_BAUD={target.baud}", *bare]
    script = ["-Wl,--gc-sections", "-Wl,-e,reset", f"-Wl,-T,{_SCRIPT}"] if bare else []
    windows = os.name == "nt" and isinstance(target.emulator, Native)
    output = folder / ("firmware.exe" if windows else "firmware.elf")
    try:
        objects = [
            builder.compile(folder / name, flags, frames=bool(target.ram) and name.endswith(".c"))
            for name in sources
            if name.endswith((".c", ".S"))
        ]
        builder.link(objects, [*flags, *script], output)
    except ToolError as error:
        if OVERFLOW.search(str(error)):
            raise DoesNotFit(f"The firmware is far too large for {target.name}.") from error
        raise
    return output


def _publish(outputs: Mapping[str, bytes], folder: Path, force: bool) -> None:
    """Write the files of a build, by their paths in the folder, and their checksums."""
    record = folder / _CHECKSUMS
    earlier = record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    fresh = [_checksum(name, content) for name, content in outputs.items()]
    for name, content in outputs.items():
        path = folder / name
        if path.is_dir():
            raise InputError(f"Cannot write {path}: a folder is in the way.")
        if path.is_file() and _checksum(name, path.read_bytes()) not in earlier:
            check_output(path, content, force=force)
    # Both lists hold while the files change, so that an interrupted build can be run again.
    write(record, "\n".join([*earlier, *fresh, ""]))
    for name, content in outputs.items():
        write(folder / name, content)
    others = [line for line in earlier if line.partition("  ")[2] not in outputs]
    write(record, "\n".join([*others, *fresh, ""]))


def _checksum(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"
