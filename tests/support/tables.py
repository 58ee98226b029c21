"""Small tables for the reader's tests."""

from perceptc.data.infer.matching import Wanted


def csv_text(**columns):
    """A header and rows. Nothing is quoted."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def wanted(data, **more):
    """What a model that was trained on a data set would ask of a file."""
    columns = data.names, data.categories, data.classes, data.label_column, data.named
    return Wanted(*columns, data.group_column, data.units, **more)
