"""Measures a model on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.api.models import ModelLike, as_model
from perceptc.api.predict import read_rows, run, unscored_notes
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources
from perceptc.model.formats import Format
from perceptc.model.trained import Label, Model


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a model did. A row that cannot be scored counts as wrong."""

    classes: tuple[Label, ...]
    confusion: NDArray[np.intp]
    """Counts of rows: a row for each true class and a column for each predicted one."""
    support: NDArray[np.intp]
    """The number of rows in each true class."""
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return int(self.support.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.rows)


def evaluate(
    model: ModelLike, data: Sources, *, format: Format | None = None, **reading: Any
) -> Evaluation:
    """Compare the model's predictions with the labels in `data`.

    With `format`, the predictions are those of a device. Other keywords go to the reader.
    """
    model = as_model(model)
    return measure(model, read_rows(model, data, labelled=True, **reading), format)


def measure(model: Model, dataset: Dataset, format: Format | None = None) -> Evaluation:
    """Evaluate on rows that have been read. The model may know only some of their classes."""
    assert dataset.y is not None
    result = run(model, dataset.X, format)
    n = len(dataset.classes)
    columns = np.array([*map(dataset.classes.index, model.classes), n])  # n stands for INVALID.
    cells = dataset.y * (n + 1) + columns[result.labels]
    counts = np.bincount(cells, minlength=n * (n + 1)).reshape(n, n + 1)
    notes = (*dataset.notes, *unscored_notes(result))
    return Evaluation(dataset.classes, counts[:, :n], counts.sum(axis=1), notes)
