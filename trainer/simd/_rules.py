# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
# cython: auto_pickle=False
# mypy: ignore-errors
# ruff: noqa: F821  # _rules.pxd declares GUESS_AHEAD and FETCH_AHEAD.
"""What each linear rule does with a hand of rows.

A multi-class scheme turns a row into gaps: by how much the right answer leads a wrong one. A gap
that falls short calls for a step, and `_update` adds that many times the row to the weights.
"""

import cython
from cython import Py_ssize_t, cast, double
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.perceptc.model._memory import LINE, prefetch
from cython.cimports.perceptc.trainer.simd._deck import LANES, Card, Deck

Row = cython.typedef(cython.p_const_float)


@cython.cclass
class Rules:
    """The weights, and the figures that each row adds to. `Loop` sets them up."""

    def learn_hand(self):
        hand, count = self.deck.hand, self.deck.count
        if self.classes == 2 and self.batch_size == 1 and not self.squared and not self.pocket:
            if self.width == LANES:  # The compiler writes a faster loop for a width that it knows.
                _skim(self, LANES)
            elif self.width == LINE:
                _skim(self, LINE)
            elif self.width == 2 * LINE:
                _skim(self, 2 * LINE)
            elif self.width == 3 * LINE:
                _skim(self, 3 * LINE)
            elif self.width == 4 * LINE:
                _skim(self, 4 * LINE)
            else:
                _skim(self, self.width)
        elif self.classes == 2:
            for k in range(count):
                _tally(self, hand[k], _side(self, hand[k], 0, hand[k].label) > 0)
        elif self.joint:
            for k in range(count):
                _tally(self, hand[k], _joint(self, hand[k]))
        elif self.pairwise:
            for k in range(count):
                _tally(self, hand[k], _one_vs_one(self, hand[k]))
        else:
            for k in range(count):
                _tally(self, hand[k], _one_vs_rest(self, hand[k]))

    def close_batch(self):
        weights, pending = self.weights, self.target
        for j in range(self.size):
            weights[j] += pending[j]
            pending[j] = 0
        self.batched = 0
        self.clock += 1


def radius(deck: Deck) -> float:
    """Return the length of the longest row."""
    longest: cython.float = 0
    with cython.nogil:
        deck.start(0, False)
        while deck.deal():
            for k in range(deck.count):
                longest = max(longest, _dot(deck.hand[k].row, deck.hand[k].row, deck.width))
    return float(sqrt(longest))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skim(rules: Rules, width: Py_ssize_t) -> cython.void:
    """`_side` and `_tally` for the usual case, in which most rows only need to be passed over.

    The time goes to rows that fall short: the CPU cannot predict them, finds out only once it has
    the gap, and then starts over. So a narrow row's update is made ready in advance. A wider row's
    gap is guessed some rows earlier, and a branch on the guess tells the CPU at once what is
    likely to follow. Neither changes a result.
    """
    hand, count, clock = rules.deck.hand, rules.deck.count, rules.clock
    weights, rate, margin = rules.weights, rules.rate, rules.margin
    fetching: cython.bint = width > LINE and rules.deck.resident
    guessing: cython.bint = width > LANES and rules.guessing
    guesses = cython.declare(cython.float[GUESS_AHEAD])
    for k in range(GUESS_AHEAD):
        guesses[k] = INFINITY
    updates: Py_ssize_t = 0
    for k in range(count):
        if fetching:
            for line in range(width // LINE):
                prefetch(hand[min(k + FETCH_AHEAD, count - 1)].row + line * LINE)
        if guessing:
            coming, slot = hand[min(k + GUESS_AHEAD, count - 1)], k & (GUESS_AHEAD - 1)
            if guesses[slot] <= margin:
                prefetch(weights)  # Idle, but the compiler must keep the branch for it.
            guesses[slot] = _sign(coming.label) * _dot(weights, coming.row, width)
        card, sign = hand[k], _sign(hand[k].label)
        gap, step = sign * _dot(weights, card.row, width), sign * rate * card.weight
        if width == LANES:
            _add(rules.ready, weights, step, card.row, width)
        if not gap > margin:
            if width == LANES:
                memcpy(weights, rules.ready, cython.sizeof(rules.ready))
            else:
                _add(weights, weights, step, card.row, width)
            rules.clock, updates = clock + k, updates + 1
            _remember(rules, 0, step, card.row, width)
            _fall_short(rules, card, gap)
            _count(rules, card, gap > 0)
    rules.clock = clock + count
    rules.guessing = 7 * updates > count and width <= 8 * LINE  # Otherwise it costs more.


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sign(above: cython.int) -> cython.float:
    return 2 * above - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _tally(rules: Rules, card: Card, right: cython.bint) -> cython.void:
    """Count a row that has had its turn."""
    _count(rules, card, right)
    if rules.batch_size == 1:
        rules.clock += 1
    else:
        rules.batched += 1
        if rules.batched == rules.batch_size:
            rules.close_batch()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count(rules: Rules, card: Card, right: cython.bint) -> cython.void:
    rules.mistakes += not right
    if rules.deck.weighted and not right:
        rules.cost += card.weight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _side(rules: Rules, card: Card, score: Py_ssize_t, above: cython.int) -> cython.float:
    """Teach one score to be above 0 for this row, or below. Return the gap that it had."""
    sign = _sign(above)
    gap = sign * _dot(rules.weights + score * rules.width, card.row, rules.width)
    step = sign * rules.rate * card.weight
    if rules.squared:
        error: cython.float = 1 - gap
        _update(rules, score, step * error, card.row)
        rules.loss += 0.5 * card.weight * error * error
        rules.updated = True
    elif gap <= rules.margin:
        _update(rules, score, step, card.row)
        _fall_short(rules, card, gap)
    return gap


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _joint(rules: Rules, card: Card) -> cython.bint:
    """Raise the row's own score and lower that of its strongest rival."""
    rival: Py_ssize_t = card.label == 0
    best: cython.float = -INFINITY
    for k in range(rules.classes):
        score = _dot(rules.weights + k * rules.width, card.row, rules.width)
        score = -INFINITY if k == card.label else score
        rival = k if score > best else rival
        best = max(score, best)
    gap = _dot(rules.weights + card.label * rules.width, card.row, rules.width) - best
    if gap <= rules.margin:
        _update(rules, card.label, rules.rate * card.weight, card.row)
        _update(rules, rival, -rules.rate * card.weight, card.row)
        _fall_short(rules, card, gap)
    return gap > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _one_vs_rest(rules: Rules, card: Card) -> cython.bint:
    own = _side(rules, card, card.label, 1)
    right: cython.bint = True
    for k in range(rules.classes):
        if k != card.label:
            right &= own > -_side(rules, card, k, 0)
    return right


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _one_vs_one(rules: Rules, card: Card) -> cython.bint:
    right: cython.bint = True
    for k in range(rules.classes):
        if k != card.label:
            first, second = min(k, card.label), max(k, card.label)
            pair = first * (2 * rules.classes - first - 3) // 2 + second - 1  # As in `pairs`.
            right &= _side(rules, card, pair, card.label == second) > 0
    return right


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fall_short(rules: Rules, card: Card, gap: cython.float) -> cython.void:
    rules.updated, rules.narrowest = True, min(gap, rules.narrowest)
    rules.loss += card.weight * (rules.margin - gap)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _update(rules: Rules, score: Py_ssize_t, step: cython.float, row: Row) -> cython.void:
    if rules.pocket:
        if rules.clock - rules.last_update > rules.longest_run:
            rules.longest_run = rules.clock - rules.last_update
            memcpy(rules.pocket, rules.weights, rules.size * cython.sizeof(cython.float))
        rules.last_update = rules.clock
    target = rules.target + score * rules.width
    _add(target, target, step, row, rules.width)
    _remember(rules, score, step, row, rules.width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _remember(
    rules: Rules, score: Py_ssize_t, step: cython.float, row: Row, width: Py_ssize_t
) -> cython.void:
    """Note a step for the averaged rule."""
    if rules.lag:
        lag, late = rules.lag + score * width, cast(double, rules.clock) * step
        for j in range(width):
            lag[j] += late * row[j]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(
    to: cython.p_float, base: Row, times: cython.float, row: Row, width: Py_ssize_t
) -> cython.void:
    """`to = base + times * row`. Each piece is read before it is written, which allows SIMD."""
    sums = cython.declare(cython.float[LINE])
    if width == LANES:
        for lane in range(LANES):
            sums[lane] = base[lane] + times * row[lane]
        for lane in range(LANES):
            to[lane] = sums[lane]
    for _ in range(width // LINE):
        for lane in range(LINE):
            sums[lane] = base[lane] + times * row[lane]
        for lane in range(LINE):
            to[lane] = sums[lane]
        to, base, row = to + LINE, base + LINE, row + LINE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _dot(left: Row, right: Row, width: Py_ssize_t) -> cython.float:
    """Add up the products in lanes, so that the order is the same with vectors of any size."""
    sums = cython.declare(cython.float[LINE])
    half = cython.declare(cython.float[LANES])
    if width == LANES:
        for lane in range(LANES):
            half[lane] = left[lane] * right[lane]
        return _total(half)
    for lane in range(LINE):
        sums[lane] = -0.0  # Unlike 0, it changes nothing when added, so the compiler can drop it.
    end = left + width
    while True:  # With the test at the end, the sums stay in registers.
        for lane in range(LINE):
            sums[lane] += left[lane] * right[lane]
        left, right = left + LINE, right + LINE
        if left == end:
            break
    for lane in range(LANES):
        half[lane] = sums[lane] + sums[lane + LANES]
    return _total(half)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _total(lanes: Row) -> cython.float:
    four = cython.declare(cython.float[4])
    for lane in range(4):
        four[lane] = lanes[lane] + lanes[lane + 4]
    return (four[0] + four[2]) + (four[1] + four[3])
