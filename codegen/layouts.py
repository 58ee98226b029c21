"""Which files make up each kind of project. Cheap to import, for the command line."""

from typing import NamedTuple


class Layout(NamedTuple):
    headers: str
    """The folder for the model's header and the harness."""
    files: dict[str, str]
    """Each other file's path, and its template under `firmware_templates`."""


LAYOUTS = {
    "arduino": Layout(
        "src",
        {
            "library.properties": "projects/library.properties.j2",
            "examples/Predict/Predict.ino": "projects/predict.cpp.j2",
            "examples/Verify/Verify.ino": "projects/verify.cpp.j2",
        },
    ),
    "platformio": Layout(
        "include",
        {
            "platformio.ini": "projects/platformio.ini.j2",
            "src/predict.cpp": "projects/predict.cpp.j2",
            "src/verify.cpp": "projects/verify.cpp.j2",
        },
    ),
    "pico-sdk": Layout(
        "include",
        {
            "CMakeLists.txt": "projects/pico.cmake.j2",
            "predict.c": "projects/predict.c.j2",
            "verify.c": "projects/pico_verify.c.j2",
        },
    ),
    "cmake": Layout(
        "include",
        {
            "CMakeLists.txt": "projects/plain.cmake.j2",
            "predict.c": "projects/predict.c.j2",
            "verify/main.c": "harness/main.c.j2",
            "verify/port.h": "ports/port.h",
            "verify/linux.c": "ports/linux.c",
            "verify/process.c": "ports/process.c",
        },
    ),
}
