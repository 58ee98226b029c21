"""`perceptc evaluate`"""

from pathlib import Path

import click

from perceptc.cli import _options
from perceptc.cli._output import count, note, print_json
from perceptc.model.formats import Format


@click.command(short_help="Measure a model on labelled readings.")
@_options.model
@click.argument("data", nargs=-1, required=True)
@_options.format(None, "Compute as a device would.  [default: as the trained model does]")
@_options.json
def command(model: Path, data: tuple[str, ...], format: Format | None, as_json: bool) -> None:
    """Measure MODEL on DATA: labelled files, or the name of a bundled set."""
    from perceptc.api.evaluate import evaluate

    evaluation = evaluate(model, data, format=format)
    for line in evaluation.notes:
        note(line)
    if as_json:
        print_json({"rows": evaluation.rows, "accuracy": evaluation.accuracy})
    else:
        click.echo(f"Accuracy on {count(evaluation.rows, 'row')}: {evaluation.accuracy:.1%}.")
