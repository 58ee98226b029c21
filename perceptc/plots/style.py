"""What the pictures share: the colours of the classes, and their legend."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from perceptc.model.heads import Label
from perceptc.model.layers import Floats

_LEGEND_CLASSES = 26


def colours(count: int) -> Floats:
    """A row of red, green and blue for each class."""
    if count <= 20:
        return np.asarray(colormaps["tab10" if count <= 10 else "tab20"](range(count))[:, :3])
    return np.asarray(colormaps["turbo"](np.linspace(0, 1, count))[:, :3])


def dot_size(points: int) -> float:
    return min(max(4000 / max(points, 1), 4), 16)


def legend(figure: SubFigure, classes: Sequence[Label], marks: Mapping[str, Line2D]) -> None:
    """Name the classes, if they are not too many, and some other marks."""
    listed = classes if len(classes) <= _LEGEND_CLASSES else ()
    dots = [Line2D([], [], marker="o", linestyle="", color=c) for c in colours(len(listed))]
    figure.legend(
        [*dots, *marks.values()],
        [*(f"{label!s:.30}" for label in listed), *marks],
        loc="outside right center",
        frameon=False,
        fontsize="small",
        labelspacing=0.5 if len(listed) <= 20 else 0.2,
    )
