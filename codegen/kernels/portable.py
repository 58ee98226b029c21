"""Kernels in plain C, for every chip and compiler: one looped over tables, one unrolled."""

from collections.abc import Iterator

from perceptc.codegen.kernels.base import Architecture, Job, Kernel

ARCHITECTURE = Architecture("portable C")
_WEIGHT_BYTES = {"int8": 1, "int16": 2, "float32": 4}
_MOST_UNROLLED = 4096  # Products. Past this, a C compiler takes too long.
_MOST_UNROLLED_CALLS = 256  # Where each product calls a library, unrolling gains little.


def kernels(job: Job, chip: Architecture) -> Iterator[Kernel]:
    """Both forms of the job, priced for `chip`."""
    soft_float = not job.fixed and chip.float_cost > 0
    float_cost = job.products * chip.float_cost * soft_float
    stack = 72 if soft_float else 32
    per_reading = 20 if job.source == "float" else 7

    if not job.conversions or job.rows <= 1:  # A loop converts and multiplies only for one sum.
        steps = 6 + job.conversions * (per_reading + 4) + job.products * 8 + job.rows * 8
        code = 10 + bool(job.conversions) * 2 * per_reading + bool(job.rows) * 16
        weights = job.products * _WEIGHT_BYTES[job.format]
        offsets = any(each.offset for each in job.inputs)
        tables = weights + job.rows * 4 + job.conversions * (1 + 4 * offsets)
        flash = round(code * chip.step_bytes) + tables
        cost = round(steps * chip.step_cost) + float_cost
        values = {"too_large_for_avr": weights >= 2**15}
        yield Kernel(job, "loop", cost, flash, stack, values, unrolled=False)

    most = _MOST_UNROLLED_CALLS if soft_float else _MOST_UNROLLED
    if job.products + 8 * job.conversions <= most and (not job.conversions or job.rows <= 2):
        steps = 4 + job.conversions * per_reading + job.products * 4 + job.rows * 3
        rarely_run = job.conversions * per_reading // 2
        calls = 0 if job.fixed else job.products * (6 if soft_float else 2)
        flash = round((steps + rarely_run + calls) * chip.step_bytes)
        spills = 4 * len(job.inputs) * (job.rows > 1 and not job.conversions)
        cost = round(steps * chip.step_cost) + float_cost
        yield Kernel(job, "unrolled", cost, flash, stack + 16 + spills)
