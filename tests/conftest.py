"""Keeps child processes on this checkout. Shared helpers are in `tests/support`."""

import os
from pathlib import Path

os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
