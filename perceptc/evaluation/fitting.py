"""Fits the estimator to a data set."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.errors import InputError
from perceptc.model.trained import Model
from perceptc.trainer.estimator import Perceptron

Progress = Callable[[int, int], None] | None
"""Called with the work done and the work in all."""


def fit(dataset: Dataset, settings: Mapping[str, Any], progress: Progress = None) -> Model:
    """Train on every row, and give the model the names of the data set's columns and classes."""
    model = fit_estimator(dataset, settings, progress).model_
    columns = zip(model.features, dataset.names, dataset.categories, strict=True)
    recorded = model.training.settings
    if isinstance(weights := settings.get("class_weight"), Mapping):
        recorded = {**recorded, "class_weight": {str(k): float(v) for k, v in weights.items()}}
    return replace(
        model,
        features=tuple(replace(f, name=name, category=category) for f, name, category in columns),
        classes=tuple(dataset.classes[int(index)] for index in model.classes),
        label_column=dataset.label_column,
        named_features=dataset.named,
        window=dataset.window,
        training=replace(model.training, settings=recorded, bundled=dataset.bundled),
    )


def fit_estimator(
    dataset: Dataset, settings: Mapping[str, Any], progress: Progress = None
) -> Perceptron:
    """Return an estimator whose labels are the indices of the data set's classes."""
    assert dataset.y is not None
    weights = dataset.weights
    if isinstance(by_class := settings.get("class_weight"), Mapping):
        settings = {**settings, "class_weight": None}
        weights = _class_weights(dataset, by_class)[dataset.y] * (1 if weights is None else weights)
    return Perceptron(**settings).fit(dataset.X, dataset.y, weights, progress=progress)


def _class_weights(dataset: Dataset, by_class: Mapping[Any, float]) -> NDArray[np.float64]:
    weights = dict.fromkeys(map(str, dataset.classes), 1.0)
    for label, weight in by_class.items():
        if str(label) not in weights:
            raise InputError(
                f"There is no class '{label}' to weigh. The classes are: {', '.join(weights)}."
            )
        weights[str(label)] = weight
    return np.array(list(weights.values()), np.float64)
