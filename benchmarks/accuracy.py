"""python -m benchmarks.accuracy

Held-out accuracy beside scikit-learn and mantissa-perceptron, on the sets in PERCEPTC_DATA/clean.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from perceptc import Perceptron

CLEAN = (
    *("banknote", "breast_cancer", "digits", "iris", "letter"),
    *("occupancy", "pendigits", "pima", "sonar", "watch_features"),
)


def read(folder, name):
    table = pd.read_csv(folder / f"{name}.csv", dtype={"label": str})
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(str)


def logistic():
    return make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000))


def accuracy(clf, X, y):
    """The mean over five stratified 75/25 splits."""
    splits = (train_test_split(X, y, stratify=y, random_state=seed) for seed in range(5))
    return np.mean([clf.fit(X, y).score(held, labels) for X, held, y, labels in splits])


def show(columns, rows):
    print(f"| Set | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, values in {**rows, "mean": np.mean(list(rows.values()), axis=0)}.items():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in values)} |")


def defaults(folder):
    models = {
        "perceptc": Perceptron(),
        "perceptc, one-vs-one": Perceptron(multiclass="ovo"),
        "LogisticRegression": logistic(),
        "scikit-learn Perceptron": make_pipeline(StandardScaler(), linear_model.Perceptron()),
    }
    print("Defaults, mean of five stratified 75/25 splits\n")
    sets = {name: read(folder, name) for name in CLEAN}
    show(models, {name: [accuracy(m, *sets[name]) for m in models.values()] for name in sets})


def beside_mantissa(folder):
    import mantissa_perceptron

    def models(seed):
        for rule, rate in ("perceptron", 1), ("delta", 0.001):  # Its published rates.
            yield Perceptron(rule, epochs=100, random_state=seed)
            yield mantissa_perceptron.Perceptron(rate, 100, rule, seed=seed)

    rows = {}
    for name, split in json.loads((folder / "splits.json").read_text()).items():
        X, y = read(folder, name)
        train, test = split["train"], split["test"]
        X, y = StandardScaler().fit(X[train]).transform(X), y == split["positive_label"]
        scores = [
            [clf.fit(X[train], y[train]).score(X[test], y[test]) for clf in models(seed)]
            for seed in range(20)
        ]
        rows[name] = np.mean(scores, axis=0)
    print("\nOn mantissa-perceptron's splits, 100 epochs, mean of 20 seeds\n")
    show([f"{r}, {who}" for r in ("perceptron", "delta") for who in ("perceptc", "mantissa")], rows)


if __name__ == "__main__":
    clean = Path(os.environ.get("PERCEPTC_DATA", "."), "clean")
    if not clean.is_dir():
        sys.exit("Set PERCEPTC_DATA to the folder that holds clean/.")
    defaults(clean)
    beside_mantissa(clean)
