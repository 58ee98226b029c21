"""Runs Rosenblatt's rule one row at a time, to show what each update does."""

from copy import deepcopy
from functools import partial

import numpy as np

from perceptc.plots.plane import Floats
from perceptc.plots.regions import Indices, Update
from perceptc.trainer.estimator import Perceptron

EPOCHS = 10
SHOWN = 12


def replay(points: Floats, y: Indices, n_classes: int) -> list[Update]:
    """Learn from the points of a picture, and return the first updates and the last."""
    centre, spread = points.mean(axis=0), points.std(axis=0)
    spread[spread == 0] = 1

    def classify(solver: Perceptron, places: Floats) -> Indices:
        return solver.predict((places - centre) / spread)

    rows, classes = (points - centre) / spread, np.arange(n_classes)
    solver = Perceptron("perceptron", standardize=False)
    random = np.random.default_rng(0)
    updates: list[Update] = []
    for epoch in range(1, EPOCHS + 1):
        for row in random.permutation(len(rows)).tolist():
            if solver.partial_fit(rows[[row]], y[[row]], classes=classes).mistakes_[-1]:
                number = updates[-1].number + 1 if updates else 1
                after = partial(classify, deepcopy(solver))
                updates[SHOWN - 1 :] = [Update(number, epoch, row, after)]
        if updates[-1].epoch < epoch:
            break
    return updates
