"""A multi-layer perceptron with one hidden layer: its start, its schedule and its result."""

from math import fsum, inf, isfinite, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.model.layers import Layer
from perceptc.trainer.learner import History, Learner, Progress
from perceptc.trainer.settings import Settings
from perceptc.trainer.simd._deck import Deck, uniform, zeros
from perceptc.trainer.simd._network import Descent, padded

RATE = 0.01
BATCH_SIZE = 32
EPOCHS = 200
LAP_STEPS = 120
"""The fewest steps over which the loss is averaged to tell whether it still falls."""
PLATEAUS = 3
"""Each plateau of the loss halves the learning rate, and this many end the training."""
State = NDArray[np.float32]
_LINEAR_ONLY = {
    "rule": (("averaged",), "it learns by backpropagation, and averages its weights"),
    "margin": ((None, 0), "its loss has no margin"),
    "multiclass": (("joint",), "it learns all classes jointly"),
    "init": ((None, "random"), "units that start alike stay alike"),
}


class Network(Learner):
    """The state of a `Descent`, and how far it has come."""

    def __init__(self, features: int, classes: int, settings: Settings, seed: int) -> None:
        self.features, self.hidden, self.classes = features, int(settings.hidden), classes
        self.seed = seed
        self.state: State = np.empty((0, 0), np.float32)
        self.epochs = self.steps = self.rows = 0
        self.total_weight = 0.0

    def train(self, deck: Deck, settings: Settings, progress: Progress | None) -> History:
        for name, (allowed, reason) in _LINEAR_ONLY.items():
            if (value := getattr(settings, name)) not in allowed:
                raise InputError(
                    f"{name}={value!r} does not apply with a hidden layer: {reason}. "
                    f"Leave {name} out, or the hidden layer."
                )
        self.rows += deck.size
        self.total_weight += deck.size * deck.mean_weight
        # A few units often end in a poor local minimum, so they get more starts if that is cheap.
        starts = 1 if self.epochs else max(1, min(160 // self.hidden**2, 20_000 // deck.size, 40))
        best = None
        for start in range(starts):
            state = self.state if self.epochs else self._start(deck, settings, start)
            history, steps = self._run(deck, state, settings, _part(progress, start, starts))
            self.converged = history.mistakes[-1] == 0 and self._separates(deck, state)
            if best is None or self.converged or history.loss[-1] < best[0].loss[-1]:
                best = history, steps, state
            if self.converged:
                break
        assert best
        history, self.steps, self.state = best
        self.epochs += len(history.loss)
        if progress:
            progress(len(history.loss), len(history.loss))
        return history

    def layers(self) -> tuple[Layer, ...]:
        """Return the averaged weights, without the units that weight decay has emptied."""
        average = self.state[1].astype(np.float64)
        lines = self._lines(average)
        first, second = lines[: self.features + 1].T, lines[self.features + 1 :]
        bias = average[len(lines) * padded(self.hidden) :][: self.classes]
        strength = np.abs(first).sum(axis=1) * np.ptp(second, axis=0)
        live = strength >= 1e-5 * strength.max()
        first, second = first[live], np.ascontiguousarray(second[:, live])
        if self.classes == 2:
            second, bias = np.diff(second, axis=0), np.diff(bias)
        return Layer(first[:, :-1], first[:, -1]), Layer(second, bias)

    def _lines(self, parameters: NDArray[Any]) -> NDArray[Any]:
        """A view with a column per hidden unit: its weights, its bias and its outgoing weights."""
        shape = self.features + 1 + self.classes, padded(self.hidden)
        return parameters[: shape[0] * shape[1]].reshape(shape)[:, : self.hidden]

    def _start(self, deck: Deck, settings: Settings, start: int) -> State:
        """Random weights that scatter the units' bends across the rows."""
        size = (self.features + 1 + self.classes) * padded(self.hidden) + self.classes
        state: State = zeros(5, size)
        lines = self._lines(state[0])
        lines[:] = uniform(self.seed ^ start << 32, lines.size).reshape(lines.shape)
        lines[: self.features] *= 1.5 / _row_length(deck, settings)
        lines[self.features] *= 1.5 * min(1, self.hidden / 16)
        lines[self.features + 1 :] /= sqrt(self.hidden)
        return state

    def _run(
        self, deck: Deck, state: State, settings: Settings, progress: Progress | None
    ) -> tuple[History, int]:
        """Train `state`, and return the figures of its epochs and the steps that it has had."""
        usual = min(BATCH_SIZE, -(-self.rows // 8))
        batch = min(int(settings.batch_size or usual), deck.size)
        descent = Descent(deck, state, self.hidden, self.classes)
        descent.batch_size, descent.shuffled, descent.steps = batch, settings.shuffle, self.steps
        descent.rate = settings.learning_rate or RATE * sqrt(min(1, batch / usual))
        descent.first_gain = 4 / _row_length(deck, settings)
        descent.mean_weight = self.total_weight / self.rows
        # The more features there are to a row of data, the more a network can overfit.
        descent.decay = min(0.15 * self.features / self.rows, 0.01)

        plateaus = _Plateaus(lap=-(-LAP_STEPS * batch // deck.size))
        history, epochs = History([], []), settings.epochs or max(EPOCHS, 30 * plateaus.lap)
        while (done := len(history.loss)) < epochs and plateaus.count < PLATEAUS:
            if progress:
                progress(done, epochs)
            if descent.advance(self.epochs + done):
                history.mistakes.append(descent.mistakes)
                history.loss.append(descent.loss)
                if not isfinite(descent.loss):
                    break
                if settings.early_stopping is not False and plateaus.reached(history.loss):
                    descent.rate /= 2
        if not (isfinite(descent.loss) and np.isfinite(state).all()):
            raise InputError(
                f"Training diverged in epoch {self.epochs + len(history.loss)}. Lower the learning "
                "rate or leave it at its default, and keep standardising on."
            )
        return history, descent.steps

    def _separates(self, deck: Deck, state: State) -> bool:
        """Say whether the averaged weights get every row right."""
        frozen = np.zeros_like(state)
        frozen[0] = state[1]
        review = Descent(deck, frozen, self.hidden, self.classes)
        while not review.advance(0):
            pass
        return bool(review.mistakes == 0)


class _Plateaus:
    """Counts the laps that did not lower the loss. Laps lengthen as the gains slow down."""

    def __init__(self, lap: int) -> None:
        self.lap, self.begun, self.count = lap, 0, 0
        self.means: list[float] = []

    def reached(self, loss: list[float]) -> bool:
        """Say whether the latest epoch has ended such a lap."""
        if len(loss) - self.begun < max(self.lap, self.begun / 4):
            return False
        best = min(self.means, default=inf)
        self.means.append(fsum(loss[self.begun :]) / (len(loss) - self.begun))
        # The first lap sets the scale of what is worth gaining: where a class is rare, it is small.
        flat = self.means[-1] > 0.99 * best - min(0.01 * self.means[0], 0.003)
        self.begun, self.count = len(loss), self.count + flat
        return flat


def _row_length(deck: Deck, settings: Settings) -> float:
    """The usual length of a row. Standardised, it must not hang on a first batch that is tiny."""
    return sqrt(deck.features + 1 if settings.standardize else deck.mean_square)


def _part(progress: Progress | None, part: int, parts: int) -> Progress | None:
    """Report one of several equal runs as its share of the whole."""
    return progress and (lambda done, total: progress(part * total + done, parts * total))
