"""Each rule and option against a textbook version of it."""

from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest

from perceptc import InputError, Perceptron, blobs
from perceptc.trainer.choices import MULTICLASS, RULES


def weights_of(clf):
    return np.c_[clf.coef_, clf.intercept_]


def textbook(X, y, weight, rule, multiclass, epochs, rate, margin, batch):
    """Return the weights. Whole readings and steps of a power of two keep the sums exact."""
    rows, classes = np.c_[X, np.ones(len(X))], y.max() + 1
    joint = multiclass == "joint" and classes > 2 and rule != "delta"
    if multiclass == "ovo" or classes == 2:
        targets = np.array(
            [(y == b) * 1 - (y == a) for a, b in list(combinations(range(classes), 2))]
        ).T
    else:
        targets = np.where(y[:, None] == np.arange(classes), 1, -1)
    margin *= np.square(rows).sum(axis=1).mean() * weight.mean()
    w, trail = np.zeros((targets.shape[1], rows.shape[1])), []
    for _ in range(epochs):
        for start in range(0, len(rows), batch):
            change = np.zeros_like(w)
            for i in range(start, min(start + batch, len(rows))):
                scores, target = w @ rows[i], targets[i]
                if joint:
                    rival = np.where(target > 0, -np.inf, scores).argmax()
                    steps = (target > 0) * 1 - (np.arange(classes) == rival)
                    steps *= steps @ scores <= margin
                elif rule == "delta":
                    steps = abs(target) * (target - scores)
                else:
                    steps = target * (target * scores <= margin)
                change += np.outer(weight[i] * steps, rows[i])
            w = w + rate / batch * change
            trail.append(w)
    return np.mean(trail, axis=0) if rule == "averaged" else w


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("multiclass", MULTICLASS)
@pytest.mark.parametrize("rule", ["perceptron", "averaged", "delta"])
def test_rules_follow_the_textbook(rule, multiclass, seed):
    rng = np.random.default_rng(seed)
    features = [1, 4, 7, 8, 15, 16, 17, 31, 32, 33, 70, 130][seed]
    X, y = rng.integers(-4, 5, (70, features)), rng.permutation(70) % rng.choice([2, 3, 5])
    weight = rng.integers(1, 4, 70) if seed % 2 else np.ones(70)
    rate, margin = (2**-12, 0) if rule == "delta" else (0.5, rng.choice([0, 0.37]))
    batch = rng.choice([1, 1, 4, 64])
    options = {"learning_rate": rate, "margin": margin, "batch_size": batch, "epochs": 4}
    clf = Perceptron(rule, multiclass=multiclass, shuffle=False, standardize=False, **options)
    clf.fit(X, y, weight if seed % 2 else None)
    expected = textbook(X, y, weight, rule, multiclass, 4, rate, margin, batch)
    np.testing.assert_allclose(weights_of(clf), expected, rtol=1e-5, atol=1e-5)


def test_whole_readings_give_exactly_the_weights_and_scores_of_the_plain_rule():
    rng = np.random.default_rng(0)
    X, y = rng.integers(-300, 900, (23, 3)), rng.permutation(23) % 2
    clf = Perceptron("perceptron", epochs=4, shuffle=False, standardize=False).fit(X, y)
    expected = textbook(X, y, np.ones(23), "perceptron", "joint", 4, 1, 0, 1)
    np.testing.assert_array_equal(weights_of(clf), expected)
    scores = X @ expected[0, :-1] + expected[0, -1]
    np.testing.assert_array_equal(clf.decision_function(X), scores)
    np.testing.assert_allclose(clf.model_.decision_function(X), scores, rtol=0, atol=1e-8)


@pytest.mark.parametrize("rule", ["perceptron", "averaged", "delta"])
def test_history_counts_each_row_when_its_turn_comes(rule):
    X, y = blobs(50, noise=1)
    rows, sign = np.c_[X, np.ones(50)], 2 * y - 1
    margin = 0.5 * np.square(rows).sum(axis=1).mean() if rule == "averaged" else 0
    w, leads = np.zeros(3), []
    for row in np.tile(rows * sign[:, None], (3, 1)):
        leads.append(w @ row)
        w += 0.125 * row * (1 - leads[-1] if rule == "delta" else leads[-1] <= margin)
    leads = np.reshape(leads, (3, 50))
    loss = (
        (1 - leads) ** 2 / 2 if rule == "delta" else np.maximum(margin - leads, 0) / (margin or 1)
    )
    clf = Perceptron(rule, epochs=3, learning_rate=0.125, shuffle=False, standardize=False)
    clf.set_params(margin=0.5 if margin else None).fit(X, y)
    assert clf.mistakes_ == tuple((leads <= 0).sum(axis=1))
    assert clf.loss_ == pytest.approx(loss.mean(axis=1), rel=1e-4)


@pytest.mark.parametrize("features", [1, 7, 8, 15, 16, 40, 63, 64, 200])
@pytest.mark.parametrize("rows", [3, 1500])
def test_the_shortcut_for_two_classes_changes_nothing(rows, features):
    """The pocket rule makes Rosenblatt's updates, but by the general path."""
    rng = np.random.default_rng(features)
    data = rng.normal(size=(rows, features)), np.arange(rows) % 2, rng.uniform(0.5, 2, rows)
    short, general = (Perceptron(rule, epochs=3).fit(*data) for rule in ("perceptron", "pocket"))
    assert short.mistakes_ == general.mistakes_ and short.loss_ == pytest.approx(
        general.loss_, 1e-4
    )


@pytest.mark.parametrize(("rows", "features"), [(300, 3), (600_000, 2), (66_000, 17), (3000, 700)])
@pytest.mark.parametrize("shuffle", [False, True])
def test_an_epoch_visits_each_row_once_standardised(rows, features, shuffle):
    """From zero weights every row is a mistake, so one whole batch gives the mean of y * x."""
    X, y = blobs(rows, noise=1, dimensions=features)
    X[::7, 0] = np.nan
    X = X * 5 + 101325
    spread = np.nanstd(X, axis=0, dtype=float)
    standard = np.nan_to_num((X - np.nanmean(X, axis=0, dtype=float)) / spread)
    clf = Perceptron("perceptron", epochs=1, batch_size=10**9, shuffle=shuffle).fit(X, y)
    assert clf.mistakes_ == (rows,)
    np.testing.assert_allclose(clf.coef_[0] * spread, (2 * y - 1) @ standard / rows, atol=3e-3)


def test_every_order_is_equally_likely():
    """The delta rule on three rows has a different loss for each of their six orders."""
    X, y = [[1, 2], [4, 1], [2, 9]], [0, 1, 1]
    ends = [Perceptron("delta", epochs=1, random_state=n).fit(X, y).loss_[0] for n in range(1200)]
    counts = np.unique(ends, return_counts=True)[1]
    assert len(counts) == 6 and counts.min() > 155 and counts.max() < 245


@pytest.mark.parametrize("multiclass", MULTICLASS)
@pytest.mark.parametrize("seed", range(3))
def test_the_pocket_is_never_worse_than_an_epoch_of_the_plain_rule(seed, multiclass):
    X, y = blobs(300, noise=1, seed=seed)
    y = y + (X[:, 0] > X[:, 1] + 1) * (2 - y) * (seed > 0)

    def accuracy(rule, epochs):
        return Perceptron(rule, epochs=epochs, multiclass=multiclass).fit(X, y).score(X, y)

    plain = [accuracy("perceptron", epochs) for epochs in range(1, 15)]
    assert accuracy("pocket", 14) >= max(plain) > min(plain)


def test_the_pocket_keeps_weights_from_inside_an_epoch():
    X, y = np.tile([[-1], [1]], (50, 1)), np.arange(100) % 2
    y[-6:] ^= 1
    plain, pocket = (Perceptron(r, epochs=3, shuffle=False) for r in ("perceptron", "pocket"))
    assert plain.fit(X, y).score(X, y) <= 0.5 and pocket.fit(X, y).score(X, y) == 0.94


@pytest.mark.parametrize("batch_size", [1, 10, 1000])
def test_delta_nears_least_squares(batch_size):
    X, y = blobs(1000, noise=1, dimensions=3)
    best = np.linalg.lstsq(np.c_[X, np.ones(1000)], 2 * y - 1)[0]
    clf = Perceptron("delta", batch_size=batch_size).fit(X, y)
    np.testing.assert_allclose(weights_of(clf)[0], best, atol=0.12)


@pytest.mark.parametrize("seed", range(30))
def test_delta_is_stable_by_default(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((200, rng.choice([1, 30, 300]))) + rng.choice([0, 1e5])
    X += rng.choice([0, 1e4]) * rng.normal(size=(200, 1))
    options = {"batch_size": rng.choice([1, 7, 200]), "init": rng.choice(["zeros", "random"])}
    clf = Perceptron("delta", standardize=bool(seed % 2), **options)
    clf.fit(X, rng.integers(3, size=200), rng.exponential(50, 200) if seed % 3 else None)
    assert np.isfinite(clf.coef_).all() and clf.loss_[-1] < 1.5 * clf.loss_[0]


@pytest.mark.parametrize(("learning_rate", "epochs"), [(1.5, 1), (10, 30), (1e30, 30)])
def test_divergence_is_an_error_and_leaves_the_last_model(learning_rate, epochs):
    X, y = blobs(noise=1)
    clf = Perceptron("delta").fit(X, y)
    before = clf.coef_, clf.n_epochs_
    for train in clf.fit, clf.partial_fit:
        with pytest.raises(InputError, match="diverged"):
            clf.set_params(learning_rate=learning_rate, epochs=epochs)
            train(X, y)
    assert (clf.coef_ == before[0]).all() and clf.n_epochs_ == before[1]
    assert clf.set_params(learning_rate=None).partial_fit(X, y).score(X, y) > 0.75


def test_a_random_start_is_small_and_seeded():
    X, y = blobs(dimensions=50)
    options = {"init": "random", "learning_rate": 1e-20, "epochs": 1, "standardize": False}
    a, b, c = (Perceptron(random_state=n, **options).fit(X, y).coef_ for n in (1, 1, 2))
    assert (a == b).all() and (a != c).all() and -0.01 <= a.min() < -0.005 < 0.005 < a.max() <= 0.01


def test_early_stopping():
    X, y = blobs(500, noise=1)
    assert Perceptron(epochs=10**12).fit(X, y).n_epochs_ < 200
    assert Perceptron(epochs=300, early_stopping=False).fit(X, y).n_epochs_ == 300
    assert Perceptron("perceptron", epochs=3000).fit(X, y).n_epochs_ == 3000
    assert Perceptron("perceptron", epochs=3000, early_stopping=True).fit(X, y).n_epochs_ < 200
    assert Perceptron().fit(*blobs(300_000, noise=1)).n_epochs_ <= 5
    X, _ = blobs(1_000_000)
    tight = Perceptron().fit(X, X[:, 0] > X[:, 1])  # Its loss would go on falling for ever.
    assert tight.n_epochs_ == 10 and tight.score(X, X[:, 0] > X[:, 1]) > 0.999


def test_balanced_weights_find_a_rare_fault():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(5000) < 50, "fault", "fine")
    X = rng.normal(size=(5000, 3)) + 1.2 * (y == "fault")[:, None]
    plain, balanced, by_hand = (
        Perceptron(class_weight=w).fit(X, y)
        for w in (None, "balanced", {"fault": 50, "fine": 50 / 99})
    )
    assert plain.score(X[:50], y[:50]) < 0.2
    assert balanced.score(X[:50], y[:50]) > 0.75 and balanced.score(X, y) > 0.75
    assert (balanced.coef_ == by_hand.coef_).all()


def test_sample_weights_are_relative_and_zero_leaves_a_row_out():
    X, y = blobs(noise=1)
    options = {"shuffle": False, "standardize": False, "epochs": 5}
    kept = np.arange(200) % 3 > 0
    masked = Perceptron("perceptron", **options).fit(X, y, kept)
    fewer = Perceptron("perceptron", **options).fit(X[kept], y[kept])
    assert masked.mistakes_ == fewer.mistakes_ and (masked.coef_ == fewer.coef_).all()
    heavy = Perceptron().fit(X, y, np.full(200, 1024))
    np.testing.assert_allclose(heavy.coef_, 1024 * Perceptron().fit(X, y).coef_)


@pytest.mark.parametrize("rule", RULES)
def test_partial_fit_goes_on_as_fit_would(rule):
    X, y = blobs(noise=1)
    stepwise = Perceptron(rule)
    for _ in range(5):
        stepwise.partial_fit(X, y)
    whole = Perceptron(rule, epochs=5).fit(X, y)
    assert stepwise.mistakes_ == whole.mistakes_
    np.testing.assert_allclose(weights_of(stepwise), weights_of(whole), rtol=1e-5)


@pytest.mark.parametrize("size", [1, 100])
def test_partial_fit_learns_a_stream_and_its_statistics(size):
    X, y = blobs(600, noise=0.3)
    X = X * [5, 1e-5] + [101325, 0]
    clf = Perceptron()
    for start in range(0, 600, size):
        clf.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1])
    assert clf.score(X, y) > 0.98 and clf.model_.agreement["int16"] > 0.99
    for streamed, whole in zip(
        *(c.model_.features for c in (clf, Perceptron().fit(X, y))), strict=True
    ):
        assert astuple(streamed)[:7] == pytest.approx(astuple(whole)[:7])
