"""Finds the column that holds the label. Where there are two plausible ones, it asks."""

import re

import numpy as np

from perceptc.data.cells import MISSING
from perceptc.data.infer import names
from perceptc.data.infer.columns import Columns, matches, type_of
from perceptc.data.infer.file_names import names_give_classes, names_say_nothing
from perceptc.data.infer.values import values_of
from perceptc.data.spelling import MOMENT, QUANTITY, key, quoted, shown
from perceptc.data.table import Table, position_of
from perceptc.errors import InputError, option

_FLAGS = ["0 1", "-1 1", "false true", "f t", "no yes", "n y", "off on"]
_Z_AXIS = re.compile(r"(?:.*[\W_]|[agmw]|acc|accel|gyro?|mag)?z")
_FEW = 12  # So few different numbers may be codes, however they are spread.


def find_label(table: Table, columns: Columns) -> int | None:
    """Choose the column of classes. None means that the names of the files give them."""
    last = last_column(table, columns)
    named = [c for c in columns.reasons if key(table.names[c]) in names.LABEL_NAMES]
    if label := [c for c in named if key(table.names[c]).startswith("label")]:
        return label[-1]
    sure = [c for c in named if holds_classes(table, c) or (c == last and _is_class(table, c))]
    last_holds = last is not None and holds_classes(table, last)
    if sure:
        rivals = [last] if last is not None and last_holds and _is_named(table, last) else []
        return _only(table, sorted({*sure, *rivals}))
    if named and not last_holds:
        raise not_classes(table, named[-1])
    others = [c for c in columns.chosen if c != last and c not in columns.kept]
    if len(table.files) > 1 and not (last_holds and last is not None and _is_plain(table, last)):
        return _among_files(table, others, last if last_holds else None)
    if last is None:
        raise InputError(
            f"{table.source} has no column that could be the label. "
            "Check the `delimiter`, or give `label`."
        )
    if last_holds:
        return _only(table, [*_rivals(table, columns, others, last), last])
    texts = [c for c in others if is_text(table, c)]
    likely = [c for c in texts if _is_named(table, c) or key(table.names[c]) == "y"]
    if len(likely) == 1 or texts == columns.chosen[:1] != []:
        return (likely or texts)[0]
    raise not_classes(
        table, last, texts + [c for c in others if _is_named(table, c) and c not in texts]
    )


def last_column(table: Table, columns: Columns) -> int | None:
    """The last column, not counting clocks, remarks and the like, which may follow the label."""

    def is_aside(column: int, reason: str | None) -> bool:
        name = table.names[column]
        unheaded = table.named and position_of(name) is not None
        if key(name) in names.REMARKS or (
            unheaded and np.mean(table.bits(column) == MISSING) > 0.5
        ):
            return True
        if not reason or (reason == "empty" and len(table.files) == 1):
            return False
        return names.names_bookkeeping(name) or not holds_classes(table, column)

    return next((c for c, why in reversed(columns.reasons.items()) if not is_aside(c, why)), None)


def not_classes(table: Table, column: int, others: list[int] | None = None) -> InputError:
    """The error for a label that looks like a measurement."""
    name = table.names[column]
    if type_of(table, column) == "empty":
        return InputError(f"Column {quoted(name)} is empty. Fill it in, or name the `label`.")
    hint = f" (perhaps {shown([table.names[c] for c in others], 3)})" if others else ""
    return InputError(
        f"Column {quoted(name)} does not look like classes: it is a measurement, or too few rows "
        f"share a value. To estimate it as a number, give `task='regress'`. Or name the label "
        f"column with `label`{hint}, or give one file for each class."
    )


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
        return size <= _FEW or not all(map(QUANTITY.fullmatch, values.texts)) or size < rows / 10
    even = 3 * min(values.counts[: len(numbers)]) >= rows / size
    if not all(number.is_integer() for number in numbers):
        return size <= _FEW and even and rows >= 3 * size
    from_the_start = numbers[0] in (0, 1) and numbers[-1] <= 1.25 * size
    return size <= _FEW or (size <= 32 and (even or from_the_start)) or (even and from_the_start)


def is_text(table: Table, column: int) -> bool:
    return type_of(table, column) in ("categories", "free text")


def is_flag(table: Table, column: int) -> bool:
    """Whether a column holds just 0 and 1, or on and off, or the like."""
    few = table.variety(column) < 8 and not table.is_varied(column)
    return few and " ".join(sorted(map(key, values_of(table, column).texts))) in _FLAGS


def is_code(table: Table, column: int) -> bool:
    """Whether a column holds a few small whole numbers."""
    if table.variety(column) > 32 or not holds_classes(table, column):
        return False
    numbers = values_of(table, column).numbers
    return len(numbers) > 1 and all(
        n.is_integer() and -1 <= n <= len(numbers) + 10 for n in numbers
    )


def _is_named(table: Table, column: int | None) -> bool:
    return column is not None and names.suggests_label(table.names[column])


def _is_class(table: Table, column: int) -> bool:
    return key(table.names[column]).startswith("class")


def _rivals(table: Table, columns: Columns, others: list[int], last: int) -> list[int]:
    """The columns that may be the label as well as the last one may."""
    flag, named = is_flag(table, last), _is_named(table, last) or key(table.names[last]) == "y"
    in_words = is_text(table, last) and not flag
    rivals = columns.one_hot_with(last)
    if not (named and in_words):
        rivals += [c for c in others if _is_named(table, c) and _varies(table, c)]
    if not (named or in_words or table.nominal):
        rivals += [c for c in others if is_text(table, c) and not is_flag(table, c)]
    if flag and not named:  # Flags that all stand at the end may be several labels.
        flags = [c for c in others if is_flag(table, c)]
        rivals += flags if flags == others[len(others) - len(flags) :] != others else []
    y = values_of(table, last).index
    twins = [c for c in others if is_text(table, c) and not in_words and matches(table, c, y)]
    return sorted({*rivals, *twins})


def _varies(table: Table, column: int) -> bool:
    return table.variety(column) > 1 and holds_classes(table, column)


def _only(table: Table, candidates: list[int]) -> int:
    """The one candidate. Of a name and its code, which match one to one, that is the name."""
    if len(candidates) == 1:
        return candidates[0]
    texts = [c for c in candidates if is_text(table, c)]
    if len(candidates) == 2 and len(texts) == 1 and not table.is_varied(texts[0]):
        code = next(c for c in candidates if c not in texts)
        if matches(table, code, values_of(table, texts[0]).index):
            return texts[0]
    raise _ask(table, candidates, "")


def _is_plain(table: Table, last: int) -> bool:
    """Whether the last column of several files is the label, whatever the files are called."""
    if table.variety(last) < 2 or table.signals:
        return False
    values = values_of(table, last)
    per_file = len(np.unique_counts(values.index * len(table.files) + table.file_of()).values)
    named, in_words = _is_named(table, last), is_text(table, last) and not is_flag(table, last)
    if names_give_classes(table):
        sure = named and in_words
    else:
        sure = named or in_words or names_say_nothing(table)
    return (sure or per_file == len(table.files)) and not _Z_AXIS.fullmatch(key(table.names[last]))


def _among_files(table: Table, others: list[int], last: int | None) -> int | None:
    """Take the classes from the names of the files, unless a column may hold them too."""
    codes = [c for c in others if is_code(table, c)]
    coarse = len(codes) > max(2, len(others) / 2)  # Then they are readings, as pixels are.
    candidates = [
        c
        for c in others
        if (is_text(table, c) or _is_named(table, c) or (c in codes and not coarse))
        and _varies(table, c)
        and (_is_named(table, c) or not (is_flag(table, c) and names_give_classes(table)))
    ]
    if last is not None and _varies(table, last) and not _Z_AXIS.fullmatch(key(table.names[last])):
        candidates += [last] * all(map(float.is_integer, values_of(table, last).numbers))
    if candidates and not table.signals:
        raise _ask(table, candidates, ", or the names of the files with `file_labels=True`")
    return None


def _ask(table: Table, candidates: list[int], or_else: str) -> InputError:
    shown_names = [table.names[column] for column in candidates]
    rest = " Leave out a second label with `drop`." if len(candidates) > 1 else ""
    return InputError(
        f"The label may be {shown(shown_names, 8)}{' or the file name' if or_else else ''}: each "
        f"holds classes. Choose a column, as with {option('label', shown_names[0])}{or_else}.{rest}"
    )
