"""The demo, with and without the means to emulate a chip."""

import shlex
import shutil
from pathlib import Path

from tests.support import need, need_module
from tests.support.cli import perceptc


def test_the_demo_verifies_every_format_and_its_commands_work():
    need_module("unicorn", "ziglang")
    output = perceptc("demo", "-o", "out").stdout
    assert output.count(" 0 mismatches") == 3
    assert "unicorn" in output
    assert {path.suffix for path in Path("out").iterdir()} == {".csv", ".json", ".h"}

    shutil.copy("out/breast_cancer.csv", "readings.csv")
    commands = [line for line in output.splitlines() if line.startswith("  perceptc ")]
    assert len(commands) == 3
    for command in commands:
        perceptc(*shlex.split(command)[1:])


def test_without_an_emulator_the_demo_uses_the_host_and_says_so(monkeypatch):
    need("cc")
    monkeypatch.setattr("perceptc.api.demo.can_emulate", lambda target: False)
    output = perceptc("demo").stdout
    assert output.count(" 0 mismatches") == 3
    assert "`host` target" in output
    assert "[firmware]" in output
