import io

import pandas as pd
import pytest

import pyregs as r


def test_read_csv_keeps_levels_that_pandas_takes_for_missing():
    actual = r.read_csv(text="a,b\nNone,1\nN/A,NA\nnull,\nNA,4")
    assert actual["a"].tolist()[:3] == ["None", "N/A", "null"]
    assert actual.isna().sum().tolist() == [1, 2]


def test_read_csv_makes_r_names_unless_told_otherwise():
    text = ",Crop yield ,2nd,a,a\n1,2,3,4,5"
    assert r.read_csv(text=text).columns.tolist() == ["X", "Crop.yield", "X2nd", "a", "a.1"]
    assert r.read_csv(text=text, check_names=False).columns[1] == "Crop yield"


def test_read_csv_takes_paths_and_byte_streams_with_a_byte_order_mark(tmp_path):
    content = "größe,ok\r\n0.1,T\r\n0.3,F\r\n".encode("utf-8-sig")
    (tmp_path / "a.csv").write_bytes(content)
    for file in (tmp_path / "a.csv", io.BytesIO(content)):
        assert r.read_csv(file).to_dict("list") == {"größe": [0.1, 0.3], "ok": [True, False]}


def test_read_table_finds_the_header_and_row_names_of_write_table():
    actual = r.read_table(text='# note\n"x" "y"\n"a" 1 "u v"\n"b" 2 NA')
    assert actual.index.tolist() == ["a", "b"]
    assert actual.loc["a"].tolist() == [1, "u v"]


def test_col_classes_set_the_types():
    classes = {"zip": "character", "g": "factor", "day": "Date", "drop.me": "NULL"}
    actual = r.read_csv(text="zip,g,day,drop me\n007,b,2020-01-31,1\n010,A,,2", colClasses=classes)
    assert actual.columns.tolist() == ["zip", "g", "day"]
    assert actual["zip"].tolist() == ["007", "010"]
    assert actual["g"].cat.categories.tolist() == ["A", "b"]
    assert actual["day"][0] == pd.Timestamp("2020-01-31")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a;b\n1;2", {}, "sep=';'"),
        ("a;b\n1,5;2", {}, "sep=';'"),
        ("Title\na,b,c\n1,2,3", {}, "skip="),
        ("a,b\n1,2,\n3,4,", {}, "end of a line"),
        ("a,b\n1,2\n1,2,3", {}, "line 3"),
        ("id,x\np,1\nq,1", {"row_names": 1}, "row_names=0"),
        ("a b\n1 2\n3", {"sep": ""}, "Row 2"),
        ("", {}, "Cannot read"),
    ],
)
def test_misread_layout_raises(text, options, message):
    with pytest.raises(r.DataError, match=message):
        r.read_csv(text=text, **options)


def test_wrong_encoding_names_the_file_and_the_argument(tmp_path):
    (tmp_path / "old.csv").write_bytes("größe\n1".encode("latin1"))
    with pytest.raises(r.DataError, match=r"old\.csv.*fileEncoding"):
        r.read_csv(tmp_path / "old.csv")
    assert r.read_csv(tmp_path / "old.csv", fileEncoding="latin1").columns[0] == "größe"


def test_title_line_of_a_spreadsheet_warns():
    with pytest.warns(r.DataWarning, match="skip="):
        r.read_csv(text="Report,,\na,b,c\n1,2,3")


def test_numbers_survive_spaces_before_missing_values():
    assert r.read_csv(text="a,b\n1, NA\n2, NaN\n3, 4.5")["b"].sum() == 4.5


def test_number_can_mark_a_missing_value():
    assert r.read_csv(text="x\n1\n-99", na_strings=-99)["x"].isna().tolist() == [False, True]
