"""Lists a command's options under headings, for a command that has many."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import click

from perceptc.cli._options import F, stack

_HEADINGS: dict[click.Parameter, str] = {}


def section(heading: str, *options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Add options that `--help` lists under one heading."""

    def add(command: Any) -> Any:
        before = len(getattr(command, "__click_params__", ()))
        command = stack(*options)(command)
        _HEADINGS.update(dict.fromkeys(command.__click_params__[before:], heading))
        return command

    return add


class Sectioned(click.Command):
    """A command whose options are added by `section`."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for heading, group in groupby(options, lambda each: _HEADINGS.get(each, "Output")):
            if records := list(filter(None, (each.get_help_record(ctx) for each in group))):
                with formatter.section(heading):
                    formatter.write_dl(records)
