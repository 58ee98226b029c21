"""Costs and sizes are deterministic, so a change that makes one worse fails here.

After a change that is worth its price, or a gain, copy the figures from the failure into COUNTS.
"""

import subprocess

import pytest

from benchmarks.bare.chips import CHIPS
from benchmarks.inference.measure import measure, ours
from benchmarks.inference.subjects import Subject
from tests.support.bare import need_chip
from tests.support.models import random_model

SLACK = 1.02
GCC = {"atmega328p": "5", "cortex-m0": "12", "rv32": "12", "cortex-m4": "12"}
ONE_SCORE = {"features": 30, "classes": 2, "kinds": ("positive", "signed")}
PIXELS = {"features": 32, "classes": 10, "kinds": ("pixel",)}
FORMS = {
    "one score": (ONE_SCORE, {}),
    "small": (ONE_SCORE, {"optimize": "size"}),
    "ten scores": (PIXELS, {}),
    "integers, 4 KB": (PIXELS, {"whole": True, "optimize": None, "max_flash": 4096}),
    "network, int8": ({"features": 12, "classes": 4, "hidden": 12}, {"format": "int8"}),
}
COUNTS = {  # Mean cost, worst cost and flash, in the order of FORMS.
    "atmega328p": [
        (1842, 1858, 3946),
        (2555, 2571, 440),
        (3037, 5188, 9110),
        (3888, 6718, 2162),
        (2418, 2769, 3714),
    ],
    "cortex-m0": [
        (459, 741, 1488),
        (1314, 1545, 320),
        (941, 1652, 4016),
        (891, 1295, 3076),
        (834, 1002, 2132),
    ],
    "rv32": [
        (497, 764, 1932),
        (779, 920, 340),
        (697, 1710, 4324),
        (792, 1338, 3388),
        (842, 1006, 2764),
    ],
    "cortex-m4": [
        (184, 184, 876),
        (671, 881, 300),
        (380, 380, 1988),
        (304, 304, 1660),
        (402, 407, 1260),
    ],
}


@pytest.mark.parametrize("chip", COUNTS)
def test_no_count_has_grown(chip):
    need_chip(chip)
    version = subprocess.check_output([CHIPS[chip].gcc[0], "-dumpversion"], text=True)
    if version.split(".")[0] != GCC[chip]:
        pytest.skip(f"the counts are those of gcc {GCC[chip]}")
    found = []
    for name, (shape, options) in FORMS.items():
        subject = Subject(name, *random_model(0, **shape))
        figure = measure(subject, chip, ours(subject, CHIPS[chip].arch, **options), "-Os")
        assert figure.ram == 0
        found.append((round(figure.mean), figure.worst, figure.flash))
    for name, now, before in zip(FORMS, found, COUNTS[chip], strict=True):
        assert all(a <= b * SLACK for a, b in zip(now, before, strict=True)), f"{name}: {found}"
