"""`perceptc check`."""

from pathlib import Path

import click

from perceptc.cli import _options
from perceptc.cli._output import print_json, say


@click.command(short_help="Check that a header is exactly what its model gives.")
@_options.model
@click.argument("header", type=_options.PATH)
@_options.json
def command(model: Path, header: Path, as_json: bool) -> None:
    """Exit with 1 if HEADER is stale, was edited, or holds another model than MODEL.

    It needs no compiler, and takes the options of the export from the header's banner.
    """
    from perceptc.api.check import check

    result = check(model, header)
    if as_json:
        print_json({"passed": bool(result), **vars(result)})
    else:
        say(f"{'PASS' if result else 'FAIL'}: {result.message}")
    click.get_current_context().exit(0 if result else 1)
