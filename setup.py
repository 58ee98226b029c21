"""Maps the four top-level folders into the `perceptc` package and compiles its loops."""

import os
import shlex
import shutil
import sys
import sysconfig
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
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]
if os.name == "nt":
    FLAGS = ["/O2", "/fp:precise"]


def borrow_compiler():
    """On a machine with no C compiler, select zig and return what pip must fetch for the build."""
    usual = sysconfig.get_config_var("CC")
    if not usual or "CC" in os.environ or shutil.which(shlex.split(usual)[0]):
        return []
    if shutil.which("cc"):
        os.environ["CC"] = "cc"
        return []
    os.environ["CC"] = shlex.join([sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"])
    return ["ziglang>=0.17"]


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
# Cython finds a .pxd by its import name, and an sdist or a Windows checkout has no links to follow.
HEADERS = Path("build/pxd")
for package, folder in packages.items():
    for header in folder.glob("*.pxd"):
        (place := HEADERS.joinpath(*package.split("."))).mkdir(parents=True, exist_ok=True)
        shutil.copy2(header, place)

setup(
    packages=list(packages),
    package_dir=FOLDERS,
    package_data={"": ["*.*"]},
    exclude_package_data={"": ["*.so", "*.pyd"]},
    ext_modules=cythonize(
        extensions, build_dir="build", include_path=[str(HEADERS)], language_level=3
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
    setup_requires=borrow_compiler(),
)
