"""Pictures of where a classifier draws its boundaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from perceptc.model.heads import Label
from perceptc.model.trained import Model
from perceptc.plots.plane import Floats, Plane

Indices = NDArray[np.intp]
Classify = Callable[[Floats], Indices]
"""Gives the class index at each place in a picture."""
_RING: dict[str, Any] = {"marker": "o", "linestyle": "", "color": "black", "fillstyle": "none"}
_LEGEND_CLASSES = 26
_GRID = 300


@dataclass(frozen=True)
class Update:
    """One mistake, and the classifier that it led to."""

    number: int
    epoch: int
    row: int
    after: Classify


def boundary(figure: SubFigure, model: Model, view: Plane, y: Indices) -> None:
    """The rows, over the regions that the model gives to each class."""
    axes, flat = figure.subplots(), view.flatten(model)
    _regions(axes, view.points, y, model.classes, lambda at: flat.run(at).labels)
    wrong = view.points[model.run(view.rows).labels != y]
    rings = axes.plot(*wrong.T, **_RING, markersize=6, markeredgewidth=0.6)
    axes.locator_params(nbins=6)
    title = "Decision boundary" + (", projected" if len(model.features) > 2 else "")
    axes.set(title=title, xlabel=view.labels[0], ylabel=view.labels[1])
    _legend(figure, model.classes, rings[0], f"wrong ({len(wrong):,} of {len(y):,})")


def updates(
    figure: SubFigure, classes: Sequence[Label], view: Plane, y: Indices, steps: Sequence[Update]
) -> None:
    """A panel for each update: the row that was wrong, and the boundary that followed."""
    columns = min(4, len(steps))
    grid = figure.add_gridspec(-(-len(steps) // columns), columns)
    for index, step in enumerate(steps):
        axes = figure.add_subplot(grid[index], xticks=[], yticks=[], box_aspect=1)
        _regions(axes, view.points, y, classes, step.after)
        rings = axes.plot(*view.points[step.row], **_RING, markersize=12, markeredgewidth=2)
        axes.set_title(f"after update {step.number:,}, epoch {step.epoch}", fontsize="medium")
    figure.suptitle("Rosenblatt's rule on these two axes, update by update")
    figure.supxlabel(view.labels[0], fontsize="medium")
    figure.supylabel(view.labels[1], fontsize="medium")
    _legend(figure, classes, rings[0], "the mistake")


def _regions(
    axes: Axes, points: Floats, y: Indices, classes: Sequence[Label], classify: Classify
) -> None:
    colours = _colours(len(classes))
    pad = 0.06 * np.ptp(points, axis=0)
    pad[pad == 0] = 1
    low, high = points.min(axis=0) - pad, points.max(axis=0) + pad
    across, up = np.linspace(low, high, _GRID).T
    found = np.array([classify(np.column_stack([across, np.full(_GRID, at)])) for at in up])
    tints = 1 - 0.22 * (1 - colours[found])
    axes.imshow(tints, origin="lower", aspect="auto", extent=(low[0], high[0], low[1], high[1]))
    axes.scatter(
        points[:, 0], points[:, 1], np.clip(4000 / len(y), 4, 16), colours[y], linewidths=0
    )


def _colours(count: int) -> Floats:
    if count <= 20:
        return np.asarray(colormaps["tab10" if count <= 10 else "tab20"](range(count))[:, :3])
    return np.asarray(colormaps["turbo"](np.linspace(0, 1, count))[:, :3])


def _legend(figure: SubFigure, classes: Sequence[Label], ring: Line2D, meaning: str) -> None:
    listed = classes if len(classes) <= _LEGEND_CLASSES else ()
    dots = [Line2D([], [], marker="o", linestyle="", color=c) for c in _colours(len(listed))]
    labels = [*(f"{label!s:.30}" for label in listed), meaning]
    figure.legend(
        [*dots, ring],
        labels,
        loc="outside right center",
        frameon=False,
        fontsize="small",
        labelspacing=0.5 if len(listed) <= 20 else 0.2,
    )
