"""Points at which the smallest error changes an answer: ties, and hidden units about to step."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from perceptc.harness.grid import Grid, Points
from perceptc.model.heads import Largest, Vote

_SAMPLES = 512
_TRIES = 4  # For each class or step.
_TRIES_FOR_ANY = 200  # Rounding in a hidden layer leaves an exact tie to chance.


def ties(grid: Grid, most: int, rng: np.random.Generator) -> Points:
    """A point on the exact border of each class, as far as about `most` searches find them."""
    head = grid.device.model.head
    if not isinstance(head, Largest | Vote):
        return np.empty((0, grid.width))
    # Shrunk towards the training data's mean by various amounts, to meet the inner classes too.
    middle = (
        (grid.typical[list(grid.device.chain.used)] - grid.low) / (grid.high - grid.low) * grid.top
    )
    pool = np.rint(
        middle + (grid.random(_SAMPLES, rng) - middle) * rng.random((_SAMPLES, 1)) ** 0.5
    )
    labels = grid.run(pool).labels
    classes = np.unique(labels[labels >= 0])
    found: dict[int, Points] = {}
    for tried, label in enumerate(np.resize(classes, min(most, _TRIES_FOR_ANY)).tolist()):
        if len(classes) < 2 or (found and tried >= _TRIES * len(classes)):
            break
        if label not in found:
            border = _border(
                grid, *(rng.choice(pool[k]) for k in (labels == label, labels != label))
            )
            factors = head.tie(grid.run(border))
            zeros = grid.zeros(partial(_gaps, grid, factors), border[0], rng)
            for point in zeros[np.isin(grid.run(zeros).labels, grid.run(border).labels)][:1]:
                found[label] = point
    return np.reshape(list(found.values()), (-1, grid.width))


def _border(grid: Grid, inside: Points, outside: Points) -> Points:
    """Two neighbouring points of different classes, on the line between two that are."""
    ends = np.array([inside, outside])
    for _ in range(grid.top.bit_length() // 4 + 1):
        line = np.rint(np.linspace(ends[0], ends[1], 17))
        labels = grid.run(line).labels
        first_outside = int(np.argmax(labels != labels[0]))
        ends = line[[first_outside - 1, first_outside]]
    return ends


def _gaps(grid: Grid, factors: NDArray[np.float64], points: Points) -> NDArray[np.float64]:
    return np.asarray(grid.run(points).scores @ factors)


def hidden_steps(grid: Grid, most: int, rng: np.random.Generator) -> Points:
    """Points just before and at a step of each hidden unit, for at most `most` units.

    Anywhere else, the shift that follows a fixed-point hidden layer hides a small error.
    """
    found: list[Points] = []
    if grid.device.fixed and len(grid.device.chain.layers) > 1:
        hidden, output, *_ = grid.device.chain.layers
        step = 1 << hidden.shift
        for weights, bias in zip(hidden.weights[:most], hidden.bias[:most], strict=True):
            # From where the unit is least to where it is greatest, with no input near 0.
            least = np.where(weights > 0, 0.05, 0.95) * grid.top
            line = np.rint(np.linspace(least, grid.top - least, 256))
            units = (line @ weights + bias) // step
            live = np.flatnonzero((units > 0) & (units <= output.top))
            for before in (1, 0):
                for at in rng.permutation(live)[:_TRIES]:
                    gap = partial(_sums, weights, bias - units[at] * step + before)
                    if len(zeros := grid.zeros(gap, line[at], rng)):
                        found.append(zeros[0])
                        break
    return np.reshape(found, (-1, grid.width))


def _sums(weights: NDArray[np.int64], bias: float, points: Points) -> NDArray[np.float64]:
    return np.asarray(points @ weights + bias)
