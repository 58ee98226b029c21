"""Verifying a windowed model: its streams find faults in the stage, and survive a bad line."""

import re

import pytest

from perceptc import InputError, verify
from perceptc.harness import link, streams
from perceptc.harness.compare import compare
from perceptc.harness.report import Report
from perceptc.harness.session import Session
from perceptc.model.quantise import quantise
from tests.support import need
from tests.support.streams import random_windowed
from tests.support.wire import Chip, Faults, Wire

MODEL, X = random_windowed(3, length=12, hop=5)
DEVICE = quantise(MODEL, "float32", force=True)


@pytest.fixture
def check(monkeypatch):
    def check(chip, faults, device=DEVICE):
        wire = Wire(chip, faults)
        monkeypatch.setattr(link, "time", wire)
        line = link.Link(wire, patience=5)
        report = Report("wire", traffic=line.traffic)
        batches = streams.batches(device, device.model.window, None, None)
        compare(Session(line, lambda _: device), batches, report, "ticks", lambda: None)
        return report

    return check


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r"q < 0 \? 0 : 4095", "q < 0 ? 1 : 4095"),
        (r"q < 0 \? 0 : 4095", "q < 0 ? 0 : 4094"),
        ("spoilt = MODEL_WINDOW", "spoilt = MODEL_WINDOW + 1"),
        ("spoilt = MODEL_WINDOW", "spoilt = MODEL_WINDOW - 1"),
        ("until_end = MODEL_HOP", "until_end = MODEL_HOP - 1"),
        ("until_end = MODEL_WINDOW", "until_end = MODEL_WINDOW - MODEL_HOP"),
        (r"32767\) \+ 16384", "32767)"),
        ("primed = false", "primed = true"),
        ("newest == 3", "newest == 2"),
    ],
)
def test_a_planted_fault_is_found(check, tmp_path, right, wrong):
    chip = Chip(DEVICE, tmp_path, lambda text: re.sub(right, wrong, text))
    report = check(chip, Faults())
    assert report.outcome == "mismatch"
    assert "windows" in str(report.first_mismatch)


@pytest.mark.parametrize("channels", [2, 16])  # Several samples a frame, or several frames each.
def test_resets_and_noise_in_mid_stream_change_no_verdict(check, tmp_path, channels):
    device = quantise(random_windowed(3, 6, 3, channels)[0], force=True)
    faults = Faults(rate=1 / 300, ring=63, resets=(5, 40, 90), unplug=120)
    report = check(Chip(device, tmp_path), faults, device)
    assert report.passed and report.windows == report.rows > 50
    assert report.traffic.resets >= 3 and report.traffic.repeats


def test_real_samples_give_each_window_once_or_as_many_as_asked():
    need("cc")
    assert verify(MODEL, "host", "float32", data=X).real_rows == 41
    assert 5 < verify(MODEL, "host", "float32", data=X, rows=10).real_rows <= 10
    with pytest.raises(InputError, match="no window of 12 samples"):
        verify(MODEL, "host", data=X[:11])
