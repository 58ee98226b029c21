"""What a fit does to its process: memory, imports, signals and the CPU that it runs on."""

import platform
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from perceptc import Perceptron, blobs
from perceptc.trainer.choices import RULES
from tests.support import need

DIGEST = """
import hashlib, numpy as np
from perceptc import Perceptron
digest = hashlib.sha256()
for rows, features, classes in (200, 3, 2), (200, 45, 4), (132_000, 11, 2):
    X = (np.arange(rows * features, dtype=np.int64) ** 2 % 1009 / 7).reshape(rows, features)
    for rule in "averaged", "perceptron", "pocket", "delta":
        clf = Perceptron(rule, epochs=2, init="random").fit(X, np.arange(rows) % classes)
        digest.update(clf.coef_.tobytes() + clf.intercept_.tobytes() + repr(clf.loss_).encode())
print(digest.hexdigest()[:16])
"""


def output(code, *before):
    command = [*before, sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize("cpu", [None, "SandyBridge", "Haswell"])
def test_every_cpu_gives_the_same_weights(cpu):
    """The digest changes only with a deliberate change to the arithmetic or the shuffle."""
    if cpu:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            pytest.skip("emulates other x86-64 CPUs")
        need("qemu-x86_64")
    assert output(DIGEST, *(("qemu-x86_64", "-cpu", cpu) if cpu else ())) == "99420594e9ec2ba2"


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs x86")
@pytest.mark.parametrize(("cpu", "folder"), [("SandyBridge", "simd"), ("Haswell", "avx2")])
def test_a_cpu_gets_the_widest_build_that_it_can_run(cpu, folder):
    need("qemu-x86_64")
    code = """
from perceptc.model.simd import _columns
from perceptc.trainer.simd import _rules
print(*(module.__file__.split("/")[-2] for module in (_columns, _rules)))
"""
    assert output(code, "qemu-x86_64", "-cpu", cpu) == f"{folder} {folder}"


def test_a_fit_imports_nothing_heavy():
    code = """
import sys, perceptc
perceptc.Perceptron().fit([[0], [1]], [0, 1]).predict([[2]])
print(*sys.modules)
"""
    heavy = {"sklearn", "scipy", "pandas", "jinja2", "numpy.random", "numpy.ma", "Cython"}
    assert heavy & set(output(code).split()) == set()


def peak(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("rule", RULES)
def test_a_memory_mapped_table_is_not_copied(rule, tmp_path):
    X, y = blobs(200_000, noise=1, dimensions=40)
    np.save(tmp_path / "X.npy", X)
    mapped, clf = np.load(tmp_path / "X.npy", mmap_mode="r"), Perceptron(rule, epochs=1)
    assert peak(clf.fit, mapped, y) < 0.1 * X.nbytes
    assert (clf.coef_ == Perceptron(rule, epochs=1).fit(X, y).coef_).all()


def test_any_other_table_is_copied_once():
    X, y = blobs(200_000, noise=1, dimensions=40)
    expected = Perceptron(epochs=1).fit(X, y).coef_
    for table in X.astype(float), pd.DataFrame(dict(enumerate(X.T.astype(float))), copy=False):
        clf = Perceptron(epochs=1)
        assert peak(clf.fit, table, y) < 1.2 * X.nbytes and (clf.coef_ == expected).all()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_an_endless_fit():
    code = """
import signal, threading, perceptc
signal.signal(signal.SIGINT, signal.default_int_handler)
clf, data = perceptc.Perceptron("perceptron", epochs=10**15), perceptc.blobs(noise=1)
threading.Timer(0.1, print, ["training"], {"flush": True}).start()
clf.fit(*data)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=20)[1]
        finally:
            child.kill()


def test_progress_is_heard_within_a_long_epoch():
    X, y = blobs(50_000, dimensions=30)
    calls = []
    Perceptron(epochs=1).fit(X, np.arange(len(y)) % 100, progress=lambda *both: calls.append(both))
    assert len(calls) > 3 and set(calls[:-1]) == {(0, 1)} and calls[-1] == (1, 1)
