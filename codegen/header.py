"""Renders a model as one C header."""

from dataclasses import dataclass

from perceptc.codegen import spelling
from perceptc.codegen.banner import banner_table
from perceptc.codegen.kernels import architecture, portable
from perceptc.codegen.plan import Optimize, choose, zero_rows
from perceptc.codegen.render import render
from perceptc.codegen.window import Stage
from perceptc.errors import InputError
from perceptc.model.device import DeviceModel
from perceptc.model.formats import FORMATS


@dataclass(frozen=True)
class Header:
    """A header's text, and estimates for one prediction on the architecture it was made for."""

    name: str
    text: str
    summary: str
    """Which form of the kernels was taken."""
    flash: int
    stack: int
    cost: int
    """Cycles on AVR, instructions elsewhere. Behind a window, for all the samples of a hop."""
    state: int = 0
    """The most bytes that a windowed model's `NAME_state_t` takes."""


def render_header(
    device: DeviceModel,
    name: str = "model",
    arch: str = "portable",
    optimize: Optimize | None = None,
    max_flash: int | None = None,
) -> Header:
    """Render `device`. Without `optimize`, take the fastest form within `max_flash` bytes."""
    spelling.check_name(name)
    if optimize not in (None, "speed", "size"):
        raise InputError(f"Cannot optimize for {optimize!r}. Choose speed or size.")
    model, chip = device.model, architecture(arch)
    stage = Stage(device, model.window) if model.window else None
    stage_cost, stage_flash, stage_stack = stage.estimate(chip) if stage else (0, 0, 0)
    plan = choose(device, chip, optimize, max_flash and max(max_flash - stage_flash, 0))
    text = render(
        "model/header.h.j2",
        p=name,
        P=name.upper(),
        device=device,
        model=model,
        plan=plan,
        fallback=choose(device, portable.ARCHITECTURE, "size", None) if plan.special else None,
        format_index=FORMATS.index(device.format),
        feature_table=banner_table(device),
        feature_constants=spelling.constants(feature.name for feature in model.features),
        class_constants=spelling.constants(model.classes),
        skips_features=device.used != tuple(range(len(device.used))),
        shifts=[scale.shift for scale in device.scales],
        offsets=[scale.offset for scale in device.scales],
        hidden=device.layers[0] if len(device.layers) > 1 else None,
        zero_rows=zero_rows(device.layers[-1]),
        window=model.window,
        stage=stage,
        channel_constants=spelling.constants(channel.name for channel in model.inputs),
    )
    sizes = (plan.flash + stage_flash, plan.stack + stage_stack, plan.cost + stage_cost)
    return Header(name, text, plan.summary, *sizes, stage.state_bytes if stage else 0)
