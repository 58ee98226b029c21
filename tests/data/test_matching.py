"""Reading a file for a model that exists."""

import numpy as np
import pytest

from perceptc.data.read import read_for, read_training
from perceptc.errors import InputError
from tests.support.tables import wanted


def pick(lines, order):
    """Rearrange columns. `n` is a row counter."""
    rows = [dict(enumerate(line.split(",")), n=str(n or "n")) for n, line in enumerate(lines)]
    return [",".join(row[column] for column in order) for row in rows]


@pytest.mark.parametrize("rows", [1, 2, 60])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 1, 2), (3, 2, 0, 1), (2, "n", 1, 0)])
def test_columns_match_by_name(file, read, lines, order, rows):
    clean, (header, *body) = read(lines), pick(lines, order)
    data = read_for(wanted(clean), file([header.upper(), *body[:rows]]), labelled=3 in order)
    np.testing.assert_array_equal(data.X, clean.X[:rows])
    assert 3 not in order or (data.y == clean.y[:rows]).all()


@pytest.mark.parametrize("rows", [1, 60])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 1, 2), (3, 0, 1, 2)])
@pytest.mark.parametrize("headers", [(True, False), (False, False), (False, True)])
def test_without_names_columns_match_by_position(file, read, lines, order, rows, headers):
    clean = read(lines[not headers[0] :])
    path = file(pick(lines, order)[not headers[1] : rows + 1])
    data = read_for(wanted(clean), path, labelled=3 in order)
    np.testing.assert_array_equal(data.X, clean.X[:rows])
    assert 3 not in order or (data.y == clean.y[:rows]).all()


@pytest.mark.parametrize("order", [("n", 0, 1, 2, 3), ("n", 0, 1, 2), (0, 1, 2, 3), (0, 1, 2)])
def test_columns_that_training_left_out_may_be_there_or_not(file, read, lines, order):
    clean = read(pick(lines, ("n", 0, 1, 2, 3))[1:])
    data = read_for(wanted(clean), file(pick(lines, order)[1:]))
    np.testing.assert_array_equal(data.X, clean.X)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ax,az,light\n1,2,3\n", "lacks the model's column 'ay'"),
        ("ax,ay,light\n20,5,3,400\n", "3 names.*4 fields"),
        ("1,2\n", "takes 3 columns"),
        ("1.5,2.5,3.5,4.5\n", "takes 3 columns"),
        ("ax,ay,light\n1,two,3\n", "'two'"),
        ("ax,ay,light\n", "no rows"),
    ],
)
def test_wrong_columns_are_refused(file, read, lines, content, message):
    with pytest.raises(InputError, match=message):
        read_for(wanted(read(lines)), file(content))


def test_names_that_differ_only_in_case_stay_apart(file, read):
    model = wanted(read("t,T,label\n1,2,x\n3,4,y\n"))
    assert read_for(model, file("T,t\n5,6\n")).X.tolist() == [[6, 5]]


def test_names_match_with_other_spacing(file, read):
    model = wanted(read("air_temp,a-b,a b,label\n1,2,3,x\n3,4,5,y\n"))
    assert read_for(model, file("A B,Air Temp,A-B\n5,6,7\n")).X.tolist() == [[6, 7, 5]]


def test_every_row_is_kept_for_prediction(file, read, lines):
    path = file("ax,ay,light,state\n1,2,3,\n?,inf,3,new\n?,?,?,walk\n", "new.csv")
    expected = [[1, 2, 3], [np.nan, np.inf, 3], [np.nan] * 3]
    np.testing.assert_array_equal(read_for(wanted(read(lines)), path).X, expected)


@pytest.mark.parametrize("at", [2, 30, 61])
@pytest.mark.parametrize("bad", ["1,oops,3,walk", "1,2", "1,2,3,4,walk", "x,x,x,walk", "nan,nan"])
def test_a_damaged_row_can_keep_its_place(file, read, lines, bad, at):
    clean = read(lines)
    path = file([*lines[:at], "Brownout detected", bad, *lines[at:]], "new.csv")
    assert len(read_for(wanted(clean), path).X) == 60
    data = read_for(wanted(clean), [path, file(path.read_bytes(), "copy.csv")], aligned=True)
    np.testing.assert_array_equal(data.X, np.tile(np.insert(clean.X, at - 1, np.inf, 0), (2, 1)))
    assert any(f"line {at + 2} (" in note for note in data.notes)


@pytest.mark.parametrize(
    ("above", "row"),
    [
        (["ax,ay,light", "ERR,ovf,ERR"], "1,2,3"),
        (["2,3"], "1,2,3"),
        (["ax:1,ay:2"], "ax:1,ay:2,light:3"),
    ],
)
def test_a_damaged_first_row_keeps_its_place(file, read, lines, above, row):
    data = read_for(wanted(read(lines)), file(above + [row] * 9), aligned=True)
    assert data.X.tolist() == [[np.inf] * 3] + [[1, 2, 3]] * 9


def test_a_last_column_that_training_left_out_may_be_there(file, read, lines):
    rows = [f"{line},{n % 7}.5" for n, line in enumerate(lines[1:])]
    clean = read(rows, label=4, drop=[5])
    np.testing.assert_array_equal(read_for(wanted(clean), file(rows), True).X, clean.X)


def test_labels_are_matched_to_the_models_classes(file, read, lines):
    model = wanted(read(lines))
    assert read_for(model, file("ax,ay,light,state\n1,2,3,WALK\n"), True).y.tolist() == [2]
    assert read_for(model, file("ax,ay,light\n1,2,3\n", "run_3.csv"), True).y.tolist() == [1]
    with pytest.raises(InputError, match="no class 'hop'"):
        read_for(model, file("ax,ay,light,state\n1,2,3,hop\n"), True)
    with pytest.raises(InputError, match="no label column"):
        read_for(model, file("ax,ay,light\n1,2,3\n"), True)


def test_a_text_that_training_never_saw_is_a_missing_value(file, read):
    model = wanted(read(["fan,label", *["on,a", "off,b"] * 3]))
    data = read_for(model, file(["fan", "ON", "off", "turbo"]))
    np.testing.assert_array_equal(data.X, [[1], [0], [np.nan]])
    assert "'turbo'" in data.notes[0]


def test_a_libsvm_file_need_not_reach_the_last_feature(file, read):
    model = wanted(read("1 1:1 3:2\n-1 2:5\n"))
    assert read_for(model, file("1 2:4\n")).X.tolist() == [[0, 4, 0]]


def test_the_group_column_is_the_models(file):
    path = file(["who,x,label", "p,0.5,a", "p,0.1,a", "q,0.7,a", "q,0.2,b"])
    data = read_for(wanted(read_training(path, group="who")), path)
    assert (data.groups.tolist(), data.starts.tolist()) == ([0, 0, 1, 1], [0, 2, 3])
