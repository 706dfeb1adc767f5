"""The group lasso and the square-root lasso: KKT conditions, invariances and R's results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recorded import load_answers
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import expit

from pyregs import data
from pyregs._core.group_lasso.path import fit_group_lasso_path, fit_sqrt_lasso_path
from pyregs._core.path import to_dense
from pyregs._exceptions import ConvergenceError

RECORDED = load_answers("groups")
LOSSES = ["ls", "logit", "sqrt"]
COLUMN_KINDS = ["independent", "correlated", "tied", "duplicated", "dummies", "badly scaled"]


def make_problem(loss, n, p, group_size, column_kind="independent"):
    """Return x, y, each column's group, and each group's penalty factor."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n, p))
    groups = rng.permutation(p) // group_size
    if column_kind == "correlated":
        x = 0.05 * x + rng.standard_normal((n, 1))
    elif column_kind == "tied":
        x = np.sign(x)
    elif column_kind == "duplicated":
        x = x[:, rng.integers(0, p // 2, p)]
    elif column_kind == "dummies":
        group_maxima = np.column_stack([x[:, groups == group].max(axis=1) for group in groups])
        x = (x == group_maxima).astype(float)
        x[:, groups == 0] = rng.standard_normal((n, group_size))
    y = x[:, :4].sum(axis=1) + rng.standard_normal(n)
    if column_kind == "tied":
        y = y.round()
    elif column_kind == "badly scaled":
        x *= 10 ** rng.uniform(-2, 2, p)
    if loss == "logit":
        y = (y > np.median(y)).astype(float)
    x.flags.writeable = False
    y.flags.writeable = False
    return x, y, groups, np.sqrt(np.bincount(groups))


def fit_path(loss, *problem, **options):
    if loss == "sqrt":
        return fit_sqrt_lasso_path(*problem, **options)
    return fit_group_lasso_path(*problem, loss=loss, **options)


def assert_optimal(loss, x, y, groups, factors, path, weights=None, intercept=True):
    """Check the subgradient conditions of each group, in the units of the data."""
    weights = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    slopes = to_dense(path.slopes)
    eta = x @ slopes + path.intercepts
    residuals = y[:, None] - (expit(eta) if loss == "logit" else eta)
    lambdas = path.steps
    if loss == "sqrt":
        lambdas = lambdas * np.linalg.norm(residuals, axis=0) / len(y)
    if intercept:
        assert np.abs(weights @ residuals).max() <= 1e-8 * np.abs(y).max()
        x = x - weights @ x
    else:
        assert not path.intercepts.any()
    scores = x.T @ (weights[:, None] * residuals)
    rounding = 1e-12 * np.abs(y).max() * np.abs(x).max(axis=0)
    for group, factor in enumerate(factors):
        is_member = groups == group
        norms = np.linalg.norm(slopes[is_member], axis=0)
        thresholds = lambdas * factor
        expected_scores = thresholds * slopes[is_member] / np.where(norms > 0, norms, 1)
        violations = np.linalg.norm(scores[is_member] - expected_scores, axis=0)
        violations -= np.where(norms > 0, 0, thresholds)
        tolerance = 3e-8 * lambdas * (factor or 1) * np.sqrt(is_member.sum())
        assert (violations <= tolerance + np.linalg.norm(rounding[is_member])).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("column_kind", COLUMN_KINDS)
@pytest.mark.parametrize("shape", [(60, 12, 3), (20, 60, 1), (25, 90, 7), (300, 70, 4)], ids=str)
def test_path_meets_kkt_conditions(loss, column_kind, shape):
    problem = make_problem(loss, *shape, column_kind)
    path = fit_path(loss, *problem, nlambda=12, lambda_factor=0.001)
    assert path.slopes.shape == (shape[1], 12)
    assert not path.slopes[:, 0].any()
    assert_optimal(loss, *problem, path)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 4, 2), (2, 3, 1), (30, 1, 1), (9, 20, 20)], ids=str
)
@pytest.mark.parametrize("intercept", [True, False])
def test_path_handles_degenerate_shapes(loss, shape, intercept):
    problem = make_problem(loss, *shape)
    if loss == "logit" and shape[0] == 1 and intercept:
        with pytest.raises(ConvergenceError):
            fit_path(loss, *problem)
        return
    path = fit_path(loss, *problem, intercept=intercept, nlambda=8)
    assert np.isfinite(path.steps).all()
    assert_optimal(loss, *problem, path, intercept=intercept)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("shape", [(60, 12, 3), (30, 80, 4)], ids=str)
def test_single_lambda_equals_path_solution(loss, shape):
    problem = make_problem(loss, *shape)
    expected = fit_path(loss, *problem, nlambda=30, lambda_factor=1e-4)
    actual = fit_path(loss, *problem, lambdas=expected.steps[-1:])
    assert_optimal(loss, *problem, actual)
    assert_allclose(actual.slopes[:, 0], expected.slopes[:, -1], atol=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_grid_starts_at_least_lambda_that_zeroes_penalized_groups(loss):
    x, y, groups, factors = make_problem(loss, 80, 12, 2)
    factors[groups[5]] = 0
    path = fit_path(loss, x, y, groups, factors, nlambda=2, lambda_factor=0.9999)
    is_unpenalized = factors[groups] == 0
    assert path.slopes[is_unpenalized].all()
    assert path.slopes[~is_unpenalized].any(axis=0).tolist() == [False, True]
    assert_optimal(loss, x, y, groups, factors, fit_path(loss, x, y, groups, factors, nlambda=10))


@pytest.mark.parametrize("loss", LOSSES)
def test_path_accepts_huge_repeated_and_zero_lambdas(loss):
    problem = make_problem(loss, 100, 9, 3)
    lambdas = np.array([1e6, 0.05, 0.05, 1e-300, 0, 0])
    path = fit_path(loss, *problem, lambdas=lambdas)
    assert_array_equal(path.steps, lambdas)
    assert_optimal(loss, *problem, path)


@pytest.mark.parametrize("loss", LOSSES)
def test_path_is_invariant_to_order_of_rows_columns_and_labels(loss):
    x, y, groups, factors = make_problem(loss, 40, 50, 3)
    rng = np.random.default_rng(1)
    rows = rng.permutation(40)
    columns = rng.permutation(50)
    labels = rng.permutation(len(factors))
    permuted_x = np.asfortranarray(x[rows][:, columns])
    permuted = permuted_x, y[rows], labels[groups[columns]], factors[labels.argsort()]
    expected = fit_path(loss, x, y, groups, factors, nlambda=10)
    actual = fit_path(loss, *permuted, nlambda=10)
    assert_allclose(actual.steps, expected.steps, rtol=1e-7)
    assert_allclose(actual.slopes, expected.slopes[columns], atol=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("x_unit", [1e-150, 1e150])
@pytest.mark.parametrize("y_unit", [1e-150, 1e150])
def test_path_is_equivariant_to_units(loss, x_unit, y_unit):
    x, y, groups, factors = make_problem(loss, 50, 8, 2)
    y_unit = 1 if loss == "logit" else y_unit
    expected = fit_path(loss, x, y, groups, factors, nlambda=6)
    actual = fit_path(loss, x * x_unit, y * y_unit, groups, factors, nlambda=6)
    actual_lambdas = actual.steps / x_unit / (y_unit if loss == "ls" else 1)
    assert_allclose(actual_lambdas, expected.steps, rtol=1e-12)
    assert_allclose(actual.slopes * x_unit / y_unit, expected.slopes, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_slopes_are_invariant_to_shifts_and_constant_columns(loss):
    x, y, groups, factors = make_problem(loss, 50, 8, 2)
    x = (x * 64).round() / 64
    shifted = np.column_stack([x + 1.7e9, np.full(50, 0.3), np.zeros(50)])
    expected = fit_path(loss, x, y, groups, factors, nlambda=6)
    actual = fit_path(loss, shifted, y, np.r_[groups, 0, 4], np.r_[factors, 1], nlambda=6)
    assert_allclose(actual.slopes[:8], expected.slopes, atol=1e-7)
    assert not actual.slopes[8:].any()


@pytest.mark.parametrize("loss", ["ls", "sqrt"])
def test_constant_response_has_zero_slopes(loss):
    x, _, groups, factors = make_problem(loss, 20, 6, 2)
    path = fit_path(loss, x, np.full(20, 0.1), groups, factors)
    assert not path.slopes.any()
    assert (np.diff(path.steps) < 0).all()
    assert_allclose(path.intercepts, 0.1, rtol=1e-15)


@pytest.mark.parametrize("loss", ["ls", "logit"])
def test_integer_weights_equal_repeated_rows(loss):
    x, y, groups, factors = make_problem(loss, 60, 12, 3)
    counts = np.arange(60) % 4
    actual = fit_path(loss, x, y, groups, factors, weights=counts / 7, nlambda=10)
    repeated = x.repeat(counts, axis=0), y.repeat(counts)
    expected = fit_path(loss, *repeated, groups, factors, nlambda=10)
    assert_optimal(loss, x, y, groups, factors, actual, weights=counts)
    assert_allclose(actual.steps, expected.steps, rtol=1e-10)
    assert_allclose(actual.slopes, expected.slopes, atol=1e-6)


def test_logit_path_is_optimal_for_proportions():
    x, y, groups, factors = make_problem("ls", 60, 12, 3)
    proportions = (4 * expit(y)).round() / 4
    path = fit_path("logit", x, proportions, groups, factors, nlambda=10)
    assert_optimal("logit", x, proportions, groups, factors, path)


def test_separable_classes_require_positive_lambda():
    x, _, groups, factors = make_problem("logit", 40, 6, 2)
    y = (x[:, 0] > 0.2).astype(float)
    path = fit_path("logit", x, y, groups, factors, lambdas=np.array([1e-2, 1e-7, 1e-11]))
    assert_optimal("logit", x, y, groups, factors, path)
    with pytest.raises(ConvergenceError, match="separate"):
        fit_path("logit", x, y, groups, factors, lambdas=np.zeros(1))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("name", "response"), [("Carseats", "Sales"), ("Credit", "Balance")])
def test_path_is_optimal_on_unscaled_model_matrix(loss, name, response):
    frame = data(name)
    y = frame.pop(response).to_numpy(float)
    if loss == "logit":
        y = (y > np.median(y)).astype(float)
    terms = [pd.get_dummies(frame[[term]], drop_first=True).to_numpy(float) for term in frame]
    sizes = np.array([term.shape[1] for term in terms])
    problem = np.hstack(terms), y, np.arange(len(sizes)).repeat(sizes), np.sqrt(sizes)
    assert_optimal(loss, *problem, fit_path(loss, *problem, nlambda=30, lambda_factor=1e-7))


def test_wide_path_has_sparse_slopes():
    problem = make_problem("ls", 15, 10_000, 10)
    path = fit_group_lasso_path(*problem, nlambda=4)
    assert isinstance(path.slopes, sparse.csc_array)
    assert_optimal("ls", *problem, path)


@pytest.mark.parametrize("column_kind", ["independent", "tied", "duplicated", "badly scaled"])
def test_sqrt_lasso_exact_fit_solves_basis_pursuit(column_kind):
    x, y, groups, factors = make_problem("sqrt", 20, 120, 1, column_kind)
    path = fit_sqrt_lasso_path(x, y, groups, factors, intercept=False, lambdas=np.array([1e-3, 0]))
    expected_norm = linprog(np.ones(240), A_eq=np.hstack([x, -x]), b_eq=y).fun
    assert_allclose((x @ path.slopes).T, [y, y], atol=1e-10)
    assert_allclose(np.abs(path.slopes).sum(axis=0), expected_norm, rtol=1e-8)


def test_sqrt_lasso_exact_fit_has_no_duality_gap():
    x, y, groups, factors = make_problem("sqrt", 20, 120, 4)
    path = fit_sqrt_lasso_path(x, y, groups, factors, intercept=False, lambdas=np.array([1e-3]))
    slopes = path.slopes[:, 0]
    norms = np.sqrt(np.bincount(groups, slopes**2))
    is_active = slopes != 0
    penalty_gradient = (factors[groups] * slopes)[is_active] / norms[groups][is_active]
    dual = np.linalg.lstsq(x[:, is_active].T, penalty_gradient)[0]
    dual /= (np.sqrt(np.bincount(groups, (dual @ x) ** 2)) / factors).max()
    assert_allclose(x @ slopes, y, atol=1e-10)
    assert dual @ y == pytest.approx(factors @ norms, rel=1e-8)


def test_sqrt_lasso_recovers_noiseless_sparse_signal():
    x, _, groups, factors = make_problem("sqrt", 40, 120, 3)
    expected = np.where(np.isin(groups, [1, 5]), np.linspace(1, 2, 120), 0)
    actual = fit_sqrt_lasso_path(x, 3 + x @ expected, groups, factors).slopes[:, -1]
    assert_array_equal(actual != 0, expected != 0)
    assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("name", RECORDED)
def test_path_matches_r(name):
    case = RECORDED[name]
    cars = data("mtcars")
    x = cars[["cyl", "disp", "hp", "drat", "wt", "qsec", "vs", "am", "gear", "carb"]]
    x = ((x - x.mean()) / x.std() + 0.25).to_numpy()[: case["rows"]]
    y = (cars.mpg > 21 if name == "logit" else cars.mpg).to_numpy(float)[: case["rows"]]
    groups = np.array([0, 0, 0, 1, 2, 2, 3, 3, 4, 5])
    path = fit_group_lasso_path(x, y, groups, np.array(case["factors"]), **case["options"])
    actual = np.vstack([path.intercepts, path.slopes])[:, case["lambda_indices"]].T.ravel()
    expected = np.array(case["coef"])
    assert_allclose(path.steps, case["lambdas"], rtol=1e-8)
    assert_allclose(actual, expected, atol=1e-6)
    assert_array_equal(actual == 0, expected == 0)


def test_path_raises_if_first_lambda_exceeds_pmax():
    with pytest.raises(ValueError, match="dfmax and pmax allow 1"):
        fit_group_lasso_path(*make_problem("ls", 50, 8, 2), lambdas=np.array([1e-3]), pmax=1)
