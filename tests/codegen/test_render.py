"""Compiled templates are kept between runs, and long lines are broken."""

import os
import subprocess
import sys
import textwrap

import numpy as np

from perceptc.codegen.spelling import initialiser

RENDER = """
import sys
import perceptc.codegen.render as module
from jinja2 import DictLoader

module._environment().loader = DictLoader({"name": sys.argv[1]})
print(module.render("name", value=7))
"""


def test_a_kept_template_that_is_stale_or_damaged_is_compiled_again(tmp_path):
    def render(source):
        own = {"PYTHONPYCACHEPREFIX": str(tmp_path), "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", RENDER, source]
        return subprocess.check_output(command, env=os.environ | own, text=True).strip()

    assert render("{{ value }}") == "7"
    (kept,) = tmp_path.rglob("*.jinja-*")
    written = kept.stat().st_mtime_ns
    assert render("{{ value }}") == "7"
    assert kept.stat().st_mtime_ns == written
    assert render("{{ value + 1 }}") == "8"
    kept.write_bytes(kept.read_bytes()[:30])
    assert render("{{ value + 1 }}") == "8"


def test_an_initialiser_fills_its_lines():
    rng = np.random.default_rng(0)
    for count in range(1, 120):
        values = rng.integers(-9999, 9999, count) // 10 ** rng.integers(4, size=count)
        lines = textwrap.wrap(" ".join(f"{value}," for value in values), 92)
        assert initialiser(values) == textwrap.indent("\n".join(lines), "    ")
