"""The terms in which the planner and the architectures talk."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from perceptc.model.chain import DeviceLayer
from perceptc.model.features import Scale

MOST_UNROLLED = 20_000
"""Products in one unrolled kernel. Past this, no cache holds the code."""


@dataclass(frozen=True)
class Input:
    """One value that a kernel takes from its input array."""

    position: int
    scale: Scale | None = None
    """How to turn it into an integer, if it is a reading."""
    sparse: bool = False
    """Its integer is often 0, so a test for that can pay."""
    rarely_negative: bool = False
    """No training reading was negative, so the sign may be left to a slow path."""

    @property
    def shift(self) -> int:
        return self.scale.shift if self.scale else 0

    @property
    def offset(self) -> int:
        return self.scale.offset if self.scale else 0

    @property
    def sign(self) -> Literal["plain", "positive", "signed"]:
        """Whether its range starts at 0, above it or below it."""
        return "signed" if self.offset < 0 else "positive" if self.offset else "plain"

    @property
    def verbatim(self) -> bool:
        """A count that is in range is its own integer."""
        return not (self.shift or self.offset)

    @property
    def point(self) -> int:
        """A mantissa at bit 31, shifted right by this less the exponent field, is in steps."""
        return 127 + 31 - self.shift


@dataclass(frozen=True)
class Job:
    """One C function, `name(in, out)`, that converts readings, applies a layer, or does both.

    Without a layer it writes one integer per input. One that converts floats returns false if a
    reading is NaN or infinite.
    """

    name: str
    format: str
    source: Literal["float", "int16", "int32", "q"]
    """The type of `in`. "q" is the architecture's type for converted integers."""
    inputs: tuple[Input, ...]
    top: int
    q_bytes: int
    """The size of a converted integer, in `in` or `out`."""
    layer: DeviceLayer | None = None

    @property
    def fixed(self) -> bool:
        return self.format != "float32"

    @property
    def can_fail(self) -> bool:
        return self.fixed and self.source == "float"

    @property
    def bits(self) -> int:
        """`top` is this many ones."""
        return self.top.bit_length()

    @property
    def rows(self) -> int:
        return len(self.layer.bias) if self.layer else 0

    @property
    def products(self) -> int:
        return self.rows * len(self.inputs)

    @property
    def conversions(self) -> int:
        return len(self.inputs) if self.fixed and self.source != "q" else 0


@dataclass(frozen=True)
class Kernel:
    """One way to do a job: a template, what it prints, and estimates of the price."""

    job: Job
    template: str
    cost: int
    """Cycles on AVR, instructions elsewhere."""
    flash: int
    stack: int = 0
    values: Mapping[str, object] = field(default_factory=dict)
    unrolled: bool = True


@dataclass(frozen=True)
class Architecture:
    """A family of chips: the kernels written for it, and what portable C costs on it."""

    title: str
    kernels: Callable[[Job], Iterable[Kernel]] = lambda job: ()
    guard: str = ""
    """The preprocessor condition under which its kernels compile."""
    q_bytes: int = 0
    """The size of a converted integer, or 0 for the smallest that holds it."""
    q_lanes: int = 1
    """How many converted integers its kernels load at once, from an aligned buffer."""
    includes: tuple[str, ...] = ()
    naked: bool = False
    """Its kernels are functions of nothing but assembly."""
    supplants: bool = False
    """Wherever it has a kernel, that beats portable C in both time and flash."""
    step_cost: float = 1
    """The cost and the bytes of one 32-bit operation in compiled C."""
    step_bytes: float = 3
    float_cost: int = 160
    """The cost of a float multiply and add, and the bytes of library that it links."""
    float_bytes: int = 2000
