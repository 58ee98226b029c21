"""Turns a data set of samples into one of windows."""

import numpy as np
from numpy.typing import NDArray

from perceptc.data.dataset import Dataset
from perceptc.errors import InputError
from perceptc.model.window import Indices, Window


def cut(samples: Dataset, window: Window, used: NDArray[np.bool_] | None = None) -> Dataset:
    """Measure every window that lies within one run. Without groups, each run is a group."""
    lengths = np.diff(samples.starts, append=len(samples.X))
    begins = window.begins(len(samples.X), samples.starts)
    require_window("The data", lengths, window.length)
    notes = samples.notes
    if len(short := lengths[lengths < window.length]):
        notes += (
            f"Left out {len(short):,} of {len(lengths):,} recordings, which are shorter than the "
            f"window ({short.sum():,} rows).",
        )
    runs = samples.starts.searchsorted(begins, "right") - 1
    weights = samples.weights
    if weights is not None:
        totals = np.append(0, weights.cumsum())
        weights = (totals[begins + window.length] - totals[begins]) / window.length
    return Dataset(
        X=window.features(samples.X, samples.starts, used),
        y=None if samples.y is None else samples.y[begins],
        classes=samples.classes,
        names=window.names,
        categories=(None,) * len(window.measures),
        label_column=samples.label_column,
        named=samples.named,
        notes=notes,
        groups=runs if samples.groups is None else samples.groups[begins],
        weights=weights,
        window=window,
    )


def require_window(what: str, lengths: Indices, length: int) -> None:
    """Refuse recordings of these lengths unless one of them holds a window."""
    if lengths.max(initial=0) >= length:
        return
    raise InputError(
        f"{what} has no window of {length:,} samples: its longest recording has "
        f"{lengths.max(initial=0):,}. A window crosses no blank line and no change of file, label "
        "or group. Record for longer, keep the rows in time order, or use a shorter --window."
    )
