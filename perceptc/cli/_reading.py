"""The reader's options, for every command that takes data files."""

from collections.abc import Callable

import click

from perceptc.cli._options import F, stack

_ALWAYS = [
    click.option("--label", metavar="COL", help="The column of labels, if it is not found."),
    click.option("--drop", metavar="COL", multiple=True, help="Leave a column out. Repeatable."),
    click.option("--header/--no-header", default=None, help="Whether the first row is names."),
    click.option("--delimiter", metavar="MARK", help="Between fields: tab, space, ';' and so on."),
    click.option("--decimal", metavar="point|comma", help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
]
_KEEP = click.option(
    "--keep", metavar="COL", multiple=True, help="Use a column that looks like a clock or an ID."
)
_FILE_LABELS = click.option(
    "--file-labels", is_flag=True, default=None, help="Take the classes from the file names."
)


def options(training: bool = False, labelled: bool = False) -> Callable[[F], F]:
    """Add options that are passed under the names of the reader's keywords."""
    chosen = (
        _ALWAYS[:2] + [_KEEP] * training + [_FILE_LABELS] * (training or labelled) + _ALWAYS[2:]
    )
    return stack(*chosen)
