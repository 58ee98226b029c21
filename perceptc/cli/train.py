"""`perceptc train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perceptc.cli import _options
from perceptc.cli._output import count, note, print_json, progress

if TYPE_CHECKING:
    from perceptc.api.train import Trained
    from perceptc.data.dataset import Dataset


@click.command(short_help="Train a model on files of labelled readings.")
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", type=_options.PATH, help="The model file.  [default: model.json]")
@click.option("--label", metavar="COL", help="The column of labels.  [default: the last]")
@click.option("--drop", metavar="COL", multiple=True, help="Leave a column out. May be repeated.")
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.25,
    metavar="FRACTION",
    show_default=True,
    help="The share of rows to measure accuracy on first. 0 skips that.",
)
@click.option("--rule", type=click.Choice(["perceptron", "averaged"]), help="[default: averaged]")
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="The most passes to make.")
@click.option("--seed", "random_state", type=click.IntRange(0), metavar="N", help="[default: 0]")
@_options.json
def command(
    data: tuple[str, ...], output: Path | None, holdout: float, as_json: bool, **options: Any
) -> None:
    """Train a model on DATA: files, or the name of a bundled set.

    Accuracy is measured on held-out rows, and then the model is fitted on all rows.
    COL is a column's name, or its position counted from 1.
    """
    from perceptc.api.outputs import default_output, keep_inputs
    from perceptc.api.train import sort_options, train
    from perceptc.data.read import read_training

    output = output or default_output("model.json")
    keep_inputs(output, data)
    settings, reading = sort_options(_options.given(options))
    dataset = read_training(data, **reading)
    print_dataset(dataset)
    with progress("Training") as update:
        trained = train(dataset, output, holdout=holdout, progress=update, **settings)
    if as_json:
        print_json({"model": output, **_facts(trained)})
    else:
        print_trained(trained)
        click.echo(f"Wrote {output}.")


def print_dataset(dataset: "Dataset") -> None:
    """Say what was read and what was left out."""
    labels = f"column '{dataset.label_column}'" if dataset.label_column else "the file names"
    note(
        f"Read {count(len(dataset.X), 'row')} of {count(len(dataset.names), 'feature')}, "
        f"with {len(dataset.classes):,} classes from {labels}."
    )
    for line in dataset.notes:
        note(line)


def print_trained(trained: "Trained") -> None:
    if held := trained.holdout:
        click.echo(f"Accuracy on {count(held.rows, 'held-out row')}: {held.accuracy:.1%}.")
    shares = ", ".join(f"{name} {share:.1%}" for name, share in trained.model.agreement.items())
    click.echo(f"Agreement of each format with the trained model: {shares}.")


def _facts(trained: "Trained") -> dict[str, Any]:
    dataset, model = trained.dataset, trained.model
    return {
        "rows": len(dataset.X),
        "features": dataset.names,
        "classes": [str(label) for label in dataset.classes],
        "label": dataset.label_column,
        "notes": dataset.notes,
        "accuracy": model.training.accuracy,
        "agreement": model.agreement,
    }
