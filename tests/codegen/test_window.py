"""The window stage in C gives the host's scores, at the right samples."""

import re
import subprocess

import numpy as np
import pytest

from benchmarks.bare.chips import CHIPS
from benchmarks.bare.program import build
from perceptc.codegen.header import render_header
from perceptc.model.formats import FORMATS
from perceptc.model.quantise import quantise
from tests.support import need
from tests.support.bare import need_chip
from tests.support.native import LANGUAGES, STRICT, run
from tests.support.streams import PLAIN, keeping, probing_stream, pushed, random_windowed

SHAPES = [
    {"length": 10, "hop": 5},
    {"length": 2, "hop": 1, "classes": 2},
    {"length": 23, "hop": 5, "gaps": True},
    {"length": 7, "hop": 7, "hidden": 4, "unused": 6},
    {"length": 6, "hop": 17, "channels": 3},
    {"length": 256, "hop": 100, "channels": 1},
    {"length": 257, "hop": 256, "channels": 1},
    {"length": 511, "hop": 511, "channels": 1},
    {"length": 65535, "hop": 900, "channels": 1},
]
MAIN = r"""
#include <stdio.h>
#include <string.h>
#define RUN(NAME, name, samples, most_bytes) { \
    static name##_state_t state, twin; \
    if (sizeof state > most_bytes) return 2; \
    memset(&state, 0xA5, sizeof state); \
    name##_reset(&state); \
    name##_reset(&twin); \
    for (int i = 0; i < samples; i++) { \
        float x[NAME##_N_CHANNELS]; \
        name##_score_t scores[NAME##_N_SCORES]; \
        if (fread(x, sizeof x, 1, stdin) != 1) return 1; \
        const bool in_range = name##_sample_in_range(x); \
        const int32_t results[] = {in_range, name##_push_scores(&state, x, scores)}; \
        if (name##_push(&twin, x) != results[1]) return 3; \
        if (results[1] < 0) memset(scores, 0, sizeof scores); \
        fwrite(results, sizeof results, 1, stdout); \
        fwrite(scores, sizeof scores, 1, stdout); \
    } \
}
"""


def case(number, model, X, arch="portable"):
    device = quantise(model, FORMATS[number % 3], force=True)
    samples = probing_stream(device, X)
    return render_header(device, f"m{number}", arch), device, samples, pushed(device, samples)


@pytest.fixture(scope="module")
def cases():
    models = [random_windowed(seed, **shape) for seed, shape in enumerate(SHAPES)]
    whole, X = models[0]
    models += [(keeping(whole, word), X) for word in (*PLAIN, "band", "c1")]
    found = [case(number, *each) for number, each in enumerate(models)]
    assert {"all->features" in header.text for header, *_ in found} == {True, False}
    return found


def in_range(device, samples):
    window, fits = device.model.window, np.ones(len(samples), bool)
    for j in {window.measures[position].channel for position in device.chain.used}:
        with np.errstate(invalid="ignore"):
            scale, x = window.scales[j], samples[:, j].astype(float)
            steps = np.trunc(x * 2.0**scale.shift) - scale.offset
        fits &= (steps >= 0) & (steps <= scale.top) | np.isnan(x) & window.channels[
            j
        ].may_be_missing
    return fits


@pytest.mark.parametrize(
    ("compiler", "language", "flags"),
    [
        ("gcc", "c99", ["-O0", "-fsanitize=undefined,address", "-fno-sanitize-recover=all"]),
        ("clang", "c++11", ["-Ofast"]),
    ],
)
def test_every_push_equals_the_reference(cases, tmp_path, compiler, language, flags):
    need(compiler)
    includes = calls = ""
    for header, _, samples, _ in cases:
        (tmp_path / f"{header.name}.h").write_text(header.text)
        includes += f'#include "{header.name}.h"\n'
        calls += f"RUN({header.name.upper()}, {header.name}, {len(samples)}, {header.state})\n"
    (tmp_path / "main.c").write_text(f"{includes}{MAIN}int main(void) {{\n{calls}return 0;\n}}\n")
    run(
        [compiler, *LANGUAGES[language], *flags, *STRICT, "-pedantic", "main.c", "-omain"], tmp_path
    )
    given = b"".join(samples.tobytes() for _, _, samples, _ in cases)
    words = np.frombuffer(run([tmp_path / "main"], tmp_path, given), np.int32)
    for header, device, samples, expected in cases:
        expected = np.column_stack([in_range(device, samples), expected])
        got, words = np.split(words, [expected.size])
        np.testing.assert_array_equal(got.reshape(expected.shape), expected, header.name)
        assert (expected[:, 1] == -1).any() and (expected[:, 1] >= 0).any()


@pytest.mark.parametrize(("chip", "level"), [("atmega328p", "-Os"), ("cortex-m0", "-O2")])
def test_small_chips_agree_and_link_no_float_or_libc_routine(chip, level):
    need_chip(chip)
    for number, shape in enumerate([SHAPES[2], SHAPES[7], SHAPES[3], SHAPES[0]]):
        model, X = random_windowed(number, **shape)
        header, device, samples, expected = case(number, model, X[:600], CHIPS[chip].arch)
        source = """#include "model.h"
            ENTRY int push(const float *x, NAME_score_t *out) {
                static NAME_state_t state;
                static bool started;
                if (!started) NAME_reset(&state);
                started = true;
                return NAME_push_scores(&state, x, out);
            }""".replace("NAME", header.name)
        program = build(chip, source, {"model.h": header.text}, flags=[level, *STRICT])
        calls = program.call("push", samples[:6000], model.n_scores)
        got = np.column_stack([calls.labels, calls.scores * (calls.labels >= 0)[:, None]])
        np.testing.assert_array_equal(got, expected[:6000])
        needed = subprocess.check_output(["nm", "-u", program.elf.with_name("entry.o")], text=True)
        assert not device.fixed or not re.search(r"sf|aeabi_(f|\w+2f)|mem", needed)


def test_features_without_weight_cost_no_state_and_no_code():
    model, _ = random_windowed(0, 10, 5)
    whole, part = (render_header(quantise(m, force=True)) for m in (model, keeping(model, "mean")))
    assert "resonate" in whole.text and "squares" in whole.text
    assert not re.search("resonat|squares|peaks|level", part.text)
    assert part.state < whole.state / 4
    assert "sample[0]," not in render_header(quantise(keeping(model, "c1"), force=True)).text
