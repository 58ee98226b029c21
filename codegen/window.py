"""Plans the C of a window stage: what its state holds, and what each sample adds to that."""

from dataclasses import dataclass, field

from perceptc.codegen.kernels.base import Architecture
from perceptc.model.device import DeviceModel
from perceptc.model.result import Status
from perceptc.model.window import TOP, Band, Measure, Window

# The running totals that each kind of feature is made from.
_NEEDS = {
    "mean": ("sum",),
    "spread": ("sum", "squares"),
    "min": ("min",),
    "max": ("max",),
    "change": ("change",),
    "band": ("band",),
}
# The array of a pane that holds each total, and the 32-bit operations that a sample costs it.
_TOTALS = {
    "squares": ("squares", 5),
    "sum": ("sums", 3),
    "change": ("sums", 7),
    "band": ("sums", 24),
    "min": ("peaks", 4),
    "max": ("peaks", 3),
}
_LEAST_BYTES = {"peaks": 2, "squares": 4, "sums": 3}  # Of an item, in the order of the arrays.
_READ_STEPS = 20
_FEATURE_STEPS = 50


@dataclass(frozen=True)
class Total:
    """One running total, as `array[index]` in each pane."""

    kind: str
    array: str
    index: int
    band: Band | None
    resonator: int

    def __str__(self) -> str:
        return f"totals.{self.array}[{self.index}]"


@dataclass
class Channel:
    """The totals that a channel adds to."""

    totals: list[Total] = field(default_factory=list)
    last: int | None = None
    """Where its previous reading is kept, if a total needs that."""


class Stage:
    """The totals behind the features that a device reads. Nothing else is computed."""

    top, pending = TOP, int(Status.PENDING)

    def __init__(self, device: DeviceModel, window: Window) -> None:
        self.window = window
        self.channels: dict[int, Channel] = {}
        self.sizes = dict.fromkeys(_LEAST_BYTES, 0)
        self.resonators = self.lasts = 0
        self.features = {
            position: [self._total(need, measure) for need in _NEEDS[measure.kind]]
            for position in device.chain.used
            for measure in [window.measures[position]]
        }
        self.square_bits = 32 if window.length * TOP**2 < 2**32 else 64
        self.short_sums = window.length << 15 < 2**24
        """Every sum, with the step that each sample adds to an energy, fits 24 bits."""

    def _total(self, kind: str, measure: Measure) -> Total:
        channel = self.channels.setdefault(measure.channel, Channel())
        for total in channel.totals:
            if (total.kind, total.band) == (kind, measure.band):
                return total
        array = _TOTALS[kind][0]
        channel.totals.append(Total(kind, array, self.sizes[array], measure.band, self.resonators))
        self.sizes[array] += 1
        self.resonators += kind == "band"
        if kind in ("change", "band") and channel.last is None:
            channel.last, self.lasts = self.lasts, self.lasts + 1
        return channel.totals[-1]

    @property
    def in_place(self) -> bool:
        """Features written in order over the pane never cover a total that is yet to be read."""
        starts, end = {}, 0
        for array, size in _LEAST_BYTES.items():
            starts[array], end = end, end + size * self.sizes[array]
        return 2 * len(self.window.measures) <= end and all(
            2 * position <= starts[total.array] + _LEAST_BYTES[total.array] * total.index
            for position, totals in self.features.items()
            for total in totals
        )

    @property
    def state_bytes(self) -> int:
        """The most that the state takes, on any chip."""
        word, sizes = self.square_bits // 8 if self.sizes["squares"] else 4, self.sizes
        pane = word * (sizes["squares"] - (-2 * sizes["peaks"] // word)) + 4 * sizes["sums"]
        rest = 7 + 2 * self.lasts + 4 * self.resonators + 2 * (self.window.panes > 1)
        return word * (self.window.panes * -(-pane // word) - (-rest // word))

    def estimate(self, chip: Architecture) -> tuple[int, int, int]:
        """What the stage costs for each window, and its bytes of flash and of stack."""
        totals = [total for channel in self.channels.values() for total in channel.totals]
        sample = _READ_STEPS * len(self.channels) + sum(_TOTALS[t.kind][1] for t in totals)
        steps = min(self.window.hop, self.window.length) * sample
        steps += _FEATURE_STEPS * len(self.features) + 8 * len(totals) * self.window.panes
        code = 150 + sample + 6 * len(self.features)
        stack = 24 + 2 * len(self.window.measures) * (not self.in_place)
        return round(steps * chip.step_cost), round(code * chip.step_bytes), stack
