"""Measures on the training rows what a model file must know without holding them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perceptc.errors import InputError
from perceptc.model import reference
from perceptc.model.formats import FORMATS, Format
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model

MOST_ROWS = 20_000
_MOST_PRODUCTS = 50_000_000  # Large models are measured on fewer rows, down to _FEWEST_ROWS.
_FEWEST_ROWS = 2_000
_CLASS_AT_RISK = 0.9  # With less agreement than this in one class, int8 tries `_WIDER` ranges.
_WIDER = (32, 1024)
Marks = NDArray[np.bool_]


def calibrate(model: Model, X: ArrayLike) -> Model:
    """Return `model` with the hidden peaks, int8's range and the agreements for rows of `X`."""
    rows = model.table(X)
    products = sum(layer.weights.size for layer in model.layers)
    wanted = min(max(_MOST_PRODUCTS // products, _FEWEST_ROWS), MOST_ROWS)
    if len(rows) > wanted:  # Golden-ratio steps cover the rows evenly and resonate with no period.
        places = np.arange(wanted) * ((5**0.5 - 1) / 2) % 1
        rows = rows[np.sort((places * len(rows)).astype(np.intp))]

    layers, values = [], model.centred(rows)
    for layer in model.layers[:-1]:
        values = np.maximum(values @ layer.weights.T + layer.bias, 0)
        # Three digits are plenty, and do not depend on the order in which BLAS adds.
        peaks = np.max(values, axis=0, where=np.isfinite(values), initial=0)
        layers.append(replace(layer, peaks=tuple(float(f"{peak:.3g}") for peak in peaks)))
    model = replace(model, layers=(*layers, model.layers[-1]))

    expected = model.run(rows).labels
    agrees = {format: _agrees(model, format, rows, expected) for format in FORMATS}
    # A rare class may lie in the tails that int8 cuts off, and vanish at little cost overall.
    for sigmas in _WIDER:
        shares = _by_class(agrees["int8"], expected)
        if shares.min(initial=1) >= _CLASS_AT_RISK:
            break
        wider = replace(model, int8_sigmas=sigmas)
        found = _agrees(wider, "int8", rows, expected)
        if _by_class(found, expected).sum() > shares.sum():
            model, agrees["int8"] = wider, found
    return replace(model, agreement={format: float(agrees[format].mean()) for format in FORMATS})


def _agrees(model: Model, format: Format, rows: NDArray[Any], expected: NDArray[np.intp]) -> Marks:
    """Where the format picks the expected class, which is nowhere if it cannot hold the model."""
    try:
        device = quantise(model, format, force=True)
    except InputError:
        return np.zeros(len(rows), bool)
    return np.asarray(reference.run(device, rows).labels == expected)


def _by_class(agrees: Marks, expected: NDArray[np.intp]) -> NDArray[np.float64]:
    """The agreement within each class that occurs."""
    _, classes, sizes = np.unique(expected, return_inverse=True, return_counts=True)
    return np.asarray(np.bincount(classes, agrees) / sizes)
