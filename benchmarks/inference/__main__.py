"""Prints the tables of docs/inference-speed.md."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import click

from benchmarks.inference import tables
from benchmarks.inference.chart import draw
from benchmarks.inference.contest import BOARDS, from_floats
from benchmarks.inference.subjects import NAMES, available, subject


@click.command()
@click.option("--chart", metavar="FILE", help="Also draw the ratios, as SVG or PNG.")
@click.option(
    "--detail",
    type=click.Choice(NAMES),
    multiple=True,
    default=("breast_cancer", "digits"),
    help="List every peer and form for this model. May be repeated.",
)
def main(chart: str | None, detail: tuple[str, ...]) -> None:
    """Count what one prediction costs on each chip, for perceptc and its peers."""
    names = available()
    if missing := [name for name in NAMES if name not in names]:
        click.echo(f"Left out, as PERCEPTC_DATA/clean lacks them: {', '.join(missing)}.", err=True)
    subjects = list(map(subject, names))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda pair: from_floats(*pair), product(subjects, BOARDS)))
        parts = [pool.submit(table, subjects) for table in (tables.ratios, tables.costs)]
        parts += map(pool.submit, (tables.default_header, tables.small, tables.raspberry_pi))
        parts += [pool.submit(tables.network)] if "pendigits" in names else []
        detailed = product((each for each in subjects if each.name in detail), BOARDS)
        parts += [pool.submit(tables.details, *pair) for pair in detailed]
        for part in parts:
            click.echo(part.result())
    if chart:
        draw(subjects, chart)


main()
