"""Points at which the smallest error changes an answer: ties, and hidden units about to step."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from perceptc.harness.grid import Grid, Points

_ROUNDS = 12
_NOISY_ROUNDS = 200  # Rounding in a hidden layer leaves an exact tie to chance.
_SAMPLES = 512


def ties(grid: Grid, most: int, rng: np.random.Generator) -> Iterator[Points]:
    """Yield a point on the exact border of each class, for at most `most` classes."""
    device = grid.device
    # Shrunk towards the training data's mean by various amounts, to meet the inner classes too.
    middle = (grid.typical[list(device.used)] - grid.low) / (grid.high - grid.low) * grid.top
    pool = np.rint(middle + (grid.random(_SAMPLES, rng) - middle) * rng.random((_SAMPLES, 1)))
    labels = grid.run(pool).labels
    classes = np.unique(labels[labels >= 0])[:most]
    noisy = device.fixed and len(device.layers) > 1
    rounds = max(_ROUNDS, min(most, _NOISY_ROUNDS) // len(classes) if noisy else 0)
    for label in classes if len(classes) > 1 else ():
        inside, outside = rng.choice(pool[labels == label]), rng.choice(pool[labels != label])
        border = _border(grid, inside, outside)
        found = grid.zeros(partial(_gaps, grid, _contest(grid, border)), border[0], rounds, rng)
        result = grid.run(found)
        yield found[np.isin(result.labels, grid.run(border).labels)][:1]


def _border(grid: Grid, inside: Points, outside: Points) -> Points:
    """Two neighbouring points of different classes, on the line between two that are."""
    ends = np.array([inside, outside])
    for _ in range(grid.top.bit_length() // 4 + 1):
        line = np.rint(np.linspace(ends[0], ends[1], 17))
        labels = grid.run(line).labels
        first_outside = int(np.argmax(labels != labels[0]))
        ends = line[[first_outside - 1, first_outside]]
    return ends


def _contest(grid: Grid, border: Points) -> NDArray[np.float64]:
    """Factors for the scores, whose sum is 0 at a tie on this border."""
    model, result = grid.device.model, grid.run(border)
    factors = np.zeros(model.n_scores)
    if model.decision == "vote" or len(model.classes) == 2:
        factors[np.argmax((result.scores[0] > 0) != (result.scores[1] > 0))] = 1
    else:
        factors[result.labels] = 1, -1
    return factors


def _gaps(grid: Grid, factors: NDArray[np.float64], points: Points) -> NDArray[np.float64]:
    return np.asarray(grid.run(points).scores @ factors)


def hidden_steps(grid: Grid, most: int, rng: np.random.Generator) -> Iterator[Points]:
    """Yield points just before and at a step of each hidden unit, for at most `most` units.

    Anywhere else, the shift that follows a fixed-point hidden layer hides a small error.
    """
    if not grid.device.fixed or len(grid.device.layers) == 1:
        return
    hidden, output = grid.device.layers
    step = 1 << hidden.shift
    for weights, bias in zip(hidden.weights[:most], hidden.bias[:most], strict=True):
        # From where the unit is least to where it is greatest, with no input near 0.
        least = np.where(weights > 0, 0.05, 0.95) * grid.top
        line = np.rint(np.linspace(least, grid.top - least, 64))
        outputs = np.clip((line @ weights + bias) // step, 1, output.top)
        nearest = np.argmin(np.abs(outputs - (outputs.min() + outputs.max()) / 2))
        for total in (outputs[nearest] * step - 1, outputs[nearest] * step):
            gap = partial(_sums, weights, bias - total)
            yield grid.zeros(gap, line[nearest], _ROUNDS, rng)[:1]


def _sums(weights: NDArray[np.int64], bias: float, points: Points) -> NDArray[np.float64]:
    return np.asarray(points @ weights + bias)
