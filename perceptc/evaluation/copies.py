"""Finds the rows that are copies of each other."""

import numpy as np
from numpy.typing import NDArray

_COMMON = 10


def find_copies(X: NDArray[np.float32], classes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the rows so that copies, and only they, share a number.

    Equal rows are no copies where new data will hold them as well, because a model that
    remembers them is then right to. That is so for a row that makes up a quarter of its class,
    such as a sensor at rest, and where the columns have so few values that rows must repeat.
    """
    factors = np.random.default_rng(0).integers(1 << 63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    bits = (X + np.float32(0)).view(np.uint32)  # Adding 0 turns -0 into 0.
    _, copies, counts = np.unique(
        np.einsum("ij,j->i", bits, factors), return_inverse=True, return_counts=True
    )
    own = np.arange(len(X))
    if len(counts) == len(X) or _must_repeat(X):
        return own
    common = counts[copies] >= np.maximum(np.bincount(classes)[classes] / 4, _COMMON)
    return np.where(common, len(X) + own, copies)


def _must_repeat(X: NDArray[np.float32]) -> bool:
    """Whether there are five rows for each combination of the columns' values."""
    combinations = 1
    for column in X.T:
        combinations *= len(np.unique_counts(column.view(np.uint32)).values)
        if 5 * combinations > len(X):
            return False
    return True
