"""The options of the commands that listen to a sketch."""

import click

from perceptc.cli._options import stack

listening = stack(
    click.option(
        "-p", "--port", metavar="PORT", required=True, help="Such as /dev/ttyACM0 or COM3."
    ),
    click.option(
        "--seconds", type=click.FloatRange(0, min_open=True), metavar="S", help="Stop after this."
    ),
    click.option("--baud", type=int, help="[default: 115200]"),
    click.option("--dtr/--no-dtr", default=None, help="Assert DTR and RTS, or do not."),
)
