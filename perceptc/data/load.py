"""Reads each source, and stacks the results as one table."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import numpy as np
from msgspec.structs import replace

from perceptc.data.cells import Vocabulary
from perceptc.data.formats import read_table
from perceptc.data.formats.label_files import attach_labels
from perceptc.data.formats.opened import OpenFile
from perceptc.data.options import ColumnRef, Options
from perceptc.data.skips import NoDataError, Skips
from perceptc.data.sources import Source, find_sources
from perceptc.data.spelling import key, listed, quoted, same_unit, shown
from perceptc.data.table import Table, locate, match_names
from perceptc.errors import InputError
from perceptc.progress import Progress


def load(
    names: Sequence[str],
    options: Options,
    progress: Progress | None,
    hints: Iterable[str] = (),
    exact: Iterable[ColumnRef | None] = (),
) -> Table:
    """`hints` are names that a header may have. `exact` columns keep spellings such as 007."""
    refs = [ref for ref in (options.label, options.group, *exact) if ref is not None]
    keys = {key(str(name)) for name in (*hints, *refs) if not str(name).isdigit()}
    vocabulary, done = Vocabulary(), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress and total:
            progress(min(done, total), total)

    def read(source: Source) -> Table:
        with source.open() as stream:
            skips = Skips(source.name)
            return read_table(
                OpenFile(source, stream, skips, options, vocabulary, keys, refs, advance)
            )

    with ExitStack() as archives:
        sources, notes = find_sources(names, archives, options.labels)
        total = sum(source.size for source in sources)
        tables, empty, causes = [], [], []
        try:
            for source in sources:
                try:
                    tables.append(read(source))
                except NoDataError as error:
                    causes.append(str(error))
                    if error.empty:
                        empty.append(source)
            if not tables:
                raise InputError(" ".join(causes[:3]))
            table = _stacked(tables, options)
        except MemoryError as error:
            raise InputError(f"{listed(names)} does not fit in memory. Use fewer rows.") from error
        notes += [f"{cause} It was left out." for cause in causes[:10]]
        if len(causes) > 10:
            notes.append(f"So were {len(causes) - 10:,} more files.")
        table.empty, table.notes = empty, notes
        attach_labels(table, options, read)
    return table


def _stacked(tables: list[Table], options: Options) -> Table:
    """Match the columns by name where both tables have names. A dropped one may be absent."""
    if len(tables) == 1:
        return tables[0]
    lead = max(tables, key=lambda table: (table.named, len(table.names)))
    width, sizes = len(lead.names), [len(table.cells) for table in tables]
    dropped = {locate(ref, lead.names) for ref in options.drop}
    cells, wordy = np.zeros((sum(sizes), width), np.float32), np.zeros(width, bool)
    units: dict[int, tuple[str, Table]] = {}
    for table, part in zip(tables, np.split(cells, np.cumsum(sizes)[:-1]), strict=True):
        by_name = table.named and table.names != lead.names
        found = match_names(table.names, lead.names) if by_name else range(len(table.names))
        places = [place for place in found if place is not None and place < width]
        absent = set(range(width)) - set(places) - (dropped if table.named else set())
        if len(places) < len(table.names) or (absent and not table.sparse):
            raise InputError(
                f"{table.source} has the columns {shown(table.names)}, but {lead.source} has "
                f"{shown(lead.names)}. Give files with the same columns, or leave out those that "
                "only some have with `drop`."
            )
        part[:, places] = table.cells
        wordy[places] |= table.wordy
        for place, unit in zip(places, table.units, strict=True):
            if unit and not same_unit(unit, units.setdefault(place, (unit, table))[0]):
                first, other = units[place]
                raise InputError(
                    f"{quoted(lead.names[place])} is in {quoted(first)} in {other.source}, but in "
                    f"{quoted(unit)} in {table.source}. Convert the readings to one unit."
                )
    weights = [np.ones(len(t.cells)) if t.weights is None else t.weights for t in tables]
    return replace(
        lead,
        cells=cells,
        wordy=wordy.tolist(),
        units=[units[place][0] if place in units else None for place in range(width)],
        lines=np.concatenate([table.lines for table in tables]),
        files=[table.files[0] for table in tables],
        weights=np.concatenate(weights) if any(t.weights is not None for t in tables) else None,
    )
