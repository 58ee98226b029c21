"""Cortex-M4, M7 and M33, and any Arm core with the same DSP and floating-point instructions.

Fixed point packs two inputs into a word, and multiplies both with one SMLAD. It takes no branch
to check a range: SSAT and USAT set the Q flag, which stays set, and the kernel reads it once.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.codegen.kernels import arm, cortex_m4_float
from perceptc.codegen.kernels.arm import Constants, Routine, Stream, listed
from perceptc.codegen.kernels.base import MOST_UNROLLED, Architecture, Job, Kernel
from perceptc.codegen.kernels.blocks import passes
from perceptc.codegen.kernels.cortex_m4_readings import pairs
from perceptc.codegen.kernels.listing import label

_FRAME_POINTERS = ["r7", "r11"]  # A compiler may need these, so the kernels save them.
_FREE = arm.CORE[2:]
_SUMS_WHILE_CONVERTING = ("r4", "r5", "r6", "r8", "r10", "r12")
_MOST_SUMS = 5


def kernels(job: Job, scaled_vcvt: bool = True) -> Iterator[Kernel]:
    """`scaled_vcvt` says that VCVT can multiply by a power of two, as it can from ARMv7 on."""
    if job.source == "sums":
        return
    if not job.fixed:
        yield from cortex_m4_float.kernels(job)
        return
    if not job.conversions:
        yield _looped_layer(job)
    if arm.too_large(job, 2, _MOST_SUMS) or len(job.inputs) * _MOST_SUMS > MOST_UNROLLED:
        return
    if not job.layer:
        yield _convert(job, scaled_vcvt)
    elif not job.conversions:
        yield _layer(job)
    elif job.rows <= len(_SUMS_WHILE_CONVERTING) and not job.relu:
        yield _convert_and_multiply(job, scaled_vcvt)


def _convert(job: Job, scaled_vcvt: bool) -> Kernel:
    code = Routine(job, 4)
    constants = Constants(code, ["r12", "lr"])
    packed, left = ["r4", "r5", "r6", "r8", "r10"], -(-len(job.inputs) // 2)
    with _checking(code):
        for pair in pairs(code, constants, packed, "r3", scaled_vcvt):
            left -= 1
            if pair == packed[-1] or not left:
                code.op(arm.store("r2", packed[: packed.index(pair) + 1]))
    return code.kernel("Converts the readings to integers, and packs two in a word.", "flag")


def _convert_and_multiply(job: Job, scaled_vcvt: bool) -> Kernel:
    assert job.layer
    code, sums = Routine(job, 4), _SUMS_WHILE_CONVERTING[: job.rows]
    spare = [name for name in _FREE[2:] if name not in sums]
    if job.products <= 16:  # It would not pay to save more registers.
        spare = [name for name in spare if name not in _FRAME_POINTERS][:4]
    constants = Constants(code, spare)
    with _checking(code, [name for name in spare if name in _FRAME_POINTERS]):
        constants.take_into(sums, [job.layer.bias.tolist()], "The biases.")
        converted = pairs(code, constants, ["r2"], "r3", scaled_vcvt)
        for pair, column in zip(converted, _packed(job.layer.weights).T, strict=True):
            for sum, weights in zip(sums, column, strict=True):
                code.op(f"smlad {sum}, {pair}, {constants.take(weights)}, {sum}")
    about = f"Converts the readings two at a time, and adds their products to {', '.join(sums)}."
    return code.kernel(about, "flag", sums)


def _layer(job: Job) -> Kernel:
    """Sweeps all the inputs once for each block of sums."""
    code = Routine(job, 4)
    with _checking(code, _FRAME_POINTERS):
        code.op("push {r0, r2, r3}", "`in`, `out` and a count of blocks.")
        code.stack += 12
        for group in passes(job, _MOST_SUMS):
            sums, others = _FREE[-group.rows :], _FREE[: -group.rows]
            at_once = max(len(others) // (group.rows + 1), 2)
            inputs = Stream(code, "r0", others[:at_once])
            constants = Constants(code, others[at_once:], group.count)
            again = code.new_label("block")
            if group.count > 1:
                code.op(f"mov r3, #{group.count}")
                code.op("str r3, [sp, #8]")
                code.place(again)
            with code.runs(group.count):
                constants.take_into(sums, group.biases, "The biases.")
                for column in _packed(group.weights).T.tolist():
                    pair = inputs.next()
                    for sum, weights in zip(sums, column, strict=True):
                        code.op(f"smlad {sum}, {pair}, {constants.take(*weights)}, {sum}")
                code.op("ldm sp, {r0, r2, r3}")
                _store(code, sums)
                if group.count > 1:
                    code.op("subs r3, #1")
                if group.rows < job.rows:
                    code.op("stm sp, {r0, r2, r3}")
                if group.count > 1:
                    code.op(f"bne {again}")
        code.op("add sp, #12")
    about = "A layer, up to five sums at a time. Each SMLAD adds two products."
    return code.kernel(about, "flag" if job.relu else "none")


def _looped_layer(job: Job) -> Kernel:
    """The smallest form: one sum at a time, from weights that take no more bytes than they must."""
    assert job.layer
    code, each_row, each_word = Routine(job, 4), label("row"), label("word")
    in_bytes = job.format == "int8"
    words = _packed_bytes(job.layer.weights) if in_bytes else _packed(job.layer.weights)
    code.table.append([words.shape[1] << 16 | job.rows])
    code.table += np.column_stack([job.layer.bias, words]).tolist()
    with _checking(code):
        code.op("ldm r1!, {r3}", "The words of a row's weights in the high half, and the rows.")
        with code.runs(job.rows):
            code.place(each_row)
            code.op("ldm r1!, {r4}", "The bias.")
            code.op("mov r12, r0")
            code.op("lsr lr, r3, #16")
            with code.runs(words.shape[1]):
                code.place(each_word)
                code.op("ldm r1!, {r5}")
                if in_bytes:
                    code.op("ldm r12!, {r8, r10}")
                    code.op("sxtb16 r6, r5")
                    code.op("smlad r4, r8, r6, r4")
                    code.op("sxtb16 r6, r5, ror #8")
                    code.op("smlad r4, r10, r6, r4")
                else:
                    code.op("ldr r6, [r12], #4")
                    code.op("smlad r4, r6, r5, r4")
                code.op("subs lr, #1")
                code.op(f"bne {each_word}")
            _store(code, ["r4"])
            code.op("subs r3, #1")
            code.op("lsls r5, r3, #16")
            code.op(f"bne {each_row}")
    about = "A layer, one sum at a time. Each row of the table is a bias and packed weights."
    return code.kernel(about, "flag" if job.relu else "none", unrolled=False)


def _store(code: Routine, sums: Sequence[str]) -> None:
    if not (relu := code.job.relu):
        code.op(arm.store("r2", sums))
        return
    shift = f", asr #{relu.shift}" if relu.shift else ""
    for sum in sums:
        code.op(f"bic {sum}, {sum}, {sum}, asr #31", "ReLU.")
        code.op(f"usat {sum}, #{relu.top.bit_length()}, {sum}{shift}")
        code.op(f"strh {sum}, [r2], #2")


@contextmanager
def _checking(code: Routine, saved: Sequence[str] = ()) -> Iterator[None]:
    """Save registers and clear the flags. At the end, bit 27 of r0 is set for an invalid row."""
    job = code.job
    code.saved = list(saved)
    pushed = ["r3"] * job.reads_floats + code.saved
    code.stack += 4 * len(pushed)
    if job.reads_floats:
        code.op("vmrs r3, fpscr", "The caller's flags are given back at the end.")
    if pushed:
        code.op(f"push {listed(pushed)}")
    if job.returns_bool:
        code.op("movs r3, #0")
        code.op("msr apsr_nzcvq, r3")
    if job.reads_floats:
        code.op("vmsr fpscr, r3")
    yield
    if job.returns_bool:
        code.op("mrs r0, apsr", "Q: an integer was out of range.")
    if job.reads_floats:
        code.op("vmrs r3, fpscr", "IOC: a reading was NaN, or too large for VCVT.")
        code.op("orr r0, r0, r3, lsl #27")
    if pushed:
        code.op(f"pop {listed(pushed)}")
    if job.reads_floats:
        code.op("vmsr fpscr, r3")


def _packed(weights: NDArray[Any]) -> NDArray[np.int32]:
    """Each two weights along the last axis as one word, the first in its low half."""
    return np.ascontiguousarray(_padded(weights, 2), "<i2").view("<i4")


def _packed_bytes(weights: NDArray[Any]) -> NDArray[np.int32]:
    """Each four weights of a row as one word. SXTB16 takes bytes 0 and 2, then 1 and 3."""
    fours = _padded(weights, 4).reshape(len(weights), -1, 4)[..., [0, 2, 1, 3]]
    return np.ascontiguousarray(fours.reshape(len(weights), -1), "i1").view("<i4")


def _padded(weights: NDArray[Any], multiple: int) -> NDArray[Any]:
    return np.pad(weights, [*[(0, 0)] * (weights.ndim - 1), (0, -weights.shape[-1] % multiple)])


DSP_AND_FPU = (
    "defined(__GNUC__) && defined(__ARMEL__) && defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FP)"
)
ARCHITECTURE = Architecture(
    "Cortex-M4",
    kernels,
    guard=f"{DSP_AND_FPU} && \\\n    __ARM_ARCH >= 7",
    q_bytes=2,
    q_lanes=4,
    step_cost=0.8,
    float_cost=0,
    float_bytes=0,
)
