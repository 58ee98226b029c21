"""The table of features at the top of a header."""

from collections.abc import Sequence

from perceptc.codegen.spelling import comment
from perceptc.model.device import DeviceModel
from perceptc.model.features import Feature, Scale


def banner_table(device: DeviceModel) -> list[str]:
    """One aligned line for each value that the caller passes, under a line of titles."""
    if window := device.model.window:
        read = [window.measures[position].channel for position in device.used]
        return table("sample", window.channels, read, {j: window.scales[j] for j in read})
    scales = dict(zip(device.used, device.scales, strict=False))
    return table("x", device.model.features, device.used, scales)


def table(
    array: str, features: Sequence[Feature], used: Sequence[int], scales: dict[int, Scale]
) -> list[str]:
    """The lines for `features`, of which those at the positions `used` are read."""
    rows = [["", "feature", "trained on", *(["saturates outside", "step"] if scales else []), ""]]
    for position, feature in enumerate(features):
        row = [f"{array}[{position}]", comment(feature.name), _span(feature.low, feature.high)]
        if scale := scales.get(position):
            row += [_span(*scale.bounds), f"{2.0**-scale.shift:.2g}"]
        elif scales:
            row += ["", ""]
        notes = ["1 or 0"] * bool(feature.category) + ["NAN if missing"] * feature.may_be_missing
        rows.append([*row, ", ".join(notes) if position in used else "not read"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _span(low: float, high: float) -> str:
    """Both ends, with just enough digits to tell how far apart they are."""
    digits = 4
    while digits < 9 and 0 < (high - low) * 10 ** (digits - 2) < max(-low, high):
        digits += 1
    return " to ".join(f"{float(f'{end:.{digits}g}'):.9g}" for end in (low, high))
