"""Data to experiment with: bundled sets, generated blobs, splits and explicit downloads."""

import os
from typing import Any

import numpy as np

from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_training
from perceptc.data.sets.blobs import blobs
from perceptc.data.sets.bundled import BUNDLED, bundled_path
from perceptc.data.sets.fetch import download
from perceptc.data.split import split_rows
from perceptc.data.write import csv_of
from perceptc.errors import InputError
from perceptc.files import StrPath, check_output, replacing, write


def save_bundled(name: str, output: StrPath, *, force: bool = False) -> None:
    """Write a bundled set as CSV."""
    if name not in BUNDLED:
        raise InputError(f"There is no bundled set {name!r}. Choose from {', '.join(BUNDLED)}.")
    _save(output, bundled_path(name).read_bytes(), force)


def save_blobs(output: StrPath, *, force: bool = False, **shape: Any) -> None:
    """Write two clouds of points as CSV. The keywords are those of `blobs`."""
    X, y = blobs(**shape)
    names = tuple(f"x{number}" for number in range(1, X.shape[1] + 1))
    _save(
        output, csv_of(Dataset(X, y, (0, 1), names, (None,) * len(names)), np.arange(len(y))), force
    )


def split_files(
    data: Sources,
    train: StrPath,
    test: StrPath,
    *,
    holdout: float = 0.25,
    seed: int = 0,
    force: bool = False,
    **reading: Any,
) -> tuple[Dataset, int]:
    """Write the share `holdout` of each class to `test`, and the rest to `train`.

    Returns what was read, and the number of rows held out. Other keywords go to the reader.
    """
    if os.path.realpath(train) == os.path.realpath(test):
        raise InputError(f"Both parts would be written to {train}. Give each a name of its own.")
    dataset = read_training(data, **reading)
    kept, held = split_rows(dataset, holdout, seed)
    training, testing = csv_of(dataset, kept), csv_of(dataset, held)
    for path, content in ((train, training), (test, testing)):
        check_output(path, content, data, reading.get("labels"), force=force)
    with replacing(train) as train_file, replacing(test) as test_file:
        train_file.write(training)
        test_file.write(testing)
    return dataset, len(held)


def fetch(name: str, output: StrPath, url: str | None = None, *, force: bool = False) -> None:
    """Download banknote, sonar or pima, and write it as CSV. `url` names a mirror."""
    _save(output, download(name, url), force)


def _save(output: StrPath, content: bytes, force: bool) -> None:
    check_output(output, content, force=force)
    write(output, content)
