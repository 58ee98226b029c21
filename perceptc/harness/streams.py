"""The streams of samples that a windowed model is tried on. Each starts from a reset."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.harness.grid import Rows, as_float32
from perceptc.harness.vectors import Batch, Origin
from perceptc.model.device import DeviceModel
from perceptc.model.window import TOP, Window

_WINDOWS = 16  # In one stream, all of which is sent again if the device resets.
_BYTES = 1 << 15  # Of each kind of generated stream, unless one stream is longer.
_MOST_STREAMS = 16


def batches(
    device: DeviceModel, window: Window, recordings: Sequence[Rows] | None, most: int | None
) -> list[Batch]:
    """At most `most` windows of the `recordings`, or else plausible ones, then crafted ones."""
    rng = np.random.default_rng(0)
    shape = (window.length + 2 * window.hop, len(window.channels))  # Every pane is used again.
    count = min(max(_BYTES // (4 * shape[0] * shape[1]), 1), _MOST_STREAMS)
    used = np.isin(np.arange(len(window.measures)), device.chain.used)

    def batch(kind: str, streams: Sequence[ArrayLike], origin: Origin, typical: bool) -> Batch:
        samples = tuple(map(as_float32, streams))
        rows = np.vstack([window.features(stream, used=used) for stream in samples])
        return Batch(kind, rows, origin, typical, samples)

    if recordings is None:
        plausible = [_plausible(window, shape, rng) for _ in range(count)]
        typical = batch("plausible windows", plausible, "generated", typical=True)
    else:
        typical = batch("real windows", _pieces(window, recordings, most), "real", typical=True)
    crafted: dict[str, Sequence[ArrayLike]] = {
        "windows at the limits": [_at(window, steps) for steps in _limits(window, shape, count)],
        "windows with wild readings": [_wild(window, shape, rng) for _ in range(count)],
        "windows with NaN and infinity": [_spoilt(window, shape, n, rng) for n in range(count)],
    }
    return [typical, *(batch(kind, each, "generated", False) for kind, each in crafted.items())]


def _pieces(window: Window, recordings: Sequence[Rows], most: int | None) -> list[Rows]:
    """Streams that hold each window once or, if that is more than `most`, some from all over."""
    per_stream = min(_WINDOWS, max((most or 0) // 8, 1)) if most else _WINDOWS
    spans = [
        (samples, begins[first], begins[first : first + per_stream][-1] + window.length)
        for samples in recordings
        for begins in [window.begins(len(samples))]
        for first in range(0, len(begins), per_stream)
    ]
    if most and sum(len(window.begins(len(samples))) for samples in recordings) > most:
        places = np.linspace(0, len(spans) - 1, min(most // per_stream, len(spans)))
        spans = [spans[int(place)] for place in places]
    return [samples[start:end] for samples, start, end in spans]


def _at(window: Window, steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """The readings that convert to these integers."""
    offsets, shifts = np.array([(scale.offset, scale.shift) for scale in window.scales]).T
    return np.asarray((steps + offsets) * 2.0**-shifts)


def _plausible(window: Window, shape: tuple[int, int], rng: np.random.Generator) -> Rows:
    """On each channel a tone and some noise, of about the size that training saw."""
    mean, spread, low, high = np.array(
        [(c.mean, c.spread, c.low, c.high) for c in window.channels]
    ).T
    turns = np.outer(np.arange(shape[0]), np.pi / window.length ** rng.random(shape[1]))
    wave = np.sin(turns) + 0.2 * rng.normal(size=shape) + rng.normal(size=shape[1]) / 2
    return as_float32((mean + spread * wave * rng.uniform(0.2, 1.5)).clip(low, high))


def _limits(window: Window, shape: tuple[int, int], count: int) -> Iterator[NDArray[np.float64]]:
    """The largest of every total: both bounds held, then square waves from one to the other."""
    times = np.arange(shape[0])[:, None] + np.zeros(shape[1])
    yield np.where(times < window.length, TOP + 1.0, -1.0)
    periods = dict.fromkeys(m.band.period for m in window.measures if m.band)
    for period in [2, *periods][: count + 1]:
        yield np.where(times % period < period / 2, -1.0, TOP + 1.0)


def _wild(window: Window, shape: tuple[int, int], rng: np.random.Generator) -> Rows:
    """Plausible, but for about one reading a window: around a bound, or any finite bits."""
    near = rng.choice([0, TOP], shape) + rng.integers(-4, 5, shape) / 2
    bits = rng.integers(0, 1 << 32, shape, np.uint32).view(np.float32)
    wild = np.where(
        np.isfinite(bits) & (rng.random(shape) < 0.3), bits, as_float32(_at(window, near))
    )
    return np.where(rng.random(shape) < 1 / window.length, wild, _plausible(window, shape, rng))


def _spoilt(window: Window, shape: tuple[int, int], number: int, rng: np.random.Generator) -> Rows:
    """One reading that is not finite: just before the second window, or at its very start."""
    samples = _plausible(window, shape, rng)
    value = (np.nan, np.inf, -np.inf, -np.nan)[number % 4]
    samples[window.hop - number % 2, number % shape[1]] = value
    return samples
