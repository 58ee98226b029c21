"""Every test here runs in an empty folder of its own."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.cli import perceptc


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def door(folder):
    """Write door.csv, 60 rows that two sensors tell apart, and train door.json on it."""
    random = np.random.default_rng(0)
    lines = ["tilt,light,state"]
    for state, centre in [("open", 2), ("shut", -2)] * 30:
        tilt, light = random.normal([centre, 300 + 50 * centre], [0.5, 20])
        lines.append(f"{tilt:.3f},{light:.1f},{state}")
    Path("door.csv").write_text("\n".join(lines) + "\n")
    perceptc("train", "door.csv", "--holdout", 0.25, "-o", "door.json")
    return lines
