"""The options and the summary that the commands which build firmware share."""

from typing import TYPE_CHECKING

import click

from perceptc.cli import _options

if TYPE_CHECKING:
    from perceptc.api.build import Build


_compiler = click.option(
    "--compiler",
    metavar="NAME",
    help="One of the target's compilers, such as zig.  [default: the first installed]",
)
build_options = _options.stack(_options.optimize, _options.max_flash, _options.force, _compiler)
"""The options that make up `perceptc.api.build.BuildOptions`."""


def summary(built: "Build") -> str:
    """What was built, and how much of the board's memory it takes."""
    firmware, target = built.firmware, built.firmware.target
    lines = [
        f"Built {built.device.format} firmware for {target.name} with {firmware.compiler}"
        f" ({built.header.summary})."
    ]
    for name, used, size in [
        ("flash", firmware.flash, target.flash),
        ("static RAM", firmware.ram, target.ram),
        ("stack", firmware.stack, target.ram),
    ]:
        if used is not None:
            share = f" of {size:,} ({used / size:.1%})" if size else ""
            lines.append(f"  {name:<10} {used:>7,} bytes{share}")
    return "\n".join(lines)
