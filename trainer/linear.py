"""The linear rules, each as a way of setting up the one compiled loop."""

from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.model.layers import Layer
from perceptc.trainer._loop import Loop
from perceptc.trainer.learner import History, Learner, Progress, Separation
from perceptc.trainer.settings import Settings
from perceptc.trainer.simd._deck import Deck, uniform, zeros
from perceptc.trainer.simd._rules import radius

MARGIN = 1.5
START = 0.01
"""The largest weight of a random start."""
TOLERANCE = 0.001
"""The share by which the loss must fall for an epoch to count as a gain."""
MAX_WEIGHTS = 1 << 24
Weights = NDArray[np.float32]


class Linear(Learner):
    """One row of weights per score: a weight for each feature, the bias, then padding."""

    def __init__(self, features: int, classes: int, settings: Settings, seed: int) -> None:
        self.classes, self.features, self.scheme = classes, features, settings.multiclass
        if classes == 2 or (settings.rule == "delta" and self.scheme == "joint"):
            self.scheme = "ovr"  # Least squares fits each score apart from the others anyway.
        scores = 1 if classes == 2 else classes
        if self.scheme == "ovo":
            scores, self.decision = classes * (classes - 1) // 2, "vote"
        if scores * self.features > MAX_WEIGHTS:
            raise InputError(
                f"One-vs-one would need {scores * self.features:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Use the joint scheme or one-vs-rest."
            )
        self.weights: Weights = zeros(scores, features)
        if settings.init == "random":
            start = self.weights[:, : self.features + 1]
            start[:] = START * uniform(seed, start.size).reshape(start.shape)
        self.result = self.weights
        self.epochs = self.clock = 0
        self.lag = np.zeros(self.weights.shape) if settings.rule == "averaged" else None

    def train(self, deck: Deck, settings: Settings, progress: Progress | None) -> History:
        history = History([], [])
        loop = self._loop(deck, settings)
        first, epochs = loop.epoch, settings.epochs or _default_epochs(deck)
        pocket = _Pocket(self, deck, loop) if settings.rule == "pocket" else None
        while not loop.finished and loop.epoch < first + epochs:
            epoch = loop.epoch
            loop.advance(epoch + 1 if pocket else first + epochs, *history)
            if pocket and loop.epoch > epoch:
                pocket.consider()
            if progress:
                progress(epochs if loop.finished else loop.epoch - first, epochs)
        self.epochs, self.clock = loop.epoch, loop.clock
        self.result = self.weights
        if pocket:
            self.result = pocket.best
        elif self.lag is not None:
            if not loop.updated:  # The epochs that are left would only add to the average.
                self.clock += (first + epochs - loop.epoch) * loop.clock // loop.epoch
            self.result = (self.weights - self.lag / float(self.clock)).astype(np.float32)
        if not (history.loss[-1] < loop.ceiling and np.isfinite(self.result).all()):
            raise InputError(
                f"Training diverged in epoch {loop.epoch}. Lower the learning rate or leave it at "
                "its default, and keep standardising on."
            )
        self.converged, self.separation = False, Separation()
        if history.mistakes[-1] == 0:
            self._certify(deck)
        return history

    def layers(self) -> tuple[Layer, ...]:
        table = self.result.astype(np.float64)
        return (Layer(table[:, : self.features], table[:, self.features]),)

    def review(self, deck: Deck, weights: Weights) -> Loop:
        """Visit every row without learning, for the loop's `cost` and `narrowest`."""
        loop = Loop(deck, weights, self.classes, self.scheme)
        loop.margin = inf
        while not loop.epoch:
            loop.advance(1, [], [])
        return loop

    def _loop(self, deck: Deck, settings: Settings) -> Loop:
        loop = Loop(deck, self.weights, self.classes, self.scheme)
        loop.epoch, loop.clock, loop.shuffled = self.epochs, self.clock, settings.shuffle
        batch = min(settings.batch_size or 1, deck.size)
        if batch > 1:
            loop.use_batches(batch)
        rate, margin, stop_early = settings.learning_rate, settings.margin, settings.early_stopping
        if self.lag is not None:
            loop.use_average(self.lag)
            margin = MARGIN / batch if margin is None else margin
            stop_early = stop_early is not False
        if settings.rule == "delta":
            rate = rate or _stable_rate(deck, batch)
            loop.squared, loop.ceiling = True, 100 * self.classes * deck.heaviest
            if settings.init == "random":  # On large raw readings, even the start loses much.
                loop.ceiling *= 1 + START**2 * deck.mean_square
        loop.rate = (rate or 1) / batch
        loop.margin = (margin or 0) * deck.mean_square * deck.mean_weight
        if stop_early:  # The more rows an epoch has, the more its loss can be trusted.
            loop.patience, loop.tolerance = min(max(500_000 // deck.size, 2), 20), TOLERANCE
        return loop

    def _certify(self, deck: Deck) -> None:
        """Measure how well the result separates the rows."""
        review = self.review(deck, self.result)
        self.converged = review.cost == 0
        if review.narrowest > 0:
            length = sqrt(np.square(self.result, dtype=np.float64).sum())
            longest, margin = radius(deck), review.narrowest / length
            scores_moved = 2 if self.scheme == "joint" else 1
            self.separation = Separation(longest, margin, scores_moved * (longest / margin) ** 2)


class _Pocket:
    """Gallant's pocket with a ratchet: weights get in only by making fewer mistakes on all rows."""

    def __init__(self, learner: Linear, deck: Deck, loop: Loop) -> None:
        self.learner, self.deck = learner, deck
        self.best, self.durable = learner.result.copy(), learner.weights.copy()
        self.cost = learner.review(deck, self.best).cost
        loop.use_pocket(self.durable)

    def consider(self) -> None:
        """Try the weights that lasted longest in the epoch, and those that it ended with."""
        for weights in self.durable, self.learner.weights:
            if (cost := self.learner.review(self.deck, weights).cost) <= self.cost:
                self.best, self.cost = weights.copy(), cost


def _default_epochs(deck: Deck) -> int:
    """Few features can take more epochs without overfitting, and very many rows need fewer."""
    return int(min(max(30, 1000 // (deck.features + 1)), max(10, 10_000_000 // deck.size)))


def _stable_rate(deck: Deck, batch: int) -> float:
    """A step for the delta rule that no batch can overshoot with, and that leaves little noise."""
    steepest = min(radius(deck) ** 2, deck.mean_square * deck.size / batch)
    return float(min(1 / (steepest * deck.heaviest), 0.05 * batch / deck.mean_square))
