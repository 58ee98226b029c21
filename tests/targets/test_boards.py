"""Every target verifies a bundled set. Between them they cover each set and each format."""

import pytest

from perceptc.api.verify import verify
from perceptc.targets.target import target_names
from tests.support.boards import bundled_model, ready

CASES = [
    ("esp32", "digits", "float32"),
    ("esp32c3", "breast_cancer", "int16"),
    ("esp32s3", "breast_cancer", "int8"),
    ("hifive1", "iris", "float32"),
    ("host", "digits", "int16"),
    ("microbit", "digits", "int8"),
    ("microbit2", "digits", "int16"),
    ("nano33ble", "breast_cancer", "float32"),
    ("pico", "iris", "int16"),
    ("pico2", "digits", "int8"),
    ("rpi", "breast_cancer", "float32"),
    pytest.param("rpi32", "digits", "int16", marks=pytest.mark.long),  # zig builds a C library.
    ("stm32f4", "iris", "int8"),
    ("uno", "breast_cancer", "int16"),
]


def test_no_target_is_left_out():
    assert [getattr(case, "values", case)[0] for case in CASES] == target_names()


@pytest.mark.parametrize(("name", "data", "format"), CASES)
def test_target_verifies(name, data, format):
    target = ready(name)
    report = verify(bundled_model(data), target, format, rows=50, timeout=30)
    assert (report.outcome, report.mismatches, report.real_rows) == ("pass", 0, 50)
    assert report.rows > 100
    assert ("core, not the board" in report.answered_by.description) == target.core_only
