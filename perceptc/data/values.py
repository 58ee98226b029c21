"""The different values of a column of labels, groups or categories."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import GAP
from perceptc.data.spelling import key
from perceptc.data.table import Table

_PLAIN_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,26})(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,2})?")


def identity(text: str) -> Decimal | str:
    """What two spellings of one value share: `1` and `1.0`, or `Walk` and `walk`. Not `007`."""
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else key(text)


@dataclass(frozen=True, eq=False)
class Values:
    """Numbers come first, in order of size, and then texts in alphabetical order."""

    texts: list[str]
    """Each value in its commonest spelling."""
    counts: list[int]
    index: NDArray[np.intp]
    """For every row of the table, its value's index, or -1 for a gap."""
    merged: list[tuple[str, str]]
    """Rarer spellings of texts, each with the one that it was taken for."""

    @property
    def numbers(self) -> list[float]:
        return [float(text) for text in self.texts if _PLAIN_NUMBER.fullmatch(text)]


def values_of(table: Table, column: int, known: Sequence[str] = ()) -> Values:
    """Gather the values in a column's used rows. Spellings that are `known` are not merged."""
    bits, counts = table.distinct(column)
    spelt = [table.vocabulary.spell(b) for b in bits.tolist()]
    spellings: dict[Decimal | str, Counter[str]] = {}
    identities = [f"\0{text}" if text in known else identity(text) for text in spelt]
    for each, text, count, b in zip(identities, spelt, counts.tolist(), bits.tolist(), strict=True):
        if b != GAP:
            plain = f"{each.normalize():f}" if isinstance(each, Decimal) else text
            spellings.setdefault(each, Counter())[plain] += count
    usual = {each: max(sorted(seen), key=seen.__getitem__) for each, seen in spellings.items()}
    order = sorted(usual, key=lambda each: (1, usual[each]) if isinstance(each, str) else (0, each))
    places = {each: place for place, each in enumerate(order)}
    lookup = np.array([*(places.get(each, -1) for each in identities), -1], np.intp)
    index = np.where(table.used, lookup[np.searchsorted(bits, table.bits(column))], -1)
    merged = [(t, usual[each]) for each in order for t in spellings[each] if t != usual[each]]
    return Values([usual[e] for e in order], [spellings[e].total() for e in order], index, merged)


def indices_in(known: Sequence[str], texts: Sequence[str]) -> list[int]:
    """Find each text among the known ones, however it is spelt. -1 marks a stranger."""
    exact = {text: index for index, text in enumerate(known)}
    loose = {identity(text): index for text, index in exact.items()}
    return [exact.get(text, loose.get(identity(text), -1)) for text in texts]
