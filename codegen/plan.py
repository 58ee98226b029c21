"""Splits a model into jobs, and picks the kernel for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import Literal

from perceptc.codegen.kernels import portable
from perceptc.codegen.kernels.base import Architecture, Input, Job, Kernel
from perceptc.model.chain import DeviceLayer
from perceptc.model.device import DeviceModel
from perceptc.model.features import Feature, Scale

Optimize = Literal["speed", "size"]


@dataclass(frozen=True)
class Plan:
    """The kernels of one header for one architecture, and estimates for one prediction."""

    chip: Architecture
    kernels: tuple[Kernel, ...]
    """Those that read a row, one for each entry, then the rest in the order that they run."""
    fused: bool
    """The first layer reads the readings itself, with no buffer of integers between."""
    cost: int
    flash: int
    stack: int

    @property
    def special(self) -> bool:
        """It has kernels that compile only for its architecture."""
        return any("/" in kernel.template for kernel in self.kernels)

    @property
    def q_bytes(self) -> int:
        return self.kernels[0].job.q_bytes

    @property
    def lanes(self) -> int:
        return self.chip.q_lanes if self.special else 1

    def padded(self, length: int) -> int:
        """The length of a buffer of converted integers that can be loaded in whole lanes."""
        return length + -length % self.lanes

    @property
    def unrolled(self) -> bool:
        return any(kernel.unrolled for kernel in self.kernels)

    @property
    def summary(self) -> str:
        forms = {kernel.unrolled for kernel in self.kernels}
        form = "partly unrolled" if len(forms) > 1 else "unrolled" if self.unrolled else "looped"
        return f"{form} {self.chip.title} kernels" if self.special else f"{form} portable C"


def choose(
    device: DeviceModel, chip: Architecture, optimize: Optimize | None, max_flash: int | None
) -> Plan:
    """The fastest plan within the budget, or else the smallest."""
    if optimize is None and max_flash is None:  # Nothing is known of the chip, or it runs Linux.
        optimize = "size" if chip is portable.ARCHITECTURE else "speed"
    budget = {"speed": inf, "size": 0, None: max_flash or 0}[optimize]
    plans = list(_plans(device, chip))
    if fitting := [plan for plan in plans if plan.flash <= budget]:
        return min(fitting, key=lambda plan: (plan.cost, plan.flash))
    return min(plans, key=lambda plan: (plan.flash, plan.cost))


def zero_rows(layer: DeviceLayer) -> int:
    """1 if the first score is always 0, so that kernels start at the second. Otherwise 0."""
    return int(len(layer.bias) > 1 and not layer.weights[0].any() and not layer.bias[0])


def _plans(device: DeviceModel, chip: Architecture) -> Iterator[Plan]:
    def options(job: Job) -> list[Kernel]:
        own = [] if job.conversions else list(chip.kernels(job))  # Their conversions saturate.
        return own if own and chip.supplants else [*own, *portable.kernels(job, chip)]

    for fused in (True, False) if device.fixed else (True,):
        first, *rest = _jobs(device, chip, fused)
        other = None
        if device.int_type and device.reads_integers:
            other = replace(first, name=f"{first.name}_int", source=device.int_type)
            if device.model.window:  # A window's features go to the integer entry.
                first, other = other, first
        for kernels in product(*map(options, (first, *rest))):
            plan = _priced(device, chip, kernels, fused)
            if other is None:
                yield plan
            # Firmware calls one entry or the other, so the other need only be no more unrolled.
            elif twins := [k for k in options(other) if k.unrolled <= kernels[0].unrolled]:
                yield replace(plan, kernels=(min(twins, key=lambda k: k.cost), *kernels))


def _jobs(device: DeviceModel, chip: Architecture, fused: bool) -> Iterator[Job]:
    """The jobs of the float entry."""
    q_bytes = chip.q_bytes or (1 if all(layer.top <= 255 for layer in device.chain.layers) else 2)
    inputs = tuple(Input(position) for position in device.chain.used)
    source: Literal["float", "q"] = "float"
    if device.fixed:
        features = [device.model.features[position] for position in device.chain.used]
        inputs = tuple(map(_reading, device.chain.used, device.chain.scales, features))
    if not fused:
        yield Job("read", device.format, source, inputs, device.chain.layers[0].top, q_bytes)
        inputs, source = tuple(Input(j, sparse=each.sparse) for j, each in enumerate(inputs)), "q"
    for number, layer in enumerate(device.chain.layers, 1):
        if layer is device.chain.layers[-1] and zero_rows(layer):
            layer = replace(layer, weights=layer.weights[1:], bias=layer.bias[1:])
        name = "first" if fused and number == 1 else f"layer{number}"
        yield Job(name, device.format, source, inputs, layer.top, q_bytes, layer)
        inputs = tuple(Input(j, sparse=True) for j in range(len(layer.bias)))
        source = "q" if device.fixed else "float"


def _reading(position: int, scale: Scale, feature: Feature) -> Input:
    sparse = feature.low == 0 == scale.offset and feature.mean < 1.5 * feature.spread
    return Input(position, scale, sparse, rarely_negative=feature.low >= 0)


def _priced(
    device: DeviceModel, chip: Architecture, kernels: tuple[Kernel, ...], fused: bool
) -> Plan:
    """Add to the kernels' estimates those of the C that joins them."""
    q_bytes = kernels[0].job.q_bytes
    n_features, n_scores = len(device.model.features), device.model.n_scores
    hidden = sum(len(layer.bias) for layer in device.chain.layers[:-1])
    patched = len(device.fills) + len(device.chain.centres)

    steps = 6 * len(kernels) + 5 * n_scores + 9 * hidden + 8 * n_features * bool(patched)
    code = 16 + 6 * len(kernels) + 30 * bool(patched) + 12 * bool(hidden)
    code += 5 * min(n_scores, 32) * any(kernel.unrolled for kernel in kernels)
    buffers = 4 * n_scores + (4 + q_bytes) * hidden + 4 * n_features * bool(patched)
    buffers += 0 if fused else q_bytes * len(device.chain.used)
    library = 0 if device.fixed else round(chip.float_bytes * (1.4 if device.chain.centres else 1))
    return Plan(
        chip,
        kernels,
        fused,
        cost=round(steps * chip.step_cost) + sum(kernel.cost for kernel in kernels),
        flash=round(code * chip.step_bytes) + 6 * patched + library + sum(k.flash for k in kernels),
        stack=24 + buffers + max(kernel.stack for kernel in kernels),
    )
