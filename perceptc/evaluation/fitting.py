"""Fits the estimator to a data set."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.errors import InputError
from perceptc.model.assemble import assemble
from perceptc.model.frontends import Rows, Windows
from perceptc.model.parts import Parts
from perceptc.model.trained import Model
from perceptc.trainer.estimator import Perceptron

Progress = Callable[[int, int], None] | None
"""Called with the work done and the work in all."""


def fit(dataset: Dataset, settings: Mapping[str, Any], progress: Progress = None) -> Model:
    """Train on every row, and give the model the names of the data set's columns and classes."""
    return model_of(fit_estimator(dataset, settings, progress), dataset, settings)


def model_of(estimator: Perceptron, dataset: Dataset, settings: Mapping[str, Any]) -> Model:
    """The model of an estimator that `fit_estimator` has fitted to `dataset`."""
    fitted = estimator._fitted
    parts, training = fitted.parts, fitted.training
    columns = dataset.named_like(parts.features), dataset.named, dataset.label_column
    frontend = Windows(*columns, window=dataset.window) if dataset.window else Rows(*columns)
    head = type(fitted.head)(tuple(dataset.classes[int(index)] for index in parts.classes))
    recorded = training.settings
    if isinstance(weights := settings.get("class_weight"), Mapping):
        recorded = {**recorded, "class_weight": {str(k): float(v) for k, v in weights.items()}}
    training = replace(training, settings=recorded, bundled=dataset.bundled)
    return assemble(Parts(frontend, parts.layers, head), fitted.sample, training)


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
