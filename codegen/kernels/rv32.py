"""RV32."""

from perceptc.codegen.kernels.base import Architecture

ARCHITECTURE = Architecture("RV32")
