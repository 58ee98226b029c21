"""Finds each row's class: in a column, or in the name of its file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import GAP
from perceptc.data.clocks import names_bookkeeping
from perceptc.data.columns import REMARKS, kind_of
from perceptc.data.header import LABEL_NAMES
from perceptc.data.spelling import MOMENT, QUANTITY, is_gap, key, listed, quoted, words
from perceptc.data.table import Table, position_of
from perceptc.data.values import Values, identity, indices_in, values_of
from perceptc.errors import InputError
from perceptc.model.heads import Label
from perceptc.model.limits import MAX_CLASSES

Labels = tuple[tuple[Label, ...], NDArray[np.intp]]
"""The classes, and the index among them of every row of the table."""
_LIKELY = {"activity", "gesture", "species", "category", "diagnosis", "outcome", "y"}


def find_label(table: Table, reasons: Mapping[int, str | None]) -> int | None:
    """Choose the label among columns, each with the reason, if any, that it is no feature.

    None means that each file is a class.
    """
    names, several = table.names, len(table.files) > 1
    by_name = {key(names[column]): column for column in reasons}
    named = [by_name[name] for name in LABEL_NAMES if name in by_name]
    last = next((c for c in reversed(list(reasons)) if not _is_aside(table, c, reasons[c])), None)
    if last in named or "label" in by_name:
        return last if last in named else named[0]
    texts = [c for c, reason in reasons.items() if not reason and _is_text(table, c)]
    for column in named if last is None else [*named, last]:
        doubted = several or (texts and column not in named)
        if _holds_classes(table, column) and not (doubted and _could_be_a_reading(table, column)):
            return column
    if len(likely := [column for column in texts if key(names[column]) in _LIKELY]) == 1:
        return likely[0]
    if several:
        return None
    if last is None:
        raise InputError(
            f"{table.source} has no column that could be the label. "
            "Check the --delimiter, or give --label."
        )
    if len(texts) == 1 and not any(c < texts[0] and not reasons[c] for c in reasons):
        return texts[0]
    hint = f" (perhaps {listed([quoted(names[c]) for c in texts], 3)})" if texts else ""
    raise InputError(
        f"The last column, {quoted(names[last])}, does not look like classes: it is a measurement, "
        f"or too few rows share a value. Name the label column with --label{hint}, "
        "or give one file for each class."
    )


def _is_aside(table: Table, column: int, reason: str | None) -> bool:
    """Whether a column is a clock, a remark or the like, which may stand after the label."""
    name = table.names[column]
    unheaded = table.named and position_of(name) is not None
    if key(name) in REMARKS or (unheaded and np.mean(table.bits(column) == GAP) > 0.5):
        return True
    if not reason or (reason == "empty" and len(table.files) == 1):
        return False
    return names_bookkeeping(name) or not _holds_classes(table, column)


def _is_text(table: Table, column: int) -> bool:
    return kind_of(table, column) in ("categories", "free text")


def _holds_classes(table: Table, column: int) -> bool:
    if table.is_varied(column):
        return 2 * len(table.distinct(column)[0]) < len(table.cells) and _is_text(table, column)
    values = values_of(table, column)
    numbers, size, rows = values.numbers, len(values.texts), sum(values.counts)
    if (
        not size
        or size > max(rows / 2, 4)
        or sum(map(bool, map(MOMENT.search, values.texts))) > size / 2
    ):
        return False
    if 2 * len(numbers) <= size:
        return size <= 12 or not all(map(QUANTITY.fullmatch, values.texts)) or size < rows / 10
    even = 3 * min(values.counts[: len(numbers)]) >= rows / size
    if not all(number.is_integer() for number in numbers):
        return size <= 12 and even and rows >= 3 * size
    from_the_start = numbers[0] in (0, 1) and numbers[-1] <= 1.25 * size
    return size <= 12 or (size <= 32 and (even or from_the_start)) or (even and from_the_start)


def _could_be_a_reading(table: Table, column: int) -> bool:
    """Where a text or the files may be the classes, a quiet sensor must not pass for them."""
    values = values_of(table, column)
    numbers = values.numbers
    if len(table.files) == 1:
        return len(numbers) == len(values.texts) and numbers[0] > 10
    if len(values.texts) < 2:
        return True
    per_file = len(set((values.index * len(table.files) + table.file_of()).tolist()))
    if len(numbers) < len(values.texts) / 2 or per_file == len(table.files):
        return False
    axis = re.fullmatch(r"(?:.*[\W_]|[agmw]|acc|accel|gyro?|mag)?z", key(table.names[column]))
    small = all(
        number.is_integer() and -1 <= number <= 1.25 * len(numbers) + 10 for number in numbers
    )
    return bool(axis) or not small


def training_labels(table: Table, column: int | None) -> Labels:
    """Learn the classes from a column, or if it is None from the names of the files."""
    classes, y = _file_classes(table) if column is None else _column_classes(table, column)
    if len(classes) < 2:
        where = "The file names give"
        if column is not None:
            where = f"Column {quoted(table.names[column])} holds"
        held = f"only one class, {quoted(classes[0])}" if classes else "no class"
        raise InputError(
            f"{where} {held}, and training needs at least two. Add rows or files of another "
            "class, or name the label column with --label."
        )
    return classes, y


def model_labels(table: Table, column: int | None, classes: tuple[Label, ...]) -> Labels:
    """Find each row's label, from a column or else its file's name, among a model's classes."""
    known = [str(label) for label in classes]
    if column is None:
        namings = _namings(table)
        texts = next((n for n in namings if -1 not in indices_in(known, n)), namings[1])
        index, where = table.file_of(), "the file name, as there is no label column"
    else:
        values = _labelled(table, column, known)
        texts, index, where = values.texts, values.index, f"column {quoted(table.names[column])}"
    indices = indices_in(known, texts)
    if strangers := [quoted(t) for t, at in zip(texts, indices, strict=True) if at < 0]:
        raise InputError(
            f"The model has no class {listed(strangers, 5)}, found in {where}. Its classes are "
            f"{listed(list(map(quoted, known)))}. Name the label column with --label, "
            "or train on this data too."
        )
    return classes, np.array([*indices, -1], np.intp)[index]


def _labelled(table: Table, column: int, texts: Sequence[str] = ()) -> Values:
    """Skip the rows without a label, and gather the rest. `texts` are a model's classes."""
    if table.is_varied(column):
        raise _too_many(quoted(table.names[column]))
    values = values_of(table, column, texts)
    numeric = sum(not isinstance(identity(text), str) for text in texts or values.texts)
    others = [index for index, text in enumerate(values.texts) if isinstance(identity(text), str)]
    gaps = [index for index in others if is_gap(values.texts[index])]
    stray = [index for index in others if values.counts[index] == 1 and index not in gaps]
    if numeric < 2 or len(gaps + stray) < len(others) or numeric < len(texts):
        gaps, stray = [], []
    table.skip(np.flatnonzero(np.isin(values.index, [-1, *gaps])), "without a label")
    if len(table.cells) > 20 * len(stray):
        table.skip(np.flatnonzero(np.isin(values.index, stray)), "with text for a label", column)
    skipped = sum(values.counts) > np.count_nonzero(table.used)
    return values_of(table, column, texts) if skipped else values


def _column_classes(table: Table, column: int) -> Labels:
    name, values = quoted(table.names[column]), _labelled(table, column)
    if len(values.texts) > MAX_CLASSES:
        raise _too_many(name)
    if len(values.texts) > max(30, 0.8 * sum(values.counts)):
        raise InputError(
            f"Nearly every row has a value of its own in {name}, so it holds measurements "
            "and not classes. Name the label column with --label."
        )
    _remark(table, values)
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in values.texts)
    return tuple(map(int, values.texts) if whole else values.texts), values.index


def _too_many(name: str) -> InputError:
    return InputError(
        f"Column {name} has more than {MAX_CLASSES} different values, the limit on classes. "
        "Name the label column with --label."
    )


def _remark(table: Table, values: Values) -> None:
    if values.merged:
        pairs = [f"{quoted(rare)} as {quoted(usual)}" for rare, usual in values.merged]
        table.notes.append(f"Read the label {listed(pairs)}.")
    lone = [quoted(t) for t, count in zip(values.texts, values.counts, strict=True) if count == 1]
    if lone and sum(values.counts) > 10 * len(values.texts):
        table.notes.append(f"Only one row has the label {listed(lone)}. Is it mistyped?")


def _file_classes(table: Table) -> Labels:
    namings = _namings(table)
    names = next((n for n in namings if all(n) and len(set(map(key, n))) > 1), namings[1])
    classes = sorted({key(name): name for name in reversed(names)}.values())
    if len(classes) > MAX_CLASSES:
        raise InputError(f"There are more than {MAX_CLASSES} files, the limit on classes.")
    return tuple(classes), np.array(indices_in(classes, names), np.intp)[table.file_of()]


def _namings(table: Table) -> list[list[str]]:
    """Ways to name the files' classes, best first: `walk_2.csv`, `walk.csv`, `walk/2.csv`."""
    # A name that the locale could not decode holds surrogates, which no file can.
    raw = [str(Path(f.source).absolute()).encode(errors="surrogateescape") for f in table.files]
    paths = [Path(path.decode(errors="backslashreplace")) for path in raw]
    stems = [Path(re.sub(r"(?i)\.gz$", "", path.name)).stem for path in paths]
    folders = [path.parent.name for path in paths]
    takes = [re.fullmatch(r"(.*?)[\W_]*\d[\W\d_]*", stem) for stem in stems]
    bare = [take[1] if take else "" for take in takes]
    grouped = len(set(bare)) < len(set(stems)) or len(stems) == 1
    numbered = not any(map(words, stems)) and len(set(folders)) > 1
    return [bare if grouped else [""] * len(stems), folders if numbered else stems, folders, bare]
