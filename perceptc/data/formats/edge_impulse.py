"""Edge Impulse's recordings, in JSON or CBOR."""

import json

import msgspec
import numpy as np

from perceptc.data.formats.arrays import from_signals
from perceptc.data.formats.opened import OpenFile
from perceptc.data.table import Table
from perceptc.errors import InputError


class _Sensor(msgspec.Struct):
    name: str
    units: str | None = None


class _Payload(msgspec.Struct):
    sensors: list[_Sensor]
    values: list[list[float | None] | float | None]
    interval_ms: float = 0


class _Recording(msgspec.Struct):
    payload: _Payload


def read(file: OpenFile) -> Table:
    content = file.content()
    if 0xA1 <= content.getbuffer()[0] <= 0xD9:
        import cbor2

        document = cbor2.load(content)
    else:
        document = json.load(content)
    payload = msgspec.convert(document, _Recording, strict=False).payload
    names = [sensor.name for sensor in payload.sensors]
    if any(
        len(row) != len(names) if isinstance(row, list) else len(names) != 1
        for row in payload.values
    ):
        raise InputError(f"Not every sample of {file.source.name} has {len(names)} readings.")
    table = from_signals(file, names, np.array(payload.values, float).reshape(-1, len(names)))
    table.units = [None if each.units in ("", "N/A") else each.units for each in payload.sensors]
    if 0 < payload.interval_ms < np.inf:
        table.files[0].rate = float(f"{1000 / payload.interval_ms:.6g}")
    return table
