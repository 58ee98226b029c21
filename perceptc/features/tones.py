"""Finds the few narrow bands, if any, that tell classes apart where the other features cannot."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.evaluation.splitting import Splitter, sample, take
from perceptc.model.window import PERIODS, Band, Indices, Measure
from perceptc.trainer.estimator import Perceptron

Rows = NDArray[np.float32]
QUALITY = 8
_PER_OCTAVE = 6
_MOST = 12
_LEAST_GAIN = 4  # Mistakes. Fewer could vanish by chance.
_SEARCHED_READINGS = 1 << 20  # The search takes about this many, but 200 to 2,000 windows.


def find(samples: Dataset, windows: Dataset, rows: Indices, seed: int) -> list[Measure]:
    """Try a bank of narrow bands on every channel, in a sample of the windows not held out."""
    window = windows.window
    assert window is not None
    most = min(max(_SEARCHED_READINGS // (window.length * len(window.channels)), 200), 2000)
    rows = rows[sample(take(windows, rows), most)]
    some = take(windows, rows)
    octaves = math.log2(min(window.length / 2, PERIODS[1]) / PERIODS[0])
    periods = PERIODS[0] * 2 ** np.arange(0, octaves, 1 / _PER_OCTAVE)
    bands = [Band.around(period, QUALITY) for period in periods]
    bank = tuple(Measure("band", j, band) for j in range(len(window.channels)) for band in bands)
    begins = window.begins(len(samples.X), samples.starts)[rows]
    readings = samples.X[np.add.outer(begins, np.arange(window.length)).ravel()]
    levels = replace(window, hop=window.length, measures=bank).features(readings)
    table = replace(some, X=np.hstack([windows.X[rows], levels]))
    return [bank[j] for j in _choose(table, len(window.measures), seed)]


def _choose(table: Dataset, known: int, seed: int) -> list[int]:
    """Of the columns after the `known` ones, those to add: none unless they halve the mistakes."""
    splits = [(take(table, a), take(table, b)) for a, b in Splitter(table, seed).folds(4)]

    def mistakes(added: list[int]) -> int:
        columns = [*range(known), *(known + j for j in added)]
        wrong = 0
        for kept, held in splits:
            fitted = Perceptron().fit(kept.X[:, columns], np.asarray(kept.y))
            wrong += int(np.sum(fitted.predict(held.X[:, columns]) != held.y))
        return wrong

    least_gain = max(_LEAST_GAIN, len(table.X) // 100)
    if (plain := mistakes([])) < least_gain:
        return []
    order = _best_first(table.X[:, :known], table.X[:, known:], np.asarray(table.y))
    gains = np.array([0, *(plain - mistakes(order[: n + 1]) for n in range(len(order)))])
    if gains.max() < max(plain / 2, least_gain):
        return []
    return order[: np.argmax(gains >= 0.95 * gains.max())]


def _best_first(X: Rows, bank: Rows, y: Indices) -> list[int]:
    """Forward selection: each column explains most of what least squares has left of the labels."""
    targets = (y[:, None] == np.unique(y)).astype(np.float64)
    known = np.column_stack([np.ones(len(X)), X])
    rest = bank - known @ np.linalg.lstsq(known, bank)[0]
    order = []
    for _ in range(min(2 * targets.shape[1], _MOST, bank.shape[1])):
        sizes = (rest**2).sum(axis=0) + len(rest)  # Levels are whole, so less than 1 is noise.
        order.append(best := int(np.argmax(((targets.T @ rest) ** 2).sum(axis=0) / sizes)))
        rest -= np.outer(rest[:, best], rest[:, best] @ rest / sizes[best])
    return list(dict.fromkeys(order))
