"""Runs a model on the host."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.api.models import ModelLike, as_model
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_for
from perceptc.data.windows import cut
from perceptc.data.write import as_cell
from perceptc.files import Mark, StrPath, check_output, replacing
from perceptc.model import reference
from perceptc.model.formats import Format
from perceptc.model.heads import Label
from perceptc.model.quantise import quantise
from perceptc.model.result import Result, Status
from perceptc.model.trained import Model

_CELLS = 1 << 16  # Cells turned into text at once.


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answer for each row, or each window, of a file."""

    model: Model
    result: Result
    notes: tuple[str, ...]
    """What was skipped or could not be scored, and why."""

    @property
    def labels(self) -> list[Label | None]:
        """Each row's class, or None where the row cannot be scored."""
        choices = (*self.model.classes, None)  # INVALID is -1, so it picks the last.
        return [choices[index] for index in self.result.labels.tolist()]

    @property
    def scores(self) -> NDArray[Any]:
        return self.result.scores

    def csv(self, scores: bool = False) -> Iterator[bytes]:
        """Yield UTF-8 CSV in pieces. Floats have the digits that it takes to read them back."""
        names = self.model.head.score_names if scores else []
        yield _csv([["prediction", *names]])
        cells = np.array([*map(as_cell, self.model.classes), ""], object)
        step = max(1, _CELLS // (1 + len(names)))
        for start in range(0, len(self.scores), step):
            labels = self.result.labels[start : start + step]
            values = self.scores[start : start + step, : len(names)]
            table = np.column_stack([cells[labels], values])
            table[labels == Status.INVALID] = ""
            yield _csv(table.tolist())


def predict(
    model: ModelLike,
    data: Sources,
    output: StrPath | None = None,
    *,
    format: Format | None = None,
    scores: bool = False,
    force: bool = False,
    **reading: Any,
) -> Predictions:
    """Predict the class of each row in `data`, and write CSV to `output` if it is given.

    With `format`, the scores are those of a device. `scores` adds them to the CSV. Other keywords
    go to the reader.
    """
    check_output(output, Mark.PREDICTIONS, model, data, reading.get("labels"), force=force)
    model = as_model(model)
    dataset = read_rows(model, data, labelled=False, **reading)
    result = run(model, dataset.X, format)
    predictions = Predictions(model, result, (*dataset.notes, *unscored_notes(model, result)))
    if output is not None:
        with replacing(output) as file:
            file.writelines(predictions.csv(scores))
    return predictions


def read_rows(model: Model, data: Sources, labelled: bool, **reading: Any) -> Dataset:
    """Read `data` as the rows of features that the model scores."""
    if model.window:
        return cut(read_for(model, data, labelled=labelled, **reading), model.window, model.used)
    return read_for(model, data, labelled=labelled, aligned=not labelled, **reading)


def run(model: Model, X: NDArray[Any], format: Format | None) -> Result:
    """Score rows with the trained model or, given a format, exactly as a device would."""
    if format is None:
        return model.run(X)
    return reference.run(quantise(model, format, force=True), X)


def unscored_notes(model: Model, result: Result) -> list[str]:
    """Say which rows have no prediction, if there are any."""
    rows = np.flatnonzero(result.labels == Status.INVALID) + 1
    if not len(rows):
        return []
    listed = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
    which = f"windows (window {listed})" if model.window else f"rows (data row {listed})"
    return [
        f"No prediction for {len(rows):,} of {len(result.labels):,} {which}: "
        "a reading that the model needs is missing or not finite."
    ]


def _csv(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
