"""Turns a fitted scikit-learn classifier or pipeline into a model."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.importers.sklearn_steps import Affine, classifier_layers, flatten, transformer_map
from perceptc.model import limits
from perceptc.model.assemble import assemble
from perceptc.model.frontends import Rows, by_name
from perceptc.model.heads import plain_label
from perceptc.model.layers import Layer
from perceptc.model.parts import Parts
from perceptc.model.statistics import describe
from perceptc.model.trained import Model, Training
from perceptc.trainer import inputs

_ROUNDING = 1e-12  # As a share of the largest score: more than double precision loses.


def from_sklearn(estimator: Any, X: ArrayLike) -> Model:
    """Return a model that predicts what a fitted scikit-learn classifier or pipeline predicts.

    `X` is the training rows, as the estimator takes them. They set the range of readings that the
    fixed-point formats cover, and both sides must give each of them the same label.
    Whatever a model cannot represent is refused with an `InputError` that names it.
    """
    *transformers, classifier = steps = flatten(estimator)
    maps = [transformer_map(step) for step in transformers]
    (first, *others), head = classifier_layers(classifier)
    names = tuple(getattr(steps[0], "feature_names_in_", ())) or inputs.column_names(X)
    rows = inputs.table(X.toarray() if hasattr(X, "toarray") else by_name(X, names))
    _check_sizes(rows, first, len(classifier.classes_))
    expected = _labels(estimator, rows)

    features = describe(
        inputs.table(rows, np.float32), names or [f"x{j + 1}" for j in range(rows.shape[1])]
    )
    model = Parts(
        Rows(features, named=names is not None),
        (_fold(maps, first, np.array([feature.mean for feature in features])), *others),
        head(tuple(map(plain_label, classifier.classes_.tolist()))),
    )
    model = _keep_ties(model, rows)
    if len(wrong := np.flatnonzero(classifier.classes_[model.run(rows).labels] != expected)):
        raise InputError(
            f"The converted model and the {type(estimator).__name__} disagree on {len(wrong):,} of "
            f"{len(rows):,} rows, first on row {wrong[0] + 1}. The estimator does something that "
            "its weights do not show, or is so badly conditioned that rounding decides."
        )
    settings = {"estimator": [type(step).__name__ for step in steps]}
    return assemble(model, rows, Training(len(rows), settings))


def _check_sizes(rows: NDArray[Any], first: Layer, classes: int) -> None:
    if len(rows) < 2:
        raise InputError("One row cannot show the range of the readings. Pass the training rows.")
    for what, size, limit in (
        ("features", rows.shape[1], limits.MAX_FEATURES),
        ("classes", classes, limits.MAX_CLASSES),
        ("hidden units", len(first.bias), limits.MAX_HIDDEN),
    ):
        if size > limit:
            raise InputError(f"There are {size:,} {what}, and a model holds at most {limit:,}.")


def _labels(estimator: Any, rows: NDArray[Any]) -> NDArray[Any]:
    """The estimator's own answers, in double precision, for a copy that it may overwrite."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        try:
            labels = np.asarray(estimator.predict(rows.astype(np.float64)))
        except ValueError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"The {type(estimator).__name__} cannot take X: {cause}") from error
    if labels.size != len(rows):
        raise InputError(
            f"The {type(estimator).__name__} is multilabel, and a model gives one label per row. "
            "Fit and convert one classifier per label."
        )
    return labels.ravel()


def _fold(maps: list[Affine], layer: Layer, means: NDArray[np.float64]) -> Layer:
    """Return the one layer that does to `readings - means` what the maps and `layer` do."""
    centre, weights = means, layer.weights
    for matrix, offset in maps:
        centre = (centre @ matrix.T if matrix.ndim == 2 else centre * matrix) + offset
    for matrix, _ in reversed(maps):
        weights = weights @ matrix if matrix.ndim == 2 else weights * matrix
    return Layer(weights, layer.weights @ centre + layer.bias)


def _keep_ties(model: Parts, rows: NDArray[Any]) -> Parts:
    """Tilt the scores by a hair, so that an exact tie still goes to the lowest class.

    Whole-number weights tie often, and taking the means off would leave those ties to rounding.
    """
    *hidden, last = model.layers
    hair = _ROUNDING * np.abs(model.run(rows).scores).max()
    tilted = Layer(last.weights, last.bias - hair * np.arange(1, model.n_scores + 1))
    return replace(model, layers=(*hidden, tilted))
