"""A trained model in full precision: what the model file holds and every format starts from."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.features import Feature
from perceptc.model.formats import Format
from perceptc.model.window import Window

Label = str | bool | int | float
Decision = Literal["largest", "vote"]
"""How scores pick a class. See `decide`."""
INVALID = -1
"""The class index of a row that cannot be scored."""
_BLOCK = 1 << 18  # Readings scored at once, which bounds the memory that a large table takes.


@dataclass(frozen=True, eq=False)
class Layer:
    """`weights @ inputs + bias`. Every layer but the last is followed by a ReLU."""

    weights: NDArray[np.float64]
    """One row per output."""
    bias: NDArray[np.float64]
    peaks: tuple[float, ...] = ()
    """In a hidden layer, the largest output of each unit on the training rows."""


@dataclass(frozen=True)
class Training:
    """How a model came about. Nothing here changes a score."""

    rows: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    mistakes: tuple[int, ...] = ()
    """Per epoch, as is `loss`."""
    loss: tuple[float, ...] = ()
    accuracy: float | None = None
    """On held-out rows."""
    bundled: str | None = None
    """The bundled data set that it was trained on, if it was."""


@dataclass(frozen=True, eq=False)
class Result:
    """A class index and the scores for each row. Where the index is `INVALID` the scores are 0."""

    labels: NDArray[np.intp]
    scores: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Model:
    """Layers that turn `reading - mean`, in the readings' own units, into scores."""

    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    layers: tuple[Layer, ...]
    decision: Decision = "largest"
    label_column: str | None = None
    named_features: bool = True
    """False if the features' names were made up, so that columns match by position."""
    training: Training = field(default_factory=Training)
    agreement: dict[Format, float] = field(default_factory=dict)
    """The share of training rows on which each format picks the class that this model picks."""
    int8_sigmas: int = 8
    """How many standard deviations of each feature int8 covers."""
    window: Window | None = None
    """For a model of a stream: what makes its features from the samples."""

    @property
    def inputs(self) -> tuple[Feature, ...]:
        """The columns of a data file: the features, or the channels that they are made from."""
        return self.window.channels if self.window else self.features

    @property
    def n_scores(self) -> int:
        return len(self.layers[-1].bias)

    @property
    def used(self) -> NDArray[np.bool_]:
        """Which features have any weight. The others are never read."""
        return np.asarray(self.layers[0].weights.any(axis=0))

    def table(self, X: ArrayLike) -> NDArray[Any]:
        """Return `X` as an array, having checked that it has one column per feature."""
        return self._table(X, self.features, "features")

    def readings(self, X: ArrayLike) -> NDArray[Any]:
        """The same for what a data file holds, which behind a window is samples."""
        return self._table(X, self.inputs, "channels" if self.window else "features")

    def _table(self, X: Any, columns: tuple[Feature, ...], noun: str) -> NDArray[Any]:
        if self.named_features and hasattr(X, "columns"):
            X = _by_name(X, columns)
        rows = np.asarray(X)
        if rows.dtype.kind not in "biuf":
            try:
                rows = rows.astype(np.float64)
            except (TypeError, ValueError) as error:
                raise InputError(f"The model takes numbers: {error}.") from error
        if rows.ndim != 2 or rows.shape[1] != len(columns):
            raise InputError(
                f"The model takes rows of {len(columns)} {noun}, "
                f"but the data has the shape {rows.shape}."
            )
        return rows

    def centred(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the first layer's inputs: readings less their means, and 0 for gaps."""
        rows = np.array(self.table(X), np.float64)
        rows -= [f.mean for f in self.features]
        rows[:, ~self.used] = 0
        if any(gaps := [f.may_be_missing for f in self.features]):
            rows[np.isnan(rows) & gaps] = 0
        return rows

    def run(self, X: ArrayLike) -> Result:
        """Score rows of features in double precision."""
        rows = self.table(X)
        scores = np.empty((len(rows), self.n_scores))
        step = max(1, _BLOCK // max(max(layer.weights.shape) for layer in self.layers))
        for start in range(0, len(rows), step):
            values = self.centred(rows[start : start + step])
            values[np.isinf(values)] = np.nan
            for layer in self.layers[:-1]:
                values = np.maximum(values @ layer.weights.T + layer.bias, 0)
            scores[start : start + step] = values @ self.layers[-1].weights.T + self.layers[-1].bias
        return self.result(scores, valid=np.asarray(np.isfinite(scores).all(axis=1)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each row or, if `X` is the samples of one recording, of each window."""
        same_type = len({type(label) for label in self.classes}) == 1
        classes = np.array(self.classes, None if same_type else object)
        return np.asarray(classes[self._all_valid(X).labels])

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The scores of each row, which for two classes are one number."""
        scores = self._all_valid(X).scores
        return scores[:, 0] if self.n_scores == 1 else scores

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows whose label is `y`."""
        predicted, labels = self.predict(X), np.ravel(y)
        if len(labels) != len(predicted):
            raise InputError(f"There are {len(predicted)} rows but {len(labels)} labels.")
        return float(np.mean(predicted == labels))

    def _all_valid(self, X: ArrayLike) -> Result:
        if self.window:
            X = self.window.features(self.readings(X), used=self.used)
        result = self.run(X)
        if len(invalid := np.flatnonzero(result.labels == INVALID)):
            raise InputError(
                f"{'Window' if self.window else 'Row'} {invalid[0]} holds infinity, or NaN in a "
                "feature that had no gaps in training. "
                "Drop such rows, or call `run`, which marks them."
            )
        return result

    def result(self, scores: NDArray[Any], valid: NDArray[Any]) -> Result:
        """Pick each row's class from its scores, and blank the rows that are not valid."""
        scores[~valid] = 0
        labels = decide(scores, len(self.classes), self.decision)
        return Result(np.where(valid, labels, INVALID), scores)

    def save(self, path: StrPath) -> None:
        """Write the model file."""
        from perceptc.model.file import save

        save(self, path)


def _by_name(frame: Any, wanted: tuple[Feature, ...]) -> Any:
    """The wanted columns of a data frame, in the model's order."""
    columns = {str(column): column for column in frame.columns}
    if missing := [f.name for f in wanted if f.name not in columns]:
        raise InputError(f"The data frame has no column {missing[0]!r}, which the model takes.")
    return frame[[columns[f.name] for f in wanted]]


def plain_label(label: Any) -> Label:
    """A label as a model file holds it: a number, a truth value, or else text."""
    if isinstance(label, np.number | np.bool_ | np.character):
        label = label.item()
    if isinstance(label, Enum):
        return label.name
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return label if type(label) in (bool, int, float) else str(label)


def pairs(n_classes: int) -> list[tuple[int, int]]:
    """The two classes that each score of a voting model decides between."""
    return [(a, b) for a in range(n_classes) for b in range(a + 1, n_classes)]


def decide(scores: NDArray[Any], n_classes: int, decision: Decision) -> NDArray[np.intp]:
    """Turn rows of scores into class indices. Ties go to the lowest index.

    Two classes have one score, which is above 0 for class 1. With more, either the largest score
    wins, or each score votes for one of its `pairs`: above 0 for the second.
    """
    if n_classes == 2:
        return (scores[:, 0] > 0).astype(np.intp)
    if decision == "vote":
        scores = count_votes(scores, n_classes)
    return np.asarray(scores.argmax(axis=1))


def count_votes(scores: NDArray[Any], n_classes: int) -> NDArray[np.int32]:
    """How many of each row's scores vote for each class."""
    votes = np.zeros((len(scores), n_classes), np.int32)
    for wins, (first, second) in zip(scores.T > 0, pairs(n_classes), strict=True):
        votes[:, first] += ~wins
        votes[:, second] += wins
    return votes
