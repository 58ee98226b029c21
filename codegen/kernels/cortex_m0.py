"""Cortex-M0, and any later Thumb core.

A product is MULS and ADD. Weights take a word each, so that one LDM loads five of them, and sums
stay in the high registers, which little but ADD can reach.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from perceptc.codegen.kernels import arm
from perceptc.codegen.kernels.arm import Constants, Routine, listed
from perceptc.codegen.kernels.base import MOST_UNROLLED, Architecture, Input, Job, Kernel
from perceptc.codegen.kernels.blocks import Passes, passes
from perceptc.codegen.kernels.cortex_m0_readings import DONE, REJECT, Reader
from perceptc.codegen.kernels.listing import label

_LOW = ("r3", "r4", "r5", "r6", "r7")
_SUMS = ("r12", "lr", "r8", "r10", "r11")
_SUMS_WHILE_CONVERTING = ("r12", "r8", "r10", "r11")  # A detour's BL overwrites lr.
_MOST_LISTED = 128  # Inputs. Each takes 8 bytes of stack.
_LONGEST_SP_STEP = 508
_IN, _OUT, _BLOCKS_LEFT, _LIST = 0, 4, 8, 12  # Where a layer keeps these on the stack.


def kernels(job: Job) -> Iterator[Kernel]:
    """The fast forms. The smallest form of every job is portable C."""
    if not job.fixed or job.source == "sums" or arm.too_large(job, 4, len(_SUMS)):
        return
    if len(job.inputs) * len(_SUMS) > MOST_UNROLLED:
        return
    if not job.layer:
        yield _convert(job)
    elif not job.conversions:
        yield _layer(job)
        if len(job.inputs) <= _MOST_LISTED:
            yield _listed_layer(job)
    elif job.rows <= len(_SUMS_WHILE_CONVERTING) and not job.relu:
        yield _convert_and_multiply(job, ["r2"], "r3", _LOW[1:], _SUMS_WHILE_CONVERTING)
        yield _convert_and_multiply(job, ["r2", "r3"], "r4", _LOW[2:], _SUMS_WHILE_CONVERTING)
        if job.rows <= 2:  # With few readings, it pays to have no register to save.
            yield _convert_and_multiply(job, ["r2"], "r3", ["r4", "r5"], ["r6", "r12"])


def _convert(job: Job) -> Kernel:
    code = Routine(job, 2)
    constants = Constants(code, ["r6", "r7"])
    reader = Reader(code, constants, ["r3", "r4"], "r5")
    with _saving(code, ["r7"]):
        for group in reader.groups(bytes_each=10):
            for each, x in group:
                work = 7 if job.reads_floats else 3
                with _unless_zero(reader, each, x, work):
                    if left := reader.convert(each, x):
                        code.op(f"lsls {x}, {x}, #{left}")
                    if each.offset:
                        code.op(f"subs {x}, {x}, {constants.take(each.offset)}")
            code.op(arm.store("r2", [x for _, x in group]))
        reader.finish()
    return code.kernel("Converts the readings to integers, in r3 and r4.", "pointer")


def _convert_and_multiply(
    job: Job, readings: Sequence[str], temp: str, loaded: Sequence[str], sums: Sequence[str]
) -> Kernel:
    assert job.layer
    code, sums, results = Routine(job, 2), sums[: job.rows], _LOW[: job.rows]
    constants = Constants(code, loaded)
    reader = Reader(code, constants, readings, temp)
    columns = dict(zip(job.inputs, job.layer.weights.T.tolist(), strict=True))
    biases = job.layer.bias - job.layer.weights @ [each.offset for each in job.inputs]
    with _saving(code, [*loaded, *sums]):
        for sum, bias in zip(sums, biases, strict=True):
            code.op(f"mov {sum}, {constants.take(bias)}", "A bias.")
        for group in reader.groups(bytes_each=6 * job.rows):
            for each, x in group:
                terms = {sum: w for sum, w in zip(sums, columns[each], strict=True) if w}
                work = (7 if job.reads_floats else 2) + 2 * len(terms)
                with _unless_zero(reader, each, x, work, len(terms)):
                    left = reader.convert(each, x)
                    for sum, weight in terms.items():
                        _product(code, sum, constants.take(weight << left), x)
        reader.finish()
        if sums[0] == "r6":
            results = ("r6", "r5")[: job.rows]
        _move(code, results, sums)
    about = f"Converts each reading, and adds its products to {', '.join(sums)}."
    return code.kernel(about, "pointer", results)


@contextmanager
def _unless_zero(
    reader: Reader, each: Input, x: str, work: int, weights: int = 0
) -> Iterator[None]:
    """Skip what is inside for a reading of 0, if that pays and its constants load at once."""
    words = reader.words(each) + weights
    pays = not each.offset and arm.often_zero(each, 2, work)
    if pays and words <= len(reader.constants.registers):
        reader.constants.reserve(words)
        with _skipping(reader.code, each, x):
            yield
    else:
        yield


@contextmanager
def _skipping(code: Routine, each: Input, x: str) -> Iterator[None]:
    skip = code.new_label("zero")
    code.op(f"cmp {x}, #0")
    code.op(f"beq {skip}")
    with code.runs(1 - each.zero_share):
        yield
    code.place(skip)


def _layer(job: Job) -> Kernel:
    """Sweeps all the inputs once for each block of sums."""
    code = Routine(job, 2)
    groups = passes(job, len(_SUMS))
    with _layer_frame(code, groups[0].rows):
        for group in groups:
            sums = _SUMS[: group.rows]
            constants = Constants(code, _LOW, group.count)
            with _for_each_block(code, group):
                constants.take_into(_LOW[: group.rows], group.biases, "The biases.")
                _move(code, sums, _LOW)
                code.op(f"ldr r0, [sp, #{_IN}]")
                for j, each in enumerate(job.inputs):
                    code.op("ldm r0!, {r2}", f"in[{j}]")
                    columns = zip(sums, group.weights[:, :, j].T.tolist(), strict=True)
                    terms = {sum: weights for sum, weights in columns if any(weights)}
                    skips = arm.often_zero(each, 2, 2 * len(terms))
                    constants.reserve(len(terms) * skips)
                    with _skipping(code, each, "r2") if skips else nullcontext():
                        for sum, weights in terms.items():
                            _product(code, sum, constants.take(*weights), "r2")
                _store_block(code, sums)
    about = "A layer, five sums at a time. r2 holds an input, and r3 to r7 its weights."
    return code.kernel(about, "pointer" if job.relu else "none")


def _listed_layer(job: Job) -> Kernel:
    """Lists the inputs that are not 0, and loops over that list once for each block of sums."""
    assert job.layer
    code = Routine(job, 2)
    groups = passes(job, len(_SUMS))
    listed_inputs = sum(1 - each.zero_share for each in job.inputs)
    with _layer_frame(code, groups[0].rows, list_bytes=8 * len(job.inputs) + 8):
        _list_inputs(code, listed_inputs / len(job.inputs))
        code.table += [job.layer.bias.tolist(), *job.layer.weights.T.tolist()]
        for group in groups:
            sums, weights = _SUMS[: group.rows], _LOW[: group.rows]
            multiply, fetch = code.new_label("multiply"), code.new_label("fetch")
            with _for_each_block(code, group):
                code.op(arm.load("r1", weights), "The biases.")
                _move(code, sums, weights)
                code.op(f"subs r1, #{4 * group.rows}")
                code.op(f"add r0, sp, #{_LIST}")
                code.op(f"b {fetch}")
                with code.runs(listed_inputs):
                    code.place(multiply)
                    code.op(f"ldm r3, {listed(weights)}")
                    for sum_, weight in zip(sums, weights, strict=True):
                        _product(code, sum_, weight, "r2")
                with code.runs(listed_inputs + 1):
                    code.place(fetch)
                    code.op("ldm r0!, {r2, r3}", "An input, and where its weights are.")
                    code.op("adds r3, r1")
                    code.op(f"bcc {multiply}", "The end of the list carries.")
                code.op(f"adds r1, #{4 * group.rows}")
                _store_block(code, sums)
    about = (
        "A layer that skips inputs of 0. The table has a row of biases, then one for each input."
    )
    return code.kernel(about, "pointer" if job.relu else "none", unrolled=False)


def _list_inputs(code: Routine, share: float) -> None:
    """Store each input that is not 0, with the offset of its weights. An offset of -1 ends it."""
    job, each, skip = code.job, label("each_input"), label("zero")
    code.table.append([4 * job.rows, 4 * len(job.inputs)])
    code.op("ldm r1!, {r5, r6}", "The bytes of one row of the table, and of `in`.")
    code.op("adds r6, r0")
    code.op(f"add r2, sp, #{_LIST}")
    code.op("movs r4, #0")
    with code.runs(len(job.inputs)):
        code.place(each)
        code.op("ldm r0!, {r3}")
        code.op("adds r4, r5")
        code.op("cmp r3, #0")
        code.op(f"beq {skip}")
        with code.runs(share):
            code.op("stm r2!, {r3, r4}")
        code.place(skip)
        code.op("cmp r0, r6")
        code.op(f"bne {each}")
    code.op("movs r4, #0")
    code.op("mvns r4, r4")
    code.op("stm r2!, {r3, r4}")


@contextmanager
def _layer_frame(code: Routine, rows: int, list_bytes: int = 0) -> Iterator[None]:
    with _saving(code, ["r7", *_SUMS[:rows]]):
        _move_sp(code, "sub", list_bytes)
        code.op("push {r0, r2, r3}", "`in`, `out` and a count of blocks.")
        code.stack += _LIST + list_bytes
        yield
        if code.job.relu:
            code.op("mov r0, sp", "Not 0: the row is valid.")
            code.op(f"b {DONE}")
            code.place(REJECT)
            code.add("movs r0, #0", 2, cost=0)
            code.place(DONE)
        _move_sp(code, "add", _LIST + list_bytes)


@contextmanager
def _for_each_block(code: Routine, group: Passes) -> Iterator[None]:
    if group.count == 1:
        yield
        return
    again, done = code.new_label("block"), code.new_label("last_block")
    code.op(f"movs r3, #{group.count}")
    code.place(again)
    with code.runs(group.count):
        code.op(f"str r3, [sp, #{_BLOCKS_LEFT}]")
        yield
        code.op(f"ldr r3, [sp, #{_BLOCKS_LEFT}]")
        code.op("subs r3, #1")
        code.op(f"beq {done}")
        code.add(f"bl {again}", 4, remark="A jump: only BL reaches any distance.")
    code.place(done)


def _store_block(code: Routine, sums: Sequence[str]) -> None:
    results = _LOW[: len(sums)]
    _move(code, results, sums)
    if relu := code.job.relu:
        for result in results:
            code.op(f"asrs r2, {result}, #31")
            code.op(f"bics {result}, r2", "ReLU.")
            if relu.shift:
                code.op(f"lsrs {result}, {result}, #{relu.shift}")
            code.op(f"{'movs' if result == results[0] else 'orrs'} r0, {result}")
        valid = code.new_label("valid")
        code.op(f"lsrs r0, r0, #{relu.top.bit_length()}")
        code.op(f"beq {valid}")
        code.add(f"bl {REJECT}", 4, cost=0, remark="A unit is too large.")
        code.place(valid)
    code.op(f"ldr r2, [sp, #{_OUT}]")
    code.op(arm.store("r2", results))
    code.op(f"str r2, [sp, #{_OUT}]")


@contextmanager
def _saving(code: Routine, used: Sequence[str]) -> Iterator[None]:
    """Save those of the registers that a compiler may need for itself, such as a frame pointer.

    PUSH and POP reach only low registers, so the others pass through those that are free.
    """
    high = [name for name in ("r8", "r10", "r11") if name in used]
    code.saved = ["r7"] * ("r7" in used) + high
    code.stack += 4 * len(code.saved)
    on_entry, on_exit = ("r4", "r5", "r6")[: len(high)], ("r1", "r2", "r7")[: len(high)]
    if not code.saved:
        yield
        return
    _move(code, on_entry, high)
    code.op(f"push {listed([*on_entry, 'r7'])}")
    yield
    if "r7" in on_exit:
        code.op(f"pop {listed(on_exit)}")
        _move(code, high, on_exit)
        code.op("pop {r7}")
    else:
        code.op(f"pop {listed([*on_exit, 'r7'])}")
        _move(code, high, on_exit)


def _product(code: Routine, sum: str, weight: str, x: str) -> None:
    code.op(f"muls {weight}, {x}, {weight}")
    code.op(f"add {sum}, {weight}")


def _move(code: Routine, targets: Sequence[str], sources: Sequence[str]) -> None:
    for target, source in zip(targets, sources, strict=False):
        if target != source:
            code.op(f"mov {target}, {source}")


def _move_sp(code: Routine, direction: str, distance: int) -> None:
    for left in range(distance, 0, -_LONGEST_SP_STEP):
        code.op(f"{direction} sp, #{min(left, _LONGEST_SP_STEP)}")


ARCHITECTURE = Architecture(
    "Cortex-M0",
    kernels,
    guard="defined(__GNUC__) && defined(__thumb__) && __ARM_ARCH >= 6",
    q_bytes=4,
    step_bytes=2.4,
)
