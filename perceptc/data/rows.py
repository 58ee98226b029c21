"""The fourth stage: runs the scanner over a text, and rules on the lines that it doubts."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from perceptc.data._scan import scan
from perceptc.data.cells import Column
from perceptc.data.layout import Layout
from perceptc.data.records import Row, fits, records, trimmed
from perceptc.data.skips import NOT_DATA, Skips
from perceptc.data.spelling import MOMENT, is_gap, is_number, key, quoted
from perceptc.errors import InputError

_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|summe|mean|average|avg):?", re.IGNORECASE)
_FAILURE = re.compile(r"err(?:or)?|fail(?:ed)?|ovf|timeout", re.IGNORECASE)
_FOOT = 4  # How many of the last lines may be a spreadsheet's totals.
_CHATTER = 30  # Lines of chatter in a row that are one interruption. A reboot prints fewer.


class RowReader:
    """Reads the rows of one text."""

    def __init__(self, layout: Layout, columns: list[Column], skips: Skips) -> None:
        self.layout, self.columns, self.skips = layout, columns, skips
        self._names = [key(name) for name in trimmed(layout.header or [])]
        self._settings = np.stack([column.settings for column in columns])
        for column, settings in zip(columns, self._settings, strict=True):
            column.settings = settings
        self._cells, self._lines = bytearray(), bytearray()
        self._line = self._top = 1  # The next line to be scanned, and the first below the header.
        self._chatter = range(0)
        self._above = b""  # While the foot is read, the text above it.

    def read(self, chunks: Iterator[bytes]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return the cells, and each row's line number."""
        text = next(chunks)
        titles = text[: self.layout.start].split(b"\n")[:-1]
        self.skips.add(NOT_DATA, [line for line, title in enumerate(titles, 1) if title.strip()])
        self._line += len(titles)
        if titles and not self._names and is_number("".join(self._row(titles[-1] + b"\n")[:1])):
            self.skips.ragged.append(len(titles))  # The recording began within a row.
        text = text[self.layout.start :]
        if text.startswith(header := self.layout.header_text) or text + b"\n" == header:
            self._line += header.count(b"\n")
            text = text[len(header) :]
        self._top = self._line
        for following in chunks:
            if len(following) > 1 << 16:
                self._scan(text)
                text = b""
            text += following
        foot = len(text.rstrip(b"\n ,;\t").rsplit(b"\n", _FOOT)[0]) + 1
        if text.count(b'"', foot) % 2 or text[foot - 1 : foot] != b"\n":
            foot = 0
        self._scan(text[:foot])
        self._above = b"\n" + text[:foot]
        if not text.endswith(b"\n") and self._is_cut(text):
            self._scan(text[foot : text.rfind(b"\n") + 1])
            self.skips.add("that was cut short", [self._line])
        else:
            self._scan(text[foot:] + b"\n")
        cells = np.frombuffer(self._cells, np.float32).reshape(-1, len(self.columns))
        return cells, np.frombuffer(self._lines, np.int64)

    def _scan(self, text: bytes) -> None:
        width, layout = len(self.columns), self.layout
        most = len(text) // max(width, 2) + 2
        cells, lines = np.empty((most, width), np.uint32), np.empty(most, np.int64)
        count, self._line = scan(
            text,
            self._line,
            ord(layout.delimiter),
            ord(layout.quote),
            self.columns,
            self._settings,
            self._admit,
            layout.header_text,
            bool(self._above),
            cells,
            lines,
        )
        self._cells += cells[:count].tobytes()
        self._lines += lines[:count].tobytes()

    def _row(self, record: bytes) -> Row:
        return next(records(record, self.layout.delimiter, self.layout.quote)).cells

    def _is_cut(self, text: bytes) -> bool:
        """Whether an unfinished last line stops before the end of its last field."""
        above, _, line = text.rpartition(b"\n")
        row = self._row(line + b"\n")
        if len(row) != len(self.columns) or not row[-1]:
            return len(row) < len(self.columns) and any(map(is_number, row))
        if is_number(row[-1]):
            return len(row[-1].partition(".")[2]) < self.layout.decimals
        last = row[-1].lstrip(self.layout.quote).encode()
        others = [raw.strip().strip(self.layout.quote.encode()) for raw in self.columns[-1]]
        longer = any(other.startswith(last) and other != last for other in others)
        return longer and last not in others and last + b"\n" not in above + b"\n"

    def _admit(self, line: int, record: bytes) -> bool:
        row, width = self._row(record), len(self.columns)
        if not any(cell.strip("-:=") for cell in row):  # Empty cells, or a rule.
            self.skips.add(NOT_DATA, [line])
        elif self._is_header(line, row):
            self.skips.add("that repeated the header", [line])
        elif self._is_comment(row) or self._is_summary(row):
            self.skips.add(NOT_DATA, [line])
        elif self._is_chatter(line, row):
            fresh = not self._chatter or line > self._chatter.stop + 1
            fault = bool(self._chatter) if fresh else len(self._chatter) >= _CHATTER
            self._chatter = range(line if fresh else self._chatter.start, line + 1)
            self.skips.add(NOT_DATA, [line], fault)
        elif not fits(row, width):
            count = len(row) if len(row) < width else len(trimmed(row))
            self.skips.add(f"without {width} fields", [line], 1, f"it has {count}")
            self.skips.ragged.append(line)
        else:
            return True
        return False

    def _is_header(self, line: int, row: Row) -> bool:
        names = [key(name) for name in trimmed(row)]
        if [name for name in names if name] == [name for name in self._names if name]:
            return True
        shared = sum(name in self._names for name in set(names) - {""})
        wordy = len(names) == len(self._names) and not any(
            is_number(n) or is_gap(n) for n in names if n
        )
        if wordy and shared > (0 if any(self.layout.numeric) else len(names) / 2):
            if len(names) > 2 and names[1:] == self._names[1:]:  # A reset cut into the line.
                return True
            raise InputError(
                f"{self.skips.source} has another header on line {line}: {quoted(', '.join(row))}. "
                "Save each table as a file of its own, and give them all."
            )
        return False

    def _is_comment(self, row: Row) -> bool:
        first = row[0]
        if not first.startswith(("#", "%", "//")) or is_gap(first):
            return False
        could_be_text = fits(row, len(self.columns)) and not self.layout.numeric[0]
        return not could_be_text or first[1:2] in ("", " ", "/") or bool(MOMENT.search(first))

    def _is_summary(self, row: Row) -> bool:
        first = next(filter(None, row))
        if not _SUMMARY.fullmatch(first):
            return False
        return self._above.count(b"\n") > 10 and first.encode() not in self._above

    def _is_chatter(self, line: int, row: Row) -> bool:
        if not fits(row, len(self.columns)):
            readings = sum(is_number(cell) or cell.lower() == "nan" for cell in row)
            return any(self.layout.numeric) and 2 * readings < len(trimmed(row))
        cells = list(compress(row, self.layout.numeric))
        # A sample that failed has one word for every reading. So may the units below the header.
        if all(map(_FAILURE.fullmatch, cells)) or (len(set(cells)) == 1 and line > self._top):
            return False
        return not any(map(is_number, cells)) and not all(map(is_gap, cells)) and len(cells) > 1
