"""From a model to a project for Arduino, PlatformIO, the Pico SDK or CMake."""

from dataclasses import dataclass
from pathlib import Path

from perceptc.api.export import make_header
from perceptc.api.models import ModelLike
from perceptc.api.outputs import default_output
from perceptc.api.verify import line_for
from perceptc.codegen.header import Header
from perceptc.codegen.plan import Optimize
from perceptc.codegen.projects import project_sources
from perceptc.errors import InputError
from perceptc.files import StrPath, write
from perceptc.model.formats import Format
from perceptc.targets.target import Target, load_target

_USUAL_BOARD = "espressif32/esp32dev"


@dataclass(frozen=True)
class Project:
    """What `export_project` did."""

    folder: Path
    header: Header
    written: list[Path]
    kept: list[Path]
    """Files that were there already, and differ from what would have been written."""


def export_project(
    model: ModelLike,
    project: str,
    output: StrPath | None = None,
    *,
    name: str = "model",
    format: Format = "int16",
    target: Target | StrPath | None = None,
    optimize: Optimize | None = None,
    max_flash: int | None = None,
    force: bool = False,
) -> Project:
    """Write the header, an example and the verify firmware into the folder `output`, or `name`.

    `project` is arduino, platformio, pico-sdk or cmake, and the options are those of `export`.
    Exporting again replaces the model's two headers, and leaves every other file as it is.
    """
    board = None if target is None else load_target(target)
    device, header = make_header(
        model,
        name=name,
        format=format,
        target=board,
        optimize=optimize,
        max_flash=max_flash,
        force=force,
    )
    platformio = (board and board.platformio) or _USUAL_BOARD
    headers, others = project_sources(project, header, device, line_for(board).baud, platformio)
    folder = Path(name if output is None else output)
    for path in (folder / each for each in headers | others):
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            raise InputError(f"Cannot write {path}: something is in the way. Choose another -o.")
    files = {default_output(folder / path): text for path, text in headers.items()}
    kept = []
    for path, text in ((folder / path, text) for path, text in others.items()):
        if not path.exists():
            files[path] = text
        elif path.read_bytes() != text.encode():
            kept.append(path)
    for path, text in files.items():
        write(path, text)
    return Project(folder, header, list(files), kept)
