"""The cells of one or more files, before any column has a meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import GAP, Vocabulary
from perceptc.data.options import ColumnRef
from perceptc.data.skips import Skips
from perceptc.data.spelling import is_gap, key, listed, quoted
from perceptc.errors import InputError
from perceptc.model.limits import MAX_CLASSES

_MADE_UP = re.compile(r"column([1-9]\d{0,5})")


def column_names(header: Sequence[str]) -> list[str]:
    """Names that all differ. A column without one is called after its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = re.sub(r"\s*[\n\t]\s*", " ", cell) or f"column{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def position_of(name: str | None) -> int | None:
    """The index of the column that a made-up name was given to."""
    match = _MADE_UP.fullmatch(name or "")
    return int(match[1]) - 1 if match else None


def match_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Find each name: as it is, in another letter case, or with other spacing, if just one fits."""
    found: list[int | None] = [None] * len(wanted)
    for form in (str, key, lambda name: re.sub("[ _]", "", key(name)) or name):
        spare: dict[str, int | None] = {}
        for index in set(range(len(names))) - set(found):
            spare[form(names[index])] = None if form(names[index]) in spare else index
        pairs = zip(wanted, found, strict=True)
        found = [spare.pop(form(name), None) if at is None else at for name, at in pairs]
    return found


def locate(ref: ColumnRef, names: Sequence[str]) -> int | None:
    """The index of the column that a user means."""
    index = match_names([ref], names)[0] if isinstance(ref, str) else None
    if index is None and re.fullmatch(r"[0-9]{1,9}", str(ref)) and 1 <= int(ref) <= len(names):
        return int(ref) - 1
    return index


@dataclass(eq=False)
class Table:
    """Rows are never removed: `used` marks those that no stage has skipped."""

    names: list[str]
    named: bool
    cells: NDArray[np.float32]
    wordy: list[bool]
    """Per column, whether any cell may be other than a finite number or a gap."""
    vocabulary: Vocabulary
    lines: NDArray[np.int64]
    files: list[Skips]
    sizes: list[int]
    """The number of rows from each file."""
    sparse: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.used = np.ones(len(self.cells), bool)

    @property
    def source(self) -> str:
        return listed([file.source for file in self.files], 3)

    @cached_property
    def index_columns(self) -> int:
        """How many nameless columns precede the named ones, as the index of pandas and R does."""
        named = (at for at, name in enumerate(self.names[:-1]) if position_of(name) is None)
        return next(named, 0)

    def find(self, ref: ColumnRef, option: str) -> int:
        """The index of the column that an option names."""
        index = locate(ref, self.names)
        if index is None:
            known = listed(list(map(quoted, self.names)), 20) if self.named else "not named"
            raise InputError(
                f"{option}: there is no column {quoted(ref)} in {self.source}. Give a name or a "
                f"position from 1 to {len(self.names)}. The columns are {known}."
            )
        return index

    def file_of(self) -> NDArray[np.intp]:
        """Each row's index in `files`."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def distinct(self, column: int) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The bits of the different cells in a column's used rows, and the count of each."""
        return np.unique(self.bits(column)[self.used], return_counts=True)

    def is_varied(self, column: int) -> bool:
        """Whether a column has far too many different cells to be classes, however spelt."""
        return len(self.distinct(column)[0]) > 4 * MAX_CLASSES

    def bits(self, column: int) -> NDArray[np.uint32]:
        return self.cells.view(np.uint32)[:, column]

    def numbers(self, column: int) -> NDArray[np.float32]:
        """A column's cells as they are if spelling is no matter, so that 007 is 7."""
        cells = self.cells[:, column]
        if self.wordy[column] and (numbers := self.vocabulary.numbers):
            cells, rows = cells.copy(), np.flatnonzero(np.isin(self.bits(column), list(numbers)))
            with np.errstate(over="ignore"):
                cells[rows] = [numbers[b] for b in self.bits(column)[rows].tolist()]
        return cells

    def as_numbers(self, column: int) -> None:
        """Settle that spelling is no matter in a column."""
        if self.wordy[column]:
            self.cells[:, column] = self.numbers(column)

    def skip_texts(self, column: int) -> None:
        """Settle that a column holds numbers, so that a text is either a gap or damage."""
        if not self.wordy[column]:
            return
        self.as_numbers(column)
        rows = np.flatnonzero(np.isnan(self.cells[:, column]))
        bits = self.bits(column)[rows]
        texts = [b for b in set(bits.tolist()) if not is_gap(self.vocabulary.spell(b))]
        reason = f"with text in the number column {quoted(self.names[column])}"
        self.skip(rows[np.isin(bits, texts)], reason, column)
        self.bits(column)[rows] = GAP

    def skip(self, rows: NDArray[np.intp], reason: str, fault: int | None = None) -> None:
        """Leave rows out. They count as damaged if the cause is a `fault` in that column."""
        rows = rows[self.used[rows]]
        self.used[rows] = False
        parts = np.split(rows, np.searchsorted(rows, np.cumsum(self.sizes)[:-1]))
        for file, part in zip(self.files, parts, strict=True):
            if fault is None or not len(part):
                file.add(reason, self.lines[part].tolist())
            else:
                example = quoted(self.vocabulary.spell(int(self.bits(fault)[part[0]])))
                file.add(reason, self.lines[part].tolist(), len(part), example)

    def check(self) -> None:
        """Stop if any file has too many bad lines."""
        for file, count in zip(self.files, self._counts(), strict=True):
            file.check(count)

    def breaks(self) -> NDArray[np.bool_]:
        """For each used row, whether it starts a file or follows a line that is not a used row."""
        lines = self.lines[self.used]
        steps = lines[1:] - lines[:-1]
        # Some programs write a blank line after every row.
        breaks = np.concatenate([[True], steps > (1 if (steps == 1).any() else 2)])
        breaks[np.cumsum(self._counts())[:-1]] = True
        return breaks

    def places(self) -> NDArray[np.bool_]:
        """For each line that was meant as a row, ragged ones too, whether it is a used row."""
        parts = zip(self.files, self._by_file(self.lines), self._by_file(self.used), strict=True)
        return np.concatenate(
            [np.insert(used, lines.searchsorted(file.ragged), False) for file, lines, used in parts]
        )

    def _by_file(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(rows, np.cumsum(self.sizes)[:-1])

    def _counts(self) -> list[int]:
        """The number of used rows from each file."""
        return [int(np.count_nonzero(part)) for part in self._by_file(self.used)]
