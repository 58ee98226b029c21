"""What a window costs on a chip, beside the same features and classifier in plain float C."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined

from benchmarks.bare.chips import CHIPS
from benchmarks.bare.program import build
from perceptc import Model, train
from perceptc.codegen.header import render_header
from perceptc.codegen.spelling import initialiser
from perceptc.data.dataset import Dataset
from perceptc.model.quantise import quantise

_CALLER = """
#include "model.h"
static model_state_t state;
ENTRY int push(const float *x)
{
    if (!state.until_end) model_reset(&state);
    return model_push(&state, x);
}
"""
_WINDOWS = 12


class Figure(NamedTuple):
    cost: float
    worst: int
    flash: int
    ram: int
    stack: int
    agreement: float


def exported(model: Model, chip: str) -> tuple[str, dict[str, str]]:
    """The default header for a chip with the Uno's flash."""
    header = render_header(quantise(model), arch=CHIPS[chip].arch, max_flash=8192)
    return _CALLER, {"model.h": header.text}


def plain_float(model: Model) -> tuple[str, dict[str, str]]:
    """The same running totals, in the readings' own units."""
    window, layer = model.window, model.layers[0]
    environment = Environment(undefined=StrictUndefined)
    environment.filters["initialiser"] = initialiser
    source = environment.from_string(Path(__file__).with_name("float.c.j2").read_text()).render(
        window=window,
        band=next(measure.band for measure in window.measures if measure.band),
        factors=[2.0**scale.shift for scale in window.scales],
        offsets=[float(scale.offset) for scale in window.scales],
        weights=layer.weights,
        bias=layer.bias - layer.weights @ [feature.mean for feature in model.features],
    )
    return source, {}


def measure(chip: str, model: Model, data: Dataset, source: str, headers: dict[str, str]) -> Figure:
    """Push the start of the data, and take the better of -Os and -O2."""
    window = model.window
    samples = data.X[: window.length + _WINDOWS * window.hop]
    figures = []
    for level in ("-Os", "-O2"):
        program = build(chip, source, headers, flags=[level])
        calls = program.call("push", samples)
        steady = calls.costs[window.length :]
        agreement = np.mean(
            calls.labels[calls.labels >= 0] == model.run(window.features(samples)).labels
        )
        sizes = (program.flash, program.ram, calls.stack)
        figures.append(Figure(steady.sum() / _WINDOWS, steady.max(), *sizes, agreement))
    return min(figures)


def report(watch: Dataset) -> None:
    model = train(watch, holdout=0, window=100, hop=50).model
    print("## The watch model: six channels, a window of 100 every 50 samples\n")
    print("| Chip | Code | A window | Worst push | Flash | Static RAM | Stack | Times fewer |")
    print("|---|---" + "|--:" * 6 + "|")
    for chip in ("cortex-m0", "atmega328p", "rv32", "cortex-m4"):
        codes = {"plain float C": plain_float(model), "perceptc int16": exported(model, chip)}
        figures = {name: measure(chip, model, watch, *code) for name, code in codes.items()}
        for name, figure in figures.items():
            assert figure.agreement == 1, f"{name} does not give the model's classes on {chip}."
            cells = [f"{CHIPS[chip].title}, {CHIPS[chip].unit}", name]
            cells += [f"{value:,.0f}" for value in figure[:5]]
            print(f"| {' | '.join(cells)} | {figures['plain float C'].cost / figure.cost:.1f}x |")
    print("\nThe goals are 4x on the Cortex-M0, and under 400 bytes of RAM on the ATmega328P.\n")
