"""One model on one chip: every peer, and perceptc in each of its forms."""

from dataclasses import dataclass
from functools import cache

from benchmarks.bare.chips import CHIPS
from benchmarks.inference import peers
from benchmarks.inference.measure import Figure, best, ours
from benchmarks.inference.subjects import Subject

BOARDS = ("atmega328p", "cortex-m0", "rv32", "cortex-m4")
_USABLE = 0.9
"""A peer that agrees with the model on fewer rows than this has not run it, and cannot win."""


@dataclass(frozen=True)
class Contest:
    peers: list[Figure]
    """Those that fit the chip."""
    ours: Figure

    @property
    def rival(self) -> Figure:
        usable = [each for each in self.peers if (each.agreement or 1) >= _USABLE]
        return min(usable, key=lambda figure: figure.mean)

    @property
    def ratio(self) -> float:
        return self.rival.mean / self.ours.mean


@cache
def from_floats(subject: Subject, chip: str) -> Contest:
    """perceptc enters with int16, or on a chip with an FPU with float32 if that is faster."""
    arch = CHIPS[chip].arch
    figures = [best(subject, chip, variants) for variants in peers.from_floats(subject, arch)]
    figures.append(peers.CMSIS.get((subject.name, chip)))
    formats = ("int16", "float32") if arch == "cortex-m4" else ("int16",)
    codes = [ours(subject, arch, format) for format in formats]
    return Contest(list(filter(None, figures)), best(subject, chip, codes))


@cache
def from_counts(subject: Subject, chip: str) -> Contest:
    arch = CHIPS[chip].arch
    loop = best(subject, chip, peers.whole_loop(subject, arch))
    figures = [loop, peers.CMSIS_WHOLE.get((subject.name, chip))]
    entry = best(subject, chip, [ours(subject, arch, whole=True)])
    return Contest(list(filter(None, figures)), entry)
