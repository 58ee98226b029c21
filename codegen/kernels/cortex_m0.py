"""Cortex-M0, and any later Thumb core: sums in the high registers, constants streamed by LDM."""

from collections.abc import Iterator

from perceptc.codegen.kernels.base import Architecture, Input, Job, Kernel
from perceptc.codegen.kernels.blocks import addresses, blocks, shapes, work

_SUMS = ("r12", "r8", "r9", "r10", "r11")
_CONVERSION = {"plain": 8, "positive": 10, "signed": 14}  # Instructions, from a float.


def kernels(job: Job) -> Iterator[Kernel]:
    """Converting readings, a layer, or both at once if one sweep covers the layer."""
    if not job.fixed or job.source == "int32" or (job.conversions and job.rows > len(_SUMS)):
        return
    swept = blocks(job, len(_SUMS))
    groups = shapes(swept)
    size = 2 if job.source == "int16" else 4

    table: list[tuple[int, ...]] = []  # In the order of loading.
    for group in groups:
        for block in group:
            table.append(block.biases)
            table += [(*_constants(job, step.input), *step.weights) for step in block.steps]
            table += [(int(block is not group[-1]),)] * (len(group) > 1)  # Whether to go again.

    converting = sum(_converting(job, each) for each in job.inputs) if job.conversions else 0
    moving = [6 + 2 * len(b.biases) + sum(2 + 2 * s.skip_zero for s in b.steps) for b in swept]
    products = sum(len(group[0].biases) for group in groups) * len(job.inputs)
    code = converting + 3 * job.conversions + 24 * job.can_fail + moving[0] * len(groups)
    yield Kernel(
        job,
        "cortex_m0/fixed",
        cost=round(4 + converting + sum(moving) + 2 * work(swept)),
        flash=2 * (8 + code + 2 * products) + 4 * sum(map(len, table)),
        stack=44,
        values={
            "groups": groups,
            "loads": addresses((each.position for each in job.inputs), size, 32 * size),
            "sums": _SUMS[: len(swept[0].biases)],
            "table": [words for words in table if words],
        },
    )


def _constants(job: Job, each: Input) -> list[int]:
    return [each.point] * job.can_fail + [each.offset] * bool(each.offset)


def _converting(job: Job, each: Input) -> int:
    return _CONVERSION[each.sign] if job.can_fail else 2 if each.verbatim else 5


ARCHITECTURE = Architecture(
    "Cortex-M0",
    kernels,
    guard="defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6",
    naked=True,
    q_bytes=4,
    step_bytes=2.4,
)
