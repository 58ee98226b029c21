"""Says what each column holds, and chooses those that become features."""

import re
from collections import Counter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import UNLISTED
from perceptc.data.clocks import COUNTER, names_identifier, why_not_a_reading
from perceptc.data.features import categories_of
from perceptc.data.header import LABEL_NAMES
from perceptc.data.spelling import MOMENT, QUANTITY, is_gap, key, listed, quoted, words
from perceptc.data.table import Table
from perceptc.data.values import values_of
from perceptc.errors import InputError
from perceptc.model.features import Category
from perceptc.model.limits import MAX_FEATURES

MAX_VALUES = 64
"""The most values that a text column may have and still become features."""
Kind = Literal["numbers", "categories", "empty", "dates or times", "free text", "an identifier"]
_READING = re.compile(rf"[<>~]?{QUANTITY.pattern}|.*[\s:=>\](]-?\d+\.\d+\)?")
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks"}
_ALIKE = "one text throughout"
_ONE_HOT = "one-hot partners of the label; to learn them all, merge them into one column"


class Columns:
    """The columns of a training table that no option gave a part. `kept` ones are to be used."""

    def __init__(self, table: Table, spare: list[int], kept: set[int]) -> None:
        self._table, self._kept = table, kept
        self._kinds = {column: kind_of(table, column) for column in spare}
        self.reasons = {
            column: None
            if column in kept and kind != "empty"
            else why_left_out(table, column, kind)
            for column, kind in self._kinds.items()
        }
        """Why each column is no feature, or None."""

    def settle(self, label: int | None) -> None:
        """Set the label's column apart, and skip the rows in which a feature is damaged."""
        table = self._table
        self.reasons = {column: why for column, why in self.reasons.items() if column != label}
        if list(self.reasons.values()) == [COUNTER]:  # Alone, it is a sweep of the one reading.
            self.reasons = dict.fromkeys(self.reasons)
        for column in self._chosen():
            if self._kinds[column] == "numbers" and table.wordy[column]:
                table.skip_texts(column)
                infinite = np.flatnonzero(np.isinf(table.cells[:, column]))
                table.skip(infinite, f"with infinity in {quoted(table.names[column])}", column)

    def features(self, label: int | None, y: NDArray[np.intp]) -> list[tuple[int, Category | None]]:
        """Each feature's column, and the text that it marks if it is an indicator."""
        features: list[tuple[int, Category | None]] = []
        partners = [] if label is None else self._one_hot_with(label)
        for column in self._chosen():
            if label is not None and column not in self._kept and self._restates(column, label, y):
                self.reasons[column] = "the label in another form"
            elif column in partners and column not in self._kept:
                self.reasons[column] = _ONE_HOT
            elif self._kinds[column] == "numbers":
                features.append((column, None))
            elif categories := categories_of(self._table, column):
                features += [(column, category) for category in categories]
            else:
                self.reasons[column] = _ALIKE
        self._report(len(features))
        return features

    def _chosen(self) -> list[int]:
        return [column for column, reason in self.reasons.items() if not reason]

    def _restates(self, column: int, label: int, y: NDArray[np.intp]) -> bool:
        """Whether a column is named after the label, like `state_id`, and matches it one to one."""
        table = self._table
        ours, theirs = (set(words(table.names[at])) for at in (column, label))
        akin = table.named and (ours < theirs or theirs < ours or ours & {*LABEL_NAMES})
        if not akin or table.is_varied(column):
            return False
        index, y = values_of(table, column).index[table.used], y[table.used]
        pairs = np.unique(index * (y.max() + 1) + y)
        return len(pairs) == len(np.unique(index)) == len(np.unique(y))

    def _one_hot_with(self, label: int) -> list[int]:
        """The columns just before the label, if they and it hold exactly one 1 in every row."""
        table, chosen = self._table, self._chosen()
        if len(table.cells) < 20:
            return []
        total = np.zeros(np.count_nonzero(table.used), np.float32)
        for column in range(label, -1, -1):
            if column != label and column not in chosen:
                break
            cells = table.cells[table.used, column]
            total += cells
            if not ((cells == 0) | (total == 1)).all():
                break
            if total.all():  # One column that is the label's opposite may well be a switch.
                return list(range(column, label)) if label - column > 1 else []
        return []

    def _report(self, n_features: int) -> None:
        """Note what was left out and why, and stop unless the features that remain will do."""
        table = self._table
        for reason in filter(None, dict.fromkeys(self.reasons.values())):
            shown = [quoted(table.names[at]) for at, why in self.reasons.items() if why == reason]
            final = reason in ("empty", "dates or times", "free text", _ALIKE)
            undo = "" if final else " (--keep overrules this)"
            table.notes.append(f"Left out {listed(shown)}: {reason}{undo}.")
        if not n_features:
            raise InputError(
                " ".join([f"{table.source} has no column to use as a feature.", *table.notes])
                + " Check the --delimiter and the --label."
            )
        if n_features > MAX_FEATURES:
            raise InputError(
                f"{table.source} has {n_features:,} features, and the limit is {MAX_FEATURES}. "
                "Leave some out."
            )


def kind_of(table: Table, column: int) -> Kind:
    """What a column holds, going by most of its cells."""
    cells = table.cells[:, column]
    if not table.wordy[column]:
        return "empty" if np.isnan(cells[:100]).all() and np.isnan(cells).all() else "numbers"
    plain, vocabulary = ~np.isnan(cells), table.vocabulary
    n_numbers, texts = int(np.count_nonzero(plain)), Counter[str]()
    found, counts = np.unique(table.bits(column)[~plain], return_counts=True)
    for bits, count in zip(found.tolist(), counts.tolist(), strict=True):
        if bits in vocabulary.numbers:
            n_numbers += count
        elif bits != UNLISTED and not is_gap(vocabulary.spell(bits)):
            texts[vocabulary.spell(bits)] = count
    n_texts = texts.total()
    filled = n_numbers + n_texts
    if not texts:
        return "numbers" if n_numbers else "empty"
    if 2 * sum(texts[text] for text in texts if MOMENT.search(text)) > filled:
        return "dates or times"
    if n_texts > n_numbers and names_identifier(table.names[column]):
        return "an identifier"
    if n_texts > n_numbers or n_texts >= max(5, filled / 10):
        levels = len(np.unique_counts(cells[plain]).values)
        size = levels + len({*map(key, texts)})
        if levels <= min(10, n_numbers / 2) and size <= min(MAX_VALUES, max(2, filled / 2)):
            return "categories"
        if levels > size / 2:
            return "numbers"
    quantities = sum(texts[text] for text in texts if _READING.fullmatch(text))
    return "numbers" if 3 * (n_numbers + quantities) >= filled else "free text"


def why_left_out(table: Table, column: int, kind: Kind) -> str | None:
    """Say what a column is, if it is not fit to be a feature."""
    if kind == "numbers":
        return why_not_a_reading(table, column)
    if kind == "categories":
        return "remarks" if key(table.names[column]) in REMARKS else None
    return kind
