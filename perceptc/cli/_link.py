"""The options of the commands that talk to the harness on a serial port."""

import click

from perceptc.cli import _options

options = _options.stack(
    click.option("--baud", type=int, help="With --port.  [default: the target's, or 115200]"),
    click.option(
        "--dtr/--no-dtr", default=None, help="With --port: assert DTR and RTS, or do not."
    ),
    click.option("--timeout", default=5.0, show_default=True, help="Seconds to wait for a reply."),
)
one_board = _options.stack(
    click.option("-p", "--port", required=True, metavar="PORT", help="The board's serial port."),
    _options.target(required=False, help="The board whose serial settings to use."),
    options,
)
