"""Seeded splits of a data set's rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError


def stratified_split(
    y: ArrayLike, fraction: float, seed: int = 0
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows to train on and the rows to test on, each in rising order.

    `fraction` of each class is held out: at least one row, but never the class's last.
    """
    if not 0 < fraction < 1:
        raise InputError(f"The share to hold out must be between 0 and 1, not {fraction}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    labels = np.asarray(y)
    random = np.random.default_rng(seed)
    held = np.zeros(len(labels), bool)
    for label in np.unique_counts(labels).values:  # Plain `unique` would import numpy.ma.
        rows = np.flatnonzero(labels == label)
        count = min(max(1, round(fraction * len(rows))), len(rows) - 1)
        held[random.choice(rows, count, replace=False, shuffle=False)] = True
    return np.flatnonzero(~held), np.flatnonzero(held)
