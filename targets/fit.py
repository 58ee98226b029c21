"""Whether firmware fits its board: flash, static RAM and stack."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from perceptc.errors import InputError
from perceptc.targets.target import Target

_UNSEEN_STACK = 64
"""For the compiler's own floating-point routines and an interrupt, which no report covers."""

OVERFLOW = re.compile(
    r"will not fit in region|region .* overflowed|not within region|size of .* is too large"
)
"""What a toolchain says when a program is too large even to be linked."""


class DoesNotFit(InputError):
    """The firmware needs more memory than the board has."""


def estimate_stack(report: Iterable[str], headers: Mapping[str, int]) -> int:
    """The most stack in use at once, from the lines that `-fstack-usage` writes.

    Nothing recurses, so the frames outside `headers` add up to a bound. A header's entries never
    run at once, and may hide their frames in assembly, so each header gives its own figure.
    """
    deepest, others = dict(headers), 0
    for line in report:
        if found := re.match(r"(.*?):\d+:.*\t(\d+)\t", line):
            file, frame = PureWindowsPath(found[1]).name, int(found[2])  # takes either slash
            if file in deepest:
                deepest[file] = max(deepest[file], frame)
            else:
                others += frame
    return others + sum(deepest.values()) + _UNSEEN_STACK


def check_fit(target: Target, flash: int, ram: int, stack: int) -> None:
    """Raise DoesNotFit, with the figures, unless the board has room."""
    lacks = []
    if target.flash and flash > target.flash:
        lacks.append(f"{flash:,} bytes of flash, of {target.flash:,}")
    if target.ram and ram + stack > target.ram:
        lacks.append(f"{ram + stack:,} bytes of RAM ({stack:,} for the stack), of {target.ram:,}")
    if lacks:
        raise DoesNotFit(
            f"The firmware does not fit {target.name}: it needs {' and '.join(lacks)}."
        )
