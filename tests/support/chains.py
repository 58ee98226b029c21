"""Prints chains without a model around them, so that a test can choose every number and kernel."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.bare.chips import CHIPS
from benchmarks.bare.program import build
from perceptc.codegen import plan
from perceptc.codegen.kernels import architecture
from perceptc.codegen.render import render
from perceptc.model import arithmetic
from tests.support.bare import need_chip
from tests.support.native import STRICT

INCLUDES = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"


def printed(chosen):
    """The C of a plan, under the name `m`."""
    parts = (render(f"model/{part}.j2", p="m", P="M", plan=chosen) for part in ("support", "chain"))
    return INCLUDES + "".join(parts)


def every_form(request, chip):
    """Plans that together use each of the chip's kernels for each layer, whatever it costs."""
    arch = architecture(CHIPS[chip].arch)
    layers = []

    def own(option):
        return not any(kernel.portable for kernel in option.entries[0])

    def take(number):
        def fastest(options, budget):
            layers[:] = [[*filter(own, each)] or each for each in options]
            return plan._Candidate(0, 0, tuple(each[number % len(each)] for each in layers))

        named = replace(request, name=f"{request.name}{number}_")
        with patch.object(plan, "_fastest", fastest):
            return named, plan._planned([named], arch, np.inf)

    yield take(0)
    yield from map(take, range(1, max(map(len, layers))))


def check_every_form(chip, cases, flags=("-Os",)):
    """`cases` are a request and its rows. Whole numbers among those go to the integer entry too."""
    need_chip(chip)
    chains, source, calls = [], "", []
    for request, rows in cases:
        given = {"": rows}
        if request.int_type:
            limits = np.iinfo(request.int_type)
            counts = np.nan_to_num(rows.astype(float)).round().clip(limits.min, limits.max)
            given["_int"] = np.unique(counts, axis=0).astype(request.int_type)
        for named, chosen in every_form(request, chip):
            chains += chosen.chains
            for suffix, values in given.items():
                name, type = f"{named.name}run{suffix}", f"{values.dtype}_t" if suffix else "float"
                source += f"ENTRY int {name}(const {type} *x, int32_t *out)"
                source += f" {{ return m_{name}_(x, out) ? 0 : -1; }}\n"
                calls.append((name, request, values))
    everything = replace(chosen, chains=tuple(chains))
    text = printed(replace(everything, fallback=replace(everything, chains=())))
    program = build(chip, text + source, flags=[*flags, *STRICT])
    for name, request, rows in calls:
        scores, valid, _ = arithmetic.forward(request.chain, request.features, rows)
        got = program.call(name, rows, scores.shape[1])
        wrong = ((got.labels == 0) != valid) | (valid & (got.scores != scores).any(axis=1))
        assert not wrong.any(), f"{name} of {rows[wrong][0].tolist()}, {request.chain.scales}"
