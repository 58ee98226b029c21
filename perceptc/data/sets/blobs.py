"""Two clouds of points, for experiments."""

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.model.limits import MAX_FEATURES

MAX_READINGS = 200_000_000


def blobs(
    points: int = 200, noise: float = 0.2, dimensions: int = 2, seed: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Return `X, y`: two Gaussian clouds of equal size, classes 0 and 1, in random order.

    The centres lie on the diagonal, each 1 from the origin. `noise` is the standard deviation
    about them: at 0.2 a line separates the classes, and at 1 the best line gets 16% wrong.
    """
    if points < 2 or not 1 <= dimensions <= MAX_FEATURES or points * dimensions > MAX_READINGS:
        raise InputError(
            f"Blobs take at least 2 points in 1 to {MAX_FEATURES} dimensions, "
            f"and at most {MAX_READINGS:,} readings in all."
        )
    if not 0 <= noise <= 1e30 or seed < 0:
        raise InputError("The noise and the seed must be finite, and 0 or more.")
    random = np.random.default_rng(seed)
    y = random.permutation(points).astype(np.intp) % 2
    X = random.standard_normal((points, dimensions), np.float32)
    X *= noise
    X += (2 * y[:, None] - 1) / np.sqrt(dimensions)
    return X, y
