"""NEON."""

from perceptc.codegen.kernels.base import Architecture

ARCHITECTURE = Architecture("NEON", float_cost=0, float_bytes=0)
