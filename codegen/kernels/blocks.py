"""Orders a layer's products for chips that keep a few sums in registers and sweep the inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from perceptc.codegen.kernels.base import Job

T = TypeVar("T")


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Consecutive slices of `size` items. The last may be shorter."""
    return (items[start : start + size] for start in range(0, len(items), size))


@dataclass(frozen=True)
class Passes:
    """Blocks of a layer's rows, all of one size. One piece of code runs once for each."""

    weights: NDArray[Any]
    """By block, row and input."""
    biases: NDArray[Any]
    """By block and row."""

    @property
    def count(self) -> int:
        return len(self.biases)

    @property
    def rows(self) -> int:
        return int(self.biases.shape[1])


def passes(job: Job, most_rows: int) -> list[Passes]:
    """Split a layer's rows evenly into as few blocks as hold at most `most_rows` each."""
    assert job.layer
    split = np.array_split(np.arange(job.rows), -(-job.rows // most_rows))
    alike = (np.array(list(group)) for _, group in groupby(split, len))
    return [Passes(job.layer.weights[rows], job.layer.bias[rows]) for rows in alike]
