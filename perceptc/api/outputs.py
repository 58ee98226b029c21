"""Keeps an output from taking the place of a file that the user still needs."""

import os
import re
from pathlib import Path

from perceptc.errors import InputError
from perceptc.files import StrPath

_DATA_SUFFIX = re.compile(r"\.(csv|tsv|txt|log|data?|arff|gz|np[yz]|xlsx?|ods)", re.IGNORECASE)


def is_data_name(path: StrPath) -> bool:
    """Whether the name is that of a data file."""
    return bool(_DATA_SUFFIX.fullmatch(Path(path).suffix))


def keep_data(output: StrPath | None) -> None:
    """Refuse to put a model or a header in the place of a data file, as `train -o *.csv` would."""
    if output is not None and is_data_name(output):
        default_output(output)


def keep_inputs(output: StrPath | None, *inputs: object) -> None:
    """Refuse an output that is one of the inputs, under any name. Lists are looked into."""
    if output is None or not Path(output).is_file():
        return
    for each in inputs:
        if isinstance(each, list | tuple):
            keep_inputs(output, *each)
        elif isinstance(each, str | os.PathLike) and _same(each, output):
            raise InputError(f"{output} is also an input. Choose another name for the output.")


def default_output(path: StrPath) -> Path:
    """Return a path that the user did not choose, unless another program's file is there."""
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            if b"perceptc" not in file.read(500):
                raise InputError(
                    f"{path} exists, and perceptc did not write it. Choose another name with -o."
                )
    return Path(path)


def _same(source: StrPath, output: StrPath) -> bool:
    if source == "-":
        return os.path.samestat(os.fstat(0), Path(output).stat())
    return Path(source).is_file() and Path(source).samefile(output)
