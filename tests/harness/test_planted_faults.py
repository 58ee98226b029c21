"""Plants the smallest faults in generated headers, and sees that the vectors catch them."""

import ctypes
import re
from collections import Counter

import numpy as np
import pytest

from perceptc.codegen.header import render_header
from perceptc.harness.vectors import batches
from perceptc.model import reference
from perceptc.model.quantise import quantise
from tests.support import need
from tests.support.models import COUNTS, probing_counts, probing_rows, random_model
from tests.support.native import run

TABLE = re.compile(r"(weights|biases|offsets_|shifts_)\[\] \w+ = \{([^}]*)\}")
NUMBER = re.compile(r"-?\d[\d.e+-]*f?")
CLAMPS = re.compile(r"#define MODEL_TOP_ (\d+)|< 0 \? (0) :|unit > \d+ \? (\d+)")
TIES = re.compile(r"(?:scores\[\w\]|\(scores\)|\*scores\+\+|\(own) (>) (?:0|most)")
ENTRY = """
void model_all{suffix}(const {type} *x, int rows, int32_t *labels, model_score_t *scores) {{
    for (int i = 0; i < rows; i++)
        labels[i] = model_scores{suffix}(x + i * MODEL_N_FEATURES, scores + i * MODEL_N_SCORES);
}}
"""


def neighbours(literal):
    if literal.endswith("f"):
        value = np.float32(literal[:-1])
        return [f"{np.nextafter(value, np.float32(end)):.9e}f" for end in (-np.inf, np.inf)]
    return [f"({int(literal) + step})" for step in (-1, 1)]


def faults(text):
    """Yield the kind of each fault, where it goes, and what it puts there."""
    for table in TABLE.finditer(text):
        for number in NUMBER.finditer(text, *table.span(2)):
            yield from ((table[1], number.span(), new) for new in neighbours(number[0]))
    for clamp in CLAMPS.finditer(text):
        group = clamp.lastindex
        yield from (("clamp", clamp.span(group), new) for new in neighbours(clamp[group]))
    yield from (("tie", tie.span(1), ">=") for tie in TIES.finditer(text))


def build(texts, device, folder):
    """One library with every header in it, under the names m0, m1 and so on."""
    entries = ENTRY.format(suffix="", type="float")
    if device.int_type:
        entries += ENTRY.format(suffix="_int", type="model_int_t")
    source = "".join(
        (text + entries).replace("model_", f"m{i}_").replace("MODEL_", f"M{i}_")
        for i, text in enumerate(texts)
    )
    (folder / "mutants.c").write_text(source)
    run(["cc", "-w", "-shared", "-fPIC", "mutants.c", "-o", "mutants.so"], folder)
    return ctypes.CDLL(str(folder / "mutants.so"))


def differs(library, index, rows, expected):
    entry = library[f"m{index}_all" + ("_int" if rows.dtype.kind == "i" else "")]
    labels, scores = np.empty(len(rows), np.int32), np.empty(expected.scores.shape, np.int32)
    entry(np.ascontiguousarray(rows).ctypes, len(rows), labels.ctypes, scores.ctypes)
    wrong_scores = (scores != expected.scores.view(np.int32))[expected.labels >= 0]
    return (labels != expected.labels).any() or wrong_scores.any()


def survivors(shape, format, seed, folder):
    """The faults that the vectors miss although they matter, and a count of those caught."""
    model, X = random_model(seed, **shape)
    device = quantise(model, format, force=True)
    text = render_header(device, optimize="size").text
    planted = list(faults(text))
    mutants = [text[:start] + new + text[end:] for _, (start, end), new in planted]
    library = build([*mutants, text], device, folder)

    # An independent and far larger sample tells whether a fault can change a result at all.
    probes = [probing_rows(device, X, count=2000)]
    probes += [probing_counts(device, X, count=2000)] if device.int_type else []
    vectors = [batch.rows for batch in batches(device)]
    vectors, probes = ([(r, reference.run(device, r)) for r in rows] for rows in (vectors, probes))

    def caught(index, by):
        return any(differs(library, index, *each) for each in by)

    assert not caught(len(mutants), vectors + probes), "the header without a fault must pass"
    has_border = len(set(probes[0][1].labels) - {-1}) > 1
    missed, hits = [], Counter()
    for index, (kind, (start, end), new) in enumerate(planted):
        if caught(index, vectors):
            hits[kind] += 1
        elif (kind == "tie" and has_border) or caught(index, probes):
            missed.append(f"{kind}: {text[start - 30 : end]!r} -> {new}")
    return missed, hits


@pytest.mark.parametrize("format", ["int16", "int8", "float32"])
@pytest.mark.parametrize(
    "shape",
    [
        {"features": 8, "classes": 2, "gaps": 2, "unused": 1},
        {"features": 4, "classes": 4, "kinds": COUNTS},
        {"features": 4, "classes": 3, "vote": True},
        {"features": 4, "classes": 2, "hidden": 3},
    ],
    ids=["binary", "integers", "voting", "hidden"],
)
def test_every_fault_that_matters_is_caught(shape, format, tmp_path):
    need("cc")
    missed, hits = survivors(shape, format, 0, tmp_path)
    assert not missed
    assert {"weights", "biases", "tie"} | ({"clamp"} if "int" in format else set()) <= set(hits)
