"""The command as a process: what it imports, and how it ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import perceptc as api
from perceptc.cli import main
from tests.support.cli import perceptc

PERCEPTC = [sys.executable, "-m", "perceptc"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "perceptc", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "jinja2", "serial", "msgspec"}


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_command_is_listed_whole_and_has_help(name):
    (line,) = (
        line
        for line in perceptc("-h").stdout.split("Commands:")[1].splitlines()
        if line.startswith(f"  {name} ")
    )
    assert not line.endswith("...")
    assert f" {name} [OPTIONS]" in perceptc(name, "--help").stdout


def test_every_public_name_loads():
    assert all(callable(getattr(api, name)) for name in api.__all__)
    assert not hasattr(api, "absent")


@posix
def test_a_closed_pipe_ends_quietly(door):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PERCEPTC, "predict", "door.json", "door.csv"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@posix
def test_ctrl_c_ends_training_and_keeps_the_old_model():
    Path("old.json").write_text(old := '{"kind": "perceptc model"}')
    command = [*PERCEPTC, "train", "iris", "--rule", "perceptron"]
    command += ["--epochs", "10000000", "-o", "old.json"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline().startswith(b"Read ")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert b"Traceback" not in process.stderr.read()
    assert Path("old.json").read_text() == old


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_cleans_up_as_ctrl_c_does(door, monkeypatch, name):
    def lines(*_, **__):
        yield b"prediction\n"
        signal.raise_signal(number)

    number, before = signal.Signals[name], set(Path().iterdir())
    old = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr("perceptc.evaluation.predictions.Predictions.csv", lines)
    perceptc("predict", "door.json", "door.csv", "-o", "out.csv", status=128 + number)
    assert signal.signal(number, old) == signal.SIG_DFL
    assert set(Path().iterdir()) == before
