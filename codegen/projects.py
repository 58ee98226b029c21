"""Projects for the tools that a board's owner already has."""

from perceptc.codegen.firmware import harness_sources
from perceptc.codegen.header import Header
from perceptc.codegen.layouts import LAYOUTS
from perceptc.codegen.render import render
from perceptc.errors import InputError
from perceptc.model.device import DeviceModel

# A project's headers are on the include path, where they would hide these or be hidden by them.
_SYSTEM_HEADER_NAMES = """arduino assert complex ctype errno fcntl features fenv float inttypes
    limits locale math memory pico print sched setjmp signal stdarg stdbool stddef stdint stdio
    stdlib stream string strings termios time unistd wchar"""


def project_sources(
    project: str, header: Header, device: DeviceModel, baud: int, platformio: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the files that follow from the model, and those that a user may edit, by path.

    `platformio` is that tool's name for the platform and the board, with a slash between.
    """
    if project not in LAYOUTS:
        raise InputError(f"There is no project {project!r}. Choose from {', '.join(LAYOUTS)}.")
    name, layout = header.name, LAYOUTS[project]
    if name.lower() in _SYSTEM_HEADER_NAMES.split():
        raise InputError(f"{name}.h would clash with a system header. Choose another --name.")
    values = {
        "project": project,
        "name": name,
        "NAME": name.upper(),
        "device": device,
        "baud": baud,
        "platformio": platformio.split("/"),
    }
    headers = harness_sources(header, device)
    return (
        {f"{layout.headers}/{file}": text for file, text in headers.items()},
        {path: render(template, **values) for path, template in layout.files.items()},
    )
