"""From a model to its C header."""

from contextlib import suppress

from perceptc.api.models import ModelLike, as_model
from perceptc.api.outputs import keep_data, keep_inputs
from perceptc.codegen.header import Header, render_header
from perceptc.codegen.plan import Optimize
from perceptc.errors import InputError
from perceptc.evaluation.metrics import Footprint
from perceptc.files import StrPath, write
from perceptc.model.device import DeviceModel
from perceptc.model.formats import FORMATS, Format
from perceptc.model.quantise import quantise
from perceptc.targets.target import Target, load_target

_DOUBT = 1.25
"""An estimate of flash must be this many times a limit to be clearly over it."""


def export(
    model: ModelLike,
    output: StrPath | None = None,
    *,
    name: str = "model",
    format: Format = "int16",
    target: Target | StrPath | None = None,
    optimize: Optimize | None = None,
    max_flash: int | None = None,
    force: bool = False,
) -> Header:
    """Generate the header, whose functions start with `name`, and write it to `output` if given.

    `target` picks the kernel for that chip; the header still compiles anywhere. Without `optimize`
    it takes the fastest form that fits `max_flash` bytes, or a quarter of the target's flash. A
    header that is clearly over `max_flash` is refused, with the options that would make it fit.
    `force` accepts a format that agrees with the model on under 97% of its training rows.
    """
    keep_inputs(output, model, target)
    keep_data(output)
    _, header = make_header(
        model,
        name=name,
        format=format,
        target=None if target is None else load_target(target),
        optimize=optimize,
        max_flash=max_flash,
        force=force,
    )
    if output is not None:
        write(output, header.text)
    return header


def make_header(
    model: ModelLike,
    *,
    name: str = "model",
    format: Format = "int16",
    target: Target | None = None,
    optimize: Optimize | None = None,
    max_flash: int | None = None,
    force: bool = False,
) -> tuple[DeviceModel, Header]:
    """Quantise the model, and render its header for a target, within `max_flash` if given."""
    device = quantise(as_model(model), format, force)
    header = header_for(device, target, name, optimize, max_flash)
    if max_flash and header.flash > _DOUBT * max_flash:
        raise InputError(
            f"The {format} header takes about {header.flash:,} bytes of flash, and --max-flash is "
            f"{max_flash:,}. {_remedy(device, target, optimize, max_flash)}"
        )
    return device, header


def header_for(
    device: DeviceModel,
    target: Target | None,
    name: str = "model",
    optimize: Optimize | None = None,
    max_flash: int | None = None,
) -> Header:
    """The fastest header within the flash budget or, if there is none, the smallest."""
    arch = target.arch if target else "portable"
    return render_header(device, name, arch, optimize, flash_budget(target, max_flash))


def _remedy(
    device: DeviceModel, target: Target | None, optimize: Optimize | None, limit: int
) -> str:
    """Name the first accurate format whose smallest form fits."""
    sizes = {device.format: header_for(device, target, optimize="size").flash}
    for format in FORMATS:
        with suppress(InputError):
            sizes[format] = header_for(
                quantise(device.model, format), target, optimize="size"
            ).flash
    for format, size in sizes.items():
        if size <= limit:
            without = ", without --optimize speed" * (optimize == "speed")
            return f"It fits with --format {format}{without}."
    return (
        f"No accurate format fits: the smallest takes about {min(sizes.values()):,}. "
        "Raise the limit, or train with fewer features or hidden units."
    )


def flash_budget(target: Target | None, max_flash: int | None) -> int | None:
    """The flash that a model may take: what the user allows, or a quarter of the target's."""
    if max_flash is None and target and target.flash:
        return target.flash // 4
    return max_flash


def footprint(header: Header, target: Target | None) -> Footprint:
    """The generator's estimates for a header that was made for `target`."""
    unit = "cycles" if target and target.arch == "avr" else "instructions"
    return Footprint(header.flash, header.cost, unit)
