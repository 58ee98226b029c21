"""Random models of every shape, and rows that probe them."""

import numpy as np

from perceptc.model.calibrate import calibrate
from perceptc.model.features import Feature
from perceptc.model.trained import Layer, Model

KINDS = ("signed", "positive", "negative", "far", "tiny", "huge", "sparse", "heavy")
COUNTS = ("pixel", "adc", "imu", "flag")


def readings(rng, kind, rows):
    normal = rng.normal(size=rows)
    return {
        "signed": lambda: (normal + rng.normal()) * 10 ** rng.uniform(-2, 3),
        "positive": lambda: np.exp(normal / 2) * 10 ** rng.uniform(-2, 3),
        "negative": lambda: normal - 70,
        "far": lambda: 101325 + 5 * normal,
        "tiny": lambda: normal * 1e-5,
        "huge": lambda: (normal + 3) * 1e12,
        "sparse": lambda: np.maximum(normal, 0),
        "heavy": lambda: rng.standard_t(3, rows),
        "pixel": lambda: np.clip(np.round(normal * 6), 0, 16),
        "adc": lambda: np.round(rng.uniform(300, 3000) + normal * rng.uniform(3, 60)),
        "imu": lambda: np.clip(np.round(normal * 10 ** rng.uniform(1, 4)), -32768, 32767),
        "flag": lambda: normal > 0.5,
        "celsius": lambda: rng.uniform(2, 25, rows),
        "wide": lambda: np.round(normal * 10 ** rng.uniform(2, 5)),
    }[kind]()


def random_model(
    seed, features=6, classes=3, *, kinds=KINDS, hidden=0, vote=False, gaps=0, unused=0
):
    """A calibrated model with random weights, and the rows that it was calibrated on."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([readings(rng, rng.choice(kinds), 200) for _ in range(features)])
    X = X.astype(np.float32)
    for j in rng.choice(features, gaps, replace=False):
        X[:20, j] = np.nan
    described = []
    for j, column in enumerate(X.T.astype(float)):
        seen = column[~np.isnan(column)]
        facts = map(float, (seen.mean(), seen.std(), seen.min(), seen.max()))
        described.append(Feature(f"x{j}", *facts, bool((seen % 1 == 0).all()), len(seen) < len(X)))

    scores = classes * (classes - 1) // 2 if vote or classes == 2 else classes
    weights = rng.normal(size=(hidden or scores, features)) / [f.spread or 1 for f in described]
    weights[:, rng.choice(features, unused, replace=False)] = 0
    layers = [Layer(weights, rng.normal(size=len(weights)))]
    if hidden:
        layers.append(Layer(rng.normal(size=(scores, hidden)), rng.normal(size=scores)))
    decision = "vote" if vote else "largest"
    return calibrate(Model(tuple(described), tuple(range(classes)), tuple(layers), decision), X), X


def probing_rows(device, X, seed=0, count=150):
    """Training rows, and copies with readings at each bound, special values or random bits."""
    rng = np.random.default_rng(seed)
    rows = X[rng.integers(len(X), size=4 * count)].copy()
    _, special, edge, noise = np.split(rows, 4)
    values = np.float32([0, -0.0, np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-40, -1e-40, 1e-30, -1])
    special[np.arange(count), rng.integers(X.shape[1], size=count)] = rng.choice(values, count)
    for j, scale in zip(device.used, device.scales, strict=False):
        steps = rng.choice([0, scale.top], count) + rng.integers(-4, 5, count) / 2 + scale.offset
        far = rng.choice([-1, 1], count) * 2 ** rng.uniform(13, 33, count)
        edge[:, j] = np.where(rng.random(count) < 0.7, steps, far) * 2.0**-scale.shift
    bits = rng.integers(2**32, size=noise.shape, dtype=np.uint32).view(np.float32)
    share = rng.choice([1, 2 / X.shape[1]], (count, 1))
    np.copyto(noise, bits, where=rng.random(noise.shape) < share)
    return rows


def probing_counts(device, X, seed=0, count=100):
    """Rows for the integer entry: training rows, some with readings anywhere in its type."""
    rng = np.random.default_rng(seed)
    limits = np.iinfo(device.int_type)
    rows = np.nan_to_num(X[rng.integers(len(X), size=count)]).astype(np.int64)
    wild = rng.integers(limits.min, limits.max, rows.shape) >> rng.integers(0, 16, rows.shape)
    ends = rng.choice([limits.min, limits.max, -1, 0], rows.shape)
    rows = np.select(
        [rng.random(rows.shape) < 0.1, rng.random(rows.shape) < 0.05], [wild, ends], rows
    )
    for j, scale in zip(device.used, device.scales, strict=False):
        rows[:20, j] = rng.choice(scale.bounds, 20).round() + rng.integers(-2, 3, 20)
    return rows.clip(limits.min, limits.max).astype(device.int_type)
