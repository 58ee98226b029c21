"""The work that a kernel cannot avoid if it multiplies every input by every weight."""

import numpy as np

from benchmarks.inference.subjects import ROWS, Subject
from perceptc.model import reference
from perceptc.model.quantise import quantise

_PRICES = {
    # Four bytes loaded, the exponent taken out, the mantissa shifted. Per pair of bytes, `mul`
    # and two additions.
    "avr": (16, 4),
    # A load, two steps for the shift, two for the mantissa, the shift. A multiply and an add.
    "cortex-m0": (6, 2),
    "rv32": (6, 2),
    # A conversion and a move from the FPU. Half of a dual multiply-add.
    "cortex-m4": (2, 0.5),
}
"""The cost of converting a reading, and of a product."""


def floor(subject: Subject, arch: str) -> float:
    """The mean cost, with nothing for a product by 0, a constant, a carry, a check or a call."""
    device = quantise(subject.model, "int16", force=True)
    inputs = reference.integers(device.chain.scales, subject.rows[:ROWS, device.chain.used])
    weights = np.abs(device.chain.layers[0].weights)
    inputs, weights = (np.sign(a) + (a > 255) * (arch == "avr") for a in (inputs, weights))
    per_reading, per_product = _PRICES[arch]
    products = float((inputs @ weights.T).sum(axis=1).mean())
    fixed = per_reading * len(device.chain.used) + per_product * products
    # An FPU needs no conversion, and takes one instruction for a product.
    return min(fixed, products) if arch == "cortex-m4" else fixed
