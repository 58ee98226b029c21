"""What a user may say about a file, where the reader cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass

from perceptc.errors import InputError

ColumnRef = str | int
"""A column's name, or its position counted from 1."""

_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


@dataclass
class Options:
    """The keywords of `read_training` and `read_for`. Each is also a command-line option."""

    label: ColumnRef | None = None
    drop: Sequence[ColumnRef] = ()
    keep: Sequence[ColumnRef] = ()
    """Features, though they look like clocks or identifiers."""
    group: ColumnRef | None = None
    weight: ColumnRef | None = None
    file_labels: bool = False
    """Each file is one class, whatever its last column holds."""
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        self.drop, self.keep = (
            [refs] if isinstance(refs, str | int) else refs for refs in (self.drop, self.keep)
        )
        self.delimiter, self.decimal = (
            text and _WORDS.get(text, text) for text in (self.delimiter, self.decimal)
        )
        if self.delimiter is not None and self.delimiter not in list(",;\t |:/!&*^~@$"):
            raise InputError("--delimiter takes tab, space or one mark such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise InputError("--decimal takes point or comma.")
        if self.file_labels and self.label is not None:
            raise InputError("Give --label or --file-labels, not both.")
        try:
            b"text".decode(self.encoding or "ascii", "replace")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"There is no encoding {self.encoding!r}. Try cp1252.") from error
