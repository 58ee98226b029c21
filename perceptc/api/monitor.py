"""Follows the labels that a running device prints."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from perceptc.api.models import ModelLike, as_model
from perceptc.harness.lines import DAMAGED, read_lines
from perceptc.harness.port import Line, Port


class Heard(NamedTuple):
    """A line from the device."""

    seconds: float
    """Since the port was opened."""
    label: str | None
    """None if the line is something else."""
    text: str
    """The line, with nothing in it that could steer a terminal."""


def monitor(
    port: str,
    model: "ModelLike | None" = None,
    *,
    seconds: float | None = None,
    baud: int = Line.baud,
    dtr: bool = Line.dtr,
) -> Iterator[Heard]:
    """Yield each line as it comes, for `seconds` or for ever.

    Without `model`, every line of text is a label. With it, only its classes' names and indices.
    """
    classes = [] if model is None else [str(label) for label in as_model(model).classes]
    known = {str(index): label for index, label in enumerate(classes)}
    known |= {label.strip(): label for label in classes}
    with Port(port, Line(baud, dtr)) as opened:
        started = time.monotonic()
        for lines in read_lines(opened, seconds):
            for line in filter(None, lines):
                text = "".join(
                    c if c.isprintable() else " " if c == "\t" else DAMAGED for c in line
                )
                label = known.get(line) if classes else None if DAMAGED in text else text
                yield Heard(time.monotonic() - started, label, text)
