# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: initializedcheck=False, auto_pickle=False
# mypy: ignore-errors
"""The one training loop of every linear rule.

A multi-class scheme turns a row into gaps: by how much the right answer leads a wrong one. A gap
that falls short calls for a step, and `_update` adds that many times the row to the weights.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, double
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.perceptc.model.simd import Kernel
from cython.cimports.perceptc.trainer._deck import Card, Deck
from cython.cimports.perceptc.trainer.lanes import add, dot

WORK = cython.declare(Py_ssize_t, 1 << 25)  # Multiplications per call of `advance`: about 10 ms.


@cython.final
@cython.cclass
class Loop:
    """Trains `weights` in place. Set the public fields, then call `advance` until `finished`."""

    rate = cython.declare(cython.float, visibility="public")
    margin = cython.declare(cython.float, visibility="public")
    squared = cython.declare(cython.bint, visibility="public")  # Widrow and Hoff's rule.
    shuffled = cython.declare(cython.bint, visibility="public")
    epoch = cython.declare(Py_ssize_t, visibility="public")
    clock = cython.declare(Py_ssize_t, visibility="public")  # Steps so far: rows, or batches.
    patience = cython.declare(Py_ssize_t, visibility="public")  # 0 never stops early.
    tolerance = cython.declare(double, visibility="public")
    ceiling = cython.declare(double, visibility="public")  # A higher loss ends the run.

    finished = cython.declare(cython.bint, visibility="readonly")
    # Of the latest epoch:
    updated = cython.declare(cython.bint, visibility="readonly")
    cost = cython.declare(double, visibility="readonly")  # The weight of the mistakes.
    narrowest = cython.declare(cython.float, visibility="readonly")  # The least gap in the margin.

    deck: Deck
    arrays: list[Any]
    weights: cython.p_float
    target: cython.p_float  # Where updates go: the weights, or the sum over the batch.
    pocket: cython.p_float
    lag: cython.p_double
    classes: Py_ssize_t
    width: Py_ssize_t
    size: Py_ssize_t
    joint: cython.bint
    pairwise: cython.bint
    batch_size: Py_ssize_t
    batched: Py_ssize_t
    dealing: cython.bint
    mistakes: Py_ssize_t
    loss: double
    best_loss: double
    stale: Py_ssize_t
    last_update: Py_ssize_t
    longest_run: Py_ssize_t

    def __init__(
        self, deck: Deck, weights: cython.float[:, ::1], classes: Py_ssize_t, scheme: str
    ) -> None:
        self.deck, self.classes, self.arrays = deck, classes, [weights]
        self.width, self.size = deck.width, weights.shape[0] * deck.width
        self.weights = self.target = address(weights[0, 0])
        self.joint, self.pairwise = scheme == "joint", scheme == "ovo"
        self.batch_size, self.best_loss, self.ceiling = 1, INFINITY, INFINITY

    def use_batches(self, size: Py_ssize_t) -> None:
        """Hold the updates back, and add them together after every `size` rows."""
        pending: cython.float[::1] = np.zeros(self.size, np.float32)
        self.arrays.append(pending)
        self.batch_size, self.target = size, address(pending[0])

    def use_average(self, lag: double[:, ::1]) -> None:
        """Keep `lag` so that the mean of the weights after each step is `weights - lag / clock`."""
        self.arrays.append(lag)
        self.lag = address(lag[0, 0])

    def use_pocket(self, pocket: cython.float[:, ::1]) -> None:
        """Keep in `pocket` the weights that lasted longest in the latest epoch."""
        self.arrays.append(pocket)
        self.pocket = address(pocket[0, 0])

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
                    _learn_hand(self)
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
        _close_batch(loop)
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


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _close_batch(loop: Loop) -> cython.void:
    weights, pending = loop.weights, loop.target
    for j in range(loop.size):
        weights[j] += pending[j]
        pending[j] = 0
    loop.batched = 0
    loop.clock += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _learn_hand(loop: Loop) -> Kernel:
    hand, count = loop.deck.hand, loop.deck.count
    if loop.classes == 2:
        for k in range(count):
            _tally(loop, hand[k], _side(loop, hand[k], 0, hand[k].label) > 0)
    elif loop.joint:
        for k in range(count):
            _tally(loop, hand[k], _joint(loop, hand[k]))
    elif loop.pairwise:
        for k in range(count):
            _tally(loop, hand[k], _one_vs_one(loop, hand[k]))
    else:
        for k in range(count):
            _tally(loop, hand[k], _one_vs_rest(loop, hand[k]))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _tally(loop: Loop, card: Card, right: cython.bint) -> cython.void:
    """Count a row that has had its turn."""
    loop.mistakes += not right
    if loop.deck.weighted and not right:
        loop.cost += card.weight
    if loop.batch_size == 1:
        loop.clock += 1
    else:
        loop.batched += 1
        if loop.batched == loop.batch_size:
            _close_batch(loop)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _side(loop: Loop, card: Card, score: Py_ssize_t, above: cython.int) -> cython.float:
    """Teach one score to be above 0 for this row, or below. Return the gap that it had."""
    sign: cython.float = 2 * above - 1
    gap = sign * dot(loop.weights + score * loop.width, card.row, loop.width)
    step = sign * loop.rate * card.weight
    if loop.squared:
        error: cython.float = 1 - gap
        _update(loop, score, step * error, card.row)
        loop.loss += 0.5 * card.weight * error * error
        loop.updated = True
    elif gap <= loop.margin:
        _update(loop, score, step, card.row)
        _fall_short(loop, card, gap)
    return gap


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _joint(loop: Loop, card: Card) -> cython.bint:
    """Raise the row's own score and lower that of its strongest rival."""
    rival: Py_ssize_t = card.label == 0
    best: cython.float = -INFINITY
    for k in range(loop.classes):
        score = dot(loop.weights + k * loop.width, card.row, loop.width)
        score = -INFINITY if k == card.label else score
        rival = k if score > best else rival
        best = max(score, best)
    gap = dot(loop.weights + card.label * loop.width, card.row, loop.width) - best
    if gap <= loop.margin:
        _update(loop, card.label, loop.rate * card.weight, card.row)
        _update(loop, rival, -loop.rate * card.weight, card.row)
        _fall_short(loop, card, gap)
    return gap > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _one_vs_rest(loop: Loop, card: Card) -> cython.bint:
    own = _side(loop, card, card.label, 1)
    right: cython.bint = True
    for k in range(loop.classes):
        if k != card.label:
            right &= own > -_side(loop, card, k, 0)
    return right


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _one_vs_one(loop: Loop, card: Card) -> cython.bint:
    right: cython.bint = True
    for k in range(loop.classes):
        if k != card.label:
            first, second = min(k, card.label), max(k, card.label)
            pair = first * (2 * loop.classes - first - 3) // 2 + second - 1  # As in `pairs`.
            right &= _side(loop, card, pair, card.label == second) > 0
    return right


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fall_short(loop: Loop, card: Card, gap: cython.float) -> cython.void:
    loop.updated, loop.narrowest = True, min(gap, loop.narrowest)
    loop.loss += card.weight * (loop.margin - gap)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _update(
    loop: Loop, score: Py_ssize_t, step: cython.float, row: cython.p_const_float
) -> cython.void:
    if loop.pocket:
        if loop.clock - loop.last_update > loop.longest_run:
            loop.longest_run = loop.clock - loop.last_update
            memcpy(loop.pocket, loop.weights, loop.size * cython.sizeof(cython.float))
        loop.last_update = loop.clock
    add(loop.target + score * loop.width, step, row, loop.width)
    if loop.lag:
        lag, late = loop.lag + score * loop.width, cython.cast(double, loop.clock) * step
        for j in range(loop.width):
            lag[j] += late * row[j]
