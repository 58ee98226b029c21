"""The headline figures as a picture."""

from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure

from benchmarks.bare.chips import CHIPS
from benchmarks.inference.contest import BOARDS, from_floats
from benchmarks.inference.subjects import Subject


def draw(subjects: Sequence[Subject], path: str) -> None:
    figure = Figure(figsize=(10, 1.1 + 0.32 * len(subjects)), layout="constrained")
    figure.suptitle("perceptc: times faster than the best peer, from raw float readings")
    titles = [each.title for each in subjects]
    for axes, chip in zip(figure.subplots(1, len(BOARDS), sharey=True), BOARDS, strict=True):
        bars = axes.barh(titles, [from_floats(each, chip).ratio for each in subjects], 0.7)
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.axvline(1, color="white", linewidth=1)
        axes.set_title(f"{CHIPS[chip].title}, {CHIPS[chip].unit}", fontsize=10, loc="left")
        axes.set_xticks([1], ["peer"])
        axes.margins(x=0.25)
        axes.spines[:].set_visible(False)
        axes.tick_params(left=False)
    axes.invert_yaxis()
    with matplotlib.rc_context({"svg.hashsalt": "perceptc"}):  # The same counts give the same file.
        figure.savefig(path, metadata={"Date": None})
