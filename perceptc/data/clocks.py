"""Tells the columns that say when or where a row was recorded from those that were measured.

In data recorded class by class, such a column gives the label away and is useless on the device.
The plainer its name, the less its values have to show.
"""

import re

import numpy as np
from numpy.typing import NDArray

from perceptc.data.spelling import key, words
from perceptc.data.table import Table, position_of

CLOCK, COUNTER, IDENTIFIER = "a timestamp or a counter", "a row counter", "an identifier"
_STAMPS = {"timestamp", "timestamps", "datetime", "zeitstempel"}
_ALWAYS = {"date", "datum", "millis", "micros", "uptime", "epoch", "unix time", "time stamp"}
_ORIGINS = {"recording", "subject", "session", "trial", "participant", "take", "user"}
_FILES = {"file", "filename", "file name"}
_CALENDAR = {"year", "month", "day", "hour", "minute", "second", "millisecond"}
_NUMBERINGS = {"id", "index", "idx", "row", "unnamed", "no", "nr", "num", "number", "#"}
_CLOCK_WORDS = (
    {"time", "t", "ts", "stamp", "zeit", "temps", "tiempo", "elapsed", "clock", "unix", "utc"}
    | {"s", "ms", "us", "μs", "ns", "sec", "secs", "seconds", "milliseconds", "microseconds"}
    | {"tick", "ticks", "sample", "seq", "sequence", "counter", "frame", "packet", "line", "record"}
    | _NUMBERINGS
    | _ALWAYS
)
_HINTS = _CLOCK_WORDS | {"n", "i", "count", "cnt", "step", "minutes", "hours"}
_SAMPLE = 5000

Numbers = NDArray[np.float64]


def names_bookkeeping(name: str) -> bool:
    """Whether a name rules out the label: `device_id` does, and `gesture_id` does not."""
    parts = set(words(name))
    return bool(parts) and parts <= _CLOCK_WORDS | _STAMPS | _ORIGINS | {"device", "sensor", "node"}


def names_identifier(name: str) -> bool:
    parts = words(name)
    if parts[-1:] == ["id"] or " ".join(parts) in _FILES:
        return True
    return bool(_ORIGINS & {*parts} and {*parts} <= _ORIGINS | _NUMBERINGS)


def why_not_a_reading(table: Table, column: int) -> str | None:
    """Say what a column of numbers is, if it is not a measurement."""
    name = table.names[column]
    parts = [] if re.fullmatch(r"\w\d+", name) else words(name)  # t1 is a sensor's channel.
    if _STAMPS & set(parts) or " ".join(parts) in _ALWAYS:
        return CLOCK
    if key(name) in _CALENDAR and len(_CALENDAR.intersection(map(key, table.names))) > 2:
        return CLOCK
    clocklike = bool(parts) and set(parts) <= _CLOCK_WORDS
    rows = slice(None if clocklike else _SAMPLE)
    values = table.numbers(column)[rows][table.used[rows]].astype(np.float64)
    values = values[np.isfinite(values)]
    if len(values) < 3:
        return None
    whole = values.min() >= 0 and (values == np.rint(values)).all()
    if whole and names_identifier(name):
        return IDENTIFIER
    if whole and column < table.index_columns:
        return COUNTER
    steps = np.diff(values)
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    restarts = min(falls, len(table.files) - 1)
    rising = falls - restarts <= rises / 10
    if _is_epoch(values) and (rising or clocklike):
        return CLOCK
    if clocklike:
        shuffled = _steady(np.diff(np.sort(values))) >= max(10, 0.9 * len(steps))
        numbered = whole and _NUMBERINGS & set(parts) and len(set(values)) == len(values) > 10
        ticking = rising and (rises >= min(3, len(steps)) or _is_spreadsheet_date(values))
        return CLOCK if ticking or shuffled or numbered else None
    hinted = bool(_HINTS & set(parts))
    most = max(9, (0.9 if hinted else 0.97) * len(steps)) - restarts
    if whole and max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1)) >= most:
        return COUNTER
    if position_of(name) is None and not hinted:
        return None
    if whole and len(values) > 20 and (np.diff(np.sort(values)) == 1).all():
        return COUNTER
    return CLOCK if _steady(steps) >= most or (whole and rises >= most) else None


def _is_epoch(values: Numbers) -> bool:
    """Seconds since 1970 that fall in our decades, or thousandths of them, and so on."""
    return any(
        unit <= values.min() <= values.max() < 2.2 * unit for unit in (1e9, 1e12, 1e15, 1e18)
    )


def _is_spreadsheet_date(values: Numbers) -> bool:
    """Days since 1900 that fall in this century. As float32 they rise only every five minutes."""
    return bool(36_526 <= values.min() <= values.max() < 73_051)


def _steady(steps: Numbers) -> int:
    """How many steps are forward by about the usual one."""
    usual = np.partition(steps, len(steps) // 2)[len(steps) // 2]
    return int(np.count_nonzero(abs(steps - usual) <= usual / 2)) if usual > 0 else 0
