"""Opens a model file of any released version."""

import msgspec

from perceptc.files import StrPath
from perceptc.model import document
from perceptc.model.trained import Model


def load(path: StrPath) -> Model:
    """Read a model file, and check that it is whole."""
    fields = document.read(path)
    try:
        if fields["version"] == 1:
            from perceptc.model.version1 import migrate  # It brings in the quantiser.

            return migrate(fields)
        model = document.convert(fields, Model)
        intact = fields.get("checksum") == document.checksum(fields)
    except (msgspec.ValidationError, ValueError, OverflowError, RecursionError) as error:
        raise document.damaged(path, str(error).rstrip(".")) from error
    if fault := model.fault():
        raise document.damaged(path, fault)
    if not intact:
        edited = "it was changed after it was saved, in more than its names, units and labels"
        raise document.damaged(path, edited)
    return model
