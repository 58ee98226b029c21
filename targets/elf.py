"""What a linked program holds: its bytes, its symbols and the memory that it takes."""

import re
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection


@dataclass(frozen=True)
class Program:
    """An ELF file, read."""

    machine: str
    """The instruction set as pyelftools names it, such as EM_ARM."""
    entry: int
    segments: list[tuple[int, bytes]]
    """The bytes to store, each run with its load address."""
    flash: int
    ram: int

    def contents(self, origin: int) -> bytes:
        """The flash memory from `origin` to the last byte of the program."""
        memory = bytearray()
        for address, data in sorted(self.segments):
            memory += b"\xff" * (address - origin - len(memory)) + data
        return bytes(memory)


def is_elf(path: Path) -> bool:
    """False for the native programs of macOS and Windows."""
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def read_program(path: Path) -> Program:
    with path.open("rb") as file:
        elf = ELFFile(file)
        loads = [each for each in elf.iter_segments("PT_LOAD") if each["p_filesz"]]
        loads = [each for each in loads if not _is_avr_setting(elf["e_machine"], each["p_paddr"])]
        return Program(
            machine=elf["e_machine"],
            entry=elf["e_entry"],
            segments=[(each["p_paddr"], each.data()) for each in loads],
            flash=sum(each["p_filesz"] for each in loads),
            ram=sum(
                section["sh_size"]
                for section in elf.iter_sections()
                if section["sh_flags"] & SH_FLAGS.SHF_WRITE
                and not _is_avr_setting(elf["e_machine"], section["sh_addr"])
            ),
        )


def _is_avr_setting(machine: str, address: int) -> bool:
    """avr-gcc puts the EEPROM and the fuses at addresses above the flash and the RAM."""
    return machine == "EM_AVR" and address >= 0x81_0000


def read_symbols(path: Path) -> dict[str, int]:
    """The address of each function and variable. A Thumb function's has bit 0 set."""
    with path.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
        return {symbol.name: symbol["st_value"] for symbol in symbols}


def read_calls(path: Path) -> dict[str, set[str]]:
    """The names that each function refers to, in an object compiled with -ffunction-sections.

    A compiler's clones of a function, such as `f.part.0`, count as that function.
    """
    calls: dict[str, set[str]] = {}
    with path.open("rb") as file:
        elf = ELFFile(file)
        for section in elf.iter_sections():
            if isinstance(section, RelocationSection) and ".text." in section.name:
                table = elf.get_section(section["sh_link"])
                assert isinstance(table, SymbolTableSection)
                for index in {each["r_info_sym"] for each in section.iter_relocations()}:
                    symbol = table.get_symbol(index)
                    if isinstance(home := symbol["st_shndx"], int):
                        callee = _function(elf.get_section(home).name)
                        calls.setdefault(_function(section.name), set()).add(callee)
    return calls


def _function(section: str) -> str:
    return re.sub(r".*\.text\.(startup\.|unlikely\.)?", "", section).partition(".")[0]
