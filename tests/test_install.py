"""A wheel and a git install each hold every file, and the demo runs away from the checkout."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from tests.support import need, need_module

ROOT = Path(__file__).parent.parent
FOLDERS = ("trainer", "codegen", "firmware_templates", "targets")
# What is packed is under test here, not its speed, and unoptimised loops compile much sooner.
ENVIRONMENT = {**os.environ, "PYTHONPATH": "", "CC": """sh -c 'exec cc "$@" -O0' cc"""}
PIP_INSTALL = ["-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
pytestmark = pytest.mark.long


def run(*command, **options):
    options = {"env": ENVIRONMENT, **options}
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def repository(tmp_path):
    """A repository of the tracked files as they are now, committed or not."""
    need("git", "cc")
    need_module("build", "Cython", "unicorn")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *command, cwd=copy)
    return copy


def install(source, repository, site, **environment):
    """Install into `site`, which must then hold the tracked files, and each loop compiled."""
    options = ["--no-cache-dir", "--no-compile", "--target", site, source]
    run(sys.executable, *PIP_INSTALL, *options, cwd=site.parent, env=ENVIRONMENT | environment)
    files = [path for path in site.glob("perceptc/**/*") if path.is_file()]
    tracked = {
        name if name.startswith("perceptc/") else f"perceptc/{name}"
        for name in run("git", "ls-files", "perceptc", *FOLDERS, cwd=repository).splitlines()
        if not (repository / name).is_symlink()
    }
    assert {path.relative_to(site).as_posix() for path in files if path.suffix != ".so"} == tracked
    loops = [path for path in files if path.read_bytes().startswith(b"# cython:")]
    assert loops and all(path.with_suffix(EXTENSION_SUFFIXES[0]).exists() for path in loops)
    assert (site / "bin" / "perceptc").exists()


def test_a_wheel_built_from_the_sdist(repository, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, repository)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    install(wheel, repository, site)
    options = {"cwd": tmp_path, "env": {**ENVIRONMENT, "PYTHONPATH": str(site)}}
    where = "import perceptc.trainer as t; print(t.__file__)"
    assert run(sys.executable, "-c", where, **options).startswith(str(site))
    assert run(site / "bin" / "perceptc", "demo", **options).count(" 0 mismatches") == 3


def test_an_install_from_git(repository, tmp_path):
    """The wheel has compiled and run the same files, so this compiler writes empty files."""
    compiler = """sh -c 'until [ "$1" = -o ]; do shift || exit; done; : > "$2"' cc"""
    source, site = f"git+{repository.as_uri()}", tmp_path / "site"
    install(source, repository, site, CC=compiler, LDSHARED=compiler)
