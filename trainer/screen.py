"""Picks the largest of many scores in float32, for the rows where rounding cannot change it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.model.trained import Layer

_BLOCK = 1 << 16  # Readings or scores at a time, which stay in the CPU's cache.
_TINY = 1e-30  # Covers whatever float32 underflows.


@np.errstate(all="ignore")
def screen(X: NDArray[Any], layer: Layer) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each row's class index, and the rows for which it is in doubt."""
    classes, features = layer.weights.shape
    weights, bias = layer.weights.astype(np.float32), layer.bias.astype(np.float32)[:, None]
    # The worst that rounding, in any order of adding, can do to the gap between two scores.
    error = (features + 4) * 2.0**-23
    reach, least = np.abs(weights).max(axis=0) + _TINY, np.abs(bias).max() + _TINY
    tally = np.array([np.arange(classes), np.ones(classes)], np.float32)
    labels, sure = np.empty(len(X), np.intp), np.empty(len(X), bool)
    step = max(_BLOCK // max(classes, features), 256)
    for start in range(0, len(X), step):
        rows = X[start : start + step].astype(np.float32, copy=False)
        scores = weights @ rows.T
        scores += bias
        floor = scores.max(axis=0) - error * (np.abs(rows) @ reach + least)
        index, contenders = tally @ np.greater_equal(scores, floor, out=scores)
        labels[start : start + step], sure[start : start + step] = index, contenders == 1
    return labels, np.flatnonzero(~sure)
