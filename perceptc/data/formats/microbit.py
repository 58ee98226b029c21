"""The data samples of micro:bit CreateAI: a list of actions, each with its recordings."""

import json

import msgspec
import numpy as np

from perceptc.data.formats.arrays import from_signals
from perceptc.data.formats.opened import OpenFile
from perceptc.data.table import Table
from perceptc.errors import InputError


class _Recording(msgspec.Struct):
    data: dict[str, list[float | None]]


class _Action(msgspec.Struct):
    name: str
    recordings: list[_Recording]


def read(file: OpenFile) -> Table:
    document = json.load(file.content())
    if isinstance(document, dict):  # A project's dataset.json wraps the list.
        document = document.get("data", [document])
    actions = msgspec.convert(document, list[_Action], strict=False)
    takes = [(action.name, each.data) for action in actions for each in action.recordings]
    names = sorted(takes[0][1]) if takes else []
    if any({*data} != {*names} or len({*map(len, data.values())}) != 1 for _, data in takes):
        raise InputError(f"The axes of a recording in {file.source.name} differ in name or length.")
    samples = [np.array([data[name] for name in names], float).T for _, data in takes]
    table = from_signals(file, names, np.concatenate(samples or [np.empty((0, 0))]))
    take = np.repeat(np.arange(len(takes)), [len(each) for each in samples])
    table.lines += 2 * take  # As if blank lines stood between the recordings.
    table.files[0].labels = [takes[index][0] for index in take.tolist()]
    return table
