"""Seeded splits of a data set's rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.data.dataset import Dataset
from perceptc.errors import InputError


def split_rows(
    dataset: Dataset, fraction: float, seed: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Split class by class, and keep each recording whole if every class has several."""
    y = np.zeros(len(dataset.X), np.intp) if dataset.y is None else dataset.y
    groups = dataset.groups
    if (
        groups is None
        or np.bincount(np.unique(groups * (y.max() + 1) + y) % (y.max() + 1)).min() < 2
    ):
        groups = np.arange(len(y))
    _, first, units = np.unique(groups, return_index=True, return_inverse=True)
    strata = y[first]
    strata[units[strata[units] != y]] = -1  # Recordings of several classes are split together.
    held = np.isin(units, stratified_split(strata, fraction, seed)[1])
    if not held.any():
        raise InputError("No class has a second row, so there is nothing to hold out.")
    return np.flatnonzero(~held), np.flatnonzero(held)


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
