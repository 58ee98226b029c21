"""A model in one device format: every constant that the header and the host reference use."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from perceptc.model.features import Scale
from perceptc.model.formats import Format
from perceptc.model.trained import Model


@dataclass(frozen=True, eq=False)
class DeviceLayer:
    """`weights @ inputs + bias`, in int64 arrays for fixed point and float32 arrays otherwise."""

    weights: NDArray[Any]
    bias: NDArray[Any]
    top: int = 0
    """Fixed point: no input of this layer is below 0 or above this."""
    shift: int = 0
    """Fixed point, hidden layers: the next layer takes `clamp(sum >> shift, 0, its top)`."""


@dataclass(frozen=True, eq=False)
class DeviceModel:
    """What a chip computes. It follows from the model and the format alone."""

    model: Model
    format: Format
    used: tuple[int, ...]
    """The positions of the features that are read. The first layer has a column for each."""
    layers: tuple[DeviceLayer, ...]
    scales: tuple[Scale, ...] = ()
    """Fixed point: one for each used feature."""
    centres: dict[int, float] = field(default_factory=dict)
    """float32: what to subtract from the readings at these positions."""
    int_type: Literal["int16", "int32"] | None = None
    """What the integer entry takes, or None if some feature is not a whole number."""

    @property
    def fixed(self) -> bool:
        return self.format != "float32"

    @property
    def fills(self) -> dict[int, float]:
        """The reading that NaN stands for, at the positions that had gaps in training."""
        features = self.model.features
        return {
            j: float(np.float32(features[j].mean)) for j in self.used if features[j].may_be_missing
        }

    @cached_property
    def fingerprint(self) -> int:
        """32 bits that change with anything that changes a score, a label or the row's layout."""
        model = self.model
        layers = [(k.weights.tolist(), k.bias.tolist(), k.top, k.shift) for k in self.layers]
        inputs = ([(s.shift, s.offset) for s in self.scales], self.centres, self.fills)
        facts = (self.format, len(model.features), self.used, inputs, layers, self.int_type)
        text = ascii((facts, [str(label) for label in model.classes], model.decision))
        if window := model.window:
            gaps = [
                (window.fill(j), channel.may_be_missing)
                for j, channel in enumerate(window.channels)
            ]
            text += ascii((window.length, window.hop, window.scales, window.measures, gaps))
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")
