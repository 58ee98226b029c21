"""Holding a header against its model."""

from perceptc.api.models import ModelLike, as_model
from perceptc.deploy.check import Check, check_header
from perceptc.files import StrPath


def check(model: ModelLike, header: StrPath) -> Check:
    """Whether exporting `model` again, with the options in the header's banner, gives that file.

    The result is true if so. Its `message` says what differs. Line ends do not count.
    """
    return check_header(as_model(model), header)
