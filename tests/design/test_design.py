"""Row selection, new data, training sets and refits of a design."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pyregs as r
from pyregs._design.from_formula import extend_design
from pyregs._frames.scope import Scope

CARS = r.data("mtcars")
DATA = pd.DataFrame({"x": [1.0, 2, 4, 7, 8, 11], "g": list("ababcc"), "y": [1.0, 3, 2, 6, 5, 9]})


def copy_by_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize(
    "term",
    [
        "I(x - mean(x))",
        "I(scale(x)^2)",
        "cut(x, 3)",
        "I(x %in% 1:6)",
        "I(x * (x %in% x))",
        "log(9, base = x + 1)",
        "log(ns(x, 2) + 2)",
        "as.numeric(factor(g))",
        "factor(g, labels = c('p', 'q', 'r'))",
        "relevel(factor(g), 'b')",
        "C(g, base = 3)",
    ],
)
def test_prediction_for_one_row_equals_its_fitted_value(term):
    fit = copy_by_pickle(r.lm(f"y ~ {term}", DATA))
    actual = [r.predict(fit, DATA.iloc[[row]]).item() for row in range(len(DATA))]
    np.testing.assert_allclose(actual, r.fitted(fit))


@pytest.mark.parametrize("term", ["as.numeric(cyl)", "I(size > 'mid')", "I(ordered(gear) > 3)"])
def test_factor_inside_a_term_keeps_its_fitted_codes(term):
    plain = CARS.assign(size=np.resize(["small", "mid", "big"], 32))
    coded = plain.assign(
        cyl=pd.Categorical(plain["cyl"]),
        size=pd.Categorical(plain["size"], ["small", "mid", "big"], ordered=True),
    )
    fit = r.lm(f"mpg ~ {term}", coded)
    np.testing.assert_allclose(r.predict(fit, plain[1:3]), r.fitted(fit)[1:3])


def test_categorical_in_new_data_is_not_read_by_its_codes():
    fit = r.lm("mpg ~ as.numeric(cyl)", CARS)
    np.testing.assert_allclose(r.predict(fit, CARS.astype({"cyl": "category"})), r.fitted(fit))


def test_matrix_inside_a_term_is_matched_by_column_name():
    matrix = CARS[["wt", "hp"]]
    fit = r.lm("mpg ~ scale(matrix)", CARS)
    for new_data in ({"matrix": matrix[["hp", "wt"]]}, CARS):
        np.testing.assert_allclose(r.predict(fit, new_data), r.fitted(fit))


def test_unseen_level_is_named():
    with pytest.raises(r.DataError, match=r"factor\(cyl\) has the level '5'"):
        r.predict(r.lm("mpg ~ factor(cyl)", CARS), {"cyl": [4, 5]})


def test_training_set_learns_bases_and_summaries_from_its_own_rows():
    formula = "mpg ~ ns(wt, 2) + I(hp/mean(mpg[am == 1])) + offset(qsec - median(qsec))"
    train = np.arange(0, 32, 2)
    test = train + 1
    actual_design, actual_rows = r.lm(formula, CARS).design.split_rows(train, test)
    expected_design = r.lm(formula, CARS.iloc[train]).design
    expected_rows = expected_design.build_new_rows(CARS.iloc[test])
    for actual, expected in ((actual_design, expected_design), (actual_rows, expected_rows)):
        np.testing.assert_allclose(actual.x, expected.x)
        np.testing.assert_allclose(actual.offset, expected.offset)


@pytest.mark.parametrize(
    "arguments", [{"formula": "y ~ log(x - 3)"}, {"formula": "y ~ x", "offset": "log(x - 3)"}]
)
def test_undefined_expression_warns(arguments):
    with pytest.warns(r.DataWarning, match=r"log\(x - 3\) is undefined in 2"):
        assert r.nobs(r.lm(data=DATA, **arguments)) == 4


def test_response_on_the_right_side_warns_on_every_call():
    for _ in range(2):
        with pytest.warns(r.DataWarning, match="response y is on the right side"):
            r.lm("y ~ y + x", DATA)


def test_na_action_omits_pads_or_raises():
    data = DATA.assign(x=DATA["x"].mask(DATA.index == 1)).set_axis(list("uvwxyz"))
    assert r.resid(r.lm("y ~ x", data)).index.tolist() == list("uwxyz")
    padded = r.resid(copy_by_pickle(r.lm("y ~ x", data, na_action="exclude")))
    assert padded.index[padded.isna()].tolist() == ["v"]
    with pytest.raises(r.DataError, match="missing values in 'x'"):
        r.lm("y ~ x", data, na_action="fail")


@pytest.mark.parametrize(
    ("subset", "message"),
    [([1, 6], "count from 0"), ([-1], "complement"), ([True], "mask"), (1, "by name")],
)
def test_invalid_subset_says_what_to_write(subset, message):
    with pytest.raises(ValueError, match=message):
        r.lm("y ~ x", DATA, subset=subset)


def test_numeric_text_gives_levels_only_for_repeated_codes():
    assert len(r.coef(r.lm("mpg ~ cyl", CARS.astype({"cyl": str})))) == 3
    assert len(r.coef(r.lm("y ~ factor(x)", DATA.assign(x=["1", "2", "3+", "1", "2", "2"])))) == 3
    with pytest.raises(r.FormulaError, match="numbers stored as text"):
        r.lm("y ~ x", DATA.astype({"x": str}))


def test_named_identifier_column_warns():
    with pytest.warns(r.DataWarning, match="g is text with 6 different values"):
        r.lm("y ~ g", DATA.assign(g=list("abcdef")))


@pytest.mark.parametrize("levels", [["AA"] * 4 + ["Aa", "aa"], ["a", "A"] * 3])
def test_levels_whose_case_is_meaningful_do_not_warn(levels):
    with warnings.catch_warnings(action="error"):
        assert len(r.coef(r.lm("y ~ g", DATA.assign(g=levels)))) == len(set(levels))


@pytest.mark.parametrize("name", ["csr", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format_fits_and_predicts(name):
    x = CARS[["wt", "am", "vs"]].to_numpy()
    matrix = sparse.csr_array(x).asformat(name)
    fit = r.glmnet(matrix, CARS["mpg"], lambda_=0.1)
    expected = r.predict(r.glmnet(x, CARS["mpg"], lambda_=0.1), x)
    np.testing.assert_allclose(r.predict(fit, matrix), expected)
    np.testing.assert_allclose(r.predict(fit, sparse.csr_array(x)[0]), expected[:1])


def test_times_are_refused_for_a_numeric_column_of_x():
    fit = r.glmnet(CARS[["wt", "hp"]], CARS["mpg"], lambda_=0.1)
    with pytest.raises(r.DataError, match="hp holds times"):
        r.predict(fit, CARS.assign(hp=pd.Timestamp("2020-01-01")))


def test_refit_of_a_pickle_keeps_the_bases_of_all_rows():
    knots = [2.5, 3.5]
    fit = r.lm("mpg ~ ns(wt, knots = knots) + poly(hp, 2)", CARS, "cyl > 4", weights="disp")
    copy = copy_by_pickle(fit)
    pd.testing.assert_series_equal(r.coef(r.update(copy)), r.coef(fit))
    pd.testing.assert_series_equal(r.resid(r.update(copy)), r.resid(fit))
    assert copy.formula.captured == {"knots": knots}


def test_refit_of_a_pickle_takes_new_terms_of_its_own_variables():
    def fit_local_variables():
        x = DATA["x"].to_numpy(copy=True)
        y = DATA["y"].to_numpy(copy=True)
        fit = r.lm("y ~ x")
        x[:] = y[:] = 0
        return fit

    actual = r.update(copy_by_pickle(fit_local_variables()), "log(.) ~ . + log(x)")
    np.testing.assert_allclose(r.coef(actual), r.coef(r.lm("log(y) ~ x + log(x)", DATA)))


@pytest.mark.parametrize("columns", [["x"], ["x", "g"]])
def test_refit_of_a_pickle_from_x_and_y_has_the_same_columns(columns):
    fit = r.glmnet(DATA[columns], DATA["y"], subset=[0, 1, 2, 3], lambda_=0.1)
    pd.testing.assert_series_equal(r.coef(r.update(copy_by_pickle(fit))), r.coef(fit))


def test_extended_design_has_the_rows_of_the_fit():
    arguments = {"data": CARS, "subset": "cyl > 4", "weights": "disp"}
    design = r.lm("mpg ~ wt", **arguments).design
    formula = "mpg ~ wt + factor(cyl) + poly(hp, 2)"
    actual = extend_design(design, formula, CARS, Scope())
    expected = r.lm(formula, **arguments).design
    assert actual.names == expected.names
    np.testing.assert_allclose(actual.weights, expected.weights)
    np.testing.assert_allclose(actual.build_new_rows(CARS[:2]).x, expected.x[:2])
    np.testing.assert_allclose(actual.x, expected.x)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CARS[::-1], "do not have the rows of the fit"),
        (CARS[1:], "do not have the rows of the fit"),
        (CARS.assign(hp=CARS["hp"].where(CARS["hp"] < 300)), "'hp' leave 31 of the fit's 32"),
    ],
)
def test_extended_design_refuses_other_rows(data, message):
    with pytest.raises(r.DataError, match=message):
        extend_design(r.lm("mpg ~ wt", CARS).design, "mpg ~ wt + hp", data, Scope())


def test_formula_takes_an_offset_for_each_class():
    offset = np.random.default_rng(0).normal(size=(32, 3))
    options = {"family": "multinomial", "lambda_": 0.1, "subset": np.arange(30)}
    actual = r.glmnet("gear ~ wt + hp + offset(am)", CARS, offset=offset, **options)
    total = offset + CARS[["am"]].to_numpy()
    expected = r.glmnet(CARS[["wt", "hp"]], CARS["gear"], offset=total, **options)
    np.testing.assert_allclose(actual.design.offset, expected.design.offset)
    np.testing.assert_allclose(r.fitted(actual), r.fitted(expected))


@pytest.mark.parametrize("offset", ["wt", "log(hp)", "wt - mean(wt)"])
def test_predict_evaluates_a_text_offset_in_new_data(offset):
    cars = r.data("mtcars")
    fit = copy_by_pickle(r.glm("carb ~ qsec", "poisson", cars, offset=offset))
    np.testing.assert_allclose(r.predict(fit, cars[::-3]), r.predict(fit)[::-3])
    with pytest.raises(ValueError, match="newoffset"):
        r.predict(fit, cars[["qsec"]])
