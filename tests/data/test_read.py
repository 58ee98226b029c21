import csv
import os
import sys

import pytest

from perceptc.data.read import read_training
from perceptc.errors import InputError

AWKWARD = ["HIGH", "int", "a*/b", "50%", '"q"', "übel", "a-b", "a b"]


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [("iris", (150, 4), 3), ("breast_cancer", (569, 30), 2), ("digits", (1797, 64), 10)],
)
def test_bundled_sets(name, shape, classes):
    data = read_training(name)
    assert (data.X.shape, len(data.classes), data.bundled, data.notes) == (shape, classes, name, ())


def test_awkward_names_and_labels_come_back_unchanged(tmp_path):
    path = tmp_path / "data.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[*(row * k % 7 / 2 for k in range(1, 9)), AWKWARD[row % 8]] for row in range(24)]
        csv.writer(file).writerows([[*AWKWARD, "kind"], *rows])
    data = read_training(path)
    assert list(data.names) == AWKWARD
    assert [data.classes[index] for index in data.y] == AWKWARD * 3


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_name_that_is_not_utf8_gives_a_class_that_is(file):
    paths = [file("a,b\n1.5,2.5\n3.5,0.5\n", os.fsdecode(n)) for n in (b"t\xfcr.csv", b"zu.csv")]
    assert read_training(paths).classes == (r"t\xfcr", "zu")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_training(tmp_path / "absent.csv")
