"""A multi-layer perceptron, for classes or for a value: its start, its schedule and its result."""

from collections.abc import Iterator
from math import fsum, inf, isfinite, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError, option
from perceptc.model.layers import Layer
from perceptc.progress import Progress, stages
from perceptc.trainer.learner import Examples, History, Learner, diverged
from perceptc.trainer.settings import Settings
from perceptc.trainer.simd._network import Descent, layer_shapes
from perceptc.trainer.simd._rows import ShuffledRows, uniform, zeros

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
    """The state of a `Descent`, and how far it has come. One output makes it a regression."""

    def __init__(self, features: int, outputs: int, settings: Settings, seed: int) -> None:
        self.sizes, self.seed = (features, *settings.hidden_sizes, outputs), seed
        self.regression = outputs == 1
        self.target_mean, self.target_spread = 0.0, 1.0
        self.state: State = np.empty((0, 0), np.float32)
        self.epochs = self.steps = self.rows = 0
        self.total_weight = 0.0

    def train(self, examples: Examples, settings: Settings, progress: Progress | None) -> History:
        for name, (allowed, reason) in _LINEAR_ONLY.items():
            if (value := getattr(settings, name)) not in allowed:
                raise InputError(
                    f"{option(name, value)} does not apply with a hidden layer: {reason}. "
                    "Leave it out, or the hidden layer."
                )
        rows = self._shuffled(examples, settings)
        self.rows += rows.size
        self.total_weight += rows.size * rows.mean_weight
        # A few units often end in a poor local minimum, so they get more starts if that is cheap.
        narrowest = min(self.sizes[1:-1])
        starts = 1 if self.epochs else max(1, min(160 // narrowest**2, 20_000 // rows.size, 40))
        best = None
        for start, report in enumerate(stages(progress, *[1] * starts)):
            state = self.state if self.epochs else self._start(rows, settings, start)
            history, steps = self._run(rows, state, settings, report)
            self.converged = history.mistakes[-1:] == [0] and self._separates(rows, state)
            if best is None or self.converged or history.loss[-1] < best[0].loss[-1]:
                best = history, steps, state
            if self.converged:
                break
        assert best
        history, self.steps, self.state = best
        self.epochs += len(history.loss)
        if progress:
            progress(1, 1)
        return History(history.mistakes, [loss * self.target_spread**2 for loss in history.loss])

    def layers(self) -> tuple[Layer, ...]:
        """Return the averaged weights, without the units that have no effect."""
        average = self.state[1].astype(np.float64)
        *hidden, last = (Layer(weights.T, bias) for weights, bias in self._parameters(average))
        if self.regression:
            spread = self.target_spread
            last = Layer(last.weights * spread, last.bias * spread + self.target_mean)
        elif len(last.bias) == 2:
            last = Layer(np.diff(last.weights, axis=0), np.diff(last.bias))
        return _without_dead_units([*hidden, last])

    def _shuffled(self, examples: Examples, settings: Settings) -> ShuffledRows:
        X, targets, weights, statistics, of_targets = examples
        if self.regression:
            (target,) = of_targets.features(["target"])
            self.target_mean, self.target_spread = target.mean, target.spread
            deviations = np.subtract(targets, target.mean, dtype=np.float64)
            targets = (deviations / (target.spread or 1)).astype(np.float32)
        rows = ShuffledRows(X, targets, weights, statistics, settings.standardize, self.seed)
        self.scaling = rows.scaling
        return rows

    def _parameters(self, flat: NDArray[Any]) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Yield views of each layer's weights, with a row for each input, and of its biases."""
        for i, (height, width) in enumerate(layer_shapes(self.sizes)):
            table, flat = flat[: height * width].reshape(height, width), flat[height * width :]
            yield table[: self.sizes[i], : self.sizes[i + 1]], table[-1, : self.sizes[i + 1]]

    def _start(self, rows: ShuffledRows, settings: Settings, start: int) -> State:
        """Random weights that scatter the units' bends across the rows."""
        state: State = zeros(5, sum(height * width for height, width in layer_shapes(self.sizes)))
        numbers = self._parameters(uniform(self.seed ^ start << 32, state.shape[1]))
        layers = zip(self._parameters(state[0]), numbers, strict=True)
        for i, ((weights, bias), (random_weights, random_bias)) in enumerate(layers):
            if i == 0:
                weights[:] = random_weights * (1.5 / _row_length(rows, settings))
                bias[:] = random_bias * (1.5 * min(1, len(bias) / 16))
            else:
                weights[:] = random_weights * sqrt(
                    (1 if i == len(self.sizes) - 2 else 6) / len(weights)
                )
        return state

    def _run(
        self, rows: ShuffledRows, state: State, settings: Settings, progress: Progress | None
    ) -> tuple[History, int]:
        """Train `state`, and return the figures of its epochs and the steps that it has had."""
        usual = min(BATCH_SIZE, -(-self.rows // 8))
        batch = min(int(settings.batch_size or usual), rows.size)
        descent = Descent(rows, state, self.sizes)
        descent.batch_size, descent.shuffled, descent.steps = batch, settings.shuffle, self.steps
        descent.rate = settings.learning_rate or RATE * sqrt(min(1, batch / usual))
        descent.first_gain = 4 / _row_length(rows, settings)
        descent.mean_weight = self.total_weight / self.rows
        # The more features there are to a row of data, the more a network can overfit.
        decay = descent.decay = min(0.15 * rows.features / self.rows, 0.01)

        plateaus = _Plateaus(lap=-(-LAP_STEPS * batch // rows.size))
        history, epochs = History([], []), settings.epochs or max(EPOCHS, 30 * plateaus.lap)
        while (done := len(history.loss)) < epochs and plateaus.count < PLATEAUS:
            if progress:
                progress(done, epochs)
            if descent.advance(self.epochs + done):
                history.loss.append(descent.loss)
                if not isfinite(descent.loss):
                    break
                if self.regression:
                    descent.decay = decay * descent.loss
                else:
                    history.mistakes.append(descent.mistakes)
                if settings.early_stopping is not False and plateaus.reached(history.loss):
                    descent.rate /= 2
        if not (isfinite(descent.loss) and np.isfinite(state).all()):
            raise diverged(self.epochs + len(history.loss))
        return history, descent.steps

    def _separates(self, rows: ShuffledRows, state: State) -> bool:
        """Say whether the averaged weights get every row right."""
        frozen = np.zeros_like(state)
        frozen[0] = state[1]
        review = Descent(rows, frozen, self.sizes)
        while not review.advance(0):
            pass
        return review.mistakes == 0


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


def _row_length(rows: ShuffledRows, settings: Settings) -> float:
    """The usual length of a row. Standardised, it must not hang on a first batch that is tiny."""
    return sqrt(rows.features + 1 if settings.standardize else rows.mean_square)


def _without_dead_units(layers: list[Layer]) -> tuple[Layer, ...]:
    """Leave out the units that weight decay has emptied."""
    for i in range(len(layers) - 1):
        this, following = layers[i], layers[i + 1]
        strength = (abs(this.weights).sum(axis=1) + abs(this.bias)) * abs(following.weights).max(
            axis=0
        )
        live = strength >= 1e-5 * strength.max()
        layers[i] = Layer(np.ascontiguousarray(this.weights[live]), this.bias[live])
        layers[i + 1] = Layer(np.ascontiguousarray(following.weights[:, live]), following.bias)
    return tuple(layers)
