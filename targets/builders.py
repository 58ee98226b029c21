"""The compilers that turn a folder of sources into a program. A target's `compilers` pick one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from perceptc.errors import InputError
from perceptc.targets import tools
from perceptc.targets.target import Compiler, Target


class Builder(Protocol):
    """Works on files in a folder. `flags` are gcc's, and the target's own come after them."""

    @property
    def compiler(self) -> Compiler: ...

    def compile(self, unit: Path, flags: Sequence[str], frames: bool) -> Path:
        """Return the object file. With `frames`, also write its stack use to a .su file."""

    def link(self, objects: Sequence[Path], flags: Sequence[str], output: Path) -> None:
        """Link object files that lie beside `output`."""


@dataclass(frozen=True)
class Gcc:
    """gcc, or any program that takes its options."""

    compiler: Compiler
    _if_slow = ""

    def compile(self, unit: Path, flags: Sequence[str], frames: bool) -> Path:
        output = f"{unit.name}.o"
        report = self._frame_flags(unit) if frames else []
        arguments = [*flags, *self.compiler.flags, *report, "-c", unit.name, "-o", output]
        tools.run(self.compiler.program, arguments, unit.parent)
        return unit.with_name(output)

    def link(self, objects: Sequence[Path], flags: Sequence[str], output: Path) -> None:
        arguments = [*flags, *self.compiler.flags, *(each.name for each in objects)]
        arguments += [*self.compiler.link_flags, "-o", output.name]
        tools.run(self.compiler.program, arguments, output.parent, if_slow=self._if_slow)

    def _frame_flags(self, unit: Path) -> list[str]:
        return ["-fstack-usage"]


class Zig(Gcc):
    """The clang inside the ziglang package."""

    _if_slow = "zig is building its libraries for this chip. It does that only once."

    def _frame_flags(self, unit: Path) -> list[str]:
        # With -fstack-usage it would leave the report in its cache.
        return ["-Xclang", "-stack-usage-file", "-Xclang", f"{unit}.su"]


def choose_builder(target: Target, program: str | None = None) -> Builder:
    """The builder for the target's compiler of that name, or for the first that is installed."""
    compilers = {each.program: each for each in target.compilers}
    if program is not None and program not in compilers:
        raise InputError(f"{target.name} is built with {' or '.join(compilers)}, not {program}.")
    chosen = tools.first([program] if program else list(compilers), f"Building for {target.name}")
    return (Zig if chosen == "zig" else Gcc)(compilers[chosen])
