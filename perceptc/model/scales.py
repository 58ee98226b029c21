"""Chooses how each reading becomes an integer, from its training statistics."""

import math

from perceptc.model.features import Feature, Scale

# Within these shifts, a subnormal reading truncates to 0 and infinity is past every bound.
_SHIFTS = (-96, 126)


def roomy_range(feature: Feature) -> tuple[float, float]:
    """Three times the training range: bits are plentiful, so new readings should not saturate."""
    width = feature.high - feature.low or max(abs(feature.mean), 1.0)
    low, high = feature.low - width, feature.high + width
    # Starting at 0 spares the chip the sign and the offset, and is worth a bit of precision.
    return (0.0, high) if _stays_positive(feature) and low < high / 2 else (low, high)


def _stays_positive(feature: Feature) -> bool:
    """Whether readings stop at 0, lean away from it as magnitudes do, or are well clear of it."""
    low, mean, high = feature.low, feature.mean, feature.high
    stops, clear = low <= (high - low) / 50, low >= (high - low) / 2
    return low >= 0 and (stops or clear or high - mean >= 1.5 * (mean - low))


def tight_range(feature: Feature, sigmas: int) -> tuple[float, float]:
    """Some standard deviations inside the training range: bits are scarce, so tails saturate."""
    width = min(sigmas * feature.spread, feature.high - feature.low)
    if not width:
        return roomy_range(feature)
    low = min(max(feature.mean - width / 2, feature.low), feature.high - width)
    return low, low + width


def finest_shift(wanted: tuple[float, float], top: int) -> int:
    """The largest shift at which `top` steps cover the range and the bounds fit a float32."""
    low, high = wanted
    shift = math.floor(math.log2(min((top - 1) / (high - low), 2**23 / max(-low, high))))
    return min(max(shift, _SHIFTS[0]), _SHIFTS[1])


def place(wanted: tuple[float, float], shift: int, top: int) -> Scale:
    """Centre `top` steps on the range, or start them at 0 if that covers it too."""
    low, high = (min(max(bound * 2.0**shift, -(2**23)), 2**23) for bound in wanted)
    if low >= 0 and high <= top:
        return Scale(shift, 0, top)
    # A wide range has room for a round offset, which takes fewer instructions to load.
    grain = 4096 if top >= 2**15 - 1 else 1
    offset = round((low + high - top) / 2 / grain) * grain
    return Scale(shift, max(offset, 0) if low >= 0 else offset, top)


def truncation(feature: Feature, shift: int) -> float:
    """The mean share of a step that truncating a reading drops: 0 if readings fall on steps."""
    nearest = max(feature.low, -feature.high, 0.0)
    float_spacing = 2.0 ** (math.frexp(nearest)[1] - 24) if nearest else 0.0
    spacing = max(float_spacing, float(feature.whole and not feature.may_be_missing))
    return max(1 - spacing * 2.0**shift, 0.0) / 2


def mean_integer(feature: Feature, scale: Scale) -> float:
    """What the feature's integer averages over the training rows."""
    if feature.low == feature.high:
        return math.trunc(feature.low * 2.0**scale.shift) - scale.offset
    if feature.low < 0 < feature.high:  # Truncation is toward zero, so the two signs cancel.
        sign = math.erf(feature.mean / (math.sqrt(2) * feature.spread or 1))
    else:
        sign = math.copysign(1, feature.mean)
    dropped = sign * truncation(feature, scale.shift)
    return feature.mean * 2.0**scale.shift - dropped - scale.offset
