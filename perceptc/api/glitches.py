"""Tames a reading such as -9999 that inflates a feature's spread until its real changes vanish."""

from dataclasses import replace

import numpy as np

from perceptc.data.dataset import Dataset
from perceptc.model.statistics import describe

_INFLATION = 10
_FEWEST_VALUES = 10  # With fewer, the column is a code or a tally, and its extreme is no stranger.


def without_glitches(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """Move an extreme value that makes nearly all of a column's spread to just past the others.

    It stays the column's extreme, so it still tells a class apart if it is a sensor's signal.
    """
    X, notes = dataset.X, []
    for position, feature in enumerate(describe(X, dataset.names)):
        near, far = sorted((feature.low, feature.high), key=lambda end: abs(end - feature.mean))
        if abs(near - feature.mean) >= feature.spread / 2:  # The common case needs no look at rows.
            continue
        column = X[:, position]
        rest = column[(column != far) & ~np.isnan(column)]
        spread = rest.std(dtype=np.float64)
        if spread * _INFLATION < feature.spread and len(np.unique(rest)) >= _FEWEST_VALUES:
            step = np.ceil(spread) if feature.whole else spread
            tamed = np.clip(far, rest.min() - step, rest.max() + step)
            X = X.copy() if X is dataset.X else X
            X[column == far, position] = tamed
            notes.append(
                f"In {feature.name!r}, the reading {far:g} would drown the rest, so it was taken "
                f"as {tamed:g}. If it stands for a missing one, empty those cells."
            )
    return replace(dataset, X=X), notes
