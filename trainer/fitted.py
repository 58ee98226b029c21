"""What a fit leaves behind. Whatever a caller may never ask for is worked out on first use."""

from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.model.frontends import Rows
from perceptc.model.heads import Largest, Vote, plain_label
from perceptc.model.layers import Layer
from perceptc.model.limits import MAX_FEATURES
from perceptc.model.parts import Parts
from perceptc.model.result import Status
from perceptc.model.statistics import Statistics
from perceptc.model.trained import Model, Training
from perceptc.trainer.inputs import row_weights
from perceptc.trainer.learner import History, Learner, Progress
from perceptc.trainer.linear import Linear
from perceptc.trainer.screen import screen
from perceptc.trainer.settings import Settings
from perceptc.trainer.simd._deck import Deck, uniform
from perceptc.trainer.simd._score import Scorer

_SAMPLE_READINGS = 1 << 17  # What is kept for calibrating,
_SAMPLE_ROWS = 1000  # unless that is fewer rows than this.
_SCREEN_FROM = 1 << 18  # Multiplications, below which the compiled scorer is quicker.
_SHAPING = ("rule", "multiclass", "standardize", "hidden")


@dataclass(eq=False)
class Fitted:
    """A learner, and what it takes to turn its weights into a model of raw readings."""

    settings: Settings
    seed: int
    classes: NDArray[Any]
    names: tuple[str, ...] | None
    statistics: Statistics
    history: History
    learner: Learner
    scaling: Any = None
    """See `Deck`."""
    sample: Any = None
    """A bounded number of training rows."""

    @classmethod
    def blank(
        cls, settings: Settings, classes: NDArray[Any], features: int, names: tuple[str, ...] | None
    ) -> "Fitted":
        """Return the state before any row is seen."""
        if len(classes) < 2:
            raise InputError(f"The data has only one class, {classes[0]}. Add rows of another.")
        if features > MAX_FEATURES:
            raise InputError(f"X has {features:,} features, and the limit is {MAX_FEATURES:,}.")
        seed = settings.seed()
        if settings.hidden:
            from perceptc.trainer.network import Network

            learner: Learner = Network(features, len(classes), settings, seed)
        else:
            learner = Linear(features, len(classes), settings, seed)
        return cls(
            settings, seed, classes, names, Statistics.blank(features), History([], []), learner
        )

    def trained(
        self,
        settings: Settings,
        rows: NDArray[np.float32],
        indices: NDArray[np.int16],
        sample_weight: Any,
        progress: Progress | None,
    ) -> "Fitted":
        """Return the state that follows from these rows. After an error, this one still holds."""
        learner, sample = self.learner, _thinned(rows)
        if self.statistics.rows:
            for name in _SHAPING:
                if getattr(settings, name) != getattr(self.settings, name):
                    raise InputError(f"{name} cannot change during training. Call fit to restart.")
            learner, sample = deepcopy(learner), _thinned(np.concatenate((self.sample, sample)))
        weights = row_weights(indices, self.classes, settings.class_weight, sample_weight)
        statistics = self.statistics.adding(rows)
        deck = Deck(rows, indices, weights, statistics, settings.standardize, self.seed)
        latest = learner.train(deck, settings, progress)
        self.history.mistakes.extend(latest.mistakes)
        self.history.loss.extend(latest.loss)
        known = self.seed, self.classes, self.names
        return Fitted(settings, *known, statistics, self.history, learner, deck.scaling, sample)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def head(self) -> Largest | Vote:
        kind = Vote if self.learner.decision == "vote" and len(self.classes) > 2 else Largest
        return kind(tuple(map(plain_label, self.classes)))

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        """The layers of `Model`, of which the first takes readings less their means."""
        first, *others = self.learner.layers()
        return self._unscaled(first, self.statistics.mean), *others

    @cached_property
    def linear(self) -> Layer:
        """The only layer, for readings as they come."""
        first, *others = self.learner.layers()
        if others:
            raise AttributeError("A model with a hidden layer has its weights in model_.layers.")
        return self._unscaled(first, 0)

    def _unscaled(self, layer: Layer, origin: NDArray[np.float64] | float) -> Layer:
        """Turn a layer for standardised readings into one for readings less `origin`."""
        centre, scale = self.scaling
        weights = layer.weights * scale
        # Not `@`, whose order of adding depends on the CPU.
        return Layer(weights, layer.bias + (weights * (origin - centre)).sum(axis=1))

    @cached_property
    def parts(self) -> Parts:
        names = self.names or [f"x{j + 1}" for j in range(len(self.statistics.totals))]
        frontend = Rows(self.statistics.features(names), named=self.names is not None)
        return Parts(frontend, self.layers, self.head)

    @property
    def training(self) -> Training:
        mistakes, loss = self.history
        return Training(self.statistics.rows, self.settings.plain(), tuple(mistakes), tuple(loss))

    @cached_property
    def model(self) -> Model:
        from perceptc.model.assemble import assemble

        return assemble(self.parts, self.sample, self.training)

    @cached_property
    def _scorer(self) -> Scorer | None:
        return Scorer(self.linear.weights, self.linear.bias) if not self.settings.hidden else None

    def labels(self, X: NDArray[Any]) -> NDArray[np.intp]:
        """Return each row's class index."""
        n = len(self.classes)
        if n == 2 or X.size * n < _SCREEN_FROM or isinstance(self.head, Vote) or not self._scorer:
            return self.head.answers(self.scores(X))
        labels, doubtful = screen(X, self.linear)
        if len(doubtful):
            labels[doubtful] = self.head.answers(self.scores(X[doubtful]))
        return labels

    def scores(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """Score rows: compiled where one layer and finite readings allow, else by the model."""
        scores: NDArray[np.float64] | None = self._scorer(X) if self._scorer else None
        if scores is not None:
            return scores
        result = self.parts.run(X)
        if (invalid := result.labels == Status.INVALID).any():
            column = np.abs(self.parts.centred(X[invalid][:1])).argmax()
            raise InputError(
                f"Feature {self.parts.features[column].name} is infinite in a row of X, or is NaN "
                "although it had no gaps in training. Mend the row or leave it out."
            )
        return result.scores


def _thinned(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Copy the rows, or a random one from each of a bounded number of stretches."""
    most = max(_SAMPLE_READINGS // rows.shape[1], _SAMPLE_ROWS)
    if len(rows) <= most:
        return rows.copy()
    places = (np.arange(0.5, most) + uniform(0, most) / 2) * (len(rows) / most)
    return np.asarray(rows.take(places.astype(np.intp), axis=0))
