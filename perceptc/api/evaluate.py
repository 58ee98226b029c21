"""Measures a model on labelled rows, and what each device format costs."""

from dataclasses import replace
from typing import Any

import numpy as np

from perceptc.api.export import footprint, make_header
from perceptc.api.models import ModelLike, as_model
from perceptc.api.predict import read_rows
from perceptc.data.read import Sources
from perceptc.errors import InputError
from perceptc.evaluation.metrics import Evaluation, FormatCost, measure
from perceptc.evaluation.splitting import sample
from perceptc.files import StrPath
from perceptc.model import reference
from perceptc.model.formats import FORMATS, Format
from perceptc.targets.target import Target, load_target

FORMAT_ROWS = 25_000
"""The formats are compared on a sample of this size."""


def evaluate(
    model: ModelLike,
    data: Sources,
    *,
    format: Format | None = None,
    target: Target | StrPath | None = None,
    **reading: Any,
) -> Evaluation:
    """Compare the model's predictions with the labels in `data`.

    With `format`, the predictions are those of a device. Flash and speed are estimated for the
    header that `export` writes for `target`. Other keywords go to the reader.
    """
    model = as_model(model)
    board = None if target is None else load_target(target)
    dataset = read_rows(model, data, labelled=True, **reading)
    evaluation = measure(model, dataset, format)
    some = sample(dataset, FORMAT_ROWS)
    trained = model.run(some.X).labels
    costs, notes = [], list(evaluation.notes)
    for each in FORMATS:
        try:
            device, header = make_header(model, format=each, target=board, force=True)
        except InputError as error:
            notes.append(f"{each} cannot hold this model: {error}")
            continue
        labels = reference.run(device, some.X).labels
        accuracy, agreement = float(np.mean(labels == some.y)), float(np.mean(labels == trained))
        costs.append(FormatCost(each, len(labels), accuracy, agreement, footprint(header, board)))
    return replace(evaluation, formats=tuple(costs), notes=tuple(notes))
