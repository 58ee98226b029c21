"""From a model to the firmware that answers `verify`."""

from pathlib import Path
from typing import Unpack

from perceptc.api.models import ModelLike, as_model
from perceptc.deploy.firmware import Build, BuildOptions, build_firmware
from perceptc.files import StrPath
from perceptc.model.formats import Format
from perceptc.targets.target import Target, load_target


def build(
    model: ModelLike,
    target: Target | StrPath,
    format: Format | None = None,
    output: StrPath | None = None,
    **options: Unpack[BuildOptions],
) -> Build:
    """Build the verification firmware into the folder `output`, by default `build/TARGET`.

    Firmware that does not fit the board is refused, with the options that would make it fit.
    """
    folder = Path("build", load_target(target).name) if output is None else output
    return build_firmware(as_model(model), target, format, folder, options)
