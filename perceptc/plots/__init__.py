"""Pictures of a model, drawn with matplotlib. This module is cheap to import."""

from typing import Literal, get_args

PictureKind = Literal[
    "loss", "boundary", "updates", "confusion", "confidence", "estimates", "novelty", "weights"
]
KINDS: tuple[PictureKind, ...] = get_args(PictureKind)
