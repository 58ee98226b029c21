"""`perceptc import`"""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options, _reading
from perceptc.cli._output import count, print_json, say


@click.command(short_help="Make a model of a network in an ONNX file.")
@click.argument("network", type=_options.PATH)
@click.option(
    "--data",
    metavar="FILE",
    multiple=True,
    required=True,
    help="Rows whose features are the network's inputs in order. Repeatable.",
)
@click.option(
    "--task",
    type=click.Choice(["classify", "regress"]),
    help="Needed only where one output could be a score or an estimate.",
)
@click.option(
    "--calibrate",
    is_flag=True,
    help="Add a confidence. The network must not have been trained on the data.",
)
@_reading.options(training=True)
@click.option("-o", "--output", type=_options.PATH, help="The model file.  [default: model.json]")
@_options.overwrite
@_options.json
def command(
    network: Path, data: tuple[str, ...], output: Path | None, as_json: bool, **options: Any
) -> None:
    """Convert NETWORK, an ONNX file of dense layers and ReLUs, into a model file.

    The data sets the range of readings that fixed point covers. The network's outputs stand for
    the data's classes in sorted order, unless the file or --classes names them.
    """
    from perceptc.api.import_network import import_network
    from perceptc.cli._trained import print_dataset

    if output == _options.STDOUT:
        raise click.UsageError("Standard output is for the report. Name a model file with -o.")
    output = output or Path("model.json")
    imported = import_network(network, data, output, **_options.given(options))
    model, figure = imported.model, "accuracy" if imported.model.classes else "r2"
    widths = [len(model.features), *(len(layer.bias) for layer in model.layers)]
    print_dataset(imported.dataset)
    if as_json:
        facts = {"model": output, "task": model.task, "classes": list(map(str, model.classes))}
        print_json(facts | {"widths": widths, figure: imported.score, "agreement": model.agreement})
        return
    say(f"Imported {count(len(model.layers), 'layer')}: {'-'.join(map(str, widths))}.")
    if model.classes:
        say(f"Its outputs stand for: {', '.join(map(str, model.classes))}.")
    if (score := imported.score) is None:
        say("The data has no labels, so nothing has checked the columns' order and scaling.")
    else:
        found = f"accuracy is {score:.1%}" if model.classes else f"R² is {score:.4f}"
        say(f"On the data its {found}. If that is low, check the columns' order and scaling.")
    shares = ", ".join(f"{name} {share:.1%}" for name, share in model.agreement.items())
    say(f"Agreement of each format with the network: {shares}.")
    say(f"Wrote {output}.")
