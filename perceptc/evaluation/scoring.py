"""Runs a finished model on a data set, as it was trained or as a device would, and measures it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.errors import option
from perceptc.evaluation.confidence import calibration_error, thresholds
from perceptc.evaluation.gating import rejection_notes
from perceptc.evaluation.intervals import Tested
from perceptc.evaluation.metrics import Classification, Evaluation
from perceptc.evaluation.tasks import TASKS
from perceptc.model import reference
from perceptc.model.formats import Format
from perceptc.model.quantise import quantise
from perceptc.model.result import Result, Status
from perceptc.model.trained import Model

_ROWS_NAMED = 5


def run(model: Model, X: NDArray[Any], format: Format | None) -> Result:
    """Score rows with the trained model or, given a format, exactly as a device would."""
    if format is None:
        return model.run(X)
    return reference.run(quantise(model, format, force=True), X)


def answer(model: Model, dataset: Dataset, format: Format | None) -> Result:
    """The answer to each row of a data set, in the order in which a device would give them."""
    return model.frontend.smoothed(run(model, dataset.X, format), dataset.starts)


def measure(model: Model, dataset: Dataset, result: Result) -> Evaluation:
    """Compare a result with the truth in the data set that it came from."""
    task, rows = TASKS[model.task], np.arange(len(dataset.X))
    units = rows if dataset.groups is None else dataset.groups
    if len(np.unique_counts(units).values) <= max(len(dataset.classes), 1):
        units = rows  # With a recording for each class, the figures speak of those recordings.
    answers, rejected = task.answers(result), result.status == Status.UNKNOWN
    if model.gate and model.task == "classify":
        # Being rejected is one more class, and the right one for a label that the model lacks.
        assert dataset.y is not None
        last, classes = len(model.classes), (*model.classes, model.head.rejected)
        dataset = replace(dataset, y=np.minimum(dataset.y, last), classes=classes)
        answers = np.where(rejected, last, answers)
    tested = Tested(rows, answers, units, novelty=result.extras.get("novelty"))
    found = replace(task.evaluate(dataset, tested), unknown=int(rejected.sum()))
    if isinstance(found, Classification) and "confidence" in result.extras:
        said = result.extras["confidence"][result.answered], (answers == dataset.y)[result.answered]
        return replace(
            found,
            thresholds=thresholds(*said, len(rows)),
            calibration_error=calibration_error(*said),
        )
    return found


def result_notes(
    model: Model, dataset: Dataset, result: Result, format: Format | None
) -> list[str]:
    """Say which rows have no prediction or were rejected, and why."""
    return _unscored(model, dataset, result, format) + rejection_notes(model, dataset, result)


def _unscored(model: Model, dataset: Dataset, result: Result, format: Format | None) -> list[str]:
    rows = np.flatnonzero(result.status == Status.INVALID)
    if not len(rows):
        return []
    X, noun = dataset.X[rows], model.frontend.noun
    far = model.run(X).status != Status.INVALID  # The trained model has no range to leave.
    causes = {"a reading that the model needs is missing or not finite": rows[~far]}
    if model.window:
        causes = {"a reading is missing, or is far outside those of training": rows[~far]}
    if far.any():
        remedy = f"Train on such readings too, or use {option('format', 'float32')}"
        cause = f"is too far outside its training range for {format}. {remedy}"
        causes[f"{_furthest(model, X[far])} {cause}"] = rows[far]
    return [
        f"No prediction for {len(some):,} of {len(result.status):,} {noun}s "
        f"({noun if model.window else 'data row'} {_listed(some + 1)}): {cause}."
        for cause, some in causes.items()
        if len(some)
    ]


def _furthest(model: Model, X: NDArray[Any]) -> str:
    """Name the feature that most often lies furthest out, in widths of its training range."""
    low, high = np.array([(each.low, each.high) for each in model.features]).T
    beyond = np.nan_to_num(np.maximum(low - X, X - high)) / np.where(high > low, high - low, 1)
    columns = np.where(model.used, beyond, -np.inf).argmax(axis=1)
    return f"a reading, most often of '{model.features[np.bincount(columns).argmax()].name}',"


def _listed(rows: NDArray[np.intp]) -> str:
    return ", ".join(map(str, rows[:_ROWS_NAMED])) + (", ..." if len(rows) > _ROWS_NAMED else "")
