"""Model matrices, bases, factors and contrasts, against the answers that R recorded."""

import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, load_answers

import pyregs as r

CARS = r.data("mtcars").assign(
    cyl=lambda d: pd.Categorical(d["cyl"]),
    gear=lambda d: pd.Categorical(d["gear"], ordered=True),
    manual=lambda d: d["am"] == 1,
    shape=lambda d: np.where(d["vs"] == 1, "V", "straight"),
    day=lambda d: pd.Timestamp("2020-01-01") + pd.to_timedelta(d["carb"] * 7, "D"),
    moment=lambda d: pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(d["hp"] * 1000, "s"),
    gap=lambda d: d["qsec"].where(d["carb"] != 3),
)
MATRIX_CASES = load_answers("formulas")
# The written formulas come first. Those after them select rows, or are random term algebra.
ROW_WISE_CASES = MATRIX_CASES[:21]
ANSWERS = load_answers("formulas_functions")
X = CARS["hp"]
NEW_X = [60, 150, 300]


def sum_columns(matrix):
    return np.sqrt(np.arange(1, len(matrix) + 1)) @ np.asarray(matrix)


@pytest.mark.parametrize("case", MATRIX_CASES, ids=range(len(MATRIX_CASES)))
def test_model_matrix_matches_r(case):
    actual = r.model_matrix(case["formula"], CARS)
    assert actual.columns.tolist() == case["names"]
    np.testing.assert_allclose(sum_columns(actual), case["sums"], rtol=1e-9, atol=1e-9)


@pytest.mark.filterwarnings("ignore::pyregs.RankDeficiencyWarning")
@pytest.mark.parametrize("case", ROW_WISE_CASES, ids=range(len(ROW_WISE_CASES)))
def test_new_rows_get_the_columns_of_the_fit(case):
    fit = r.lm("mpg " + case["formula"], CARS)
    for labels in (["Valiant", "Fiat 128"], ["Valiant"]):
        actual = r.model_matrix(fit, CARS.loc[labels])
        pd.testing.assert_frame_equal(actual, r.model_matrix(fit).loc[labels], rtol=1e-12)


def test_poly_matches_r():
    basis = r.poly(X, 4)
    parts = [sum_columns(basis), basis.predict(NEW_X), *basis.coefs.values(), basis.degree]
    assert_numbers(parts, ANSWERS["poly"])
    np.testing.assert_allclose(r.poly(NEW_X, 4, coefs=basis.coefs), basis.predict(NEW_X))


def test_polym_matches_r():
    basis = r.polym(X, CARS["wt"], degree=2)
    predicted = r.predict(basis, np.column_stack([NEW_X, [2, 3, 4]]))
    assert_numbers([sum_columns(basis), predicted, basis.degree], ANSWERS["polym"])


SPLINES = {
    "bs": lambda: r.bs(X, df=6),
    "bs linear": lambda: r.bs(X, knots=[100, 200], degree=1, intercept=True),
    "ns": lambda: r.ns(X, df=4),
    "ns bounded": lambda: r.ns(X, knots=120, intercept=True, Boundary_knots=[80, 250]),
}


@pytest.mark.parametrize("name", SPLINES)
def test_spline_matches_r(name):
    basis = SPLINES[name]()
    parts = [sum_columns(basis), basis.predict(NEW_X), basis.knots, basis.Boundary_knots]
    assert_numbers(parts, ANSWERS[name])


FACTORS = {
    "cut": lambda: r.cut(X, 4),
    "cut left": lambda: r.cut(X, [52, 110, 335], include_lowest=True, right=False),
    "cut digits": lambda: r.cut(X * 100, 3, dig_lab=5),
    "cut constant": lambda: r.cut([2, 2], 3),
    "factor merged": lambda: r.factor(CARS["gear"], labels=["few", "many", "many"]),
    "factor levels": lambda: r.factor(CARS["cyl"], levels=[8, 4, 5]),
    "factor excluded": lambda: r.factor(CARS["carb"], exclude=[6, 8]),
    "relevel": lambda: r.relevel(CARS["cyl"], 6),
}


@pytest.mark.parametrize("name", FACTORS)
def test_factor_matches_r(name):
    actual = FACTORS[name]()
    assert list(map(str, actual.cat.categories)) == ANSWERS[f"{name} labels"]
    assert actual.value_counts(sort=False).tolist() == ANSWERS[name]


def test_contrast_matrices_match_r():
    actual = [
        *(r.contr_treatment(4, base=3), r.contr_sum(4), r.contr_helmert(4), r.contr_poly(5)),
        *(r.contr_SAS(4), r.contr_poly(3, scores=[1, 2, 10]), r.contr_poly(3, contrasts=False)),
        r.contr_sum(2, contrasts=False),
    ]
    assert_numbers(actual, ANSWERS["contrast matrices"])


CONTRASTS = {
    "names": {"wool": "contr.sum", "tension": "contr.helmert"},
    "functions": {"wool": r.contr_SAS, "tension": r.contr_poly},
    "vector": {"tension": [2, -1, -1]},
    "column": {"tension": pd.DataFrame({"low": [2, -1, -1]})},
}


@pytest.mark.parametrize("name", CONTRASTS)
def test_contrasts_argument_matches_r(name):
    looms = r.data("warpbreaks")
    fit = r.lm("breaks ~ wool * tension", looms, contrasts=CONTRASTS[name])
    assert r.coef(fit).index.tolist() == ANSWERS[f"{name} labels"]
    assert_numbers([r.coef(fit), r.predict(fit, looms.iloc[[0, 53]])], ANSWERS[name])
