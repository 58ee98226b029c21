"""A model's Viper module beside the loop that a MicroPython user would write, on the Unix port.

PATH=.venv-micropython/bin:$PATH python -m benchmarks.micropython
"""

import subprocess
import tempfile
from pathlib import Path

import perceptc
from perceptc.model.features import plausible_rows
from perceptc.model.trained import Model

TARGET = 15
MODELS = [("iris", 0), ("breast_cancer", 0), ("digits", 0), ("digits", (48, 32))]
PROGRAM = """
import gc, time
from array import array

gc.collect()
before = gc.mem_alloc()
import model
gc.collect()
held = gc.mem_alloc() - before

LAYERS = {layers}
ROWS = {rows}

def plain(x):
    for number, (weights, biases) in enumerate(LAYERS):
        if number:
            x = [value if value > 0 else 0.0 for value in x]
        sums = []
        for row, total in zip(weights, biases):
            for j in range(len(row)):
                total += row[j] * x[j]
            sums.append(total)
        x = sums
    return int(x[0] > 0) if len(x) == 1 else x.index(max(x))

def microseconds(predict, x, calls):
    start = time.ticks_us()
    for _ in range(calls):
        predict(x)
    return time.ticks_diff(time.ticks_us(), start) / calls

slow, fast, same = [], [], 0
for row in ROWS:
    x = array("f", row)
    slow.append(microseconds(plain, x, {calls}))
    fast.append(microseconds(model.predict, x, 30 * {calls}))
    same += plain(x) == model.predict(x)
print(sorted(slow)[len(ROWS) // 2], sorted(fast)[len(ROWS) // 2], held, same)
"""


def measure(model: Model) -> list[float]:
    """Microseconds for the loop and for the module, the module's heap, and the equal answers."""
    layers = [(layer.weights.tolist(), layer.bias.tolist()) for layer in model.layers]
    first, means = model.layers[0], [feature.mean for feature in model.features]
    layers[0] = layers[0][0], (first.bias - first.weights @ means).tolist()
    calls = 20_000 // sum(layer.weights.size for layer in model.layers)
    rows = plausible_rows(model.features, 20).tolist()
    with tempfile.TemporaryDirectory() as folder:
        perceptc.export_project(model, "micropython", folder)
        program = Path(folder, "program.py")
        program.write_text(PROGRAM.format(layers=layers, rows=rows, calls=calls))
        output = subprocess.check_output(["micropython", program], text=True)
    return [float(word) for word in output.split()]


def main() -> None:
    print(f"| Model | Plain loop, µs | Viper, µs | Ratio (target {TARGET}) | Heap, bytes |")
    print("|---|---|---|---|---|")
    for data, hidden in MODELS:
        model = perceptc.train(data, hidden=hidden).model
        plain, viper, heap, same = measure(model)
        assert same >= 19, "the two do not compute the same model"
        widths = [len(model.features), *(len(layer.bias) for layer in model.layers)]
        name = f"{data}, {'-'.join(map(str, widths))}"
        print(f"| {name} | {plain:.1f} | {viper:.2f} | {plain / viper:.0f} | {heap:,.0f} |")


if __name__ == "__main__":
    main()
