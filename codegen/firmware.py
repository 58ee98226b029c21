"""The sources of the firmware that answers `perceptc verify`."""

from perceptc.codegen.header import Header
from perceptc.codegen.render import render
from perceptc.model.device import DeviceModel


def harness_sources(header: Header, device: DeviceModel) -> dict[str, str]:
    """The model's header and the harness, which any firmware can include, by file name."""
    name = header.name
    harness = render("harness/verify.h.j2", name=name, NAME=name.upper(), device=device)
    return {f"{name}.h": header.text, f"{name}_verify.h": harness}


def firmware_sources(header: Header, device: DeviceModel) -> dict[str, str]:
    """All but the port of a firmware that does nothing else, by file name."""
    main = render("harness/main.c.j2", name=header.name, NAME=header.name.upper())
    return {**harness_sources(header, device), "main.c": main}
