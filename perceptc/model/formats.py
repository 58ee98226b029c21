"""The number formats that a device computes in. Cheap to import, for the command line."""

from typing import Literal, get_args

Format = Literal["int16", "int8", "float32"]
FORMATS: tuple[Format, ...] = get_args(Format)
