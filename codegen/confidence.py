"""The confidence's piece of a header. It takes no flash and no time unless it is called."""

from perceptc.codegen.kernels.base import Architecture
from perceptc.codegen.piece import Piece
from perceptc.model.device import DeviceModel
from perceptc.model.heads import Classifier


def confidence_piece(device: DeviceModel, chip: Architecture) -> Piece | None:
    head = device.model.head
    if not isinstance(head, Classifier) or head.calibration is None:
        return None
    return Piece("confidence", head.calibration.steps(device.chain))
