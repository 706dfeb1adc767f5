import numpy as np
import pandas as pd
import polars as pl
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

R = load_answers("base")
airquality = r.data("airquality")
air = airquality.iloc[:, :4]
SUMMARIZED = {
    "airquality": airquality,
    "penguins": r.data("penguins"),
    "biopsy": r.data("biopsy").iloc[:, [0, 6, 10]],
    "Cars93": r.data("Cars93")[["Manufacturer", "Type", "Price"]],
    "logical": airquality["Ozone"].astype("Float64") > 50,
    "vector": airquality["Ozone"],
}


@pytest.mark.parametrize("name", SUMMARIZED)
def test_summary_prints_as_r(name):
    assert_printout(repr(r.summary(SUMMARIZED[name])), R[f"summary {name}"])


def test_summary_gives_its_numbers_by_label():
    assert r.summary(air)["Wind"]["Median"] == r.summary(air["Wind"].tolist())["Median"] == 9.7


def test_summary_escapes_text_in_html():
    table = pd.DataFrame({"<b>": pd.Categorical(["<i>"])})
    assert "<b>" not in r.summary(table)._repr_html_()
    assert "<i>" not in r.summary(table)._repr_html_()


@pytest.mark.parametrize("use", ["everything", "complete.obs", "pairwise.complete.obs"])
def test_cor_and_cov_treat_missing_values_as_r(use):
    for method in ("pearson", "spearman", "kendall"):
        assert_numbers([r.cor(air, use=use, method=method)], R[f"cor {use} {method}"])
    assert_numbers([r.cov(air, use=use), r.cov(air, air["Wind"], use)], R[f"cov {use}"])


def test_var_and_sd_match_r():
    deviations = [r.sd(air["Ozone"], na_rm=True), r.sd(air["Ozone"])]
    assert_numbers([r.var(air, na_rm=True), deviations], R["variance"])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_cor_and_sd_do_not_depend_on_units(unit):
    wind = air["Wind"]
    assert r.cor(wind * unit, air["Temp"] + 1e12) == pytest.approx(r.cor(wind, air["Temp"]))
    assert r.sd(wind * unit) / unit == pytest.approx(r.sd(wind))


def test_cor_of_a_constant_is_nan_with_a_warning():
    with pytest.warns(r.InferenceWarning, match="constant"):
        assert np.isnan(r.cor([0.1] * 3, [1, 2, 3]))


def test_seq_and_rep_match_r():
    actual = [
        r.seq(0),
        r.seq(2.5),
        r.seq(5, 1, -2),
        r.seq(1, 2, 0.1),
        r.seq(to=3, by=0.5, length_out=3),
        r.seq(2, length_out=2.5),
        r.seq(along_with=[7, 8, 9]),
        10 ** r.seq(-2, 20),
        r.rep([1, 2, 3], [3, 2, 1]),
        r.rep([1, 2], length_out=5, each=2),
    ]
    assert_numbers(actual, R["sequences"])


def test_integer_seq_indexes_and_has_powers_that_do_not_overflow():
    assert np.arange(10)[r.seq(3)].tolist() == [1, 2, 3]
    assert (r.seq(100) ** 10)[-1] == 1e20


def test_rep_keeps_a_factor():
    factor = pd.Series(pd.Categorical(["b", "a"], ["b", "a"]))
    assert r.rep(factor, 2).categories.tolist() == ["b", "a"]


def test_cbind_pairs_by_position_and_names_columns():
    wind = air["Wind"]
    ranks = np.arange(152)
    actual = r.cbind(1, wind.iloc[1:], ranks, lag=wind.iloc[:-1])
    assert actual.columns.tolist() == ["V1", "Wind", "ranks", "lag"]
    assert actual.iloc[0].tolist() == [1, wind[1], 0, wind[0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.seq(1, 5, -1), "by=-1"),
        (lambda: r.seq(1, 5, 1, 5), "cannot all be given"),
        (lambda: r.rep([1, 2], [1, 2, 3]), "times has 3"),
        (lambda: r.cbind([1, 2], [1, 2, 3, 4]), "2 and 4"),
        (lambda: r.cbind(air, air["Wind"][::-1]), "another order"),
        (lambda: r.cor(air, use="all.obs"), "42 rows"),
        (lambda: r.cor(r.data("iris")), "Species"),
    ],
)
def test_invalid_argument_raises(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_na_omit_keeps_the_container():
    columns = {"a": [1.0, np.nan, 3.0], "b": ["u", "v", None]}
    assert r.na_omit(pd.DataFrame(columns)).index.tolist() == [0]
    assert r.na_omit(pl.DataFrame(columns)).rows() == [(1.0, "u")]
    assert r.na_omit(np.array([[1, np.nan], [2, 3]])).tolist() == [[2, 3]]
    assert r.na_omit(np.ma.masked_equal([1, -9, 3], -9)).tolist() == [1, 3]
    assert len(r.na_omit(frozendict(columns))) == 1


def test_make_names_matches_r():
    names = ["a b", "a.b", "_x", ".2", "if", "", "größe", "a.b.1"]
    expected = ["a.b.2", "a.b", "X_x", "X.2", "if.", "X", "größe", "a.b.1"]
    assert r.make_names(names, unique=True) == expected
    assert r.make_names(pl.DataFrame({"Life Exp": [1]})).columns == ["Life.Exp"]


def test_powers_of_a_derived_sequence_do_not_overflow():
    assert (10 ** (r.seq(1, 25) - 1))[-1] == pytest.approx(1e24)
    assert 10 ** -r.seq(1, 2) == pytest.approx([0.1, 0.01])


def test_summary_has_quartiles_beside_an_infinite_value():
    summary = r.summary([1, np.inf, 3])
    assert summary[["1st Qu.", "Median", "3rd Qu."]].tolist() == [2, 3, np.inf]


def test_na_omit_drops_nan_from_a_list_of_text():
    assert r.na_omit(["a", np.nan, "nan"]).tolist() == ["a", "nan"]
