"""Writes the ONNX files beside it, with PyTorch's two exporters and with Keras.

The tests only read them. To renew them: pip install torch onnxscript tensorflow tf2onnx
"""

from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
import torch
from torch import nn

HERE = Path(__file__).parent
X = np.random.default_rng(0).normal(size=(256, 6)).astype(np.float32) * 3 + 20


class Scaled(nn.Module):
    """Scales its input, and flattens it as people write that."""

    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.register_buffer("mean", torch.full((6,), 20.0))

    def forward(self, x):
        return self.layers((x.view(x.size(0), -1) - self.mean) / 3)


def with_torch():
    hidden = nn.Linear(6, 12), nn.BatchNorm1d(12), nn.ReLU(), nn.Dropout(0.2)
    networks = {
        "logits": (
            Scaled(*hidden, nn.Linear(12, 8, bias=False), nn.ReLU(), nn.Linear(8, 3)),
            (2, 3),
        ),
        "sigmoid": (Scaled(nn.Linear(6, 8), nn.ReLU(), nn.Linear(8, 1), nn.Sigmoid()), (6,)),
        "estimate": (Scaled(nn.Linear(6, 8), nn.ReLU(), nn.Linear(8, 1), nn.Flatten(0)), (6,)),
    }
    for name, (network, shape) in networks.items():
        rows = torch.tensor(X).reshape(-1, *shape)
        network(rows)  # Gives the batch normalisation its statistics.
        network.eval()
        batch = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
        torch.onnx.export(network, rows[:2], HERE / f"torch-old-{name}.onnx", dynamo=False, **batch)
        torch.onnx.export(network, (rows[:1],), HERE / f"torch-{name}.onnx", external_data=False)


def with_keras():
    layers = keras.layers
    ends = {"softmax": (3, "softmax"), "sigmoid": (1, "sigmoid"), "estimate": (1, None)}
    for name, (width, activation) in ends.items():
        scaling = layers.Rescaling(list(1 / X.std(axis=0)), list(-X.mean(axis=0) / X.std(axis=0)))
        steps = layers.Flatten(), scaling, layers.Dense(12, "relu"), layers.BatchNormalization()
        steps += layers.Dropout(0.2), layers.Dense(8, "relu"), layers.Dense(width, activation)
        network = keras.Sequential([keras.Input((2, 3)), *steps])
        network(X.reshape(-1, 2, 3), training=True)
        if name == "softmax":
            network.export(HERE / f"keras-{name}.onnx", format="onnx")
        else:
            signature = [tf.TensorSpec((None, 2, 3), tf.float32)]
            path = str(HERE / f"keras-{name}.onnx")
            tf2onnx.convert.from_function(tf.function(network), signature, output_path=path)


torch.manual_seed(0)
keras.utils.set_random_seed(0)
with_torch()
with_keras()
for path in HERE.glob("*.onnx"):  # The exporters' remarks name folders of this computer.
    exported = onnx.load(path)
    for part in (exported, exported.graph, *exported.graph.node):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    onnx.save(exported, path)
