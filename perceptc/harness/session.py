"""Runs the model on a device, through resets and reconnections."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from perceptc.errors import PerceptcError
from perceptc.harness.link import Interrupted, Link
from perceptc.harness.port import LinkError
from perceptc.harness.protocol import OVERHEAD, RESULT, SAFE_FRAME, About, Kind
from perceptc.model.device import DeviceModel
from perceptc.model.formats import FORMATS, Format
from perceptc.model.result import Status

T = TypeVar("T")
_ATTEMPTS = 8  # At one piece of work, before the device is taken to reset without end.
_SECONDS_PER_WEIGHT = 1e-4  # Above two soft-float passes on the slowest chip or emulator.


class OtherModel(PerceptcError):
    """The device answers, but was not built from this model in this format."""

    exit_status = 1


class Answer(NamedTuple):
    """What the device made of one row."""

    label: int
    """From `scores`."""
    predicted: int
    """From `predict`."""
    ticks: int
    scores: bytes
    """Little-endian, and empty if the label is `INVALID`."""


class Session:
    """A device that runs `expected(its format)`. That is checked again after every reset."""

    about: About
    device: DeviceModel

    def __init__(self, link: Link, expected: Callable[[Format], DeviceModel]) -> None:
        self.link, self._expected = link, expected
        self._row: bytes | None = None  # What the device's row holds; None until it is greeted.
        self._persist(lambda: None)
        self._expected = lambda _: self.device
        link.patience += _SECONDS_PER_WEIGHT * sum(k.weights.size for k in self.device.chain.layers)

    def run(self, row: NDArray[Any]) -> Answer:
        """Score a row: of floats, or of integers for the integer entry."""
        kind = Kind.RUN if row.dtype.kind == "f" else Kind.RUN_INT
        data = row.astype(row.dtype.newbyteorder("<")).tobytes()
        return self._persist(lambda: self._answer(self._send(kind, data)))

    def stream(self, samples: NDArray[np.float32]) -> list[Answer]:
        """Push samples from a reset, and return what the device made of each window."""
        window = self.device.model.window
        assert window is not None
        ends = window.begins(len(samples)) + window.length
        hops = np.split(samples.astype("<f4"), ends)[:-1]

        def work() -> list[Answer]:
            self._send(Kind.RESET, b"")
            return [self._push(hop) for hop in hops]

        return self._persist(work)

    def _push(self, samples: NDArray[np.float32]) -> Answer:
        """Push samples of which the last, and no other, should complete a window."""
        row_bytes = 4 * len(self.device.model.features)
        at_once = max(1, min(self._room, row_bytes) // samples[0].nbytes)
        completed = ticks = 0
        for start in range(0, len(samples), at_once):
            self._row = b""  # The device learns the number of samples from where the bytes end.
            answer = self._answer(self._send(Kind.PUSH, samples[start : start + at_once].tobytes()))
            completed, ticks = completed + answer.predicted, ticks + answer.ticks
        return answer._replace(
            predicted=answer.label if completed == 1 else Status.PENDING, ticks=ticks
        )

    @property
    def _room(self) -> int:
        """The bytes of a row that one request holds."""
        return (self.about.largest_frame if self.link.long_frames else SAFE_FRAME) - OVERHEAD - 2

    def _persist(self, work: Callable[[], T]) -> T:
        """Do `work` from its start, and again if the device loses its state on the way."""
        link = self.link
        for attempt in range(1, _ATTEMPTS + 1):
            long_frames = link.long_frames
            try:
                if self._row is None:
                    self._greet()
                return work()
            except Interrupted:
                pass
            except LinkError as error:
                if error.cause != "disconnected" or attempt == _ATTEMPTS:
                    raise
                try:
                    link.port.reopen(link.patience)
                except LinkError:
                    raise error from None
            self._row = None
            if link.long_frames == long_frames:
                link.traffic.resets += 1
            else:
                link.traffic.repeats += 1
        raise LinkError(
            "unreliable",
            f"The device on {link.port.name} keeps resetting. Check its power and its watchdog, "
            "and that the stack has room.",
        )

    def _greet(self) -> None:
        about = self.link.greet()
        device = self._expected(FORMATS[about.format])
        if about.fingerprint != device.fingerprint:
            model = device.model
            theirs = FORMATS[about.format], about.features, about.classes, about.fingerprint
            ours = device.format, len(model.features), len(model.classes), device.fingerprint
            facts = "{}, {} features, {} classes, fingerprint {:08x}".format
            raise OtherModel(
                f"The device runs another model ({facts(*theirs)}) than this one "
                f"({facts(*ours)}). Flash it again, or name the model that it was built from."
            )
        self.about, self.device, self._row = about, device, b""

    def _send(self, kind: Kind, data: bytes) -> bytes:
        """Write the bytes that differ from the device's row. The last chunk goes with `kind`."""
        start, end = 0, len(data)
        if self._row and len(self._row) == len(data):
            changed = np.flatnonzero(np.frombuffer(self._row, "u1") != np.frombuffer(data, "u1"))
            start, end = (int(changed[0]), int(changed[-1]) + 1) if changed.size else (0, 0)
        self._row = data
        room = self._room
        while end - start > room:
            self.link.request(Kind.WRITE, start.to_bytes(2, "little") + data[start : start + room])
            start += room
        return self.link.request(kind, start.to_bytes(2, "little") + data[start:end])

    def _answer(self, result: bytes) -> Answer:
        """Fetch the scores that did not fit into the first reply."""
        label, predicted, ticks = RESULT.unpack_from(result)
        size = RESULT.size + (0 if label <= Status.INVALID else 4 * self.device.model.n_scores)
        while len(result) < size:
            result += self.link.request(Kind.READ, len(result).to_bytes(4, "little"))
        return Answer(label, predicted, max(ticks, 0), result[RESULT.size : size])
