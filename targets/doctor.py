"""What this computer has, and lacks, for each target."""

from dataclasses import dataclass

from perceptc.targets import discover, tools
from perceptc.targets.emulate import emulator_tool
from perceptc.targets.flashers import flashers_of
from perceptc.targets.target import load_target, target_names


@dataclass(frozen=True)
class Tool:
    name: str
    role: str
    targets: list[str]
    path: str | None
    remedy: str


@dataclass(frozen=True)
class Device:
    """A serial port or a drive, and the targets that it matches."""

    path: str
    description: str
    targets: list[str]


@dataclass(frozen=True)
class Findings:
    tools: list[Tool]
    ports: list[Device]
    drives: list[Device]
    can_build: list[str]
    can_emulate: list[str]


def examine() -> Findings:
    """Look for the tools and the boards of every built-in target. No port is opened."""
    targets = [load_target(name) for name in target_names()]
    users: dict[tuple[str, str], list[str]] = {}
    drives = [
        Device(str(root), t.board, [t.name]) for t in targets for root in discover.drives_of(t)
    ]
    for target in targets:
        needs = [("compiler", each.program) for each in target.compilers]
        if emulator := emulator_tool(target):
            needs.append(("emulator", emulator))
        needs += [("flasher", each.tool) for each in flashers_of(target).values() if each.tool]
        for need in needs:
            users.setdefault(need, []).append(target.name)
    found = [
        Tool(name, role, names, tools.find(name), tools.remedy(name))
        for (role, name), names in sorted(users.items())
    ]
    ports = [
        Device(p.device, p.description, [t.name for t in targets if discover.is_port_of(p, t)])
        for p in discover.serial_ports()
    ]
    built = {name for t in found if t.role == "compiler" and t.path for name in t.targets}
    stuck = {name for t in found if t.role == "emulator" and not t.path for name in t.targets}
    return Findings(found, ports, drives, sorted(built), sorted(built - stuck))
