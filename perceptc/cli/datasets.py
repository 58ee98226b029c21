"""`perceptc datasets`"""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options, _reading
from perceptc.cli._output import count, note, print_json, print_table
from perceptc.data.sets.bundled import BUNDLED
from perceptc.data.sets.fetch import REMOTE

_output = click.option("-o", "--output", type=_options.PATH, help="[default: NAME.csv]")
_seed = click.option("--seed", type=click.IntRange(0), default=0, metavar="N", show_default=True)


@click.group(invoke_without_command=True, short_help="List, generate, split or fetch data sets.")
@_options.json
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the data sets. A bundled set's name serves wherever a data file does."""
    if ctx.invoked_subcommand:
        return
    sets = [(name, "bundled", about) for name, about in BUNDLED.items()]
    sets += [(name, "fetch", remote.about) for name, remote in REMOTE.items()]
    if as_json:
        print_json([dict(zip(("name", "source", "about"), row, strict=True)) for row in sets])
    else:
        print_table(sets)


@command.command()
@click.argument("name", type=click.Choice(list(BUNDLED)))
@_output
@_options.overwrite
def save(name: str, output: Path | None, force: bool) -> None:
    """Write a bundled set as CSV."""
    from perceptc.api.datasets import save_bundled

    output = output or Path(f"{name}.csv")
    save_bundled(name, output, force=force)
    note(f"Wrote {output}.")


@command.command()
@click.option("--points", type=int, default=200, metavar="N", show_default=True)
@click.option(
    "--noise",
    type=float,
    default=0.2,
    show_default=True,
    help="The spread about centres that are 2 apart. At 1 the clouds overlap.",
)
@click.option("--dimensions", type=int, default=2, metavar="N", show_default=True)
@_seed
@click.option("-o", "--output", type=_options.PATH, help="[default: blobs.csv]")
@_options.overwrite
def blobs(output: Path | None, **shape: Any) -> None:
    """Write two clouds of points as CSV."""
    from perceptc.api.datasets import save_blobs

    output = output or Path("blobs.csv")
    save_blobs(output, **shape)
    note(f"Wrote {output}.")


@command.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--train", type=_options.PATH, help="[default: train.csv]")
@click.option("--test", type=_options.PATH, help="[default: test.csv]")
@click.option(
    "--holdout",
    type=float,
    default=0.25,
    metavar="FRACTION",
    show_default=True,
    help="The share of each class that goes to --test.",
)
@_seed
@_reading.options(training=True)
@_options.overwrite
def split(data: tuple[str, ...], train: Path | None, test: Path | None, **options: Any) -> None:
    """Split DATA into two CSV files, class by class."""
    from perceptc.api.datasets import split_files

    train, test = train or Path("train.csv"), test or Path("test.csv")
    dataset, held = split_files(data, train, test, **options)
    for line in dataset.notes:
        note(line)
    note(f"Wrote {count(len(dataset.X) - held, 'row')} to {train}, and {held:,} to {test}.")


@command.command()
@click.argument("name", type=click.Choice(list(REMOTE)))
@_output
@click.option("--url", help="A mirror of the original file.")
@_options.overwrite
def fetch(name: str, output: Path | None, url: str | None, force: bool) -> None:
    """Download a classic set, and write it as CSV."""
    from perceptc.api import datasets

    output = output or Path(f"{name}.csv")
    note(f"Fetching {url or REMOTE[name].url}")
    datasets.fetch(name, output, url, force=force)
    note(f"Wrote {output}: {REMOTE[name].about}.")
