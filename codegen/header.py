"""Renders a model as one C header."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from perceptc.codegen import spelling
from perceptc.codegen.banner import banner
from perceptc.codegen.confidence import confidence_piece
from perceptc.codegen.gate import gate_piece
from perceptc.codegen.jobs import ChainRequest, LayerRequest, zero_rows
from perceptc.codegen.kernels import architecture
from perceptc.codegen.learner import learner_piece
from perceptc.codegen.overhead import overhead
from perceptc.codegen.plan import Optimize, choose
from perceptc.codegen.render import render
from perceptc.codegen.window import stages
from perceptc.codegen.window_price import price_of, stream_facts
from perceptc.errors import InputError
from perceptc.model.device import DeviceModel
from perceptc.model.formats import FORMATS

PIECES = (gate_piece, confidence_piece)


@dataclass(frozen=True)
class Header:
    """A header's text, and what one prediction takes on the architecture it was made for."""

    name: str
    text: str
    summary: str
    """Which form of the kernels was taken."""
    flash: int
    stack: int
    cost: int
    """Cycles on AVR, instructions elsewhere. Behind a window, for all the samples of a hop."""
    state: int = 0
    """The most bytes that `NAME_state_t` and `NAME_learner_t` take, where there are such."""
    push: int = 0
    """The cost of the push that ends a window, which is the slowest. 0 for portable C."""


def render_header(
    device: DeviceModel,
    name: str = "model",
    arch: str = "portable",
    optimize: Optimize | None = None,
    max_flash: int | None = None,
    options: str = "",
) -> Header:
    """Render `device`. Without `optimize`, take the fastest form within `max_flash` bytes.

    `options` is how the header was asked for, which the banner records.
    """
    spelling.check_name(name)
    if optimize not in (None, "speed", "size"):
        raise InputError(f"Cannot optimize for {optimize!r}. Choose speed or size.")
    model, chain, chip = device.model, device.chain, architecture(arch)
    makers = *PIECES, partial(learner_piece, small=optimize == "size")
    pieces = [piece for make in makers if (piece := make(device, chip))]
    int_type = device.int_type if device.reads_integers else None
    own = ChainRequest(
        chain, model.features, "", int_type, bool(model.window), halves=bool(model.learner)
    )
    requests = [*[own] * bool(model.layers), *(each for p in pieces for each in p.requests)]
    entry_cost, entry_flash, entry_stack = overhead(device, chip)
    cost = entry_cost + sum(piece.cost for piece in pieces)
    flash = entry_flash + sum(piece.flash for piece in pieces)
    stack = entry_stack + sum(piece.stack for piece in pieces)
    for stage in stages(device, arch, optimize):
        price = price_of(stage)
        room = max_flash and max(max_flash - flash - price.flash, 0)
        plan = choose(requests, chip, optimize, room)
        if room is None or plan.flash <= room:
            break
    for request, printed in zip(requests, plan.chains, strict=True):
        if isinstance(request, LayerRequest):  # It is no part of a prediction.
            cost -= sum(kernel.cost for kernel in printed.kernels)
    cost, stack = cost + plan.cost, price.held + max(price.stack, price.frames + stack + plan.stack)
    push = price.last_push and price.last_push + cost
    text = render(
        "model/header.h.j2",
        p=name,
        P=name.upper(),
        device=device,
        model=model,
        banner=banner(
            device, plan.summary, stream_facts(stage, price.state, push), options, pieces
        ),
        format_index=FORMATS.index(device.format),
        feature_constants=spelling.constants(feature.name for feature in model.features),
        class_constants=spelling.constants(model.classes),
        invalid_when=_invalid_when(device),
        entries={"": "float", **({"_int": f"{name}_int_t"} if device.int_type else {})},
        **_preparation(device),
        pieces=pieces,
        needs_steps=bool(pieces or stage) and not plan.sources,
        plan=plan,
        chain=chain,
        zero_rows=zero_rows(chain.layers[-1]),
        window=model.window,
        stage=stage,
        channel_constants=spelling.constants(channel.name for channel in model.inputs),
    )
    sizes = plan.flash + flash + price.flash, stack, cost + price.cost
    state = price.state + sum(piece.state for piece in pieces)
    return Header(name, text, plan.summary, *sizes, state, push)


def _invalid_when(device: DeviceModel) -> str:
    if not device.model.layers:
        return "A reading is NaN or infinite."
    if device.fixed:
        return "A reading is not a number, or is too far out to be scored."
    return "A reading is NaN or infinite, or a score overflows."


def _preparation(device: DeviceModel) -> dict[str, object]:
    """What `prepare.j2` prints. Each list of positions ends with one that is never reached."""
    chain, end = device.chain, len(device.model.features)
    converts = device.fixed and device.int_type and not device.reads_integers
    steps = {"fill": device.fills or device.markers, "centre": chain.centres}
    return {
        "preparations": [name for name, needed in steps.items() if needed],
        "fill_positions": [*device.fills, end],
        "centre_positions": [*chain.centres, end],
        "markers": [_marker_test(device, marker) for marker in device.markers],
        "makes_floats": bool(chain.output or converts),
    }


def _marker_test(device: DeviceModel, marker: float) -> str:
    """A condition on `reading.bits` at the position `j`. Zero has two signs."""
    bits = int(np.float32(marker).view(np.uint32))
    test = f"reading.bits == UINT32_C(0x{bits:08X})" if marker else "reading.bits << 1 == 0"
    elsewhere = [f"j != {j}" for j in device.used if j not in device.markers[marker]]
    return " && ".join([f"{test} /* {marker:.9g} */", *elsewhere])
