"""Runs the command line in this process, which is much quicker than starting another."""

import csv
from pathlib import Path

from click.testing import CliRunner

from perceptc.cli import main


def perceptc(*arguments, status=0, input=None):
    """Run a command, check its exit status and return click's result."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_csv(path, **columns):
    """Write a file with a column for each keyword."""
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
