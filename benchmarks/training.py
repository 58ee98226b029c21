"""python -m benchmarks.training

Times fit and predict beside scikit-learn and mantissa-perceptron, and measures their memory.
Each time is the least of several, taken in turn. perceptc's includes standardising; the peers are
given rows that need none. `benchmarks.accuracy` times the networks. The memory table needs Linux.
"""

import subprocess
import sys
import time
from functools import partial

import mantissa_perceptron as mantissa
import numpy as np
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from perceptc import Perceptron, PerceptronRegressor

BINARY = [
    *((400, 4, 100), (1_029, 4, 100), (426, 30, 100), (5_000, 12, 20), (5_000, 60, 20)),
    *((3_000, 561, 20), (9_000, 300, 10), (30_000, 60, 10), (100_000, 16, 20)),
    *((100_000, 64, 10), (1_000_000, 16, 5), (20_000, 561, 10)),
]
MULTICLASS = [(150, 4, 100, 3), (1_797, 64, 30, 10), (20_000, 16, 10, 26), (10_000, 561, 10, 6)]
PREDICT = [
    *((1, 30, 2), (100, 30, 2), (1_000_000, 16, 2), (20_000, 561, 2)),
    *((100, 64, 10), (100_000, 64, 10), (100_000, 16, 26), (20_000, 561, 6), (20_000, 1_000, 100)),
]
UNITS = (", ms", " / perceptc")
MEMORY = """
import re, numpy as np
from {} import Perceptron
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
X = np.arange({rows} * 16, dtype=np.float32).reshape(-1, 16)
np.sin(X, out=X)
y = X[:, 0] > 0
before = peak()
Perceptron({}=3).fit(X, y)
print(peak(), peak() - before)
"""


def data(rows, features, classes=2, wrong=0.1):
    """Standard normal rows, labelled by random planes but for a share that is labelled wrongly."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, features), np.float32)
    y = (X @ rng.standard_normal((features, classes), np.float32)).argmax(axis=1)
    return X, (y + (rng.random(rows) < wrong) * rng.integers(1, classes, rows)) % classes


def race(*calls):
    """Return each call's least time, over at least two rounds and a third of a second."""
    rounds, end = [], time.perf_counter() + 0.3
    while len(rounds) < 2 or time.perf_counter() < end:
        rounds.append([seconds(call) for call in calls])
    return np.min(rounds, axis=0)


def seconds(call):
    """Time one call, or a short burst of them if they are quick."""
    count, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < 0.002:
        call()
        count += 1
    return spent / count


def heading(title, first, *peers):
    columns = [first, "perceptc, ms", *(f"{peer}{unit}" for peer in peers for unit in UNITS)]
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def line(name, times):
    ours, *peers = 1000 * times
    cells = [f"{peer:.4g} | {peer / ours:.2f}x" for peer in peers]
    print(f"| {name} | {ours:.4g} | {' | '.join(cells)} |", flush=True)


def read_through(X, passes):
    """The floor that memory sets: read the table from end to end, and learn nothing."""
    for _ in range(passes):
        X.view(np.int32).max()


def fit_times(X, y, epochs, *models, floor=False):
    reading = [partial(read_through, X, epochs + 1)] * floor  # One pass is for the statistics.
    times = race(*(partial(model.fit, X, y) for model in models), *reading)
    for model in models:
        ran = getattr(model, "n_epochs_", None) or model.n_iter_
        assert ran == epochs, f"{model} stopped after {ran} of {epochs} epochs"
    return times


def sklearn(epochs):
    return linear_model.Perceptron(max_iter=epochs, tol=None)


def fitting():
    shape = "Rows x features, epochs"
    for wrong in 0.02, 0.1:
        peers = "mantissa", "scikit-learn", "reading alone"
        heading(f"Rosenblatt's rule, {wrong:.0%} of labels wrong", shape, *peers)
        for rows, features, epochs in BINARY:
            models = Perceptron("perceptron", epochs=epochs), mantissa.Perceptron(1, epochs)
            X, y = data(rows, features, 2, wrong)
            times = fit_times(X, y, epochs, *models, sklearn(epochs), floor=True)
            line(f"{rows:,} x {features:,}, {epochs}", times)

    heading("The default rule, with as many epochs as the peer's", shape, "mantissa")
    for rows, features, epochs in BINARY:
        models = Perceptron(epochs=epochs, early_stopping=False), mantissa.Perceptron(1, epochs)
        line(
            f"{rows:,} x {features:,}, {epochs}", fit_times(*data(rows, features), epochs, *models)
        )

    heading("The delta rule", shape, "mantissa")
    for rows, features, epochs in BINARY:
        ours = Perceptron("delta", epochs=epochs, learning_rate=0.001)
        times = fit_times(
            *data(rows, features), epochs, ours, mantissa.Perceptron(0.001, epochs, "delta")
        )
        line(f"{rows:,} x {features:,}, {epochs}", times)

    heading("Rosenblatt's rule with more classes", f"{shape}, classes", "scikit-learn")
    for rows, features, epochs, classes in MULTICLASS:
        for scheme in "ovr", "joint":
            ours = Perceptron("perceptron", epochs=epochs, multiclass=scheme)
            times = fit_times(*data(rows, features, classes), epochs, ours, sklearn(epochs))
            line(f"{rows:,} x {features:,}, {epochs}, {classes} ({scheme})", times)


def fitting_by_default():
    """Each side standardises, and chooses its own epochs."""
    peers = {Perceptron: linear_model.Perceptron, PerceptronRegressor: linear_model.Ridge}
    for ours, peer in peers.items():
        heading(f"{ours.__name__}, all by default", "Rows x features", peer.__name__)
        for rows, features in (1_029, 4), (5_000, 60), (9_000, 300), (100_000, 16):
            models = ours(), make_pipeline(StandardScaler(), peer())
            X, y = data(rows, features)
            line(f"{rows:,} x {features:,}", race(*(partial(each.fit, X, y) for each in models)))


def predicting():
    for title, binary in ("Predicting", True), ("Predicting with more classes", False):
        heading(title, "Rows x features, classes", *["mantissa"] * binary, "scikit-learn")
        for rows, features, classes in PREDICT:
            if (classes == 2) == binary:
                models = [Perceptron(), *[mantissa.Perceptron()] * binary, sklearn(5)]
                training, (X, _) = data(1000, features, classes), data(rows, features, classes)
                times = race(*(partial(model.fit(*training).predict, X) for model in models))
                line(f"{rows:,} x {features:,}, {classes}", times)


def memory():
    print("\nPeak memory, MB\n\n| | Import and fit 400 x 16 | Added for 61 MB |\n|---|--:|--:|")
    packages = {
        "perceptc": "epochs",
        "mantissa_perceptron": "epochs",
        "sklearn.linear_model": "max_iter",
    }
    for package in packages.items():
        runs = (
            [sys.executable, "-Wignore", "-c", MEMORY.format(*package, rows=n)]
            for n in (400, 10**6)
        )
        (small, _), (_, added) = (map(float, subprocess.check_output(run).split()) for run in runs)
        print(f"| {package[0]} | {small:.1f} | {added:.1f} |")


if __name__ == "__main__":
    fitting()
    fitting_by_default()
    predicting()
    memory()
