# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: initializedcheck=False, auto_pickle=False
# mypy: ignore-errors
# ruff: noqa: F821  # _deck.pxd declares Card and HAND.
"""Deals the training rows to a loop: shuffled, standardised, and without copying the table.

A small table is standardised once. A large one is standardised a hand at a time, into a buffer
that stays in the CPU's cache. It is shuffled in two steps, so that a memory-mapped file is read in
long pieces: runs of neighbouring rows go into random piles, and then each pile is shuffled.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.perceptc.model._columns import Column
from cython.cimports.perceptc.model.simd import (
    LINE,
    VECTORS,
    Floats,
    Kernel,
    Readings,
    Vector,
    prefetch,
)
from cython.cimports.perceptc.trainer.lanes import dot, padded

from perceptc.model.statistics import Statistics

# Sizes in floats, chosen by measuring.
RESIDENT = cython.declare(Py_ssize_t, 1 << 19)  # The largest table that counts as small.
LARGE_HAND = cython.declare(Py_ssize_t, 1 << 10)  # A hand from a large table.
AHEAD = cython.declare(Py_ssize_t, 1 << 11)  # How far ahead its rows are asked for.
RUN = cython.declare(Py_ssize_t, 1 << 13)
PILE_RUNS = cython.declare(Py_ssize_t, 1024)  # The runs in a pile.


@cython.cclass
class Deck:
    """Call `start` for each epoch, then `deal` until it says False; each call fills `hand`.

    `scaling` holds three rows: the centres and scales in `(reading - centre) * scale`, and the
    standardised values that gaps stand for. `mean_square` is the rows' mean squared length.
    """

    def __init__(
        self,
        X: cython.const[cython.float][:, ::1],
        labels: cython.const[cython.short][::1],
        weights: Any,
        statistics: Statistics,
        standardize: cython.bint,
        seed: uint64_t,
    ) -> None:
        self.readings, self.labels, self.seed = address(X[0, 0]), address(labels[0]), seed
        self.size, self.features = X.shape[0], X.shape[1]
        self.width = padded(self.features + 1)
        self.weighted, self.mean_weight, self.heaviest = weights is not None, 1, 1
        if self.weighted:
            self.weights, self.heaviest = weights, weights.max()
            self.mean_weight = weights.sum(dtype=np.float64) / np.count_nonzero(weights)
        self.resident = self.size * self.width <= RESIDENT
        self.hand_size = HAND if self.resident else min(LARGE_HAND // self.width + 1, HAND)
        self.run_size = RUN // max(self.features, 32) + 1
        self.n_runs = (self.size - 1) // self.run_size + 1
        self.n_piles = (self.n_runs - 1) // PILE_RUNS + 1

        kept = self.size if self.resident else self.hand_size
        pile = min(self.size, PILE_RUNS * self.run_size)
        table = zeros(3 + kept, self.features)
        floats: cython.float[:, ::1] = table
        numbers: uint32_t[::1] = np.empty(self.n_runs + pile, np.uint32)
        self.recipe, self.rows = address(floats[0, 0]), address(floats[3, 0])
        self.runs, self.order = address(numbers[0]), address(numbers[self.n_runs])
        self.arrays = X, labels, floats, numbers  # Keeps alive what the pointers point to.

        self.mean_square = _choose_scaling(self, statistics.totals, statistics.rows, standardize)
        self.scaling = table[:3, : self.features].copy()
        for i in range(kept):
            self.rows[i * self.width + self.features] = 1
            if self.resident:
                _standardise(self, self.rows + i * self.width, i, i)

    def radius(self) -> float:
        """Return the length of the longest row."""
        longest: cython.float = 0
        with cython.nogil:
            self.start(0, False)
            while self.deal():
                for k in range(self.count):
                    longest = max(longest, dot(self.hand[k].row, self.hand[k].row, self.width))
        return float(sqrt(longest))

    def start(self, epoch, shuffled):
        """Begin a pass over the rows. Their order follows from the seed and the epoch alone."""
        self.state = _mix(_mix(self.seed) + epoch)
        self.shuffled = shuffled
        self.pile = self.pile_size = self.position = 0
        _insert(self, self.runs, 0, 0, self.n_runs)

    def deal(self):
        """Put the next `count` rows in `hand`, leaving out those of no weight."""
        if self.position == self.pile_size:
            if self.pile == self.n_piles:
                return False
            _next_pile(self)
        _fill_hand(self)
        return True


def zeros(rows: Py_ssize_t, features: Py_ssize_t) -> Any:
    """Return a float32 table that starts on a cache line, with rows as wide as a card's."""
    width = padded(features + 1)
    block = np.zeros(rows * width + LINE, np.float32)
    floats: cython.float[::1] = block
    skip: Py_ssize_t = -cast(cython.size_t, address(floats[0])) // 4 % LINE
    return block[skip : skip + rows * width].reshape(rows, width)


def uniform(seed: uint64_t, size: Py_ssize_t) -> Any:
    """Return float32 numbers from -1 to 1, which are the same everywhere for the same seed."""
    numbers = np.empty(size, np.float32)
    view: cython.float[::1] = numbers
    for i in range(size):
        view[i] = (_mix(_mix(~seed) + i) >> 40) / 2.0**23 - 1
    return numbers


@cython.cfunc
def _choose_scaling(
    deck: Deck, totals: double[:, ::1], rows: Py_ssize_t, standardize: cython.bint
) -> double:
    """Fill in the recipe, and return the mean squared length of the rows that it gives."""
    columns = cast("Column *", address(totals[0, 0]))
    mean_square = 1.0
    for j in range(deck.features):
        column: Column = columns[j]
        centre: cython.float = 0
        scale: cython.float = column.count > 0
        if standardize:
            centre, scale = column.mean, 0  # A constant column gets no weight.
            if column.high > column.low:
                scale = min(sqrt(column.count / column.squares), 1e38)
        fill: double = (column.mean - centre) * scale
        recipe = deck.recipe + j
        recipe[0], recipe[deck.width], recipe[2 * deck.width] = centre, scale, fill
        mean_square += fill * fill + column.squares / rows * scale * scale
        deck.gaps |= column.count < rows
    return mean_square


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _mix(state: uint64_t) -> uint64_t:
    """SplitMix64: turns consecutive numbers into random ones."""
    state *= cast(uint64_t, 0x9E3779B97F4A7C15)
    state = (state ^ (state >> 30)) * cast(uint64_t, 0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * cast(uint64_t, 0x94D049BB133111EB)
    return state ^ (state >> 31)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _insert(
    deck: Deck, order: cython.pointer[uint32_t], size: uint64_t, first: uint32_t, count: Py_ssize_t
) -> cython.void:
    """Add `count` numbers from `first` up to the `size` in `order`, by Fisher and Yates."""
    state, shuffled = deck.state, deck.shuffled
    for i in range(count):
        state = state * cast(uint64_t, 0xD1342543DE82EF95) + 1  # Steele and Vigna's multiplier.
        place: uint64_t = (state >> 32) * (size + 1) >> 32 if shuffled else size
        order[size] = order[place]
        order[place] = first + i
        size += 1
    deck.state = state


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_pile(deck: Deck) -> cython.void:
    deck.pile_size = deck.position = 0
    begin = deck.pile * deck.n_runs // deck.n_piles
    deck.pile += 1
    for run in range(begin, deck.pile * deck.n_runs // deck.n_piles):
        first: Py_ssize_t = deck.runs[run] * deck.run_size
        count: Py_ssize_t = min(deck.run_size, deck.size - first)
        _insert(deck, deck.order, deck.pile_size, first, count)
        deck.pile_size += count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _fill_hand(deck: Deck) -> Kernel:
    end: Py_ssize_t = min(deck.position + deck.hand_size, deck.pile_size)
    order, count = deck.order + deck.position, end - deck.position
    rows, width, labels = deck.rows, deck.width, deck.labels
    hand: cython.pointer[Card] = deck.hand
    if deck.resident:
        for k in range(count):
            hand[k] = Card(rows + order[k] * width, labels[order[k]], 1)
    else:
        ahead = min(AHEAD // width + 1, deck.pile_size - end)
        for k in range(count):
            prefetch(labels + order[k + ahead])
            _standardise(deck, rows + k * width, order[k], order[k + ahead])
            hand[k] = Card(rows + k * width, labels[order[k]], 1)
    deck.position, deck.count = end, count
    if deck.weighted:
        deck.count = 0
        for k in range(count):
            weight = deck.weights[order[k]]
            hand[deck.count] = Card(hand[k].row, hand[k].label, weight)
            deck.count += weight > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _standardise(deck: Deck, row: Floats, i: Py_ssize_t, later: Py_ssize_t) -> cython.void:
    """Put row `i` in `row`, and meanwhile ask the memory for the row `later`."""
    features = deck.features
    readings, coming = deck.readings + i * features, deck.readings + later * features
    centre, scale, fill = deck.recipe, deck.recipe + deck.width, deck.recipe + 2 * deck.width
    if features < LINE:
        prefetch(coming)
        for j in range(features):
            row[j] = (readings[j] - centre[j]) * scale[j]
    else:
        at: Py_ssize_t = 0
        while at < features - LINE:
            prefetch(coming + at)
            _line(row + at, readings + at, centre + at, scale + at)
            at += LINE
        prefetch(coming + at)
        at = features - LINE  # The last line may overlap the one before it.
        _line(row + at, readings + at, centre + at, scale + at)
    prefetch(coming + features - 1)
    if deck.gaps:
        for j in range(features):
            value, mean = row[j], fill[j]
            row[j] = value if value == value else mean


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _line(row: Floats, readings: Readings, centre: Readings, scale: Readings) -> cython.void:
    for v in range(2 * VECTORS):
        difference: Vector = cast("Vector *", readings)[v] - cast("Vector *", centre)[v]
        cast("Vector *", row)[v] = difference * cast("Vector *", scale)[v]
