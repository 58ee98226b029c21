"""The model file: versioned JSON that holds weights and statistics, and no training rows."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from perceptc import files
from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model import limits
from perceptc.model.trained import Model, plain_label
from perceptc.model.window import Window

KIND = "perceptc model"
VERSION = 1
MAX_BYTES = 256 << 20
_HUGE = float(np.finfo(np.float32).max)
_LIST_OF_NUMBERS = re.compile(rb"\[\n[-+.,\deE\s]+\]")  # JSON strings hold no raw line break.


def save(model: Model, path: StrPath) -> None:
    """Write `model` to `path` in one step."""
    model = replace(model, classes=tuple(map(plain_label, model.classes)))
    if fault := _fault(model):
        raise InputError(f"This model cannot be saved: {fault}.")
    fields = msgspec.to_builtins(model, enc_hook=lambda value: value.tolist())
    text = msgspec.json.format(msgspec.json.encode({"kind": KIND, "version": VERSION, **fields}))
    text = _LIST_OF_NUMBERS.sub(lambda found: b"[%s]" % b" ".join(found[0][1:-1].split()), text)
    files.write(path, text + b"\n")


def load(path: StrPath) -> Model:
    """Read a model file, and check that it is whole."""
    remedy = "Make one with `perceptc train`."
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than any model file ({MAX_BYTES >> 20} MB).")
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. {remedy}") from error
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or is not a model file: {error}. {remedy}") from error
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise InputError(f"{path} is not a perceptc model file. {remedy}")

    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is from a newer perceptc: its format is version {version}, "
            f"and this one reads up to {VERSION}. Upgrade perceptc."
        )
    try:
        model = msgspec.convert(document, Model, dec_hook=_array)
        fault = _fault(model) if version == VERSION else "it has no valid version"
    except msgspec.ValidationError as error:
        fault = str(error)
    if fault:
        raise InputError(f"{path} is damaged: {fault}. Restore it, or train again.")
    return model


def _array(_: type, value: Any) -> Any:
    return np.array(msgspec.convert(value, list[float | list[float]]), np.float64)


def _fault(model: Model) -> str | None:
    """Say what is wrong with a model whose fields have the right types, if anything is."""
    n_classes = len(model.classes)
    if not 1 <= len(model.features) <= limits.MAX_FEATURES:
        return f"it has {len(model.features)} features, not 1 to {limits.MAX_FEATURES}"
    if not 2 <= n_classes <= limits.MAX_CLASSES:
        return f"it has {n_classes} classes, not 2 to {limits.MAX_CLASSES}"
    if len(set(model.classes)) != n_classes:
        return "two classes have the same label"
    if model.window and (fault := _window_fault(model, model.window)):
        return fault
    for f in (*model.features, *(model.window.channels if model.window else ())):
        if not (-_HUGE <= f.low <= f.high <= _HUGE and abs(f.mean) <= _HUGE >= f.spread >= 0):
            return f"the statistics of {f.name!r} are not those of float32 readings"
    if not 1 <= model.int8_sigmas <= 2**20:
        return "its int8_sigmas is out of range"
    if len(model.layers) not in (1, 2):
        return f"it has {len(model.layers)} layers, not 1 or 2"

    width = len(model.features)
    for number, layer in enumerate(model.layers, 1):
        if layer.bias.ndim != 1 or layer.weights.shape != (len(layer.bias), width):
            return f"the weights of layer {number} do not match its inputs and outputs"
        width = len(layer.bias)
        if len(layer.peaks) != (width if number < len(model.layers) else 0):
            return f"the peaks of layer {number} do not match its units"
        if not all((np.abs(part) < 1e150).all() for part in vars(layer).values()):
            return f"layer {number} holds a number that is not finite"
    by_votes = model.decision == "vote" or n_classes == 2
    if width != (n_classes * (n_classes - 1) // 2 if by_votes else n_classes):
        return f"{width} scores cannot decide between {n_classes} classes"
    return None


def _window_fault(model: Model, window: Window) -> str | None:
    counts = [
        f.whole and not f.may_be_missing and f.low >= 0 and f.high < 2**15 for f in model.features
    ]
    if not len(window.channels) <= len(window.measures) == len(counts) or not all(counts):
        return "its features are not those of its window"
    return window.fault()
