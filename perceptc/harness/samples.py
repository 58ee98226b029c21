"""Picks the samples out of what a sketch prints, as it comes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from perceptc.data.formats.serial import Sample, sample_of

_TITLE = re.compile(r"[^\W\d][\w ()\[\]/^%°.-]{0,39}")
_AGREEING = 8  # Lines of one shape that settle what a sample is. Boot chatter has fewer.

Shape = tuple[tuple[str, ...], tuple[str, ...]]
"""The keys and the words of a line."""


class Sampler:
    """Learns the shape of a sample from the first lines, and counts the rest as junk.

    A sample is one line, or several that name their readings and take turns.
    """

    def __init__(self, wanted: int | None = None) -> None:
        self.names: tuple[str, ...] | None = None
        """Those that the sketch gave, on every line or in a header."""
        self.junk = 0
        self.first_junk = ""
        self._enough = min(wanted or _AGREEING, _AGREEING)
        self._shapes: list[Shape] | None = None
        self._held: list[tuple[str, Sample | None]] = []
        self._seen: dict[Shape, list[Sample]] = {}
        self._begun: list[Sample] = []
        self._since_blank = 0

    def feed(self, lines: list[str], last: bool = False) -> Iterator[tuple[str, ...] | None]:
        """Yield the readings of each sample, and None where a take ends or the board restarts."""
        parsed = [(line, sample_of(line)) for line in lines]
        if self._shapes is None:
            self._held += parsed
            for each in filter(None, (sample for _, sample in parsed)):
                self._seen.setdefault(each[:2], []).append(each)
            if (shapes := self._settled(last)) is None:
                return
            self._shapes, self.names = shapes, self._names(shapes)
            parsed, self._held = self._held, []
        for line, sample in parsed:
            if self._begun and not (sample and sample[:2] == self._shapes[len(self._begun)]):
                self.junk, self._begun = self.junk + len(self._begun), []
            if sample and [sample[:2]] == self._shapes[len(self._begun) :][:1]:
                self._begun.append(sample)
                if len(self._begun) == len(self._shapes):
                    self._since_blank += 1
                    yield tuple(reading for each in self._begun for reading in each.readings)
                    self._begun = []
            elif not line:  # A blank line after every sample is only double spacing.
                yield from [None] * (self._since_blank > 1)
                self._since_blank = 0
            elif _titles(line) == self.names or re.fullmatch(r"-+(?:[, ]+-+)+", line):
                yield None
            else:
                self.junk += 1
                self.first_junk = self.first_junk or line

    @property
    def undecided(self) -> int:
        """Lines that wait for the shape of a sample to be settled."""
        return len(self._held)

    def _settled(self, last: bool) -> list[Shape] | None:
        """The shapes of a sample's lines in their order, once enough lines have come."""
        counts = Counter(
            {shape: len(each) for shape, each in self._seen.items() if not _counts_down(each)}
        )
        best = max(counts, key=lambda shape: (counts[shape], len(shape[0])), default=None)
        if best is None:
            return [] if last else None
        # A line with names may be a setting, as `Rate = 119 Hz` is, or one of several.
        if not last and counts[best] < max(self._enough, 3 * _is_named(best)):
            return None
        turns = [s for s in counts if _is_named(s) and counts[s] >= max(2, counts[best] - 1)]
        if best not in turns:
            return [best]
        # If a blank line stands between samples, it shows which of their lines is the first.
        after_blank = (b[:2] for (a, _), (_, b) in pairwise(self._held) if b and not a)
        first = turns.index(next((shape for shape in after_blank if shape in turns), turns[0]))
        return turns[first:] + turns[:first]

    def _names(self, shapes: list[Shape]) -> tuple[str, ...] | None:
        """The keys, or else the last line of as many names as a sample has readings."""
        keys = tuple(key for each, _ in shapes for key in _in_full(each))
        if len({*keys} - {""}) == len(keys) > 0:
            return keys
        for line, _ in reversed(self._held):
            titles = _titles(line)
            if len({*titles}) == len(titles) == len(keys) > 1 and all(
                map(_TITLE.fullmatch, titles)
            ):
                return titles
        return None


def _is_named(shape: Shape) -> bool:
    return any(shape[0]) or bool(shape[1])


def _counts_down(samples: list[Sample]) -> bool:
    values = [float(sample.readings[0]) for sample in samples if len(sample.readings) == 1]
    return len(values) > 2 and all(a - 1 == b >= 0 for a, b in pairwise(values))


def _in_full(keys: tuple[str, ...]) -> list[str]:
    """In `Rotation X`, `Y`, `Z`, the first word belongs to all three."""
    word, _, axis = keys[0].rpartition(" ")
    shared = word and all(len(key) == 1 for key in (axis, *keys[1:]))
    return [keys[0], *(f"{word} {key}" if shared else key for key in keys[1:])]


def _titles(line: str) -> tuple[str, ...]:
    return tuple(re.split(r" *[,;|\t] *", line.strip(",;|\N{REPLACEMENT CHARACTER}")))
