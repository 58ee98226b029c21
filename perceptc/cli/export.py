"""`perceptc export`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perceptc.cli import _options
from perceptc.cli._output import note
from perceptc.codegen.layouts import LAYOUTS

if TYPE_CHECKING:
    from perceptc.codegen.header import Header


@click.command(short_help="Write a model as one C header.")
@_options.model
@click.option(
    "-o",
    "--output",
    "place",
    metavar="PATH",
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
def command(model: Path, place: str | None, project: str | None, **options: Any) -> None:
    """Write MODEL as a C header that turns raw readings into a label."""
    from perceptc.api.export import export
    from perceptc.api.outputs import default_output

    kind: Any = _options.FOLDER if project else _options.PATH
    output: Path | None = kind(place)
    if project:
        _write_project(model, project, output, options)
    elif output == _options.STDOUT:
        click.echo(export(model, **options).text, nl=False)
    else:
        output = output or default_output(f"{options['name']}.h")
        _announce(output, export(model, output, **options), options["max_flash"])


def _announce(path: Path, header: "Header", max_flash: int | None) -> None:
    state = f", at most {header.state:,} bytes of state" if header.state else ""
    note(f"Wrote {path}: {header.summary}, about {header.flash:,} bytes of flash{state}.")
    if max_flash and header.flash > max_flash:
        note(
            f"That is an estimate, and near the {max_flash:,} of --max-flash. Check your link map."
        )


def _write_project(model: Path, kind: str, folder: Path | None, options: dict[str, Any]) -> None:
    from perceptc.api.project import export_project

    if folder == _options.STDOUT:
        raise click.UsageError("A project cannot be printed. Name a folder with -o.")
    project = export_project(model, kind, folder, **options)
    _announce(project.folder, project.header, options["max_flash"])
    for path in project.written:
        note(f"  {path}")
    for path in project.kept:
        note(f"Kept {path}, which differs from a fresh one.")
