"""Per-feature statistics of a table, in one compiled pass."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from perceptc.errors import InputError
from perceptc.model._columns import add_rows
from perceptc.model.features import Feature


def describe(X: ArrayLike, names: Sequence[str]) -> tuple[Feature, ...]:
    """Describe each column of `X`, taken as float32. NaN is a gap."""
    rows = np.ascontiguousarray(X, dtype=np.float32)
    sums = np.zeros((6, rows.shape[1]))
    sums[3], sums[4] = np.inf, -np.inf
    add_rows(rows, sums)
    sums[:, sums[0] == 0] = 0
    if not np.isfinite(sums).all():
        raise InputError("A reading is infinite or too large for float32. Use NaN for a gap.")
    return tuple(
        Feature(name, mean, (squares / max(n, 1)) ** 0.5, low, high, not fractions, n < len(rows))
        for name, (n, mean, squares, low, high, fractions) in zip(
            names, sums.T.tolist(), strict=True
        )
    )
