"""The trainer's hot loops, built for each instruction set like those of `perceptc.model.simd`."""

from perceptc.model.simd import search_path

__path__ = search_path(__path__[0])
