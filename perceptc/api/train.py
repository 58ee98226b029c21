"""From data files to a model, with a measure of how well it does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from perceptc.api.glitches import without_glitches
from perceptc.data.dataset import Dataset
from perceptc.data.read import Sources, read_training
from perceptc.errors import InputError
from perceptc.evaluation.fitting import Progress, fit
from perceptc.evaluation.metrics import Evaluation, measure
from perceptc.evaluation.splitting import hold_out, sample
from perceptc.features.windows import windowed
from perceptc.files import Mark, StrPath, check_output
from perceptc.model.formats import Format
from perceptc.model.trained import Model
from perceptc.trainer.estimator import Perceptron

if TYPE_CHECKING:
    from perceptc.evaluation.tune import Tuning
    from perceptc.targets.target import Target

REPORT_ROWS = 100_000
"""Held-out accuracy is measured within a sample of this size. The model gets every row."""
_NEAR_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class Trained:
    """A model fitted on every row of `dataset`, and what was learnt on the way."""

    model: Model
    dataset: Dataset
    """What was read or, with a window, a row of features for each window."""
    holdout: Evaluation | None
    """How a model with the same settings did on rows that were kept from it, and from tuning."""
    tuning: "Tuning | None"
    notes: tuple[str, ...]


def train(
    data: Sources | Dataset,
    output: StrPath | None = None,
    *,
    holdout: float = 0.25,
    window: int | None = None,
    hop: int | None = None,
    features: str | Sequence[str] | None = None,
    tune: bool = False,
    format: Format | None = None,
    target: "Target | StrPath | None" = None,
    max_flash: int | None = None,
    force: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Trained:
    """Train on files or a bundled set, and save the model to `output` if it is given.

    A second model is fitted without the share `holdout` of each class, and measured on that share.
    `options` are the parameters of `Perceptron` and those of the reader, such as `label`.

    With `window`, the rows are a stream, and the model classifies that many at a time, every `hop`
    samples, by the `features` of each channel. Whole recordings are then held out.

    `tune` searches the parameters that `options` leaves open. It considers only models that fit
    `max_flash` bytes in `format`, or a quarter of the flash of `target`.
    """
    if not tune and (format, target, max_flash) != (None, None, None):
        raise InputError("--format, --target and --max-flash steer --tune. Add it, or omit them.")
    if window is None and (hop, features) != (None, None):
        raise InputError("--hop and --features describe a --window. Add it, or omit them.")
    check_output(output, Mark.MODEL, data, target, options.get("labels"), force=force)
    settings, reading = sort_options(options)
    if isinstance(data, Dataset) and reading:
        raise InputError(f"{', '.join(reading)} cannot apply to data that has already been read.")
    dataset = data if isinstance(data, Dataset) else read_training(data, **reading)
    seed = settings.get("random_state") or 0
    if window is None:
        dataset, notes = without_glitches(dataset)
    else:
        read, dataset = dataset, windowed(dataset, window, hop, features, holdout, seed)
        notes = list(dataset.notes[len(read.notes) :])
    searching, fitting, testing = _stages(progress, 10 * tune, 2, bool(holdout))

    some = sample(dataset, REPORT_ROWS, seed) if holdout else dataset
    split = hold_out(some, holdout, seed) if holdout else None

    def finish(chosen: dict[str, Any]) -> Model:
        return fit(dataset, settings | chosen, fitting)

    if tune:
        from perceptc.evaluation.tune import tune as search  # It brings in the code generator.

        rows = split[0] if split else dataset
        budget = (format or "int16", target, max_flash)
        tuning, model = search(rows, settings, finish, *budget, searching)
        settings |= tuning.best.settings
    else:
        tuning, model = None, finish({})
    evaluation = measure(fit(split[0], settings, testing), split[1]) if split else None
    if evaluation:
        model = replace(model, training=replace(model.training, accuracy=evaluation.accuracy))
    if output is not None:
        model.save(output)

    if holdout and not split:
        notes.append("Accuracy was not measured: there are too few rows or groups to hold out.")
    elif some is not dataset:
        notes.append(f"Accuracy was measured within a sample of {len(some.X):,} rows.")
    if evaluation and evaluation.balanced_accuracy < 1 / len(model.classes) + _NEAR_CHANCE:
        ideas = ["--hidden 32"] * (not settings.get("hidden"))
        ideas += ["--class-weight balanced for a rare class"] * (not settings.get("class_weight"))
        ideas += ["--window if the rows are a stream"] * (not window)
        notes.append(
            f"The model is hardly better than guessing. Try {', or '.join(ideas) or 'more data'}."
        )
    return Trained(model, dataset, evaluation, tuning, tuple(notes))


def sort_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the options that are the estimator's, and the rest, which are the reader's."""
    names = Perceptron().get_params()
    settings = {name: value for name, value in options.items() if name in names}
    return settings, {name: value for name, value in options.items() if name not in names}


def _stages(progress: Progress, *sizes: int) -> list[Progress]:
    """Divide one progress callback among stages that follow each other."""

    def stage(before: int, size: int) -> Progress:
        return progress and (
            lambda done, total: progress(
                100 * before + 100 * size * done // total, 100 * sum(sizes)
            )
        )

    return [stage(sum(sizes[:index]), size) for index, size in enumerate(sizes)]
