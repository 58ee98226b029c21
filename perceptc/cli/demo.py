"""`perceptc demo`"""

from pathlib import Path

import click

from perceptc.cli import _options
from perceptc.cli._output import note, progress


@click.command(short_help="Go from a bundled CSV to a verified, emulated chip.")
@click.option(
    "-o",
    "--output",
    type=_options.FOLDER,
    default="perceptc-demo",
    metavar="DIR",
    show_default=True,
    help="Where to leave the data, the model and the header.",
)
@_options.overwrite
def command(output: Path, force: bool) -> None:
    """Train on real data, build firmware, and check it bit for bit on an emulated micro:bit."""
    from perceptc.api.demo import DATA, demo
    from perceptc.cli._trained import print_dataset, print_trained
    from perceptc.cli.verify import print_report

    note(f"Training on {DATA}, then building and verifying firmware in each format.")
    with progress("Verifying") as update:
        result = demo(output, update, force=force)
    print_dataset(result.trained.dataset)
    print_trained(result.trained)
    for report in result.reports:
        click.echo()
        print_report(report)
    if result.target == "host":
        click.echo(
            "\nThat ran on the `host` target, a process on this computer. For an emulated "
            "micro:bit, install the extra: pip install '.[firmware]'"
        )
    click.echo(
        f"\nLeft in {output}: {', '.join(file.name for file in result.files)}\n"
        "To do the same with your own readings, labelled in the last column:\n\n"
        "  perceptc train readings.csv -o model.json\n"
        f"  perceptc export model.json --name door --target {result.target}\n"
        f"  perceptc verify model.json --target {result.target} --data readings.csv"
    )
    if not all(result.reports):
        raise click.exceptions.Exit(1)
