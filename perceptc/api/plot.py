"""Draws a model. matplotlib is imported only when a picture is asked for."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perceptc.api.models import ModelLike, as_model, read_rows
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources
from perceptc.data.sets.bundled import BUNDLED
from perceptc.errors import InputError, ToolError
from perceptc.evaluation.scoring import answer, measure
from perceptc.evaluation.splitting import sample, take
from perceptc.files import Mark, StrPath, check_output, replacing
from perceptc.model.trained import Model
from perceptc.plots import KINDS, Kind
from perceptc.plots.plane import plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

_NEED_DATA = {"boundary", "updates", "confusion"}
_POINTS = {"boundary": 2000, "updates": 200}
# Labels are not TeX, and the same model gives the same file.
_STYLE: dict[Any, Any] = {"text.parse_math": False, "svg.hashsalt": "perceptc"}
_METADATA = {".png": {"Software": "perceptc"}, ".svg": {"Creator": "perceptc", "Date": None}}


def plot(
    model: ModelLike,
    data: Sources | None = None,
    output: StrPath | None = None,
    *,
    kinds: Kind | Sequence[Kind] = (),
    features: Sequence[str | int] = (),
    force: bool = False,
    **reading: Any,
) -> "Figure":
    """Draw pictures side by side, and save them to `output`, a .png or .svg, if it is given.

    The default `kinds` are all that the model and `data` allow, except `updates`. `features` names
    two to draw the boundary over, in place of a projection. Other keywords go to the reader.
    """
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ModuleNotFoundError as error:
        raise ToolError("Plots need matplotlib (pip install 'perceptc[plot]').") from error
    suffix = Path(output).suffix.lower() if output is not None else ".png"
    if suffix not in _METADATA:
        raise InputError(f"Cannot tell the picture format of {output}. End it in .png or .svg.")
    check_output(output, Mark.PICTURE, model, data, reading.get("labels"), force=force)
    model = as_model(model)
    data = data or (model.training.bundled if model.training.bundled in BUNDLED else None)
    kinds = _choose([kinds] if isinstance(kinds, str) else kinds, model, bool(data))
    needed = data and _NEED_DATA.intersection(kinds)
    dataset = read_rows(model, data, labelled=True, **reading) if data and needed else None

    columns = min(2, len(kinds))
    rows = -(-len(kinds) // columns)
    scale = 1.5 if "updates" in kinds else 1
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((7 * columns * scale, 5 * rows * scale), dpi=120, layout="constrained")
        panels = figure.subfigures(rows, columns, squeeze=False).flat
        for kind, panel in zip(kinds, panels, strict=False):
            _draw(kind, panel, model, dataset, features)
        if output is not None:
            with replacing(output) as file:
                figure.savefig(file, format=suffix[1:], metadata=_METADATA[suffix])
    return figure


def _choose(kinds: Sequence[Kind], model: Model, has_data: bool) -> list[Kind]:
    """The pictures that were asked for, once it is clear that each can be drawn."""
    obstacles = {} if has_data else dict.fromkeys(_NEED_DATA, "give labelled data after the model")
    if not model.training.loss:
        obstacles["loss"] = "this model holds no record of its training"
    for kind in kinds:
        if kind not in KINDS:
            obstacles[kind] = f"choose from {', '.join(KINDS)}"
        if kind in obstacles:
            raise InputError(f"Cannot plot {kind}: {obstacles[kind]}.")
    return list(kinds or (kind for kind in KINDS if kind not in {"updates", *obstacles}))


def _draw(
    kind: Kind,
    panel: "SubFigure",
    model: Model,
    dataset: Dataset | None,
    features: Sequence[str | int],
) -> None:
    from perceptc.evaluation.replay import replay
    from perceptc.plots import charts, regions

    if kind == "loss":
        charts.loss(panel, model.training)
    elif kind == "weights" or dataset is None:
        charts.weights(panel, model)
    elif kind == "confusion":
        charts.confusion(
            panel, model.classes, measure(model, dataset, answer(model, dataset, None)).confusion
        )
    else:
        some = take(dataset, sample(dataset, _POINTS[kind]))
        assert some.y is not None
        view = plane(model, some.X, features)
        if kind == "boundary":
            regions.boundary(panel, model, view, some.y)
        else:
            steps = replay(view.points, some.y, len(model.classes))
            regions.updates(panel, model.classes, view, some.y, steps)
