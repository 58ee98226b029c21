"""Builds one way of predicting, checks its answers, and counts what it takes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from benchmarks.bare.program import build
from benchmarks.inference.subjects import ROWS, Subject
from perceptc.codegen.header import render_header
from perceptc.codegen.plan import Optimize
from perceptc.errors import ToolError
from perceptc.model import reference
from perceptc.model.formats import Format
from perceptc.model.quantise import quantise

_TOO_LARGE = re.compile("overflowed|not within region|will not fit|Out of RAM")


@dataclass(frozen=True)
class Code:
    """C that defines `ENTRY int predict(const TYPE *x)`."""

    name: str
    source: str
    headers: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    dtype: str = "float32"
    labels: tuple[int, ...] = ()
    """What it must answer, if that is known exactly."""


@dataclass(frozen=True)
class Figure:
    name: str
    mean: float
    worst: int | None = None
    flash: int | None = None
    ram: int | None = None
    stack: int | None = None
    agreement: float | None = None
    """The share of rows on which it picks the trained model's class."""


def measure(subject: Subject, chip: str, code: Code, level: str) -> Figure:
    program = build(chip, code.source, code.headers, flags=[level, *code.flags])
    calls = program.call("predict", subject.rows.astype(code.dtype))
    if code.labels and tuple(calls.labels) != code.labels:
        raise AssertionError(f"{code.name} differs from the reference: {subject.name} on {chip}.")
    agreement = np.mean(calls.labels[:ROWS] == subject.model.run(subject.rows[:ROWS]).labels)
    costs = float(calls.costs[:ROWS].mean()), int(calls.costs.max())
    return Figure(code.name, *costs, program.flash, program.ram, calls.stack, float(agreement))


def best(
    subject: Subject,
    chip: str,
    codes: Iterable[Code],
    key: Callable[[Figure], float] = lambda figure: figure.mean,
    levels: Sequence[str] = ("-Os", "-O2"),
) -> Figure | None:
    """The best build of any of the codes at any of the levels, or None if none fits the chip."""
    figures = []
    for code, level in product(codes, levels):
        try:
            figures.append(measure(subject, chip, code, level))
        except ToolError as error:
            if not _TOO_LARGE.search(str(error)):
                raise
    return min(figures, key=key, default=None)


def ours(
    subject: Subject,
    arch: str,
    format: Format = "int16",
    optimize: Optimize | None = "speed",
    max_flash: int | None = None,
    whole: bool = False,
) -> Code:
    """perceptc's header, called with floats or, if `whole`, through its integer entry."""
    device = quantise(subject.model, format, force=True)
    header = render_header(device, "model", arch, optimize, max_flash)
    type, suffix, dtype = ("model_int_t", "_int", device.int_type) if whole else ("float", "", "f4")
    return Code(
        f"perceptc {format}, {optimize or 'default'}",
        '#include "model.h"\n'
        f"ENTRY int predict(const {type} *x) {{ return model_predict{suffix}(x); }}\n",
        {"model.h": header.text},
        dtype=dtype,
        labels=tuple(reference.run(device, subject.rows.astype(dtype)).labels),
    )
