"""The tables, in Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean

from benchmarks.bare.chips import CHIPS
from benchmarks.inference import peers
from benchmarks.inference.contest import BOARDS, from_counts, from_floats
from benchmarks.inference.floor import floor
from benchmarks.inference.measure import Figure, best, ours
from benchmarks.inference.subjects import Subject, subject
from perceptc.deploy.header import flash_budget
from perceptc.targets.target import load_target

_TITLES = [CHIPS[chip].title for chip in BOARDS]
_GOALS = {
    "breast_cancer": (4, 10, 9, 1.5),
    "digits": (2.5, 6, 5.5, 3),
    "mean": (3.3, 8.5, 7.5, 2),
    "counts": (3, 2.5, 1.6, 2.5),
}
_NO_GOALS = (None,) * len(BOARDS)
_BOARD_FILES = dict(zip(BOARDS, ("uno", "microbit", "hifive1", "stm32f4"), strict=True))


def ratios(subjects: Sequence[Subject]) -> str:
    def row(title: str, values: Iterable[float], key: str) -> list[str]:
        return [title, *map(_ratio, values, _GOALS.get(key, _NO_GOALS))]

    found = [[from_floats(each, chip).ratio for chip in BOARDS] for each in subjects]
    rows = [row(s.title, values, s.name) for s, values in zip(subjects, found, strict=True)]
    rows.append(row("**geometric mean**", map(geometric_mean, zip(*found, strict=True)), "mean"))
    whole = (from_counts(subject("digits"), chip).ratio for chip in BOARDS)
    rows.append(row("digits from integer readings", whole, "counts"))
    return _table("Times faster than the best peer", ["Model", *_TITLES], rows)


def costs(subjects: Sequence[Subject]) -> str:
    def cell(each: Subject, chip: str) -> str:
        cost = from_floats(each, chip).ours.mean
        return f"{cost:,.0f} ({cost / floor(each, CHIPS[chip].arch):.1f}x)"

    rows = ([each.title, *(cell(each, chip) for chip in BOARDS)] for each in subjects)
    return _table("Mean cost, and how many times the floor that is", ["Model", *_TITLES], rows)


def details(each: Subject, chip: str) -> str:
    """Every peer, and every form of perceptc's."""
    arch, budget = CHIPS[chip].arch, flash_budget(load_target(_BOARD_FILES[chip]), None)
    forms = [("int16", "speed"), ("int16", None), ("int16", "size"), ("int8", "speed")]
    forms += [("float32", "speed")] * (arch == "cortex-m4")
    mine = (best(each, chip, [ours(each, arch, *form, budget)]) for form in forms)
    rows = [_cells(figure) for figure in (*from_floats(each, chip).peers, *mine) if figure]
    if all(feature.whole for feature in each.model.features):
        contest = from_counts(each, chip)
        rows += [_cells(figure, "from integers: ") for figure in (*contest.peers, contest.ours)]
    head = ["Code", f"Mean {CHIPS[chip].unit}", "Worst", "Flash", "RAM", "Stack", "Agrees"]
    return _table(f"{each.title} on {CHIPS[chip].title}", head, rows)


def small() -> str:
    """`--optimize size`, and the float loop, each at its smallest."""
    cancer, rows = subject("breast_cancer"), []
    for chip, goals in zip(BOARDS, ((1, 1), (5, 5), (5, 5), (None, None)), strict=True):
        arch = CHIPS[chip].arch
        sides = peers.float_loop(cancer, arch), [ours(cancer, arch, optimize="size")]
        loop, mine = (best(cancer, chip, codes, lambda figure: figure.flash) for codes in sides)
        gains = map(_ratio, (loop.flash / mine.flash, loop.mean / mine.mean), goals)
        rows.append([CHIPS[chip].title, _brief(loop), _brief(mine), *gains])
    head = ["Chip", "Float loop: cost / flash", "perceptc", "Smaller", "Faster"]
    return _table(f"{cancer.title} with `--optimize size`", head, rows)


def default_header() -> str:
    cancer, rows = subject("breast_cancer"), []
    loop = best(cancer, "cortex-m0", peers.float_loop(cancer, "cortex-m0"))
    board = load_target("microbit")
    for name, arch, budget in (
        ("`export`", "portable", None),
        ("`export --target microbit`", board.arch, flash_budget(board, None)),
    ):
        mine = best(cancer, "cortex-m0", [ours(cancer, arch, optimize=None, max_flash=budget)])
        rows.append([name, _brief(loop), _brief(mine), _ratio(loop.mean / mine.mean, 6)])
    head = ["Command", "Float loop: cost / flash", "perceptc", "Faster"]
    return _table(f"The default header of {cancer.title} on Cortex-M0", head, rows)


def raspberry_pi() -> str:
    digits, rows = subject("digits"), []
    for chip in ("aarch64", "armv7", "armv6"):
        arch = CHIPS[chip].arch
        sides = peers.float_loop(digits, arch), [ours(digits, arch)]
        loop, mine = (best(digits, chip, codes, levels=["-O3"]) for codes in sides)
        gain = _ratio(loop.mean / mine.mean, 2 if arch == "neon" else None)
        rows.append([CHIPS[chip].title, _brief(loop), _brief(mine), gain])
    head = ["Board", "Float loop: cost / flash", "perceptc", "Faster"]
    return _table(f"{digits.title} at -O3", head, rows)


def network() -> str:
    """emlearn keeps its weights in RAM on AVR, which takes a larger chip than the Uno's."""
    each, rows = subject("pendigits", hidden=32), []
    for chip, goal in (("atmega2560", 5), ("cortex-m0", 10), ("rv32", None), ("cortex-m4", 2.5)):
        sides = peers.with_emlearn(each), ours(each, CHIPS[chip].arch)
        peer, mine = (best(each, chip, [code]) for code in sides)
        gain = _ratio(peer.mean / mine.mean, goal)
        rows.append([CHIPS[chip].title, _brief(peer), _brief(mine), gain])
    head = ["Chip", "emlearn: cost / flash", "perceptc", "Faster"]
    return _table(f"A hidden layer: {each.title}", head, rows)


def _ratio(value: float, goal: float | None) -> str:
    if goal is None:
        return f"{value:.1f}x"
    return f"{value:.1f}x ({'goal' if value >= goal else '**short** of'} {goal}x)"


def _brief(figure: Figure) -> str:
    return f"{figure.mean:,.0f} / {figure.flash:,}"


def _cells(figure: Figure, prefix: str = "") -> Iterator[str]:
    yield prefix + figure.name
    for number in (figure.mean, figure.worst, figure.flash, figure.ram, figure.stack):
        yield "" if number is None else f"{number:,.0f}"
    yield "" if figure.agreement is None else f"{figure.agreement:.0%}"


def _table(title: str, head: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = (head, ["---", *["--:"] * (len(head) - 1)], *rows)
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
