"""The stage in front of a model of a stream: it turns each window of samples into whole numbers.

Training, the host reference and the header all use these same integers, in every format.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from perceptc.model import _stream
from perceptc.model.features import Feature, Scale

Kind = Literal["min", "max", "spread", "mean", "change", "band"]
"""With features in this order, a chip can write them over the totals that they come from."""
Indices = NDArray[np.intp]
TOP = 4095
"""A reading becomes an integer from 0 to this."""
MAX_LENGTH = 65_535
"""Of a window or a hop. A window's sum of 15-bit values fits 31 bits."""
PERIODS = (2.1, 256)
"""Of a band, in samples. Slower ones would drown in the rounding of 16-bit state."""
_ONE = 1 << 15


@dataclass(frozen=True)
class Band:
    """A resonator: each sample turns and shrinks its state by `(cosine + i sine) / 2**15`."""

    cosine: int
    sine: int

    @classmethod
    def around(cls, period: float, quality: float) -> "Band":
        """The band whose width is its frequency over `quality`."""
        pole = _ONE * cmath.exp(2 * math.pi / period * complex(-0.5 / quality, 1))
        return cls(round(pole.real), round(pole.imag))

    @property
    def period(self) -> float:
        return 2 * math.pi / math.atan2(self.sine, self.cosine)

    @property
    def gain(self) -> int:
        """The largest factor on its input, a power of two, at which the state fits 16 bits.

        The state's size is at most half of `TOP` times the summed sizes of the response to one
        reading, plus what rounding adds. It is 0 if no gain is safe.
        """
        loss = _ONE - math.isqrt(self.cosine**2 + self.sine**2) - 1
        if loss < 16:
            return 0
        response = loss + math.isqrt((_ONE - self.cosine) ** 2 + self.sine**2) + 1
        room = (_ONE - 2 - _ONE // loss) * _ONE * 2 * loss // (TOP * response)
        return 1 << room.bit_length() >> 1


@dataclass(frozen=True)
class Measure:
    """One feature: what is measured over a window, and on which channel."""

    kind: Kind
    channel: int
    band: Band | None = None


@dataclass(frozen=True)
class Window:
    """How a stream is cut, and what is measured. A window begins every `hop` samples."""

    length: int
    hop: int
    channels: tuple[Feature, ...]
    """The readings of one sample."""
    scales: tuple[Scale, ...]
    """One for each channel."""
    measures: tuple[Measure, ...]
    """One for each of the model's features."""
    group_column: str | None = None

    @property
    def panes(self) -> int:
        """How many hops a window reaches into."""
        return -(-self.length // self.hop)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{self.channels[m.channel].name} {m.kind}"
            + (f" {m.band.period:.3g}" if m.band else "")
            for m in self.measures
        )

    @property
    def mean_shift(self) -> int:
        """The bits that a window's sum loses, to fit 15."""
        return max((self.length * TOP).bit_length() - 15, 0)

    @property
    def spread_shift(self) -> int:
        """The bits that a window's variance, times the length squared, loses to fit 32."""
        return max((self.length**2 * (TOP**2 // 4 + 2)).bit_length() - 32, 0)

    def fill(self, channel: int) -> int:
        """The integer that stands for a reading that is not finite: that of the training mean."""
        scale = self.scales[channel]
        steps = int(self.channels[channel].mean * 2.0**scale.shift)
        return min(max(steps - scale.offset, 0), TOP)

    def begins(self, samples: int, starts: Sequence[int] | Indices = (0,)) -> Indices:
        """The first sample of each window, where runs of consecutive samples have `starts`."""
        counts = np.maximum((np.diff(starts, append=samples) - self.length) // self.hop + 1, 0)
        firsts = np.asarray(starts, np.intp) - (np.cumsum(counts) - counts) * self.hop
        return np.asarray(np.repeat(firsts, counts) + np.arange(counts.sum()) * self.hop)

    def features(
        self,
        samples: NDArray[Any],
        starts: Sequence[int] | Indices = (0,),
        used: NDArray[np.bool_] | None = None,
    ) -> NDArray[np.float32]:
        """A row for each window. Features that are not `used` are 0.

        A row is NaN if one of its readings is not finite, unless that is a gap or is not needed.
        """
        with np.errstate(over="ignore"):
            samples = samples.astype(np.float32, copy=False)
        begins = self.begins(len(samples), starts)
        # Windows that do not overlap owe nothing to what came before them.
        restarts = np.append(begins if self.panes == 1 else starts, len(samples))
        wanted: dict[int, dict[int, Measure]] = {}
        for column, measure in enumerate(self.measures):
            if len(begins) and (used is None or used[column]):
                wanted.setdefault(measure.channel, {})[column] = measure

        rows = np.zeros((len(begins), len(self.measures)), np.float32)
        spoilt = np.zeros(len(begins), bool)
        for channel, measures in wanted.items():
            integers, faults = self._convert(channel, samples[:, channel])
            spoilt |= faults.searchsorted(begins) < faults.searchsorted(begins + self.length)
            rows[:, list(measures)] = self._measure(
                [*measures.values()], integers, begins, restarts
            )
        rows[spoilt] = np.nan
        return rows

    def _convert(self, channel: int, readings: NDArray[Any]) -> tuple[NDArray[np.int16], Indices]:
        """The channel's integers, and where it has readings that spoil a window."""
        scale, integers = self.scales[channel], np.empty(len(readings), np.int16)
        fill = self.fill(channel)
        if not _stream.convert(readings, 2.0**scale.shift, scale.offset, TOP, fill, integers):
            return integers, np.empty(0, np.intp)
        gaps = self.channels[channel].may_be_missing
        return integers, np.flatnonzero(np.isinf(readings) if gaps else ~np.isfinite(readings))

    def _measure(
        self, measures: list[Measure], integers: NDArray[Any], begins: Indices, restarts: Indices
    ) -> NDArray[np.int64]:
        """One channel's features. Adding one step a sample keeps silence from a wild level."""
        n = self.length

        def totals(values: NDArray[np.int16]) -> NDArray[np.int64]:
            out = np.empty((4, len(begins)), np.int64)
            _stream.add_up(values, begins, n, out)
            return out

        total, squares, least, greatest = totals(integers)
        plain = {
            "mean": total >> self.mean_shift,
            "spread": _level((n * squares - total**2 + n**2) >> self.spread_shift),
            "min": least,
            "max": greatest,
        }
        steps = np.diff(integers, prepend=integers[:1])
        steps[restarts[:-1]] = 0

        def energy(band: Band | None) -> NDArray[np.int64]:
            sizes = np.abs(steps)
            if band:
                _stream.resonate(steps, restarts, band.cosine, band.sine, band.gain, sizes)
            return _level(totals(sizes)[0] + n)

        return np.column_stack(
            [plain[m.kind] if m.kind in plain else energy(m.band) for m in measures]
        )

    def identity(self) -> object:
        """Plain values that change with anything that changes the features on a device."""
        missing = [(self.fill(j), c.may_be_missing, c.markers) for j, c in enumerate(self.channels)]
        return self.length, self.hop, self.scales, self.measures, missing

    def fault(self) -> str | None:
        """Say what is wrong with a window that was read from a file, if anything is."""
        if not (2 <= self.length <= MAX_LENGTH and 1 <= self.hop <= MAX_LENGTH):
            return "its window or its hop is out of range"
        if len(self.scales) != len(self.channels) or not all(
            s.top == TOP and -96 <= s.shift <= 126 and abs(s.offset) <= 2**23 + TOP
            for s in self.scales
        ):
            return "the scales of its channels are not valid"
        for m in self.measures:
            known = 0 <= m.channel < len(self.channels) and (m.kind == "band") == bool(m.band)
            if not known or (m.band and not (m.band.sine > 0 and m.band.gain)):
                return "a feature of its window is not valid"
        return None


def _level(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """About 256 times the binary logarithm: a line between powers of two, bent by a parabola."""
    exponent = np.frexp(values)[1].astype(np.int64) - 1
    fraction = (values << 8 >> exponent) - 256
    return np.asarray(256 * exponent + fraction + ((fraction * (256 - fraction) >> 4) * 11 >> 9))
