"""`perceptc predict`"""

import sys
from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options, _reading
from perceptc.cli._output import note, progress


@click.command(short_help="Predict a class or a number for each row of a file.")
@_options.model
@_options.data
@_options.format(None, "Compute as a device would.  [default: as the trained model does]")
@click.option("--scores", is_flag=True, help="Add a column for each score, with every digit.")
@click.option("-o", "--output", type=_options.PATH, help="[default: standard output]")
@_options.overwrite
@_reading.options()
def command(
    model: Path, data: tuple[str, ...], scores: bool, output: Path | None, **options: Any
) -> None:
    """Run MODEL on each row of DATA, and write CSV with a `prediction` column.

    Columns are matched by name. A row that cannot be scored gets an empty prediction.
    """
    from perceptc.api.predict import predict

    output = None if output == _options.STDOUT else output
    with progress("Reading") as update:
        given = _options.given(options)
        predictions = predict(model, data, output, scores=scores, progress=update, **given)
    for line in predictions.notes:
        note(line)
    if output is None:
        sys.stdout.buffer.writelines(predictions.csv(scores))
