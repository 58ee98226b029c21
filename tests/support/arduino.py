"""Builds sketches with Debian's Arduino tools."""

from pathlib import Path

from tests.support import need
from tests.support.native import run

ARDUINO = Path("/usr/share/arduino")


def build_sketch(sketch, folder):
    """Build a sketch for the Uno against the libraries in `folder`, and return its ELF file."""
    need("arduino-builder", "avr-g++")
    (build := folder / "build").mkdir(exist_ok=True)
    (folder / "libraries").mkdir(exist_ok=True)
    command = ["arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"]
    command += ["-hardware", ARDUINO / "hardware", "-hardware", f"{ARDUINO}-builder"]
    command += ["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"]  # Debian's core
    run([*command, "-libraries", folder / "libraries", "-build-path", build, sketch], folder)
    return build / f"{sketch.name}.elf"
