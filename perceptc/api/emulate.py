"""From a model to an emulated board that runs it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

from perceptc.api.build import build
from perceptc.api.models import ModelLike
from perceptc.deploy.firmware import Build, BuildOptions
from perceptc.files import StrPath
from perceptc.model.formats import Format
from perceptc.targets import emulate as emulating
from perceptc.targets.target import Target, load_target


@contextmanager
def emulate(
    model: ModelLike,
    target: Target | StrPath,
    format: Format | None = None,
    **options: Unpack[BuildOptions],
) -> Iterator[tuple[Build, emulating.Emulator]]:
    """Build the firmware and run it on the target's emulator until the block ends."""
    emulating.require_emulator(load_target(target))
    with tempfile.TemporaryDirectory(prefix="perceptc-") as folder:
        built = build(model, target, format, folder, **options)
        with emulating.emulate(built.firmware) as emulator:
            yield built, emulator
