"""Every `sh` and `python` block in the manual runs, and every `c` block compiles.

A page's blocks run in order, in one empty folder. Its `python` blocks share one interpreter, and
its `c` blocks are compiled against the headers that the blocks before them have written.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support import need

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# What needs a board or the network is `console`. The others are output, or files to look at.
NOT_RUN = {"console", "text", "toml", "json", "csv", "cpp", "yaml", "cmake", "ini", "jinja"}
# Programs that the `sh` blocks of some pages run.
TOOLS = {"projects": ["cmake"], "gestures": ["avr-gcc", "simavr"]}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def script_of(page):
    """One Python program that takes all of the page's steps."""
    lines = ["import subprocess as _run"]
    for found in BLOCK.finditer(page.read_text(encoding="utf-8")):
        indent, language, code = found.groups()
        code = re.sub(f"(?m)^{indent}", "", code)
        if language == "python":
            lines.append(code)
        elif language == "sh":
            lines.append(f"_run.run(['sh', '-ex', '-c', {code!r}], check=True)")
        elif language == "c":
            command = ["cc", "-std=c99", "-Wall", "-Werror", "-c", "-xc", "-", "-o", "block.o"]
            lines.append(f"_run.run({command}, input={code.encode()!r}, check=True)")
        else:
            assert language in NOT_RUN, f"Would this {language!r} block run?\n{code}"
    return "\n".join(lines)


@each_page
def test_code_blocks(page, tmp_path):
    need("sh", "cc", *TOOLS.get(page.stem, ()))
    tools, work = tmp_path / "bin", tmp_path / "work"
    tools.mkdir()
    work.mkdir()
    for name, arguments in {"python": "", "perceptc": "-m perceptc"}.items():
        (tools / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        (tools / name).chmod(0o755)
    script = tmp_path / "page.py"
    script.write_text(script_of(page), encoding="utf-8")
    result = subprocess.run(
        [sys.executable, script],
        cwd=work,
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == 0, result.stdout[-1000:] + result.stderr[-3000:]


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        linked = page.parent / unquote(path) if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(linked))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    for page in ROOT.glob("docs/*.md"):
        assert f"(docs/{page.name}" in readme, page.name


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))
