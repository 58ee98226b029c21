"""Cortex-M0, and any later Thumb core: sums in the high registers, constants streamed by LDM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perceptc.codegen.kernels.base import Architecture, Input, Job, Kernel
from perceptc.codegen.kernels.blocks import Block, Step, addresses, blocks, shapes, work

_SUMS = ("r12", "r8", "r9", "r10", "r11")
_LOW = ("r3", "r4", "r5", "r6", "r7")  # LDM and STM reach only these.
_LOW_WHILE_CONVERTING = ("r3", "r5", "r6", "r7")
_LONGEST_ADD = 255
_CONVERSION = {"plain": 8, "positive": 10, "signed": 14}  # Instructions, from a float.


@dataclass(frozen=True)
class Fetch:
    """Add each of `advances` to the row's address, load `constants`, and read at `offset`."""

    step: Step
    sign: str
    advances: list[int]
    offset: int
    constants: list[str]


@dataclass(frozen=True)
class Sweep:
    """The code that a group of blocks runs through."""

    repeats: bool
    sums: Sequence[str]
    words: Sequence[str]
    """The low registers through which the sums are loaded and stored."""
    products: dict[str, str]
    """The sum that each register of weights is for. A conversion brings the first weight along."""
    fetches: list[Fetch]


def kernels(job: Job) -> Iterator[Kernel]:
    """Converting readings, a layer, or both at once if one sweep covers the layer."""
    if not job.fixed or job.source == "int32" or (job.conversions and job.rows > len(_SUMS)):
        return
    swept = blocks(job, len(_SUMS))
    groups = shapes(swept)
    saved = _SUMS[1 : len(swept[0].biases)]

    table: list[tuple[int, ...]] = []  # In the order of loading.
    for group in groups:
        for block in group:
            table.append(block.biases)
            table += [(*_constants(job, s.input).values(), *s.weights) for s in block.steps]
            table += [(int(block is not group[-1]),)] * (len(group) > 1)  # Whether to go again.

    converting = sum(_converting(job, each) for each in job.inputs) if job.conversions else 0
    moving = [6 + 2 * len(b.biases) + sum(2 + 2 * s.skip_zero for s in b.steps) for b in swept]
    products = sum(len(group[0].biases) for group in groups) * len(job.inputs)
    code = converting + 3 * job.conversions + 32 * job.can_fail + moving[0] * len(groups)
    yield Kernel(
        job,
        "cortex_m0/fixed",
        cost=round(4 + converting + sum(moving) + 2 * work(swept)),
        flash=2 * (8 + code + 2 * products) + 4 * sum(map(len, table)),
        stack=44,
        values={
            "sweeps": [_sweep(job, group) for group in groups],
            "positives": any(_sign(each) == "positive" for each in job.inputs),
            "saved": saved,
            "spill": _LOW[1 : 1 + len(saved)],
            "frame": 4 * len(saved),
            "table": [words for words in table if words],
        },
    )


def _sweep(job: Job, group: Sequence[Block]) -> Sweep:
    rows, size = len(group[0].biases), 2 if job.source == "int16" else 4
    fetches = []
    loads = addresses((each.position for each in job.inputs), size, 32 * size)
    for step, load in zip(group[0].steps, loads, strict=True):
        advances = [min(left, _LONGEST_ADD) for left in range(load.advance, 0, -_LONGEST_ADD)]
        constants = [*_constants(job, step.input), *["r7"] * bool(rows)]
        fetches.append(Fetch(step, _sign(step.input), advances, load.offset, constants))
    sums = _SUMS[:rows]
    products = (_LOW_WHILE_CONVERTING, sums[1:]) if job.conversions else (_LOW, sums)
    return Sweep(len(group) > 1, sums, _LOW[:rows], dict(zip(*products, strict=False)), fetches)


def _constants(job: Job, each: Input) -> dict[str, int]:
    """What a conversion takes from the table, by register."""
    return dict([("r5", each.point)] * job.can_fail + [("r6", each.offset)] * bool(each.offset))


def _sign(each: Input) -> str:
    """The code for a positive range converts a negative reading too, but slowly."""
    return "positive" if each.offset and each.rarely_negative else each.sign


def _converting(job: Job, each: Input) -> int:
    return _CONVERSION[_sign(each)] if job.can_fail else 2 if each.verbatim else 5


ARCHITECTURE = Architecture(
    "Cortex-M0",
    kernels,
    guard="defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6",
    naked=True,
    q_bytes=4,
    step_bytes=2.4,
)
