"""95% intervals for figures that are measured on test rows.

The rows of one unit, such as a recording, tend to be right or wrong together. So the spread is
taken between units, as for a cluster sample in a survey.
"""

from dataclasses import dataclass
from math import exp, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]
_Z = 1.96


@dataclass(frozen=True, eq=False)
class Tested:
    """Some rows of a data set and the answers that they got. A row is there once in each repeat."""

    rows: NDArray[np.intp]
    answers: NDArray[Any]
    """Indices of classes, of which a negative one is no answer; or estimates, with NaN for none."""
    units: NDArray[np.intp]
    """A unit has another number in each repeat."""
    repeats: int = 1
    refitted: bool = False
    novelty: NDArray[Any] | None = None


def share_interval(
    right: NDArray[np.bool_], weights: NDArray[np.float64], n_classes: int, tested: Tested
) -> Interval:
    """Wilson's interval, for as many independent rows as would give the units' variance."""
    sizes, sums = _by_unit(tested.units, weights, weights * right)
    share = float(sums.sum() / sizes.sum())
    # Six recordings without a mistake do not show that no recording fails. Add one that half does.
    sizes = np.append(sizes, np.full(tested.repeats, sizes.mean()))
    sums = np.append(sums, sizes[len(sums) :] / 2)
    mean = sums.sum() / sizes.sum()
    binomial = mean * (1 - mean)
    variance = max(_variance(sizes, sums, tested), binomial * tested.repeats / len(right))
    pull = (
        _Z**2 * variance / binomial * _inflation(tested, (1 - share) / (1 - 1 / max(n_classes, 2)))
    )
    centre, reach = share + pull / 2, sqrt(pull * share * max(1 - share, 0) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return float(max(low, 0)), float(min(high, 1))


def root_mean_interval(
    squares: NDArray[np.float64], units: NDArray[np.intp], tested: Tested
) -> Interval | None:
    """For the root of the mean of `squares`. It is found for the less skewed logarithm."""
    sizes, sums = _by_unit(units, np.ones(len(squares)), squares)
    if (freedom := len(sizes) / tested.repeats - 1) < 1:
        return None
    mean = float(squares.mean())
    variance = _variance(sizes, sums, tested) * _inflation(tested, 0.5)
    student = _Z + 2.4 / freedom + 3 / freedom**2  # Near to Student's t.
    factor = exp(student * sqrt(variance) / mean / 2) if mean else 1
    return sqrt(mean) / factor, sqrt(mean) * factor


def _inflation(tested: Tested, guessing: float) -> float:
    """By how much the variance grows if the models under test are not the one that is kept.

    Folds share their training rows, so their mistakes are not independent. That doubles the
    variance of a model that only guesses (`guessing` is 1), and matters little to a good one.
    The factors are from simulation, of which tests/evaluation/test_validation.py repeats a part.
    """
    return 1.2 + 0.8 * min(guessing, 1) ** 2 if tested.refitted else 1


def _by_unit(units: NDArray[np.intp], *columns: NDArray[Any]) -> list[NDArray[Any]]:
    numbers = np.unique_inverse(units).inverse_indices
    return [np.bincount(numbers, column) for column in columns]


def _variance(sizes: NDArray[Any], sums: NDArray[Any], tested: Tested) -> float:
    """Of the mean of one repeat. More repeats steady a figure, but bring no new rows."""
    count = len(sizes) / tested.repeats
    deviations = sums / sizes.sum() - sizes * sums.sum() / sizes.sum() ** 2
    return float((deviations**2).sum() * tested.repeats * count / max(count - 1, 1))
