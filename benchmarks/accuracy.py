"""python -m benchmarks.accuracy [SPLITS]

Held-out accuracy beside scikit-learn and mantissa-perceptron, on the sets in PERCEPTC_DATA, and
the time that a network takes to fit. A figure is the mean over 75/25 splits: five for the linear
classifiers, three for regression and letter, and SPLITS (default 1) beside the slow peers.
"""

import json
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import perceptc
from perceptc import Perceptron, PerceptronRegressor
from perceptc.model.assemble import assemble
from perceptc.model.quantise import quantise
from perceptc.model.reference import run

HIDDEN = (48, 32)
REGRESSION = ("concrete", "energy", "power_plant")
CLEAN = (
    *("banknote", "breast_cancer", "digits", "iris", "letter"),
    *("occupancy", "pendigits", "pima", "sonar", "watch_features"),
)


def read(folder, name):
    table = pd.read_csv(folder / f"{name}.csv")
    y = table.iloc[:, -1].to_numpy(float if name in REGRESSION else str)
    return table.iloc[:, :-1].to_numpy(float), y


def split(X, y, seed, stratified=True):
    return train_test_split(X, y, stratify=y if stratified else None, random_state=seed)


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def logistic():
    return scaled(linear_model.LogisticRegression(max_iter=1000))


def accuracy(clf, X, y):
    """The mean over five stratified splits."""
    splits = (split(X, y, seed) for seed in range(5))
    return np.mean([clf.fit(X, y).score(held, labels) for X, held, y, labels in splits])


def timed_fit(estimator, X, y):
    """Return the milliseconds of CPU that it takes."""
    start = time.process_time()
    estimator.fit(X, y)
    return 1000 * (time.process_time() - start)


def model_of(estimator, X):
    """Its model, rounded on all of its training rows, as the `train` command does it."""
    return assemble(estimator.fitted_.parts, X, estimator.fitted_.training)


def device_accuracy(estimator, model, format, X, y):
    """A row that gets no answer counts as wrong."""
    labels = run(quantise(model, format), X).labels
    return np.mean((labels >= 0) & (estimator.classes_[labels] == y))


def flash(model, format):
    """The bytes of the smallest header for a Cortex-M0."""
    return perceptc.export(model, target="microbit", format=format, optimize="size").flash


def show(title, columns, rows, mean=True):
    print(f"\n{title}\n\n| Set | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    means = {"mean": np.mean(list(rows.values()), axis=0)} if mean else {}
    for name, values in (rows | means).items():
        cells = (f"{value:.3f}" if value < 11 else f"{value:,.0f}" for value in values)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def defaults(folder):
    models = {
        "perceptc": Perceptron(),
        "perceptc, one-vs-one": Perceptron(multiclass="ovo"),
        "LogisticRegression": logistic(),
        "scikit-learn Perceptron": scaled(linear_model.Perceptron()),
    }
    sets = {name: read(folder, name) for name in CLEAN}
    rows = {name: [accuracy(model, *sets[name]) for model in models.values()] for name in sets}
    show("Linear models", models, rows)


def networks(folder, splits):
    def measure(X, held, y, labels):
        ours, mlp = Perceptron(hidden=HIDDEN), scaled(MLPClassifier(HIDDEN, random_state=0))
        times = timed_fit(ours, X, y), timed_fit(mlp, X, y)
        forest = RandomForestClassifier(100, random_state=0).fit(X, y)
        rounded = device_accuracy(ours, model_of(ours, X), "int16", held, labels)
        return rounded, forest.score(held, labels), mlp.score(held, labels), *times

    rows = {}
    for name in CLEAN:
        X, y = read(folder, name)
        figures = np.mean([measure(*split(X, y, seed)) for seed in range(splits)], axis=0)
        rows[name] = *figures, figures[-1] / figures[-2]
    columns = "perceptc, int16", "forest", "MLP", "perceptc, ms", "MLP, ms", "MLP / perceptc"
    show(f"Hidden layers of {HIDDEN}, beside a forest of 100 trees", columns, rows)


def letter(folder):
    def measure(X, held, y, labels):
        model = model_of(ours := Perceptron(hidden=(64, 40)).fit(X, y), X)
        return device_accuracy(ours, model, "int8", held, labels), flash(model, "int8")

    data = read(folder, "letter")
    rows = {"letter, (64, 40)": np.mean([measure(*split(*data, n)) for n in range(3)], axis=0)}
    show("Accuracy for the bytes", ("int8", "flash"), rows, mean=False)


def regression(folder):
    def measure(X, held, y, truth):
        mlp = scaled(MLPRegressor(hidden_layer_sizes=HIDDEN, random_state=0))
        mlp = TransformedTargetRegressor(mlp, transformer=StandardScaler())
        ours = PerceptronRegressor(hidden=HIDDEN)
        times = timed_fit(ours, X, y), timed_fit(mlp, X, y)
        model = model_of(ours, X)
        estimates = (
            PerceptronRegressor().fit(X, y).predict(held),
            scaled(linear_model.Ridge()).fit(X, y).predict(held),
            run(quantise(model, "int16"), held).answers,
            mlp.predict(held),
        )
        errors = np.sqrt(np.mean((estimates - truth) ** 2, axis=1))
        return *errors, flash(model, "int16"), *times

    rows = {}
    for name in REGRESSION:
        X, y = read(folder, name)
        rows[name] = np.mean([measure(*split(X, y, seed, False)) for seed in range(3)], axis=0)
    columns = "linear", "Ridge", f"{HIDDEN}, int16", "MLP", "flash", "perceptc, ms", "MLP, ms"
    show("Regression, RMSE", columns, rows, mean=False)


def beside_mantissa(folder):
    import mantissa_perceptron

    def models(seed):
        for rule, rate in ("perceptron", 1), ("delta", 0.001):  # Its published rates.
            yield Perceptron(rule, epochs=100, random_state=seed)
            yield mantissa_perceptron.Perceptron(rate, 100, rule, seed=seed)

    rows = {}
    for name, given in json.loads((folder / "splits.json").read_text()).items():
        X, y = read(folder, name)
        train, test = given["train"], given["test"]
        X, y = StandardScaler().fit(X[train]).transform(X), y == given["positive_label"]
        scores = [
            [clf.fit(X[train], y[train]).score(X[test], y[test]) for clf in models(seed)]
            for seed in range(20)
        ]
        rows[name] = np.mean(scores, axis=0)
    columns = [f"{r}, {who}" for r in ("perceptron", "delta") for who in ("perceptc", "mantissa")]
    show("On mantissa-perceptron's splits, 100 epochs, mean of 20 seeds", columns, rows)


if __name__ == "__main__":
    data = Path(os.environ.get("PERCEPTC_DATA", "."))
    if not (data / "clean").is_dir():
        sys.exit("Set PERCEPTC_DATA to the folder that holds clean/ and regression/.")
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)  # Idle threads of BLAS spin, and the next fit would be charged.
    splits = int(sys.argv[1]) if sys.argv[1:] else 1
    defaults(data / "clean")
    networks(data / "clean", splits)
    letter(data / "clean")
    regression(data / "regression")
    beside_mantissa(data / "clean")
