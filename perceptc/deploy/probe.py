"""Measures a header by linking a program that does nothing but use it."""

from functools import cache

from msgspec import structs

from perceptc.codegen.header import Header
from perceptc.codegen.projects import probe_sources
from perceptc.model.device import DeviceModel
from perceptc.targets import tools
from perceptc.targets.build import linked
from perceptc.targets.fit import Memory
from perceptc.targets.target import Target


def measure(header: Header, device: DeviceModel, target: Target) -> list[Memory]:
    """The probe's sizes at -Os and at -O2, or none if they cannot be had here."""
    installed = [each for each in target.compilers if tools.find(each.program)]
    if not installed:
        return []
    files, stacks = probe_sources(header, device), {f"{header.name}.h": header.stack}
    memories = []
    for level in ("-Os", "-O2"):
        compiler = structs.replace(installed[0], flags=(*installed[0].flags, level))
        chip = structs.replace(target, compilers=(compiler,))
        with linked(files, chip, stacks=stacks) as probe:
            if probe.flash is None:
                return []
            sizes = probe.flash - _empty_flash(chip), probe.flash, probe.ram or 0, probe.stack or 0
        memories.append(Memory(*sizes, measured=True))
    return memories


@cache
def _empty_flash(target: Target) -> int:
    with linked({"main.c": "int main(void) { return 0; }\n"}, target) as empty:
        return empty.flash or 0
