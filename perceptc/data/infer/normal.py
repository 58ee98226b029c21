"""For anomaly detection: finds a label if there is one, and tells healthy rows from faulty ones."""

import numpy as np

from perceptc.data.infer import names
from perceptc.data.infer.answers import Answers, labels_of
from perceptc.data.infer.columns import Columns
from perceptc.data.infer.file_names import possible_classes
from perceptc.data.infer.label import holds_classes, is_code, is_flag, is_text, last_column
from perceptc.data.infer.values import indices_in
from perceptc.data.options import Options
from perceptc.data.spelling import key, quoted, shown, words
from perceptc.data.table import Table
from perceptc.errors import InputError, option

CLASSES = ("normal", "anomaly")
_HEALTHY = {"normal", "ok", "healthy", "good", "nominal", "inlier", "baseline", "pass"}
_FAULTY = {"anomaly", "anomalous", "abnormal", "outlier", "fault", "faulty", "failure", "fail"}
_FAULTY |= {"failed", "bad", "broken", "defect", "defective", "damaged", "alarm", "not", "nok"}


def find_state(table: Table, columns: Columns) -> int | None:
    """The column that says which rows are healthy, if there is one."""
    spare = [c for c in columns.reasons if c not in columns.kept and columns.types[c] != "empty"]
    named = [c for c in spare if names.suggests_label(table.names[c]) and holds_classes(table, c)]
    named += [
        c
        for c in spare
        if c not in named
        and columns.types[c] == "categories"
        and _tells_health(labels_in(table, c))
    ]
    last = last_column(table, columns)
    doubtful = last in spare and last is not None and last not in named
    if (
        doubtful
        and last is not None
        and (is_text(table, last) or is_flag(table, last) or _is_lone_code(table, spare, last))
    ):
        named.append(last)
    elif len(named) < 2:
        return next(iter(named), None)
    if sure := [c for c in named if key(table.names[c]) == "label"]:
        return sure[0]
    name = table.names[named[-1]]
    raise InputError(
        f"{shown([table.names[c] for c in named])} may say which rows are healthy. If so, name "
        f"it, as with {option('label', name)}. If it is measured, give {option('keep', name)}."
    )


def states(table: Table, column: int | None, options: Options) -> Answers:
    """Each row's index in `CLASSES`, or no answers if nothing says which rows are healthy."""
    normal = [str(label) for label in options.normal]
    if column is None:
        ways = possible_classes(table)
        telling = (
            way
            for way in ways
            if (max(indices_in(normal, way)) >= 0 if normal else _tells_health(way))
        )
        if (way := next(telling, None)) is None and not normal:
            return Answers()
        texts, index, name = way or ways[0], table.file_of(), ""
    else:
        values = labels_of(table, column)
        texts, index, name = values.texts, values.index, table.names[column]
    healthy = [at >= 0 for at in indices_in(normal, texts)] if normal else _healthy(texts, name)
    if healthy is None:
        where = f"column {quoted(name)}" if name else "the names of the files"
        raise InputError(
            f"The labels in {where} are {shown(sorted(set(texts)))}. Name each that is healthy, "
            f"as with {option('normal', texts[0])}."
        )
    return Answers(CLASSES, np.array([*(not each for each in healthy), -1], np.intp)[index])


def healthy_rows(table: Table, column: int | None, options: Options) -> Answers:
    """Leave out the rows that are labelled as faulty, so that training sees none."""
    alone = (
        column is not None
        and not options.normal
        and len(texts := labels_of(table, column).texts) == 1
    )
    if alone and _healthy(texts, table.names[column or 0]) is None:
        return Answers()  # One label throughout, which does not speak of a fault.
    y = states(table, column, options).y
    if y is not None and (count := np.count_nonzero(y[table.used] == 1)):
        table.used &= y == 0
        if not table.used.any():
            raise InputError("No row is labelled as healthy. Name the healthy label with `normal`.")
        table.notes.append(f"Left out {count:,} rows that are not labelled as healthy.")
    return Answers()


def labels_in(table: Table, column: int) -> list[str]:
    return [table.vocabulary.spell(bits) for bits in table.distinct(column)[0].tolist()]


def _is_lone_code(table: Table, spare: list[int], last: int) -> bool:
    """Among many columns of small whole numbers, the last is a reading like the others."""
    return is_code(table, last) and 2 * sum(is_code(table, c) for c in spare[:-1]) <= len(spare) - 1


def _tells_health(texts: list[str]) -> bool:
    return any({*words(text)} & (_HEALTHY | _FAULTY) for text in texts)


def _healthy(texts: list[str], name: str) -> list[bool] | None:
    """Which labels mean health, if their words or the column's name leave no doubt."""
    keys, title = [key(text) for text in texts], {*words(name)}
    if {*keys} <= {"0", "1", "false", "true", "no", "yes"}:
        raised = [each in ("1", "true", "yes") for each in keys]
        if title & _HEALTHY:
            return raised
        return [not each for each in raised] if title & (_FAULTY | {*names.LABEL_NAMES}) else None
    parts = [{*words(text)} for text in texts]
    healthy = [
        bool(each & _HEALTHY and not each & _FAULTY) or each == {"no", "fault"} for each in parts
    ]
    return healthy if any(healthy) or all(each & _FAULTY for each in parts) else None
