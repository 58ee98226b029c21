"""The host reference: what a header's functions return, bit for bit."""

from numpy.typing import ArrayLike

from perceptc.errors import InputError
from perceptc.model.device import DeviceModel
from perceptc.model.result import Result


def run(device: DeviceModel, X: ArrayLike) -> Result:
    """What `NAME_scores` gives for each row of features, which are taken as float32."""
    return device.model.run(X, device.chain)


def run_int(device: DeviceModel, X: ArrayLike) -> Result:
    """What `NAME_scores_int` gives: the same as for those whole numbers as floats."""
    if device.int_type is None:
        raise InputError("This model has no integer entry: not all its features are whole numbers.")
    return run(device, X)
