"""Data to experiment with: bundled sets, generated blobs, splits and explicit downloads."""

import os
from typing import Any

import numpy as np

from perceptc.api.outputs import keep_inputs
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_training
from perceptc.data.sets.blobs import blobs
from perceptc.data.sets.bundled import BUNDLED, bundled_path
from perceptc.data.sets.fetch import download
from perceptc.data.split import stratified_split
from perceptc.data.write import csv_of
from perceptc.errors import InputError
from perceptc.files import StrPath, replacing, write


def save_bundled(name: str, output: StrPath) -> None:
    """Write a bundled set as CSV."""
    if name not in BUNDLED:
        raise InputError(f"There is no bundled set {name!r}. Choose from {', '.join(BUNDLED)}.")
    write(output, bundled_path(name).read_bytes())


def save_blobs(output: StrPath, **shape: Any) -> None:
    """Write two clouds of points as CSV. The keywords are those of `blobs`."""
    X, y = blobs(**shape)
    names = tuple(f"x{number}" for number in range(1, X.shape[1] + 1))
    with replacing(output) as file:
        file.writelines(
            csv_of(Dataset(X, y, (0, 1), names, (None,) * len(names)), np.arange(len(y)))
        )


def split_files(
    data: Sources,
    train: StrPath,
    test: StrPath,
    *,
    holdout: float = 0.25,
    seed: int = 0,
    **reading: Any,
) -> tuple[Dataset, int]:
    """Write the share `holdout` of each class to `test`, and the rest to `train`.

    Returns what was read, and the number of rows held out. Other keywords go to the reader.
    """
    keep_inputs(train, data)
    keep_inputs(test, data)
    if os.path.realpath(train) == os.path.realpath(test):
        raise InputError(f"Both parts would be written to {train}. Give each a name of its own.")
    dataset = read_training(data, **reading)
    assert dataset.y is not None
    kept, held = stratified_split(dataset.y, holdout, seed)
    if not len(held):
        raise InputError("No class has a second row, so there is nothing to hold out.")
    with replacing(train) as train_file, replacing(test) as test_file:
        train_file.writelines(csv_of(dataset, kept))
        test_file.writelines(csv_of(dataset, held))
    return dataset, len(held)


def fetch(name: str, output: StrPath, url: str | None = None) -> None:
    """Download banknote, sonar or pima, and write it as CSV. `url` names a mirror."""
    write(output, download(name, url))
