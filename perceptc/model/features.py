"""What a model knows about each of its inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Category:
    """Marks a feature that is 1 where the text `column` holds `value`, and 0 elsewhere."""

    column: str
    value: str
    values: tuple[str, ...]
    """Every value that the column held in training."""


@dataclass(frozen=True)
class Feature:
    """One input, and its statistics over the training rows that had it."""

    name: str
    mean: float
    spread: float
    """The standard deviation."""
    low: float
    high: float
    whole: bool = False
    """Every reading was a whole number."""
    may_be_missing: bool = False
    """Some rows lacked it, so a missing value stands for the mean. Otherwise it is invalid."""
    category: Category | None = None
    unit: str | None = None
    """As the training data spelt it, such as "mV"."""
    markers: tuple[float, ...] = ()
    """Readings, such as -9999, that mean a missing value, as NaN does."""


@dataclass(frozen=True)
class Scale:
    """Turns a reading into an integer: `clamp(trunc(x * 2**shift) - offset, 0, top)`."""

    shift: int
    offset: int
    top: int

    @property
    def bounds(self) -> tuple[float, float]:
        """The readings that give 0 and `top`. Both are exact in float32."""
        return self.offset * 2.0**-self.shift, (self.offset + self.top) * 2.0**-self.shift
