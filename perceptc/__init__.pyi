# The public names. Type checkers read this file, and so does __init__.py.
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
from perceptc.api.from_sklearn import from_sklearn as from_sklearn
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

__version__: str
