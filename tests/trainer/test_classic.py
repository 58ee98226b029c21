"""The experiments in examples/classic_experiments.py, and Novikoff's theorem."""

import numpy as np
import pytest

from examples import classic_experiments as classic
from perceptc import Perceptron, blobs


@pytest.mark.parametrize("dimensions", [2, 5])
def test_separable_data_converges(dimensions):
    clf = classic.separable(dimensions)
    assert clf.converged_ and clf.mistakes_[-1] == 0 and all(clf.mistakes_[:-1])
    assert sum(clf.mistakes_) <= clf.mistake_bound_


@pytest.mark.parametrize("seed", range(5))
def test_noisy_data_oscillates_unless_steps_are_small_and_whole(seed):
    for batch_size in 1, 10:
        clf = classic.noisy(batch_size, seed=seed)
        assert not clf.converged_ and clf.n_epochs_ == 100 and clf.mistake_bound_ is None
        assert classic.swing(clf) >= 6
    settled = classic.noisy(200, 0.0005, seed)
    assert classic.swing(settled) <= 3
    assert settled.loss_[-1] < settled.loss_[0] and settled.mistakes_[-1] < 50


def test_whole_batches_with_a_margin_settle_for_good():
    options = {"batch_size": 200, "learning_rate": 0.1, "margin": 0.2}
    clf = Perceptron("perceptron", epochs=5000, **options).fit(*blobs(200, noise=1))
    assert np.ptp(clf.mistakes_[500:]) <= 2 and np.ptp(clf.loss_[500:]) < 1e-3


def test_xor_fails():
    clf = classic.xor()
    assert not clf.converged_ and clf.n_epochs_ == 1000 and min(clf.mistakes_) > 0


def test_the_script_runs(capsys):
    classic.main()
    assert len(capsys.readouterr().out.splitlines()) == 6


@pytest.mark.parametrize("seed", range(60))
def test_novikoff(seed):
    """The mistakes stay within the bound of a planted separator, and of the one that was found."""
    rng = np.random.default_rng(seed)
    features, classes = rng.integers(1, 20), rng.choice([2, 2, 3, 5])
    rows = np.c_[rng.normal(size=(400, features)), np.ones(400)].astype(np.float32)
    planted = rng.normal(size=(classes, features + 1)) * np.r_[np.ones(features), 0]

    def leads(weights, y):
        if len(weights) == 1:
            return (2 * y - 1) * (rows @ weights[0])
        scores = rows @ weights.T
        own = np.arange(len(weights)) == y[:, None]
        return scores[own] - np.where(own, -np.inf, scores).max(axis=1)

    rows = rows[leads(planted, (rows @ planted.T).argmax(axis=1)) > 0.1]
    present, y = np.unique((rows @ planted.T).argmax(axis=1), return_inverse=True)
    planted = planted[present] if len(present) > 2 else np.diff(planted[present], axis=0)
    clf = Perceptron("perceptron", epochs=100_000, standardize=False, random_state=seed)
    clf.fit(rows[:, :-1], y)

    found = np.c_[clf.coef_, clf.intercept_]
    radius = np.linalg.norm(rows, axis=1).max()
    margins = [leads(w, y).min() / np.linalg.norm(w) for w in (planted, found)]
    bounds = [min(len(found), 2) * (radius / margin) ** 2 for margin in margins]
    assert clf.converged_ and sum(clf.mistakes_) <= min(bounds)
    assert (clf.radius_, clf.margin_) == pytest.approx((radius, margins[1]), rel=1e-4, abs=1e-5)
    assert clf.mistake_bound_ == pytest.approx(bounds[1], rel=0.02)
