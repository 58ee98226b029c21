"""Picks the samples out of what a sketch prints, as it comes."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan)"
_NAME = r"[^\W\d][^\s,;|:=]*"
_CELL = re.compile(rf"(?:({_NAME}) ?[:=]\s*)?({_NUMBER})(?:\s*[,;|]\s*|\s+|$)", re.IGNORECASE)
_TITLE = re.compile(r"[^\W\d][\w ()\[\]/^%°.-]{0,39}")
_AGREEING = 8  # Lines of one shape that settle what a sample is. Boot chatter has fewer.


class Sample(NamedTuple):
    keys: tuple[str, ...]
    """A name or "" for each reading. Lines with the same keys have the same shape."""
    readings: tuple[str, ...]


class Sampler:
    """Learns the shape of a sample from the first lines, and counts the rest as junk."""

    def __init__(self, wanted: int | None = None) -> None:
        self.names: tuple[str, ...] | None = None
        """Those that the sketch gave, on every line or in a header."""
        self.junk = 0
        self.first_junk = ""
        self._enough = min(wanted or _AGREEING, _AGREEING)
        self._keys: tuple[str, ...] | None = None
        self._held: list[tuple[str, Sample | None]] = []
        self._shapes: Counter[tuple[str, ...]] = Counter()
        self._since_blank = 0

    def feed(self, lines: list[str], last: bool = False) -> Iterator[tuple[str, ...] | None]:
        """Yield the readings of each sample, and None where a take ends or the board restarts."""
        parsed = [(line, _parse(line)) for line in lines]
        if self._keys is None:
            self._held += parsed
            self._shapes.update(sample.keys for _, sample in parsed if sample)
            if not (last or max(self._shapes.values(), default=0) >= self._enough):
                return
            self._keys = max(self._shapes, key=lambda k: (self._shapes[k], len(k)), default=())
            named = len({*self._keys} - {""}) == len(self._keys) > 0
            self.names = self._keys if named else self._header()
            parsed, self._held = self._held, []
        for line, sample in parsed:
            if sample and sample.keys == self._keys:
                self._since_blank += 1
                yield sample.readings
            elif not line:  # A blank line after every sample is only double spacing.
                yield from [None] * (self._since_blank > 1)
                self._since_blank = 0
            elif _titles(line) == self.names:
                yield None
            else:
                self.junk += 1
                self.first_junk = self.first_junk or line

    @property
    def undecided(self) -> int:
        """Lines that wait for the shape of a sample to be settled."""
        return len(self._held)

    def _header(self) -> tuple[str, ...] | None:
        """The last line of as many names as a sample has readings."""
        for line, _ in reversed(self._held):
            titles = _titles(line)
            fits = len(set(titles)) == len(titles) == len(self._keys or ()) > 1
            if fits and all(map(_TITLE.fullmatch, titles)):
                return titles
        return None


def _parse(line: str) -> Sample | None:
    """Read `0.1,0.2`, `0.1 0.2` or the plotter's `ax:0.1,ay:0.2`, in brackets or not."""
    line = line[1:-1] if line[:1] + line[-1:] in ("()", "[]") else line
    cells, at = [], 0
    while cell := _CELL.match(line, at):
        cells.append(cell.groups(""))
        at = cell.end()
    return Sample(*zip(*cells, strict=True)) if cells and at == len(line) else None


def _titles(line: str) -> tuple[str, ...]:
    return tuple(re.split(r" *[,;|\t] *", line.strip(",;|\N{REPLACEMENT CHARACTER}")))
