"""Turns a trained model into the constants of one device format."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from perceptc.errors import InputError
from perceptc.model.device import DeviceLayer, DeviceModel
from perceptc.model.features import Scale
from perceptc.model.fixed import round_model
from perceptc.model.formats import FORMATS, Format
from perceptc.model.trained import Model

LEAST_AGREEMENT = 0.97
_FAR_FROM_ZERO = 256  # A mean of this many deviations would cost float32 a third of its bits.
_SMALLEST_BIAS = 2.0**-60


def quantise(model: Model, format: Format = "int16", force: bool = False) -> DeviceModel:
    """Round `model` to `format`. Unless forced, refuse a format that changes too many answers."""
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    if not force:
        _check_agreement(model, format)
    used = tuple(np.flatnonzero(model.used).tolist()) or (0,)  # C has no empty arrays.
    if format == "float32":
        centres, layers = _round_to_float32(model, used)
        return DeviceModel(model, format, used, layers, (), centres, _int_type(model, ()))
    scales, layers = round_model(model, used, bits=8 if format == "int8" else 16)
    return DeviceModel(model, format, used, layers, scales, {}, _int_type(model, scales))


def _check_agreement(model: Model, format: Format) -> None:
    agreement = model.agreement.get(format, 1.0)
    if agreement >= LEAST_AGREEMENT:
        return
    better = [each for each in FORMATS if model.agreement.get(each, 0) >= LEAST_AGREEMENT]
    remedy = (
        f"Use --format {better[0]} ({model.agreement[better[0]]:.1%})"
        if better
        else "No format does well: look for extreme readings in the data and train again"
    )
    raise InputError(
        f"{format} picks the trained model's class on only {agreement:.1%} of its training rows. "
        f"{remedy}, or insist with --force."
    )


def _int_type(model: Model, scales: Sequence[Scale]) -> Literal["int16", "int32"] | None:
    """The integer entry's type. It exists where floats hold all counts that do not saturate."""
    if not all(feature.whole for feature in model.features):
        return None
    low = min(feature.low for feature in model.features)
    high = max(feature.high for feature in model.features)
    if low >= -(2**15) and high < 2**15:
        return "int16"
    bounds = (low, high, *(bound for scale in scales for bound in scale.bounds))
    return "int32" if max(map(abs, bounds)) < 2**24 else None


def _round_to_float32(
    model: Model, used: Sequence[int]
) -> tuple[dict[int, float], tuple[DeviceLayer, ...]]:
    features = {j: model.features[j] for j in used}
    layers = []
    with np.errstate(over="ignore", invalid="ignore"):
        centres = {
            j: float(np.float32(feature.mean))
            for j, feature in features.items()
            if abs(feature.mean) > _FAR_FROM_ZERO * feature.spread
        }
        for layer in model.layers:
            first = layer is model.layers[0]
            weights = (layer.weights[:, used] if first else layer.weights).astype(np.float32)
            weights[np.abs(weights) < np.finfo(np.float32).tiny] = 0
            bias = layer.bias
            if first:
                means = np.array([f.mean - centres.get(j, 0) for j, f in features.items()])
                bias = bias - (weights * means).sum(axis=1)
            # Added last, a bias that is not 0 absorbs the subnormal terms that some FPUs flush.
            bias = np.where(np.abs(bias) < _SMALLEST_BIAS, -_SMALLEST_BIAS, bias)
            layers.append(DeviceLayer(weights, bias.astype(np.float32)))
    if not all(np.isfinite(k.weights).all() and np.isfinite(k.bias).all() for k in layers):
        raise InputError("This model's weights do not fit float32. Rescale the readings.")
    return centres, tuple(layers)
