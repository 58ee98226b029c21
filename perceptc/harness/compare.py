"""Holds a device's answers against the host reference's."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptc.harness.report import Cost, Mismatch, Report, Tally
from perceptc.harness.session import Answer, Session
from perceptc.harness.vectors import Batch
from perceptc.model import reference
from perceptc.model.result import Status
from perceptc.model.trained import Model


def compare(
    session: Session,
    batches: Sequence[Batch],
    report: Report,
    tick_unit: str,
    advance: Callable[[], None],
) -> None:
    """Run every row, and enter the findings in `report` as they come, in case the link fails."""
    device = session.device
    for batch in batches:
        tally = Tally(batch.kind, batch.origin)
        report.kinds.append(tally)
        whole = batch.origin == "integers"
        expected = (reference.run_int if whole else reference.run)(device, batch.rows)
        wanted = expected.scores.astype(expected.scores.dtype.newbyteorder("<"))
        ticks = []
        streamed = chain.from_iterable(map(session.stream, batch.streams))
        for row, label, scores in zip(batch.rows, expected.labels.tolist(), wanted, strict=True):
            answer = next(streamed) if batch.streams else session.run(row)
            tally.rows += 1
            report.windows += bool(batch.streams)
            ticks.append(answer.ticks)
            same_scores = label == Status.INVALID or answer.scores == scores.tobytes()
            if not (same_scores and answer.label == answer.predicted == label):
                tally.mismatches += 1
                tally.first_mismatch = tally.first_mismatch or Mismatch(
                    batch.kind,
                    tally.rows,
                    [(f.name, _spell(x)) for f, x in zip(device.model.features, row, strict=True)],
                    _results(device.model, label, scores, answer),
                )
            advance()
        if batch.typical and any(ticks):
            cost = Cost(sum(ticks) / len(ticks), max(ticks), tick_unit)
            if whole:
                report.integer_cost = cost
            else:
                report.cost = cost


def _results(
    model: Model, label: int, scores: NDArray[Any], answer: Answer
) -> list[tuple[str, str, str]]:
    def named(index: int) -> str:
        return (
            f"{index} ({model.classes[index]})" if 0 <= index < len(model.classes) else f"{index}"
        )

    results = [
        ("class from predict", named(label), named(answer.predicted)),
        ("class from scores", named(label), named(answer.label)),
    ]
    if min(label, answer.label) > Status.INVALID:
        both = zip(scores, np.frombuffer(answer.scores, scores.dtype), strict=True)
        results += [(f"score {i}", _spell(a), _spell(b)) for i, (a, b) in enumerate(both)]
    return results


def _spell(number: np.generic) -> str:
    if isinstance(number, np.floating):
        return f"{number!s} ({int(number.view(np.uint32)):#010x})"
    return str(number)
