"""The CSV file that captures are appended to: `recording`, the channels, then `label`."""

import csv
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from perceptc.data.table import column_names
from perceptc.errors import InputError
from perceptc.files import StrPath

_RECORDING, _LABEL = "recording", "label"


class CaptureFile:
    """An open file. Nothing in it is ever rewritten."""

    def __init__(self, file: TextIO, path: StrPath) -> None:
        self._file, self._path = file, path
        self._writer = csv.writer(file, lineterminator="\n")
        self._order: list[int] = []
        file.seek(0)
        rows = csv.reader(file)
        header = [name.strip("\N{BYTE ORDER MARK} ") for name in next(filter(None, rows), [])]
        if header and (header[0], header[-1]) != (_RECORDING, _LABEL):
            raise InputError(
                f"{path} is not a file of captures: its first line is not "
                f"{_RECORDING},...,{_LABEL}. Choose another output; train takes several files."
            )
        self.names = tuple(header[1:-1])
        numbers = (int(row[0]) for row in rows if row and row[0].isdecimal())
        self.last = max(numbers, default=0)
        """The highest number that a recording has."""

    def start(self, width: int, names: Sequence[str] | None) -> None:
        """Write the header, or match the sketch's channels with those that the file has."""
        made_up = tuple(column_names([""] * (width + 1))[1:])
        if not self.names:
            self.names = tuple(names or made_up)
            if {_RECORDING, _LABEL} & {name.lower() for name in self.names}:
                raise InputError(
                    f"No channel may be called {_RECORDING} or {_LABEL}. Name them with `columns`."
                )
            self._writer.writerow([_RECORDING, *self.names, _LABEL])
        names = self.names if not names or self.names == made_up else names
        if width != len(self.names) or sorted(names) != sorted(self.names):
            printed = f"{width} readings" if width != len(self.names) else ", ".join(names)
            raise InputError(
                f"The sketch prints {printed}, but {self._path} has {', '.join(self.names)}. "
                "Choose another output, or name the readings with `columns`."
            )
        self._file.flush()
        if not self._ends_a_line():
            self._file.write("\n")
        self._order = [names.index(name) for name in self.names]

    def add(self, readings: Sequence[str], label: str) -> None:
        """Append a sample to the last recording."""
        self._writer.writerow([self.last, *(readings[j] for j in self._order), label])

    def flush(self) -> None:
        self._file.flush()

    def _ends_a_line(self) -> bool:
        with Path(self._path).open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() == b"\n"


@contextmanager
def appending(path: StrPath) -> Iterator[CaptureFile]:
    """Open the file for one capture. A new one that gets no sample is removed again."""
    new = not os.path.lexists(path)
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("a+", encoding="utf-8", newline="") as file:
            _lock(file, path)
            try:
                yield CaptureFile(file, path)
            finally:
                file.flush()
                os.fsync(file.fileno())
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not CSV in UTF-8. Choose another output.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if new and Path(path).is_file() and not Path(path).stat().st_size:
            Path(path).unlink()


def _lock(file: TextIO, path: StrPath) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(
                f"Another capture is writing {path}. Choose another output."
            ) from error
