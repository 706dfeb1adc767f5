"""Operators, indexing, contrasts and bases, where R's recorded answers do not decide."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import pyregs as r

DATA = pd.DataFrame({"x": [1.0, 2, 4, 7, 8, 11], "g": list("ababcc"), "y": [1.0, 3, 2, 6, 5, 9]})
LOOMS = r.data("warpbreaks").assign(x=np.sin(np.arange(54)))


def evaluate_column(expression, data=DATA):
    return r.model_matrix(f"~ 0 + I({expression})", data).iloc[:, -1].tolist()


def test_logical_operators_are_three_valued():
    data = {"a": pd.array([None, None, True, False], "boolean"), "b": [True, False] * 2}
    assert evaluate_column("ifelse(is.na(a | b), 9, a | b)", data) == [1, 9, 1, 0]
    assert evaluate_column("ifelse(is.na(a & b), 9, a & b)", data) == [9, 0, 1, 0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("number %in% c('1', '3.0')", [1, 0, 0]),
        ("number %in% c(NA, 3)", [0, 1, 1]),
        ("number %in% 2:9e5", [0, 0, 1]),
        ("text %in% 1:3", [1, 0, 0]),
        ("text %in% c('b', NA)", [0, 1, 1]),
        ("flag %in% 1", [1, 0, 0]),
        ("flag %in% 'FALSE'", [0, 1, 0]),
    ],
)
def test_in_operator_matches_across_types(expression, expected):
    data = {"number": [1, None, 3], "text": ["1", "b", None], "flag": [True, False, None]}
    assert evaluate_column(expression, data) == expected


def test_update_keeps_a_comparison_as_one_term():
    actual = r.update(r.lm("y ~ (x > 3)", DATA), ". ~ . + x")
    assert r.coef(actual).index.tolist() == ["(Intercept)", "x > 3TRUE", "x"]


@pytest.mark.parametrize("term", ["frame[, 2]", "frame[, 'x']", "frame[['x']]", "matrix[, 1]"])
def test_column_index_counts_from_one(term):
    frame = DATA[["g", "x"]]  # noqa: F841
    matrix = DATA[["x", "y"]].to_numpy()  # noqa: F841
    np.testing.assert_allclose(r.coef(r.lm(f"y ~ {term}", DATA)), r.coef(r.lm("y ~ x", DATA)))


def test_column_index_selects_the_fitted_column_of_reordered_new_data():
    frame = DATA[["g", "x"]]
    fit = r.lm("y ~ frame[, 2]", DATA)
    np.testing.assert_allclose(r.predict(fit, {"frame": frame[["x", "g"]]}), r.fitted(fit))


def test_missing_value_in_a_mask_drops_its_row():
    mask = pd.array([True, None, True, True, False, True])  # noqa: F841
    assert r.nobs(r.lm("y[mask] ~ x[mask] + g[mask]", DATA)) == 4


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ DATA[, index]", "index holds positions"),
        ("y[-index] ~ x[-index]", "index holds positions"),
        ("y[1:index] ~ x[1:index]", "index holds positions"),
        ("y ~ DATA[, 0]", "from 1 to 3, but one is 0"),
        ("y[1:7] ~ x[1:7]", "from 1 to 6, but one is 7"),
        ("y[c(-1, 2)] ~ 1", "cannot be mixed"),
        ("y[c(TRUE, FALSE)] ~ 1", "mask has length 2"),
        ("y ~ DATA[, 'z']", "no column 'z'"),
        ("y ~ cbind(x, y)[1]", "row and a column index"),
    ],
)
def test_ambiguous_index_is_refused(formula, message):
    index = 1  # noqa: F841
    with pytest.raises(r.FormulaError, match=message):
        r.lm(formula, DATA)


@pytest.mark.parametrize("term", ["x[6:1]", "c(x[-1], 0)", "seq(1, 6)"])
def test_positional_term_is_refused_on_new_rows(term):
    with pytest.raises(r.FormulaError, match="positions of the fitted rows"):
        r.predict(r.lm(f"y ~ {term}", DATA), DATA)


def test_refits_keep_the_contrasts():
    contrasts = {"tension": "contr.sum", "wool": r.contr_helmert}
    expected = r.coef(r.lm("breaks ~ tension + wool", LOOMS, contrasts=contrasts))
    small = r.lm("breaks ~ tension", LOOMS, contrasts=contrasts)
    large = r.lm("breaks ~ tension + wool + x", LOOMS, contrasts=contrasts)
    for actual in (
        r.update(small, ". ~ . + wool"),
        r.update(pickle.loads(pickle.dumps(large)), ". ~ . - x"),
        r.step(small, "~ . + wool", trace=0),
    ):
        pd.testing.assert_series_equal(r.coef(actual), expected)


def test_contrast_rows_are_matched_to_the_levels_by_name():
    matrix = r.contr_sum(["L", "M", "H"])
    actual = r.lm("breaks ~ tension", LOOMS, contrasts={"tension": matrix.iloc[::-1]})
    expected = r.lm("breaks ~ tension", LOOMS, contrasts={"tension": "contr.sum"})
    pd.testing.assert_series_equal(r.coef(actual), r.coef(expected))


@pytest.mark.parametrize(
    ("contrasts", "message"),
    [
        ({"tension": np.eye(2)}, r"tension.*shape \(2, 2\).*3 levels"),
        ({"tension": "contr.foo"}, "'contr.foo' is not one of"),
        ({"tension": [1, 1, 1]}, "linearly dependent"),
        ({"tension": [[1], [np.nan], [0]]}, "missing or infinite"),
        ({"x": "contr.sum"}, "'x', which is not a factor"),
    ],
)
def test_invalid_contrasts_name_the_value(contrasts, message):
    with pytest.raises(r.DataError, match=message):
        r.lm("breaks ~ tension + x", LOOMS, contrasts=contrasts)


def test_contrasts_for_an_absent_variable_warn():
    with pytest.warns(r.DataWarning, match=r"Did you mean 'factor\(wool\)'"):
        r.lm("breaks ~ factor(wool)", LOOMS, contrasts={"wool": "contr.sum"})


def test_base_is_a_label_outside_a_formula():
    assert r.contr_treatment([4, 6, 8], base=6).columns.tolist() == ["4", "8"]
    with pytest.raises(ValueError, match="'2' is not one of the levels"):
        r.contr_treatment([4, 6, 8], base=2)


@pytest.mark.parametrize("count", [30, 200])
def test_high_degree_polynomials_are_orthonormal(count):
    points = np.random.default_rng(count).uniform(1.7e9, 1.8e9, 2 * count)
    for basis in (r.contr_poly(count), r.poly(points, count - 1)):
        matrix = np.column_stack([np.full(len(basis), len(basis) ** -0.5), basis])
        np.testing.assert_allclose(matrix.T @ matrix, np.eye(count), atol=1e-12)


def test_highest_polynomial_contrast_has_alternating_binomial_coefficients():
    expected = np.array([(-1) ** k * math.comb(40, k) for k in range(41)], dtype=float)
    actual = r.contr_poly(41).iloc[:, -1]
    np.testing.assert_allclose(actual, expected / np.linalg.norm(expected), atol=1e-13)


def test_basis_is_a_variable_of_a_formula():
    basis = pickle.loads(pickle.dumps(r.ns(DATA["x"], 2)))
    actual = r.predict(r.lm("y ~ basis", DATA), {"basis": basis.predict([3, 20])})
    np.testing.assert_allclose(actual, r.predict(r.lm("y ~ ns(x, 2)", DATA), {"x": [3, 20]}))


def test_factor_keeps_the_index_and_the_name():
    cars = r.data("mtcars")
    for actual in (r.factor(cars["hp"]), r.ordered(cars["hp"]), r.cut(cars["hp"], 2)):
        assert actual.index.equals(cars.index)
        assert actual.name == "hp"


def test_bs_warns_outside_its_boundary_knots():
    with pytest.warns(r.DataWarning, match="outside the boundary knots"):
        r.bs(DATA["x"]).predict([12])


def test_surv_recodes_the_status_before_the_subset():
    data = DATA.assign(status=[1, 2, 2, 1, 1, 1])
    actual = r.model_frame("Surv(y, status) ~ x", data, subset="x > 4").iloc[:, 1]
    assert actual.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("x", "digits", "expected"),
    [
        ([0.15, 0.25, 0.35, -0.15, 0.45, 0.65], 1, [0.1, 0.2, 0.3, -0.1, 0.4, 0.7]),
        ([0.5, 1.5, 2.5, -2.5], 0, [0, 2, 2, -2]),
        ([150, 250, 1234], -2, [200, 200, 1200]),
        ([1e300, 0.1], 20, [1e300, 0.1]),
    ],
)
def test_round_selects_the_nearest_candidate(x, digits, expected):
    assert evaluate_column(f"round(x, {digits})", {"x": x}) == expected


@pytest.mark.parametrize("base", [2, 10])
def test_log_is_exact_at_powers_of_the_base(base):
    data = {"x": [float(base**exponent) for exponent in range(16)]}
    assert evaluate_column(f"log(x, {base})", data) == list(range(16))


@pytest.mark.parametrize("term", ["unclass(g)", "as.double(g)", "as.numeric(droplevels(g))"])
def test_factor_codes_of_new_rows_follow_the_fitted_levels(term):
    data = DATA.assign(g=pd.Categorical(DATA["g"], ["c", "a", "b"]))
    fit = r.lm(f"y ~ {term}", data)
    assert evaluate_column(term, data) == [2, 3, 2, 3, 1, 1]
    np.testing.assert_allclose(r.predict(fit, DATA[:2]), r.fitted(fit)[:2])


def test_unclass_leaves_numbers_unchanged():
    assert evaluate_column("unclass(x)") == DATA["x"].tolist()


@pytest.mark.parametrize(
    ("term", "function", "type_name"),
    [
        ("resid(fit, type = 'pearson')", r.resid, "pearson"),
        ("residuals(fit, 'working')", r.resid, "working"),
        ("predict(fit, type = 'response')", r.predict, "response"),
    ],
)
def test_values_of_another_fit_take_a_type(term, function, type_name):
    fit = r.glm("y ~ x", "poisson", DATA)
    actual = r.model_matrix(f"~ 0 + {term}", DATA).iloc[:, 0]
    np.testing.assert_array_equal(actual, function(fit, type=type_name))


@pytest.mark.parametrize("term", ["poly(x, best)", "ns(x, df = best)", "bs(x, degree = best)"])
def test_basis_in_formula_rejects_a_position_as_its_size(term):
    best = r.which_min([9, 8, 5, 6])  # noqa: F841
    with pytest.raises(ValueError, match=r"best is a degree .* position"):
        r.lm(f"y ~ {term}", DATA)


@pytest.mark.parametrize("function", [r.poly, r.ns, r.bs])
def test_basis_rejects_a_position_as_its_size(function):
    with pytest.raises(ValueError, match="position"):
        function(DATA["x"], r.which_min([9, 8, 7, 5]))


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("as.Date(t)", ["2020-01-01T23:00:00+09:00", "2020-01-02T01:00:00+09:00"]),
        ("as.Date(t)", ["2020-01-01 23:00", "", "2020-01-02"]),
        ("as.Date(t, format = '%Y%m%d')", [20200101, 20200102]),
        ("as.Date(t, '2020-01-01')", [0, 1]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*undefined in 1 of the rows")
def test_as_date_returns_the_written_date(expression, values):
    assert evaluate_column(expression, {"t": values}) == [18262, 18263]


def test_basis_prediction_rejects_another_type_of_variable():
    dates = pd.date_range("2020-01-01", periods=6)
    basis = pickle.loads(pickle.dumps(r.ns(dates, 2)))
    np.testing.assert_allclose(r.predict(basis, dates[:2]), basis[:2])
    with pytest.raises(r.DataError, match="newx holds numbers"):
        r.predict(basis, [5.0])
    with pytest.raises(r.DataError, match="newx holds times"):
        r.predict(r.poly(DATA["x"], 2), dates)
