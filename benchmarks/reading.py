"""python -m benchmarks.reading [--tenfold]

Times `perceptc train` at its defaults beside a pandas and scikit-learn script, each as a whole
process. Needs Linux or macOS. banknote is taken from PERCEPTC_DATA, or else blobs of its shape.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = """
import sys, pickle, pandas
from sklearn.linear_model import Perceptron
from sklearn.preprocessing import StandardScaler
table = pandas.read_csv(sys.argv[1])
scaler = StandardScaler()
model = Perceptron().fit(scaler.fit_transform(table.iloc[:, :-1]), table.iloc[:, -1])
pickle.dump((scaler, model), open("model.pickle", "wb"))
"""
# A child starts with its parent's peak memory, so even the data is made in a process of its own.
MAKE = """
import sys, numpy
from perceptc.data.sets.blobs import blobs
X, y = blobs(int(sys.argv[2]), noise=1, dimensions=int(sys.argv[3]))
names = ",".join([*(f"x{n}" for n in range(X.shape[1])), "label"])
forms = ["%.4f"] * X.shape[1] + ["%d"]
numpy.savetxt(sys.argv[1], numpy.c_[X, y], forms, ",", header=names, comments="")
"""
READ = "import sys; from perceptc.data.read import read_training; read_training(sys.argv[1])"
DIRT = b"Brownout detector was triggered\n0.1,0.2\n" + b"0.5," * 15 + b"ovf,1\n"
REPEATS = 4


def run(folder, *arguments):
    """Return the seconds and the peak megabytes of one Python process, with bytecode cached."""
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit((folder / "log").read_text())
    return seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def best(folder, commands, repeats=REPEATS):
    """Run commands in turn, and return each one's least time and least peak memory."""
    rounds = [[run(folder, *command) for command in commands] for _ in range(repeats)]
    return [tuple(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def train(path):
    return "-m", "perceptc", "train", path, "-o", "model.json"


def rewritten(source, path, copies=1, dirt=b""):
    """Repeat a file's rows, and put `dirt` among them."""
    with source.open("rb") as old, path.open("wb") as new:
        for copy in range(copies):
            old.seek(0)
            header = old.readline()
            new.write(header * (copy == 0))
            for number, line in enumerate(old):
                new.write(dirt + line if number == 500_000 else line)
    return path


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (
            Path(os.environ.get("PERCEPTC_DATA", name), "clean/banknote.csv"),
            folder / "large.csv",
        )
        if not small.is_file():
            small = folder / "blobs.csv"
            run(folder, "-c", MAKE, small, 1372, 4)
        run(folder, "-c", MAKE, large, 1_000_000, 16)

        print("## `perceptc train` beside pandas, StandardScaler and Perceptron\n")
        print("| Data | Script | perceptc | Times faster | Goal | Share of memory | Goal |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for title, path, speed, memory in (
            (f"{small.stem}, 1,372 x 4", small.resolve(), "4x", ""),
            ("blobs, 1,000,000 x 16", large, "2x", "0.5"),
        ):
            peer, ours = best(folder, [("-c", PEER, path), train(path)])
            figures = " | ".join(
                f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in (peer, ours)
            )
            ratios = f"{peer[0] / ours[0]:.1f}x | {speed} | {ours[1] / peer[1]:.2f} | {memory}"
            print(f"| {title} | {figures} | {ratios} |", flush=True)

        cases = {
            "1,000,000 x 16": train(large),
            "reading alone": ("-c", READ, large),
            "with three dirty lines": train(rewritten(large, folder / "dirty.csv", dirt=DIRT)),
        }
        if "--tenfold" in sys.argv:
            cases["10,000,000 x 16"] = train(rewritten(large, folder / "tenfold.csv", copies=10))
        results = best(folder, cases.values(), 3)
        print("\n## `perceptc train` on dirty and larger files\n")
        print("| Case | Seconds | Peak MB | Time, relative | Memory, relative |")
        print("|---|--:|--:|--:|--:|")
        for title, (seconds, peak) in zip(cases, results, strict=True):
            ratios = f"{seconds / results[0][0]:.2f} | {peak / results[0][1]:.2f}"
            print(f"| {title} | {seconds:.2f} | {peak:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
