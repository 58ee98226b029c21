"""Takes each source through the stages, and joins the results into one table."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from perceptc.data import forms
from perceptc.data.cells import Column, Vocabulary
from perceptc.data.header import LABEL_NAMES
from perceptc.data.layout import find_layout
from perceptc.data.options import ColumnRef, Options
from perceptc.data.rows import RowReader
from perceptc.data.skips import Skips
from perceptc.data.source import chunks, opened
from perceptc.data.spelling import Style, key, listed, quoted
from perceptc.data.table import Table, column_names, locate, match_names
from perceptc.errors import InputError

Progress = Callable[[int, int], None]
_ZIP, _OLD_WORKBOOK, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY"


class Loader:
    """`hints` are names that a header may have. `exact` columns may hold labels or groups."""

    def __init__(
        self,
        options: Options,
        hints: Iterable[str] = (),
        exact: Iterable[ColumnRef | None] = (),
        progress: Progress | None = None,
    ) -> None:
        self.options, self.progress = options, progress
        self.exact = [r for r in (options.label, options.group, *exact) if r is not None]
        self.hints = {key(str(name)) for name in (*hints, *self.exact) if not str(name).isdigit()}
        self.vocabulary = Vocabulary()
        self._done = self._total = 0

    def load(self, sources: Sequence[str]) -> Table:
        if not sources:
            raise InputError("Give at least one data file.")
        self._total = sum(Path(s).stat().st_size for s in sources if os.path.isfile(s))  # noqa: PTH113
        try:
            return _joined([self._table(source) for source in sources])
        except MemoryError as error:
            raise InputError(
                f"{listed(sources)} does not fit in memory. Use fewer rows."
            ) from error

    def _table(self, source: str) -> Table:
        skips = Skips("standard input" if source == "-" else source)
        with opened(source) as file:
            if not file.peek(8).startswith((_ZIP, _OLD_WORKBOOK, _NPY)):
                text = chunks(file, skips, self.options.encoding)
                return self._from_text(forms.delimited(self._counted(text), skips.source), skips)
            content = file.read()
        if content.startswith(_NPY) or (content.startswith(_ZIP) and b".npy" in content[:300]):
            return self._from_arrays(io.BytesIO(content), skips)
        return self._from_text(
            forms.workbook(io.BytesIO(content), source, self.options.sheet), skips
        )

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._done += len(chunk)
            if self.progress and self._total:
                self.progress(min(self._done, self._total), self._total)
            yield chunk

    def _columns(self, names: list[str], styles: list[Style], quote: str) -> list[Column]:
        exact = {len(names) - 1, *(locate(ref, names) for ref in (*self.exact, *LABEL_NAMES))}
        return [Column(self.vocabulary, s, quote, index in exact) for index, s in enumerate(styles)]

    def _from_text(self, text: forms.Text, skips: Skips) -> Table:
        head = next(text.chunks, b"")
        whole = head if head.endswith(b"\n") else head + b"\n"
        layout = find_layout(whole, text, skips.source, self.options, self.hints)
        names = column_names(layout.header or [""] * len(layout.styles))
        columns = self._columns(names, layout.styles, layout.quote)
        cells, lines = RowReader(layout, columns, skips).read(chain([head], text.chunks))
        skips.check(len(cells))
        wordy, named = [column.wordy for column in columns], layout.header is not None
        return Table(
            names, named, cells, wordy, self.vocabulary, lines, [skips], [len(cells)], text.sparse
        )

    def _from_arrays(self, file: io.BytesIO, skips: Skips) -> Table:
        from perceptc.data.arrays import cells_of, load_arrays

        header, arrays = load_arrays(file, skips.source)
        names = column_names(header or [""] * len(arrays))
        columns = self._columns(names, [Style(".")] * len(names), '"')
        cells = cells_of(arrays, columns)
        wordy, lines = [column.wordy for column in columns], np.arange(1, len(cells) + 1)
        return Table(
            names, bool(header), cells, wordy, self.vocabulary, lines, [skips], [len(cells)]
        )


def _joined(tables: list[Table]) -> Table:
    """Stack tables, with their columns matched by name where both have names."""
    if len(tables) == 1:
        return tables[0]
    lead = max(tables, key=lambda table: (table.named, table.sparse * len(table.names)))
    width, sizes = len(lead.names), [len(table.cells) for table in tables]
    cells, wordy = np.zeros((sum(sizes), width), np.float32), np.zeros(width, bool)
    for table, part in zip(tables, np.split(cells, np.cumsum(sizes)[:-1]), strict=True):
        found = match_names(table.names, lead.names) if table.named else range(len(table.names))
        places = [place for place in found if place is not None]
        if len(places) < len(table.names) or (len(places) != width and not table.sparse):
            ours, theirs = (listed(list(map(quoted, t.names))) for t in (table, lead))
            raise InputError(
                f"{table.source} has the columns {ours}, but {lead.source} has {theirs}. "
                "Give files with the same columns."
            )
        part[:, places] = table.cells
        wordy[places] |= table.wordy
    lines = np.concatenate([table.lines for table in tables])
    files = [table.files[0] for table in tables]
    return replace(lead, cells=cells, wordy=wordy.tolist(), lines=lines, files=files, sizes=sizes)
