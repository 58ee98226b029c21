"""Bad input ends in a short message and exit status 2, and harms no file."""

import json
import shlex
from pathlib import Path

import pytest

from perceptc.targets.target import BUILT_IN
from tests.support import need
from tests.support.cli import perceptc


@pytest.fixture
def files(door):
    model = Path("door.json").read_text()
    contents = {
        "ragged.csv": "a,b,label\n1,2,x\n3,y\n5,6,x\n7,8,y\n",
        "words.csv": "tilt,light\n1.5,300\n2.5,bright\n-1,250\n",
        "single.csv": "\n".join(line for line in door if "shut" not in line),
        "renamed.csv": "\n".join(["tilt,sound,state", *door[1:]]),
        "empty.csv": "",
        "cut.json": model[: len(model) // 2],
        "newer.json": json.dumps({**json.loads(model), "version": 99}),
        "model.json": '{"format": "layers-model"}',
        "model.h": "/* Written by hand. */",
        "z80.toml": (BUILT_IN / "uno.toml").read_text().replace('"avr"', '"z80"'),
        "out": "precious",
    }
    for name, content in contents.items():
        Path(name).write_text(content)
    Path("link.csv").hardlink_to("door.csv")
    Path("loop").symlink_to("loop")
    Path("locked").touch(0o444)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train absent.csv -o out", "absent.csv"),
        ("train empty.csv -o out", "no rows"),
        ("train ragged.csv -o out", "line 3"),
        ("train single.csv -o out", "one class"),
        ("train door.csv --label colour -o out", "colour"),
        ("train door.csv --holdout 1 -o out", "--holdout"),
        ("train door.csv --holdout nan -o out", "nan"),
        ("train door.csv --epochs 0 -o out", "--epochs"),
        ("train door.csv -o door.csv", "also an input"),
        ("train door.csv -o link.csv", "also an input"),
        ("train door.csv -o out/model.json", "Cannot write"),
        ("train door.csv", "perceptc did not write it"),
        ("predict door.json words.csv -o out", "bright"),
        ("predict door.json renamed.csv -o out", "light"),
        ("predict door.json door.csv -o ./door.csv", "also an input"),
        ("predict door.json door.csv -o door.json", "also an input"),
        ("predict door.csv door.json -o out", "not a model file"),
        ("evaluate absent.json door.csv", "perceptc train"),
        ("evaluate door.json renamed.csv", "light"),
        ("export cut.json -o out", "damaged"),
        ("export newer.json -o out", "Upgrade"),
        ("export door.json --name '2 doors' -o out", "2 doors"),
        ("export door.json --target toaster -o out", "microbit"),
        ("export door.json --format int4 -o out", "int16"),
        ("export door.json --max-flash lots -o out", "16K"),
        ("export door.json -o door.json", "also an input"),
        ("export door.json -o locked", "read-only"),
        ("export door.json -o loop", "symbolic links"),
        ("export door.json -o include/", "Add the file's name"),
        ("train door.csv -o models/", "Add the file's name"),
        ("export door.json", "perceptc did not write it"),
        ("train door.csv --rule delta --learning-rate 1000 -o out", "diverged"),
        ("train door.csv --class-weight ajar=2 -o out", "open, shut"),
        ("train door.csv --class-weight open -o out", "fault=5"),
        ("train door.csv --max-flash 2K -o out", "--tune"),
        ("train door.csv --tune --margin -1 -o out", "margin"),
        ("plot door.json -o out", ".png or .svg"),
        ("plot door.json --kind boundary", "labelled data"),
        ("plot door.json door.csv --features tilt sound", "sound"),
        ("train door.csv -o -", "Name a model file"),
        ("train door.csv --tune --rule pocket --hidden 4 -o out", "hidden"),
        ("_options", "No such command"),
        ("trian door.csv", "Did you mean 'train'?"),
        ("evaluate door.csv door.json", "comes first"),
        ("verify door.csv --target host", "comes first"),
        ("export forest.pkl -o out", "from_sklearn"),
        ("train door.csv new.json", "put -o before it"),
        ("train -o renamed.csv door.csv", "perceptc did not write it"),
        ("export door.json -o door.csv", "perceptc did not write it"),
        ("export door.json --target esp32 -o out", "--project"),
        ("export door.json --target absent.toml -o out", "absent.toml"),
        ("export door.json --target z80.toml -o out", "no arch 'z80'"),
        ("export door.json --max-flash 10 -o out", "No accurate format fits"),
        ("export door.json --max-flash 10 --project cmake", "--max-flash is 10"),
        ("build door.json --target host --max-flash 10", "--max-flash is 10"),
    ],
)
def test_bad_input(files, command, cause):
    before = snapshot()
    result = perceptc(*shlex.split(command), status=2)
    message = result.stderr.partition("Error: ")[2]
    assert cause in message
    assert len(message) < 400
    assert result.stdout == ""
    assert snapshot() == before


def test_a_missing_compiler_is_tool_trouble(door, monkeypatch):
    monkeypatch.setenv("PATH", "")
    command = "build door.json --target microbit --compiler arm-none-eabi-gcc"
    assert "install" in perceptc(*command.split(), status=3).stderr.lower()


def test_flashing_a_missing_port_lists_those_there_are(door):
    need("avr-gcc", "avrdude")
    message = perceptc(
        "flash", "door.json", "-t", "uno", "-p", Path("no").absolute(), status=3
    ).stderr
    assert "No such file" in message
    assert "Ports found" in message


def test_default_outputs_replace_those_of_an_earlier_run(door):
    for data in ("door.csv", "iris"):
        perceptc("train", data)
        perceptc("export", "model.json")
    assert "setosa" in Path("model.h").read_text(encoding="utf-8")
