"""Maps the four top-level folders into the `perceptc` package and compiles its loops."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FOLDERS = {
    "perceptc": "perceptc",
    "perceptc.trainer": "trainer",
    "perceptc.codegen": "codegen",
    "perceptc.firmware_templates": "firmware_templates",
    "perceptc.targets": "targets",
}
# Without fused multiply-add, a seed gives the same weights on every CPU.
FLAGS = ["/O2", "/fp:precise"] if os.name == "nt" else ["-O3", "-g0", "-ffp-contract=off"]

packages = {
    ".".join((package, *Path(folder).relative_to(root).parts)): Path(folder)
    for package, root in FOLDERS.items()
    for folder, _, _ in os.walk(root)
    if "__pycache__" not in folder
}
extensions = [
    Extension(f"{package}.{source.stem}", [source.as_posix()], extra_compile_args=FLAGS)
    for package, folder in packages.items()
    for source in sorted(folder.glob("_*.py"))
    if source.read_bytes().startswith(b"# cython:")
]

setup(
    packages=list(packages),
    package_dir=FOLDERS,
    package_data={"": ["*.*"]},
    exclude_package_data={"": ["*.so", "*.pyd"]},
    ext_modules=cythonize(extensions, build_dir="build", language_level=3),
)
