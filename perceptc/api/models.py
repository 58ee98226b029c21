"""Every step takes a model in any of its forms."""

import os
from typing import TYPE_CHECKING, TypeAlias

from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.file import load
from perceptc.model.trained import Model

if TYPE_CHECKING:
    from perceptc.trainer.estimator import Perceptron

ModelLike: TypeAlias = "Perceptron | Model | StrPath"


def as_model(model: ModelLike) -> Model:
    """Return the model that a fitted `Perceptron` or a model file holds."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        return load(model)
    if not hasattr(type(model), "model_"):
        raise InputError(
            f"Expected a fitted perceptc.Perceptron, a Model or the path of a model file, not a "
            f"{type(model).__name__}. Convert a scikit-learn estimator with from_sklearn."
        )
    return model.model_
