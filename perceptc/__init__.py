"""From a CSV of sensor readings to one C header, checked on the chip bit for bit."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perceptc.api.build import build as build
    from perceptc.api.capture import capture as capture
    from perceptc.api.datasets import fetch as fetch
    from perceptc.api.datasets import save_blobs as save_blobs
    from perceptc.api.datasets import save_bundled as save_bundled
    from perceptc.api.datasets import split_files as split_files
    from perceptc.api.demo import demo as demo
    from perceptc.api.emulate import emulate as emulate
    from perceptc.api.evaluate import evaluate as evaluate
    from perceptc.api.export import export as export
    from perceptc.api.flash import flash as flash
    from perceptc.api.monitor import monitor as monitor
    from perceptc.api.plot import plot as plot
    from perceptc.api.predict import predict as predict
    from perceptc.api.project import export_project as export_project
    from perceptc.api.train import train as train
    from perceptc.api.verify import verify as verify
    from perceptc.api.verify import verify_all as verify_all
    from perceptc.data.blobs import blobs as blobs
    from perceptc.data.read import read_training as read_training
    from perceptc.data.split import stratified_split as stratified_split
    from perceptc.errors import InputError as InputError
    from perceptc.errors import PerceptcError as PerceptcError
    from perceptc.errors import ToolError as ToolError
    from perceptc.model.file import load as load
    from perceptc.model.trained import Model as Model
    from perceptc.trainer.estimator import Perceptron as Perceptron
else:
    # Each name is imported on first use, so that a script pays only for the steps that it takes.
    _HOMES = {
        "InputError": "errors",
        "Model": "model.trained",
        "PerceptcError": "errors",
        "Perceptron": "trainer.estimator",
        "ToolError": "errors",
        "blobs": "data.blobs",
        "build": "api.build",
        "capture": "api.capture",
        "demo": "api.demo",
        "emulate": "api.emulate",
        "evaluate": "api.evaluate",
        "export": "api.export",
        "from_sklearn": "api.from_sklearn",
        "export_project": "api.project",
        "fetch": "api.datasets",
        "flash": "api.flash",
        "load": "model.file",
        "monitor": "api.monitor",
        "plot": "api.plot",
        "predict": "api.predict",
        "read_training": "data.read",
        "save_blobs": "api.datasets",
        "save_bundled": "api.datasets",
        "split_files": "api.datasets",
        "stratified_split": "data.split",
        "train": "api.train",
        "verify": "api.verify",
        "verify_all": "api.verify",
    }
    __all__ = list(_HOMES)

    def __dir__():
        return __all__

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
