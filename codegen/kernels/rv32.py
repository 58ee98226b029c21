"""RV32IM: every constant is an immediate, since many of these chips do not cache data in flash.

`lui` loads a 16-bit weight into the upper half in one instruction. With the input there too,
`mulh` gives their product.
"""

from collections.abc import Iterator

from perceptc.codegen.kernels.base import MOST_UNROLLED, Architecture, Job, Kernel
from perceptc.codegen.kernels.blocks import addresses, blocks, work

_FREE = ("t3", "t4", "t5", "t6")
_CONVERTING = ("t2", "t1", "t0", "a7", "a6", "a5")
_SAVED = tuple(f"s{number}" for number in range(12))
_CONVERSION = {"plain": 8, "positive": 11, "signed": 14}  # Instructions, from a float.
_REACH = 2048


def kernels(job: Job) -> Iterator[Kernel]:
    """Converting readings, a layer, or both at once if there are registers for all its sums."""
    registers = (*_FREE, *(() if job.conversions else _CONVERTING), *_SAVED)
    if not job.fixed or job.source == "int32" or job.products > MOST_UNROLLED:
        return
    if job.conversions and job.rows > len(registers):
        return
    swept = blocks(job, len(registers))
    sums = registers[: len(swept[0].biases)]
    saved = [register for register in sums if register in _SAVED]
    loads = addresses((each.position for each in job.inputs), 4 if job.can_fail else 2, _REACH)
    stores = addresses(range(job.rows or len(job.inputs)), 4 if job.rows else 2, _REACH)

    converting = job.conversions * 2
    if job.can_fail:
        converting = sum(_CONVERSION[each.sign] for each in job.inputs)
    moving = 6 + 3 * job.rows + 2 * len(saved)
    moving += len(swept) * sum(2 + each.sparse for each in job.inputs)
    code = converting + job.conversions + 24 * job.can_fail + moving + 3 * job.products
    values = {
        "blocks": swept,
        "sums": sums,
        "saved": saved,
        "loads": loads,
        "stores": stores,
        "any_offset": any(each.offset for each in job.inputs),
        "rewind": -sum(load.advance for load in loads),
    }
    cost = round(converting + moving + 3 * work(swept))
    yield Kernel(job, "rv32/fixed", cost, round(3.35 * code), 48 * bool(saved), values)


ARCHITECTURE = Architecture(
    "RV32",
    kernels,
    guard="defined(__GNUC__) && defined(__riscv_mul) && __riscv_xlen == 32 && "
    "!defined(__riscv_32e)",
    naked=True,
    q_bytes=2,
    step_cost=0.9,
    step_bytes=3.2,
)
