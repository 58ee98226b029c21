# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: auto_pickle=False
# mypy: ignore-errors
# ruff: noqa: F821  # _deck.pxd declares Card, HAND and LANES.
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
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.perceptc.model._memory import LINE, prefetch, start
from cython.cimports.perceptc.model.simd._columns import Column

from perceptc.model.statistics import Statistics

Readings = cython.typedef(cython.p_const_float)
# Sizes in floats, chosen by measuring.
RESIDENT = cython.declare(Py_ssize_t, 1 << 21)  # The largest table that counts as small.
LARGE_HAND = cython.declare(Py_ssize_t, 1 << 11)  # A hand from a large table.
AHEAD = cython.declare(Py_ssize_t, 1 << 11)  # How far ahead its rows are asked for.
RUN = cython.declare(Py_ssize_t, 1 << 13)
PILE_RUNS = cython.declare(Py_ssize_t, 512)  # The runs in a pile.


@cython.cclass
class Deck:
    """Call `start` for each epoch, then `deal` until it says False; each call fills `hand`.

    `scaling` holds two rows: the centres and scales in `(reading - centre) * scale`.
    `mean_square` is the rows' mean squared length.
    """

    def __init__(
        self,
        X: Any,
        labels: Any,
        weights: Any,
        statistics: Statistics,
        standardize: cython.bint,
        seed: uint64_t,
    ) -> None:
        self.readings = cast(Readings, start(X, np.float32))
        self.labels, self.seed = cast(cython.p_short, start(labels, np.int16)), seed
        self.size, self.features = X.shape
        self.width = _width(self.features)
        self.weighted, self.mean_weight, self.heaviest = weights is not None, 1, 1
        if self.weighted:
            self.weights, self.heaviest = cast(Readings, start(weights, np.float32)), weights.max()
            self.mean_weight = weights.sum(dtype=np.float64) / np.count_nonzero(weights)
        self.resident = self.size * self.width <= RESIDENT
        self.hand_size = HAND if self.resident else min(LARGE_HAND // self.width + 1, HAND)
        self.run_size = RUN // max(self.features, 32) + 1
        self.n_runs = (self.size - 1) // self.run_size + 1
        self.n_piles = (self.n_runs - 1) // PILE_RUNS + 1

        kept = self.size if self.resident else self.hand_size
        pile = min(self.size, PILE_RUNS * self.run_size)
        table = zeros(3 + kept, self.features)
        runs, cards = np.empty(self.n_runs, np.intp), np.empty(pile * cython.sizeof(Card), np.uint8)
        self.recipe = cast(cython.p_float, start(table, np.float32))
        self.rows = self.recipe + 3 * self.width
        self.runs = cast("Py_ssize_t *", start(runs, np.intp))
        self.cards = cast("Card *", start(cards, np.uint8))
        self.arrays = X, labels, weights, table, runs, cards  # Keeps the pointers valid.

        self.mean_square = _choose_scaling(self, statistics.totals, statistics.rows, standardize)
        self.scaling = table[:2, : self.features].copy()
        for i in range(kept):
            self.rows[i * self.width + self.features] = 1
            if self.resident:
                readings = self.readings + i * self.features
                _standardise(self, self.rows + i * self.width, readings, readings)

    def start(self, epoch, shuffled):
        """Begin a pass over the rows. Their order follows from the seed and the epoch alone."""
        self.state = _mix(_mix(self.seed) + epoch)
        self.shuffled = shuffled
        self.pile = self.left = self.count = 0
        for run in range(self.n_runs):
            place = _place(address(self.state), run, shuffled)
            self.runs[run], self.runs[place] = self.runs[place], run

    def deal(self):
        """Put the next `count` rows in `hand`, leaving out those of no weight."""
        if self.left:
            self.hand += self.count
        elif self.pile < self.n_piles:
            _next_pile(self)
        else:
            return False
        self.count = min(self.hand_size, self.left)
        self.left -= self.count
        if not self.resident:
            _standardise_hand(self)
        return True


def zeros(rows: Py_ssize_t, features: Py_ssize_t) -> Any:
    """Return a float32 table that starts on a cache line, with rows as wide as a card's."""
    width = _width(features)
    block = np.zeros(rows * width + LINE, np.float32)
    skip: Py_ssize_t = -cast(cython.size_t, start(block, np.float32)) // 4 % LINE
    return block[skip : skip + rows * width].reshape(rows, width)


def uniform(seed: uint64_t, size: Py_ssize_t) -> Any:
    """Return float32 numbers from -1 to 1, which are the same everywhere for the same seed."""
    numbers = np.empty(size, np.float32)
    view = cast(cython.p_float, start(numbers, np.float32))
    for i in range(size):
        view[i] = (_mix(_mix(~seed) + i) >> 40) / 2.0**23 - 1
    return numbers


@cython.cfunc
def _width(features: Py_ssize_t) -> Py_ssize_t:
    return LANES if features < LANES else (features // LINE + 1) * LINE


@cython.cfunc
def _choose_scaling(deck: Deck, totals: Any, rows: Py_ssize_t, standardize: cython.bint) -> double:
    """Fill in the recipe, and return the mean squared length of the rows that it gives."""
    columns = cast("Column *", start(totals, np.float64))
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
def _place(state: cython.pointer[uint64_t], size: uint64_t, shuffled: cython.bint) -> Py_ssize_t:
    """Where the next item goes among `size` others, in Fisher and Yates's inside-out shuffle."""
    state[0] = state[0] * cast(uint64_t, 0xD1342543DE82EF95) + 1  # Steele and Vigna's multiplier.
    return (state[0] >> 32) * (size + 1) >> 32 if shuffled else size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_pile(deck: Deck) -> cython.void:
    """Shuffle the next runs' cards together. Those of a large table point at raw readings."""
    cards, labels, state, shuffled = deck.cards, deck.labels, deck.state, deck.shuffled
    rows = cast(Readings, deck.rows) if deck.resident else deck.readings
    stride = deck.width if deck.resident else deck.features
    weights = deck.weights
    size: Py_ssize_t = 0
    begin = deck.pile * deck.n_runs // deck.n_piles
    deck.pile += 1
    for run in range(begin, deck.pile * deck.n_runs // deck.n_piles):
        first = deck.runs[run] * deck.run_size
        for i in range(first, min(first + deck.run_size, deck.size)):
            if not weights or weights[i] > 0:
                place = _place(address(state), size, shuffled)
                cards[size] = cards[place]
                cards[place].row, cards[place].label = rows + i * stride, labels[i]
                cards[place].weight = weights[i] if weights else 1
                size += 1
    deck.state, deck.hand, deck.left = state, cards, size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _standardise_hand(deck: Deck) -> cython.void:
    hand, ahead = deck.hand, min(AHEAD // deck.width + 1, deck.left)
    for k in range(deck.count):
        row = deck.rows + k * deck.width
        _standardise(deck, row, hand[k].row, hand[k + ahead].row)
        hand[k].row = row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _standardise(
    deck: Deck, row: cython.p_float, readings: Readings, coming: Readings
) -> cython.void:
    """Put standardised `readings` in `row`, and meanwhile ask the memory for those `coming`."""
    features = deck.features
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _line(
    row: cython.p_float, readings: Readings, centre: Readings, scale: Readings
) -> cython.void:
    """Two halves measure faster than one wide vector when the readings come from main memory."""
    half = cython.declare(cython.float[LANES])
    for _ in range(2):
        for lane in range(LANES):
            half[lane] = (readings[lane] - centre[lane]) * scale[lane]
        for lane in range(LANES):
            row[lane] = half[lane]
        row, readings, centre, scale = row + LANES, readings + LANES, centre + LANES, scale + LANES
