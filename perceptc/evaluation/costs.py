"""What each device format costs: in flash, in time, and in answers that change."""

from dataclasses import replace

from perceptc.codegen.header import Header
from perceptc.data.dataset import Dataset
from perceptc.deploy.fit import require_fit
from perceptc.deploy.header import flash_budget, header_for
from perceptc.deploy.settings import Settings
from perceptc.errors import InputError
from perceptc.evaluation.metrics import Footprint, FormatCost
from perceptc.evaluation.scoring import answer, measure
from perceptc.evaluation.splitting import sample, take
from perceptc.model.formats import FORMATS
from perceptc.model.quantise import quantise
from perceptc.model.trained import Model
from perceptc.targets.fit import DoesNotFit
from perceptc.targets.target import Target

FORMAT_ROWS = 25_000
"""The formats are compared on a sample of this size."""


def compare_formats(
    model: Model, dataset: Dataset, settings: Settings
) -> tuple[tuple[FormatCost, ...], list[str]]:
    """Measure each format that can hold the model, and say which cannot."""
    some = take(dataset, sample(dataset, FORMAT_ROWS))
    trained = answer(model, some, None)
    costs, notes = [], []
    for format in FORMATS if model.layers else FORMATS[:1]:  # A gate has only its int16 form.
        try:
            header = header_for(
                quantise(model, format, force=True), replace(settings, format=format)
            )
            result = answer(model, some, format)
            figure = measure(model, some, result).headline()
        except InputError as error:
            notes.append(f"{format} is left out. {error}")
            continue
        agreement = model.head.agreement(trained, result).overall
        size = _footprint(header, settings.board)
        costs.append(FormatCost(format, len(some.X), agreement, size, **figure))
    return tuple(costs), notes


def within_budget(settings: Settings, model: Model) -> tuple[Footprint, bool]:
    """What a model takes, and whether `export` would write it within the flash budget."""
    device, board = quantise(model, settings.format, force=True), settings.board
    header = header_for(device, settings)
    try:
        header = require_fit(header, device, board, settings.max_flash)
    except DoesNotFit:
        return _footprint(header, board), False
    budget = settings.max_flash or flash_budget(board, None)
    return _footprint(header, board), budget is None or header.flash <= budget


def _footprint(header: Header, board: Target | None) -> Footprint:
    """The time of portable C depends on the chip and the compiler, so it has no estimate."""
    arch = board.arch if board else "portable"
    cost = None if arch == "portable" else header.cost
    return Footprint(header.flash, cost, "cycles" if arch == "avr" else "instructions")
