"""From a model to the firmware that answers `verify`."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TypedDict, Unpack

from perceptc.api.export import make_header
from perceptc.api.models import ModelLike, as_model
from perceptc.codegen.firmware import firmware_sources
from perceptc.codegen.header import Header
from perceptc.codegen.plan import Optimize
from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.device import DeviceModel
from perceptc.model.formats import FORMATS, Format
from perceptc.model.trained import Model
from perceptc.targets import build as compiling
from perceptc.targets.fit import DoesNotFit
from perceptc.targets.target import Target, load_target


class BuildOptions(TypedDict, total=False):
    """What every step that builds accepts. The first three mean what they do for `export`."""

    optimize: Optimize | None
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
    """Build the verification firmware into the folder `output`, by default `build/TARGET`.

    Firmware that does not fit the board is refused, with the options that would make it fit.
    """
    check_options(options)
    target, model = load_target(target), as_model(model)
    folder = Path("build", target.name) if output is None else output
    try:
        return _build(model, target, format, folder, options)
    except DoesNotFit as error:
        raise DoesNotFit(f"{error} {_remedy(model, target, format, options)}") from None


def check_options(options: BuildOptions) -> None:
    """Refuse a misspelt keyword, as a function with named parameters would."""
    if unknown := sorted(options.keys() - BuildOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")


def _build(
    model: Model, target: Target, format: Format, folder: StrPath, options: BuildOptions
) -> Build:
    device, header = make_header(
        model,
        format=format,
        target=target,
        optimize=options.get("optimize"),
        max_flash=options.get("max_flash"),
        force=options.get("force", False),
    )
    files, stacks = firmware_sources(header, device), {f"{header.name}.h": header.stack}
    firmware = compiling.build(files, target, folder, options.get("compiler"), stacks)
    return Build(device, header, firmware)


def _remedy(model: Model, target: Target, refused: Format, options: BuildOptions) -> str:
    """Name the first alternative that fits, by building it."""
    formats = [refused, *(each for each in FORMATS if each != refused)]
    forms: list[Optimize | None] = [options.get("optimize"), "size"]
    for format, optimize in list(dict.fromkeys(product(formats, forms)))[1:]:
        with tempfile.TemporaryDirectory(prefix="perceptc-") as folder, suppress(InputError):
            _build(model, target, format, folder, options | {"optimize": optimize})
            return f"It fits with --format {format}{' --optimize size' * (optimize == 'size')}."
    if model.window and model.window.panes > 2:
        return "A window's state grows with window / hop. Train with a longer --hop."
    if model.n_scores > len(model.classes):
        return f"One-vs-one has {model.n_scores:,} scores. Train without --multiclass ovo."
    return "No accurate format fits. Train with fewer features or hidden units, or change boards."
