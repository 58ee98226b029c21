"""Kernels in plain C, for every chip and compiler: one looped over tables, one unrolled."""

from collections.abc import Iterator

from perceptc.codegen.kernels.base import MOST_UNROLLED, Architecture, Job, Kernel

ARCHITECTURE = Architecture("portable C")
_WEIGHT_BYTES = {"int8": 1, "int16": 2, "float32": 4}


def kernels(job: Job, chip: Architecture) -> Iterator[Kernel]:
    """Both forms of the job, priced for `chip`."""
    floats = 0 if job.fixed else job.products * chip.float_cost
    per_reading = 20 if job.source == "float" else 7

    if not job.conversions or job.rows <= 1:  # A loop converts and multiplies only for one sum.
        steps = 6 + job.conversions * (per_reading + 4) + job.products * 8 + job.rows * 8
        code = 10 + bool(job.conversions) * 2 * per_reading + bool(job.rows) * 16
        weights = job.products * _WEIGHT_BYTES[job.format]
        tables = weights + job.rows * 4 + job.conversions * (1 + 4 * _has_offsets(job))
        flash = round(code * chip.step_bytes) + tables
        cost = round(steps * chip.step_cost) + floats
        values = {"too_large_for_avr": weights >= 2**15}
        yield Kernel(job, "loop", cost, flash, 32, values, unrolled=False)

    if job.products <= MOST_UNROLLED and (not job.conversions or job.rows <= 2):
        steps = 4 + job.conversions * per_reading + job.products * 4 + job.rows * 3
        rarely_run = job.conversions * per_reading // 2 + (0 if job.fixed else job.products * 2)
        flash = round((steps + rarely_run) * chip.step_bytes)
        yield Kernel(job, "unrolled", round(steps * chip.step_cost) + floats, flash, 48)


def _has_offsets(job: Job) -> bool:
    return any(each.offset for each in job.inputs)
