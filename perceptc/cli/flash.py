"""`perceptc flash`."""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _firmware, _options


@click.command()
@_options.model
@_options.target()
@_firmware.format
@click.option("-p", "--port", metavar="PORT", help="The board's serial port.")
@click.option("--to", metavar="PLACE", help="The board's drive; for Linux, a path or HOST:PATH.")
@click.option("--via", metavar="KIND", help="Another of the target's flashers, such as openocd.")
@_firmware.build_options
def command(model: Path, **options: Any) -> None:
    """Build the firmware and write it to a board.

    This replaces the program on the board. Its port and its drive are found if exactly one
    matches. Afterwards the model's fingerprint is checked over the port.
    """
    from perceptc.api.flash import flash

    flashed = flash(model, **options)
    _firmware.warn_if_forced(flashed.built.device.model, flashed.built.device.format)
    destination = flashed.destination
    click.echo(f"{_firmware.summary(flashed.built)}\nWrote it to {destination.name}.")
    if destination.port:
        fingerprint = flashed.built.device.fingerprint
        click.echo(f"The model answers on {destination.port}, fingerprint {fingerprint:#010x}.")
    elif destination.starts:
        click.echo("Not checked, since its serial port is not known. Run verify with --port.")
    else:
        click.echo("Start it there (its argument is the tty), then run verify with --port.")
