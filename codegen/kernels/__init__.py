"""The architectures. Each is a module here, and templates in `firmware_templates/kernels`."""

from importlib import import_module
from pkgutil import iter_modules

from perceptc.codegen.kernels.base import Architecture
from perceptc.errors import InputError


def architecture(name: str) -> Architecture:
    """The architecture that a target file names: the module here that has an `ARCHITECTURE`."""
    modules = {found.name.replace("_", "-"): found.name for found in iter_modules(__path__)}

    def load(arch: str) -> Architecture | None:
        return getattr(import_module(f"{__name__}.{modules[arch]}"), "ARCHITECTURE", None)

    if chip := name in modules and load(name):
        return chip
    raise InputError(f"There is no arch {name!r}. Choose from {', '.join(filter(load, modules))}.")
