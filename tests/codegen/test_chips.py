"""Guarantee 1 for the kernels of the 32-bit chips, run on their emulated CPUs."""

import itertools
from functools import cache

import pytest

from perceptc.model.formats import FORMATS
from tests.support import need
from tests.support.bare import check_bare
from tests.support.models import COUNTS, KINDS
from tests.support.native import LANGUAGES, case, check_hosted

SHAPES = [
    {"features": 1, "classes": 2, "kinds": ("celsius",)},
    {"features": 17, "classes": 2, "gaps": 2, "unused": 3},
    {"features": 9, "classes": 3, "kinds": COUNTS, "unused": 1},
    {"features": 8, "classes": 5, "kinds": ("pixel",)},
    {"features": 11, "classes": 6, "kinds": ("wide", "flag")},
    {"features": 15, "classes": 24, "unused": 2, "kinds": (*KINDS, "celsius")},
    {"features": 10, "classes": 4, "hidden": 11, "vote": True, "kinds": ("adc", "pixel")},
    {"features": 1100, "classes": 2, "hidden": 12, "unused": 1094, "kinds": COUNTS},
]
CHIPS = {
    "cortex-m0": "cortex-m0",
    "cortex-m4": "cortex-m4",
    "rv32": "rv32",
    "armv6": "arm11",
    "armv7": "neon",
    "aarch64": "neon",
}
BUILDS = [("gcc", "c99", "-O0"), ("gcc", "c++11", "-Ofast"), ("clang", "c99", "-O0")]
BUILDS += [("clang", "c++11", "-Ofast")]


@cache
def cases(arch):
    formats = FORMATS if arch in ("cortex-m4", "arm11", "neon") else ("int16", "int8")
    return [
        case(f"m{seed}", shape, format, arch, "speed", seed, count=30)
        for seed, (shape, format) in enumerate(itertools.product(SHAPES, formats))
    ]


@pytest.mark.parametrize(("compiler", "language", "level"), BUILDS)
@pytest.mark.parametrize("chip", CHIPS)
def test_every_bit_matches(chip, compiler, language, level):
    compiler = "zig" if (chip, compiler) == ("aarch64", "gcc") else compiler
    flags = [*LANGUAGES[language], level, "-pedantic"]
    assert check_bare(cases(CHIPS[chip]), chip, compiler, flags).ram == 0


@pytest.mark.parametrize("chip", ["cortex-m0", "cortex-m4", "rv32"])
def test_link_time_optimisation_keeps_the_bits(chip):
    check_bare(cases(chip)[2:8], chip, flags=["-Os", "-flto"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("chip", ["cortex-m0", "cortex-m4", "rv32"])
def test_code_that_the_compiler_adds_to_functions_keeps_the_bits(chip, compiler):
    hooks = """
        #define HOOK __attribute__((used, no_instrument_function, no_stack_protector)) void
        unsigned __stack_chk_guard;
        HOOK __stack_chk_fail(void) { __builtin_trap(); }
        HOOK __cyg_profile_func_enter(void *callee, void *site) { (void)callee, (void)site; }
        HOOK __cyg_profile_func_exit(void *callee, void *site) { (void)callee, (void)site; }
    """
    flags = ["-Og", "-fstack-protector-all", "-finstrument-functions", "-fno-omit-frame-pointer"]
    check_bare(cases(chip)[3:7], chip, compiler, flags, hooks)


def test_the_cortex_m0_kernels_run_on_later_cores():
    check_bare(cases("cortex-m0")[2:12], "cortex-m4")


@pytest.mark.parametrize("arch", sorted(set(CHIPS.values())))
def test_a_header_for_one_chip_gives_the_same_bits_on_another(tmp_path, arch):
    need("gcc")
    check_hosted(cases(arch)[6:15:2], tmp_path, ["gcc", "-O1"])
