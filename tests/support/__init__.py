"""What many tests need: tools that may be missing, and the real data sets."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(*programs):
    """Skip the test unless the programs are on the PATH. In CI, fail it."""
    for program in programs:
        if shutil.which(program) is None:
            _lacking(program)


def need_module(*modules):
    """Skip the test unless the modules can be imported. In CI, fail it."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            _lacking(module)


def data_path(name):
    """The path of a file under PERCEPTC_DATA. Skips the test if there is no such folder."""
    folder = os.environ.get("PERCEPTC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PERCEPTC_DATA does not name the folder of real data")
    return Path(folder, name).resolve()
