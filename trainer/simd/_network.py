# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: auto_pickle=False
# mypy: ignore-errors
# ruff: noqa: F821  # _network.pxd declares BLOCK.
"""Backpropagation through one ReLU layer: softmax cross-entropy, descended by Adam.

The parameters lie in one flat row. First come lines as long as the padded hidden layer: one for
each feature, one for the hidden bias and one for each class. The classes' biases follow.
The arithmetic is spelt out here because BLAS and libm round differently from one CPU to the next.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, cast, double
from cython.cimports.libc.math import sqrtf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.perceptc.model._memory import start
from cython.cimports.perceptc.trainer.simd._deck import Card, Deck

from perceptc.trainer.simd._deck import zeros

Floats = cython.typedef(cython.p_float)
WORK = cython.declare(Py_ssize_t, 1 << 26)  # Parameters times rows per `advance`: about 10 ms.


def padded(hidden: Py_ssize_t) -> int:
    """The length of a line of parameters. Its spare units have no weights, and never get any."""
    return int((hidden + BLOCK - 1) // BLOCK * BLOCK)


@cython.final
@cython.cclass
class Descent:
    """Trains `state` in place. Set the public fields, then call `advance` for each epoch.

    The rows of `state` are the parameters, their average over the later steps, their gradient,
    and Adam's running means of the gradient and of its square.
    """

    batch_size = cython.declare(Py_ssize_t, visibility="public")
    shuffled = cython.declare(cython.bint, visibility="public")
    rate = cython.declare(double, visibility="public")  # Of the second layer.
    first_gain = cython.declare(double, visibility="public")  # The first layer's is this much more.
    decay = cython.declare(double, visibility="public")  # A row's pull on each weight, toward 0.
    mean_weight = cython.declare(double, visibility="public")  # Rows weigh in relative to this.
    steps = cython.declare(Py_ssize_t, visibility="public")

    mistakes = cython.declare(Py_ssize_t, visibility="readonly")  # In the latest epoch,
    loss = cython.declare(double, visibility="readonly")  # as is the mean cross-entropy.

    deck: Deck
    arrays: tuple[Any, Any]
    state: Floats
    scratch: Floats[4]
    size: Py_ssize_t  # Of a row of `state`.
    inputs: Py_ssize_t
    units: Py_ssize_t
    classes: Py_ssize_t
    dealing: cython.bint
    total_weight: double
    batched: Py_ssize_t  # Rows since the last step,
    count: Py_ssize_t  # of which so many wait in the block.
    labels: cython.int[BLOCK]
    weights: cython.float[BLOCK]

    def __init__(self, deck: Deck, state: Any, hidden: Py_ssize_t, classes: Py_ssize_t) -> None:
        self.deck, self.size = deck, state.shape[1]
        self.inputs, self.units, self.classes = deck.features + 1, padded(hidden), classes
        scratch = zeros(4, BLOCK * max(self.inputs, self.units, classes))
        self.arrays, self.state = (state, scratch), cast(Floats, start(state, np.float32))
        for i in range(4):
            self.scratch[i] = cast(Floats, start(scratch[i], np.float32))
        self.batch_size, self.mean_weight = BLOCK, 1

    def advance(self, epoch: Py_ssize_t) -> bool:
        """Train for a moment, and say whether that has completed the epoch."""
        deck, budget = self.deck, WORK
        row_cost = self.size * (1 + BLOCK // self.batch_size)
        with cython.nogil:
            if not self.dealing:
                deck.start(epoch, self.shuffled)
                self.dealing, self.mistakes, self.loss, self.total_weight = True, 0, 0, 0
            while budget > 0 and deck.deal():
                for k in range(deck.count):
                    _take(self, deck.hand[k])
                budget -= (deck.count + 1) * row_cost
            if budget > 0:
                if self.batched:
                    _learn_block(self, True)
                self.dealing, self.loss = False, self.loss / self.total_weight
        return not self.dealing


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _take(net: Descent, card: Card) -> cython.void:
    row = net.scratch[0] + net.count * net.inputs
    memcpy(row, card.row, net.inputs * cython.sizeof(cython.float))
    net.labels[net.count], net.weights[net.count] = card.label, card.weight / net.mean_weight
    net.count += 1
    net.batched += 1
    if net.count == BLOCK or net.batched == net.batch_size:
        _learn_block(net, net.batched == net.batch_size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _learn_block(net: Descent, ends_batch: cython.bint) -> cython.void:
    """Add the waiting rows to the gradient. Scores have a line per class, the rest one per row."""
    count, inputs, units, classes = net.count, net.inputs, net.units, net.classes
    rows, hidden, spare, scores = net.scratch[0], net.scratch[1], net.scratch[2], net.scratch[3]
    weights, gradient = net.state, net.state + 2 * net.size
    second, biases = inputs * units, (inputs + classes) * units

    memset(hidden, 0, count * units * cython.sizeof(cython.float))
    _add_product(hidden, rows, inputs, 1, weights, count, inputs, units)
    for i in range(count * units):
        hidden[i] = max(hidden[i], 0)
    for i in range(count):
        for j in range(units):
            spare[j * BLOCK + i] = hidden[i * units + j]
    for k in range(classes):
        for i in range(BLOCK):
            (scores + k * BLOCK)[i] = weights[biases + k]
    _add_product(scores, weights + second, units, 1, spare, classes, units, BLOCK)

    _scores_to_errors(net, scores)

    for i in range(count):
        for k in range(classes):
            gradient[biases + k] += scores[k * BLOCK + i]
    _add_product(gradient + second, scores, BLOCK, 1, hidden, classes, count, units)
    memset(spare, 0, count * units * cython.sizeof(cython.float))
    _add_product(spare, scores, 1, BLOCK, weights + second, count, classes, units)
    for i in range(count * units):
        error = spare[i]
        spare[i] = error if hidden[i] > 0 else 0
    _add_product(gradient, rows, 1, inputs, spare, inputs, count, units)

    net.count = 0
    if ends_batch:
        net.steps += 1
        _step(net, 0, second - units, net.rate * net.first_gain, net.decay)
        _step(net, second - units, second, net.rate * net.first_gain, 0)
        _step(net, second, biases, net.rate, net.decay)
        _step(net, biases, biases + classes, net.rate, 0)
        net.batched = 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scores_to_errors(net: Descent, scores: Floats) -> cython.void:
    """Count the loss, and replace each score by the loss's slope in it."""
    top = cython.declare(cython.float[BLOCK])
    behind = cython.declare(cython.float[BLOCK])
    total = cython.declare(cython.float[BLOCK])
    log_total = cython.declare(cython.float[BLOCK])
    for i in range(BLOCK):
        top[i], total[i] = scores[i], 0
    for k in range(1, net.classes):
        for i in range(BLOCK):
            top[i] = max(top[i], (scores + k * BLOCK)[i])
    for i in range(net.count):
        behind[i] = top[i] - scores[net.labels[i] * BLOCK + i]
    for k in range(net.classes):
        line = scores + k * BLOCK
        for i in range(BLOCK):
            line[i] = _exp(line[i] - top[i])
            total[i] += line[i]
    for i in range(BLOCK):
        log_total[i], total[i] = _log(total[i]), net.weights[i] / total[i]
    for k in range(net.classes):
        for i in range(BLOCK):
            (scores + k * BLOCK)[i] *= total[i]
    for i in range(net.count):
        scores[net.labels[i] * BLOCK + i] -= net.weights[i]
        net.mistakes += behind[i] > 0
        net.loss += net.weights[i] * (behind[i] + log_total[i])
        net.total_weight += net.weights[i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step(
    net: Descent, first: Py_ssize_t, end: Py_ssize_t, rate: cython.float, decay: double
) -> cython.void:
    """Move some of the parameters, and clear their gradient."""
    weights, size = net.state + first, net.size
    average, gradient = weights + size, weights + 2 * size
    drift, power = weights + 3 * size, weights + 4 * size
    pull: cython.float = decay * net.batched
    tiny: cython.float = 1e-10
    # The share of the latest step in each mean. The average spans about the last tenth of the run.
    in_drift: cython.float = 0.1
    in_power: cython.float = max(1.0 / net.steps, 0.002)
    in_average: cython.float = 8.0 / (net.steps + 7)
    for j in range(end - first):
        slope: cython.float = gradient[j] + pull * weights[j]
        gradient[j] = 0
        drift[j] = _flush(drift[j] + in_drift * (slope - drift[j]))
        power[j] += in_power * (slope * slope + tiny - power[j])
        weights[j] = _flush(weights[j] - rate * drift[j] / sqrtf(power[j]))
        average[j] = _flush(average[j] + in_average * (weights[j] - average[j]))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_product(
    to: Floats,
    left: Floats,
    down: Py_ssize_t,
    across: Py_ssize_t,
    right: Floats,
    rows: Py_ssize_t,
    depth: Py_ssize_t,
    width: Py_ssize_t,
) -> cython.void:
    """`to += left @ right`. With the steps `down` and `across`, `left` may be transposed."""
    sums = cython.declare(cython.float[BLOCK])
    for _ in range(width // BLOCK):
        for i in range(rows):
            for lane in range(BLOCK):
                sums[lane] = (to + i * width)[lane]
            for k in range(depth):
                factor = left[i * down + k * across]
                for lane in range(BLOCK):
                    sums[lane] += factor * (right + k * width)[lane]
            for lane in range(BLOCK):
                (to + i * width)[lane] = sums[lane]
        to, right = to + BLOCK, right + BLOCK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exp(x: cython.float) -> cython.float:
    """For x up to 0, within 0.00003: Taylor's series at x / 16, squared four times."""
    half: cython.float = 1.0 / 2
    sixth: cython.float = 1.0 / 6
    last: cython.float = 1.0 / 24
    one: cython.float = 1
    x = max(x * cast(cython.float, 1.0 / 16), -one)
    x = one + x * (one + x * (half + x * (sixth + x * last)))
    for _ in range(4):
        x *= x
    return x


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log(x: cython.float) -> cython.float:
    """For x from 1 to 1000, within 0.1%: the series of artanh at its eighth root."""
    third: cython.float = 1.0 / 3
    fifth: cython.float = 1.0 / 5
    one: cython.float = 1
    x = sqrtf(sqrtf(sqrtf(x)))
    x = (x - one) / (x + one)
    return 16 * x * (one + x * x * (third + x * x * fifth))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _flush(x: cython.float) -> cython.float:
    """Round what is nearly 0 to 0, before it can decay into a subnormal number, which is slow."""
    small: cython.float = 1e-6
    return (x + small) - small
