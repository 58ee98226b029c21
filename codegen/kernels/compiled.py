"""The price of C that a compiler turns into instructions, from a table of measured pieces.

`python -m benchmarks.prices` measures the table with gcc. Its costs are averages. Its bytes are
the least with which no measured header, at -Os or -O2, takes more than its estimate.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from perceptc.codegen.kernels.prices import PRICES

SHORTEST_LOOP = 2
"""gcc unrolls a loop that runs only this often."""


class Price(NamedTuple):
    cost: int
    """Cycles on AVR, instructions elsewhere."""
    flash: int
    stack: int


@dataclass
class Work:
    """The pieces of some C code, and the data that goes with it."""

    runs: Counter[str] = field(default_factory=Counter)
    """How often each piece runs in a typical call."""
    copies: Counter[str] = field(default_factory=Counter)
    """How often each piece is printed."""
    tables: int = 0
    buffers: int = 0
    """Bytes of flash and of stack that are known exactly."""

    def add(self, piece: str, runs: float = 1, *, unrolled: bool = False) -> None:
        """Add a piece that is printed once, or for each time that it runs."""
        self.runs[piece] += round(runs)
        self.copies[piece] += round(runs) if unrolled else 1

    def price(self, chip: str) -> Price:
        """`chip` names a column of the table."""
        prices = PRICES[chip]
        cost = sum(prices[piece][0] * times for piece, times in self.runs.items())
        flash = sum(prices[piece][1] * times for piece, times in self.copies.items())
        stack = sum(prices[piece][2] * times for piece, times in self.copies.items())
        return Price(round(cost), round(flash) + self.tables, round(stack) + self.buffers)
