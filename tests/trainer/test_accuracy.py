"""The default, untuned, beside logistic regression on data of many kinds."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from benchmarks.accuracy import CLEAN, accuracy, logistic, read
from perceptc import Perceptron
from tests.support import data_path


def clusters(rows=2000, features=10, classes=3, **options):
    options |= {"n_classes": classes, "n_clusters_per_class": 1, "random_state": 0}
    return make_classification(rows, features, n_informative=features * 2 // 3, **options)


def changed(change):
    X, y = clusters()
    return change(X), y


def heavy_tails():
    X = np.random.default_rng(0).standard_t(1.5, (3000, 8))
    return X, X.sum(axis=1) > 0


KINDS = {
    "imbalanced": lambda: clusters(6000, classes=2, weights=[0.97]),
    "noisy labels": lambda: clusters(flip_y=0.3),
    "many classes": lambda: clusters(3000, 21, 40, class_sep=1.5),
    "wide": lambda: clusters(400, 300, 2, class_sep=3),
    "tiny": lambda: clusters(40, 6, 2, class_sep=2),
    "heavy tails": heavy_tails,
    "skewed": lambda: changed(np.exp),
    "constant columns": lambda: changed(lambda X: np.c_[X, np.full((len(X), 40), 0.1)]),
    "far and tiny": lambda: changed(lambda X: X * np.tile([5, 1e-5], 5) + [101325, 0] * 5),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_keeps_up_with_logistic_regression(kind):
    X, y = KINDS[kind]()
    assert accuracy(Perceptron(), X, y) >= accuracy(logistic(), X, y) - 0.015


@pytest.mark.parametrize("rows", [600, 600_000])
def test_rows_sorted_by_class_train_as_well(rows):
    X, y = clusters(rows, 6)
    order = y.argsort(kind="stable")
    mixed, ordered = Perceptron().fit(X, y), Perceptron().fit(X[order], y[order])
    assert ordered.score(X, y) == pytest.approx(mixed.score(X, y), abs=0.01)


@pytest.mark.parametrize("scale", [1e-35, 1, 1e35])
def test_one_row_per_class_is_enough(scale):
    X = np.array([[0, 5], [1, 5], [2, 5], [3, 5]]) * scale
    for rows in 2, 3, 4:
        assert Perceptron().fit(X[:rows], range(rows)).score(X[:rows], range(rows)) == 1


def test_the_clean_sets():
    scores = [accuracy(Perceptron(), *read(data_path("clean"), name)) for name in CLEAN]
    assert np.mean(scores) >= 0.901
