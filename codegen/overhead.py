"""The price of the C around a model's chain: preparing a row, and picking the answer."""

from perceptc.codegen.kernels.base import Architecture
from perceptc.model.device import DeviceModel


def overhead(device: DeviceModel, chip: Architecture) -> tuple[int, int, int]:
    """What one entry costs beside its kernels, and its bytes of flash and of stack."""
    n_features, n_scores = len(device.model.features), device.model.n_scores
    patched = len(device.fills) + len(device.chain.centres)
    steps = 5 * n_scores + 8 * n_features * bool(patched)
    code = 16 + 30 * bool(patched) + 5 * min(n_scores, 32)
    flash = round(code * chip.step_bytes) + 6 * patched
    flash += round(0.4 * chip.float_bytes) if device.chain.centres else 0
    return round(steps * chip.step_cost), flash, 24 + 4 * n_scores + 4 * n_features * bool(patched)
