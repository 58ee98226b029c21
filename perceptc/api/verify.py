"""Proving that a device computes what the host does."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from perceptc.api.build import BuildOptions, check_options
from perceptc.api.emulate import emulate
from perceptc.api.models import ModelLike, as_model
from perceptc.data.bundled import BUNDLED, bundled_path
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_for
from perceptc.data.windows import require_window
from perceptc.errors import InputError, ToolError
from perceptc.files import StrPath
from perceptc.harness import streams, vectors
from perceptc.harness.compare import compare
from perceptc.harness.grid import Rows, as_float32
from perceptc.harness.link import Link, Trace
from perceptc.harness.port import Line, LinkError, Port
from perceptc.harness.report import Report, Responder
from perceptc.harness.session import OtherModel, Session
from perceptc.model.device import DeviceModel
from perceptc.model.formats import Format
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model
from perceptc.targets.target import Native, Target, load_target

Progress = Callable[[int, int], None]
Data = Sources | Dataset | ArrayLike | None
TIMEOUT = 5.0


def verify(
    model: ModelLike,
    target: Target | StrPath | None = None,
    format: Format | None = None,
    *,
    port: str | None = None,
    **options: Any,
) -> Report:
    """Compare a device's scores and classes with the host reference's, bit for bit.

    Without `port`, it builds firmware for `target` and runs it on an emulator. With it, it talks
    to what is there, in whichever format that has unless `format` says. `options`, such as `data`
    for real rows, are those of `verify_all`.

    The report is true if the device passed. Trouble with the link raises `ToolError`.
    """
    (report,) = verify_all(model, None if port is None else [port], target, format, **options)
    return _unless_link_error(report)


def verify_all(
    model: ModelLike,
    ports: Sequence[str] | None,
    target: Target | StrPath | None = None,
    format: Format | None = None,
    *,
    data: Data = None,
    rows: int | None = None,
    baud: int | None = None,
    dtr: bool | None = None,
    timeout: float = TIMEOUT,
    trace: Trace | None = None,
    progress: Progress | None = None,
    **building: Unpack[BuildOptions],
) -> list[Report]:
    """`verify` several devices at once. Trouble with a link ends up in that port's report.

    `target`, `baud` and `dtr` set the ports up. If `ports` is None, the one device is the target's
    emulator, and only then is firmware built. `data` is files or an array of real rows, of which at
    most `rows` are sent. `timeout` is the seconds to wait for a reply. `trace` takes each frame.
    """
    check_options(building)
    board, model = None if target is None else load_target(target), as_model(model)
    check = _Check(model, format, data, rows, timeout, progress)
    if ports is None:
        if board is None:
            raise InputError("Name a target to emulate (--target), or a board's port (--port).")
        if (baud, dtr) != (None, None):
            raise InputError("--baud and --dtr set up a board's --port. Add it, or omit them.")
        return [_emulated(check, model, board, format or "int16", trace, building)]
    if not ports or len({os.path.realpath(port) for port in ports}) < len(ports):
        raise InputError("Give one or more ports, and each of them once.")
    line = line_for(board, baud, dtr)

    def run(port: Port) -> Report:
        named = trace and (lambda text: trace(f"{port.name} {text}"))
        return check.run(port, board, _responder(port, board), named if len(ports) > 1 else trace)

    if len(ports) == 1:
        return [run(Port(ports[0], line))]
    with ThreadPoolExecutor(len(ports)) as threads:
        try:
            return list(threads.map(run, [Port(name, line) for name in ports]))
        finally:
            check.cancelled = True


def identify(device: DeviceModel, port: str, target: Target, timeout: float = TIMEOUT) -> None:
    """Raise `OtherModel` unless the board runs `device`. It may still be coming out of reset."""
    with Port(port, line_for(target), wait=timeout) as opened:
        Session(Link(opened, timeout), lambda _: device)


def line_for(target: Target | None, baud: int | None = None, dtr: bool | None = None) -> Line:
    """The target's serial settings, or the usual ones, with the user's on top."""
    line = Line(target.baud, target.dtr, target.boot_delay) if target else Line()
    return replace(
        line, baud=line.baud if baud is None else baud, dtr=line.dtr if dtr is None else dtr
    )


class _Check:
    """One model's verification, which any number of devices may undergo at the same time."""

    def __init__(
        self,
        model: Model,
        format: Format | None,
        data: Data,
        rows: int | None,
        timeout: float,
        progress: Progress | None,
    ) -> None:
        if (rows is not None and rows < 1) or not 0 < timeout < float("inf"):
            raise InputError("The number of rows and the timeout must be above 0.")
        self._timeout, self._progress = timeout, progress
        self._done = self._total = 0
        self._lock = threading.Lock()
        self.cancelled = False
        recordings = _recordings(model, data)

        @cache
        def device(found: Format) -> DeviceModel:
            return quantise(model, format or found, force=True)

        @cache
        def batches(device: DeviceModel) -> list[vectors.Batch]:
            if window := model.window:
                return vectors.batches(device) + streams.batches(device, window, recordings, rows)
            most = rows or (vectors.typical_rows(device) if data is None else None)
            real = vectors.evenly(np.vstack(recordings), most) if recordings else None
            return vectors.batches(device, real)

        self._device, self._batches = device, batches

    def run(
        self, port: Port, target: Target | None, responder: Responder, trace: Trace | None
    ) -> Report:
        started = time.monotonic()
        link = Link(port, self._timeout, trace)
        report = Report(port.name, target.name if target else None, traffic=link.traffic)
        try:
            with port:
                session = Session(link, self._device)
                report.answered_by, report.format = responder, session.device.format
                report.fingerprint = f"{session.device.fingerprint:08x}"
                with self._lock:
                    batches = self._batches(session.device)
                    self._total += sum(len(batch.rows) for batch in batches)
                unit = responder.tick_unit if session.about.port_clock else "microseconds"
                compare(session, batches, report, unit, self._advance)
        except OtherModel as error:
            report.answered_by, report.cause, report.error = responder, "other model", str(error)
        except LinkError as error:
            report.cause, report.error = error.cause, str(error)
        report.seconds = time.monotonic() - started
        return report

    def _advance(self) -> None:
        if self.cancelled:
            raise CancelledError
        with self._lock:
            self._done += 1
            if self._progress:
                self._progress(self._done, self._total)


def _emulated(
    check: _Check,
    model: Model,
    target: Target,
    format: Format,
    trace: Trace | None,
    building: BuildOptions,
) -> Report:
    report = None
    try:
        with emulate(model, target, format, **building) as (built, emulator):
            if isinstance(target.emulator, Native):
                responder = Responder("native", "a native process, not a chip", emulator.tick_unit)
            else:
                words = f"an emulator, {emulator.name}, not hardware"
                responder = Responder("emulator", words, emulator.tick_unit)
            report = check.run(Port(emulator.port, line_for(target)), target, responder, trace)
            firmware = built.firmware
            report.flash, report.ram, report.stack = firmware.flash, firmware.ram, firmware.stack
            return _unless_link_error(report)  # Inside the block, a crashed emulator says why.
    except ToolError as error:
        if report is None or report.cause is None:
            raise
        return replace(report, error=str(error))


def _recordings(model: Model, data: Data) -> list[Rows] | None:
    """The real rows, in their runs of consecutive samples if the model has a window."""
    if data is None:
        if model.training.bundled not in BUNDLED:
            return None
        data = bundled_path(str(model.training.bundled))
    names = data if isinstance(data, list | tuple) else [data]
    if paths := [name for name in names if isinstance(name, str | os.PathLike)]:
        data = read_for(model, paths, labelled=False)
    if isinstance(data, Dataset):
        rows, starts = _table(model, data.X), data.starts
    else:
        rows, starts = _table(model, data), np.zeros(1, np.intp)
    if not model.window:
        return [rows]
    require_window("The data", np.diff(starts, append=len(rows)), model.window.length)
    return np.split(rows, starts[1:])


def _table(model: Model, data: Any) -> Rows:
    try:
        return model.frontend.readings(as_float32(data))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be files or a table of numbers: {error}.") from error


def _responder(port: Port, target: Target | None) -> Responder:
    unit = "ticks of the device's clock"
    if port.hardware:
        return Responder("board", f"a board on {port.name}", target.tick_unit if target else unit)
    words = f"an emulator or a relay on {port.name}, which is a virtual port, not hardware"
    return Responder("virtual port", words, unit)


def _unless_link_error(report: Report) -> Report:
    if report.cause is not None and report.cause != "other model" and not report.mismatches:
        raise LinkError(report.cause, str(report.error))
    return report
