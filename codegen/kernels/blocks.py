"""Orders a layer's products for chips that keep a few sums in registers and sweep the inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from perceptc.codegen.kernels.base import Input, Job

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """One input, and its weight in each sum of a block."""

    input: Input
    gap: int
    """How many unused inputs lie just before it."""
    weights: tuple[Any, ...]

    @property
    def skip_zero(self) -> bool:
        """Testing the input for 0 saves more than it costs."""
        return self.input.sparse and len(self.weights) >= 3


@dataclass(frozen=True)
class Block:
    """Sums that are worked out together, in one sweep. A job without a layer has one, of none."""

    first_row: int
    biases: tuple[Any, ...]
    steps: tuple[Step, ...]


def blocks(job: Job, most_rows: int) -> list[Block]:
    """Split the job's rows evenly into as few blocks as hold at most `most_rows` each."""
    gaps = np.diff([-1, *(each.position for each in job.inputs)]) - 1

    def block(first_row: int, weights: NDArray[Any], biases: list[Any]) -> Block:
        columns = map(tuple, weights.T.tolist())
        return Block(first_row, tuple(biases), tuple(map(Step, job.inputs, gaps.tolist(), columns)))

    if job.layer is None:
        return [block(0, np.empty((0, len(job.inputs))), [])]
    return [
        block(int(rows[0]), job.layer.weights[rows], job.layer.bias[rows].tolist())
        for rows in np.array_split(np.arange(job.rows), -(-job.rows // most_rows))
    ]


def shapes(swept: Sequence[Block]) -> list[list[Block]]:
    """Group blocks of one size. With their weights in a table, one piece of code runs them all."""
    return [list(alike) for _, alike in groupby(swept, lambda block: len(block.biases))]


@dataclass(frozen=True)
class Address:
    """Add `advance` to a base register, and the item lies `offset` bytes past it."""

    advance: int
    offset: int


def addresses(positions: Iterable[int], size: int, reach: int) -> list[Address]:
    """Walk an array of `size`-byte items with instructions that reach `reach` bytes."""
    pages = [divmod(position * size, reach) for position in (0, *positions)]
    return [Address((page - last) * reach, at) for (last, _), (page, at) in pairwise(pages)]


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Consecutive slices of `size` items. The last may be shorter."""
    return (items[start : start + size] for start in range(0, len(items), size))


def work(swept: Sequence[Block]) -> float:
    """The products that run on a typical row, on which a sparse input is 0 two times in five."""
    return sum(len(s.weights) * (0.6 if s.skip_zero else 1) for b in swept for s in b.steps)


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
