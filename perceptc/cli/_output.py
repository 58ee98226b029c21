"""Printing. Results go to standard output; notes and progress go to standard error."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from perceptc.cli._flags import with_flags
from perceptc.progress import Progress

_QUIET_SECONDS = 0.3  # Work that ends sooner shows no progress.
_REDRAW_SECONDS = 0.1
_BAR = 30
# What steers a terminal: control codes but for the line feed, and marks that reorder text.
_CONTROL = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class _StatusLine:
    """The line of a terminal that is drawn over and over."""

    width = 0

    def draw(self, line: str) -> None:
        self.width = max(self.width, len(line))
        click.echo(f"\r{line:{self.width}}", err=True, nl=False)

    def erase(self) -> None:
        if self.width:
            click.echo(f"\r{' ' * self.width}\r", err=True, nl=False)
            self.width = 0


_STATUS = _StatusLine()


def printable(text: str) -> str:
    """Show control codes as escapes. Labels and names come from files, and may hold any."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    """Print a line of the result."""
    click.echo(printable(text))


def note(text: str) -> None:
    """Tell the user something that is not part of the result."""
    _STATUS.erase()
    click.echo(printable(with_flags(text)), err=True)


def print_json(value: object) -> None:
    """Print plain values, paths, arrays and dataclasses. Notes read as they do on the terminal."""

    def plain(each: object) -> object:
        if isinstance(each, os.PathLike):
            return os.fspath(each)
        return each.tolist() if hasattr(each, "tolist") else vars(each)

    if isinstance(value, dict) and "notes" in value:
        value = value | {"notes": list(map(with_flags, value["notes"]))}
    click.echo(json.dumps(value, indent=2, default=plain))


def print_table(rows: Iterable[Sequence[object]], align: str = "") -> None:
    """Print rows in columns. `align` has `<` or `>` per column, and its last mark repeats."""
    cells = [[printable(str(cell)).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    marks = align.ljust(len(widths), align[-1:] or "<")
    for row in cells:
        padded = (f"{c:{mark}{width}}" for c, mark, width in zip(row, marks, widths, strict=False))
        click.echo("  ".join(padded).rstrip())


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Spell "1 row" or "1,500 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows a line in place on a terminal, and erase that at the end."""
    due = time.monotonic() + _QUIET_SECONDS

    def show(line: str) -> None:
        nonlocal due
        if time.monotonic() >= due and sys.stderr.isatty():
            due = time.monotonic() + _REDRAW_SECONDS
            _STATUS.draw(printable(line))

    try:
        yield show
    finally:
        _STATUS.erase()


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Yield a `(done, total)` callback that draws a bar on a terminal."""

    def update(done: int, total: int) -> None:
        share = min(done / max(total, 1), 1)
        show(f"{label} [{'#' * round(share * _BAR):-<{_BAR}}] {share:4.0%}")

    with status_line() as show:
        yield update
