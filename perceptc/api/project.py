"""From a model to a project for the tools that a board's owner has."""

from pathlib import Path

from perceptc.api.models import ModelLike, as_model
from perceptc.codegen.plan import Optimize
from perceptc.deploy.project import Project, header_in, write_project
from perceptc.deploy.settings import settings_over
from perceptc.files import StrPath
from perceptc.model.formats import Format
from perceptc.targets.target import Target


def export_project(
    model: ModelLike,
    project: str,
    output: StrPath | None = None,
    *,
    name: str | None = None,
    format: Format | None = None,
    target: Target | StrPath | None = None,
    optimize: Optimize | None = None,
    max_flash: int | None = None,
    force: bool = False,
) -> Project:
    """Write the header, an example and the verify firmware into the folder `output`, or `name`.

    `project` is arduino, platformio, pico-sdk, esp-idf, zephyr, cmake or micropython. The options
    are those of `export`. Exporting again replaces the headers, and leaves every other file alone.
    """
    folder = Path((name or "model") if output is None else output)
    settings = settings_over(
        header_in(folder, project, name),
        name=name,
        format=format,
        target=target,
        optimize=optimize,
        max_flash=max_flash,
        force=force,
    )
    return write_project(as_model(model), project, folder, settings)
