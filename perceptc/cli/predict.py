"""`perceptc predict`"""

import sys
from pathlib import Path

import click

from perceptc.cli import _options
from perceptc.cli._output import note
from perceptc.model.formats import Format


@click.command(short_help="Predict a class for each row of a file.")
@_options.model
@click.argument("data", nargs=-1, required=True)
@_options.format(None, "Compute as a device would.  [default: as the trained model does]")
@click.option("--scores", is_flag=True, help="Add a column for each score, with every digit.")
@click.option("-o", "--output", type=_options.PATH, help="[default: standard output]")
def command(
    model: Path, data: tuple[str, ...], format: Format | None, scores: bool, output: Path | None
) -> None:
    """Run MODEL on each row of DATA, and write CSV with a `prediction` column.

    Columns are matched by name. A row that cannot be scored gets an empty prediction.
    """
    from perceptc.api.predict import predict

    output = None if output == _options.STDOUT else output
    predictions = predict(model, data, output, format=format, scores=scores)
    for line in predictions.notes:
        note(line)
    if output is None:
        sys.stdout.buffer.writelines(predictions.csv(scores))
