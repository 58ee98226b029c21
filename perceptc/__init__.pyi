# The public names. Type checkers read this file, and so does __init__.py.
from .api.adapt import adapt as adapt
from .api.adapt import pull as pull
from .api.adapt import push as push
from .api.build import build as build
from .api.capture import capture as capture
from .api.check import check as check
from .api.datasets import fetch as fetch
from .api.datasets import save_blobs as save_blobs
from .api.datasets import save_bundled as save_bundled
from .api.datasets import split_files as split_files
from .api.demo import demo as demo
from .api.emulate import emulate as emulate
from .api.evaluate import evaluate as evaluate
from .api.export import export as export
from .api.flash import flash as flash
from .api.monitor import monitor as monitor
from .api.plot import plot as plot
from .api.predict import predict as predict
from .api.project import export_project as export_project
from .api.train import train as train
from .api.verify import verify as verify
from .api.verify import verify_all as verify_all
from .data.read import read_training as read_training
from .data.sets.blobs import blobs as blobs
from .data.split import stratified_split as stratified_split
from .errors import InputError as InputError
from .errors import PerceptcError as PerceptcError
from .errors import ToolError as ToolError
from .importers.sklearn import from_sklearn as from_sklearn
from .model.file import load as load
from .model.trained import Model as Model
from .trainer.detector import AnomalyDetector as AnomalyDetector
from .trainer.estimator import Perceptron as Perceptron
from .trainer.regressor import PerceptronRegressor as PerceptronRegressor

__version__: str
