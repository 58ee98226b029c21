import numpy as np
import pytest

from perceptc.data.read import read_training


@pytest.fixture
def file(tmp_path):
    """Writes text, bytes or a list of lines to a file, and returns its path."""

    def write(content, name="data.csv"):
        if isinstance(content, list):
            content = "".join(f"{line}\n" for line in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(file):
    """Reads content as training data."""
    return lambda content, **options: read_training(file(content), **options)


@pytest.fixture
def lines():
    """A clean file: a header, and 60 rows of three features, recorded class by class."""
    rng = np.random.default_rng(0)
    rows = [
        f"{rng.normal(row // 20):.3f},{rng.normal(0, 30):.2f},{rng.integers(300, 900)},{label}"
        for row, label in enumerate(np.repeat(["walk", "run", "idle"], 20))
    ]
    return ["ax,ay,light,state", *rows]
