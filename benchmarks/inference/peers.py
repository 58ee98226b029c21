"""The same model as other tools and other people would write it, each at its best."""

from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import micromlgen
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from benchmarks.inference.measure import Code, Figure
from benchmarks.inference.subjects import Subject
from perceptc.codegen.spelling import initialiser

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined)
_TEMPLATES.filters["initialiser"] = initialiser
_LIBC = ("-idirafter", "/usr/include/newlib")  # Debian's RISC-V compiler comes with no headers.

CMSIS = {
    ("breast_cancer", "cortex-m0"): Figure("CMSIS-DSP float dot product", 5920, flash=2250),
    ("breast_cancer", "rv32"): Figure("CMSIS-DSP float dot product", 5636, flash=2152),
    ("breast_cancer", "cortex-m4"): Figure("CMSIS-DSP float dot product", 130, flash=256),
    ("digits", "cortex-m0"): Figure("cast and CMSIS-NN int8", 16898, flash=3386),
    ("digits", "rv32"): Figure("cast and CMSIS-NN int8", 14554, flash=3616),
    ("digits", "cortex-m4"): Figure("CMSIS-DSP float matrix", 2235, flash=2864),
}
"""CMSIS is in no package registry. These are counts taken once for models of the same shapes."""
CMSIS_WHOLE = {
    ("digits", "rv32"): Figure("CMSIS-DSP int16", 3170),
    ("digits", "cortex-m4"): Figure("CMSIS-DSP int16", 1395),
}


def from_floats(subject: Subject, arch: str) -> list[list[Code]]:
    """Each peer that takes float readings, as a list of its variants."""
    tools = [[tool(subject)] for tool in (with_emlearn, with_m2cgen, with_micromlgen)]
    casts = [cast_loop(subject, arch, bits) for bits in (16, 8)]
    return [float_loop(subject, arch), *casts, *tools]


def float_loop(subject: Subject, arch: str) -> list[Code]:
    [(weights, bias)] = subject.layers
    return _loops("plain float loop", arch, "float", weights, bias)


def cast_loop(subject: Subject, arch: str, bits: int) -> list[Code]:
    """Scale each reading by its largest magnitude and cast it, with no rounding and no clamp."""
    [(weights, bias)] = subject.layers
    top = 127 if bits == 8 else 4095
    largest = np.abs(subject.X).max(axis=0)
    scales = top / np.where(largest > 0, largest, 1)
    weights, bias = _rounded(weights / scales, bias, subject.X * scales, bits)
    return _loops(f"cast and int{bits} loop", arch, f"int{bits}_t", weights, bias, scales)


def whole_loop(subject: Subject, arch: str) -> list[Code]:
    [(weights, bias)] = subject.layers
    weights, bias = _rounded(weights, bias, subject.X, 16)
    return _loops("plain int16 loop", arch, "int16_t", weights, bias, dtype="int16")


def with_emlearn(subject: Subject) -> Code:
    """Its layer kernel, inlined so that the activations which go unused cost nothing."""
    source, body, inputs = "#include <eml_net.h>\n", "", "x"
    for n, (weights, bias) in enumerate(subject.layers):
        last = n == len(subject.layers) - 1
        source += f"static const float weights{n}[] = {{ {initialiser(weights.T)} }};\n"
        source += f"static const float bias{n}[] = {{ {initialiser(bias)} }};\n"
        outputs, activation = ("out", "Identity") if last else ("hidden", "Relu")
        body += (
            f"float {outputs}[{len(bias)}]; eml_net_forward({inputs}, {weights.shape[1]}, "
            f"weights{n}, bias{n}, EmlNetActivation{activation}, {outputs}, {len(bias)});\n"
        )
        inputs = outputs
    source += f"__attribute__((flatten)) {_entry(subject, body)}"
    return Code("emlearn", source, flags=("-I", emlearn.includedir, *_LIBC))


def with_m2cgen(subject: Subject) -> Code:
    n_scores = subject.model.n_scores
    call = "out[0] = score(in);" if n_scores == 1 else "score(in, out);"
    features = len(subject.model.features)
    body = (
        f"double widened[{features}], out[{n_scores}];\n"
        "double *in = sizeof *in == sizeof *x ? (double *)x : widened;\n"
        f"if (in == widened) for (int j = 0; j < {features}; j++) in[j] = x[j];\n{call}"
    )
    source = m2cgen.export_to_c(_estimator(subject)) + _entry(subject, body)
    return Code("m2cgen", source, flags=_LIBC)


def with_micromlgen(subject: Subject) -> Code:
    """It inverts a model of two classes, so it is given that model negated."""
    estimator = _estimator(subject, sign=-1 if subject.model.n_scores == 1 else 1)
    source = (
        '#include <stdint.h>\n#include "model.h"\n'
        "ENTRY int predict(float *x) { return Eloquent::ML::Port::Model().predict(x); }\n"
    )
    header = micromlgen.port(estimator, classname="Model")
    headers = {"model.h": header, "cstdarg": "#include <stdarg.h>\n"}
    return Code("micromlgen", source, headers, ("-x", "c++", "-I.", "-fno-exceptions"))


def _loops(
    name: str,
    arch: str,
    type: str,
    weights: NDArray[Any],
    bias: NDArray[Any],
    scales: NDArray[Any] | None = None,
    dtype: str = "float32",
) -> list[Code]:
    """On AVR the tables may be in RAM, which is faster, or in flash, where there is room."""
    template = _TEMPLATES.get_template("loop.c.j2")
    values = {"type": type, "weights": weights, "bias": bias, "scales": scales}
    places = (False, True) if arch == "avr" else (False,)
    return [Code(name, template.render(values, in_flash=place), dtype=dtype) for place in places]


def _rounded(
    weights: NDArray[Any], bias: NDArray[Any], inputs: NDArray[Any], bits: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The largest integers whose sums fit 32 bits on the training rows, with the mean error off."""
    reach = (np.abs(inputs) @ np.abs(weights).T + np.abs(bias)).max()
    gain = min((2 ** (bits - 1) - 1) / np.abs(weights).max(), 2**30 / reach)
    integers = np.rint(weights * gain)
    bias = bias * gain + weights * gain @ inputs.mean(axis=0) - integers @ np.trunc(inputs).mean(0)
    return integers.astype(np.int64), np.rint(bias).astype(np.int64)


def _estimator(subject: Subject, sign: int = 1) -> LogisticRegression:
    [(weights, bias)] = subject.layers
    estimator = LogisticRegression()
    estimator.coef_, estimator.intercept_ = sign * weights, sign * bias
    estimator.classes_ = np.arange(len(subject.model.classes))
    return estimator


def _entry(subject: Subject, body: str) -> str:
    """`predict`, around statements that leave the scores in `out`."""
    n_scores = subject.model.n_scores
    largest = f"int k = 0; for (int i = 1; i < {n_scores}; i++) if (out[i] > out[k]) k = i;"
    decide = "return out[0] > 0;" if n_scores == 1 else f"{largest} return k;"
    return f"ENTRY int predict(const float *x) {{\n{body}\n{decide}\n}}\n"
