"""The readings that a device tells apart, and a search among them for exact coincidences."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.model import reference
from perceptc.model.device import DeviceModel
from perceptc.model.result import Result

Points = NDArray[np.float64]
"""Rows of whole numbers from 0 to the grid's `top`, one per used feature."""
Rows = NDArray[np.float32]
_POPULATION = 256
_ROUNDS = 6


class Grid:
    """In fixed point, the device's own steps. In float32, fine steps around the training range."""

    def __init__(self, device: DeviceModel) -> None:
        self.device = device
        self.width = len(device.chain.used)
        features = device.model.features
        self.typical = as_float32([feature.mean for feature in features])
        if device.fixed:
            self.top = device.chain.layers[0].top
            self.low, self.high = np.array([scale.bounds for scale in device.chain.scales]).T
        else:
            self.top = 1 << 24
            low, high = np.array([(features[j].low, features[j].high) for j in device.chain.used]).T
            margin = np.where(high > low, high - low, 1)
            self.low, self.high = low - margin, high + margin

    def rows(self, readings: ArrayLike) -> Rows:
        """Whole rows from the readings of the used features."""
        used = np.atleast_2d(as_float32(readings))
        rows = np.tile(self.typical, (len(used), 1))
        rows[:, self.device.chain.used] = used
        return rows

    def at(self, points: ArrayLike) -> Rows:
        """The rows at some points, which may lie between the steps or beyond the ends."""
        return self.rows(self.low + np.multiply(points, (self.high - self.low) / self.top))

    def run(self, points: Points) -> Result:
        return reference.run(self.device, self.at(points))

    def random(self, count: int, rng: np.random.Generator) -> Points:
        return rng.integers(0, self.top, (count, self.width), endpoint=True).astype(np.float64)

    def zeros(
        self, gap: Callable[[Points], NDArray[Any]], start: Points, rng: np.random.Generator
    ) -> Points:
        """Look near the point `start` for points where `gap` is exactly 0. There may be none.

        Where `gap` is linear, its value at `a + b - c` follows from those at the three. So each
        round pairs points whose gaps nearly cancel, and the gaps shrink a hundredfold.
        """
        reach = np.geomspace(1, max(self.top / 64, 8), _POPULATION)[:, None]
        points = start + np.rint(reach * rng.uniform(-1, 1, (_POPULATION, self.width)))
        for _ in range(_ROUNDS):
            points = np.clip(points, 0, self.top)
            gaps = gap(points).astype(np.float64)
            if not gaps.all():
                return np.asarray(points[gaps == 0])
            order = np.argsort(gaps)
            points, gaps = points[order], gaps[order]
            b, c = rng.integers(0, _POPULATION, (2, 4 * _POPULATION))
            a = np.searchsorted(gaps, gaps[c] - gaps[b]).clip(max=_POPULATION - 1)
            # Equal gaps would come from one point many times over, and the search would stall.
            sums = gaps[a] + gaps[b] - gaps[c]
            _, distinct = np.unique(sums, return_index=True)
            best = np.resize(distinct[np.argsort(np.abs(sums[distinct]))], _POPULATION)
            points = points[a[best]] + points[b[best]] - points[c[best]]
        return points[:0]


def as_float32(values: ArrayLike) -> Rows:
    """Round to float32. What is too large for it becomes infinite."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float32, copy=False)
