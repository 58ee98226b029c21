"""Winograd's inner product: one multiplication serves two inputs.

    (x1 + w2) * (x2 + w1)  =  w1 * x1 + w2 * x2  +  x1 * x2  +  w1 * w2

`w1 * w2` is known in advance, and is taken off the bias. `x1 * x2` is the same in every row: it is
what a row of zero weights gives, so a kernel works out that row first and subtracts it from the
others. All sums wrap at 32 bits, and the result is exactly the plain sum of products.
"""

import numpy as np

from perceptc.model.chain import DeviceLayer


def paired(layer: DeviceLayer, lift: int = 0) -> DeviceLayer:
    """The layer with a row of zeros first, and biases for a kernel that pairs its inputs.

    If there is an odd number of inputs, the first has no partner. `lift` is added to both factors
    beside the weight, for a chip that multiplies only numbers that are not negative.
    """
    in_pairs = layer.weights[:, layer.weights.shape[1] % 2 :]
    known = (in_pairs[:, 0::2] * in_pairs[:, 1::2]).sum(axis=1) + lift * in_pairs.sum(axis=1)
    bias = (layer.bias - known).astype(np.int32).astype(np.int64)
    return DeviceLayer(np.insert(layer.weights, 0, 0, axis=0), np.insert(bias, 0, 0), layer.top)
