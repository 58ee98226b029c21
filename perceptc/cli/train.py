"""`perceptc train`"""

from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perceptc.cli import _learning, _options, _reading
from perceptc.cli._output import count, note, print_json, print_table, progress
from perceptc.files import Mark, check_output
from perceptc.model.formats import WINDOW_FEATURES

if TYPE_CHECKING:
    from perceptc.api.train import Trained
    from perceptc.data.dataset import Dataset
    from perceptc.evaluation.tune import Tuning

_NAMES_SHOWN = 10
_CANDIDATES_SHOWN = 5  # Of each size. --json has them all.


@click.command(short_help="Train a model on files of labelled readings.")
@_options.data
@click.option("-o", "--output", type=_options.PATH, help="The model file.  [default: model.json]")
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.25,
    metavar="FRACTION",
    show_default=True,
    help="The share of rows to measure accuracy on. 0 skips that.",
)
@click.option("--window", type=int, metavar="N", help="Classify a stream, N samples at a time.")
@click.option("--hop", type=int, metavar="N", help="Start a window every N.  [default: --window]")
@click.option(
    "--features",
    metavar="LIST",
    help=f"What a window measures. Also band:PERIOD and tone:PERIOD.  [default: {WINDOW_FEATURES}]",
)
@click.option("--group", metavar="COL", help="Hold out rows together that agree in this column.")
@click.option("--sample-weight", "weight", metavar="COL", help="The column of each row's weight.")
@_reading.options(training=True)
@_learning.options
@click.option("--tune", is_flag=True, help="Cross-validate the options that are not given.")
@_options.target(required=False, help="With --tune: the board to estimate flash and speed for.")
@_options.format(None, "With --tune: the format to estimate them for.  [default: int16]")
@_options.max_flash
@_options.overwrite
@_options.json
def command(data: tuple[str, ...], output: Path | None, as_json: bool, **options: Any) -> None:
    """Train a model on DATA: files, - for standard input, or the name of a bundled set.

    Accuracy is measured on held-out rows, and then the model is fitted on all rows.
    COL is a column's name, or its position counted from 1.

    \b
    perceptc train readings.csv --label state -o door.json
    perceptc train walk.csv run.csv --file-labels
    perceptc train gestures.csv --window 100 --hop 50
    perceptc train digits --tune --target uno
    """
    from perceptc.api.train import sort_options, train
    from perceptc.data.read import read_training

    if output == _options.STDOUT:
        raise click.UsageError("Standard output is for the report. Name a model file with -o.")
    if output is None and data[-1].endswith(".json") and not Path(data[-1]).exists():
        raise click.UsageError(f"There is no file {data[-1]}. To name the model, put -o before it.")
    output = output or Path("model.json")
    check_output(output, Mark.MODEL, data, options.get("labels"), force=options["force"])
    steering = ("holdout", "window", "hop", "features", "tune", "target", "format", "max_flash")
    steering += ("force",)
    how = {name: options.pop(name) for name in steering}
    settings, reading = sort_options(_options.given(options))
    with progress("Reading") as update:
        dataset = read_training(data, progress=update, **reading)
    print_dataset(dataset)
    with progress("Tuning" if how["tune"] else "Training") as update:
        trained = train(dataset, output, progress=update, **how, **settings)
    for line in trained.notes:
        note(line)
    if as_json:
        print_json({"model": output, **_facts(dataset, trained)})
    else:
        print_trained(trained)
        click.echo(f"Wrote {output}.")


def print_dataset(dataset: "Dataset") -> None:
    """Say what was read and what was left out."""
    labels = f"column '{dataset.label_column}'" if dataset.label_column else "the file names"
    note(f"Read {count(len(dataset.X), 'row')}.")
    note(f"  {count(len(dataset.names), 'feature')}: {_some(dataset.names)}")
    note(f"  {len(dataset.classes):,} classes, from {labels}: {_some(dataset.classes)}")
    if gaps := dataset.missing_values:
        note(f"  {count(gaps, 'gap')}, for which the training mean stands in")
    for line in dataset.notes:
        note(f"  {line}")


def print_trained(trained: "Trained") -> None:
    """Say how the search went, how accurate the model is, and what each format loses."""
    noun = "window" if trained.model.window else "row"
    if window := trained.model.window:
        click.echo(
            f"Cut {count(len(trained.dataset.X), noun)} of {window.length:,} samples, one every "
            f"{window.hop:,}, and measured {count(len(window.measures), 'feature')} in each."
        )
    if trained.tuning:
        _print_tuning(trained.tuning, noun)
    if held := trained.holdout:
        click.echo(
            f"Accuracy on {count(held.rows, f'held-out {noun}')}: {held.accuracy:.1%} "
            f"(balanced {held.balanced_accuracy:.1%}, commonest class {held.baseline:.1%})."
        )
    training = trained.model.training
    click.echo(
        f"Fitted on all {noun}s in {count(len(training.mistakes), 'epoch')}, "
        f"with {count(training.mistakes[-1], 'mistake')} in the last."
    )
    shares = ", ".join(f"{name} {share:.1%}" for name, share in trained.model.agreement.items())
    click.echo(f"Agreement of each format with the trained model: {shares}.")


def _print_tuning(tuning: "Tuning", noun: str) -> None:
    click.echo(
        f"The best of {len(tuning.candidates)} candidates, by {tuning.folds}-fold "
        f"cross-validation on {count(tuning.rows, noun)}"
    )
    score = "balanced" if tuning.balanced else "accuracy"
    rows = [("", "options", score, "flash bytes", tuning.best.footprint.unit)]
    ranked = sorted(tuning.candidates, key=lambda each: (each.hidden, -(each.accuracy or 0)))
    sizes = groupby(ranked, lambda each: each.hidden)
    for each in (each for _, size in sizes for each in islice(size, _CANDIDATES_SHOWN)):
        mark = "*" if each is tuning.best else ""
        score = "too large" if each.accuracy is None else f"{each.accuracy:.2%}"
        size = each.footprint
        rows.append((mark, _spelt(each.settings), score, f"{size.flash:,}", f"{size.cost:,}"))
    print_table(rows, "<<>")
    click.echo(
        "* is the smallest within one standard error of the top. Flash and speed are estimates.\n"
    )


def _spelt(settings: dict[str, Any]) -> str:
    """Settings as the options that give them."""
    flags = {name.replace("_", "-"): value for name, value in settings.items()}
    words = [
        f"--no-{k}" if v is False else f"--{k} {v}".removesuffix(".0") for k, v in flags.items()
    ]
    return " ".join(words) or "(defaults)"


def _some(names: tuple[object, ...]) -> str:
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (", ..." if names[_NAMES_SHOWN:] else "")


def _facts(dataset: "Dataset", trained: "Trained") -> dict[str, Any]:
    model, held, window = trained.model, trained.holdout, trained.model.window
    return {
        "rows": len(dataset.X),
        "features": dataset.names,
        "classes": [str(label) for label in dataset.classes],
        "windows": window and len(trained.dataset.X),
        "window": window and {"length": window.length, "hop": window.hop, "features": window.names},
        "label": dataset.label_column,
        "notes": (*dataset.notes, *trained.notes),
        "held_out_rows": held.rows if held else 0,
        "accuracy": held and held.accuracy,
        "balanced_accuracy": held and held.balanced_accuracy,
        "baseline": held and held.baseline,
        "epochs": len(model.training.mistakes),
        "settings": model.training.settings,
        "agreement": model.agreement,
        "tuning": trained.tuning,
    }
