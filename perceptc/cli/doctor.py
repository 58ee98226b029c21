"""`perceptc doctor`."""

from dataclasses import asdict

import click

from perceptc.cli import _options
from perceptc.cli._output import print_json, print_table


@click.command()
@_options.json
def command(as_json: bool) -> None:
    """Show the compilers, emulators, flashers and boards found.

    A target needs only one of its compilers. Package names are Debian's.
    """
    from perceptc.targets.doctor import examine

    findings = examine()
    if as_json:
        print_json(asdict(findings))
        return
    rows = [
        (tool.name, tool.role, " ".join(tool.targets), tool.path or f"missing: {tool.remedy}")
        for tool in findings.tools
    ]
    print_table([("Tool", "Role", "For", "Found at"), *rows])
    for title, devices in [("Serial ports", findings.ports), ("Board drives", findings.drives)]:
        click.echo(f"\n{title}:{'' if devices else ' none'}")
        print_table((f"  {d.path}", d.description, " ".join(d.targets)) for d in devices)
    click.echo(f"\nReady to build:   {' '.join(findings.can_build) or 'nothing'}")
    click.echo(f"Ready to emulate: {' '.join(findings.can_emulate) or 'nothing'}")
