# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: initializedcheck=False, auto_pickle=False
# mypy: allow-untyped-decorators
"""Backpropagation through one ReLU layer: softmax cross-entropy, descended by Adam.

The parameters lie in one flat row. First come lines as long as the padded hidden layer: one for
each feature, one for the hidden bias and one for each class. The classes' biases follow.
"""

import cython
from cython import Py_ssize_t, address, double
from cython.cimports.libc.math import sqrtf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.perceptc.model.simd import Floats, Kernel
from cython.cimports.perceptc.trainer._deck import Card, Deck
from cython.cimports.perceptc.trainer.blocks import BLOCK, add_product, exp, flush, log

from perceptc.trainer._deck import zeros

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
    state: cython.float[:, ::1]
    scratch: cython.float[:, ::1]
    inputs: Py_ssize_t
    units: Py_ssize_t
    classes: Py_ssize_t
    dealing: cython.bint
    total_weight: double
    batched: Py_ssize_t  # Rows since the last step,
    count: Py_ssize_t  # of which so many wait in the block.
    labels: cython.int[BLOCK]
    weights: cython.float[BLOCK]

    def __init__(
        self, deck: Deck, state: cython.float[:, ::1], hidden: Py_ssize_t, classes: Py_ssize_t
    ) -> None:
        self.deck, self.state = deck, state
        self.inputs, self.units, self.classes = deck.features + 1, padded(hidden), classes
        self.scratch = zeros(4, BLOCK * max(self.inputs, self.units, classes))
        self.batch_size, self.mean_weight = BLOCK, 1

    def advance(self, epoch: Py_ssize_t) -> bool:
        """Train for a moment, and say whether that has completed the epoch."""
        deck, budget = self.deck, WORK
        row_cost = self.state.shape[1] * (1 + BLOCK // self.batch_size)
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
    row = address(net.scratch[0, net.count * net.inputs])
    memcpy(row, card.row, net.inputs * cython.sizeof(cython.float))
    net.labels[net.count], net.weights[net.count] = card.label, card.weight / net.mean_weight
    net.count += 1
    net.batched += 1
    if net.count == BLOCK or net.batched == net.batch_size:
        _learn_block(net, net.batched == net.batch_size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _learn_block(net: Descent, ends_batch: cython.bint) -> Kernel:
    """Add the waiting rows to the gradient. Scores have a line per class, the rest one per row."""
    count, inputs, units, classes = net.count, net.inputs, net.units, net.classes
    rows, hidden = address(net.scratch[0, 0]), address(net.scratch[1, 0])
    spare, scores = address(net.scratch[2, 0]), address(net.scratch[3, 0])
    weights, gradient = address(net.state[0, 0]), address(net.state[2, 0])
    second, biases = inputs * units, (inputs + classes) * units

    memset(hidden, 0, count * units * cython.sizeof(cython.float))
    add_product(hidden, rows, inputs, 1, weights, count, inputs, units)
    for i in range(count * units):
        hidden[i] = max(hidden[i], 0)
    for i in range(count):
        for j in range(units):
            spare[j * BLOCK + i] = hidden[i * units + j]
    for k in range(classes):
        for i in range(BLOCK):
            (scores + k * BLOCK)[i] = weights[biases + k]
    add_product(scores, weights + second, units, 1, spare, classes, units, BLOCK)

    _scores_to_errors(net, scores)

    for i in range(count):
        for k in range(classes):
            gradient[biases + k] += scores[k * BLOCK + i]
    add_product(gradient + second, scores, BLOCK, 1, hidden, classes, count, units)
    memset(spare, 0, count * units * cython.sizeof(cython.float))
    add_product(spare, scores, 1, BLOCK, weights + second, count, classes, units)
    for i in range(count * units):
        error = spare[i]
        spare[i] = error if hidden[i] > 0 else 0
    add_product(gradient, rows, 1, inputs, spare, inputs, count, units)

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
            line[i] = exp(line[i] - top[i])
            total[i] += line[i]
    for i in range(BLOCK):
        log_total[i], total[i] = log(total[i]), net.weights[i] / total[i]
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
    weights: Floats = address(net.state[0, first])
    average: Floats = address(net.state[1, first])
    gradient: Floats = address(net.state[2, first])
    drift: Floats = address(net.state[3, first])
    power: Floats = address(net.state[4, first])
    pull: cython.float = decay * net.batched
    tiny: cython.float = 1e-10
    # The share of the latest step in each mean. The average spans about the last tenth of the run.
    in_drift: cython.float = 0.1
    in_power: cython.float = max(1.0 / net.steps, 0.002)
    in_average: cython.float = 8.0 / (net.steps + 7)
    for j in range(end - first):
        slope: cython.float = gradient[j] + pull * weights[j]
        gradient[j] = 0
        drift[j] = flush(drift[j] + in_drift * (slope - drift[j]))
        power[j] += in_power * (slope * slope + tiny - power[j])
        weights[j] = flush(weights[j] - rate * drift[j] / sqrtf(power[j]))
        average[j] = flush(average[j] + in_average * (weights[j] - average[j]))
