"""Finds a reading such as -9999 that inflates a feature's spread until its real changes vanish."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from perceptc.model.features import Feature

_INFLATION = 10
_FEWEST_VALUES = 10  # With fewer, the column is a code or a tally, and its extreme is no stranger.


def glitch_notes(X: NDArray[np.float32], features: Sequence[Feature]) -> Iterator[str]:
    """A sentence for each column in which one extreme value makes nearly all of the spread."""
    for column, feature in zip(X.T, features, strict=True):
        near, far = sorted((feature.low, feature.high), key=lambda end: abs(end - feature.mean))
        if abs(near - feature.mean) >= feature.spread / 2:  # The common case needs no look at rows.
            continue
        rest = column[(column != far) & ~np.isnan(column)]
        drowned = rest.std(dtype=np.float64) * _INFLATION < feature.spread
        if drowned and len(np.unique(rest)) >= _FEWEST_VALUES:
            yield (
                f"In {feature.name!r}, the reading {far:g} lies so far from the rest that it "
                "drowns them. If it is a glitch, or stands for a missing one, empty those cells."
            )
