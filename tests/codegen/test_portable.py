"""Guarantees 1 and 2: portable C gives the reference's bits under every compiler and flag."""

import itertools
import platform
import re
from functools import cache

import pytest

from perceptc.model.formats import FORMATS
from tests.support import need
from tests.support.models import COUNTS
from tests.support.native import LANGUAGES, STRICT, case, check_hosted, run

SHAPES = [
    {"features": 1, "classes": 2},
    {"features": 9, "classes": 2, "missing": 2, "unused": 1},
    {"features": 5, "classes": 3, "kinds": COUNTS, "unused": 1},
    {"features": 4, "classes": 4, "vote": True, "kinds": ("wide", "flag")},
    {"features": 6, "classes": 4, "hidden": 5, "unused": 1},
]
FMA = ["-march=native"] if platform.machine() == "x86_64" else []
UBSAN = ["-O1", "-fsanitize=undefined", "-fno-sanitize-recover=all"]


@cache
def cases():
    combinations = itertools.product(SHAPES, FORMATS, ("size", "speed"))
    return [
        case(f"m{seed}", shape, format, optimize=optimize, seed=seed, count=60)
        for seed, (shape, format, optimize) in enumerate(combinations)
    ]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("language", "flags"),
    [
        ("c99", ["-O0", "-pedantic"]),
        ("c++11", ["-Os", "-pedantic"]),
        ("c99", ["-O2", "-ffp-contract=fast", *FMA]),
        ("c++11", ["-Ofast", *FMA]),
        ("c99", UBSAN),
    ],
    ids=["O0", "Os", "O2-fma", "Ofast", "ubsan"],
)
def test_every_bit_matches(tmp_path, compiler, language, flags):
    need(compiler)
    check_hosted(cases(), tmp_path, [compiler, *LANGUAGES[language], *flags])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x87 unit")
@pytest.mark.parametrize("standard", ["gnu99", "c99"])  # Under c99, literals have it too.
def test_excess_precision_changes_nothing(tmp_path, standard):
    need("gcc")
    floats = [each for each in cases() if "float32" in each.about]
    check_hosted(floats, tmp_path, ["gcc", f"-std={standard}", "-O2", "-mfpmath=387"])


def test_on_the_esp8266_tables_are_read_in_whole_words(tmp_path):
    need("gcc")
    looped = [each for each in cases() if "looped" in each.about]
    check_hosted(looped, tmp_path, ["gcc", "-O1", "-DESP8266"])


@pytest.mark.parametrize("format", FORMATS)
def test_on_the_esp8266_tables_take_no_ram(tmp_path, format):
    """Its .rodata is in RAM, and it faults on a load of one or two bytes from flash."""
    need("xtensa-lx106-elf-gcc")
    header = case("m", {"features": 30, "classes": 2, "unused": 2}, format, count=1).header
    (tmp_path / "m.c").write_text(header.text + "int f(const float *x) { return m_predict(x); }")
    command = "xtensa-lx106-elf-gcc -DESP8266 -Os -ffreestanding -S m.c -o -"
    assembly = run([*command.split(), *STRICT], tmp_path).decode()
    assert ".irom.text" in assembly
    assert not re.search(r"\.rodata|\.data|l8ui|l16[su]i", assembly)
