"""Parts of a labelled data set: a bounded sample, a hold-out, and cross-validation folds.

The rows of a group always stay together, so that nothing is tested on its own near-copies.
Rows of the group -1, which are windows that overlap two groups, go to neither side.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.data.split import stratified_split

Split = tuple[Dataset, Dataset]
"""Rows to train on, and rows to test on."""
_FEWEST_HELD = 5  # The accuracy on fewer rows says nothing about a model.


def sample(dataset: Dataset, most: int, seed: int = 0) -> Dataset:
    """About `most` rows, with the classes in their proportions, or all if there are no more."""
    assert dataset.y is not None
    if len(dataset.y) <= most:
        return dataset
    return _take(dataset, stratified_split(dataset.y, most / len(dataset.y), seed)[1])


def hold_out(dataset: Dataset, fraction: float, seed: int) -> Split | None:
    """Hold out a share of each class. Return None if there is too little to do that."""
    dataset = _separable(dataset)
    units, strata = _units(dataset)
    held = np.isin(units, stratified_split(strata, fraction, seed)[1])
    return _split(dataset, held) if held.sum() >= _FEWEST_HELD else None


def folds(dataset: Dataset, count: int, seed: int) -> list[Split]:
    """Up to `count` splits, whose test rows do not overlap."""
    dataset = _separable(dataset)
    units, strata = _units(dataset)
    order = np.lexsort([np.random.default_rng(seed).random(len(strata)), strata])
    fold = (order.argsort() % count)[units]
    return [split for number in range(count) if (split := _split(dataset, fold == number))]


def _separable(dataset: Dataset) -> Dataset:
    if dataset.groups is None or dataset.groups.min() >= 0:
        return dataset
    return _take(dataset, np.flatnonzero(dataset.groups >= 0))


def _units(dataset: Dataset) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number what is dealt out whole, groups or else rows, and give each one's stratum."""
    assert dataset.y is not None
    if dataset.groups is None:
        return np.arange(len(dataset.y)), dataset.y
    _, first, units = np.unique(dataset.groups, return_index=True, return_inverse=True)
    strata = dataset.y[first]
    mixed = units[strata[units] != dataset.y]
    strata[mixed] = -1  # Groups that hold several classes, such as subjects, are one stratum.
    return units, strata


def _split(dataset: Dataset, held: NDArray[np.bool_]) -> Split | None:
    assert dataset.y is not None
    if not held.any() or np.count_nonzero(np.bincount(dataset.y[~held])) < 2:
        return None
    train, test = _take(dataset, np.flatnonzero(~held)), _take(dataset, np.flatnonzero(held))
    # The model of all rows takes a gap for the mean. So must this one, though it may see no gap.
    for column in np.flatnonzero(np.isnan(test.X).any(axis=0)):
        known = train.X[~np.isnan(train.X[:, column]), column]
        test.X[np.isnan(test.X[:, column]), column] = known.mean(dtype=float) if len(known) else 0
    return train, test


def _take(dataset: Dataset, rows: NDArray[np.intp]) -> Dataset:
    X, y, groups, weights = dataset.X, dataset.y, dataset.groups, dataset.weights
    return replace(
        dataset,
        X=X[rows],
        y=None if y is None else y[rows],
        groups=None if groups is None else groups[rows],
        weights=None if weights is None else weights[rows],
        notes=(),
    )
