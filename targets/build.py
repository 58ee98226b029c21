"""Compiling C sources and a board's port into firmware."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from perceptc.errors import InputError, ToolError
from perceptc.files import StrPath, write
from perceptc.targets import tools
from perceptc.targets.elf import is_elf, read_program
from perceptc.targets.fit import OVERFLOW, DoesNotFit, check_fit, estimate_stack
from perceptc.targets.images import ENCODERS
from perceptc.targets.target import PORTS, Compiler, Native, Target

_FLAGS = ("-std=gnu99", "-O2", "-g0", "-ffunction-sections", "-fdata-sections")
_SCRIPT = "firmware.ld"
_SLOW = {"zig": "zig is building its libraries for this chip. It does that only once."}


@dataclass(frozen=True)
class Firmware:
    """A linked program. Sizes are in bytes, and None where they are not known."""

    target: Target
    compiler: str
    elf: Path
    image: Path
    """The file that goes to the board."""
    flash: int | None
    ram: int | None
    stack: int | None


def choose_compiler(target: Target, program: str | None = None) -> Compiler:
    """The target's compiler of that name, or else the first that is installed."""
    compilers = {each.program: each for each in target.compilers}
    if program is not None and program not in compilers:
        raise InputError(f"{target.name} is built with {' or '.join(compilers)}, not {program}.")
    wanted = [program] if program else list(compilers)
    return compilers[tools.first(wanted, f"Building for {target.name}")]


def build(
    files: Mapping[str, str],
    target: Target,
    folder: StrPath,
    compiler: str | None = None,
    stacks: Mapping[str, int] | None = None,
) -> Firmware:
    """Link `files` (name to text) with the target's port, and leave the result in `folder`.

    `stacks` gives, by file name, the stack that a model header takes. The folder is not touched
    unless the firmware links and fits.
    """
    chosen = choose_compiler(target, compiler)
    sources = {name: text.encode() for name, text in files.items()} | _port_sources(target)
    with tempfile.TemporaryDirectory(prefix="perceptc-") as scratch:
        linked = _link(sources, target, chosen, Path(scratch))
        program = read_program(linked) if is_elf(linked) else None
        stack = estimate_stack(Path(scratch), stacks or {})
        if program:
            check_fit(target, program.flash, program.ram, stack or 0)
        elf = image = Path(folder, linked.name)
        for name, content in sources.items():
            write(Path(folder, "firmware-sources", name), content)
        write(elf, linked.read_bytes())
        elf.chmod(linked.stat().st_mode)
    if program and target.image != "program":
        image = elf.with_suffix(f".{target.image}")
        origin = target.flash_origin
        write(image, ENCODERS[target.image](program.contents(origin), origin))
    flash, ram = (program.flash, program.ram) if program else (None, None)
    return Firmware(target, chosen.program, elf, image, flash, ram, stack)


def _port_sources(target: Target) -> dict[str, bytes]:
    sources = {path.name: path.read_bytes() for path in (PORTS / "port.h", *map(Path, target.port))}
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


def _link(sources: Mapping[str, bytes], target: Target, compiler: Compiler, folder: Path) -> Path:
    for name, content in sources.items():
        write(folder / name, content)
    bare = ["-ffreestanding"] if target.linker_script else []
    flags = [*_FLAGS, f"-DPORT_BAUD={target.baud}", *bare, *compiler.flags]
    units = [name for name in sources if name.endswith((".c", ".S"))]
    windows = os.name == "nt" and isinstance(target.emulator, Native)
    output = "firmware.exe" if windows else "firmware.elf"
    script = ["-Wl,--gc-sections", "-Wl,-e,reset", f"-Wl,-T,{_SCRIPT}"] if bare else []
    try:
        for unit in units:
            report = _stack_flags(compiler, folder / unit) if target.ram else []
            tools.run(compiler.program, [*flags, *report, "-c", unit, "-o", f"{unit}.o"], folder)
        objects = [f"{unit}.o" for unit in units]
        link = [*flags, *script, *objects, *compiler.link_flags, "-o", output]
        tools.run(compiler.program, link, folder, if_slow=_SLOW.get(compiler.program))
    except ToolError as error:
        if OVERFLOW.search(str(error)):
            raise DoesNotFit(f"The firmware is far too large for {target.name}.") from error
        raise
    return folder / output


def _stack_flags(compiler: Compiler, unit: Path) -> list[str]:
    """Have the size of each function's frame written to a .su file beside the unit."""
    if unit.suffix != ".c":
        return []
    if compiler.program == "zig":  # it would leave the file in its cache
        return ["-Xclang", "-stack-usage-file", "-Xclang", f"{unit}.su"]
    return ["-fstack-usage"]
