"""What a threshold on the confidence buys, and whether the confidence can be believed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PERCENTS = (0, 50, 60, 70, 80, 90, 95, 99)
_BINS = 10


@dataclass(frozen=True)
class Threshold:
    """What happens if only answers of at least this `confidence` are acted on."""

    confidence: float
    answered: float
    """The share of all rows that is acted on."""
    accuracy: float | None
    """Among those rows. None if there are none."""


def thresholds(
    percent: NDArray[np.uint8], right: NDArray[np.bool_], rows: int, at: tuple[int, ...] = PERCENTS
) -> tuple[Threshold, ...]:
    """From the confidence of each answer to some of `rows` rows, and whether it was right."""
    kept, hits = (np.bincount(percent, each, 101)[::-1].cumsum()[::-1] for each in (None, right))
    return tuple(
        Threshold(p / 100, float(kept[p] / rows), float(hits[p] / kept[p]) if kept[p] else None)
        for p in at
    )


def calibration_error(percent: NDArray[np.uint8], right: NDArray[np.bool_]) -> float | None:
    """The mean distance between confidence and accuracy, over ten equal ranges of confidence."""
    bins = np.minimum(percent.astype(np.intp) * _BINS // 100, _BINS - 1)
    excess = np.bincount(bins, percent / 100 - right)
    return float(np.abs(excess).sum() / len(percent)) if len(percent) else None
