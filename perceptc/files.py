"""Writing files so that a failure never leaves half of one."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from perceptc.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends without an error."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # /dev/stdout or a pipe
            with Path(path).open("wb") as file:
                yield file
            return
        final = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            if not final.stat().st_mode & stat.S_IWUSR:  # Renaming over it would not ask.
                raise PermissionError("It is read-only")
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".perceptc-{os.urandom(6).hex()}")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write(path: StrPath, content: str | bytes) -> None:
    """Replace `path` with `content` in one step. Text is written as UTF-8."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
