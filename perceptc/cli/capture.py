"""`perceptc capture`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perceptc.cli import _options
from perceptc.cli._listening import listening
from perceptc.cli._output import count, note, say, status_line

if TYPE_CHECKING:
    from perceptc.harness.capture import Capture


@click.command(short_help="Record labelled samples from a serial port.")
@click.option("--label", metavar="NAME", required=True, help="The class of what you will record.")
@click.option(
    "-o", "--output", type=_options.PATH, default="data.csv", show_default=True, help="A CSV file."
)
@click.option("--columns", metavar="A,B,...", help="The readings' names, if the sketch gives none.")
@click.option("--samples", type=click.IntRange(1), metavar="N", help="Stop after this many.")
@listening
def command(port: str, label: str, output: Path, columns: str | None, **options: Any) -> None:
    """Append the samples that a sketch prints to a CSV file, until Ctrl-C.

    The sketch prints one sample a line, such as 0.02,-0.98,0.11 or ax:0.02,ay:-0.98. Each run
    adds a numbered recording, and so does each blank line. Other lines are skipped and counted.
    """
    from perceptc.api.capture import capture

    names = None if columns is None else [name.strip() for name in columns.split(",")]
    note(f"Recording '{label}' from {port}. Press Ctrl-C to stop.")
    with status_line() as show:
        saved = capture(
            port,
            output,
            label,
            columns=names,
            progress=lambda so_far: show(_counts(so_far)),
            **_options.given(options),
        )
    first, last = saved.recordings[0], saved.recordings[-1]
    numbers = f"recording {first}" if first == last else f"recordings {first} to {last}"
    say(f"Added {numbers} to {output}: {_counts(saved)}.")


def _counts(saved: "Capture") -> str:
    rate = f" at {saved.rate:,.1f} Hz" if saved.rate else ""
    return f"{count(saved.samples, 'sample')}{rate}, {count(saved.junk, 'line')} of junk skipped"
