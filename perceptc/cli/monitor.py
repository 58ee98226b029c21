"""`perceptc monitor`"""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options
from perceptc.cli._listening import listening
from perceptc.cli._output import note, say
from perceptc.errors import ToolError


@click.command(short_help="Show the labels that a running device reports.")
@click.argument("model", type=_options.PATH, required=False)
@click.option("--count", type=click.IntRange(1), metavar="N", help="Stop after this many labels.")
@listening
@click.option("--json", "as_json", is_flag=True, help="Print each label as a line of JSON.")
def command(
    model: Path | None, port: str, count: int | None, as_json: bool, **options: Any
) -> None:
    """Show each label that a sketch prints on a line of its own, until Ctrl-C.

    With MODEL, the sketch may print class indices instead, and other lines go to standard error.
    """
    from perceptc.api.monitor import monitor

    note(f"Listening to {port}. Press Ctrl-C to stop.")
    tally: Counter[str] = Counter()
    with suppress(KeyboardInterrupt):
        for seconds, label, text in monitor(port, model, **_options.given(options)):
            if label is None:
                note(f"{'':10}  ({text})")
                continue
            tally[label] += 1
            facts = {"seconds": round(seconds, 3), "label": label}
            say(json.dumps(facts) if as_json else f"{seconds:8.2f} s  {label}")
            if tally.total() == count:
                break
    if not tally:
        raise ToolError(
            f"{port} reported no label. Check --baud, and that the sketch prints each label on a "
            "line. The firmware from `perceptc flash` only answers `perceptc verify`."
        )
    note(f"Heard {', '.join(f'{label} {n:,}x' for label, n in tally.most_common(10))}.")
