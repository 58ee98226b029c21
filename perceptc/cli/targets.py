"""`perceptc targets`."""

import click

from perceptc.cli import _options
from perceptc.cli._output import print_json, print_table


@click.command()
@_options.json
def command(as_json: bool) -> None:
    """List the built-in boards.

    --target also takes the path of a TOML file that describes a board of your own.
    """
    import msgspec

    from perceptc.targets.target import load_target, target_names

    targets = [load_target(name) for name in target_names()]
    if as_json:
        print_json(msgspec.to_builtins(targets))
        return
    rows = [(t.name, t.board, t.arch, _size(t.flash), _size(t.ram), t.project) for t in targets]
    print_table([("Target", "Board", "Kernel", "Flash", "RAM", "Project"), *rows], "<<<>><")


def _size(size: int | None) -> str:
    return f"{size / 1024:g} KiB" if size else "-"
