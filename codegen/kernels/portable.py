"""Kernels in plain C, for every chip and compiler: looped over tables, or unrolled."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptc.codegen import spelling
from perceptc.codegen.kernels.base import Architecture, Job, Kernel

ARCHITECTURE = Architecture("portable C")
_MOST_UNROLLED = 4096  # Products. Past this, a C compiler takes too long.
_MOST_UNROLLED_CALLS = 256  # Where each product calls a library, unrolling gains little.


class Table(NamedTuple):
    """Constants that a loop looks up."""

    name: str
    type: str
    values: NDArray[Any]
    stand_in: str | None = None
    """An expression that gives the same as the table, which is then not printed."""

    @property
    def size(self) -> int:
        item = 4 if self.type == "float" else np.dtype(self.type.removesuffix("_t")).itemsize
        return 0 if self.stand_in else item * self.values.size


def positions(job: Job) -> Table:
    """Where the input `j` lies in `in`."""
    table = _integers("positions", [each.position for each in job.inputs])
    return table._replace(stand_in="j" if table.values[-1] == len(job.inputs) - 1 else None)


def kernels(job: Job, chip: Architecture) -> Iterator[Kernel]:
    """Both forms of the job, priced for `chip`."""
    soft_float = not job.fixed and chip.float_cost > 0
    float_cost = job.products * chip.float_cost * soft_float
    stack = 72 if soft_float else 32
    per_reading = 20 if job.source == "float" else 7
    finish = 6 if job.relu or job.checks_finite else 0

    if not job.conversions or job.rows <= 1:  # A loop converts and multiplies only for one sum.
        tables = _tables(job)
        steps = 6 + job.conversions * (per_reading + 4) + job.products * 8 + job.rows * 8
        steps += job.outputs * (finish + 3 * (job.source == "sums"))
        code = 10 + bool(job.conversions) * 2 * per_reading + bool(job.rows) * 16 + finish
        flash = round(code * chip.step_bytes) + sum(table.size for table in tables)
        cost = round(steps * chip.step_cost) + float_cost
        values = {
            **{table.name: table for table in tables},
            "tables": [table for table in tables if not table.stand_in],
            "too_large_for_avr": any(table.size >= 2**15 for table in tables),
        }
        yield Kernel(job, "portable/loop", cost, flash, stack, values, unrolled=False)

    most = _MOST_UNROLLED_CALLS if soft_float else _MOST_UNROLLED
    fits = job.products + 8 * job.conversions <= most and (not job.conversions or job.rows <= 2)
    if fits and job.source != "sums":
        steps = 4 + job.conversions * per_reading + job.products * 4 + job.rows * (3 + finish)
        rarely_run = job.conversions * per_reading // 2
        calls = 0 if job.fixed else job.products * (6 if soft_float else 2)
        flash = round((steps + rarely_run + calls) * chip.step_bytes)
        spills = 4 * len(job.inputs) * (job.rows > 1 and not job.conversions)
        cost = round(steps * chip.step_cost) + float_cost
        template = "convert" if job.conversions else "fixed" if job.fixed else "float"
        yield Kernel(job, f"portable/{template}", cost, flash, stack + 16 + spills)


def _tables(job: Job) -> list[Table]:
    tables = [positions(job)]
    if job.conversions:
        tables.append(_integers("shifts", [each.shift for each in job.inputs]))
        tables.append(_integers("offsets", [each.offset for each in job.inputs]))
    if job.layer:
        weight, sum = (f"{job.format}_t", "int32_t") if job.fixed else ("float", "float")
        tables += [
            Table("weights", weight, job.layer.weights),
            Table("biases", sum, job.layer.bias),
        ]
    return tables


def _integers(name: str, values: Sequence[int]) -> Table:
    alike = len(set(values)) == 1
    return Table(
        name, spelling.int_type(values), np.array(values), str(values[0]) if alike else None
    )
