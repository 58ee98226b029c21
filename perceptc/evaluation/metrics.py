"""The figures that describe a model: how well it classifies, and what it takes on a chip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perceptc.api.predict import run, unscored_notes
from perceptc.data.dataset import Dataset
from perceptc.model.formats import Format
from perceptc.model.heads import Label
from perceptc.model.trained import Model


@dataclass(frozen=True)
class Footprint:
    """Estimates for the model's own code and tables. `build` and `verify` measure."""

    flash: int
    """In bytes."""
    cost: int
    """Of one prediction, in `unit`."""
    unit: str


@dataclass(frozen=True)
class FormatCost:
    """How one device format does on `rows` rows."""

    format: Format
    rows: int
    accuracy: float
    agreement: float
    """The share of rows on which it picks the trained model's class."""
    footprint: Footprint


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a model did. A row that cannot be scored counts as wrong."""

    classes: tuple[Label, ...]
    confusion: NDArray[np.intp]
    """Counts of rows: a row for each true class and a column for each predicted one."""
    support: NDArray[np.intp]
    """The number of rows in each true class."""
    notes: tuple[str, ...] = ()
    formats: tuple[FormatCost, ...] = ()

    @property
    def rows(self) -> int:
        return int(self.support.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return float(self.support.max() / self.rows)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.mean([share for share in self.recall if share is not None]))

    @property
    def precision(self) -> list[float | None]:
        """Per class, the share of its predictions that were right. None if there were none."""
        return self._right_out_of(self.confusion.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        """Per class, the share of its rows that were found. None if there were none."""
        return self._right_out_of(self.support)

    def _right_out_of(self, totals: NDArray[np.intp]) -> list[float | None]:
        counts = zip(self.confusion.diagonal().tolist(), totals.tolist(), strict=True)
        return [right / total if total else None for right, total in counts]


def measure(model: Model, dataset: Dataset, format: Format | None = None) -> Evaluation:
    """Evaluate on rows that have been read. The model may know only some of their classes."""
    result = run(model, dataset.X, format)
    indices = np.array([*map(dataset.classes.index, model.classes), len(dataset.classes)])
    return tally(dataset, indices[result.labels], *dataset.notes, *unscored_notes(model, result))


def tally(dataset: Dataset, predicted: NDArray[np.intp], *notes: str) -> Evaluation:
    """Count class indices against the true ones. One past the last class means "no prediction"."""
    assert dataset.y is not None
    n = len(dataset.classes)
    counts = np.bincount(dataset.y * (n + 1) + predicted, minlength=n * (n + 1)).reshape(n, n + 1)
    return Evaluation(dataset.classes, counts[:, :n], counts.sum(axis=1), notes)
