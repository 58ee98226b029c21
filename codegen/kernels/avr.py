"""AVR with a multiplier: a few sums in registers, swept over the inputs a byte at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perceptc.codegen.kernels.base import Architecture, Input, Job, Kernel
from perceptc.codegen.kernels.blocks import (
    Address,
    Block,
    Step,
    addresses,
    batches,
    blocks,
    shapes,
    work,
)

_VALUE = 22  # An input's lowest byte. Its other bytes, the counters and the sums lie below, to r2.
_READING_BYTES = {"float": 4, "int32": 4, "int16": 2, "q": 0}
_REACH = 64  # Of LDD.
_LONGEST_INLINE_SHIFT = 7
_MOST_UNROLLED = 4096  # Products. They take about 100 KB.


@dataclass(frozen=True)
class Form:
    """One piece of code that converts readings: sign and magnitude, then offset, then clamp."""

    bits: int
    """A magnitude saturates at this many ones, which is past both ends of the range."""
    offset: bool
    shift: int | None
    """For counts, the shift that is written into the code, or None if a loop does it."""

    @property
    def magnitude_bytes(self) -> int:
        return _bytes(self.bits)

    @property
    def signed_bytes(self) -> int:
        return _bytes(self.bits + self.offset)


@dataclass(frozen=True)
class Layout:
    """All that a template needs to print a kernel. Registers go by number."""

    looped: bool
    forms: list[Form]
    """One for each input, or one for the whole loop. None where inputs come converted."""
    groups: list[list[Block]]
    """The blocks of a group run through the same code."""
    sums: list[int]
    """The lowest byte of each."""
    counters: list[int]
    clobbered: range
    sum_bytes: int
    weight_bytes: int
    q_bytes: int
    input_bytes: int
    loads: list[Sequence[Address]]
    """For each block of unrolled code, where its inputs lie."""
    gap_bytes: int
    constants: list[list[int]]
    """For each input, the bytes that a loop reads from its table to find and convert it."""
    skips_zeros: bool


def kernels(job: Job) -> Iterator[Kernel]:
    """Converting readings, a layer, or both. Both at once converts anew in every sweep."""
    if not job.fixed:
        return
    # One sum at a time is the smallest loop. As many as the registers hold is the fastest.
    options = [(True, 1)] + [(True, job.rows)] * (job.rows > 1)
    options += [(False, job.rows)] * (job.products <= _MOST_UNROLLED)
    for looped, most_rows in options:
        if layout := _lay_out(job, looped, most_rows):
            template = "avr/looped" if looped else "avr/unrolled"
            yield Kernel(job, template, *_price(job, layout), vars(layout), unrolled=not looped)


def _lay_out(job: Job, looped: bool, most_rows: int) -> Layout | None:
    alike = [job.inputs] if looped else [(each,) for each in job.inputs]
    forms = [_form(job, inputs) for inputs in alike if job.conversions]
    q_bytes, reading_bytes = _bytes(job.bits), _READING_BYTES[job.source]
    loaded = q_bytes if job.can_fail else max(q_bytes, reading_bytes)
    free = list(range(2, _VALUE + 1 - max([loaded, *(form.signed_bytes for form in forms)])))
    spare = [] if forms else [24]  # Only a conversion needs r24.
    counters = [(spare or free).pop() for _ in range(looped * (1 + (len(job.inputs) > 256)))]

    layer = job.layer
    small = layer and (abs(layer.weights).sum(axis=1) * job.top + abs(layer.bias)).max() < 2**23
    sum_bytes = 3 if small else 4
    swept = blocks(job, min(most_rows, len(free) // sum_bytes))
    if len(swept) > 256:  # One byte counts them.
        return None
    sums = free[-sum_bytes::-sum_bytes][: len(swept[0].biases)]
    gap_bytes = _bytes((reading_bytes * max(step.gap for step in swept[0].steps)).bit_length())
    input_bytes = reading_bytes or job.q_bytes
    walk = [] if looped else [step.input.position for block in swept for step in block.steps]
    return Layout(
        looped,
        forms,
        shapes(swept) if looped else [[block] for block in swept],
        sums,
        counters,
        range(min(sums, default=free[-1] + 1), _VALUE + 2),
        sum_bytes,
        1 if job.format == "int8" else 2,
        q_bytes,
        input_bytes,
        list(batches(addresses(walk, input_bytes, _REACH), len(job.inputs))),
        gap_bytes,
        [_constants(job, forms[0], step, gap_bytes) for step in swept[0].steps if looped and forms],
        skips_zeros=sum(each.sparse for each in job.inputs) > len(job.inputs) / 4,
    )


def _form(job: Job, inputs: Sequence[Input]) -> Form:
    """The cheapest form that converts all these inputs."""
    offset = any(each.offset for each in inputs)
    furthest = max(max(-each.offset, each.offset + job.top) for each in inputs)
    bits = next(n for n in (8, 15, 16, 23, 24) if furthest < 2**n) if offset else job.bits
    shift, *others = {each.shift for each in inputs}
    inline = not job.can_fail and not others and abs(shift) <= _LONGEST_INLINE_SHIFT
    return Form(bits, offset, shift if inline else None)


def _constants(job: Job, form: Form, step: Step, gap_bytes: int) -> list[int]:
    fields = (
        (step.gap * _READING_BYTES[job.source], gap_bytes),
        (127 - step.input.shift if job.can_fail else step.input.shift, form.shift is None),
        (step.input.offset, form.signed_bytes * form.offset),
    )
    return [value >> 8 * n & 255 for value, length in fields for n in range(length)]


def _price(job: Job, v: Layout) -> tuple[int, int, int]:
    """The cycles, flash and stack of what the templates print."""
    places = [i + j for i in range(v.weight_bytes) for j in range(v.q_bytes)]
    product_words = v.weight_bytes + v.looped + sum(1 + v.sum_bytes - place for place in places)
    product_cycles = product_words + len(places) + 2 * v.weight_bytes * v.looped
    fetches = [_price_form(job, form, v.looped) for form in v.forms] or [(v.q_bytes, 2 * v.q_bytes)]
    words, cycles = (sum(column) / len(fetches) for column in zip(*fetches, strict=True))
    words += v.q_bytes * (not v.sums) + 5 * v.looped + v.skips_zeros
    cycles += 2 * v.q_bytes * (not v.sums) + (4 + 4 * v.gap_bytes) * v.looped + 2 * v.skips_zeros
    saved = sum(register < 18 for register in v.clobbered) + 2 * v.looped

    swept = [block for group in v.groups for block in group]
    cost = 4 * saved + 18 * job.rows + cycles * len(job.inputs) * len(swept)
    widths = [len(group[0].biases) for group in v.groups]
    sweeps = sum(words + product_words * width for width in widths)
    code = 2 * saved + 10 * sum(widths) + (sweeps + 8 if v.looped else sweeps * len(job.inputs))
    table = 4 * job.rows + v.weight_bytes * job.products + sum(map(len, v.constants)) * len(swept)
    return round(cost + product_cycles * work(swept)), round(2 * code) + table * v.looped, 5 + saved


def _price_form(job: Job, form: Form, looped: bool) -> tuple[int, int]:
    """The words of a conversion, and its cycles on a typical reading."""
    width = form.magnitude_bytes
    if job.can_fail:
        words, cycles = 17 + 11 * width, 12 + 10 * width + 5 * looped
    elif form.shift is None:
        words, cycles = 24 + 4 * width, 38
    else:
        shifting = abs(form.shift) * width
        words, cycles = 10 + 2 * width + shifting, 10 + shifting
    tail = 4 + form.signed_bytes * (2 + 3 * looped) + 4 * (not job.can_fail)
    return words + form.offset * (6 + 4 * form.signed_bytes), cycles + form.offset * tail


def _bytes(bits: int) -> int:
    return -(-bits // 8)


ARCHITECTURE = Architecture(
    "AVR",
    kernels,
    guard="defined(__AVR_HAVE_MUL__) && !defined(__AVR_HAVE_RAMPD__) && !defined(__clang__)",
    supplants=True,
    step_cost=5,
    step_bytes=5,
    float_cost=250,
    float_bytes=620,
)
