"""The tables, in Markdown. Each takes some models and some chips."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from statistics import geometric_mean

from benchmarks.bare.chips import CHIPS
from benchmarks.bare.cycles import MODELS
from benchmarks.inference import peers
from benchmarks.inference.contest import Contest
from benchmarks.inference.measure import Figure, Metric, best, figures, ratio
from benchmarks.inference.subjects import Subject
from perceptc.model.formats import FORMATS

contest = cache(Contest)
Side = Callable[[Contest], list[Figure]]


def default(subjects: Sequence[Subject], chips: Sequence[str]) -> str:
    return _ratios("With no option", subjects, chips, lambda each: each.default)


def speed(subjects: Sequence[Subject], chips: Sequence[str]) -> str:
    return _ratios("With `--optimize speed`", subjects, chips, lambda each: each.fastest)


def integers(subjects: Sequence[Subject], chips: Sequence[str]) -> str:
    counted = [subject for subject in subjects if subject.whole]
    return _ratios("From integers", counted, chips, lambda each: each.default, whole=True)


def size(subjects: Sequence[Subject], chips: Sequence[str]) -> str:
    """Each side at its smallest."""

    def cell(each: Contest) -> str:
        peer, mine = best(each.rivals, "flash"), best(each.smallest, "flash")
        if not (peer and mine):
            return ""
        format = mine.name.split()[1].rstrip(",")
        gains = f"{peer.flash / mine.flash:.2f}x, {peer.cost / mine.cost:.2f}x"
        return f"{gains}; {mine.flash:,} B in {format}"

    rows = ([s.title, *(cell(contest(s, chip)) for chip in chips)] for s in subjects)
    title = "With `--optimize size`: times smaller than the smallest peer, and times faster than it"
    return _table(title, ["Model", *(CHIPS[chip].title for chip in chips)], rows)


def detail(subjects: Sequence[Subject], chips: Sequence[str]) -> str:
    """The fastest build of every peer, and of every form of perceptc's."""
    return "\n".join(_detail(contest(subject, chip)) for subject in subjects for chip in chips)


TABLES = {table.__name__: table for table in (default, speed, size, integers, detail)}


def _ratios(
    title: str, subjects: Sequence[Subject], chips: Sequence[str], side: Side, whole: bool = False
) -> str:
    """Times faster than the best peer, then in modelled cycles, then perceptc's cost and flash."""

    def gains(each: Contest) -> list[float | None]:
        metrics: list[Metric] = ["cost", "cycles"] if each.chip in MODELS else ["cost"]
        return [ratio(each.rivals, side(each), metric) for metric in metrics]

    def cell(each: Contest) -> str:
        mine = best(side(each))
        return (
            f"{_gains(gains(each))}; {mine.cost:,.0f} / {mine.flash:,} B" if mine else "too large"
        )

    def mean(column: Sequence[Contest]) -> str:
        found = zip(*map(gains, column), strict=True)
        return _gains(geometric_mean(known) for each in found if (known := [*filter(None, each)]))

    grid = [
        [contest(s, chip, True) if whole else contest(s, chip) for chip in chips] for s in subjects
    ]
    rows = [[row[0].subject.title, *map(cell, row)] for row in grid]
    rows.append(["**geometric mean**", *map(mean, zip(*grid, strict=True))])
    title += ": times faster than the best peer (in modelled cycles); cost / flash"
    return _table(title, ["Model", *(CHIPS[chip].title for chip in chips)], rows)


def _gains(values: Iterable[float | None]) -> str:
    cost, *cycles = [*filter(None, values)] or [None]
    if cost is None:
        return "no peer fits"
    return f"{cost:.2f}x" + "".join(f" ({each:.2f}x)" for each in cycles)


def _detail(each: Contest) -> str:
    subject, chip = each.subject, each.chip
    theirs = [*each.peers, *figures(subject, chip, peers.generators(subject))]
    by_peer = groupby(theirs, lambda figure: figure.name.partition(",")[0])
    rows = [_cells(best(builds)) for _, builds in by_peer]
    for format in FORMATS if chip == "cortex-m4" else FORMATS[:2]:
        for optimize in ("speed", None, "size"):
            if mine := best(each.form(format, optimize), "flash" if optimize == "size" else "cost"):
                rows.append(_cells(mine, f", {optimize or 'default'}"))
    head = [
        "Code",
        f"Mean {CHIPS[chip].unit}",
        "Worst",
        "Cycles",
        "Flash",
        "RAM",
        "Stack",
        "Agrees",
    ]
    return _table(f"{subject.title} on {CHIPS[chip].title}", head, rows)


def _cells(figure: Figure, suffix: str = "") -> list[str]:
    numbers = figure.cost, figure.worst, figure.cycles, figure.flash, figure.ram, figure.stack
    cells = ("" if number is None else f"{number:,.0f}" for number in numbers)
    return [figure.name + suffix, *cells, f"{figure.agreement:.0%}"]


def _table(title: str, head: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = (head, ["---", *["--:"] * (len(head) - 1)], *rows)
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
