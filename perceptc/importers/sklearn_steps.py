"""What each scikit-learn step computes, read from its attributes without importing scikit-learn."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.model.heads import Largest, Vote
from perceptc.model.layers import Layer
from perceptc.trainer.estimator import Perceptron

Affine = tuple[NDArray[np.float64], NDArray[np.float64]]
"""`matrix @ x + offset`. A matrix that is diagonal is given as its diagonal."""
Scoring = tuple[list[Layer], type[Largest | Vote]]
T = TypeVar("T")
_BEHAVIOUR = ("transform", "decision_function", "predict")


def flatten(estimator: Any) -> list[Any]:
    """Return the steps that a row goes through, in order. The last is the classifier."""
    ancestry = _ancestry(estimator)
    if "BaseSearchCV" in ancestry:
        if not hasattr(estimator, "best_estimator_"):
            raise InputError(f"The {ancestry[0]} is not fitted. Call fit first, with refit on.")
        return flatten(estimator.best_estimator_)
    if "Pipeline" not in ancestry:
        return [estimator]
    parts = [part for _, part in estimator.steps if part not in (None, "passthrough")]
    return [step for part in parts for step in flatten(part)] or [estimator]


def transformer_map(step: Any) -> Affine:
    """Return what a scaler or a projection does to a row."""
    matrix, offset = _read(step, _TRANSFORMERS, "Before the classifier there may be")
    return np.asarray(matrix, np.float64), np.asarray(offset, np.float64)


def classifier_layers(step: Any) -> Scoring:
    """Return a classifier's layers, for rows as it takes them, and how its scores pick a class."""
    if isinstance(step, Perceptron):
        first, *others = (model := step.model_).layers
        bias = first.bias - first.weights @ [feature.mean for feature in model.features]
        return [Layer(first.weights, bias), *others], Vote if isinstance(
            model.head, Vote
        ) else Largest
    return _read(step, _CLASSIFIERS, "The classifier may be"), Largest


def _read(step: Any, readers: Mapping[str, Callable[[Any], T]], hint: str) -> T:
    name = type(step).__name__
    known = [each for each in _ancestry(step) if each in readers]
    if not known:
        raise InputError(f"A model cannot represent {name}. {hint}: {', '.join(readers)}.")
    try:
        return readers[known[0]](step)
    except AttributeError as error:
        raise InputError(f"The {name} is not fitted. Call fit first.") from error


def _ancestry(step: Any) -> list[str]:
    """Name the scikit-learn classes that `step` is, and refuse a subclass that acts otherwise."""
    classes = type(step).__mro__
    theirs = [each for each in classes if each.__module__.partition(".")[0] == "sklearn"]
    names = [each.__name__ for each in theirs]
    if {"Pipeline", "BaseSearchCV", *_TRANSFORMERS, *_CLASSIFIERS}.intersection(names):
        for method in _BEHAVIOUR:
            owner = next((each for each in classes if method in vars(each)), None)
            if owner and owner not in theirs:
                raise InputError(
                    f"A model cannot represent {type(step).__name__}, which has a `{method}` of "
                    f"its own. Use a plain {names[0]}."
                )
    return names


def _refuse(step: Any, option: str, remedy: str) -> InputError:
    setting = f"{type(step).__name__}({option}={getattr(step, option)!r})"
    return InputError(f"A model cannot represent {setting}. {remedy}")


def _unclipped(step: Any) -> None:
    if getattr(step, "clip", False):
        raise _refuse(step, "clip", "Clipping is not linear: set clip=False.")


def _scaling(centre: ArrayLike | None, scale: ArrayLike | None) -> tuple[ArrayLike, ArrayLike]:
    """`(x - centre) / scale`, where None stands for a part that is switched off."""
    factor = 1 / np.asarray(1 if scale is None else scale, np.float64)
    return factor, -factor * np.asarray(0 if centre is None else centre)


def _standard(step: Any) -> tuple[ArrayLike, ArrayLike]:
    mean, scale = step.mean_, step.scale_
    return _scaling(mean if step.with_mean else None, scale if step.with_std else None)


def _min_max(step: Any) -> tuple[ArrayLike, ArrayLike]:
    _unclipped(step)
    return step.scale_, step.min_


def _max_abs(step: Any) -> tuple[ArrayLike, ArrayLike]:
    _unclipped(step)
    return _scaling(None, step.scale_)


def _pca(step: Any) -> tuple[ArrayLike, ArrayLike]:
    deviations = np.sqrt(step.explained_variance_)
    scale = np.maximum(deviations, np.finfo(deviations.dtype).eps) if step.whiten else None
    factor, offset = _scaling(step.mean_ @ step.components_.T, scale)
    return np.reshape(factor, (-1, 1)) * step.components_, offset


def _layer(weights: ArrayLike, bias: ArrayLike) -> Layer:
    table = np.array(weights, np.float64, order="C", ndmin=2)
    offsets = np.zeros(len(table)) + np.ravel(bias)
    for part in table, offsets:  # A dead unit's numbers decay until their reciprocals overflow.
        part[np.abs(part) < 1e-100] = 0
    return Layer(table, offsets)


def _linear(step: Any) -> list[Layer]:
    weights = step.coef_.toarray() if hasattr(step.coef_, "toarray") else step.coef_
    return [_layer(weights, step.intercept_)]


def _network(step: Any) -> list[Layer]:
    if len(step.coefs_) > 2:
        raise _refuse(step, "hidden_layer_sizes", "Fit one with a single hidden layer.")
    if len(step.coefs_) == 2 and step.activation != "relu":
        raise _refuse(step, "activation", "Fit one with activation='relu'.")
    return [_layer(w.T, bias) for w, bias in zip(step.coefs_, step.intercepts_, strict=True)]


_TRANSFORMERS: dict[str, Callable[[Any], tuple[ArrayLike, ArrayLike]]] = {
    "StandardScaler": _standard,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": _max_abs,
    "RobustScaler": lambda step: _scaling(step.center_, step.scale_),
    "PCA": _pca,
}
_CLASSIFIERS = {
    "Perceptron": _linear,
    "SGDClassifier": _linear,
    "LogisticRegression": _linear,
    "LinearSVC": _linear,
    "RidgeClassifier": _linear,
    "RidgeClassifierCV": _linear,
    "LinearDiscriminantAnalysis": _linear,
    "MLPClassifier": _network,
}
