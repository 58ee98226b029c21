"""Cortex-M4."""

from perceptc.codegen.kernels.base import Architecture

ARCHITECTURE = Architecture("Cortex-M4", float_cost=0, float_bytes=0)
