"""Spells the library's parameters as the command line's options.

The library writes `max_flash` or `label='state'`, and the user reads --max-flash or --label state.
"""

import re
import shlex
from ast import literal_eval
from collections.abc import Iterator, Mapping

import click

_VALUE = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^`'"])+"""
_PARAMETER = re.compile(rf"`(\w+)(?:=({_VALUE}))?`")


def with_flags(text: str) -> str:
    """Rewrite each parameter in backticks. Other words in backticks stay as they are."""

    def rewrite(found: re.Match[str]) -> str:
        try:
            value = literal_eval(found[2] or "None")
        except (ValueError, SyntaxError):
            value = found[2]  # A placeholder, as in `label=COL`.
        return flag(found[1], value) or found[0]

    return _PARAMETER.sub(rewrite, text)


def flag(name: str, value: object = None) -> str | None:
    """What to type, quoted for a shell, to give a parameter that value. None if no option does."""
    parameter = next((each for each in _parameters(name) if each.name == name), None)
    if not isinstance(parameter, click.Option):
        return parameter.human_readable_name if parameter else None
    spelling = max(parameter.opts, key=len)
    if parameter.is_flag and value is False:
        return parameter.secondary_opts[0] if parameter.secondary_opts else f"no {spelling}"
    if parameter.is_flag or value is None:
        return spelling
    if isinstance(value, Mapping):
        words = [f"{key}={_word(each)}" for key, each in value.items()]
    else:
        words = list(map(_word, value if isinstance(value, list | tuple) else [value]))
    if parameter.multiple:
        return " ".join(shlex.join([spelling, word]) for word in words)
    return shlex.join([spelling, *(words if parameter.nargs > 1 else [",".join(words)])])


def _word(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _parameters(name: str) -> Iterator[click.Parameter]:
    """Those of the running command, and then of the others: a remedy may be to train again."""
    context = click.get_current_context(silent=True)
    if context is None:
        return
    root = context.find_root().command
    commands = root.commands if isinstance(root, click.Group) else {}
    yield from context.command.params
    if ended := commands.get(context.invoked_subcommand or ""):  # Errors are printed afterwards.
        yield from ended.params
    if name not in commands:  # `train` means the command.
        for command in commands.values():
            inner = command.commands.values() if isinstance(command, click.Group) else [command]
            yield from (p for each in inner for p in each.params if isinstance(p, click.Option))
