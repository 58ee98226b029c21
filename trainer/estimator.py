"""The `Perceptron` estimator."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.statistics import describe
from perceptc.model.trained import Layer, Model, Training
from perceptc.trainer._loop import run_epoch
from perceptc.trainer.choices import RULES, Rule


class Perceptron:
    """A linear classifier for two or more classes, with standardising built in."""

    def __init__(
        self,
        rule: Rule = "averaged",
        *,
        epochs: int | None = None,
        standardize: bool = True,
        hidden: int = 0,
        random_state: int = 0,
    ) -> None:
        self.rule = rule
        self.epochs = epochs
        self.standardize = standardize
        self.hidden = hidden
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = ("rule", "epochs", "standardize", "hidden", "random_state")
        return {name: getattr(self, name) for name in names}

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, progress: Callable[[int, int], None] | None = None
    ) -> Self:
        """Train on rows of readings and their labels. NaN is a gap."""
        epochs = 30 if self.epochs is None else self.epochs
        if self.rule not in RULES or epochs < 1 or self.hidden:
            raise InputError(f"Use a rule from {RULES}, at least 1 epoch and no hidden units.")
        X = np.ascontiguousarray(X, dtype=np.float32)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if X.ndim != 2 or labels.shape != (len(X),):
            raise InputError("X must be a table of readings, and y must have one label per row.")
        if len(self.classes_) < 2:
            raise InputError("The data has only one class. Add rows of another.")
        features = describe(X, [f"x{j + 1}" for j in range(X.shape[1])])
        mean, spread = np.array([(f.mean, f.spread) for f in features]).T
        centre, scale = np.zeros_like(mean), np.ones_like(mean)
        if self.standardize:
            centre, scale = mean, np.divide(1, spread, np.zeros_like(mean), where=spread > 0)
        rows = np.ones((len(X), len(features) + 1), np.float32)
        rows[:, :-1] = (np.where(np.isnan(X), mean, X) - centre) * scale
        averaged = self.rule == "averaged"
        margin = 4 * float(np.square(rows).mean()) * rows.shape[1] if averaged else 0
        weights, lag = np.zeros((2, len(self.classes_), rows.shape[1]))
        random = np.random.default_rng(self.random_state)
        history = []
        for epoch in range(epochs):
            order = random.permutation(len(X))
            history.append(run_epoch(rows, labels, order, weights, lag, epoch * len(X), margin))
            if progress:
                progress(epoch + 1, epochs)
            if not averaged and history[-1][0] == 0:
                break
        self.mistakes_, self.loss_ = zip(*history, strict=True)
        self.n_epochs_, self.converged_ = len(history), history[-1][0] == 0
        if averaged:
            weights -= lag / (len(history) * len(X))
        if len(weights) == 2:
            weights = (weights[1:] - weights[:1]) / 2
        slopes = weights[:, :-1] * scale
        layer = Layer(slopes, weights[:, -1] + slopes @ (mean - centre))
        training = Training(len(X), self.get_params(), self.mistakes_, self.loss_)
        self._model = Model(
            features, tuple(self.classes_.tolist()), (layer,), "largest", None, False, training
        )
        self._sample = X[:: 1 + len(X) // 4096].copy()
        vars(self).pop("model_", None)
        return self

    @cached_property
    def model_(self) -> Model:
        """The trained model, calibrated for the device formats."""
        from perceptc.model.calibrate import calibrate

        return calibrate(self._model, self._sample)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each row's scores; with two classes, its one score."""
        scores = self._model.run(X).scores
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's label."""
        labels = self._model.run(X).labels
        if (labels < 0).any():
            raise InputError("A reading is NaN or infinite in a feature that had no gaps.")
        return np.asarray(self.classes_[labels])

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of rows that are labelled correctly."""
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def save(self, path: StrPath) -> None:
        """Write the model file."""
        self.model_.save(path)
