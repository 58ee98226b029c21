"""A model's answers to the rows of a file, as Python values and as CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.write import as_cell
from perceptc.model.heads import Label
from perceptc.model.result import Result, Status
from perceptc.model.trained import Model

_CELLS = 1 << 16  # Cells turned into text at once.


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answer for each row, or each window, of a file."""

    model: Model
    result: Result
    notes: tuple[str, ...]
    """What was skipped or could not be scored, and why."""

    @property
    def labels(self) -> list[Label | None]:
        """Each row's class or estimate, or None where the row cannot be scored."""
        return list(self._answers(slice(None), self.model.classes).tolist())

    @property
    def scores(self) -> NDArray[Any]:
        return self.result.scores

    def csv(self, scores: bool = False) -> Iterator[bytes]:
        """Yield UTF-8 CSV in pieces. Floats have the digits that it takes to read them back."""
        names = self.model.head.score_names if scores else []
        columns = dict(zip(names, self.scores.T, strict=False))
        yield _csv([["prediction", *columns]])
        classes = tuple(map(as_cell, self.model.classes))
        step = max(1, _CELLS // (1 + len(columns)))
        for start in range(0, len(self.scores), step):
            rows = slice(start, start + step)
            table = np.column_stack(
                [self._answers(rows, classes), *(each[rows] for each in columns.values())]
            )
            table[self.result.status[rows] == Status.INVALID] = ""
            yield _csv(table.tolist())

    def _answers(self, rows: slice, classes: tuple[Label, ...]) -> NDArray[np.object_]:
        answers, status = self.result.answers[rows], self.result.status[rows]
        values = np.array(classes, object)[answers] if classes else answers.astype(object)
        values[status == Status.UNKNOWN] = self.model.head.rejected
        values[status == Status.INVALID] = None
        return np.asarray(values)


def _csv(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
