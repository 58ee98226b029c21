"""From a model to its C header."""

from perceptc.api.metrics import Footprint
from perceptc.api.models import ModelLike, as_model
from perceptc.api.outputs import keep_inputs
from perceptc.codegen.header import Header, render_header
from perceptc.codegen.plan import Optimize
from perceptc.files import StrPath, write
from perceptc.model.device import DeviceModel
from perceptc.model.formats import Format
from perceptc.model.quantise import quantise
from perceptc.targets.target import Target, load_target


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
    it takes the fastest form that fits `max_flash` bytes, or a quarter of the target's flash.
    `force` accepts a format that agrees with the model on under 97% of its training rows.
    """
    keep_inputs(output, model, target)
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
    """Quantise the model, and render its header for a target."""
    device = quantise(as_model(model), format, force)
    arch = target.arch if target else "portable"
    return device, render_header(device, name, arch, optimize, flash_budget(target, max_flash))


def flash_budget(target: Target | None, max_flash: int | None) -> int | None:
    """The flash that a model may take: what the user allows, or a quarter of the target's."""
    if max_flash is None and target and target.flash:
        return target.flash // 4
    return max_flash


def footprint(header: Header, target: Target | None) -> Footprint:
    """The generator's estimates for a header that was made for `target`."""
    unit = "cycles" if target and target.arch == "avr" else "instructions"
    return Footprint(header.flash, header.cost, unit)
