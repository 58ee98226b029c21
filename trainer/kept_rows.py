"""The bounded sample of its training rows that an estimator keeps, for rounding and calibrating."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptc.model.sampling import sample_rows

_READINGS = 1 << 17  # The size of the sample,
_FEWEST_ROWS = 1000  # unless that is fewer rows than this.
_ROWS_OF_A_CLASS = 200  # A rare class keeps up to this many rows.
_BLOCK = 1 << 16  # Labels that are counted at once, since numpy copies them to count.


class KeptRows(NamedTuple):
    """Rare classes have more than their share of these rows."""

    X: NDArray[np.float32]
    targets: NDArray[Any]
    """Class indices, or values."""
    weights: NDArray[np.float32]
    class_sizes: NDArray[np.intp]
    """Among all the training rows. Empty for a regression."""

    @classmethod
    def of(
        cls, X: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any] | None, classes: int
    ) -> "KeptRows":
        sizes = np.zeros(classes, np.intp)
        for start in range(0, len(X) if classes else 0, _BLOCK):
            sizes += np.bincount(targets[start : start + _BLOCK], minlength=classes)
        return _thinned(X, targets, weights, sizes)

    def joined(self, other: "KeptRows") -> "KeptRows":
        X, targets, weights = map(np.concatenate, zip(self[:3], other[:3], strict=True))
        return _thinned(X, targets, weights, self.class_sizes + other.class_sizes)


def _thinned(
    X: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any] | None, sizes: NDArray[np.intp]
) -> KeptRows:
    most = max(_READINGS // X.shape[1], _FEWEST_ROWS)
    kept = sample_rows(len(X), most)
    if len(sizes) and len(kept) < len(X):
        least = min(max(most // (2 * len(sizes)), 10), _ROWS_OF_A_CLASS)
        if (np.bincount(targets[kept], minlength=len(sizes)) < np.minimum(sizes, least)).any():
            kept = sample_rows(len(X), most, targets, least)
    own = np.ones(len(kept), np.float32) if weights is None else weights[kept]
    return KeptRows(np.asarray(X.take(kept, axis=0)), targets[kept], own, sizes)
