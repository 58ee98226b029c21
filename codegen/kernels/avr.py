"""AVR."""

from perceptc.codegen.kernels.base import Architecture

ARCHITECTURE = Architecture("AVR", step_cost=6, step_bytes=9, float_cost=210, float_bytes=700)
