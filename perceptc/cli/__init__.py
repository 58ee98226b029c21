"""The `perceptc` command: arguments and printing only.

Each subcommand is the `command` object in the module of its name. Those modules import numpy and
the API inside their functions, so that `--help` starts quickly.
"""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from perceptc.cli._output import note
from perceptc.errors import PerceptcError, ToolError

# What a shell reports for these signals. Click would use 1, which here means a mismatch.
INTERRUPTED = 130
PIPE_CLOSED = 141


class Commands(click.Group):
    """Finds subcommands by file name, and turns failures into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0].lower(), names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(names)}."
            ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except PerceptcError as error:
            note(f"Error: {error}")
            ctx.exit(error.exit_status)
        except (KeyboardInterrupt, click.Abort):
            note("\nInterrupted.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python flushes once more on the way out, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(PIPE_CLOSED)
        except (OSError, MemoryError) as error:
            note(f"Error: {str(error) or 'Out of memory.'}")
            ctx.exit(ToolError.exit_status)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 fine, 1 the device disagrees or runs another model, "
    "2 bad input or usage, 3 trouble with a link or a tool.",
)
@click.version_option(package_name="perceptc")
def main() -> None:
    """From a CSV of sensor readings to one C header, checked on the chip bit for bit.

    \b
    perceptc demo                                  see it all, with no board
    perceptc train readings.csv -o model.json
    perceptc export model.json --name door         write door.h
    perceptc verify model.json --target microbit   compare chip and host
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label that the console cannot show.
