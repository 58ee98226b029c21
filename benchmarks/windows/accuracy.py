"""What each set of features gains on recordings that training never saw, and what it costs."""

from dataclasses import replace

import numpy as np

from benchmarks.windows.chip import exported, measure
from perceptc import Model, train
from perceptc.data.dataset import Dataset
from perceptc.data.windows import cut
from perceptc.evaluation.scoring import run
from perceptc.model.formats import WINDOW_FEATURES

SETS = [
    "mean,spread",
    "mean,spread,min,max",
    "mean,spread,min,max,change",
    "mean,spread,min,max,change,band",
    WINDOW_FEATURES,
]


def vibration(*hertz: float, noise: float = 0.5, seed: int = 0) -> Dataset:
    """Eight one-second recordings at 1 kHz of each tone, at amplitude 1, within 1% of its pitch."""
    rng = np.random.default_rng(seed)
    y = np.tile(np.arange(len(hertz)), 8)
    pitches = np.array(hertz)[y] * rng.uniform(0.99, 1.01, len(y))
    turns = np.outer(pitches, np.arange(1000) / 1000) + rng.random((len(y), 1))
    X = np.sin(2 * np.pi * turns) + noise * rng.normal(size=turns.shape)
    takes = np.arange(len(y))
    return Dataset(
        X.reshape(-1, 1).astype(np.float32),
        y.repeat(1000),
        tuple(f"{each:g} Hz" for each in hertz),
        ("a",),
        (None,),
        starts=takes * 1000,
        groups=(takes // len(hertz)).repeat(1000),
    )


def part(data: Dataset, rows: np.ndarray) -> Dataset:
    """The whole recordings that `rows` marks."""
    starts = np.flatnonzero(np.isin(np.flatnonzero(rows), data.starts))
    return replace(data, X=data.X[rows], y=data.y[rows], groups=data.groups[rows], starts=starts)


def hits(model: Model, data: Dataset) -> np.ndarray:
    windows = cut(data, model.window)
    return run(model, windows.X, "int16").labels == windows.y


def left_out(data: Dataset, **options: object) -> float:
    """The share of windows that int16 gets right, with each group in turn kept from training."""
    right = []
    for group in np.unique(data.groups):
        model = train(part(data, data.groups != group), holdout=0, **options).model
        right += hits(model, part(data, data.groups == group)).tolist()
    return float(np.mean(right))


def report(watch: Dataset, gestures: Dataset) -> None:
    takes = gestures.starts.searchsorted(np.arange(len(gestures.X)), "right")
    tasks = {
        "Watch": (watch, 100, 50),
        "Gestures": (replace(gestures, groups=takes % 5), 119, 119),
        "50 or 120 Hz": (vibration(50, 120), 128, 64),
        "50 or 60 Hz": (vibration(50, 60), 128, 64),
        "400 or 440 Hz": (vibration(400, 440), 128, 64),
    }
    print("## Accuracy of int16 on unseen recordings, and the cost of the watch model\n")
    print(f"| Features | {' | '.join(tasks)} | Cortex-M0 instructions a window | Uno state bytes |")
    print("|---" + "|--:" * (len(tasks) + 2) + "|")
    for features in SETS:
        scores = [left_out(d, window=n, hop=h, features=features) for d, n, h in tasks.values()]
        model = train(watch, holdout=0, window=100, hop=50, features=features).model
        m0, uno = (
            measure(c, model, watch, *exported(model, c)) for c in ("cortex-m0", "atmega328p")
        )
        cells = [*(f"{score:.3f}" for score in scores), f"{m0.cost:,.0f}", f"{uno.ram}"]
        print(f"| `{features}` | {' | '.join(cells)} |", flush=True)
    print("\nThe goal for the watch data is 0.85, and the aim 0.90.\n")
