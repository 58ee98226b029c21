"""Fits the estimator to a data set, or to part of one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.data.split import stratified_split
from perceptc.model.trained import Model
from perceptc.trainer.estimator import Perceptron

Progress = Callable[[int, int], None] | None


def fit(dataset: Dataset, settings: Mapping[str, Any], progress: Progress = None) -> Model:
    """Train on every row, and give the model the names of the data set's columns and classes."""
    assert dataset.y is not None
    model = Perceptron(**settings).fit(dataset.X, dataset.y, progress=progress).model_
    columns = zip(model.features, dataset.names, dataset.categories, strict=True)
    return replace(
        model,
        features=tuple(replace(f, name=name, category=category) for f, name, category in columns),
        classes=tuple(dataset.classes[int(index)] for index in model.classes),
        label_column=dataset.label_column,
        named_features=dataset.named,
        training=replace(model.training, bundled=dataset.bundled),
    )


def take(dataset: Dataset, rows: NDArray[np.intp]) -> Dataset:
    """Some of the rows of a data set."""
    assert dataset.y is not None
    return replace(dataset, X=dataset.X[rows], y=dataset.y[rows], notes=())


def split(dataset: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return the rows to train on and the rows held out."""
    assert dataset.y is not None
    kept, held = stratified_split(dataset.y, fraction, seed)
    return take(dataset, kept), take(dataset, held)
