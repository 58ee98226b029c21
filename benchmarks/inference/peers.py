"""The same model as other tools and other people would write it."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from benchmarks.inference.measure import Code
from benchmarks.inference.subjects import Subject
from perceptc.codegen.spelling import initialiser

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined)
_TEMPLATES.filters["initialiser"] = initialiser


def float_loop(subject: Subject) -> Code:
    [(weights, bias)] = subject.layers
    source = _TEMPLATES.get_template("loop.c.j2").render(weights=weights, bias=bias)
    return Code("plain float loop", source)
