"""Target files: the built-in ones, and a user's own."""

import json

import pytest
from click.testing import CliRunner

from perceptc.cli import main
from perceptc.codegen.kernels import architecture
from perceptc.codegen.project_files import PROJECTS
from perceptc.errors import InputError
from perceptc.targets.target import BUILT_IN, PORTS, load_target, target_names

MICROBIT = (BUILT_IN / "microbit.toml").read_text()


def test_targets_lists_every_file_under_its_own_name():
    listed = json.loads(CliRunner().invoke(main, ["targets", "--json"]).stdout)
    assert [each["name"] for each in listed] == target_names()
    assert "micro:bit" in CliRunner().invoke(main, ["targets"]).stdout


@pytest.mark.parametrize("name", target_names())
def test_a_built_in_target_names_a_kernel_and_a_project_that_exist(name):
    target = load_target(name)
    assert architecture(target.arch)
    assert target.project in PROJECTS


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("ram =", "rom =", "unknown field `rom`"),
        ("transmit =", "typo = 1\ntransmit =", "unknown field `typo`"),
        ('program = "zig"', 'program = "zig"\nflag = []', "unknown field `flag`"),
        ("262_144", '"256K"', r"\$.flash"),
        ("262_144", "-1", r"\$.flash"),
        ("flash = 262_144", "", "needs the keys flash and ram"),
        ('"microbit"', '"../up"', r"\$.name"),
        ('"nrf51.c"', '"absent.c"', "absent.c"),
        ("[emulator]", "[emulator", "line"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, old, new, words):
    (tmp_path / "mine.toml").write_text(MICROBIT.replace(old, new))
    with pytest.raises(InputError, match=words):
        load_target(tmp_path / "mine.toml")


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="microbit"):
        load_target("microbot")
    assert load_target("Uno") == load_target("uno")


def test_a_file_saved_by_notepad_is_the_same_target(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(MICROBIT, encoding="utf-8-sig", newline="\r\n")
    assert load_target(path) == load_target("microbit")
    path.write_text(MICROBIT, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        load_target(path)


def test_a_port_beside_the_file_comes_before_the_built_in_one(tmp_path):
    (tmp_path / "mine.toml").write_text(MICROBIT)
    (tmp_path / "nrf51.c").touch()
    expected = (PORTS / "start.c", tmp_path / "nrf51.c")
    assert load_target(tmp_path / "mine.toml").port == tuple(str(p.resolve()) for p in expected)
