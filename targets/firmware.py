"""A linked program for a target, whether perceptc built it or the user did."""

from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError

from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.targets.elf import Program, read_program
from perceptc.targets.fit import check_fit
from perceptc.targets.target import QemuUser, Rp2040py, Simavr, Target, Unicorn

_QEMU_MACHINES = {"qemu-aarch64": "EM_AARCH64", "qemu-arm": "EM_ARM", "qemu-xtensa": "EM_XTENSA"}


@dataclass(frozen=True)
class Firmware:
    """Sizes are in bytes, and None where they are not known."""

    target: Target
    compiler: str | None
    elf: Path
    image: Path
    """The file that goes to the board."""
    flash: int | None = None
    ram: int | None = None
    stack: int | None = None


def read_firmware(path: StrPath, target: Target) -> Firmware:
    """Take a user's ELF file, unless it was linked for another chip than the target's."""
    path = Path(path)
    try:
        program = read_program(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ELFError as error:
        raise InputError(
            f"{path} is not a whole ELF file. Give the linker's output, not a hex or bin image."
        ) from error
    if not program.segments:
        raise InputError(f"{path} holds no program to load. An object file must be linked first.")
    machine = _machine(target)
    if machine and machine != program.machine:
        found, wanted = (str(each).removeprefix("EM_") for each in (program.machine, machine))
        raise InputError(f"{path} is a program for {found}, and {target.name} runs {wanted}.")
    if isinstance(target.emulator, Unicorn | Simavr | Rp2040py):
        check_fit(target, program.flash, program.ram, stack=0)
        _check_addresses(path, program, target)
    return Firmware(target, None, path, path, program.flash, program.ram)


def _machine(target: Target) -> str | None:
    """The instruction set of the target's emulator, if it is known."""
    match target.emulator:
        case Unicorn(cpu="rv32"):
            return "EM_RISCV"
        case Unicorn() | Rp2040py():
            return "EM_ARM"
        case Simavr():
            return "EM_AVR"
        case QemuUser(program=program):
            return _QEMU_MACHINES.get(program)
    return None


def _check_addresses(path: Path, program: Program, target: Target) -> None:
    start, end = target.flash_origin, target.flash_origin + (target.flash or 2**32)
    for address, data in program.segments:
        if address < start or address + len(data) > end:
            raise InputError(
                f"{path} loads bytes at {address:#010x}, and the flash of {target.name} is from "
                f"{start:#010x} to {end:#010x}. Was it linked for another board?"
            )
