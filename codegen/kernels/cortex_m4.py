"""Cortex-M4, M7 and M33, and any Arm core with the same DSP and floating-point instructions.

Fixed point converts with VCVT, packs two inputs into a word, and multiplies both with one SMLAD.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from perceptc.codegen.kernels.base import Architecture, Job, Kernel
from perceptc.codegen.kernels.blocks import Step, batches, blocks, shapes

_REGISTERS = ("r1", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr")
_WORDS_AT_ONCE = {1: 5, 2: 3, 3: 2, 4: 2, 5: 2}  # Of inputs, by the number of sums.
_RESULTS = ("r7", "r8", "r9", "r10")  # Of a conversion: sums, or else packed pairs.
_WEIGHTS = ("r4", "r5", "r6", "r11")
_FLOATS_AT_ONCE = 14  # With one to spare, these fit the registers that a call need not save.


@dataclass(frozen=True)
class Run:
    """Skip `gap` inputs, then load the next ones into the registers s`first` to s`last`."""

    gap: int
    first: int
    last: int


@dataclass(frozen=True)
class Pair:
    """Two inputs that share a word, or the last one alone."""

    steps: Sequence[Step]
    floats: Sequence[str]
    """The registers that hold them, if they are converted from floats."""

    @property
    def weights(self) -> list[int]:
        return [_packed(*both) for both in zip(*(s.weights for s in self.steps), strict=True)]

    @property
    def offsets(self) -> list[int]:
        """Nothing, or one for each input."""
        offsets = [step.input.offset for step in self.steps]
        return offsets if any(offsets) else []

    @property
    def adjacent_counts(self) -> bool:
        """As 16-bit counts, both load and convert as one word."""
        plain = all(s.input.shift == 0 and abs(s.input.offset) < 2**15 for s in self.steps)
        return plain and len(self.steps) == 2 and not self.steps[1].gap


@dataclass(frozen=True)
class Sweep:
    """Load words of input into `inputs`, then each of `loads`: (weight, input, sum) registers."""

    inputs: Sequence[str]
    loads: list[Sequence[tuple[str, str, str]]]


def kernels(job: Job) -> Iterator[Kernel]:
    """Every job but converting 32-bit counts."""
    if job.source == "int32":
        return
    if not job.fixed:
        yield _float_layer(job)
    elif job.source == "q":
        yield _layer(job)
    elif job.rows <= len(_RESULTS):
        yield _conversion(job)


def _packed(low: int, high: int = 0) -> int:
    return high << 16 | low & 0xFFFF


def _pairs(steps: Sequence[Step]) -> list[Pair]:
    floats = [f"s{number}" for number in range(len(steps))]
    return list(map(Pair, batches(steps, 2), batches(floats, 2)))


def _runs(steps: Sequence[Step]) -> list[Run]:
    starts = [i for i, step in enumerate(steps) if step.gap or not i]
    ends = [*starts[1:], len(steps)]
    return [Run(steps[i].gap, i, end - 1) for i, end in zip(starts, ends, strict=True)]


def _with_registers(pairs: Sequence[Pair]) -> dict[str, Pair]:
    """Pairs that are stored together, by the register that each is packed into."""
    return dict(zip(_RESULTS, pairs, strict=False))


def _conversion(job: Job) -> Kernel:
    """Convert readings, and either store them or multiply them at once."""
    (block,) = blocks(job, len(_RESULTS))
    table = [list(block.biases)]
    cost = 6.0 + 2 * bool(job.rows) + 9 * job.can_fail
    for pair in _pairs(block.steps):
        as_word = pair.adjacent_counts and not job.can_fail
        offsets = [_packed(*pair.offsets)] if as_word and pair.offsets else pair.offsets
        table.append(offsets + pair.weights)
        cost += (2 if as_word else 6.2) + len(offsets) + bool(offsets)
        cost += job.rows + 1 if job.rows else 0.25
    chunks = [
        (_runs(steps), [*map(_with_registers, batches(_pairs(steps), len(_RESULTS)))])
        for steps in batches(block.steps, _FLOATS_AT_ONCE)
    ]
    flash = round(4 * cost) + 4 * sum(map(len, table)) + 40 * job.can_fail
    sums, weights = _RESULTS[: job.rows], _WEIGHTS[: job.rows]
    values = {
        "chunks": chunks,
        "sums": sums,
        "weights": weights,
        "last_saved": "r11" if "r11" in weights else (sums or _RESULTS)[-1],
        "table": [words for words in table if words],
    }
    return Kernel(job, "cortex_m4/convert", round(cost), flash, 40, values)


def _layer(job: Job) -> Kernel:
    table: list[list[int]] = []
    planned = []
    cost = code = 4
    for group in shapes(blocks(job, max(_WORDS_AT_ONCE))):
        for block in group:
            table += [list(block.biases), [w for pair in _pairs(block.steps) for w in pair.weights]]
            table += [[int(block is not group[-1])]] * (len(group) > 1)  # Whether to go again.
        rows = len(group[0].biases)
        words = _WORDS_AT_ONCE[rows]
        inputs, spare, sums = _REGISTERS[:words], _REGISTERS[words:-rows], _REGISTERS[-rows:]
        sweeps = []
        for pairs in batches(_pairs(group[0].steps), words):
            taken = inputs[: len(pairs)]
            products = zip(cycle(spare), (q for q in taken for _ in sums), cycle(sums))
            sweeps.append(Sweep(taken, list(batches(list(products), len(spare)))))
        planned.append((len(group), sums, sweeps))
        length = 6 + sum(1 + sum(1 + len(load) for load in sweep.loads) for sweep in sweeps)
        cost, code = cost + length * len(group), code + length
    flash = 4 * code + 4 * sum(map(len, table))
    return Kernel(job, "cortex_m4/layer", cost, flash, 44, {"groups": planned, "table": table})


def _float_layer(job: Job) -> Kernel:
    """VMLA rounds the product before it adds, as the reference does."""
    table: list[Sequence[float]] = []
    planned = []
    cost = code = 2
    for group in shapes(blocks(job, 10)):
        for block in group:
            table += [[weight for step in block.steps for weight in step.weights], block.biases]
        rows, steps = len(group[0].biases), group[0].steps
        registers = 15 if rows <= 3 else 31  # The upper sixteen must be saved first.
        width = min((registers - rows) // (rows + 1), len(steps))
        chunks = [(_runs(some), len(some)) for some in batches(steps, width)]
        planned.append((len(group), rows, width, chunks))
        length = 3 + sum(1 + len(runs) for runs, _ in chunks) + rows * (len(steps) + 2)
        cost, code = cost + length * len(group), code + length
    flash = 4 * code + 4 * sum(map(len, table))
    return Kernel(job, "cortex_m4/float", cost, flash, 64, {"groups": planned, "table": table})


ARCHITECTURE = Architecture(
    "Cortex-M4",
    kernels,
    guard="defined(__GNUC__) && defined(__ARMEL__) && defined(__ARM_FEATURE_SIMD32) && "
    "defined(__ARM_FP) && \\\n    (defined(__ARM_FEATURE_UNALIGNED) || defined(__linux__))",
    naked=True,
    q_bytes=2,
    q_lanes=2,
    step_cost=0.8,
    float_cost=0,
    float_bytes=0,
)
