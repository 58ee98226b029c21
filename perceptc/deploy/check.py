"""Whether a header is exactly what its model gives."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from perceptc.deploy.header import recorded_header
from perceptc.deploy.settings import read_header, read_record
from perceptc.errors import InputError
from perceptc.files import StrPath
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model

_SHOWN = 100


@dataclass(frozen=True)
class Check:
    """What `check` found. It is true if the header is current."""

    outcome: Literal["current", "other model", "differs", "foreign"]
    message: str

    def __bool__(self) -> bool:
        return self.outcome == "current"


def check_header(model: Model, path: StrPath) -> Check:
    """Render the header again with the options in its banner, and compare the two."""
    text = read_header(path)
    record = read_record(text)
    if record is None:
        return Check(
            "foreign", f"{path} is not a model's header from perceptc, or its banner was edited."
        )
    try:
        device = quantise(model, record.format, force=True)
        expected = recorded_header(device, record).text
    except InputError as error:
        return Check("differs", f"{path} cannot have come from this model. {error}")
    fingerprint = f"0x{device.fingerprint:08X}"
    if text == expected:
        words = f"{record.format}, fingerprint {fingerprint.lower()}"
        return Check("current", f"{path} is exactly what the model gives ({words}).")
    if fingerprint not in text:
        return Check(
            "other model",
            f"{path} is stale: it holds another model, or an earlier training of this one. "
            "Export it again.",
        )
    pairs = enumerate(zip_longest(text.split("\n"), expected.split("\n")), 1)
    number, (found, wanted) = next(each for each in pairs if each[1][0] != each[1][1])
    return Check(
        "differs",
        f"{path} was edited, or is stale: the model file or perceptc has changed since it was "
        f"exported. Line {number:,} is the first that differs.\n"
        f"  found:    {_shown(found)}\n  expected: {_shown(wanted)}",
    )


def _shown(line: str | None) -> str:
    return "the end of the file" if line is None else repr(line[:_SHOWN])
