"""Designs the window stage for recordings, and cuts them with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.data.windows import cut, require_window
from perceptc.errors import InputError
from perceptc.features import tones
from perceptc.model import scales
from perceptc.model.features import Feature, Scale
from perceptc.model.formats import WINDOW_FEATURES
from perceptc.model.limits import MAX_FEATURES
from perceptc.model.statistics import describe
from perceptc.model.window import MAX_LENGTH, PERIODS, TOP, Band, Indices, Kind, Measure, Window

_QUALITIES = {"band": 1, "tone": tones.QUALITY}


def windowed(
    samples: Dataset,
    length: int,
    hop: int | None = None,
    features: str | Sequence[str] | None = None,
    *,
    smooth: int | None = None,
    seed: int = 0,
) -> tuple[Dataset, Callable[[Indices], Dataset]]:
    """Cut labelled samples for training. The function seeks tones in some windows alone."""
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

    def fit_frontend(rows: Indices) -> Dataset:
        found = tones.find(samples, windows, rows, seed) if "tones" in words else []
        if not (found := found[: MAX_FEATURES - len(window.measures)]):
            return windows
        more = cut(samples, replace(window, measures=(*window.measures, *found)))
        added = ", ".join(more.names[-len(found) :])
        note = f"Added narrow bands, named by their period in samples: {added}."
        return replace(more, notes=(*more.notes, note))

    return windows, fit_frontend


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
