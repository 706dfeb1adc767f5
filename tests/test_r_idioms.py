"""Idioms from R courses and from pandas give the intended answer, or say what to write."""

import pickle

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyregs as r

mtcars = r.data("mtcars")
seats = r.data("Carseats")


def test_lars_at_its_least_cp():
    fit = r.lars("y ~ .", r.data("diabetes"))
    best = pickle.loads(pickle.dumps(r.which_min(fit.Cp)))
    assert fit.Cp[best] == fit.Cp.min()
    for s in (best, best + 1):  # R's idiom, and the step counted by hand
        assert_allclose(r.coef(fit, s=s), r.coef(fit).loc[best])


def test_subset_by_row_labels():
    by_price = seats.sort_values("Price")
    cheap, x = by_price["Price"] < 100, by_price[["Price"]]
    expected = r.coef(r.lm("Sales ~ Price", by_price[cheap]))
    assert_allclose(r.coef(r.lm("Sales ~ Price", by_price, subset=x.index[cheap])), expected)
    assert_allclose(r.coef(r.lm_ridge(x, by_price["Sales"], subset=x.index[cheap])), expected)
    names = ["Valiant", "Fiat 128", "Merc 230"]
    assert r.fitted(r.lm("mpg ~ wt", mtcars, subset=names)).index.tolist() == names
    with pytest.raises(r.DataError, match="'Trabant'"):
        r.lm("mpg ~ wt", mtcars, subset=[*names, "Trabant"])


@pytest.mark.parametrize(
    ("subset", "message"),
    [("30 < Age < 50", "a < x & x < b"), ("Age > 30 and Price < 99", "& for and")],
)
def test_conditions_written_as_in_python(subset, message):
    with pytest.raises(r.FormulaError, match=message):
        r.lm("Sales ~ Price", seats, subset=subset)


def test_frame_of_numbers_and_dummies_as_an_array():
    x = pd.get_dummies(seats.drop(columns="Sales"), drop_first=True)
    fits = [r.glmnet(matrix, seats["Sales"], lambda_=0.1) for matrix in (x, x.to_numpy())]
    assert_allclose(*map(r.coef, fits))


def test_frame_as_one_term_predicts_from_its_own_rows():
    x, y = mtcars[["wt", "hp", "qsec"]], mtcars["mpg"]
    fit = r.lm("y ~ x")
    assert_allclose(r.predict(fit, x.iloc[:3, ::-1]), (y - r.resid(fit))[:3])


@pytest.mark.parametrize(
    ("generic", "argument", "message"),
    [(r.predict, "se", "'se_fit' in full"), (r.coef, "s", "complete")],
)
def test_unknown_argument(generic, argument, message):
    with pytest.raises(TypeError, match=message):
        generic(r.lm("mpg ~ wt", mtcars), **{argument: True})


def test_labels_are_never_taken_for_positions():
    hitters = r.data("Hitters").reset_index(drop=True)
    worst = r.which_max(r.cooks_distance(r.lm("Salary ~ Hits", hitters)))
    for labels, error in ((worst, ValueError), (hitters.index[:5], TypeError)):
        with pytest.raises(error, match=r"data\.index\.drop"):
            r.complement(labels, len(hitters))


def test_fit_in_a_formula_by_short_names_or_other_functions():
    m = r.lm("mpg ~ wt", mtcars)
    expected = r.lm("e^2 ~ f", {"e": r.resid(m), "f": r.fitted(m)})
    assert_allclose(r.coef(r.lm("m$resid^2 ~ m$fitted")), r.coef(expected))
    with pytest.raises(r.FormulaError, match="m is a fit"):
        r.lm("mpg ~ wt", mtcars, subset="abs(rstandard(m)) < 2")
    with pytest.raises(r.FormulaError, match="no value on new rows"):
        r.predict(r.lm("mpg ~ wt + I(fitted(m)^2)", mtcars), mtcars)


def test_option_may_be_a_list_of_one_string():
    fit = r.lm("mpg ~ wt", mtcars)
    assert r.predict(fit, interval=["confidence"]).equals(r.predict(fit, interval="conf"))
