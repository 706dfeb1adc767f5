"""Conversion of columns: each library's types give the same values."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyregs as r
from pyregs._frames.libraries import filter_native_rows, rename_native_columns

IDENTIFIER = 2024010112000001123
DATA = pd.DataFrame(
    {
        "id": pd.array([IDENTIFIER, IDENTIFIER + 1, IDENTIFIER + 2, None], "Int64"),
        "short_id": 2024010112000001 + np.arange(4),
        "dose": np.float32([0.1, 0.2, 0.3, 0.2]),
        "local": pd.date_range("2020-01-01", periods=4, freq="25h", tz="Asia/Tokyo"),
        "naive": pd.date_range("2020-01-01", periods=4, freq="25h"),
        "wait": pd.to_timedelta([6, 12, 24, 48], "h"),
        "flag": pd.array([True, None, False, True]),
    }
)
CONVERTERS = {
    "pandas": lambda frame: frame,
    "pandas with pyarrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "frozendict": lambda frame: frozendict(frame.items()),
}
every_library = pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)


def evaluate_column(expression, data):
    return r.model_matrix(f"~ 0 + I({expression})", data).iloc[:, -1].tolist()


@every_library
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (f"id == {IDENTIFIER + 1}", [0, 1, 0]),
        (f"id %in% c({IDENTIFIER}, 5)", [1, 0, 0, 0]),
        ("as.numeric(factor(id))", [1, 2, 3]),
        ("as.numeric(factor(short_id))", [1, 2, 3, 4]),
        ("dose == 0.2", [0, 1, 0, 1]),
        ("dose %in% c(0.1, 0.3)", [1, 0, 1, 0]),
        ("factor(dose) == '0.1'", [1, 0, 0, 0]),
        ("cut(dose, c(0, 0.2, 1), labels = FALSE)", [1, 1, 2, 1]),
        ("local >= '2020-01-03'", [0, 0, 1, 1]),
        ("local >= as.Date('2020-01-03')", [0, 0, 1, 1]),
        ("local + 1 > '2020-01-03'", [0, 1, 1, 1]),
        ("local %in% c('2020-01-02 01:00')", [0, 1, 0, 0]),
        ("as.Date(local)", [18261, 18262, 18263, 18264]),
        ("as.Date(local, tz = 'Asia/Tokyo')", [18262, 18263, 18264, 18265]),
        ("naive - as.Date(naive)", np.arange(4) / 24),
        ("naive - min(naive)", np.arange(4) * 25 / 24),
        ("wait", [0.25, 0.5, 1, 2]),
        ("flag", [1, 0, 1]),
    ],
)
def test_expression_keeps_the_column_type(convert, expression, expected):
    assert evaluate_column(expression, convert(DATA)) == pytest.approx(expected, abs=1e-9)


def test_large_identifiers_stay_distinct_among_many_numeric_columns():
    frame = pd.DataFrame(np.eye(3, 6)).add_prefix("x").assign(id=IDENTIFIER + np.arange(3))
    assert r.model_matrix("~ . + factor(id)", frame).shape == (3, 10)


@pytest.mark.parametrize("name", ["pandas", "pandas with pyarrow", "pyarrow"])
def test_categorical_keeps_its_level_order(name):
    frame = pd.DataFrame({"g": pd.Categorical(list("abca"), list("cba"))})
    actual = r.model_matrix("~ g", CONVERTERS[name](frame))
    assert actual.columns.tolist() == ["(Intercept)", "gb", "ga"]


def test_polars_enum_keeps_its_order_and_categorical_is_sorted():
    frame = pl.DataFrame(
        {
            "g": pl.Series(list("abca"), dtype=pl.Enum(list("cba"))),
            "h": pl.Series(list("vuvu"), dtype=pl.Categorical),
            "nested": [{"u": 1, "v": 2}] * 4,
        }
    )
    actual = r.model_matrix("~ g + h", frame.lazy())
    assert actual.columns.tolist() == ["(Intercept)", "gb", "ga", "hv"]


def test_text_levels_sort_as_in_english():
    words = ["b", "B", "a", "é", "e", "10", "9", "_z", "f", "A"]
    actual = r.factor(words).cat.categories.tolist()
    assert actual == ["_z", "10", "9", "a", "A", "b", "B", "e", "é", "f"]


@pytest.mark.parametrize(
    "column",
    [
        [datetime.date(1970, 1, 3), None, datetime.datetime(1970, 1, 3, 12)],
        *(np.array(["1970-01-03", "NaT", "1970-01-03T12"], f"M8[{unit}]") for unit in ("h", "ns")),
        np.ma.array(np.array([48, 0, 60], "m8[h]"), mask=[False, True, False]),
    ],
)
def test_times_are_days_at_every_resolution(column):
    assert evaluate_column("t", {"t": column}) == [2, 2.5]


def test_as_date_takes_a_format():
    data = {"t": ["25/01/2023", None, "03/02/2023"]}
    assert evaluate_column("as.Date(t, format = '%d/%m/%Y')", data) == [19382, 19391]
    with pytest.raises(r.FormulaError, match="'03/02/2023' is not a date"):
        evaluate_column("as.Date(t)", data)


def test_column_with_naive_and_zoned_times_is_refused():
    with pytest.raises(r.FormulaError, match=r"t is not.*time zone"):
        evaluate_column("t", {"t": [DATA["local"][0], DATA["naive"][0]]})


@pytest.mark.parametrize("values", [[1.0, 2, 3], [1, 2, 3], [True, False, True], list("aab")])
def test_masked_values_are_missing(values):
    column = np.ma.array(values, mask=[False, True, False])
    assert evaluate_column("is.na(x)", {"x": column}) == [0, 1, 0]


@pytest.mark.parametrize("make_frame", [pl.DataFrame, pa.table])
def test_native_operations_keep_the_library(make_frame):
    frame = make_frame({"a": [1, 2], "b": [3, 4]})
    actual = filter_native_rows(rename_native_columns(frame, ["c", "d"]), np.array([False, True]))
    assert actual.equals(make_frame({"c": [2], "d": [4]}))
