"""`perceptc evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perceptc.cli import _options, _reading
from perceptc.cli._output import count, note, print_json, print_table, progress

if TYPE_CHECKING:
    from perceptc.evaluation.metrics import Evaluation

_WIDEST_MATRIX = 30


@click.command(short_help="Measure a model, and each format, on labelled readings.")
@_options.model
@_options.data
@_options.format(None, "Compute as a device would.  [default: as the trained model does]")
@_options.target(required=False, help="The board to estimate flash and speed for.")
@_reading.options(labelled=True)
@_options.json
def command(model: Path, data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure MODEL on DATA: labelled files, or the name of a bundled set.

    Use rows that the model was not trained on. Its own training rows flatter it.
    """
    from perceptc.api.evaluate import evaluate
    from perceptc.api.models import as_model

    loaded = as_model(model)
    noun = "window" if loaded.window else "row"
    with progress("Reading") as update:
        found = evaluate(loaded, data, progress=update, **_options.given(options))
    for line in found.notes:
        note(line)
    if as_json:
        print_json(_facts(found))
        return
    click.echo(f"{options['format'] or 'The trained model'} on {count(found.rows, noun)}")
    print_table(
        [
            ("  accuracy", _share(found.accuracy)),
            ("  balanced accuracy", _share(found.balanced_accuracy)),
            ("  always the commonest class", _share(found.baseline)),
        ],
        "<>",
    )
    _print_classes(found, noun)
    _print_confusion(found)
    _print_formats(found, options["target"])


def _print_classes(found: "Evaluation", noun: str) -> None:
    precision, recall = map(_share, found.precision), map(_share, found.recall)
    rows = zip(found.classes, map("{:,}".format, found.support), precision, recall, strict=True)
    click.echo()
    print_table([("class", f"{noun}s", "precision", "recall"), *rows], "<>")


def _print_confusion(found: "Evaluation") -> None:
    if len(found.classes) > _WIDEST_MATRIX:
        click.echo("\nFor a confusion matrix this large, use --json or `perceptc plot`.")
        return
    cells = [[f"{n:,}" if n else "." for n in row] for row in found.confusion]
    rows = [(label, *row) for label, row in zip(found.classes, cells, strict=True)]
    click.echo()
    print_table([("true \\ predicted", *found.classes), *rows], "<>")


def _print_formats(found: "Evaluation", target: str | None) -> None:
    if not found.formats:
        return
    first = found.formats[0]
    rows = [("format", "accuracy", "agreement", "flash bytes", first.footprint.unit)]
    for each in found.formats:
        flash, cost = f"{each.footprint.flash:,}", f"{each.footprint.cost:,}"
        rows.append((each.format, _share(each.accuracy), _share(each.agreement), flash, cost))
    click.echo()
    print_table(rows, "<>")
    on_sample = f", on a sample of {first.rows:,}" if first.rows < found.rows else ""
    click.echo(f"Agreement is with the trained model{on_sample}.")
    click.echo(
        f"Flash and speed are estimates for {target or 'portable C; --target names a board'}."
    )


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _facts(found: "Evaluation") -> dict[str, Any]:
    figures = ("rows", "accuracy", "balanced_accuracy", "baseline", "precision", "recall")
    return {
        "classes": [str(label) for label in found.classes],
        **{name: getattr(found, name) for name in figures},
        "support": found.support.tolist(),
        "confusion": found.confusion.tolist(),
        "formats": found.formats,
        "notes": found.notes,
    }
