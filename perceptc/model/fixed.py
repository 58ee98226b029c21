"""Rounds a model to integers such that no input can overflow a 32-bit sum."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.model import scales as choose
from perceptc.model.device import DeviceLayer
from perceptc.model.features import Feature, Scale
from perceptc.model.trained import Layer, Model

Floats = NDArray[np.float64]
SUM_LIMIT = 2**31 - 1
_TINY = 1e-100  # The weights of a dead unit can decay below this, where reciprocals overflow.
_NEGLIGIBLE = 5e-4  # Rounding noise, as a share of the scores' spread, that changes no class.
_DROPPABLE = 5e-3  # The same share, for fractions that training never saw.


def round_model(
    model: Model, used: Sequence[int], bits: int
) -> tuple[tuple[Scale, ...], tuple[DeviceLayer, ...]]:
    """Return the scale of each used feature and the integer layers, for 8- or 16-bit weights."""
    features = [model.features[j] for j in used]
    layers = list(model.layers)
    if model.decision == "largest" and model.n_scores > 1:
        layers[-1] = _relative(layers[-1], bits)
    widths = np.ptp([choose.roomy_range(feature) for feature in features], axis=1)
    constant = np.array([feature.low == feature.high for feature in features])
    layers[0] = replace(layers[0], weights=_tamed(layers[0].weights[:, used], widths, constant))
    limit = 2 ** (bits - 1) - 1  # Never -32768: two such products wrap a dual multiply.
    if bits == 8:
        scales = _scales8(features, layers[0].weights, model.int8_sigmas)
    else:
        counts = bool(model.window) or _are_counts(features, layers[0].weights)
        scales = _scales16(features, layers[0].weights, counts)

    steps = np.array([2.0**-scale.shift for scale in scales])
    means = np.array([choose.mean_integer(f, s) for f, s in zip(features, scales, strict=True)])
    top, dead = scales[0].top, np.zeros(len(steps), bool)
    rounded = []
    for layer in layers:
        weights = _tamed(layer.weights, steps, dead) * steps
        gains = _largest_gains(weights, layer.bias - weights @ means, top, limit)
        shift, next_top = 0, _top(len(gains), bits)
        if layer is layers[-1]:
            gains[:] = gains.min()
        else:
            headroom = 2 if bits == 16 else 1
            gains, shift = _fit_hidden(gains, np.array(layer.peaks) * headroom / next_top)
        integers = np.rint(weights * gains[:, None])
        # Taking the means off through the rounded weights cancels their mean rounding error.
        bias = np.rint(layer.bias * gains - integers @ means) + (1 << shift) // 2
        rounded.append(DeviceLayer(integers.astype(np.int64), bias.astype(np.int64), top, shift))
        check_bound(rounded[-1])
        steps, means, top = 2.0**shift / gains, np.zeros(len(gains)), next_top
        dead = np.array(layer.peaks) == 0
    return scales, tuple(rounded)


def check_bound(layer: DeviceLayer) -> None:
    """Refuse a layer unless its sums fit 32 bits for all inputs, however a kernel orders them."""
    if _reach(layer.weights, layer.bias, layer.top).max() > SUM_LIMIT:
        raise InputError("This model's sums could overflow in fixed point. Use --format float32.")


def _reach(weights: NDArray[np.number], bias: NDArray[np.number], top: int) -> Floats:
    """For each row, the largest magnitude that any of its terms add up to, the bias among them."""
    highest = np.maximum(bias, 0) + top * np.maximum(weights, 0).sum(axis=1)
    lowest = np.minimum(bias, 0) + top * np.minimum(weights, 0).sum(axis=1)
    return np.asarray(np.maximum(highest, -lowest), np.float64)


def _tamed(weights: Floats, spans: Floats, idle: NDArray[np.bool_]) -> Floats:
    """Keep inputs that never varied in training from outweighing those that did."""
    most = np.abs(weights * spans)[:, ~idle].max(initial=0) or np.inf
    return np.where(idle, np.clip(weights, -most / spans, most / spans), weights)


def _largest_gains(weights: Floats, bias: Floats, top: int, limit: int) -> Floats:
    """The most that each row can be multiplied by before a weight or a sum gets too large."""
    room = SUM_LIMIT * 0.99 - 2 * top * weights.shape[1]  # The rest is for rounding.
    demand = np.maximum(np.abs(weights).max(axis=1) / limit, _reach(weights, bias, top) / room)
    return np.asarray(1 / np.where(demand > _TINY, demand, max(demand.max(), _TINY)))


def _fit_hidden(gains: Floats, steps: Floats) -> tuple[Floats, int]:
    """Pick one shift for a hidden layer, and gains at which each unit's peak survives it."""
    live = steps > _TINY
    if not live.any():
        return gains, 0
    shift = min(max(math.ceil(math.log2(np.median((gains * steps)[live]))), 0), 24)
    return np.minimum(gains, 2.0**shift / np.where(live, steps, steps.max())), shift


def _relative(layer: Layer, bits: int) -> Layer:
    """Take the same amount off every score, which leaves the largest one the largest.

    16 bits can afford to take off one class's row, which the chip then need not compute. 8 bits
    take off the middle of each column, which leaves the smallest weights.
    """
    weights, bias = layer.weights, layer.bias
    if bits == 8:
        middle = (weights.max(axis=0) + weights.min(axis=0)) / 2
        return Layer(weights - middle, bias - bias.mean())
    return Layer(weights - weights[0], bias - bias[0])


def _top(n_inputs: int, bits: int) -> int:
    """The largest input of a layer. Wide layers trade input bits for weight bits."""
    return 255 if bits == 8 else (1 << min(15, 18 - (n_inputs - 1).bit_length() // 2)) - 1


def _signal(features: Sequence[Feature], weights: Floats) -> float:
    """The usual spread of a sum."""
    return float(np.linalg.norm(weights * [f.spread for f in features], axis=1).mean())


def _are_counts(features: Sequence[Feature], weights: Floats) -> bool:
    """Whether a step of 1 will do: the readings are whole, and later fractions would not matter.

    One that starts at 0 is taken for a tally or a flag. Any other may be a measurement that was
    logged without its decimals, and of those a step of 1 would drop a half on average.
    """
    rounded = [0 != feature.low < feature.high for feature in features]
    dropped = np.linalg.norm(weights[:, rounded] / 2, axis=1).mean()
    whole = all(feature.whole and not feature.may_be_missing for feature in features)
    return whole and bool(dropped <= _DROPPABLE * _signal(features, weights))


def _scales16(features: Sequence[Feature], weights: Floats, counts: bool) -> tuple[Scale, ...]:
    """Take the finest scales, but leave counts as nearly as they are as precision allows."""
    ranges = [choose.roomy_range(feature) for feature in features]
    for top in (255, _top(len(features), 16)):  # A byte is much cheaper on an 8-bit chip.
        shifts = [choose.finest_shift(wanted, top) for wanted in ranges]
        if counts and min(shifts) >= 0 and (least := _least_shifts(features, weights, shifts, top)):
            shifts = least
            break
    return tuple(choose.place(wanted, k, top) for wanted, k in zip(ranges, shifts, strict=True))


def _least_shifts(
    features: Sequence[Feature], weights: Floats, finest: Sequence[int], top: int
) -> list[int] | None:
    """Shift up only the counts whose weights would leave the others too few bits."""
    spreads = np.array([feature.spread for feature in features])
    signal = _signal(features, weights)
    largest = np.abs(weights).max(axis=0)
    for halvings in range(16):
        excess = np.maximum(largest * 2.0**halvings / (largest.max() or 1), 1)
        shifts = np.minimum(np.ceil(np.log2(excess)), finest)
        per_step = np.abs(weights) / 2**shifts
        rounding = max(per_step.max() / 2**15, per_step.sum(axis=1).max() * top / 2**31)
        if rounding * np.linalg.norm(spreads * 2**shifts) / math.sqrt(12) <= _NEGLIGIBLE * signal:
            return [int(shift) for shift in shifts]
    return None


def _scales8(features: Sequence[Feature], weights: Floats, sigmas: int) -> tuple[Scale, ...]:
    """Coarsen the scales of light features, whose weights would otherwise round to little."""
    ranges = [choose.tight_range(feature, sigmas) for feature in features]
    finest = [choose.finest_shift(wanted, 255) for wanted in ranges]
    per_step = np.abs(weights) * 2.0 ** -np.array(finest)
    integers = per_step * 127 / (per_step.max() or 1)
    scales = []
    for feature, wanted, shift, column in zip(features, ranges, finest, integers.T, strict=True):
        # Each bit less doubles the weight, which halves its rounding error and doubles the input's.
        def noise(less: int, f: Feature = feature, k: int = shift, w: Floats = column) -> float:
            from_input = 2 * choose.truncation(f, k - less) * 2.0**less * math.sqrt(np.mean(w**2))
            return math.hypot(from_input, f.spread * 2.0 ** (k - less))

        options = [n for n in range(8) if column.max() * 2**n < 127.5 and shift - n >= -96]
        scales.append(choose.place(wanted, shift - min(options, key=noise), 255))
    return tuple(scales)
