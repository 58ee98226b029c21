"""A bare-metal program on a unicorn CPU that counts the instructions which it executes."""

import ctypes
import struct
from dataclasses import dataclass
from pathlib import Path

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv
from unicorn.unicorn_py3.unicorn import uclib

from perceptc.targets.elf import read_program, read_symbols
from perceptc.targets.emulators._counter import Counter
from perceptc.targets.target import Target, Unicorn

_PAGE = 4096
_NOWHERE = 0x0FFFF000
"""An address at which no chip has code. A call returns to it."""


@dataclass(frozen=True)
class Core:
    """unicorn's names for an instruction set and for the registers of its calling convention."""

    arch: int
    mode: int
    pc: int
    sp: int
    link: int
    first_argument: int


# With UC_MODE_MCLASS unicorn would ignore the CPU model, and forgive what a Cortex-M0 faults on.
_THUMB = Core(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    arm.UC_ARM_REG_PC,
    arm.UC_ARM_REG_SP,
    arm.UC_ARM_REG_LR,
    arm.UC_ARM_REG_R0,
)
_RV32 = Core(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    riscv.UC_RISCV_REG_PC,
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    riscv.UC_RISCV_REG_A0,
)
_CPUS = {
    "cortex-m0": (_THUMB, arm.UC_CPU_ARM_CORTEX_M0),
    "cortex-m4": (_THUMB, arm.UC_CPU_ARM_CORTEX_M4),
    "cortex-m33": (_THUMB, arm.UC_CPU_ARM_CORTEX_M33),
    "rv32": (_RV32, riscv.UC_CPU_RISCV32_SIFIVE_E31),
}


class Machine:
    """The target's CPU, flash and RAM, with an ELF file loaded. It has no peripherals."""

    def __init__(self, elf: Path, target: Target) -> None:
        assert isinstance(target.emulator, Unicorn) and target.flash and target.ram
        self.core, model = _CPUS[target.emulator.cpu]
        self.symbols = read_symbols(elf)
        self.engine = unicorn.Uc(self.core.arch, self.core.mode)
        self.engine.ctl_set_cpu_model(model)
        program = read_program(elf)
        code = program.contents(target.flash_origin)
        self.entry, self.stack_top = program.entry, target.ram_origin + target.ram
        if self.core is _THUMB:  # A Cortex-M starts from its vector table, if there is one.
            stack, reset = struct.unpack_from("<II", code.ljust(8))
            if target.ram_origin < stack <= self.stack_top and reset & 1:
                self.entry, self.stack_top = reset, stack
        self._map(target.flash_origin, target.flash, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self._map(target.ram_origin, target.ram, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        self.engine.mem_write(target.flash_origin, code)
        self.engine.reg_write(self.core.sp, self.stack_top)
        self._counter = Counter(code, target.flash_origin, self.core is _THUMB)
        self._count_blocks()

    @property
    def instructions(self) -> int:
        """How many have been executed so far."""
        return self._counter.count

    def run(self, start: int) -> None:
        """Execute from an address until the code returns or faults."""
        self.engine.reg_write(self.core.link, _NOWHERE | (self.core is _THUMB))
        self.engine.emu_start(start, _NOWHERE)

    def call(self, function: str, *arguments: int) -> int:
        """Call a function with up to four integers or addresses. Returns its 32-bit result."""
        for position, value in enumerate(arguments):
            self.engine.reg_write(self.core.first_argument + position, value)
        self.run(self.symbols[function])
        return int(self.engine.reg_read(self.core.first_argument))

    def _map(self, origin: int, size: int, access: int) -> None:
        start, end = origin & -_PAGE, (origin + size + _PAGE - 1) & -_PAGE
        self.engine.mem_map(start, end - start, access)

    def _count_blocks(self) -> None:
        self._map(_NOWHERE, _PAGE, unicorn.UC_PROT_EXEC)
        # `hook_add` takes only Python functions, which would cost more than the emulation itself.
        callback, state = map(ctypes.c_void_p, self._counter.hook())
        everywhere = ctypes.c_uint64(1), ctypes.c_uint64(0)
        handle = ctypes.byref(ctypes.c_size_t())
        engine = self.engine._uch
        status = uclib.uc_hook_add(
            engine, handle, unicorn.UC_HOOK_BLOCK, callback, state, *everywhere
        )
        if status:
            raise unicorn.UcError(status)
