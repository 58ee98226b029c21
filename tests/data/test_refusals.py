"""Damage is reported by line, and what cannot be read safely is refused in words."""

import gzip
import random

import pytest

from perceptc.data.read import read_training
from perceptc.errors import InputError


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("0.5,1.5,walk", "without 4 fields: line 11 (it has 3)"),
        ("0.5,1.5,300,400,walk", "without 4 fields: line 11 (it has 5)"),
        ("0.5,ovf,300,walk", "number column 'ay': line 11 ('ovf')"),
        ("0.5,1.51.5,300,walk", "number column 'ay': line 11 ('1.51.5')"),
        ("0.5,12abc,300,walk", "number column 'ay': line 11 ('12abc')"),
        ("0.5,1.512.345,300,walk", "number column 'ay': line 11 ('1.512.345')"),
        ("0.5,inf,300,walk", "infinity in 'ay': line 11"),
        ("0.5,1e39,300,walk", "infinity in 'ay': line 11"),
        ('0.5,"1.5', "without 4 fields: line 11"),
        ("Brownout detected", "held no data: line 11"),
    ],
)
def test_a_bad_line_is_skipped_and_shown(read, lines, line, note):
    data = read([*lines[:10], line, *lines[10:]])
    assert (data.X == read(lines).X).all()
    assert len(data.notes) == 1
    assert note in data.notes[0]


def test_a_trailing_space_is_not_a_missing_value(read):
    data = read(["label a b", *["x 1 2 ", "y 3 4 "] * 5, "x 5 ", "y 3 4 "])
    assert "without 3 fields: line 12" in data.notes[0]


def test_a_last_number_that_is_cut_short_is_skipped(file, lines):
    rows = [line.rsplit(",", 2)[0] for line in lines]
    data = read_training([file("\n".join(rows)[:-1], "a.csv"), file("\n".join(rows), "b.csv")])
    assert len(data.X) == 119
    assert "cut short: line 61" in data.notes[0]


@pytest.mark.parametrize("bad", ["1,2", "garbage", "0.5,ERR,300,walk"])
def test_many_bad_lines_stop_it(read, lines, bad):
    with pytest.raises(InputError, match=r"too many bad lines.*line (5|10),"):
        read([each for n, line in enumerate(lines) for each in [line, bad][: 1 + (n % 4 == 3)]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("\n \n", "no rows"),
        ("a,b,label\n", "no rows"),
        ("a,b,label\n1,2,x\n3,4,x\n", "only one class, 'x'"),
        ("label\nx\ny\nx\ny\n", "no column to use"),
        ("a,b,label\n1,5,2,5,x\n3,5,4,5,y\n", "3 names.*5 fields"),
        ("a;label\n1,234;x\n987;y\n", "'1,234'.*`decimal"),
        ("a;label\n1.5;x\n2,5;y\n1,234;x\n", "'1,234'.*`decimal"),
        ("a;label\n1.230;x\n987;y\n", "'1.230'.*`decimal"),
        ("a,b,label\n1,2,x\n3,4,y\nb,a,label\n5,6,x\n", "another header on line 4"),
        ("a,label\n" + "1 V,x\n900 mV,y\n2 V,x\n800 mV,y\n3 V,x\n", "'1 V'"),
        ("a,b,label\n1,2,x\n3,4,y\nc,d,label\n5,6,x\n", "another header on line 4"),
        ("a,b,label\n" + "".join(f"1,{n / 7},x\n" + "2,ERR,y\n" * 9 for n in range(6)), "'ERR'"),
        ("a,b,label\n" + "".join(f"{n % 3}> {n / 7},1,{n % 2}\n" for n in range(30)), "column 'a'"),
        ("a,label\n" + "".join(f"{n % 3},{n / 7}\n" for n in range(60)), "task='regress'"),
        (random.Random(0).randbytes(9000), "not a table"),
        (gzip.compress(b"a,label\n" + b"1,x\n2,y\n" * 99)[:-9], "Cannot read"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        ("1," * 600_000, "line longer than"),
        (("1," * 5000 + "x\n" + "2," * 5000 + "y\n") * 2, "limit is 4096"),
        (("1," * 50_000 + "x\n") * 2, "limit is 4096"),
        ("1 999999999:1\n-1 1:1\n", "limit is 4096"),
        ("a,label\n" + "".join(f"{n % 7},c{n % 1001}\n" for n in range(3003)), "limit on classes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "lable"}, "no column 'lable'.*'ax', 'ay'"),
        ({"drop": ["9"]}, "from 1 to 4"),
        ({"label": "state", "drop": [4]}, "same column"),
        ({"delimiter": "ab"}, "`delimiter"),
        ({"decimal": ";"}, "`decimal"),
        ({"encoding": "zip"}, "no encoding"),
    ],
)
def test_bad_options(read, lines, options, message):
    with pytest.raises(InputError, match=message):
        read(lines, **options)


def test_options_settle_what_is_unclear(read):
    text = "a;label\n1,234;x\n987;y\n"
    assert read(text, decimal="point").X[0, 0] == 1234
    assert read(text, decimal="comma").X[0, 0] == pytest.approx(1.234)
    assert read("1:2:x\n3:4:y\n", delimiter=":").X.shape == (2, 2)
    assert read("9,5,0\n1,2,1\n3,4,0\n", header=True).names == ("9", "5")
    assert read("a,b\n1,2,3,4,x\n3,4,5,6,y\n", header=False).X.shape == (2, 4)
    assert "ş" in read("a,b\n1,ş\n2,y\n".encode("cp857"), encoding="cp857").classes


def test_files_with_other_columns_are_not_stacked(file, lines):
    paths = [file(lines, "a.csv"), file(["ax,az,light,state", *lines[1:]], "b.csv")]
    with pytest.raises(InputError, match=r"b\.csv has the columns 'ax', 'az'"):
        read_training(paths)
