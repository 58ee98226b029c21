"""float32 on a Cortex-M4. VMLA rounds the product before it adds, as the reference does."""

from collections.abc import Iterator, Sequence
from math import sqrt

from perceptc.codegen.kernels import arm
from perceptc.codegen.kernels.arm import Constants, Routine, Verdict
from perceptc.codegen.kernels.base import MOST_UNROLLED, Job, Kernel
from perceptc.codegen.kernels.blocks import Passes, passes

_MOST_SUMS = 12
_MOST_SUMS_IN_LOWER_HALF = 4  # To use s16 to s31, a function must first save them.


def kernels(job: Job) -> Iterator[Kernel]:
    """A layer that checks its own sums."""
    unrolled = len(job.inputs) * min(job.rows, _MOST_SUMS)
    if job.checks_finite and unrolled <= MOST_UNROLLED and job.rows <= arm.MOST_BLOCKS * _MOST_SUMS:
        yield _few_sums(job) if job.rows <= _MOST_SUMS and not job.relu else _many_sums(job)


def _few_sums(job: Job) -> Kernel:
    """All the sums at once. They stay in registers, for the C that picks the answer."""
    code = Routine(job, 4)
    (group,) = passes(job, _MOST_SUMS)
    sums = _sweep(code, group)
    verdict: Verdict = "score" if job.rows == 1 else "zero"
    if verdict == "zero":
        _check(code, sums, "r0")
    return code.kernel("A layer. VMLA rounds each product, so it is not fused.", verdict, sums)


def _many_sums(job: Job) -> Kernel:
    code = Routine(job, 4)
    code.op("mov r4, r0")
    code.op("movs r5, #0")
    for group in passes(job, _MOST_SUMS):
        again = code.new_label("block")
        code.op(f"movs r6, #{group.count}")
        code.place(again)
        with code.runs(group.count):
            code.op("mov r0, r4")
            code.cursor = 0
            sums = _sweep(code, group)
            _check(code, sums, "r3")
            code.op("orrs r5, r3")
            for sum in sums if job.relu else ():
                code.op(f"vmov r3, {sum}")
                code.op("bic r3, r3, r3, asr #31", "ReLU.")
                code.op(arm.store("r2", ["r3"]))
            if not job.relu:
                code.op(arm.store("r2", sums))
            code.op("subs r6, #1")
            code.op(f"bne {again}")
    code.op("mov r0, r5")
    return code.kernel("A layer, in blocks. VMLA rounds each product, so it is not fused.", "zero")


def _sweep(code: Routine, group: Passes) -> Sequence[str]:
    """Work out one block's sums, and return their registers. Inputs come next, then weights."""
    registers = arm.FLOAT[: 16 if group.rows <= _MOST_SUMS_IN_LOWER_HALF else 32]
    sums, others = registers[: group.rows], registers[group.rows :]
    # This split of the registers takes the fewest loads.
    at_once = min(int(len(others) / (1 + sqrt(group.rows))), len(code.job.inputs))
    inputs, constants = others[:at_once], Constants(code, others[at_once:], group.count)
    columns = iter(group.weights.T)
    multiply = "vmul"
    for run in arm.runs(code.job.inputs, at_once):
        code.load_readings(run, inputs)
        for x in inputs[: len(run)]:
            for sum, weights in zip(sums, next(columns), strict=True):
                code.op(f"{multiply}.f32 {sum}, {x}, {constants.take(*weights)}")
            multiply = "vmla"
    for sum, biases in zip(sums, group.biases.T, strict=True):
        code.op(f"vadd.f32 {sum}, {sum}, {constants.take(*biases)}", "The bias.")
    return sums


def _check(code: Routine, sums: Sequence[str], result: str) -> None:
    """Leave the bits of 0 or -0 in `result` if every sum is finite, and else those of a NaN."""
    zero = arm.FLOAT[len(sums)]
    code.op(f"vsub.f32 {zero}, {sums[0]}, {sums[0]}", "0, or NaN if a sum is not finite.")
    for sum in sums[1:]:
        code.op(f"vmul.f32 {zero}, {zero}, {sum}")
    code.op(f"vmov {result}, {zero}")
