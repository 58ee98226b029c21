"""The host reference: a chip's arithmetic, step for step, in numpy.

It shares nothing with the generated C but the constants, because their agreement is the check.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.model.device import DeviceModel
from perceptc.model.features import Scale
from perceptc.model.trained import Result

_BLOCK = 1 << 17  # Values in flight at once, which keeps a large table in the cache.
_Scored = tuple[NDArray[Any], NDArray[Any]]  # Scores, and which rows have them.


def run(device: DeviceModel, X: ArrayLike) -> Result:
    """What `NAME_scores` gives for each row of features, which are taken as float32."""
    rows = device.model.table(X)
    scores = np.empty((len(rows), device.model.n_scores), np.int32 if device.fixed else np.float32)
    valid = np.empty(len(rows), bool)
    step = max(256, _BLOCK // max(max(layer.weights.shape) for layer in device.layers))
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            readings = _prepared(device, rows[block])
            scores[block], valid[block] = (_fixed if device.fixed else _float32)(device, readings)
    return device.model.result(scores, valid)


def run_int(device: DeviceModel, X: ArrayLike) -> Result:
    """What `NAME_scores_int` gives: the same as for those whole numbers as floats."""
    if device.int_type is None:
        raise InputError("This model has no integer entry: not all its features are whole numbers.")
    return run(device, X)


def in_range(device: DeviceModel, X: ArrayLike) -> NDArray[np.bool_]:
    """What `NAME_in_range` gives for each row."""
    with np.errstate(all="ignore"):
        readings = _prepared(device, device.model.table(X))
        if not device.fixed:
            return np.asarray(np.isfinite(readings).all(axis=1))
        steps = _steps(device.scales, readings)
    return np.asarray(((steps >= 0) & (steps <= device.layers[0].top)).all(axis=1))


def integers(scales: Sequence[Scale], readings: NDArray[np.float32]) -> NDArray[np.float64]:
    """Convert one column of readings per scale. The whole numbers come back as doubles."""
    return np.clip(_steps(scales, readings), 0, [scale.top for scale in scales])


def _steps(scales: Sequence[Scale], readings: NDArray[np.float32]) -> NDArray[np.float64]:
    factors = np.array([2.0**scale.shift for scale in scales])
    return np.asarray(np.trunc(readings * factors) - [scale.offset for scale in scales])


def _prepared(device: DeviceModel, rows: NDArray[Any]) -> NDArray[np.float32]:
    """The used readings, with gaps filled and centres taken off."""
    readings = rows.astype(np.float32)
    for position, fill in device.fills.items():
        readings[np.isnan(readings[:, position]), position] = fill
    for position, centre in device.centres.items():
        readings[:, position] -= np.float32(centre)
    return readings[:, device.used]


def _fixed(device: DeviceModel, readings: NDArray[np.float32]) -> _Scored:
    """Doubles hold every product and sum here exactly, so the order of additions is free."""
    valid = np.asarray(np.isfinite(readings).all(axis=1))
    readings[~valid] = 0
    values = integers(device.scales, readings)
    for layer, following in zip(device.layers, (*device.layers[1:], None), strict=True):
        values = values @ layer.weights.T.astype(np.float64) + layer.bias
        if following:
            values = np.clip(np.floor(values / 2**layer.shift), 0, following.top)
    return values, valid


def _float32(device: DeviceModel, readings: NDArray[np.float32]) -> _Scored:
    """Each product and each sum is rounded. Terms are added in order, and the bias last."""
    valid = np.ones(len(readings), bool)
    values = np.ascontiguousarray(readings.T)
    for layer in device.layers:
        sums = np.zeros((len(layer.bias), len(readings)), np.float32)
        for column, value in zip(layer.weights.T, values, strict=True):
            sums += column[:, None] * value
        sums += layer.bias[:, None]
        valid &= np.isfinite(sums).all(axis=0)
        values = np.maximum(sums, np.float32(0))
    return sums.T, valid
