"""`perceptc build`."""

from pathlib import Path
from typing import Any

import click

from perceptc.cli import _firmware, _options
from perceptc.cli._output import print_json


@click.command()
@_options.model
@_options.target()
@_firmware.format
@click.option(
    "-o",
    "--output",
    type=_options.FOLDER,
    metavar="DIR",
    help="The folder for the firmware and its sources.  [default: build/TARGET]",
)
@_firmware.build_options
@_options.json
def command(model: Path, as_json: bool, **options: Any) -> None:
    """Build the firmware that `verify` talks to.

    It holds the model's header and a small serial harness. The sizes shown are those of both.
    """
    from perceptc.api.build import build

    built = build(model, **options)
    _firmware.warn_if_forced(built.device.model, built.device.format)
    firmware = built.firmware
    if as_json:
        names = {"target": firmware.target.name, "format": built.device.format}
        limits = {"board_flash": firmware.target.flash, "board_ram": firmware.target.ram}
        print_json(vars(firmware) | names | limits)
    else:
        click.echo(f"{_firmware.summary(built)}\nWrote {firmware.image}")
