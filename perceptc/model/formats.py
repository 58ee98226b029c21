"""The number formats of a device. Cheap to import, for the command line."""

from typing import Literal, get_args

Format = Literal["int16", "int8", "float32"]
FORMATS: tuple[Format, ...] = get_args(Format)
LEAST_AGREEMENT = 0.97
"""Overall and in every class, or else a format is refused."""
