"""Newton-CG: its KKT conditions, and its agreement with the general solver."""

from dataclasses import replace

import numpy as np
import pytest
from core.elastic_net.support import (
    FAMILIES,
    assert_optimal,
    build_problem,
    get_slopes,
    make_random_problem,
    simulate_response,
)
from numpy.testing import assert_allclose
from scipy.sparse import csc_array, random_array

from pyregs._core.elastic_net import (
    newton_cg,
    newton_cg_block,
    newton_cg_matrix,
    newton_cg_preconditioner,
    solver_choice,
)
from pyregs._core.elastic_net.newton_cg import solve_by_newton_cg, supports_newton_cg
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import PathControls

CONTROLS = PathControls(nlambda=20, lambda_min_ratio=0.03)


def make_sparse_problem(kind, family, n, p, **options):
    rng = np.random.default_rng([n, p])
    if kind == "indicators":
        x = random_array((n, p), density=0.04, rng=rng).sign().toarray()
    else:
        rates = np.outer(rng.gamma(2, 2, n), 1 / np.arange(1, p + 1))
        x = rng.poisson(rates).astype(float)
    return build_problem(csc_array(x), simulate_response(rng, x, family), family, **options)


@pytest.fixture
def fit_by_newton_cg(monkeypatch):
    """Return a function that fits a path, and asserts whether the general solver was needed."""
    # These small problems must reach the stages that are meant for large working sets.
    monkeypatch.setattr(newton_cg, "MIN_HEAVY_BALL_COLUMNS", 40)
    monkeypatch.setattr(newton_cg, "MIN_COARSE_COLUMNS", 80)
    monkeypatch.setattr(newton_cg_preconditioner, "MIN_COLUMN_COUNT", 60)

    def fit(problem, lambdas=None, controls=CONTROLS, expects_fallback=False):
        segments = []

        def record_segments(standardized, start, scaled_lambdas):
            assert supports_newton_cg(standardized)
            for segment in solve_by_newton_cg(standardized, start, scaled_lambdas):
                segments.append(segment)
                yield segment

        with monkeypatch.context() as patch:
            patch.setattr(solver_choice, "select_solver", lambda *_: record_segments)
            result = fit_path(problem, lambdas, controls)
        solved_count = sum(len(segment.beta) for segment in segments)
        assert (solved_count < len(result.lambdas)) == expects_fallback
        return result

    return fit


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["word counts", "indicators"])
@pytest.mark.parametrize("shape", [(200, 600), (700, 150)], ids=str)
def test_path_is_optimal_and_agrees_with_general_solver(fit_by_newton_cg, family, kind, shape):
    problem = make_sparse_problem(kind, family, *shape)
    actual = fit_by_newton_cg(problem)
    expected = fit_path(replace(problem, x=problem.x.toarray()), controls=CONTROLS)
    assert_optimal(problem, actual)
    assert_allclose(actual.lambdas, expected.lambdas, rtol=1e-10)
    assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-7)


@pytest.mark.parametrize("family", FAMILIES)
def test_elastic_net_with_all_options_equals_general_solver(fit_by_newton_cg, family):
    rng = np.random.default_rng(0)
    n, p = 200, 400
    problem = make_sparse_problem(
        "word counts",
        family,
        n,
        p,
        alpha=0.5,
        weights=rng.choice([0, 1, 2.5], n),
        penalty_factor=np.append(0, rng.choice([0.5, 1, 2, np.inf], p - 1)),
        lower=rng.choice([0, -0.1, -np.inf], p),
        upper=rng.choice([0.1, np.inf], p),
    )
    problem = replace(problem, offset=rng.normal(0, 0.3, problem.loss.y.shape))
    actual = fit_by_newton_cg(problem)
    expected = fit_path(replace(problem, x=problem.x.toarray()), controls=CONTROLS)
    assert_optimal(problem, actual)
    # The multinomial slopes of the unpenalized column are unique only up to a constant.
    assert_allclose(get_slopes(actual)[:, 1:], get_slopes(expected)[:, 1:], atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", [4, 9, 10, 22, 35, 46, 54, 66])
def test_path_is_optimal_on_correlated_and_degenerate_columns(fit_by_newton_cg, family, seed):
    problem = make_random_problem(seed, family)
    problem = replace(problem, x=csc_array(problem.x))
    assert_optimal(problem, fit_by_newton_cg(problem))


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_path_accepts_huge_repeated_and_distant_lambdas(fit_by_newton_cg, family):
    problem = make_sparse_problem("word counts", family, 200, 600)
    lambdas = np.array([1e200, 1e3, 0.1, 0.1, 0.003])
    actual = fit_by_newton_cg(problem, lambdas)
    assert actual.lambdas.tolist() == lambdas.tolist()
    assert_optimal(problem, actual)


@pytest.mark.parametrize("controls", [PathControls(), PathControls(fdev=0)])
def test_gram_path_ends_where_general_solver_ends(fit_by_newton_cg, controls):
    problem = make_sparse_problem("indicators", "gaussian", 700, 150)
    actual = fit_by_newton_cg(problem, controls=controls)
    expected = fit_path(replace(problem, x=problem.x.toarray()), controls=controls)
    assert actual.moments is not None
    assert_optimal(problem, actual)
    assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-7)


def test_general_solver_continues_after_nonconvergence(fit_by_newton_cg, monkeypatch):
    monkeypatch.setattr(newton_cg_block, "MAX_NEWTON_STEPS", 2)
    problem = make_sparse_problem("word counts", "binomial", 200, 600)
    actual = fit_by_newton_cg(problem, expects_fallback=True)
    assert len(actual.lambdas) == CONTROLS.nlambda
    assert_optimal(problem, actual)


@pytest.mark.parametrize("max_columns", [0, 100])
def test_products_do_not_depend_on_the_storage(monkeypatch, max_columns):
    monkeypatch.setattr(newton_cg_matrix, "MAX_SCATTERED_COLUMNS", max_columns)
    rng = np.random.default_rng(3)
    # Small integers make the float32 products exact.
    entries = csc_array(rng.poisson(0.4, (8, 20)).astype(float))
    shift = rng.integers(-3, 4, 20).astype(float)
    vectors = rng.integers(-3, 4, (8, 3)).astype(float)
    z = entries.toarray() - shift
    double = newton_cg_matrix.ShiftedSparseMatrix(entries, shift)
    single, order = double.sort_single_precision()
    for matrix, rows in [(double, vectors), (single, vectors[order].astype(np.float32))]:
        np.testing.assert_array_equal(matrix.correlate_vectors(rows), z.T @ vectors)
        np.testing.assert_array_equal(matrix.correlate_squares(rows), z.T**2 @ vectors)


@pytest.mark.parametrize("class_count", [1, 3])
def test_preconditioner_inverts_the_terms_of_the_dominant_rows(monkeypatch, class_count):
    monkeypatch.setattr(newton_cg_preconditioner, "MIN_COLUMN_COUNT", 0)
    rng = np.random.default_rng(4)
    x = rng.poisson(0.2, (12, 30)).astype(np.float32)
    x[:, 5] = 0
    matrix = newton_cg_matrix.ShiftedSparseMatrix(csc_array(x), np.zeros(30, np.float32))
    curvatures = rng.uniform(0.1, 1, (class_count, 2, 12)).astype(np.float32)
    dominant = newton_cg_preconditioner.find_dominant_rows(matrix, curvatures)
    assert (np.diff(dominant.entries.indptr) == 1).all()

    diagonal = np.hstack(curvatures @ x**2) + 0.1
    is_free = rng.random(diagonal.shape) < 0.8
    preconditioner = newton_cg_preconditioner.Preconditioner(diagonal, 0, is_free, dominant)
    preconditioner.fix_coordinates(np.array([3, 8]))
    is_free.T.flat[[3, 8]] = False
    residuals = rng.normal(size=diagonal.shape)
    actual = preconditioner.multiply_residuals(residuals)
    assert not actual[~is_free].any()
    entries = dominant.entries.toarray()
    for row, mask in enumerate(is_free):
        approximation = entries.T * dominant.curvatures[:, row] @ entries
        np.fill_diagonal(approximation, diagonal[row])
        expected = np.linalg.solve(approximation[np.ix_(mask, mask)], residuals[row, mask])
        np.testing.assert_allclose(actual[row, mask], expected, atol=1e-4)
