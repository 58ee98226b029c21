"""`perceptc export`"""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options
from perceptc.cli._output import note


@click.command(short_help="Write a model as one C header.")
@_options.model
@click.option(
    "-o", "--output", type=_options.PATH, help="The header, or - to print it.  [default: NAME.h]"
)
@click.option(
    "--name", default="model", metavar="NAME", show_default=True, help="The prefix of the C names."
)
@_options.format()
@_options.target(required=False, help="Use this board's fastest kernel.  [default: portable C]")
@_options.optimize
@_options.max_flash
@_options.force
def command(model: Path, output: Path | None, **options: Any) -> None:
    """Write MODEL as a C header that turns raw readings into a label."""
    from perceptc.api.export import export
    from perceptc.api.outputs import default_output

    if output == _options.STDOUT:
        click.echo(export(model, **options).text, nl=False)
        return
    output = output or default_output(f"{options['name']}.h")
    header = export(model, output, **options)
    note(f"Wrote {output}: {header.summary}.")
