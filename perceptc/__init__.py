"""From a CSV of sensor readings to one C header, checked on the chip bit for bit."""

from importlib import import_module
from typing import TYPE_CHECKING

from perceptc.errors import InputError, PerceptcError, ToolError

if TYPE_CHECKING:
    from perceptc.api.build import build
    from perceptc.api.demo import demo
    from perceptc.api.emulate import emulate
    from perceptc.api.evaluate import evaluate
    from perceptc.api.export import export
    from perceptc.api.predict import predict
    from perceptc.api.train import train
    from perceptc.api.verify import verify, verify_all
    from perceptc.model.file import load
    from perceptc.model.trained import Model
    from perceptc.trainer.estimator import Perceptron

__all__ = [
    "InputError",
    "Model",
    "PerceptcError",
    "Perceptron",
    "ToolError",
    "build",
    "demo",
    "emulate",
    "evaluate",
    "export",
    "load",
    "predict",
    "train",
    "verify",
    "verify_all",
]

# Each name is imported on first use, so that a script pays only for the steps that it takes.
_HOMES = {
    "Model": "model.trained",
    "Perceptron": "trainer.estimator",
    "build": "api.build",
    "demo": "api.demo",
    "emulate": "api.emulate",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "load": "model.file",
    "predict": "api.predict",
    "train": "api.train",
    "verify": "api.verify",
    "verify_all": "api.verify",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
