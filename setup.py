"""Maps the four top-level folders into the `perceptc` package and compiles its loops."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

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
# On x86-64, a module in a `simd` folder is built again with each of these, into a subfolder.
WIDER = {"avx2": ["-mavx2"], "avx512": ["-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq"]}
# For a `simd` folder. With gcc, a loop over a few lanes must be inlined and reach the vectoriser
# whole, not unrolled or made a memcpy. Left alone, clang takes a dot product two lanes at a time.
VECTORISING = [
    "-O2 -ftree-vectorize -fvect-cost-model=dynamic -fpeel-loops -funswitch-loops "
    "-fno-tree-loop-distribute-patterns --param=max-inline-insns-single=5000 "
    "--param=large-stack-frame=100000 "
    "--param=large-function-insns=100000 --param=large-unit-insns=100000",
    "-mllvm -slp-vectorize-hor=false -mllvm -inlinehint-threshold=20000",
]
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
if os.name == "nt":
    PREFETCH = "_m_prefetch" if X86 else "__prefetch"  # MSVC's names for it.
    FLAGS = ["/O2", "/fp:precise", "/FIintrin.h", f"/D__builtin_prefetch={PREFETCH}"]
    WIDER = {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}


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


def vectorising_flags():
    """Return those of VECTORISING that the compiler takes."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "")
    for flags in VECTORISING if os.name != "nt" and shutil.which(compiler[0]) else ():
        with TemporaryDirectory() as folder:
            (source := Path(folder, "empty.c")).touch()
            command = [*compiler, *flags.split(), "-c", source, "-o", f"{source}.o"]
            if subprocess.run(command, capture_output=True).returncode == 0:
                return flags.split()
    return []


def builds(extension):
    """Yield a module with its flags and, if it is in a `simd` folder, its wider builds."""
    package, _, module = extension.name.rpartition(".")
    simd = package.endswith(".simd")
    flags = extension.extra_compile_args = FLAGS + (simd_flags if simd else [])
    yield extension
    for name, wider in WIDER.items() if simd and X86 else ():
        (packages[package] / name).mkdir(exist_ok=True)  # For a build in place.
        source = copy(extension.sources[0], Path("build", name))  # For an object file of its own.
        yield Extension(f"{package}.{name}.{module}", [source], extra_compile_args=flags + wider)


def copy(file, folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy2(file, folder)).as_posix()


build_requirements = borrow_compiler()
simd_flags = vectorising_flags()
packages = {
    ".".join((package, *Path(folder).relative_to(root).parts)): Path(folder)
    for package, root in FOLDERS.items()
    for folder, _, _ in os.walk(root)
    if Path(folder).name not in ("__pycache__", *WIDER)
}
extensions = [
    Extension(f"{package}.{source.stem}", [source.as_posix()])
    for package, folder in packages.items()
    for source in sorted(folder.glob("_*.py"))
    if source.read_bytes().startswith(b"# cython:")
]
# Cython finds a .pxd by its import name, and an sdist or a Windows checkout has no links to follow.
HEADERS = Path("build/pxd")
for package, folder in packages.items():
    for header in folder.glob("*.pxd"):
        copy(header, HEADERS.joinpath(*package.split(".")))
# Without `binding`, a module compiles a quarter faster, and its functions have no signature.
extensions = cythonize(
    extensions,
    build_dir="build",
    include_path=[str(HEADERS)],
    compiler_directives={"language_level": 3, "binding": False},
)

setup(
    packages=list(packages),
    package_dir=FOLDERS,
    package_data={"": ["*.*"]},
    exclude_package_data={"": ["*.so", "*.pyd"]},
    ext_modules=[build for extension in extensions for build in builds(extension)],
    options={"build_ext": {"parallel": os.cpu_count()}},
    setup_requires=build_requirements,
)
