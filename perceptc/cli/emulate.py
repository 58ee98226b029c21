"""`perceptc emulate`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from perceptc.cli import _firmware, _options
from perceptc.cli._output import note


@click.command()
@_options.model
@_options.target()
@_firmware.format
@_firmware.build_options
def command(model: Path, **options: Any) -> None:
    """Run the firmware on an emulated board.

    The first line of output is the board's serial port, for `verify --port` or for pyserial.
    It runs until you stop it.
    """
    from perceptc.api.emulate import emulate

    with emulate(model, **options) as (built, emulator), suppress(KeyboardInterrupt):
        click.echo(emulator.port)
        note(_firmware.summary(built))
        note(f"Running on {emulator.name}, whose ticks are {emulator.tick_unit}. Ctrl-C stops it.")
        emulator.wait()
