"""Turns a table's columns into features: numbers as they are, and texts as indicators."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import UNLISTED
from perceptc.data.clocks import names_identifier, why_not_a_reading
from perceptc.data.spelling import MOMENT, QUANTITY, is_gap, key, listed, quoted
from perceptc.data.table import Table
from perceptc.data.values import indices_in, values_of
from perceptc.model.features import Category

MAX_VALUES = 64
"""The most values that a text column may have and still become features."""
Kind = Literal["numbers", "categories", "empty", "dates or times", "free text", "an identifier"]
_READING = re.compile(rf"[$€£<>~]?{QUANTITY.pattern}|.*[\s:=>\]]-?\d+\.\d+")
_BLOCK = 1 << 16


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
    return None if kind == "categories" else kind


def categories_of(table: Table, column: int) -> list[Category]:
    """An indicator for each value of a text column. Two values need only one."""
    table.as_numbers(column)
    found = values_of(table, column)
    values = tuple(found.texts)
    if len(values) == 1 and 5 <= found.counts[0] <= np.count_nonzero(table.used) - 5:
        values = ("", *values)  # A mark, or nothing.
    wanted = values if len(values) > 2 else values[1:]
    return [Category(table.names[column], value, values) for value in wanted]


def into_matrix(
    table: Table, columns: Sequence[int | None], categories: Sequence[Category | None]
) -> NDArray[np.float32]:
    """The used rows of the features. Each comes from one of `columns`, or is all zeros.

    This spends the table: where they fit, the features are written over its cells.
    """
    features = list(zip(columns, categories, strict=True))
    texts = {column: c.values for column, c in features if c and column is not None}
    indices = {column: _category_indices(table, column, texts[column]) for column in texts}
    rows, width = int(np.count_nonzero(table.used)), len(columns)
    fits = width <= len(table.names) <= 2 * width
    store = table.cells.reshape(-1) if fits else np.empty(rows * width, np.float32)
    X = store[: rows * width].reshape(rows, width)
    sources = np.array([column or 0 for column in columns], np.intp)
    done, step = 0, max(1, _BLOCK // len(table.names))
    for start in range(0, len(table.cells), step):
        block, used = table.cells[start : start + step], table.used[start : start + step]
        block = (block if used.all() else block[used]).take(sources, axis=1, mode="clip")
        X[done : done + len(block)] = block
        done += len(block)
    for at, (column, category) in enumerate(features):
        if column is None:
            X[:, at] = 0
        elif category:
            index = indices[column]
            X[:, at] = np.where(index < 0, np.nan, index == category.values.index(category.value))
    return X


def _category_indices(table: Table, column: int, known: tuple[str, ...]) -> NDArray[np.int32]:
    table.as_numbers(column)
    found = values_of(table, column)
    indices = indices_in(known, [*found.texts, ""])
    if strangers := [
        quoted(t) for t, index in zip(found.texts, indices, strict=False) if index < 0
    ]:
        table.notes.append(
            f"Column {quoted(table.names[column])} never held {listed(strangers, 5)} in training, "
            "so that counts as a gap."
        )
    return np.array(indices, np.int32)[found.index[table.used]]
