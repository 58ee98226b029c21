"""The rows that a device is tried on. They follow from the model alone, so runs repeat."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from perceptc.harness.edges import hidden_steps, ties
from perceptc.harness.grid import Grid, Rows, as_float32
from perceptc.model.device import DeviceModel

Origin = Literal["real", "generated", "integers"]
"""`integers` are rows of the other two, sent again to the integer entry."""
_WORK = 2_000_000  # Multiplications that one kind of row may cost the device.
_SCORE_COST = 50  # What sending a score costs, in multiplications.
_TYPICAL_BYTES = 1 << 17  # Of typical rows, unless the user brings them: 12 s at 115200 baud.
_RANDOM_ROWS = 32
_PLAUSIBLE_ROWS = 200
_ALONE = 2.0**50  # A reading beside which float32 loses all else, so that one weight shows.


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows of one kind: float32, or integers for the integer entry."""

    kind: str
    rows: NDArray[Any]
    origin: Origin = "generated"
    typical: bool = False
    """They are like those that the device will meet, so what they cost is worth reporting."""
    streams: tuple[Rows, ...] = ()
    """Samples to send instead, of whose windows the rows are the features."""


def batches(device: DeviceModel, real: Rows | None = None) -> list[Batch]:
    """The `real` rows, or else plausible ones, then crafted ones, then both as integers."""
    grid, most, rng = Grid(device), _affordable(device), np.random.default_rng(0)
    if real is None:
        count = min(_PLAUSIBLE_ROWS, typical_rows(device))
        typical = Batch("plausible readings", _plausible(device, count, rng), typical=True)
    else:
        typical = Batch("real readings", real, "real", typical=True)
    found = [
        typical,
        Batch("zeros and limits", _limits(grid)),
        Batch("each feature at its extremes", _each_feature(grid, most)),
        Batch("worst cases", _worst_cases(grid, most)),
        Batch("exact ties", grid.at(ties(grid, most // 2, rng))),
        Batch("hidden unit steps", grid.at(hidden_steps(grid, most, rng))),
        Batch("random readings and bits", _random(grid, min(most, _RANDOM_ROWS), rng)),
    ]
    if device.int_type:
        found += _as_integers(grid, found)
    return [batch for batch in found if len(batch.rows)]


def typical_rows(device: DeviceModel) -> int:
    """How many rows of a bundled set, or plausible ones, are worth the time."""
    return min(4 * _affordable(device), _TYPICAL_BYTES // (4 * len(device.model.features)))


def evenly(rows: Rows, most: int | None) -> Rows:
    """At most `most` rows, from all over the table."""
    if most is None or len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def _affordable(device: DeviceModel) -> int:
    """How many rows, features or units one kind of row may cover. It bounds the run time."""
    weights = sum(layer.weights.size for layer in device.chain.layers)
    cost = weights + 4 * len(device.chain.used) + _SCORE_COST * device.model.n_scores
    return max(4, _WORK // cost)


def _plausible(device: DeviceModel, count: int, rng: np.random.Generator) -> Rows:
    columns = []
    for feature in device.model.features:
        column = rng.normal(feature.mean, feature.spread, count).clip(feature.low, feature.high)
        column[feature.may_be_missing & (rng.random(count) < 0.1)] = np.nan
        columns.append(np.rint(column) if feature.whole else column)
    return as_float32(np.column_stack(columns))


def _limits(grid: Grid) -> Rows:
    """Every feature at once: around both bounds, and at the ends of the float format."""
    device, limits = grid.device, np.finfo(np.float32)
    ones = np.ones(grid.width)
    bounds = grid.rows([grid.low, grid.high])
    ends = np.array([0, 1, limits.smallest_subnormal, limits.tiny, limits.max])
    unread = np.full_like(grid.typical, np.nan)
    unread[list(device.chain.used)] = grid.typical[list(device.chain.used)]
    return np.vstack(
        [
            grid.rows(np.outer([*ends, *-ends], ones)),
            grid.at(np.outer(np.add.outer([0, grid.top], [-2, -1, -0.5, 0, 0.5, 1, 2]), ones)),
            np.nextafter(bounds, -np.inf),
            np.nextafter(bounds, np.inf),
            _origin(device),
            unread,
        ]
    )


def _origin(device: DeviceModel) -> Rows:
    """The row at which float32's first layer gives its biases alone."""
    return as_float32([device.chain.centres.get(j, 0) for j in range(len(device.model.features))])


def _each_feature(grid: Grid, most: int) -> Rows:
    """One feature at a time, or as few as the time allows: too low, too high, and not finite."""
    device = grid.device
    if device.fixed:
        base, extremes = grid.typical, grid.at(np.outer([-1, grid.top + 1], np.ones(grid.width)))
    else:
        base, extremes = (
            _origin(device),
            grid.rows(np.outer([-_ALONE, _ALONE], np.ones(grid.width))),
        )
    groups = np.array_split(np.array(device.chain.used), min(grid.width, most))
    rows = np.tile(base, (len(groups), 4, 1))
    for index, (four, group) in enumerate(zip(rows, groups, strict=True)):
        four[:2, group] = extremes[:, group]
        four[2:, group[0]] = (np.inf, np.nan) if index % 2 else (-np.inf, -np.nan)
    all_gaps = base.copy()
    all_gaps[list(device.fills)] = np.nan
    return np.vstack([*rows, all_gaps])


def _worst_cases(grid: Grid, most: int) -> Rows:
    """The corners at which each sum of the first layer is greatest and least, and just beyond."""
    rising = grid.device.chain.layers[0].weights[:most] > 0
    return grid.at(np.where(np.vstack([rising, ~rising]), grid.top + 1, -1))


def _random(grid: Grid, count: int, rng: np.random.Generator) -> Rows:
    """Readings in and around the range, then some of them with any finite bit pattern."""
    readings = grid.at(rng.uniform(-0.1, 1.1, (2 * count, grid.width)) * grid.top)
    bits = rng.integers(0, 1 << 32, readings.shape, np.uint32).view(np.float32)
    share = np.concatenate([np.zeros(count), np.geomspace(1 / grid.width, 1, count)])
    return np.where(np.isfinite(bits) & (rng.random(bits.shape) < share[:, None]), bits, readings)


def _as_integers(grid: Grid, found: list[Batch]) -> list[Batch]:
    """The same rows for the integer entry, with the counts on either side of each bound."""
    kind = str(grid.device.int_type)

    def counts(rows: Rows) -> NDArray[Any]:
        return np.rint(rows.astype(np.float64)).clip(np.iinfo(kind).min, np.iinfo(kind).max)

    typical, *crafted = found
    whole = evenly(
        typical.rows[(counts(typical.rows) == typical.rows).all(axis=1)], _PLAUSIBLE_ROWS
    )
    around = [grid.rows(np.rint(end) + by) for end in (grid.low, grid.high) for by in (-1, 0, 1)]
    rows = np.vstack([*around, *(batch.rows for batch in crafted)])
    rows = rows[~np.isnan(rows).any(axis=1)]
    return [
        Batch(f"{typical.kind}, as integers", whole.astype(kind), "integers", typical=True),
        Batch("crafted rows, as integers", counts(rows).astype(kind), "integers"),
    ]
