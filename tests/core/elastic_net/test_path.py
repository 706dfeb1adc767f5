"""Properties of fit_path, checked from the definition of the objective."""

from dataclasses import replace

import numpy as np
import pytest
from core.elastic_net.support import (
    FAMILIES,
    INVERSE_LINKS,
    SHORT_PATH,
    assert_optimal,
    build_problem,
    get_slopes,
    make_problem,
    make_random_problem,
    replace_response,
    simulate_response,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array, issparse, random_array
from scipy.special import softmax

from pyregs._core.elastic_net.errors import SeparationError
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import PathControls
from pyregs._core.elastic_net.screening import screen_coordinates
from pyregs._core.elastic_net.standardization import standardize_rows
from pyregs._exceptions import ConvergenceError


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(30))
def test_fit_path_solves_random_problems(seed, family):
    problem = make_random_problem(seed, family)
    fit = fit_path(problem, controls=SHORT_PATH)
    assert fit.truncation_reason is None
    assert_optimal(problem, fit)
    assert_optimal(problem, fit_path(problem, fit.lambdas[-1:] / 3))
    assert_optimal(problem, fit_path(problem, fit.lambdas[-3:-2] * 0.9, earlier=fit))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", [(120, 3400), (9000, 50)])
@pytest.mark.parametrize("seed", range(4))
def test_fit_path_solves_problems_that_use_float32(seed, shape, family):
    problem = make_random_problem(seed, family, shape)
    controls = PathControls(nlambda=8, lambda_min_ratio=0.1)
    assert_optimal(problem, fit_path(problem, controls=controls))


@pytest.mark.parametrize("log_mean", [7, 14, 21])
@pytest.mark.parametrize("seed", range(8))
def test_fit_path_solves_large_counts_with_unpenalized_columns(seed, log_mean):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((500, 5))
    y = rng.poisson(np.exp(log_mean + x[:, 0] + 0.3 * x[:, 1])).astype(float)
    problem = build_problem(x, y, "poisson")
    assert_optimal(problem, fit_path(problem, np.zeros(1)))
    problem = replace(problem, penalty_factor=np.array([0.0, 0, 1, 1, 1]))
    assert_optimal(problem, fit_path(problem, controls=SHORT_PATH))


@pytest.mark.parametrize("scale", [1, 1e-60, 1e60])
def test_screening_finds_violations_below_float32_resolution(scale):
    problem = make_problem(n=100, p=4000)
    datafit = standardize_rows(replace(problem, x=(problem.x + 20) * scale)).datafit
    beta = np.empty((1, 0))
    expected = datafit.compute_deviance_and_full_score(beta)[1][:, :-1]
    thresholds = np.append(np.abs(expected[0]) * (1 - 1e-10), np.inf)
    actual = screen_coordinates(datafit, beta, np.ones(1), thresholds)
    assert_array_equal(actual.candidates, np.arange(4000))
    assert_allclose(actual.candidate_scores, expected, atol=1e-13)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("alpha", [1, 0.5, 0])
@pytest.mark.parametrize("shape", [(400, 90), (50, 1500)])
def test_fit_path_solves_the_default_grid(shape, alpha, family):
    problem = make_problem(family, *shape, alpha=alpha)
    fit = fit_path(problem)
    assert_optimal(problem, fit)
    assert (np.diff(fit.lambdas) < 0).all()
    assert (np.diff(fit.dev_ratio) > 0).all()
    if alpha:
        assert not get_slopes(fit)[:, :, 0].any()
        assert get_slopes(fit)[:, :, 1].any()
        assert issparse(fit.slopes[0]) == (shape[1] > 1000)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_fit_path_solves_a_large_sparse_active_set(family):
    rng = np.random.default_rng(0)
    x = random_array((2000, 1500), density=0.004, rng=rng, format="csc")
    y = x @ rng.standard_normal(1500) + rng.standard_normal(2000)
    problem = build_problem(x, y if family == "gaussian" else (y > 0).astype(float), family)
    fit = fit_path(problem, controls=PathControls(nlambda=6, lambda_min_ratio=0.1))
    assert np.count_nonzero(get_slopes(fit)[0, :, -1]) > 700
    assert_optimal(problem, fit)


def test_fit_path_leaves_duplicate_indicators_at_zero():
    rng = np.random.default_rng(0)
    x = random_array((100, 2000), density=0.01, rng=rng, format="csc").sign()
    problem = build_problem(x, rng.standard_normal(100))
    fit = fit_path(problem)
    assert_optimal(problem, fit)
    assert np.count_nonzero(get_slopes(fit), axis=1).max() < 110


@pytest.mark.parametrize("order", ["C", "F"])
def test_fit_path_solves_x_too_large_to_copy(order):
    problem = make_problem("binomial", 30_000, 150)
    x = np.asarray(problem.x, order=order)
    x[:, 1] += 1e4
    x[0] = 1e200  # This row has weight 0.
    x.flags.writeable = False
    problem = replace_response(problem, x=x, weights=np.arange(30_000.0) % 3)
    assert_optimal(problem, fit_path(problem, np.array([0.05, 0.002])))


@pytest.mark.parametrize("seed", range(6))
def test_fit_path_interpolates_wide_data_at_tiny_lambda(seed):
    problem = make_problem(n=12 + 10 * seed, p=150, seed=seed)
    if seed % 2:
        problem = replace(problem, x=np.sign(problem.x))
    fit = fit_path(problem, np.array([0.1, 1e-3, 1e-6, 1e-10, 0]))
    assert_optimal(problem, fit)
    assert fit.dev_ratio[-1] == pytest.approx(1)


@pytest.mark.parametrize("convert", [np.asarray, csc_array])
@pytest.mark.parametrize("alpha", [1, 0])
def test_lambda_zero_is_least_squares_on_raw_powers(alpha, convert):
    x = np.arange(1.0, 22)[:, None] ** np.arange(1, 9)
    expected = 10.0 ** -np.arange(8)
    fit = fit_path(build_problem(convert(x), 2 + x @ expected, alpha=alpha), np.array([1.0, 0, 0]))
    assert_allclose(fit.slopes[0][:, 1], expected, rtol=1e-8)
    assert_allclose(fit.intercepts[0, 1:], 2, rtol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_fit_path_solves_nearly_dependent_powers_at_tiny_lambda(family):
    t = np.linspace(0, 1, 200)[:, None]
    y = simulate_response(np.random.default_rng(0), np.sin(9 * t), family)
    problem = build_problem(t ** np.arange(1, 16), y, family)
    assert_optimal(problem, fit_path(problem, np.array([1e-4, 1e-7])))


def test_lambda_zero_solves_huge_counts():
    problem = make_problem("poisson", 12, 3)
    problem = replace_response(problem, y=1e9 * (problem.loss.y + 1))
    assert_optimal(problem, fit_path(problem, np.zeros(1)))


@pytest.mark.parametrize("family", FAMILIES)
def test_lambda_zero_is_the_maximum_likelihood(family):
    problem = make_problem(family, 300, 6)
    assert_optimal(problem, fit_path(problem, np.zeros(1)))


def make_separated_problem(family):
    problem = make_problem(family)
    problem.x[:, 0] = problem.loss.y.reshape(60, -1)[:, 0] == 0
    return problem


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_separation_raises_only_without_a_penalty(family):
    problem = make_separated_problem(family)
    assert_optimal(problem, fit_path(problem, np.array([1e-3, 1e-6])))
    with pytest.raises(SeparationError, match="separate"):
        fit_path(problem, np.zeros(1))
    with pytest.raises(SeparationError, match="separate"):
        fit_path(replace(problem, penalty_factor=np.arange(8.0)))


@pytest.mark.parametrize("family", FAMILIES[1:])
@pytest.mark.parametrize("lambdas", [[0.1, 0.01], [0.1, 0]])
def test_allow_separation_gives_a_finite_fit(lambdas, family):
    problem = replace(make_separated_problem(family), penalty_factor=np.arange(8.0))
    fit = fit_path(problem, np.array(lambdas), PathControls(allow_separation=True))
    assert fit.is_separated
    assert np.abs(get_slopes(fit)[0, 0]).min() > 10
    assert np.isfinite(get_slopes(fit)).all()
    assert_optimal(problem, fit, tolerance_floor=1e-9)


@pytest.mark.parametrize("family", FAMILIES[1:3])
@pytest.mark.parametrize("limit", [-5, -30, -200, -1e5])
def test_a_limit_makes_a_separated_optimum_finite(limit, family):
    problem = make_problem(family, penalty_factor=np.arange(8.0), lower=np.full(8, float(limit)))
    problem.x[:, 0] = 0
    problem.x[np.flatnonzero(problem.loss.y == 0)[:3], 0] = 1
    fit = fit_path(problem, np.array([0.1, 0.01]))
    assert_optimal(problem, fit)
    # Beyond -30 the objective is constant to rounding, so any value up to the limit is optimal.
    assert (fit.slopes[0][0] <= max(limit, -30)).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("convert", [np.asarray, csc_array])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("p", [8, 120])
def test_an_unpenalized_constant_column_acts_as_the_intercept(p, standardize, convert, family):
    problem = make_problem(family, p=p, standardize=standardize)
    lambdas = np.array([0.1, 0.03])
    expected = fit_path(problem, lambdas)
    with_constant = replace(
        problem,
        x=convert(np.column_stack([problem.x, np.full(60, 2.0)])),
        penalty_factor=np.append(np.ones(p), 0),
        intercept=False,
    )
    # The factors are rescaled to average 1 over p + 1 columns.
    actual = get_slopes(fit_path(with_constant, lambdas * p / (p + 1)))
    assert_allclose(actual[:, :p], get_slopes(expected), atol=1e-6)
    assert_allclose(2 * actual[:, p], expected.intercepts, atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("convert", [np.asarray, csc_array])
@pytest.mark.parametrize("p", [8, 120])
def test_fit_path_is_invariant_to_units_shifts_and_order(p, convert, family):
    problem = make_problem(family, p=p, alpha=0.9)
    problem = replace(problem, x=np.round(8 * problem.x))
    expected = fit_path(problem, controls=SHORT_PATH)
    rng = np.random.default_rng(1)
    rows = rng.permutation(60)
    columns = rng.permutation(p)
    for units in (np.resize([1e-150, 1, 1e150], p), np.ones(p)):
        x = (problem.x + np.where(units == 1, np.resize([0, 1.7e9], p), 0)) * units
        changed = replace_response(problem, x=convert(x[rows][:, columns]), y=problem.loss.y[rows])
        actual = fit_path(changed, controls=SHORT_PATH)
        assert_allclose(actual.lambdas, expected.lambdas, rtol=1e-12)
        assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-7)
        slopes = get_slopes(actual) * units[columns, None]
        assert_allclose(slopes, get_slopes(expected)[:, columns], atol=1e-7)


@pytest.mark.parametrize("family", FAMILIES[:2])
@pytest.mark.parametrize("alpha", [1, 0.5, 0])
@pytest.mark.parametrize("units", [[1e-150], [1e150], [1e-150, 1, 1e150]])
def test_fit_path_solves_extreme_units_without_standardizing(units, alpha, family):
    problem = make_problem(family, alpha=alpha, standardize=False)
    problem = replace(problem, x=problem.x * np.resize(units, 8))
    assert_optimal(problem, fit_path(problem, controls=SHORT_PATH))
    assert_optimal(problem, fit_path(problem, np.array([0.05])))


@pytest.mark.parametrize("unit", [1e-170, 1e-150, 1e150])
def test_fit_path_is_invariant_to_the_unit_of_y(unit):
    problem = make_problem(alpha=0.5)
    expected = fit_path(problem)
    actual = fit_path(replace_response(problem, y=unit * problem.loss.y))
    assert_allclose(actual.lambdas / unit, expected.lambdas)
    assert_allclose(actual.slopes[0] / unit, expected.slopes[0], atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_fit_path_solves_data_with_an_extreme_row(family):
    problem = make_problem(family)
    problem.x[7] *= 1e6
    assert_optimal(problem, fit_path(problem))


@pytest.mark.parametrize("thresh", [None, 1e-7])
@pytest.mark.parametrize("alpha", [1, 0])
@pytest.mark.parametrize("convert", [np.asarray, csc_array])
@pytest.mark.parametrize(
    ("x", "y", "family", "mean"),
    [
        ([[1, 2]], [5], "gaussian", 5),
        ([[1, 2], [2, 1], [4, 4]], [0.3, 0.1 + 0.2, 0.3], "gaussian", 0.3),
        ([[1, 1], [-1, 1], [1, -1], [-1, -1]], [1, -1, -1, 1], "gaussian", 0),
        ([[0.3, 0], [0.1 + 0.2, 0], [0.3, 0]], [1, 2, 6], "gaussian", 3),
        ([[0.3, 0], [0.1 + 0.2, 0], [0.3, 0]], [1, 2, 6], "poisson", 3),
        ([[1, 2], [2, 1], [4, 4]], [2, 2, 2], "poisson", 2),
        ([[1, 2], [2, 1], [4, 4]], [0, 0, 0], "poisson", 0),
        ([[1, 2], [2, 1], [4, 4]], [0, 0, 0], "binomial", 0),
        ([[1, 2], [2, 1], [4, 4]], [1, 1, 1], "binomial", 1),
    ],
)
def test_fit_path_returns_the_mean_without_signal(x, y, family, mean, convert, alpha, thresh):
    problem = build_problem(convert(np.array(x, float)), np.array(y, float), family, alpha=alpha)
    for lambdas in (None, np.array([1, 0.0])):
        fit = fit_path(problem, lambdas, PathControls(nlambda=5, thresh=thresh))
        assert np.isfinite(fit.lambdas).all()
        assert not fit.dev_ratio.any()
        assert not get_slopes(fit).any()
        assert_allclose(INVERSE_LINKS[type(problem.loss)](fit.intercepts), mean, atol=1e-14)


def test_one_predictor_is_soft_thresholded():
    problem = make_problem(p=1)
    x = problem.x[:, 0]
    lambdas = np.array([10, 0.3, 0.3, 0])
    score = np.mean((x - x.mean()) * problem.loss.y) / x.std()
    expected = np.sign(score) * np.maximum(abs(score) - lambdas, 0) / x.std()
    assert_allclose(fit_path(problem, lambdas).slopes[0][0], expected)


@pytest.mark.parametrize("absent_class", [0, 2])
def test_an_absent_class_gets_no_probability(absent_class):
    problem = make_problem("multinomial")
    problem = replace_response(problem, weights=1 - problem.loss.y[:, absent_class])
    fit = fit_path(problem, controls=SHORT_PATH)
    assert_optimal(problem, fit)
    assert softmax(fit.intercepts, axis=0)[absent_class].max() < 1e-9


def test_two_classes_split_the_binomial_slopes():
    problem = make_problem("binomial")
    y = np.column_stack([1 - problem.loss.y, problem.loss.y])
    expected = fit_path(problem, controls=SHORT_PATH)
    actual = fit_path(build_problem(problem.x, y, "multinomial"), controls=SHORT_PATH)
    half_slopes = expected.slopes[0] / 2
    assert_allclose(get_slopes(actual), [-half_slopes, half_slopes], atol=1e-7)
    assert_allclose(actual.intercepts[1], expected.intercepts[0] / 2, atol=1e-7)


@pytest.mark.parametrize("thresh", [None, 1e-7])
def test_dfmax_pmax_and_maxit_end_a_path(thresh):
    problem = make_problem(p=30)
    controls = PathControls(thresh=thresh)
    full = fit_path(problem, controls=controls)
    fit = fit_path(problem, controls=replace(controls, dfmax=6))
    df = np.count_nonzero(fit.slopes[0], axis=0)
    assert df[-1] > 6 >= df[:-1].max()
    assert fit.truncation_reason is None
    assert len(fit_path(problem, full.lambdas, replace(controls, dfmax=6)).lambdas) > len(df)

    for name, limit in (("pmax", 6), ("maxit", 20)):
        fit = fit_path(problem, controls=replace(controls, **{name: limit}))
        assert name in fit.truncation_reason
        assert 1 < len(fit.lambdas) < len(full.lambdas)
        assert_array_equal(fit.slopes[0], full.slopes[0][:, : len(fit.lambdas)])
    with pytest.raises(ConvergenceError, match="pmax"):
        fit_path(problem, np.array([1e-3]), replace(controls, pmax=2))


def test_a_zero_limit_disables_fdev_unless_told_otherwise():
    problem = make_problem(lower=np.zeros(8))
    assert len(fit_path(problem).lambdas) == 100
    assert (
        len(fit_path(problem, controls=PathControls(zero_limit_disables_fdev=False)).lambdas) < 100
    )


def test_fdev_devmax_mnlam_and_eps_set_the_default_grid():
    problem = make_problem()
    assert len(fit_path(problem).lambdas) < 100
    full = fit_path(problem, controls=PathControls(fdev=0, lambda_min_ratio=1e-9, eps=1e-5))
    assert len(full.lambdas) == 100
    assert full.lambdas[-1] / full.lambdas[0] == pytest.approx(1e-5)
    dev_ratio = fit_path(problem, controls=PathControls(devmax=0.3)).dev_ratio
    assert dev_ratio[-2] <= 0.3 < dev_ratio[-1]
    assert len(fit_path(problem, controls=PathControls(devmax=0.01, mnlam=9)).lambdas) == 9


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_coordinate_descent_reaches_the_optimum_with_a_tiny_thresh(family):
    problem = make_problem(family, alpha=0.7, lower=np.full(8, -0.1))
    expected = fit_path(problem, controls=SHORT_PATH)
    sparse_problem = replace(problem, x=csc_array(problem.x))
    actual = fit_path(sparse_problem, expected.lambdas, PathControls(thresh=1e-22))
    assert_allclose(actual.slopes[0], expected.slopes[0], atol=1e-7)
