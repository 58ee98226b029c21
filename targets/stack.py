"""The stack that linked firmware needs, from its compiler's reports."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from perceptc.targets.elf import read_calls
from perceptc.targets.fit import UNSEEN_STACK

_FRAME = re.compile(r"^(.*?)(?::\d+)+:(\w+).*\t(\d+)\t", re.MULTILINE)


def estimate_stack(folder: Path, headers: Mapping[str, int]) -> int | None:
    """The most stack in use at once, from the objects and `-fstack-usage` reports in a folder.

    Nothing recurses, so the frames outside `headers` add up to a bound, calls through pointers
    included. On top comes the deepest chain of calls inside a header. The result is never below a
    header's own figure, which is not added, since its buffers may be inlined into a frame outside.
    """
    outside = deepest = 0
    reports = list(folder.glob("*.su"))
    for report in reports:
        inside: Counter[str] = Counter()
        for file, function, frame in _FRAME.findall(report.read_text(errors="replace")):
            if PureWindowsPath(file).name in headers:  # it takes either kind of slash
                inside[function] += int(frame)
            else:
                outside += int(frame)
        if inside:
            calls = read_calls(report.with_suffix(".o"))
            deepest = max(deepest, *(_depth(function, inside, calls) for function in inside))
    return max([outside + deepest, *headers.values()]) + UNSEEN_STACK if reports else None


def _depth(function: str, frames: Mapping[str, int], calls: Mapping[str, set[str]]) -> int:
    rest = {name: frame for name, frame in frames.items() if name != function}
    callees = calls.get(function, set()).intersection(rest)
    return frames[function] + max((_depth(each, rest, calls) for each in callees), default=0)
