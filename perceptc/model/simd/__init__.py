"""Compiled loops that setup.py builds once for each instruction set.

The compiler vectorises them, but the source fixes the order of every sum, so all builds give the
same results. They take arrays by address, since typed memoryviews would triple the time to build.
"""

from importlib import import_module
from pathlib import Path

# Each wider build's folder, widest first, and the features that it needs by numpy's names.
_BUILDS = {
    "avx512": ("AVX512F", "AVX512CD", "AVX512VL", "AVX512BW", "AVX512DQ"),
    "avx2": ("AVX2", "FMA3"),
}


def search_path(folder: str) -> list[str]:
    """Return where a package should look for its modules: the builds that this CPU can run."""
    cpu = import_module("numpy._core._multiarray_umath").__cpu_features__
    usable = [name for name, needs in _BUILDS.items() if all(map(cpu.get, needs))]
    return [*(str(Path(folder, name)) for name in usable), folder]


__path__ = search_path(__path__[0])
