"""Designs the window stage for recordings, and cuts them with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.data.spelling import listed
from perceptc.data.windows import cut, require_window
from perceptc.errors import InputError
from perceptc.features import tones
from perceptc.model import scales
from perceptc.model.features import Feature, Scale
from perceptc.model.formats import WINDOW_FEATURES
from perceptc.model.heads import Label
from perceptc.model.limits import MAX_FEATURES
from perceptc.model.statistics import describe
from perceptc.model.window import MAX_LENGTH, PERIODS, TOP, Band, Indices, Kind, Measure, Window

_QUALITIES = {"band": 1, "tone": tones.QUALITY}
_STRETCHES = 4


def windowed(
    samples: Dataset,
    length: int,
    hop: int | None = None,
    features: str | Sequence[str] | None = None,
    holdout: float = 0.0,
    seed: int = 0,
) -> Dataset:
    """Cut labelled samples for training. Tones are sought outside the windows to be held out."""
    hop = length if hop is None else hop
    for option, value, least in (("--window", length, 2), ("--hop", hop, 1)):
        if not (isinstance(value, int | np.integer) and least <= value <= MAX_LENGTH):
            raise InputError(f"{option} takes {least} to {MAX_LENGTH:,} samples, not {value!r}.")
    features = WINDOW_FEATURES if features is None else features
    words = features.lower().replace(",", " ").split() if isinstance(features, str) else features
    named = dict.fromkeys(_parse(word, length) for word in words if word != "tones")
    kinds = sorted(named, key=lambda each: get_args(Kind).index(each[0]))
    if not 0 < len(kinds) * len(samples.names) <= MAX_FEATURES:
        raise InputError(
            f"{len(kinds)} features for each of {len(samples.names):,} channels is not 1 to "
            f"{MAX_FEATURES:,} in all. Name others with --features, such as mean,spread."
        )

    described = zip(describe(samples.X, samples.names), samples.categories, strict=True)
    channels = tuple(replace(channel, category=category) for channel, category in described)
    window = Window(
        int(length),
        int(hop),
        channels,
        tuple(map(_scale, channels, samples.X.T)),
        tuple(Measure(kind, j, band) for kind, band in kinds for j in range(len(channels))),
        samples.group_column,
    )
    windows = cut(samples, window)
    _require_every_class(samples, window)
    groups, lone = _divisible_groups(windows)
    notes = []
    if "tones" in words:
        found = tones.find(samples, replace(windows, groups=groups), holdout, seed)
        if found := found[: MAX_FEATURES - len(window.measures)]:
            windows = cut(samples, replace(window, measures=(*window.measures, *found)))
            added = ", ".join(windows.names[-len(found) :])
            notes.append(f"Added narrow bands, named by their period in samples: {added}.")
    if holdout and lone:
        notes.append(
            f"There is only one recording or group of {listed(list(map(repr, lone)))}, so a part "
            "of it is held out. Expect less on new recordings, and make some more."
        )
    return replace(windows, groups=groups, notes=(*windows.notes, *notes))


def _parse(word: str, length: int) -> tuple[Kind, Band | None]:
    """One of the words of `--features`."""
    name, _, period = word.partition(":")
    if word == "band":
        return "band", Band.around(min(max(0.64 * length, 4), PERIODS[1]), _QUALITIES[name])
    if word in (plain := get_args(Kind)):
        return plain[plain.index(word)], None
    number = float(period) if period.replace(".", "", 1).isdecimal() else 0
    if name not in _QUALITIES or not PERIODS[0] <= number <= PERIODS[1]:
        raise InputError(
            f"There is no window feature {word!r}. Choose from {WINDOW_FEATURES}, band:P and "
            f"tone:P, where P is a period of {PERIODS[0]} to {PERIODS[1]} samples."
        )
    return "band", Band.around(number, _QUALITIES[name])


def _scale(channel: Feature, readings: NDArray[np.float32]) -> Scale:
    """Cover twice the training range, but do not let a glitch coarsen every other reading."""
    low, high = channel.low, channel.high
    some = readings[:: len(readings) // 20_000 | 1]
    if len(some := np.sort(some[~np.isnan(some)])):
        usual_low, usual_high = float(some[len(some) // 500]), float(some[-1 - len(some) // 500])
        if reach := 4 * (usual_high - usual_low):
            low, high = max(low, usual_low - reach), min(high, usual_high + reach)
    room = (high - low or max(abs(high), 1.0)) / 2
    wanted = (low - room, high + room)
    return scales.place(wanted, scales.finest_shift(wanted, TOP), TOP)


def _require_every_class(samples: Dataset, window: Window) -> None:
    assert samples.y is not None
    lengths = np.diff(samples.starts, append=len(samples.X))
    for index in range(len(samples.classes)):
        own = lengths[samples.y[samples.starts] == index]
        require_window(f"The class '{samples.classes[index]}'", own, window.length)


def _divisible_groups(windows: Dataset) -> tuple[Indices, list[Label]]:
    """Cut each class that has one group into stretches, which can be held out, and name it.

    The windows that join two stretches get the group -1, which keeps them out of both sides.
    """
    assert windows.window and windows.groups is not None
    groups, overlap, lone = windows.groups.copy(), windows.window.panes - 1, []
    for index, label in enumerate(windows.classes):
        rows = np.flatnonzero(windows.y == index)
        count = min(_STRETCHES, (len(rows) + overlap) // (1 + overlap))
        if count > 1 and np.ptp(groups[rows]) == 0:
            lone.append(label)
            for stretch in np.array_split(np.arange(len(rows) + overlap), count):
                own = len(stretch) - overlap
                groups[rows[stretch[:own]]] = groups.max() + 1
                groups[rows[stretch[own:][stretch[own:] < len(rows)]]] = -1
    return groups, lone
