# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: auto_pickle=False
# mypy: ignore-errors
"""The one training loop of every linear rule: its epochs, and when it stops."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, cast, double
from cython.cimports.libc.math import INFINITY
from cython.cimports.perceptc.model._memory import start
from cython.cimports.perceptc.trainer.simd._deck import Deck
from cython.cimports.perceptc.trainer.simd._rules import Rules

WORK = cython.declare(Py_ssize_t, 1 << 25)  # Multiplications per call of `advance`: about 10 ms.


@cython.final
@cython.cclass
class Loop(Rules):
    """Trains `weights` in place. Set the public fields, then call `advance` until `finished`."""

    shuffled = cython.declare(cython.bint, visibility="public")
    epoch = cython.declare(Py_ssize_t, visibility="public")
    patience = cython.declare(Py_ssize_t, visibility="public")  # 0 never stops early.
    tolerance = cython.declare(double, visibility="public")
    ceiling = cython.declare(double, visibility="public")  # A higher loss ends the run.

    finished = cython.declare(cython.bint, visibility="readonly")

    arrays: list[Any]
    dealing: cython.bint
    best_loss: double
    stale: Py_ssize_t

    def __init__(self, deck: Deck, weights: Any, classes: Py_ssize_t, scheme: str) -> None:
        self.deck, self.classes, self.arrays = deck, classes, [weights]
        self.width, self.size = deck.width, weights.shape[0] * deck.width
        self.weights = self.target = cast(cython.p_float, start(weights, np.float32))
        self.joint, self.pairwise = scheme == "joint", scheme == "ovo"
        self.batch_size, self.best_loss, self.ceiling = 1, INFINITY, INFINITY

    def use_batches(self, size: Py_ssize_t) -> None:
        """Hold the updates back, and add them together after every `size` rows."""
        pending = np.zeros(self.size, np.float32)
        self.arrays.append(pending)
        self.batch_size, self.target = size, cast(cython.p_float, start(pending, np.float32))

    def use_average(self, lag: Any) -> None:
        """Keep `lag` so that the mean of the weights after each step is `weights - lag / clock`."""
        self.arrays.append(lag)
        self.lag = cast(cython.p_double, start(lag, np.float64))

    def use_pocket(self, pocket: Any) -> None:
        """Keep in `pocket` the weights that lasted longest in the latest epoch."""
        self.arrays.append(pocket)
        self.pocket = cast(cython.p_float, start(pocket, np.float32))

    def advance(self, end: Py_ssize_t, mistakes: list[int], loss: list[float]) -> None:
        """Train for a moment, at most up to epoch `end`, and append each epoch's figures."""
        counts = cython.declare(Py_ssize_t[1024])
        losses = cython.declare(double[1024])
        done: Py_ssize_t = 0
        budget = WORK
        with cython.nogil:
            while budget > 0 and done < 1024 and self.epoch < end and not self.finished:
                if not self.dealing:
                    _open_epoch(self)
                if self.deck.deal():
                    self.learn_hand()
                    budget -= (self.deck.count + 1) * (self.size + 64)
                else:
                    _close_epoch(self)
                    counts[done], losses[done] = self.mistakes, self.loss
                    done += 1
        for i in range(done):
            mistakes.append(counts[i])
            loss.append(losses[i])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _open_epoch(loop: Loop) -> cython.void:
    loop.deck.start(loop.epoch, loop.shuffled)
    loop.dealing, loop.updated, loop.narrowest = True, False, INFINITY
    loop.mistakes, loop.cost, loop.loss = 0, 0, 0
    loop.last_update, loop.longest_run = loop.clock, -1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _close_epoch(loop: Loop) -> cython.void:
    if loop.batched:
        loop.close_batch()
    loop.dealing = False
    loop.cost = loop.cost if loop.deck.weighted else loop.mistakes
    loop.epoch += 1
    loop.loss /= loop.deck.size * (loop.margin if loop.margin > 0 else 1)
    loop.stale += 1
    if loop.loss < loop.best_loss * (1 - loop.tolerance):
        loop.best_loss, loop.stale = loop.loss, 0
    loop.finished = (
        not loop.updated or 0 < loop.patience <= loop.stale or not loop.loss < loop.ceiling
    )
