"""The last stage: gives each column of a table its part, to train a model or to run one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.data.cells import UNLISTED
from perceptc.data.columns import Columns
from perceptc.data.dataset import Dataset
from perceptc.data.features import into_matrix
from perceptc.data.labels import Labels, find_label, model_labels, training_labels
from perceptc.data.load import Loader, Progress
from perceptc.data.matching import Wanted, match
from perceptc.data.options import ColumnRef, Options
from perceptc.data.source import is_bundled
from perceptc.data.spelling import listed, quoted
from perceptc.data.table import Table, column_names, locate
from perceptc.data.values import values_of
from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.trained import Model

Sources = StrPath | Sequence[StrPath]
"""Files, `-` for standard input, or the name of a bundled set."""
RECORDING = "recording"
"""The column that numbers the takes in a captured file."""


def read_training(
    sources: Sources,
    label: ColumnRef | None = None,
    drop: Sequence[ColumnRef] = (),
    *,
    progress: Progress | None = None,
    **more: Any,
) -> Dataset:
    """Read labelled data, and choose its features. `more` are the other fields of `Options`."""
    options = Options(label, drop, **more)
    table = Loader(options, progress=progress).load(_paths(sources))
    given, spare = _given(table, options)
    columns = Columns(table, spare, {table.find(ref, "--keep") for ref in options.keep})
    target = given.get("label")
    if target is None and not options.file_labels:
        target = find_label(table, columns.reasons)
    columns.settle(target)
    table.check()
    labels = training_labels(table, target)
    features = columns.features(target, labels[1])
    wanted = Wanted(
        tuple(column_names([table.names[at] + (f"={c.value}" if c else "") for at, c in features])),
        tuple(category for _, category in features),
        labels[0],
        None if target is None else table.names[target],
        table.named,
    )
    return _dataset(table, wanted, [column for column, _ in features], labels, given)


def read_for(
    model: Model | Wanted,
    sources: Sources,
    labelled: bool = False,
    *,
    aligned: bool = False,
    progress: Progress | None = None,
    **more: Any,
) -> Dataset:
    """Read a model's features and, if `labelled`, each row's index among its classes.

    With `aligned`, which is for unlabelled reading, a damaged row keeps its place as infinities.
    """
    wanted = model if isinstance(model, Wanted) else _wanted(model)
    options = Options(**more)
    exact = [wanted.label_column, wanted.group_column]
    table = Loader(options, wanted.sources, exact, progress).load(_paths(sources))
    if options.group is None and locate(wanted.group_column or "", table.names) is not None:
        options.group = wanted.group_column
    given, spare = _given(table, options)
    columns, target = match(table, wanted, spare, given.get("label"))
    for column, category in zip(columns, wanted.categories, strict=True):
        if column is not None and category is None:
            table.skip_texts(column)
    table.check()
    labels = None
    if labelled:
        labels = model_labels(table, None if options.file_labels else target, wanted.classes)
    if target is not None:
        given["label"] = target
    dataset = _dataset(table, wanted, columns, labels, given)
    if not aligned or (places := table.places()).all():
        return dataset
    X = np.full((len(places), len(columns)), np.inf, np.float32)
    X[places] = dataset.X
    return replace(dataset, X=X, starts=np.flatnonzero(places)[dataset.starts], groups=None)


def _paths(sources: Sources) -> list[str]:
    return [
        os.fspath(s) for s in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]


def _wanted(model: Model) -> Wanted:
    names = tuple(feature.name for feature in model.inputs)
    categories = tuple(feature.category for feature in model.inputs)
    group = model.window.group_column if model.window else None
    return Wanted(
        names, categories, model.classes, model.frontend.label_column, model.frontend.named, group
    )


def _given(table: Table, options: Options) -> tuple[dict[str, int], list[int]]:
    """The columns to which the user gave a part, and those that are neither these nor dropped."""
    refs = {"label": options.label, "group": options.group, "weight": options.weight}
    given = {part: table.find(ref, f"--{part}") for part, ref in refs.items() if ref is not None}
    dropped = {table.find(ref, "--drop") for ref in options.drop}
    if given.get("label") in dropped:
        raise InputError("--label and --drop name the same column. Leave out one of them.")
    if dropped:
        names = [quoted(table.names[column]) for column in sorted(dropped)]
        table.notes.append(f"Left out {listed(names)}, as asked.")
    if "weight" in given:
        table.skip_texts(given["weight"])
        table.skip(np.flatnonzero(np.isnan(table.cells[:, given["weight"]])), "without a weight")
    return given, sorted(set(range(len(table.names))) - dropped - set(given.values()))


def _dataset(
    table: Table,
    wanted: Wanted,
    columns: Sequence[int | None],
    labels: Labels | None,
    given: dict[str, int],
) -> Dataset:
    table.check()
    used, group = table.used, given.get("group")
    y = None if labels is None else labels[1][used]
    if group is not None and (table.bits(group) == UNLISTED).any():
        raise InputError(f"--group: {quoted(table.names[group])} has too many different values.")

    def numbered(column: int | None) -> NDArray[np.intp] | None:
        if column is None:
            return None
        index = values_of(table, column).index[used]
        return index - int(index.min())  # Gaps, which are -1, make a value of their own.

    breaks, groups = table.breaks(), numbered(group)
    classes = numbered(given.get("label")) if y is None else y
    for marks in (classes, groups, numbered(locate(RECORDING, table.names))):
        if marks is not None:
            breaks[1:] |= marks[1:] != marks[:-1]
    weights = table.cells[used, given["weight"]].astype(np.float64) if "weight" in given else None
    source = table.files[0].source
    return Dataset(
        X=into_matrix(table, columns, wanted.categories),
        y=y,
        classes=wanted.classes,
        names=wanted.names,
        categories=wanted.categories,
        label_column=wanted.label_column,
        named=wanted.named,
        notes=(*table.notes, *(note for file in table.files for note in file.notes())),
        bundled=source if len(table.files) == 1 and is_bundled(source) else None,
        starts=np.flatnonzero(breaks),
        groups=groups,
        group_column=None if group is None else table.names[group],
        weights=weights,
    )
