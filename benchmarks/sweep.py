"""python -m benchmarks.sweep [--cpu]

Times every command as a whole process, and the main API calls, from 4 to 1,000 features and from
2 to 100 classes. `--cpu` counts CPU time, children included, for a machine that is not idle.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import perceptc

SHAPES = [(300, 4, 2), (5_000, 4, 100), (200_000, 37, 7), (5_000, 1_000, 2), (5_000, 1_000, 100)]
COMMANDS = [
    "train data.csv -o model.json",
    "train data.csv -o hidden.json --hidden 32",
    "evaluate model.json data.csv",
    "predict model.json data.csv -o out.csv",
    "predict model.json data.csv -o out.csv --format int16 --scores",
    "predict model.json data.csv -o out.csv --format float32",
    "export model.json",
    "export model.json --target pico --optimize speed",
    "build model.json --target stm32f4",
    "verify model.json --target host",
    "verify model.json --target stm32f4",
    "plot model.json data.csv --kind boundary -o plot.png",
]


def now():
    return sum(os.times()[:4]) if "--cpu" in sys.argv else time.perf_counter()


def least(call, *arguments):
    """The least seconds of a few runs, or of one if it is long."""
    times = []
    while len(times) < 2 or (len(times) < 10 and sum(times) < 0.5):
        start = now()
        call(*arguments)
        times.append(now() - start)
        if times[0] > 3:
            break
    return min(times)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def clouds(rows, features, classes):
    """One overlapping cloud of readings per class, in units of many sizes."""
    rng = np.random.default_rng(features + classes)
    y = rng.integers(classes, size=rows)
    centres = rng.normal(size=(classes, features)) * 4 / features**0.5
    X = (rng.normal(size=(rows, features)) + centres[y]) * 10 ** rng.uniform(-1, 2, features)
    return X.astype(np.float32), y


def sweep(shape):
    """The seconds that each command and call takes on data of one shape."""
    X, y = clouds(*shape)
    names = ",".join([*(f"x{j}" for j in range(X.shape[1])), "label"])
    np.savetxt("data.csv", np.c_[X, y], "%.5g", ",", header=names, comments="")
    times = {line: least(python, "-m", "perceptc", *line.split()) for line in COMMANDS}
    fitted, model = perceptc.Perceptron().fit(X, y), perceptc.load("model.json")
    calls = {
        "Perceptron().fit": lambda: perceptc.Perceptron().fit(X, y),
        "Perceptron().fit, then save": lambda: perceptc.Perceptron().fit(X, y).save("api.json"),
        "Perceptron.predict": lambda: fitted.predict(X),
        "load": lambda: perceptc.load("model.json"),
        "Model.predict": lambda: model.predict(X),
        "export": lambda: perceptc.export(model),
    }
    return times | {name: least(call) for name, call in calls.items()}


def main():
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        numpy = least(python, "-c", "import numpy")
        ours = least(python, "-m", "perceptc", "--help")
        print(f"`perceptc --help`: {ours:.3f} s, {ours / numpy:.2f}x `import numpy` (at most 1.5x)")
        columns = [sweep(shape) for shape in SHAPES]
    titles = [f"{rows:,} x {features:,}, {classes}" for rows, features, classes in SHAPES]
    print(f"\n| Seconds for rows x features, classes | {' | '.join(titles)} |")
    print(f"|---|{'--:|' * len(titles)}")
    for name in columns[0]:
        print(f"| `{name}` | {' | '.join(f'{column[name]:.2g}' for column in columns)} |")


if __name__ == "__main__":
    main()
