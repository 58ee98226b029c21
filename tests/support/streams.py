"""Random windowed models, and streams that probe them."""

from dataclasses import replace
from typing import get_args

import numpy as np

from perceptc.harness import streams
from perceptc.model import reference, scales
from perceptc.model.assemble import assemble
from perceptc.model.frontends import Windows
from perceptc.model.result import Status
from perceptc.model.statistics import describe
from perceptc.model.trained import Training
from perceptc.model.window import TOP, Band, Kind, Measure, Window
from tests.support.models import COUNTS, KINDS, changed, random_parts, readings

PLAIN = ("mean", "spread", "min", "max", "change")


def random_windowed(seed, length, hop, channels=2, classes=3, *, hidden=0, gaps=False, unused=0):
    """A calibrated model with every kind of feature and random weights, and its samples."""
    rng = np.random.default_rng(seed)
    count = length + 40 * hop
    X = np.column_stack([readings(rng, rng.choice(KINDS + COUNTS), count) for _ in range(channels)])
    X = X.astype(np.float32)
    if gaps:
        X[rng.random(count) < 0.1, 0] = np.nan
    described = describe(X, [f"c{j}" for j in range(channels)])
    ranges = [(2 * each.low - each.high, 2 * each.high - each.low) for each in described]
    placed = tuple(scales.place(each, scales.finest_shift(each, TOP), TOP) for each in ranges)
    bands = [Band.around(2.1 * 120 ** rng.random(), quality) for quality in (1, 8)]
    kinds = [*((kind, None) for kind in PLAIN), *(("band", band) for band in bands)]
    measures = tuple(Measure(kind, j, band) for j in range(channels) for kind, band in kinds)
    if seed % 2:  # The order that training gives.
        measures = tuple(sorted(measures, key=lambda measure: get_args(Kind).index(measure.kind)))
    window = Window(length, hop, described, placed, measures)

    rows = window.features(X)
    features = describe(rows, window.names)
    parts = random_parts(rng, Windows(features, window=window), classes, hidden, unused)
    return assemble(parts, rows, Training(len(rows))), X


def keeping(model, *names):
    """The model with weights only on the features that have one of the words in their name."""
    kept = [bool({*names} & {*feature.name.split()}) for feature in model.features]
    first = replace(model.layers[0], weights=model.layers[0].weights * kept)
    return changed(model, layers=(first, *model.layers[1:]))


def probing_stream(device, X):
    """The samples, then all of verify's streams with no reset between."""
    batches = streams.batches(device, device.model.window, None, None)
    return np.vstack([X, *(stream for batch in batches for stream in batch.streams[:4])])


def pushed(device, samples):
    """What `push_scores` must give for each sample: the result, then the scores' bits or 0."""
    model, window = device.model, device.model.window
    result = reference.run(device, window.features(samples, used=model.used))
    words = np.zeros((len(samples), 1 + model.n_scores), np.int32)
    words[:, 0] = Status.PENDING
    ends = window.begins(len(samples)) + window.length - 1
    words[ends] = np.column_stack([result.labels, result.scores.view(np.int32)])
    return words
