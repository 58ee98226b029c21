"""Pictures of where a classifier draws its boundaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray

from perceptc.model.heads import Classifier, Label
from perceptc.model.result import Result
from perceptc.model.trained import Model
from perceptc.plots.charts import name_ticks
from perceptc.plots.plane import Floats, Plane
from perceptc.plots.style import colours, dot_size, legend

Indices = NDArray[np.intp]
Classify = Callable[[Floats], Indices]
"""Gives the class index at each place in a picture."""
_RING: dict[str, Any] = {"marker": "o", "linestyle": "", "color": "black", "fillstyle": "none"}
_GRID = 300


@dataclass(frozen=True)
class Update:
    """One mistake, and the classifier that it led to."""

    number: int
    epoch: int
    row: int
    after: Classify


def boundary(figure: SubFigure, model: Model, view: Plane, y: Indices, chosen: bool) -> None:
    """The rows over the regions of the classes, if the picture can show those truly.

    It can if every row lies in the region of the class that the model gives it. If not, axes that
    the user has `chosen` are drawn without regions, and any others give way to the rows' leads.
    """
    result, flat = replace(model, gate=None).run(view.rows), view.flatten(model)
    true_to_model = np.array_equal(flat.run(view.points).answers, result.answers)
    if not (true_to_model or chosen):
        _leads(figure, model, result, y)
        return
    axes, count = figure.subplots(), len(model.features)
    if true_to_model:
        _regions(axes, view.points, len(model.classes), lambda at: flat.run(at).answers)
        title = "Decision boundary" + f", projected from {count:,} features" * (count > 2)
    else:
        title = f"2 of {count:,} features: too few to show the boundary"
    _points(axes, view.points, y, len(model.classes))
    wrong = view.points[result.answers != y]
    rings = axes.plot(*wrong.T, **_RING, markersize=6, markeredgewidth=0.6)
    axes.locator_params(nbins=6)
    axes.set(title=title, xlabel=view.labels[0], ylabel=view.labels[1])
    legend(figure, model.classes, {f"wrong ({len(wrong):,} of {len(y):,})": rings[0]})


def _leads(figure: SubFigure, model: Model, result: Result, y: Indices) -> None:
    """A strip for each class, in which the boundary is at 0 whatever the model."""
    assert isinstance(model.head, Classifier)
    axes, right = figure.subplots(), result.answers == y
    ahead = np.abs(model.head.least_lead(result.scores, result.answers))
    behind = np.abs(model.head.leads(result.scores, result.answers)[np.arange(len(y)), y])
    heights = y + np.random.default_rng(0).uniform(-0.35, 0.35, len(y))
    _points(
        axes, np.column_stack([np.where(right, ahead, -behind), heights]), y, len(model.classes)
    )
    axes.axvline(0, color="black", linewidth=0.8)
    name_ticks(axes.yaxis, model.classes)
    axes.invert_yaxis()
    axes.set(
        title=f"Each row's side of the boundary: {np.sum(~right):,} of {len(y):,} wrong",
        xlabel="lead of the true class's score over its best rival (below 0 is wrong)",
    )


def updates(
    figure: SubFigure, classes: Sequence[Label], view: Plane, y: Indices, steps: Sequence[Update]
) -> None:
    """A panel for each update: the row that was wrong, and the boundary that followed."""
    columns = min(4, len(steps))
    grid = figure.add_gridspec(-(-len(steps) // columns), columns)
    for index, step in enumerate(steps):
        axes = figure.add_subplot(grid[index], xticks=[], yticks=[], box_aspect=1)
        _regions(axes, view.points, len(classes), step.after)
        _points(axes, view.points, y, len(classes))
        rings = axes.plot(*view.points[step.row], **_RING, markersize=12, markeredgewidth=2)
        axes.set_title(f"after update {step.number:,}, epoch {step.epoch}", fontsize="medium")
    figure.suptitle("Rosenblatt's rule on these two axes, update by update")
    figure.supxlabel(view.labels[0], fontsize="medium")
    figure.supylabel(view.labels[1], fontsize="medium")
    legend(figure, classes, {"the mistake": rings[0]})


def _regions(axes: Axes, points: Floats, n_classes: int, classify: Classify) -> None:
    pad = 0.06 * np.ptp(points, axis=0)
    pad[pad == 0] = 1
    low, high = points.min(axis=0) - pad, points.max(axis=0) + pad
    across, up = np.linspace(low, high, _GRID).T
    found = classify(np.column_stack([np.tile(across, _GRID), up.repeat(_GRID)]))
    tints = 1 - 0.22 * (1 - colours(n_classes)[found.reshape(_GRID, _GRID)])
    axes.imshow(tints, origin="lower", aspect="auto", extent=(low[0], high[0], low[1], high[1]))


def _points(axes: Axes, points: Floats, y: Indices, n_classes: int) -> None:
    axes.scatter(points[:, 0], points[:, 1], dot_size(len(y)), colours(n_classes)[y], linewidths=0)
