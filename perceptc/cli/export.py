"""`perceptc export`"""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _options
from perceptc.cli._output import note
from perceptc.codegen.layouts import LAYOUTS


@click.command(short_help="Write a model as one C header.")
@_options.model
@click.option(
    "-o",
    "--output",
    type=_options.PATH,
    help="The header, - to print it, or the project's folder.  [default: NAME.h, or NAME]",
)
@click.option(
    "--project",
    type=click.Choice(list(LAYOUTS)),
    help="Write a ready project: the header, an example and the verify firmware.",
)
@click.option(
    "--name", default="model", metavar="NAME", show_default=True, help="The prefix of the C names."
)
@_options.format()
@_options.target(required=False, help="Use this board's fastest kernel.  [default: portable C]")
@_options.optimize
@_options.max_flash
@_options.force
def command(model: Path, output: Path | None, project: str | None, **options: Any) -> None:
    """Write MODEL as a C header that turns raw readings into a label."""
    from perceptc.api.export import export
    from perceptc.api.outputs import default_output

    if project:
        _write_project(model, project, output, options)
    elif output == _options.STDOUT:
        click.echo(export(model, **options).text, nl=False)
    else:
        output = output or default_output(f"{options['name']}.h")
        header = export(model, output, **options)
        state = f", with at most {header.state:,} bytes of state" if header.state else ""
        note(f"Wrote {output}: {header.summary}{state}.")


def _write_project(model: Path, kind: str, folder: Path | None, options: dict[str, Any]) -> None:
    from perceptc.api.project import export_project

    if folder == _options.STDOUT:
        raise click.UsageError("A project cannot be printed. Name a folder with -o.")
    project = export_project(model, kind, folder, **options)
    note(f"Wrote {project.folder}: {project.header.summary}.")
    for path in project.kept:
        note(f"Kept {path}, which differs from a fresh one.")
