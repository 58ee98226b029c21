"""Classes that are the names of files, or of their folders."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from perceptc.data.infer import names
from perceptc.data.infer.values import identity, indices_in
from perceptc.data.sources import Source
from perceptc.data.spelling import key, shown, words
from perceptc.data.table import Table
from perceptc.errors import InputError, option

Naming = list[str]
"""A class for each file."""
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "holdout"}
_BOOKKEEPING = {
    *_SPLITS,
    *names.ORIGINS,
    *("day", "week", "batch", "part", "fold", "person", "s", "p", "t", "data", "log", "rec"),
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
    *("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
}
_TAKE = r"[\W_]+\d[\W\d_TZ]*$"  # The number or the time of a take, after its class.
_NUMBER = r"[\W_]*\d[\W\d_]*$"  # The same, though nothing parts it from the class.
_TIME_FIRST = r"^\d[\W\d_TZ]*[\W_]"


def file_classes(table: Table, known: Sequence[str] = ()) -> Naming:
    """Each file's class. Of several ways to name them, take one that gives `known` classes."""
    sources = [file.source for file in table.files] + table.empty
    paths = [_printable(source.path) for source in sources]
    likely, others = _namings(paths)
    if known:
        ways = [*likely, *others, [_mentioned(path, known) for path in paths]]
        naming = next((way for way in ways if -1 not in indices_in(known, way)), ways[0])
    else:
        _check_depth(sources)
        if len(likely) > 1:
            first, second = (sorted(set(way)) for way in likely[:2])
            raise InputError(
                f"The classes may be {shown(first, 4)}, or {shown(second, 4)}. List those that "
                f"you mean, as with {option('classes', first)}."
            )
        naming = (likely or others)[0]
    have = {*map(identity, naming[: len(table.files)])}
    for source, name in zip(table.empty, naming[len(table.files) :], strict=True):
        if identity(name) not in have:
            raise InputError(f"{source.name} has no rows of data, so its class would have none.")
    return naming[: len(table.files)]


def possible_classes(table: Table) -> list[Naming]:
    """Every way in which the files or their folders may name classes, best first."""
    likely, others = _namings([_printable(file.source.path) for file in table.files])
    return likely + others


def names_give_classes(table: Table) -> bool:
    """True of `idle.csv` and `busy.csv`, but not of names that differ only in a number."""
    return bool(_namings([file.source.path for file in table.files])[0])


def names_say_nothing(table: Table) -> bool:
    """True of `batch1.csv` and `batch2.csv`, but not of `speed1.csv` and `speed2.csv`."""
    found = {word for file in table.files for word in words(file.source.path.name.split(".")[0])}
    return found <= _BOOKKEEPING | names.LIKELY_ORIGINS | {"file", "set", "dataset", "sample"}


def _namings(paths: list[Path]) -> tuple[list[Naming], list[Naming]]:
    """The plausible ways to name the classes, and then all the others, best first."""
    stems = [Path(re.sub(r"(?i)\.gz$", "", path.name)).stem for path in paths]
    parents = [path.parent.name for path in paths]
    levels = range(len(_top(paths).parts), min(len(path.parent.parts) for path in paths))
    folders = [parents, *([path.parts[level] for path in paths] for level in levels)]
    bare = _without_takes(stems, paths)
    by_folder = [way for way in folders if _tells_classes(way)]
    by_name = [way for way in bare if _tells_classes(way) and _differ_in_words(way)]
    if by_name and _merely_apart(stems, parents):
        by_folder = []
    if by_folder:  # Then a file's name counts only if it is a word that recurs across folders.
        by_name = [way for way in by_name if all(re.fullmatch(r"\D+\d*", name) for name in way)]
        by_name = [way for way in by_name if _count(way, by_folder[0]) > _count(way)]
    likely: list[Naming] = []
    for way in by_folder + by_name:
        if not any(_count(way) == _count(way, other) == _count(other) for other in likely):
            likely.append(way)
    unnumbered = [re.sub(_NUMBER, "", stem) for stem in stems]
    others = [*bare, stems, *folders, unnumbered, [path.parent.parent.name for path in paths]]
    return likely, sorted(others, key=lambda way: _count(way) < 2)


def _merely_apart(stems: list[str], parents: list[str]) -> bool:
    """Whether files that are named in words just lie in a folder each: `mine/up`, `yours/down`."""
    repeated = all(key(parent) in key(stem) for stem, parent in zip(stems, parents, strict=True))
    numbered = any(map(str.isdigit, "".join(stems)))
    return len(stems) == _count(stems) == _count(parents) and not (repeated or numbered)


def _without_takes(stems: list[str], paths: list[Path]) -> list[Naming]:
    """The names without what numbers each take: `walk_2`, `walk2`, `TIME_walk`, `walk.4f97`."""
    if all(p.suffix in (".json", ".cbor") or ".ingestion-" in p.name for p in paths):
        stems = [stem.partition(".")[0] for stem in stems]
    stems = [re.sub(r"(?<=[^\W\d])\..+", "", stem) for stem in stems] if _dotted(stems) else stems

    def groups(way: Naming) -> bool:
        """Whether the numbers tell takes apart. In `Flow_2`, `Flow_3` and `Off` they do not."""
        unchanged = [name for name, stem in zip(way, stems, strict=True) if name == stem]
        timed = all(len(stem) - len(name) > 6 for name, stem in zip(way, stems, strict=True))
        numbered = not unchanged or any(way.count(name) > stems.count(name) for name in unchanged)
        return all(way) and _count(way) > 1 and numbered and (timed or _count(way) < _count(stems))

    def stripped(pattern: str) -> Naming:
        return [re.sub(pattern, "", stem) for stem in stems]

    for pattern in (f"{_TIME_FIRST}|{_TAKE}", _TAKE, r"[\W_]+\d+\W?$"):
        if groups(way := stripped(pattern)):
            return [way]
    if groups(way := stripped(_NUMBER)):
        # In `B007_0` and `B014_0`, the class may be `B` or `B007`.
        return [way] if stripped(_TAKE) == stems else [way, stripped(_TAKE)]
    return [stems]


def _dotted(stems: list[str]) -> bool:
    starts = [re.match(r"(.*?[^\W\d])\..", stem) for stem in stems]
    return all(starts) and len({start[1] for start in starts if start}) > 1


def _tells_classes(way: Naming) -> bool:
    """Whether the names differ, and are not those of splits, days or subjects."""
    dated = all(re.match(r"\d{4}\W?\d\d", name) for name in way)
    worded = any(map(words, way))
    return (
        _count(way) > 1
        and not dated
        and not (worded and all({*words(n)} <= _BOOKKEEPING for n in way))
    )


def _differ_in_words(way: Naming) -> bool:
    return len({tuple(words(name)) for name in way}) > 1


def _count(*ways: Naming) -> int:
    """How many different names, or combinations of names, there are."""
    return len({tuple(map(identity, each)) for each in set(zip(*ways, strict=True))})


def _mentioned(path: Path, known: Sequence[str]) -> str:
    """The longest known class that is a part of the file's name, such as `walk` of `ann_walk`."""
    stem = key(path.name)
    found = (
        name for name in known if re.search(rf"(?<![^\W_]){re.escape(key(name))}(?![^\W_])", stem)
    )
    return max((name for name in found if not name.isdigit()), key=len, default=path.stem)


def _check_depth(sources: list[Source]) -> None:
    """Stop at a file that lies beside the folders of the classes, and so in none."""
    top = _top([source.path for source in sources])
    loose = [source for source in sources if source.path.parent == top and source.found]
    if loose and len({source.path.parent for source in sources} - {top}) > 1:
        raise InputError(
            f"{loose[0].name} is in none of the folders beside it, so its class is unknown. "
            "Move it, or give just the folders."
        )


def _top(paths: list[Path]) -> Path:
    """The deepest folder that holds all the files."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    return Path(*(level[0] for level in takewhile(lambda level: len({*level}) == 1, levels)))


def _printable(path: Path) -> Path:
    """A name that the locale could not decode holds surrogates, which no file can."""
    return Path(str(path).encode(errors="surrogateescape").decode(errors="backslashreplace"))
