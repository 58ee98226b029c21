"""The architectures. Each is a module here, and templates in `firmware_templates/kernels`."""

from importlib import import_module

from perceptc.codegen.kernels.base import Architecture
from perceptc.errors import InputError

ARCHITECTURES = ("portable", "avr", "cortex-m0", "cortex-m4", "rv32", "neon")


def architecture(name: str) -> Architecture:
    """The architecture that a target file names."""
    if name not in ARCHITECTURES:
        raise InputError(f"There is no arch {name!r}. Choose from {', '.join(ARCHITECTURES)}.")
    found: Architecture = import_module(f"{__name__}.{name.replace('-', '_')}").ARCHITECTURE
    return found
