"""Windowed models through the commands and the Python API."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.windows import accuracy, chip
from perceptc import load, read_training, train
from perceptc.evaluation.splitting import Splitter
from perceptc.features.windows import windowed
from tests.support import data_path, need, need_module
from tests.support.bare import need_chip
from tests.support.cli import perceptc


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def watch():
    return read_training(data_path("raw/timeseries/watch_imu_50hz.csv"), group="subject")


def write(path, *takes):
    """Each take is a person, a label and a length, or None for a blank line."""
    rng, lines = np.random.default_rng(0), ["who,a,still,label"]
    for take in takes:
        who, label, length = take or (0, 0, 0)
        size = 5 if label == "loud" else 1
        lines += [f"{who},{a:.3f},7,{label}" for a in rng.normal(0, size, length)] or [""]
    path.write_text("\n".join(lines) + "\n")


def facts(*arguments):
    return json.loads(perceptc(*arguments, "--json").stdout)


def test_windows_cross_no_boundary_in_any_command(tmp_path):
    takes = [
        ("ann", "loud", 29),
        None,
        ("ann", "loud", 21),
        ("bob", "loud", 19),
        ("bob", "soft", 31),
    ]
    write(tmp_path / "1.csv", *takes)
    write(tmp_path / "2.csv", ("bob", "soft", 19), ("cy", "soft", 9))
    files, windows = ("1.csv", "2.csv"), 4 + 3 + 2 + 5 + 2
    trained = facts("train", *files, "--window", 10, "--hop", 5, "--group", "who")
    assert (trained["rows"], trained["windows"], trained["features"]) == (
        128,
        windows,
        ["a", "still"],
    )
    assert any("1 of 6 recordings" in note for note in trained["notes"])
    assert facts("evaluate", "model.json", *files, "--format", "int8")["rows"] == windows
    assert len(perceptc("predict", "model.json", *files).stdout.splitlines()) == 1 + windows
    need("cc")
    data = [word for file in files for word in ("--data", file)]
    assert facts("verify", "model.json", "--target", "host", *data)["real_rows"] == windows
    perceptc("export", "model.json")
    assert "&sample[1]" not in (tmp_path / "model.h").read_text()


def test_tuning_hidden_layers_and_plots_work_behind_a_window(tmp_path):
    need("cc")
    need_module("matplotlib")
    write(tmp_path / "d.csv", *[(n, label, 60) for n in range(4) for label in ("loud", "soft")])
    options = ("train", "d.csv", "--window", 20, "--group", "who")
    assert facts(*options, "--tune", "--hidden", 0)["accuracy"] == 1
    assert facts(*options, "--hidden", 4)["accuracy"] == 1
    assert "PASS" in perceptc("verify", "model.json", "--target", "host", "--data", "d.csv").stdout
    perceptc("plot", "model.json", "d.csv", "-o", "plot.svg")
    loud = np.column_stack([np.random.default_rng(1).normal(0, 5, 45), np.full(45, 7)])
    assert load("model.json").predict(loud).tolist() == ["loud", "loud"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--window", 1], "--window takes 2"),
        (["--window", 5, "--hop", 0], "--hop takes 1"),
        (["--hop", 5], "Add it"),
        (["--window", 31], "longest recording has 30"),
        (["--window", 20], "class 'soft' has no window"),
        (["--window", 5, "--features", "mean,pitch"], "no window feature 'pitch'"),
        (["--window", 5, "--features", "tone:1"], "period of 2.1 to 256"),
        (["--window", 5, "--features", "tones"], "such as mean,spread"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, cause):
    write(tmp_path / "d.csv", ("ann", "loud", 30), ("ann", "soft", 10))
    assert cause in perceptc("train", "d.csv", *options, status=2).output
    assert not (tmp_path / "model.json").exists()


def test_a_state_that_outgrows_the_board_is_blamed_on_the_hop(tmp_path):
    need("avr-gcc")
    write(tmp_path / "d.csv", ("ann", "loud", 300), ("ann", "soft", 300))
    perceptc("train", "d.csv", "--window", 200, "--hop", 1, "--group", "who")
    assert "longer --hop" in perceptc("build", "model.json", "--target", "uno", status=2).output


@pytest.mark.parametrize("recordings", [2, 16])
def test_no_sample_is_on_both_sides_of_a_split(recordings):
    data = accuracy.vibration(50, 120)
    data = accuracy.part(data, np.arange(len(data.X)) < 1000 * recordings)
    windows, _ = windowed(replace(data, groups=None), 100, 30)
    splitter, begins = Splitter(windows), windows.window.begins(len(data.X), data.starts)
    assert bool(splitter.cut) == (recordings == 2)
    for kept, held in [*splitter.hold_out(0.25), *splitter.folds(4)]:
        assert set(windows.y[kept]) == set(windows.y[held]) == {0, 1}
        assert abs(begins[kept, None] - begins[held]).min() >= 100
        assert recordings == 2 or not set(begins[kept] // 1000) & set(begins[held] // 1000)


@pytest.mark.parametrize("hertz", [(50, 120), (50, 60), (400, 440), (20, 30, 45, 70, 100)])
@pytest.mark.parametrize("offset", [0, 101325])
def test_vibrations_that_differ_only_in_frequency_are_told_apart(hertz, offset):
    known, unseen = (accuracy.vibration(*hertz, seed=seed) for seed in (1, 2))
    known, unseen = (replace(each, X=each.X + offset) for each in (known, unseen))
    known.X[5] = 1e9  # A glitch must not cost the other readings their resolution.
    assert accuracy.hits(train(known, window=128).model, unseen).mean() >= 0.95


def test_no_tones_are_found_in_noise():
    for seed in range(3):
        assert (
            len(train(accuracy.vibration(50, 50.1, noise=9, seed=seed), window=64).dataset.names)
            == 6
        )


@pytest.mark.parametrize("target", ["uno", "microbit"])
def test_the_gesture_logs_give_35_windows_that_verify(target):
    need_chip({"uno": "atmega328p", "microbit": "cortex-m0"}[target])
    files = [data_path(f"raw/gestures/{name}.csv") for name in ("punch", "upper_cut")]
    assert facts("train", *files, "--window", 119)["windows"] == 35
    data = [word for file in files for word in ("--data", file)]
    report = facts("verify", "model.json", "--target", target, *data)
    assert (report["passed"], report["real_rows"]) == (True, 35)


def test_the_watch_model_is_accurate_on_unseen_subjects(watch):
    assert accuracy.left_out(watch, window=100, hop=50) >= 0.85


def test_the_watch_model_is_small_on_the_uno_and_fast_on_the_cortex_m0(watch):
    need_chip("atmega328p")
    need_chip("cortex-m0")
    model = train(watch, holdout=0, window=100, hop=50).model
    uno, m0 = (
        chip.measure(each, model, watch, *chip.exported(model, each))
        for each in ("atmega328p", "cortex-m0")
    )
    assert uno.ram + uno.stack < 400
    assert chip.measure("cortex-m0", model, watch, *chip.plain_float(model)).cost > 10 * m0.cost
