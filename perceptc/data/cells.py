"""A cell is one float32: a number, or a NaN whose spare bits say which text the cell holds."""

import struct
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from perceptc.data.spelling import BLANKS, Style, unquoted

GAP = 0x7FC00000
"""The bits of a plain NaN. Those of a text are its index in the vocabulary more."""
UNLISTED = GAP + 1
"""A text of a column that has too many to keep."""
_CAPACITY = 1 << 22
_LISTED, _LISTED_EXACT = 1 << 12, 1 << 16


@dataclass
class Vocabulary:
    """The texts of all the cells that were read."""

    texts: list[str] = field(default_factory=lambda: ["", "..."])
    numbers: dict[int, float] = field(default_factory=dict)
    """The values of texts, such as 007, that are numbers wherever their spelling is no matter."""
    _bits: dict[str, int] = field(default_factory=dict)

    def bits(self, text: str) -> int:
        if text not in self._bits and len(self.texts) < _CAPACITY:
            self._bits[text] = GAP + len(self.texts)
            self.texts.append(text)
        return self._bits.get(text, UNLISTED)

    def spell(self, bits: int) -> str:
        """A cell as text. Whole numbers have no decimals."""
        if GAP <= bits < GAP + _CAPACITY:
            return self.texts[bits - GAP]
        return np.format_float_positional(np.uint32(bits).view(np.float32) + 0, trim="-")


class Column(dict[bytes, int]):
    """Gives the bits of each cell that is not a plain number, and remembers them.

    An exact column may hold labels, so it keeps the spelling of numbers that are not plain.
    """

    def __init__(self, vocabulary: Vocabulary, style: Style, quote: str, exact: bool) -> None:
        self.vocabulary, self.style, self.quote = vocabulary, style, quote
        self.settings: NDArray[np.uint32] = np.array([ord(style.mark or "."), exact, 0], np.uint32)
        """What the scanner needs to know. See `scan`."""
        self.wordy = False
        """Some cell is neither a finite number nor a gap."""
        self._texts = 0

    def __missing__(self, raw: bytes) -> int:
        bits = self._bits(unquoted(raw, self.quote))
        if len(self) < _LISTED_EXACT:
            self[raw] = bits
        return bits

    def _bits(self, text: str) -> int:
        if text.lower() in BLANKS:
            return GAP
        number, exact = self.style.number(text), self.settings[1]
        if number is not None and not exact:
            infinite = abs(number) >= 2.0**128 - 2.0**103
            self.wordy |= infinite
            return int.from_bytes(struct.pack(">f", number * np.inf if infinite else number))
        self.wordy = True
        self._texts += 1
        if self._texts > (_LISTED_EXACT if exact else _LISTED):
            self.settings[1:] = 0, UNLISTED if number is None else 0
        bits = self.vocabulary.bits(text)
        if number is not None:
            self.vocabulary.numbers[bits] = number
        return bits
