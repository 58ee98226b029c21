"""Every pair of options, from a CSV file to an emulated chip: it verifies, or is refused in words.

PERCEPTC_CROSS=N runs N times as many combinations, each time with other data.
"""

import os
import random
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pytest

import perceptc
from perceptc.model.formats import FORMATS
from perceptc.targets.target import target_names
from perceptc.trainer.choices import MULTICLASS, RULES
from tests.support.boards import ready
from tests.support.models import COUNTS, KINDS, readings


class Choice(NamedTuple):
    target: str
    rule: str
    multiclass: str
    format: str
    optimize: str | None
    window: tuple[int, int] | None
    hidden: int
    gaps: bool
    counts: bool


OPTIONS = Choice(
    target=target_names(),
    rule=RULES,
    multiclass=MULTICLASS,
    format=FORMATS,
    optimize=(None, "speed", "size"),
    window=(None, (8, 8), (9, 4)),
    hidden=(0, 6),
    gaps=(False, True),
    counts=(False, True),
)


def contradictory(choice):
    """A hidden layer has its own way to learn."""
    return choice.hidden and (choice.rule, choice.multiclass) != ("averaged", "joint")


def pairs(choice):
    return set(combinations(enumerate(choice), 2))


def covering(seed):
    """Few choices, among which any two options take every pair of values that can go together."""
    rng, chosen = random.Random(seed), []
    missing = set().union(*map(pairs, SENSIBLE))
    while missing:
        chosen.append(max(rng.sample(SENSIBLE, 500), key=lambda c: len(pairs(c) & missing)))
        missing -= pairs(chosen[-1])
    return chosen


def write_recording(path, choice, rng):
    """Each class lasts for some stretches of samples, and shifts each column by its own amount."""
    classes, columns = rng.integers(2, 8), rng.integers(1, 4 if choice.window else 20)
    y = np.tile(np.arange(classes), 4).repeat(40)
    kinds = rng.choice(COUNTS if choice.counts else KINDS, columns)
    X = np.column_stack([readings(rng, kind, len(y)) for kind in kinds]).astype(float)
    X += 4 * X.std(axis=0) * np.column_stack([rng.permutation(classes)[y] for _ in X.T])
    X = X.round() if choice.counts else X
    if choice.gaps:
        X[rng.integers(len(y), size=12), rng.integers(columns, size=12)] = np.nan
    names = ",".join(f"x{j}" for j in range(columns))
    np.savetxt(path, np.column_stack([X, y]), "%.9g", ",", header=f"{names},label", comments="")


def train(folder, choice, seed):
    data, (window, hop) = folder / "data.csv", choice.window or (None, None)
    write_recording(data, choice, np.random.default_rng(seed))
    settings = {"rule": choice.rule, "multiclass": choice.multiclass, "hidden": choice.hidden}
    perceptc.train(data, folder / "model.json", window=window, hop=hop, **settings)
    return perceptc.load(folder / "model.json"), data


SENSIBLE = [c for c in map(Choice._make, product(*OPTIONS)) if not contradictory(c)]
CASES = [c for seed in range(int(os.environ.get("PERCEPTC_CROSS", "1"))) for c in covering(seed)]


@pytest.mark.parametrize(("seed", "choice"), list(enumerate(CASES)))
def test_a_sensible_combination_verifies(tmp_path, seed, choice):
    target, (model, data) = ready(choice.target), train(tmp_path, choice, seed)
    lossy = model.agreement[choice.format] < 0.97
    if lossy:
        assert choice.format == "int8"
        with pytest.raises(perceptc.InputError, match="Use --format int16"):
            perceptc.verify(model, target, "int8")
    report = perceptc.verify(
        model, target, choice.format, optimize=choice.optimize, force=lossy, data=data, rows=40
    )
    assert report, f"{choice}: {report.error or report.first_mismatch}"
    assert report.real_rows
    assert bool(report.windows) == bool(choice.window)


@pytest.mark.parametrize(("rule", "multiclass"), list(product(RULES, MULTICLASS))[1:])
def test_a_contradictory_combination_is_refused_in_words(tmp_path, rule, multiclass):
    choice = CASES[0]._replace(hidden=6, rule=rule, multiclass=multiclass)
    with pytest.raises(perceptc.InputError, match="does not apply with a hidden layer"):
        train(tmp_path, choice, 0)
    assert not (tmp_path / "model.json").exists()


def test_too_many_pairs_for_a_small_board_are_refused_in_words():
    X = np.random.default_rng(0).normal(size=(60, 6))
    classifier = perceptc.Perceptron(multiclass="ovo").fit(X, np.arange(60))
    with pytest.raises(perceptc.InputError, match="without --multiclass ovo"):
        perceptc.verify(classifier, ready("uno"), force=True)
