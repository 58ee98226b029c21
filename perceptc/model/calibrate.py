"""Measures on the training rows what a model file must know without holding them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from perceptc.errors import InputError
from perceptc.model import reference
from perceptc.model.formats import FORMATS
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model

MOST_ROWS = 20_000
_MOST_PRODUCTS = 50_000_000  # Large models are measured on fewer rows, down to _FEWEST_ROWS.
_FEWEST_ROWS = 2_000


def calibrate(model: Model, X: ArrayLike) -> Model:
    """Return `model` with its hidden units' peaks and each format's agreement on rows of `X`."""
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
    agreement = dict.fromkeys(FORMATS, 0.0)
    for format in FORMATS:
        with suppress(InputError):  # A format that cannot hold the model agrees with it nowhere.
            labels = reference.run(quantise(model, format, force=True), rows).labels
            agreement[format] = float(np.mean(labels == expected))
    return replace(model, agreement=agreement)
