"""Whether a column looks like classes, and whether the readings bear that out."""

import numpy as np
from numpy.typing import NDArray

from perceptc.data.infer.columns import type_of
from perceptc.data.infer.values import values_of
from perceptc.data.spelling import MOMENT, QUANTITY, key
from perceptc.data.table import Table

FEW, MANY = 12, 32
"""Up to `FEW` different whole numbers may always be classes. Past `MANY`, they seldom are."""
_FLAGS = ["0 1", "-1 1", "false true", "f t", "no yes", "n y", "off on"]


def holds_classes(table: Table, column: int) -> bool:
    """Whether a column holds texts that repeat, or a few numbers that do."""
    if table.names[column] in table.nominal:
        return True
    if table.is_varied(column):
        return 2 * len(table.distinct(column)[0]) < len(table.cells) and is_text(table, column)
    values = values_of(table, column)
    numbers, size, rows = values.numbers, len(values.texts), sum(values.counts)
    dates = sum(map(bool, map(MOMENT.search, values.texts)))
    if not size or size > max(rows / 2, 4) or dates > size / 2:
        return False
    if 2 * len(numbers) <= size:
        return size <= FEW or not all(map(QUANTITY.fullmatch, values.texts)) or size < rows / 10
    # Classes are about equally common, or are numbered from 0 or 1. A measurement is neither.
    even = 3 * min(values.counts[: len(numbers)]) >= rows / size
    if not all(number.is_integer() for number in numbers):
        return size <= FEW and even and rows >= 3 * size
    numbered = numbers[0] in (0, 1) and numbers[-1] <= 1.25 * size
    return size <= FEW or (even or numbered if size <= MANY else even and numbered)


def is_text(table: Table, column: int) -> bool:
    return type_of(table, column) in ("categories", "free text")


def is_flag(table: Table, column: int) -> bool:
    """Whether a column holds just 0 and 1, or on and off, or the like."""
    most = FEW if table.wordy[column] else 3  # Two values and a missing one, in any spelling.
    few = table.variety(column) <= most and not table.is_varied(column)
    return few and " ".join(sorted(map(key, values_of(table, column).texts))) in _FLAGS


def is_code(table: Table, column: int) -> bool:
    """Whether a column holds a few small whole numbers."""
    if table.variety(column) > MANY or not holds_classes(table, column):
        return False
    numbers = values_of(table, column).numbers
    return len(numbers) > 1 and all(
        n.is_integer() and -1 <= n <= len(numbers) + 10 for n in numbers
    )


class Readings:
    """A sample of the measured columns, to test which other columns have to do with them."""

    def __init__(self, table: Table, columns: list[int]) -> None:
        self._table, self._quarters = table, dict[int, NDArray[np.intp]]()
        measured = [c for c in columns if table.variety(c) > 2 and not is_text(table, c)]
        for column in measured[:: len(measured) // 64 + 1]:
            values = table.numbers(column)[table.sample]
            quartiles = np.sort(values)[len(values) * np.arange(1, 4) // 4]
            self._quarters[column] = quartiles.searchsorted(values)

    def related(self, columns: list[int]) -> list[int]:
        """Those of some columns that hold few values, by which the readings differ."""
        codes = [c for c in columns if self._table.variety(c) <= FEW]
        coarse = len(codes) > 6  # So many are readings themselves, as pixels are.
        return [] if coarse else [c for c in codes if self.differ_by(c)]

    def differ_by(self, column: int) -> bool:
        return self.differ_between(self._table.bits(column), column)

    def differ_between(self, classes: NDArray[np.integer], own: int | None = None) -> bool:
        """Whether any reading depends on its row's class, by a chi-squared test of its quartiles.

        Chance alone passes the test about once in 2,000 times. The `own` column is not tested.
        """
        y = np.unique_inverse(classes[self._table.sample]).inverse_indices
        for quarters in (each for column, each in self._quarters.items() if column != own):
            expected = np.outer(np.bincount(y), np.bincount(quarters)) / len(y)
            seen = np.bincount(y * expected.shape[1] + quarters, minlength=expected.size)
            chi_squared = np.sum((seen - expected.ravel()) ** 2 / (expected.ravel() + 1e-9))
            freedom = 3 * y.max()
            if chi_squared > freedom + 6 * np.sqrt(2 * freedom) > 0:
                return True
        return False
