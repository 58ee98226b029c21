"""From data files to a model, with a measure of how well it does on rows that it has not seen."""

from dataclasses import dataclass, replace
from typing import Any

from perceptc.api.evaluate import Evaluation, measure
from perceptc.api.fitting import Progress, fit, split
from perceptc.api.outputs import keep_inputs
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_training
from perceptc.files import StrPath
from perceptc.model.trained import Model
from perceptc.trainer.estimator import Perceptron


@dataclass(frozen=True, eq=False)
class Trained:
    """A model fitted on every row of `dataset`, and what was learnt on the way."""

    model: Model
    dataset: Dataset
    holdout: Evaluation | None
    """How a model with the same settings did on rows that were kept from it."""


def train(
    data: Sources | Dataset,
    output: StrPath | None = None,
    *,
    holdout: float = 0.25,
    progress: Progress = None,
    **options: Any,
) -> Trained:
    """Train on files or a bundled set, and save the model to `output` if it is given.

    First a model is fitted without the share `holdout` of each class, and measured on that share.
    `options` are the parameters of `Perceptron` and those of the reader, such as `label`.
    """
    keep_inputs(output, data)
    settings, reading = sort_options(options)
    dataset = data if isinstance(data, Dataset) else read_training(data, **reading)
    evaluation = None
    if holdout:
        kept, held = split(dataset, holdout, settings.get("random_state") or 0)
        if len(held.X):
            evaluation = measure(fit(kept, settings, progress), held)
    model = fit(dataset, settings, progress)
    if evaluation:
        model = replace(model, training=replace(model.training, accuracy=evaluation.accuracy))
    if output is not None:
        model.save(output)
    return Trained(model, dataset, evaluation)


def sort_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the options that are the estimator's, and the rest, which are the reader's."""
    names = Perceptron().get_params()
    settings = {name: value for name, value in options.items() if name in names}
    return settings, {name: value for name, value in options.items() if name not in names}
