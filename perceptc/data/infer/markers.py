"""Notices a reading such as -9999, which a logger writes where it has none."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from perceptc.data.spelling import quoted
from perceptc.errors import InputError, option
from perceptc.model.sampling import sample_rows
from perceptc.model.statistics import describe

_FAR = 3  # A suspect lies this many ranges of the other readings away from them.
_FEWEST_VALUES = 4  # With fewer besides, the column is a code or a switch.


def check_extremes(
    X: NDArray[np.float32], names: dict[int, str], y: NDArray[np.intp] | None
) -> None:
    """Ask about an extreme value that repeats and drowns one of the columns in `names`."""
    sample, features = X[sample_rows(len(X), 500)], describe(X, [""] * X.shape[1])
    for at, name in names.items():
        values = np.unique_counts(sample[~np.isnan(sample[:, at]), at]).values
        core = np.sort(values)[2:-2].astype(float)
        reach = max(features[at].high - core[-1], core[0] - features[at].low) if len(core) else 0
        if len(values) > _FEWEST_VALUES and reach > _FAR * np.ptp(core):
            for suspect in _suspects(X[:, at]):
                _ask_about(suspect, X[:, at] == suspect, name, y)


def _suspects(column: NDArray[np.float32]) -> list[float]:
    """Of up to two values at each end, those that repeat and more than double the variance."""
    values, counts = np.unique(column[~np.isnan(column)].astype(float), return_counts=True)
    for below, above in sorted(product(range(3), repeat=2), key=sum, reverse=True):
        inner = slice(below, len(values) - above)
        rest, ends = values[inner], np.r_[:below, inner.stop : len(values)]
        if len(rest) < _FEWEST_VALUES:
            continue
        distances = np.maximum(rest[0] - values[ends], values[ends] - rest[-1])
        if (distances > _FAR * np.ptp(rest)).all():
            variance = np.cov(rest, fweights=counts[inner])
            drowns = counts[ends] * distances**2 > counts.sum() * variance
            return list(values[ends][drowns & (counts[ends] > 1) & (values[ends] != 0)].tolist())
    return []


def _ask_about(
    value: float, rows: NDArray[np.bool_], name: str, y: NDArray[np.intp] | None
) -> None:
    count = int(np.count_nonzero(rows))
    if y is not None and np.count_nonzero(np.isin(y, y[rows])) == count:
        return  # It is the reading of whole classes, as 0 is of a motor that is off.
    spelt = (
        int(value) if value.is_integer() and abs(value) < 1e15 else float(str(np.float32(value)))
    )
    raise InputError(
        f"Column {quoted(name)} has {spelt} in {count:,} rows, so far from its other readings that "
        f"it would drown them. If it stands for a missing value, give {option('missing', spelt)}. "
        f"If it was measured, give {option('keep', name)}."
    )
