"""python -m benchmarks.network [FILE ...]

Trains 32 hidden units beside scikit-learn's MLPClassifier, on the files given or on those in
PERCEPTC_DATA/clean, or else on the bundled sets. Then learns XOR and verifies it on emulated chips.
"""

import io
import os
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perceptc
from perceptc.cli import main as command_line
from perceptc.data.sets.bundled import BUNDLED
from perceptc.evaluation.scoring import run

HIDDEN = 32
SPLITS = 5
SEEDS = 20
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def timed_fit(estimator, X, y):
    start = time.process_time()
    estimator.fit(X, y)
    return time.process_time() - start


def measure(dataset, split):
    """Return five accuracies on a held-out quarter, then the two fits' seconds of CPU."""
    X, unseen, y, truth = train_test_split(
        dataset.X, dataset.y, stratify=dataset.y, random_state=split
    )
    ours = perceptc.Perceptron(hidden=HIDDEN)
    theirs = make_pipeline(StandardScaler(), MLPClassifier((HIDDEN,), random_state=0))
    seconds = timed_fit(theirs, X, y), timed_fit(ours, X, y)
    rounded = (run(ours.model_, unseen, format).labels for format in ("int16", "int8"))
    return (
        perceptc.Perceptron().fit(X, y).score(unseen, truth),
        theirs.score(unseen, truth),
        ours.score(unseen, truth),
        *(np.mean(labels == truth) for labels in rounded),
        *seconds,
    )


def print_figures(name, accuracies, seconds):
    (theirs, ours), shares = seconds, (f"{share:.4f}" for share in accuracies)
    print_row(name, *shares, f"{1e3 * theirs:,.0f}", f"{1e3 * ours:,.1f}", f"{theirs / ours:.0f}x")


def compare(sources):
    accuracies = "Linear", "MLPClassifier", f"hidden={HIDDEN}", "int16", "int8"
    print_head("Data", *accuracies, "MLPClassifier, ms", "perceptc, ms", "Faster")
    figures = []
    for source in sources:
        dataset = perceptc.read_training(source)
        figures.append(np.mean([measure(dataset, split) for split in range(SPLITS)], axis=0))
        print_figures(Path(source).stem, *np.split(figures[-1], [-2]))
    shares, seconds = np.hsplit(np.array(figures), [-2])
    print_figures("mean (times: geometric)", shares.mean(axis=0), np.exp(np.log(seconds).mean(0)))


def from_python(hidden, seed):
    return perceptc.Perceptron(hidden=hidden, random_state=seed).fit(*XOR).model_


def from_command_line(hidden, seed):
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "xor.csv"), Path(folder, "xor.json")
        data.write_text("a,b,label\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
        arguments = ["train", data, "--hidden", hidden, "--seed", seed, "-o", model]
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            command_line(list(map(str, arguments)), standalone_mode=False)
        return perceptc.load(model)


def xor():
    print_head("Hidden units", "XOR learnt, Python", "Command line", "Verified, emulated micro:bit")
    for hidden in 2, 4, 8, HIDDEN, 256:
        learnt = (
            sum(
                run(train(hidden, seed), XOR[0], "int16").labels.tolist() == XOR[1]
                for seed in range(SEEDS)
            )
            for train in (from_python, from_command_line)
        )
        report = perceptc.verify(from_python(hidden, 0), "microbit", data=XOR[0])
        verified = f"{report.mismatches} mismatches in {report.rows:,} rows"
        print_row(hidden, *(f"{count} of {SEEDS} seeds" for count in learnt), verified)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    clean = Path(os.environ.get("PERCEPTC_DATA", "data"), "clean")
    compare(sys.argv[1:] or sorted(clean.glob("*.csv")) or BUNDLED)
    xor()
