"""AVR with a multiplier: a few sums in registers, swept over the inputs a byte at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perceptc.codegen.kernels.base import Architecture, Input, Job, Kernel
from perceptc.codegen.kernels.blocks import Step, blocks, shapes, work

_VALUE = 22  # An input's lowest byte. Its other bytes, the counters and the sums lie below, to r2.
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
        return -(-self.bits // 8)

    @property
    def signed_bytes(self) -> int:
        return -(-(self.bits + self.offset) // 8)


def kernels(job: Job) -> Iterator[Kernel]:
    """Converting readings, a layer, or both at once if one sweep covers the layer."""
    if not job.fixed:
        return
    # One sum at a time is the smallest loop. The most that the registers hold is the fastest.
    options = [(True, 1), (True, job.rows)] + [(False, job.rows)] * (job.products <= _MOST_UNROLLED)
    for looped, rows in dict.fromkeys((looped, rows or 1) for looped, rows in options):
        if kernel := _kernel(job, looped, rows):
            yield kernel


def _kernel(job: Job, looped: bool, most_rows: int) -> Kernel | None:
    alike = [job.inputs] if looped else [[each] for each in job.inputs]
    forms = [_form(job, inputs) for inputs in alike] if job.conversions else []
    q_bytes, weight_bytes = -(-job.bits // 8), 1 if job.format == "int8" else 2
    reach = (abs(job.layer.weights).sum(1) * job.top + abs(job.layer.bias)).max() if job.layer else 0
    sum_bytes = 3 if reach < 2**23 else 4
    loaded = {"int16": 2, "int32": 4}.get(job.source, q_bytes)
    free = list(range(2, _VALUE + 1 - max([loaded, *(form.signed_bytes for form in forms)])))
    free += [24] * (not forms)  # Only a conversion needs r24.
    counters = [free.pop() for _ in range(looped * (1 + (len(job.inputs) > 256)))]
    free = [register for register in free if register < _VALUE]
    swept = blocks(job, min(most_rows, len(free) // sum_bytes))
    if (forms and len(swept) > 1) or (looped and len(swept) > 256):
        return None
    sums = [free[-1] + 1 - sum_bytes * (n + 1) for n in range(len(swept[0].biases))]
    clobbered = range(sums[-1] if sums else free[-1] + 1, _VALUE + 2)
    groups = shapes(swept) if looped else [[block] for block in swept]

    size = {"float": 4, "q": 0}.get(job.source, loaded)
    gap_bytes = -(-(size * max(step.gap for step in swept[0].steps)).bit_length() // 8)
    constants = [_constants(job, forms, step, size, gap_bytes) for step in swept[0].steps]
    skips_zeros = sum(each.sparse for each in job.inputs) > len(job.inputs) / 4

    # The words and the cycles of each piece, as the templates print it.
    pairs = [(i, j) for i in range(weight_bytes) for j in range(q_bytes)]
    signing = looped * (sum_bytes > weight_bytes + q_bytes - 1)
    product_words = weight_bytes + signing + sum(1 + sum_bytes - i - j for i, j in pairs)
    product_cycles = product_words + len(pairs) + 2 * weight_bytes * looped
    prices = [_price(job, form, looped) for form in forms] or [(q_bytes, 2 * q_bytes)]
    input_words, input_cycles = (sum(column) / len(prices) for column in zip(*prices, strict=True))
    input_words += q_bytes * (not sums) + 5 * looped + skips_zeros
    input_cycles += 2 * q_bytes * (not sums) + (4 + 4 * gap_bytes) * looped + 3 * skips_zeros
    saved = sum(register < 18 for register in clobbered) + 2 * looped

    sweeps = sum(input_words + product_words * len(group[0].biases) for group in groups)
    code = 8 + 2 * saved + sweeps * (1 if looped else len(job.inputs))
    code += sum(10 * len(group[0].biases) + 12 * looped for group in groups)
    table = 4 * job.rows + weight_bytes * job.products + sum(map(len, constants))
    cost = 10 + 4 * saved + 18 * job.rows + input_cycles * len(job.inputs) * len(swept)
    return Kernel(
        job,
        "avr/looped" if looped else "avr/unrolled",
        cost=round(cost + product_cycles * work(swept)),
        flash=round(2 * code) + table * looped,
        stack=4 + saved,
        unrolled=not looped,
        values={
            "looped": looped,
            "forms": list(dict.fromkeys(forms)),
            "form_of_input": forms,
            "groups": groups,
            "size": size,
            "sums": sums,
            "sum_bytes": sum_bytes,
            "weight_bytes": weight_bytes,
            "value": [f"r{_VALUE - n}" for n in range(4)],
            "q": [f"r{_VALUE - n}" for n in range(q_bytes)],
            "counters": counters,
            "clobbered": [f"r{register}" for register in clobbered],
            "gap_bytes": gap_bytes,
            "constants": constants,
            "skips_zeros": skips_zeros,
        },
    )


def _form(job: Job, inputs: Sequence[Input]) -> Form:
    """The cheapest form that converts all these inputs."""
    offset = any(each.offset for each in inputs)
    furthest = max(max(-each.offset, each.offset + job.top) for each in inputs)
    bits = next(n for n in (8, 15, 16, 23, 24) if furthest < 2**n) if offset else job.bits
    shift, *others = {each.shift for each in inputs}
    inline = not job.can_fail and not others and abs(shift) <= _LONGEST_INLINE_SHIFT
    return Form(bits, offset, shift if inline else None)


def _constants(job: Job, forms: list[Form], step: Step, size: int, gap_bytes: int) -> list[int]:
    """The bytes that a loop reads from its table to convert one input."""
    if not forms:
        return []
    form, each = forms[0], step.input
    fields = (
        (step.gap * size, gap_bytes),
        (127 - each.shift if job.can_fail else each.shift, form.shift is None),
        (each.offset, form.signed_bytes * form.offset),
    )
    return [value >> 8 * n & 255 for value, length in fields for n in range(length)]


def _price(job: Job, form: Form, looped: bool) -> tuple[int, int]:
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


ARCHITECTURE = Architecture(
    "AVR",
    kernels,
    guard="defined(__AVR_HAVE_MUL__) && !defined(__AVR_HAVE_RAMPD__) && !defined(__clang__)",
    step_cost=6,
    step_bytes=9,
    float_cost=210,
    float_bytes=700,
)
