"""How people write numbers, gaps, dates and names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from perceptc.errors import InputError

BLANKS = frozenset({"", "?", "nan", "-nan", "n/a", "<na>", "#n/a", "#div/0!", "#value!", "#num!"})
"""A gap in any column, in lower case."""
_GAPS = BLANKS | {"na", "null", "none", "nil", "missing", "-", "--", "---", ".", "\N{EM DASH}"}
"""A gap among numbers. Among texts, the rest of these are values like any other."""
MOMENT = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?![\d.])|\d\d?:\d\d|\d{8}[T_]\d{4}"
    r"|\d[-. ]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+\d\d"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? +\d\d?,? \d{4}",
    re.IGNORECASE,
)
QUANTITY = re.compile(
    r"([-+\N{MINUS SIGN}]?[.,]?\d+(?:[.,]\d+|[' \xa0\u202f\u2019]\d{3})*\.?(?:[eE][-+]?\d+)?)"
    r"[ \xa0]?((?:[^\W\d]|[°*%])[^\s\d,;|]{0,7}2?)?"
)
"""A number in any style, and its unit."""
_EITHER_WAY = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}\D?")  # 1,234 is a thousand, or one and a bit.
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{others}' \u2019]\d{{3}})+)"
        rf"(?:\{mark}\d*)?(?:[eE][-+]?\d+)?|[-+]?(?i:inf|infinity)"
    )
    for mark, others in (".,", ",.")
}


@dataclass(frozen=True)
class Style:
    """How a column writes its numbers."""

    mark: str | None = None
    """The decimal mark, if the file shows it."""
    unit: str = ""

    def number(self, cell: str) -> float | None:
        """The value of a cell, or None if it is not a number in this style."""
        text = unicodedata.normalize("NFKC", cell.removesuffix(self.unit)).strip()
        text = text.replace("\N{MINUS SIGN}", "-")
        if re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", text):
            return float(int(text, 16))
        one_mark = text.count(".") + text.count(",") == 1
        mark = (_mark(text) if one_mark or not self.mark else None) or self.mark or "."
        if not _NUMBER[mark].fullmatch(text) or (not self.mark and _is_unclear(text, ",")):
            return None
        return float(re.sub(rf"[^-+\w{mark}]", "", text).replace(",", "."))


def styles(columns: Sequence[Sequence[str]], delimiter: str, decimal: str | None) -> list[Style]:
    """Learn each column's style from some of its cells, or else from the other columns."""
    found = [[QUANTITY.fullmatch(cell) for cell in cells if not is_gap(cell)] for cells in columns]
    numbers = [[match for match in matches if match] for matches in found]
    numbers = [n if 2 * len(n) >= len(f) else [] for n, f in zip(numbers, found, strict=True)]
    marks = [[mark for match in column if (mark := _mark(match[1]))] for column in numbers]
    usual = decimal or _commonest([mark for column in marks for mark in column])
    result = []
    for column, shown in zip(numbers, marks, strict=True):
        mixed = 5 * min(shown.count("."), shown.count(",")) > len(shown)
        mark = decimal or (None if mixed else _commonest(shown) or usual)
        if not mark:
            _refuse_unclear([match[1] for match in column], delimiter)
        units = [match[2] or "" for match in column]
        unit = _commonest(units) or ""
        result.append(Style(mark, unit if units.count(unit) > 0.9 * len(units) else ""))
    return result


def _commonest(items: list[str]) -> str | None:
    return max(sorted(set(items)), key=items.count, default=None)


def _mark(number: str) -> str | None:
    """The decimal mark that a number proves."""
    last = max(number.rfind("."), number.rfind(","))
    if last < 0 or _EITHER_WAY.fullmatch(number):
        return None
    mark = number[last]
    return mark if number.count(mark) == 1 else ".,".replace(mark, "")


def _is_unclear(number: str, mark: str) -> bool:
    return mark in number and bool(_EITHER_WAY.fullmatch(number))


def _refuse_unclear(numbers: list[str], delimiter: str) -> None:
    unclear = [number for number in numbers if _is_unclear(number, ",")]
    if delimiter == ";" and any(number.isdigit() for number in numbers):
        unclear += [number for number in numbers if _is_unclear(number, ".")]
    if unclear:
        raise InputError(
            f"'{unclear[0]}' may have a decimal mark or a thousands separator. "
            "Name the decimal mark with --decimal point or --decimal comma."
        )


def is_gap(cell: str) -> bool:
    return cell.lower() in _GAPS


def unit_of(cell: str) -> str | None:
    """The unit, which may be "", of a cell that looks like a number in some style."""
    if cell.startswith("0x") or cell.lower() in ("inf", "-inf"):
        return ""
    return match[2] or "" if (match := QUANTITY.fullmatch(cell)) else None


def is_number(cell: str) -> bool:
    return unit_of(cell) is not None


def usual_unit(cells: Sequence[str]) -> str | None:
    """The unit of a column that holds numbers and little else, or None for any other."""
    units = [unit_of(cell) for cell in cells if not is_gap(cell)]
    known = [unit for unit in units if unit is not None]
    return _commonest(known) if len(known) > 0.7 * len(units) else None


def unquoted(field: bytes, quote: str) -> str:
    """The text of a field, without its quotes and stray spaces."""
    text = field.decode(errors="replace").strip()
    if len(text) > 1 and text[0] == text[-1] == quote:
        text = text[1:-1].replace(quote * 2, quote).strip()
    return unicodedata.normalize("NFC", text)


def key(name: str) -> str:
    """What is left of a name or a label without its letter case, spacing and final full stop."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def words(name: str) -> list[str]:
    """The words of a column name in lower case: `timeStamp_ms` has three."""
    return re.findall(r"[^\W\d_]+|#", key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def listed(items: Sequence[object], limit: int = 10) -> str:
    """The first few items, for a message."""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + more


def quoted(text: object) -> str:
    """A user's text as a message shows it: short, and on one line."""
    return repr(str(text) if len(str(text)) <= 60 else f"{str(text)[:57]}...")
