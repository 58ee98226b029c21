"""Runs the command line in this process, which is much quicker than starting another."""

from click.testing import CliRunner

from perceptc.cli import main


def perceptc(*arguments, status=0, input=None):
    """Run a command, check its exit status and return click's result."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
