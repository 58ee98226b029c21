"""Running firmware without a board, behind a serial port."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from perceptc.errors import InputError, PerceptcError, ToolError, option
from perceptc.targets import tools
from perceptc.targets.builders import choose_builder
from perceptc.targets.elf import read_program, read_symbols
from perceptc.targets.firmware import Firmware
from perceptc.targets.images import rp2040_uf2
from perceptc.targets.target import Native, QemuUser, Rp2040py, Simavr, Target, Unicorn

_EMULATORS = Path(__file__).with_name("emulators")


@dataclass(frozen=True)
class Emulator:
    """An emulated board that is running."""

    port: str
    """What to give pyserial's `serial_for_url`."""
    name: str
    tick_unit: str
    _supervisor: "subprocess.Popen[bytes]"

    def wait(self) -> None:
        """Block for as long as the emulator runs."""
        self._supervisor.wait()


def emulator_tool(target: Target) -> str | None:
    """What must be installed to emulate the target, besides a compiler."""
    match target.emulator:
        case None | Native():
            return None
        case QemuUser(program=program):
            return program
        case other:
            return other.kind


def require_emulator(target: Target) -> None:
    """Raise an error that says what is missing, unless the target can be emulated here."""
    if target.emulator is None:
        raise InputError(
            f"{target.name} has no emulator. Flash a board and give its {option('port')}."
        )
    if tool := emulator_tool(target):
        tools.first([tool], f"Emulating {target.name}")


def can_emulate(target: Target) -> bool:
    """Whether both a compiler and the emulator are installed."""
    try:
        choose_builder(target)
        require_emulator(target)
    except PerceptcError:
        return False
    return True


@contextmanager
def emulate(firmware: Firmware) -> Iterator[Emulator]:
    """Run the firmware on its target's emulator until the block ends."""
    target = firmware.target
    require_emulator(target)
    elf = firmware.elf.absolute()
    core = " core, not the board" if target.core_only else ""
    with tempfile.TemporaryDirectory(prefix="perceptc-") as folder:
        scratch = Path(folder)
        match target.emulator:
            case Native():
                name, unit, command = "native process", target.tick_unit, [_runnable(elf, scratch)]
            case Unicorn(cpu=cpu):
                name = f"unicorn ({cpu}{core})"
                unit = "instructions" if "port_ticks" in read_symbols(elf) else "unknown ticks"
                command = _module("chip", str(elf), msgspec.json.encode(target).decode())
            case Simavr(mcu=mcu):
                name, unit = f"simavr ({mcu}{core})", "cycles"
                (memory := scratch / "flash.bin").write_bytes(read_program(elf).contents(0))
                command = [str(build_simavr(scratch)), mcu, str(memory)]
            case Rp2040py():
                name, unit = "rp2040py", "modelled cycles"
                contents = read_program(elf).contents(target.flash_origin)
                (uf2 := scratch / "flash.uf2").write_bytes(
                    rp2040_uf2(contents, target.flash_origin)
                )
                command = _module("pico", str(uf2))
            case QemuUser(program=program, cpu=cpu):
                name, unit = f"{program} ({cpu}{core})", "ns of emulation"
                command = [*tools.command(program), "-cpu", cpu, _runnable(elf, scratch), "-"]
        with serve(command, name, unit) as emulator:
            yield emulator


def _runnable(program: Path, folder: Path) -> str:
    """A copy that has the run bit, which a file loses when it passes between CI jobs."""
    copy = Path(shutil.copy(program, folder))
    copy.chmod(0o700)
    return str(copy)


def build_simavr(folder: Path) -> Path:
    """Compile emulators/simavr.c into the folder, and return the program."""
    program, prefix = folder.absolute() / "simavr", tools.find("simavr")
    source = [f"-I{prefix}/include", str(_EMULATORS / "simavr.c")]
    link = [f"-L{prefix}/lib", "-lsimavr", "-o", str(program)]
    tools.run(tools.first(["cc", "gcc"], "Hosting simavr"), ["-O1", *source, *link], folder)
    return program


def _module(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"perceptc.targets.emulators.{name}", *arguments]


@contextmanager
def serve(command: Sequence[str], name: str, tick_unit: str) -> Iterator[Emulator]:
    """Put a program's standard input and output behind a serial port until the block ends.

    If the program has stopped by itself, its last words replace the link error that followed.
    """
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-I", "-S", str(_EMULATORS / "supervisor.py"), *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        ) as supervisor,
    ):

        def stop() -> None:
            supervisor.communicate(b"\n" if supervisor.poll() is None else None)

        def check() -> None:
            if supervisor.returncode:
                log.seek(0)
                words = log.read().decode(errors="replace").strip().splitlines()[-2:]
                raise ToolError(f"The emulator, {name}, stopped: {' '.join(words)}")

        assert supervisor.stdout
        try:
            try:
                port = supervisor.stdout.readline().decode().strip()
                if not port:
                    raise ToolError(f"The emulator, {name}, did not start.")
                yield Emulator(port, name, tick_unit, supervisor)
            finally:
                stop()
        except ToolError:
            check()
            raise
        check()
