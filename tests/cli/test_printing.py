"""Parameters are spelt as options, and text from files cannot steer the terminal."""

import click
import pytest

from perceptc.cli import main
from perceptc.cli._flags import with_flags
from perceptc.errors import option
from tests.support.cli import perceptc, write_csv


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        (option("label", "state"), "--label state"),
        (option("label", "it's `rm` $x"), """--label 'it'"'"'s `rm` $x'"""),
        (option("force", True), "--force"),
        (option("header", False), "--no-header"),
        (option("random_state"), "--seed"),
        (option("drop", ["a", "b c"]), "--drop a --drop 'b c'"),
        (option("classes", ["a", "b"]), "--classes a,b"),
        (option("hidden", (48, 32)), "--hidden 48,32"),
        (option("missing", -9999.0), "--missing -9999"),
        (option("class_weight", {"fault": 5.0}), "--class-weight fault=5"),
        (option("optimize", "size"), "--optimize size"),
        ("`label=COL`", "--label COL"),
        ("`train`, `perceptc verify`, `host`", "`train`, `perceptc verify`, `host`"),
    ],
)
def test_a_parameter_is_spelt_as_its_option(text, spelt):
    with click.Context(main.commands["train"], click.Context(main)):
        assert with_flags(f"Try {text}.") == f"Try {spelt}."


def test_control_codes_in_names_and_labels_are_shown_as_escapes():
    labels = ["\x1b]0;title\x07", "b\x9b2J\u202e"] * 20
    write_csv("odd.csv", **{"a\x1b[31m": [n % 2 + n * n / 4000 for n in range(40)]}, label=labels)
    shown = (
        perceptc("train", "odd.csv").output + perceptc("evaluate", "model.json", "odd.csv").output
    )
    assert "\\x1b]0;title\\x07" in shown
    assert all(line.isprintable() for line in shown.split("\n"))


def test_the_options_of_train_are_grouped_by_job():
    text = perceptc("train", "--help").stdout
    order = [
        "The job:",
        "--task",
        "Streams",
        "  --window",
        "Learning:",
        "--rule",
        "Output:",
        "--json",
    ]
    places = [text.rindex(word) for word in order]
    assert places == sorted(places)
