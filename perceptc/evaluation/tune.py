"""Cross-validated search for the estimator's settings, on all cores."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from itertools import product
from threading import Event
from typing import Any

import numpy as np

from perceptc.api.export import flash_budget, footprint, header_for
from perceptc.data.dataset import Dataset
from perceptc.errors import InputError
from perceptc.evaluation.fitting import Progress, fit_estimator, model_of
from perceptc.evaluation.metrics import Footprint, tally
from perceptc.evaluation.splitting import Split, folds, sample
from perceptc.files import StrPath
from perceptc.model.formats import Format
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model
from perceptc.targets.target import Target, load_target

FOLDS = 5
MOST_ROWS = 20_000
# Every combination within a family is tried. None leaves a parameter at its default.
_FAMILIES: list[dict[str, list[Any]]] = [
    {"margin": [None, 0.1, 0.5, 8.0, 32.0]},
    {"margin": [None, 0.1, 0.5, 8.0, 32.0], "epochs": [100], "early_stopping": [False]},
    {"rule": ["perceptron", "pocket"], "margin": [None, 2.0], "epochs": [None, 100]},
    {"rule": ["delta"], "learning_rate": [None, 1e-4, 1e-3], "epochs": [None, 100]},
    {"hidden": [4, 8, 16, 32, 64, 128]},
    {"hidden": [32], "learning_rate": [0.003, 0.03]},
]


@dataclass(frozen=True)
class Candidate:
    """Settings that were tried."""

    settings: dict[str, Any]
    """Those that the search chose, without those that the caller fixed."""
    hidden: int
    footprint: Footprint
    accuracy: float | None = None
    """Cross-validated. None if the model is over the flash budget."""


@dataclass(frozen=True)
class Tuning:
    """The outcome of a search."""

    best: Candidate
    candidates: tuple[Candidate, ...]
    rows: int
    folds: int
    balanced: bool
    """Whether the accuracies are balanced ones, as they are when classes are weighted."""


def tune(
    dataset: Dataset,
    fixed: Mapping[str, Any],
    finish: Callable[[dict[str, Any]], Model],
    format: Format,
    target: Target | StrPath | None,
    max_flash: int | None,
    progress: Progress,
) -> tuple[Tuning, Model]:
    """Search the settings that are not `fixed`, and `finish` the best that fit the budget."""
    seed = fixed.get("random_state") or 0
    splits = folds(sample(dataset, MOST_ROWS, seed), FOLDS, seed)
    if len(splits) < 2:
        raise InputError("There are too few rows or groups to cross-validate. Leave out --tune.")
    board = None if target is None else load_target(target)
    trial = _Trial(splits, fixed, format, board, flash_budget(board, max_flash))
    with ThreadPoolExecutor(os.cpu_count()) as threads:  # The training loops release the GIL.
        # The slowest come last in the grid. Starting them first keeps every core busy to the end.
        futures = [threads.submit(trial.run, each) for each in reversed(_grid(fixed))]
        try:
            for done, _ in enumerate(as_completed(futures), 1):
                if progress:
                    progress(done, len(futures))
        finally:
            trial.stop.set()
    # Settings that diverge, or that clash with the fixed ones, are no candidates.
    usable = [f for f in reversed(futures) if not isinstance(f.exception(), InputError)]
    candidates = [future.result() for future in usable or futures[-1:]]
    rows = sum(len(test.X) for _, test in splits)
    while True:  # With more rows a model can keep more hidden units, and outgrow the budget.
        best = _choose(candidates, rows)
        model = finish(best.settings)
        size, fits = trial.measure(model)
        final = replace(best, footprint=size, accuracy=best.accuracy if fits else None)
        candidates[candidates.index(best)] = final
        if fits:
            return Tuning(final, tuple(candidates), rows, len(splits), trial.balanced), model


def _grid(fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What to try, starting with the defaults, which thus win a tie."""
    grid: list[dict[str, Any]] = []
    for family in _FAMILIES:
        if fixed.get("rule") not in (None, *family.get("rule", ["averaged"])):
            continue
        if fixed.get("hidden") is not None and bool(fixed["hidden"]) != ("hidden" in family):
            continue
        for values in product(*family.values()):
            pairs = zip(family, values, strict=True)
            free = {k: v for k, v in pairs if v is not None and fixed.get(k) is None}
            if free not in grid:
                grid.append(free)
    return grid or [{}]  # What was fixed clashes, and the estimator will say how.


class _Trial:
    """Cross-validates settings. Any number of threads may do so at once."""

    def __init__(
        self,
        splits: list[Split],
        fixed: Mapping[str, Any],
        format: Format,
        target: Target | None,
        budget: int | None,
    ) -> None:
        self.splits, self.fixed, self.target, self.budget = splits, fixed, target, budget
        self.format = format
        self.balanced = fixed.get("class_weight") is not None
        self.stop = Event()

    def run(self, settings: dict[str, Any]) -> Candidate:
        everything = {**self.fixed, **settings}
        fits = (fit_estimator(train, everything, self._carry_on) for train, _ in self.splits)
        self._carry_on()
        first = next(fits)
        size, small_enough = self.measure(model_of(first, self.splits[0][0], everything))
        candidate = Candidate(settings, first.hidden, size)
        if not small_enough:
            return candidate
        tests = zip([first, *fits], self.splits, strict=True)
        tallies = [tally(test, each.predict(test.X)) for each, (_, test) in tests]
        total = replace(
            tallies[0],
            confusion=np.sum([each.confusion for each in tallies], axis=0),
            support=np.sum([each.support for each in tallies], axis=0),
        )
        return replace(
            candidate, accuracy=total.balanced_accuracy if self.balanced else total.accuracy
        )

    def measure(self, model: Model) -> tuple[Footprint, bool]:
        """What a model takes on the chip, and whether that is within the budget."""
        device = quantise(model, self.format, force=True)
        header = header_for(device, self.target, max_flash=self.budget)
        return footprint(header, self.target), self.budget is None or header.flash <= self.budget

    def _carry_on(self, *_: int) -> None:
        if self.stop.is_set():
            raise CancelledError


def _choose(candidates: list[Candidate], rows: int) -> Candidate:
    """The most accurate of the smallest size that is within a standard error of the very best."""
    scored = [(each.accuracy, each) for each in candidates if each.accuracy is not None]
    if not scored:
        least = min(each.footprint.flash for each in candidates)
        raise InputError(
            f"No model fits the flash budget: the smallest takes about {least:,} bytes. "
            "Raise --max-flash, try --format int8, or --drop some columns."
        )
    top = max(accuracy for accuracy, _ in scored)
    close = [pair for pair in scored if pair[0] >= top - (top * (1 - top) / rows) ** 0.5]
    return min(close, key=lambda pair: (pair[1].hidden, -pair[0]))[1]
