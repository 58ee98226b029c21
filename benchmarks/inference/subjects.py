"""The models that are measured, and the rows that they are given."""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from perceptc.api.train import train
from perceptc.data.sets.bundled import BUNDLED
from perceptc.model.trained import Model

ROWS = 48
NAMES = (
    *("banknote", "iris", "pima", "pendigits"),
    *("watch_features", "breast_cancer", "sonar", "digits"),
)


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    model: Model
    X: NDArray[np.float32]

    @property
    def title(self) -> str:
        sizes = [len(self.model.features), *(len(layer.bias) for layer in self.model.layers)]
        return f"{self.name}, {' x '.join(map(str, sizes))}"

    @cached_property
    def rows(self) -> NDArray[np.float32]:
        """`ROWS` evenly spaced rows, then extremes: each column's least, its most, and far out."""
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        spaced = self.X[np.linspace(0, len(self.X) - 1, ROWS).astype(int)]
        return np.vstack([spaced, low, high, low - 99 * (high - low), high + 99 * (high - low)])

    @cached_property
    def layers(self) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """Weights and biases that take raw readings: the scaler is folded in."""
        first, *others = self.model.layers
        bias = first.bias - first.weights @ [feature.mean for feature in self.model.features]
        return [(first.weights, bias), *((layer.weights, layer.bias) for layer in others)]


def available() -> list[str]:
    """Sets that are not bundled come from the folder that PERCEPTC_DATA names."""
    return [name for name in NAMES if name in BUNDLED or _path(name).is_file()]


@cache
def subject(name: str, hidden: int = 0) -> Subject:
    """The default model of a set."""
    trained = train(name if name in BUNDLED else _path(name), holdout=0, hidden=hidden)
    return Subject(name, trained.model, trained.dataset.X)


def _path(name: str) -> Path:
    return Path(os.environ.get("PERCEPTC_DATA", ""), "clean", f"{name}.csv")
