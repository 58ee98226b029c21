"""From a model to the firmware that answers `verify`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from perceptc.api.export import make_header
from perceptc.api.models import ModelLike, as_model
from perceptc.codegen.firmware import firmware_sources
from perceptc.codegen.header import Header
from perceptc.files import StrPath
from perceptc.model.device import DeviceModel
from perceptc.model.formats import Format
from perceptc.targets import build as compiling
from perceptc.targets.target import Target, load_target


class BuildOptions(TypedDict, total=False):
    """What every step that builds accepts. The first three mean what they do for `export`."""

    optimize: Literal["speed", "size"] | None
    max_flash: int | None
    force: bool
    compiler: str | None
    """One of the target's compilers. The default is the first that is installed."""


@dataclass(frozen=True)
class Build:
    """Firmware, with the model and the header that it was made from."""

    device: DeviceModel
    header: Header
    firmware: compiling.Firmware


def build(
    model: ModelLike,
    target: Target | StrPath,
    format: Format = "int16",
    output: StrPath | None = None,
    **options: Unpack[BuildOptions],
) -> Build:
    """Build the verification firmware into the folder `output`, by default `build/TARGET`."""
    target = load_target(target)
    compiler = options.pop("compiler", None)
    device, header = make_header(as_model(model), format=format, target=target, **options)
    folder = Path("build", target.name) if output is None else output
    firmware = compiling.build(firmware_sources(header, device), target, folder, compiler)
    return Build(device, header, firmware)
