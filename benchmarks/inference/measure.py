"""Builds one way of predicting, checks its answers, and counts what it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from benchmarks.bare.program import build
from benchmarks.inference.subjects import ROWS, Subject
from perceptc.api.export import make_header
from perceptc.model import reference
from perceptc.targets.target import load_target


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
    worst: int
    flash: int
    ram: int
    stack: int
    agreement: float
    """The share of rows on which it picks the trained model's class."""


def measure(subject: Subject, chip: str, code: Code, level: str) -> Figure:
    program = build(chip, code.source, code.headers, flags=[level, *code.flags])
    calls = program.call("predict", subject.rows.astype(code.dtype))
    if code.labels and tuple(calls.labels) != code.labels:
        raise AssertionError(f"{code.name} differs from the reference: {subject.name} on {chip}.")
    agreement = np.mean(calls.labels[:ROWS] == subject.model.run(subject.rows[:ROWS]).labels)
    costs = float(calls.costs[:ROWS].mean()), int(calls.costs.max())
    return Figure(code.name, *costs, program.flash, program.ram, calls.stack, float(agreement))


def both_levels(subject: Subject, chip: str, code: Code) -> list[Figure]:
    return [measure(subject, chip, code, level) for level in ("-Os", "-O2")]


def fastest(figures: list[Figure]) -> Figure:
    return min(figures, key=lambda figure: (figure.mean, figure.flash))


def exported(subject: Subject, target: str | None) -> Code:
    """The header that `perceptc export` writes."""
    device, header = make_header(subject.model, target=load_target(target) if target else None)
    source = '#include "model.h"\nENTRY int predict(const float *x) { return model_predict(x); }\n'
    labels = tuple(reference.run(device, subject.rows).labels)
    return Code(f"perceptc: {header.summary}", source, {"model.h": header.text}, labels=labels)
