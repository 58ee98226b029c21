"""A confidence of 80 means that 80% of such answers are right."""

import numpy as np
import pytest

import perceptc
from perceptc import InputError, Perceptron
from perceptc.model import reference
from perceptc.model.formats import FORMATS
from perceptc.model.quantise import quantise
from tests.model.test_version1 import FOLDER


def clusters(rows, classes, *, features=6, noise=0.0, rare=1.0, seed=0):
    """Overlapping classes. `noise` is the share of random labels."""
    centres = np.random.default_rng(1).normal(size=(classes, features)) * 2.2 / features**0.5
    rng, shares = np.random.default_rng(seed), np.array([rare] + [1] * (classes - 1))
    y = rng.choice(classes, rows, p=shares / shares.sum())
    X = (centres[y] + rng.normal(size=(rows, features))) * 40 + 500
    return X, np.where(rng.random(rows) < noise, rng.integers(classes, size=rows), y)


def calibration_error(confidence, right):
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ({"classes": 2}, {}),
        ({"classes": 6}, {}),
        ({"classes": 4, "noise": 0.3}, {"hidden": 8}),
        ({"classes": 3, "noise": 1.0}, {}),
        ({"classes": 4}, {"multiclass": "ovo"}),
        ({"classes": 2, "rare": 0.03}, {"class_weight": "balanced"}),
        ({"classes": 3, "features": 200}, {}),  # The estimator keeps only a sample of these.
    ],
)
def test_it_holds_on_unseen_rows_in_every_format(data, settings):
    model = Perceptron(**settings).fit(*clusters(3000, **data)).model_
    X, y = clusters(6000, **data, seed=1)
    kept = []
    for format in FORMATS:
        result = reference.run(quantise(model, format, force=True), X)
        percent = result.extras["confidence"]
        assert calibration_error(percent / 100, result.labels == y) < 0.03
        kept.append([np.mean(percent >= least) for least in range(101)])
    assert np.ptp(kept, axis=0).max() < 0.02


def test_answers_of_a_rare_class_have_a_confidence_of_their_own():
    clf = Perceptron(class_weight="balanced").fit(*clusters(8000, 2, rare=0.02))
    X, y = clusters(20_000, 2, rare=0.02, seed=1)
    said = clf.predict(X) == 0
    assert np.mean(y[said] == 0) < 0.4
    assert clf.predict_proba(X[said])[:, 0].mean() == pytest.approx(np.mean(y[said] == 0), abs=0.05)


@pytest.mark.parametrize("settings", [{}, {"multiclass": "ovo"}])
@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_agree_with_the_answer_and_its_confidence(tmp_path, classes, settings):
    X, y = clusters(600, classes, noise=0.2)
    clf = Perceptron(**settings).fit(X, y)
    clf.save(tmp_path / "model.json")
    model, shares = perceptc.load(tmp_path / "model.json"), clf.predict_proba(X)
    assert np.allclose(shares.sum(axis=1), 1) and shares.min() >= 0
    assert np.array_equal(shares.argmax(axis=1), clf.predict(X))
    assert np.allclose(model.predict_proba(X), shares, atol=1e-4)
    assert np.abs(model.run(X).extras["confidence"] - 100 * shares.max(axis=1)).max() <= 0.51


def test_a_tie_is_doubtful_even_if_no_answer_was_ever_wrong():
    X = np.r_[np.linspace(0, 1, 100), np.linspace(3, 4, 100)][:, None]
    clf = Perceptron().fit(X, X[:, 0] > 2)
    border = -clf.intercept_ / clf.coef_[0]
    assert clf.predict_proba([border]).max() < 0.8 < 0.97 < clf.predict_proba([[4]]).max()


def test_a_model_of_version_1_says_how_to_get_one():
    with pytest.raises(InputError, match=r"no calibration.*Train it again"):
        perceptc.load(FOLDER / "linear.json").predict_proba([[3.3, 101325, 5]])
