"""Prints the chips' tables of docs/speed.md."""

import click

from benchmarks.inference.chart import draw
from benchmarks.inference.contest import BOARDS, PIS
from benchmarks.inference.subjects import LINEAR, NETWORKS, available, subject
from benchmarks.inference.tables import TABLES


@click.command()
@click.argument("models", nargs=-1)
@click.option("--networks", is_flag=True, help="Take the usual networks, not the linear models.")
@click.option(
    "--chip", "chips", type=click.Choice([*BOARDS, *PIS]), multiple=True, default=[*BOARDS]
)
@click.option("--table", "tables", type=click.Choice([*TABLES]), multiple=True, default=["default"])
@click.option("--chart", metavar="FILE", help="Also draw the default's ratios, as SVG.")
def main(
    models: tuple[str, ...],
    networks: bool,
    chips: tuple[str, ...],
    tables: tuple[str, ...],
    chart: str | None,
) -> None:
    """Count what one prediction costs, for perceptc and its peers.

    A model is the name of a set or a file, with any hidden layers after it, as in `letter:48,32`.
    `--chip` and `--table` may be repeated.
    """
    wanted = models or (NETWORKS if networks else LINEAR)
    if missing := [name for name in wanted if not available(name)]:
        click.echo(f"Left out, as PERCEPTC_DATA/clean lacks them: {', '.join(missing)}.", err=True)
    subjects = [subject(name) for name in wanted if name not in missing]
    for name in tables:
        click.echo(TABLES[name](subjects, chips))
    if chart:
        draw(subjects, chips, chart)


main()
