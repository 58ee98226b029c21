"""What the estimator needs from a way of learning."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from perceptc.model.layers import Layer
from perceptc.trainer.settings import Settings
from perceptc.trainer.simd._deck import Deck

Progress = Callable[[int, int], None]


class History(NamedTuple):
    """One entry per epoch."""

    mistakes: list[int]
    loss: list[float]


class Separation(NamedTuple):
    """The terms of Novikoff's theorem, for standardised rows with a 1 added for the bias."""

    radius: float | None = None
    margin: float | None = None
    bound: float | None = None


class Learner(ABC):
    """Weights for standardised rows. It holds plain data only, so that it copies and pickles."""

    decision: str = "largest"
    converged = False
    separation = Separation()

    @abstractmethod
    def train(self, deck: Deck, settings: Settings, progress: Progress | None) -> History:
        """Learn for up to `settings.epochs` more epochs, and return their figures."""

    @abstractmethod
    def layers(self) -> tuple[Layer, ...]:
        """Return the weights learnt so far. The first layer takes standardised readings."""
