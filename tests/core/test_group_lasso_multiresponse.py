"""The "mgaussian" and grouped multinomial paths: KKT conditions, invariances and R's results."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import load_answers
from scipy import sparse
from scipy.special import softmax

from pyregs import data
from pyregs._core.elastic_net.problem import ElasticNetProblem, PathControls
from pyregs._core.group_lasso import solver
from pyregs._core.group_lasso.descent import compute_descent_steps
from pyregs._core.group_lasso.multiresponse import fit_multiresponse_path
from pyregs._core.losses.canonical import MultiGaussianLoss, MultinomialLoss
from pyregs._core.path import to_dense

RECORDED = load_answers("groups_multiresponse")
LOSSES = {"mgaussian": MultiGaussianLoss, "multinomial": MultinomialLoss}
SHORT_PATH = PathControls(nlambda=12, lambda_min_ratio=0.002)
for_each_family = pytest.mark.parametrize("family", LOSSES)


def make_problem(family, n, p, column_kind="independent", response_count=3):
    rng = np.random.default_rng([n, p])
    x = rng.standard_normal((n, p))
    if column_kind == "correlated":
        x = 0.03 * x + rng.standard_normal((n, 1))
    elif column_kind == "duplicated":
        x = x[:, rng.integers(0, p // 2, p)]
    elif column_kind == "sparse":
        x *= rng.random((n, p)) < 0.015
    signal_count = min(p, 6)
    y = x[:, :signal_count] @ rng.standard_normal((signal_count, response_count))
    y += rng.standard_normal(y.shape)
    if family == "multinomial":
        y = np.eye(response_count)[y.argmax(axis=1)]
    x *= 10 ** rng.uniform(-1, 1, p)
    x = sparse.csc_array(x) if column_kind == "sparse" else x + 1
    return ElasticNetProblem(x, LOSSES[family](y))


def add_all_options(problem):
    """Add weights, an offset, and penalty factors that include 0 and infinity."""
    rng = np.random.default_rng(1)
    n, p = problem.x.shape
    penalty_factor = rng.uniform(0.5, 2, p)
    penalty_factor[:2] = 0, np.inf
    return replace(
        problem,
        loss=problem.loss.replace_weights(rng.integers(0, 4, n) / 3),
        offset=rng.normal(0, 0.5, problem.loss.y.shape),
        penalty_factor=penalty_factor,
    )


def stack_slopes(result):
    """Return an array of shape (lambdas, p, K)."""
    return np.array([to_dense(matrix) for matrix in result.slopes]).T


def assert_optimal(problem, result):
    """Check the subgradient conditions of glmnet's objective, in the units of the data."""
    x = to_dense(problem.x)
    y = problem.loss.y
    weights = problem.loss.weights / problem.loss.weights.sum()
    sd = np.sqrt(weights @ (x - weights @ x) ** 2)
    factor = np.ones(len(sd)) if problem.penalty_factor is None else problem.penalty_factor
    is_used = np.isfinite(factor) & (np.ptp(x[weights > 0], axis=0) > 0)
    factor = np.where(np.isfinite(factor), factor, 1)
    factor = (factor / factor.mean())[is_used, None]
    scales = sd[is_used, None] if problem.standardize else 1
    for lambda_, intercepts, slopes in zip(
        result.lambdas, result.intercepts.T, stack_slopes(result), strict=True
    ):
        eta = intercepts + x @ slopes + (0 if problem.offset is None else problem.offset)
        mu = eta if problem.loss.is_quadratic else softmax(eta, axis=1)
        residuals = weights[:, None] * (y - mu)
        assert not slopes[~is_used].any()
        if problem.intercept:
            assert np.abs(residuals.sum(axis=0)).max() <= 1e-8
            residuals -= np.outer(weights, residuals.sum(axis=0))
        else:
            assert not intercepts.any()
        beta = slopes[is_used] * scales
        scores = x[:, is_used].T @ residuals / scales
        scores -= lambda_ * (1 - problem.alpha) * factor * beta
        thresholds = lambda_ * problem.alpha * factor
        norms = np.linalg.norm(beta, axis=1, keepdims=True)
        active_violations = np.abs(scores - thresholds * beta / np.where(norms, norms, 1))
        inactive_violations = np.linalg.norm(scores, axis=1, keepdims=True) - thresholds
        violations = np.where(norms, active_violations, inactive_violations)
        assert violations.max() <= 1e-8 * lambda_ + 1e-10


@for_each_family
@pytest.mark.parametrize("alpha", [1, 0.4, 1e-5, 0])
@pytest.mark.parametrize("column_kind", ["independent", "correlated", "duplicated"])
@pytest.mark.parametrize("shape", [(60, 8), (20, 70), (250, 30)], ids=str)
def test_path_meets_kkt_conditions(family, alpha, column_kind, shape):
    problem = replace(make_problem(family, *shape, column_kind), alpha=alpha)
    assert_optimal(problem, fit_multiresponse_path(problem, controls=SHORT_PATH))


@for_each_family
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("shape", [(80, 10), (40, 60)], ids=str)
def test_path_is_optimal_with_weights_offset_and_factors(family, intercept, standardize, shape):
    problem = add_all_options(make_problem(family, *shape, response_count=4))
    problem = replace(problem, alpha=0.7, intercept=intercept, standardize=standardize)
    assert_optimal(problem, fit_multiresponse_path(problem, controls=SHORT_PATH))


@for_each_family
@pytest.mark.parametrize("shape", [(400, 40), (150, 200)], ids=str)
def test_sparse_path_equals_dense_path(family, shape):
    problem = replace(add_all_options(make_problem(family, *shape, "sparse")), alpha=0.8)
    controls = PathControls(nlambda=8, lambda_min_ratio=0.05)
    actual = fit_multiresponse_path(problem, controls=controls)
    expected = fit_multiresponse_path(replace(problem, x=problem.x.toarray()), controls=controls)
    assert_optimal(problem, actual)
    assert_allclose(actual.lambdas, expected.lambdas, rtol=1e-9)
    assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-7)


@for_each_family
@pytest.mark.parametrize("alpha", [1, 0])
@pytest.mark.parametrize("shape", [(200, 5), (12, 30)], ids=str)
def test_path_accepts_huge_repeated_and_zero_lambdas(family, alpha, shape):
    problem = replace(make_problem(family, *shape), alpha=alpha)
    lambdas = np.array([1e6, 0.05, 0.05, 1e-7, 0, 0])
    result = fit_multiresponse_path(problem, lambdas)
    assert result.lambdas.tolist() == lambdas.tolist()
    assert_optimal(problem, result)


@for_each_family
def test_grid_starts_at_least_lambda_that_zeroes_penalized_columns(family):
    problem = replace(add_all_options(make_problem(family, 80, 10)), alpha=0.5)
    controls = PathControls(nlambda=2, lambda_min_ratio=0.9999)
    slopes = stack_slopes(fit_multiresponse_path(problem, controls=controls))
    assert slopes.any(axis=2).sum(axis=1).tolist() == [1, 2]


def test_multinomial_coefficients_sum_to_zero_over_classes():
    problem = add_all_options(make_problem("multinomial", 200, 5))
    result = fit_multiresponse_path(problem, np.array([0.1, 0.01, 0]))
    assert_allclose(result.intercepts.sum(axis=0), 0, atol=1e-12)
    assert_allclose(stack_slopes(result).sum(axis=2), 0, atol=1e-12)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_mgaussian_lasso_is_equivariant_to_units(unit):
    problem = make_problem("mgaussian", 60, 8)
    scaled = ElasticNetProblem(problem.x / unit, MultiGaussianLoss(problem.loss.y * np.sqrt(unit)))
    expected = fit_multiresponse_path(problem, controls=SHORT_PATH)
    actual = fit_multiresponse_path(scaled, controls=SHORT_PATH)
    assert_allclose(actual.lambdas, expected.lambdas * np.sqrt(unit), rtol=1e-10)
    assert_allclose(stack_slopes(actual) / unit**1.5, stack_slopes(expected), atol=1e-6)


@pytest.mark.parametrize("constant_count", [1, 3])
def test_constant_response_has_zero_slopes(constant_count):
    problem = make_problem("mgaussian", 60, 8)
    problem.loss.y[:, :constant_count] = 0.1
    result = fit_multiresponse_path(problem, controls=SHORT_PATH, standardize_response=True)
    assert_allclose(stack_slopes(result)[..., :constant_count], 0, atol=1e-14)
    assert_allclose(result.intercepts[:constant_count], 0.1)


@for_each_family
def test_constant_columns_give_null_model(family):
    problem = replace(make_problem(family, 30, 2), x=np.ones((30, 2)))
    result = fit_multiresponse_path(problem, controls=SHORT_PATH)
    assert not stack_slopes(result).any()
    assert_allclose(result.dev_ratio, 0, atol=1e-13)


@for_each_family
def test_finite_limits_raise(family):
    problem = replace(make_problem(family, 30, 2), lower=np.zeros(2))
    with pytest.raises(ValueError, match="lower_limits is not supported"):
        fit_multiresponse_path(problem)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mgaussian", {}),
        ("mgaussian standardized", {"alpha": 0.5}),
        ("mgaussian no intercept", {"alpha": 0.5, "intercept": False, "standardize": False}),
        ("multinomial", {"alpha": 0.5, "penalty_factor": np.array([1, 0, 2, 1, np.inf])}),
    ],
)
def test_default_path_matches_r(name, options):
    frame = data("Carseats")
    x = frame[["Price", "Income", "Advertising", "Population", "CompPrice"]].to_numpy(float)
    weights = frame["Education"].to_numpy(float)
    if name == "multinomial":
        loss = MultinomialLoss(np.eye(3)[(frame["Sales"] // 5.5).astype(int)], weights)
    else:
        loss = MultiGaussianLoss(frame[["Sales", "Age"]].to_numpy(float), weights)
    problem = ElasticNetProblem(x, loss, **options)
    result = fit_multiresponse_path(problem, standardize_response="standardized" in name)
    coefficients = np.vstack([result.intercepts[:, 20], stack_slopes(result)[20]]).T.ravel()
    actual = [len(result.lambdas), result.lambdas[1], result.dev_ratio[-1], *coefficients]
    assert_allclose(actual, RECORDED[name], rtol=1e-5, atol=1e-9)
    if problem.intercept:
        assert_allclose(result.nulldev, RECORDED[f"{name} nulldev"], rtol=1e-10)


def test_descent_stops_at_its_rounding_error_despite_the_shift_of_classes(monkeypatch):
    convergence_flags = []

    def compute_strict_steps(subproblem, _):
        strict = replace(subproblem, kkt_tolerance=1e-12 * subproblem.kkt_tolerance)
        steps, has_converged = compute_descent_steps(strict, max_iterations=1000)
        convergence_flags.append(has_converged)
        return steps, has_converged

    monkeypatch.setattr(solver, "compute_descent_steps", compute_strict_steps)
    problem = make_problem("multinomial", 300, 30)
    result = fit_multiresponse_path(problem, controls=PathControls(20, lambda_min_ratio=0.1))
    assert convergence_flags and all(convergence_flags)
    assert_optimal(problem, result)
