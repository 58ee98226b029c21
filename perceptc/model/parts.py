"""The parts of a model in full precision: a frontend, a chain of layers and a head."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.model.chain import Output
from perceptc.model.features import Feature, without_markers
from perceptc.model.frontends import Frontend, Windows
from perceptc.model.heads import Head, Label, Task
from perceptc.model.layers import Floats, Layer, layers_fault, outputs
from perceptc.model.result import Result, Status
from perceptc.model.window import Window

_BLOCK = 1 << 18  # Values in flight at once, which bounds the memory that a large table takes.


@dataclass(frozen=True, eq=False)
class Parts:
    """What training gives. It scores rows on the host, and `assemble` makes a `Model` of it."""

    frontend: Frontend
    layers: tuple[Layer, ...]
    """The first takes `reading - mean`, in the readings' own units."""
    head: Head

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.frontend.features

    @property
    def inputs(self) -> tuple[Feature, ...]:
        """The columns of a data file: the features, or the channels that they are made from."""
        return self.frontend.inputs

    @property
    def window(self) -> Window | None:
        return self.frontend.window if isinstance(self.frontend, Windows) else None

    @property
    def task(self) -> Task:
        return self.head.task

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.head.classes

    @property
    def n_scores(self) -> int:
        return self.head.n_scores

    @property
    def used(self) -> NDArray[np.bool_]:
        """Which features have any weight. The others are never read."""
        return np.asarray(self.layers[0].weights.any(axis=0))

    @property
    def read(self) -> tuple[int, ...]:
        """The positions of the used features. There is at least one, as C has no empty arrays."""
        return tuple(np.flatnonzero(self.used).tolist()) or (0,)

    def fault(self) -> str | None:
        """Say what is wrong with the parts, or with how they fit, if anything is."""
        return (
            self.frontend.fault()
            or self.head.fault()
            or layers_fault(self.layers, len(self.features), self.n_scores)
        )

    def centred(self, X: ArrayLike) -> Floats:
        """The first layer's inputs: readings less their means. NaN marks an invalid reading."""
        rows = without_markers(np.array(self.frontend.table(X), np.float64), self.features)
        rows -= [feature.mean for feature in self.features]
        if any(may_be_missing := [feature.may_be_missing for feature in self.features]):
            rows[np.isnan(rows) & may_be_missing] = 0
        rows[:, ~self.used] = 0
        rows[np.isinf(rows)] = np.nan
        return rows

    def blocks(self, rows: NDArray[Any]) -> Iterator[slice]:
        """Cut a table into blocks that are small enough to score at once."""
        step = max(256, _BLOCK // max(max(layer.weights.shape) for layer in self.layers))
        return (slice(start, start + step) for start in range(0, len(rows), step))

    def run(self, X: ArrayLike) -> Result:
        """Score rows of features in double precision."""
        rows = self.frontend.table(X)
        scores = np.empty((len(rows), self.n_scores))
        with np.errstate(all="ignore"):
            for block in self.blocks(rows):
                *_, scores[block] = outputs(self.layers, self.centred(rows[block]))
        return self.result(scores, np.asarray(np.isfinite(scores).all(axis=1)))

    def result(
        self, scores: NDArray[Any], valid: NDArray[np.bool_], output: Output | None = None
    ) -> Result:
        """Let the head answer each row, and blank the rows that are not valid."""
        scores[~valid] = 0
        answers = self.head.answers(scores, output)
        answers[~valid] = 0
        status = np.where(valid, Status.ANSWERED, Status.INVALID).astype(np.int8)
        return Result(status, answers, scores)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label or the estimate of each row or, for the samples of a recording, each window."""
        answers = self._all_valid(X).answers
        if not self.classes:
            return answers
        same_type = len({type(label) for label in self.classes}) == 1
        return np.asarray(np.array(self.classes, None if same_type else object)[answers])

    def decision_function(self, X: ArrayLike) -> Floats:
        """The scores of each row, which for two classes are one number."""
        scores = self._all_valid(X).scores
        return scores[:, 0] if self.n_scores == 1 else scores

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows whose label is `y` or, for a regression, R²."""
        predicted, truth = self.predict(X), np.ravel(y)
        if len(truth) != len(predicted):
            raise InputError(f"There are {len(predicted)} rows but {len(truth)} labels.")
        if self.classes:
            return float(np.mean(predicted == truth))
        return float(1 - np.mean((predicted - truth) ** 2) / np.var(truth))

    def _all_valid(self, X: ArrayLike) -> Result:
        result = self.run(self.frontend.feature_rows(X, self.used))
        if len(invalid := np.flatnonzero(result.status == Status.INVALID)):
            raise InputError(
                f"{self.frontend.noun.capitalize()} {invalid[0]} holds infinity, or NaN in a "
                "feature that was never missing in training. "
                "Drop such rows, or call run(), which marks them."
            )
        return result
