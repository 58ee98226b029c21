"""What each port writes to its chip, which the emulators would forgive.

The addresses and fields are those of the vendors' SVD files and headers that docs/boards.md names.
"""

import msgspec
import pytest

from perceptc.targets.emulators.machine import Machine
from perceptc.targets.target import Unicorn
from tests.support.boards import build_loop, ready

CLOCK, UART, TIMER, GPIO = 0x4000_0000, 0x4000_2000, 0x4000_8000, 0x5000_0000
NRF51 = (
    {},
    {CLOCK + 0x100: 1},
    [
        (CLOCK + 0x100, 0),  # EVENTS_HFCLKSTARTED
        (CLOCK + 0x000, 1),  # TASKS_HFCLKSTART
        (GPIO + 0x508, 1 << 24),  # OUTSET
        (GPIO + 0x700 + 4 * 24, 1 << 0 | 1 << 1),  # PIN_CNF: DIR Output, INPUT Disconnect
        (GPIO + 0x700 + 4 * 25, 3 << 2),  # PIN_CNF: PULL Pullup
        (UART + 0x50C, 24),  # PSELTXD
        (UART + 0x514, 25),  # PSELRXD
        (UART + 0x524, 0x01D7E000),  # BAUDRATE: Baud115200
        (UART + 0x500, 4),  # ENABLE: Enabled
        (UART + 0x000, 1),  # TASKS_STARTRX
        (UART + 0x008, 1),  # TASKS_STARTTX
        (TIMER + 0x508, 3),  # BITMODE: 32Bit
        (TIMER + 0x510, 0),  # PRESCALER
        (TIMER + 0x000, 1),  # TASKS_START
    ],
)

RCC, GPIO, UART, TIMER = 0x4002_3800, 0x4002_0000, 0x4000_4400, 0x4000_0000
STM32F4 = (
    {RCC + 0x30: 0x0010_0000, GPIO + 0x00: 0xA800_0000, GPIO + 0x0C: 0x6400_0000},
    {},
    [
        (RCC + 0x30, 0x0010_0000 | 1 << 0),  # AHB1ENR: GPIOAEN
        (RCC + 0x40, 1 << 17 | 1 << 0),  # APB1ENR: USART2EN, TIM2EN
        (GPIO + 0x20, 7 << 8 | 7 << 12),  # AFRL: AF7 on PA2 and PA3
        (GPIO + 0x0C, 0x6400_0000 | 1 << 6),  # PUPDR: PA3 up, the debug pins as they were
        (GPIO + 0x00, 0xA800_0000 | 2 << 4 | 2 << 6),  # MODER: alternate functions
        (UART + 0x08, 8 << 4 | 11),  # BRR: 16 MHz / (16 * 115200) is 8 and 11/16
        (UART + 0x0C, 1 << 13 | 1 << 3 | 1 << 2),  # CR1: UE, TE, RE
        (TIMER + 0x2C, 2**32 - 1),  # ARR
        (TIMER + 0x00, 1),  # CR1: CEN
    ],
)

CLOCK, GPIO, UART = 0x1000_8000, 0x1001_2000, 0x1001_3000
SEL, REFSEL, BYPASS, RUNNING = 1 << 16, 1 << 17, 1 << 18, 3 << 30
FE310 = (
    {CLOCK + 8: SEL, GPIO + 60: 2**32 - 1},  # as an unkind boot loader might leave them
    {CLOCK + 0: 1 << 31, CLOCK + 4: 1 << 31},
    [
        (CLOCK + 0, RUNNING),  # HFROSCCFG
        (CLOCK + 4, RUNNING),  # HFXOSCCFG
        (CLOCK + 8, 0),  # PLLCFG: off the PLL before it is changed
        (CLOCK + 8, REFSEL | BYPASS),
        (CLOCK + 12, 0x100),  # PLLOUTDIV: DIV_1
        (CLOCK + 8, REFSEL | BYPASS | SEL),
        (UART + 24, round(16e6 / 115200) - 1),  # DIV
        (UART + 8, 1),  # TXCTRL: TXEN
        (UART + 12, 1),  # RXCTRL: RXEN
        (GPIO + 60, 2**32 - 1 - 0x30000),  # IOF_SEL
        (GPIO + 56, 0x30000),  # IOF_EN
    ],
)

CLOCK, RESETS, GPIO, PADS = 0x4000_8000, 0x4000_C000, 0x4001_4000, 0x4001_C000
XOSC, UART, TIMER = 0x4002_4000, 0x4003_4000, 0xE000_E010
ALL, NEEDED = 2**25 - 1, 1 << 22 | 1 << 8 | 1 << 5  # UART0, PADS_BANK0, IO_BANK0
RP2040 = (
    {RESETS: ALL},
    {XOSC + 0x04: 1 << 31, CLOCK + 0x38: 1 << 2, CLOCK + 0x44: 1 << 0, RESETS + 0x08: NEEDED},
    [
        (XOSC + 0x0C, 470),  # STARTUP
        (XOSC + 0x00, 0xFAB << 12 | 0xAA0),  # CTRL: ENABLE, 1_15MHZ
        (CLOCK + 0x34, 0x100),  # CLK_REF_DIV
        (CLOCK + 0x30, 2),  # CLK_REF_CTRL: XOSC_CLKSRC
        (CLOCK + 0x3C, 0),  # CLK_SYS_CTRL: CLK_REF
        (CLOCK + 0x40, 0x100),  # CLK_SYS_DIV
        (CLOCK + 0x48, 0x800),  # CLK_PERI_CTRL: ENABLE, CLK_SYS
        (RESETS, ALL),
        (RESETS, ALL - NEEDED),
        (UART + 0x24, 6),  # IBRD: 12 MHz / (16 * 115200) is 6 and 33/64
        (UART + 0x28, 33),  # FBRD
        (UART + 0x2C, 3 << 5 | 1 << 4),  # LCR_H: WLEN, FEN
        (UART + 0x30, 1 << 9 | 1 << 8 | 1 << 0),  # CR: RXE, TXE, UARTEN
        (PADS + 0x08, 1 << 6 | 1 << 4 | 1 << 3 | 1 << 1),  # GPIO1: IE, DRIVE, PUE, SCHMITT
        (GPIO + 0x04, 2),  # GPIO0_CTRL: UART0_TX
        (GPIO + 0x0C, 2),  # GPIO1_CTRL: UART0_RX
        (TIMER + 4, 2**24 - 1),  # SYST_RVR
        (TIMER + 8, 0),  # SYST_CVR
        (TIMER + 0, 1 << 2 | 1 << 0),  # SYST_CSR: CLKSOURCE, ENABLE
    ],
)

# Registers before the port runs, status registers that read as ready, and the writes in order.
CHIPS = {"microbit": NRF51, "stm32f4": STM32F4, "hifive1": FE310, "pico": RP2040}


@pytest.mark.parametrize("name", CHIPS)
def test_port_init_writes_what_the_vendor_describes(name, tmp_path):
    before, statuses, expected = CHIPS[name]
    target = ready(name)
    elf = build_loop("", target, tmp_path).elf
    cpu = Unicorn(target.arch, peripherals=(), receive=0, transmit=0)
    machine = Machine(elf, msgspec.structs.replace(target, emulator=cpu))
    writes, reads = [], []

    def read(engine, offset, size, page):
        reads.append(page + offset)
        assert len(reads) < 100, f"stuck on {page + offset:#x}"
        return (before | dict(writes) | statuses).get(page + offset, 0)

    def write(engine, offset, size, value, page):
        writes.append((page + offset, value))

    for page in {address & ~0xFFF for address, _ in expected}:
        machine.engine.mmio_map(page, 0x1000, read, page, write, page)
    machine.call("port_init")
    assert writes == expected
    assert set(statuses) <= set(reads)
