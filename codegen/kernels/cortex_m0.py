"""Cortex-M0."""

from perceptc.codegen.kernels.base import Architecture

ARCHITECTURE = Architecture("Cortex-M0")
