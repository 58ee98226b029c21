"""Opens an ONNX file, and works out the parts of its graph that do not depend on the input."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from perceptc.errors import InputError
from perceptc.files import StrPath

MAX_BYTES = 128 << 20
MAX_NUMBERS = 16 << 20
MAX_NODES = 2000
CONSTANT_OPERATORS = {
    *("Constant", "Identity", "Cast", "CastLike", "Transpose", "Reshape", "Squeeze", "Unsqueeze"),
    *("Gather", "Slice", "Concat", "ReduceProd", "Neg", "Sqrt", "Reciprocal"),
    *("Add", "Sub", "Mul", "Div", "Pow", "Max"),
}
"""What exporters do to weights and to shapes."""


def read_onnx(path: StrPath) -> onnx.ModelProto:
    """Read a file, with the weights that it keeps in files beside it."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, which is too large for a chip.")
        network = onnx.load(path, "protobuf", load_external_data=False)
        check_size(network, str(path))
        onnx.load_external_data_for_model(network, str(Path(path).parent))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except DecodeError as error:
        raise InputError(f"{path} is damaged, or is not an ONNX file.") from error
    except onnx.checker.ValidationError as error:
        raise InputError(f"Cannot read the weights that {path} keeps apart: {error}") from error
    return network


def check_size(network: onnx.ModelProto, name: str) -> None:
    if not network.graph.node:
        raise InputError(f"{name} is not an ONNX file: it holds no graph.")
    numbers = sum(math.prod(tensor.dims) for tensor in network.graph.initializer)
    if numbers > MAX_NUMBERS or len(network.graph.node) > MAX_NODES:
        raise InputError(
            f"{name} has {numbers:,} weights and {len(network.graph.node):,} operators. "
            f"The limits are {MAX_NUMBERS:,} and {MAX_NODES:,}."
        )


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def constant(
    node: onnx.NodeProto, inputs: Sequence[NDArray[Any] | None], opsets: dict[str, int]
) -> NDArray[Any]:
    """The output of one of `CONSTANT_OPERATORS`, whose inputs are all known."""
    from onnx.reference import ReferenceEvaluator  # It is slow to import, and often not needed.

    known = {name: each for name, each in zip(node.input, inputs, strict=True) if each is not None}
    if _most_numbers(node.op_type, [each for each in inputs if each is not None]) > MAX_NUMBERS:
        raise InputError(f"Its {node.op_type} makes more than {MAX_NUMBERS:,} numbers.")
    first, *_ = ReferenceEvaluator(node, opsets=opsets).run(None, known)
    return np.asarray(first)


def _most_numbers(operator: str, inputs: Sequence[NDArray[Any]]) -> int:
    if operator == "Gather":
        return inputs[0].size * inputs[1].size
    if operator in ("Add", "Sub", "Mul", "Div", "Pow", "Max"):
        return math.prod(np.broadcast_shapes(*(each.shape for each in inputs)))
    return sum(each.size for each in inputs)
