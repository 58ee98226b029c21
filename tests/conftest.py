"""Sets up the tests' processes, and their order. Shared helpers are in `tests/support`."""

import os
import sys
from pathlib import Path

os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
# The tests start Python hundreds of times. Many containers turn bytecode off, and each start would
# then compile the package and its templates again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_collection_modifyitems(items):
    """Start with the long tests, so that no core waits for one of them at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))
