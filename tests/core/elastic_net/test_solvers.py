"""Each solver alone on realistic data: the KKT conditions, and agreement with the general one."""

from dataclasses import replace

import numpy as np
import pytest
from core.elastic_net.support import (
    assert_optimal,
    build_problem,
    get_slopes,
    make_problem,
    make_random_problem,
    simulate_response,
    to_dense,
)
from numpy.testing import assert_allclose
from scipy.sparse import csc_array, random_array

from benchmarks import realistic
from pyregs._core.elastic_net import duplicate_rows, homotopy, solver_choice, tableau
from pyregs._core.elastic_net.block_path import solve_by_newton_blocks
from pyregs._core.elastic_net.column_scales import standardize_matrix
from pyregs._core.elastic_net.continuation import solve_by_continuation
from pyregs._core.elastic_net.damped_newton import solve_by_damped_newton
from pyregs._core.elastic_net.homotopy import solve_by_homotopy
from pyregs._core.elastic_net.low_density_matrix import LowDensityMatrix
from pyregs._core.elastic_net.newton_cg import solve_by_newton_cg
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import PathControls
from pyregs._core.elastic_net.ridge import solve_by_lanczos, solve_in_row_space
from pyregs._core.elastic_net.standardization import standardize_rows


def simulate_word_counts(rng, n, p):
    return rng.poisson(np.outer(rng.gamma(2, 2, n), 1 / np.arange(1, p + 1))).astype(float)


def simulate_indicators(rng, n, p):
    return (rng.random((n, p)) < 0.05).astype(float)


CONTROLS = PathControls(nlambda=16, lambda_min_ratio=0.05)
DATA = {
    "tall": (realistic.simulate_measurements, 120, 12),
    "square": (realistic.simulate_measurements, 70, 66),
    "wide": (realistic.simulate_measurements, 50, 700),
    "spectra": (realistic.simulate_spectra, 60, 150),
    "factors": (realistic.simulate_factors, 450, 14),
    "genotypes": (realistic.simulate_genotypes, 60, 500),
    "heavy tails": (realistic.simulate_heavy_tails, 90, 25),
    "word counts": (simulate_word_counts, 100, 400),
    "indicators": (simulate_indicators, 300, 60),
}
VARIANTS = ["plain", "options", "limits"]


def make_realistic_problem(kind, family, variant, alpha=1.0):
    data = realistic.make_problem(*DATA[kind], family)
    y = np.eye(realistic.CLASS_COUNT)[data.y.astype(int)] if family == "multinomial" else data.y
    if variant == "plain":
        return build_problem(data.x, y, family, alpha=alpha)
    rng = np.random.default_rng(0)
    n, p = data.x.shape
    factor = rng.choice([0.5, 1, 2, np.inf], p, p=[0.3, 0.3, 0.3, 0.1])
    # An unpenalized indicator would separate a rare class.
    if kind not in ("factors", "indicators"):
        factor[np.argmax(data.x.std(axis=0))] = 0
    problem = build_problem(
        csc_array(data.x) if kind == "factors" else data.x,
        y,
        family,
        weights=rng.choice([0, 1, 1, 2.5], n),
        alpha=alpha,
        offset=rng.normal(0, 0.2, y.shape),
        penalty_factor=factor,
        standardize=False,
    )
    if variant == "limits":
        limits = rng.choice([0, 0.05, np.inf], (2, p))
        return replace(problem, lower=-limits[0], upper=limits[1])
    return problem


def fit_with_solver(monkeypatch, solver, problem, lambdas=None):
    """Return the fit, and the number of lambdas that `solver` solved without the fallback."""
    counts = []

    def count_solutions(*arguments):
        for segment in solver(*arguments):
            counts.append(len(segment.beta))
            yield segment

    with monkeypatch.context() as patch:
        patch.setattr(solver_choice, "select_solver", lambda _: count_solutions)
        return fit_path(problem, lambdas, CONTROLS), sum(counts)


def assert_solver_is_correct(monkeypatch, solver, problem):
    actual, solved_count = fit_with_solver(monkeypatch, solver, problem)
    assert solved_count >= len(actual.lambdas)
    assert_optimal(problem, actual)
    # The slopes of dependent columns are not unique, but the deviance is.
    expected, _ = fit_with_solver(monkeypatch, solve_by_newton_blocks, problem, actual.lambdas)
    assert_optimal(problem, expected)
    assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-7)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("variant", VARIANTS[:2])
def test_homotopy_solves_realistic_data(monkeypatch, variant, kind):
    problem = make_realistic_problem(kind, "gaussian", variant)
    assert_solver_is_correct(monkeypatch, solve_by_homotopy, problem)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("variant", VARIANTS[:2])
@pytest.mark.parametrize(
    ("family", "alpha"), [("binomial", 1), ("poisson", 1), ("binomial", 0.4), ("gaussian", 0.6)]
)
def test_continuation_solves_realistic_data(monkeypatch, family, alpha, variant, kind):
    problem = make_realistic_problem(kind, family, variant, alpha)
    assert_solver_is_correct(monkeypatch, solve_by_continuation, problem)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("variant", VARIANTS[:2])
@pytest.mark.parametrize(("family", "alpha"), [("multinomial", 1), ("binomial", 0.5)])
def test_damped_newton_solves_realistic_data(monkeypatch, family, alpha, variant, kind):
    problem = make_realistic_problem(kind, family, variant, alpha)
    assert_solver_is_correct(monkeypatch, solve_by_damped_newton, problem)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("variant", VARIANTS[:2])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_newton_cg_solves_realistic_data(monkeypatch, family, variant, kind):
    problem = make_realistic_problem(kind, family, variant)
    problem = replace(problem, x=csc_array(problem.x))
    assert_solver_is_correct(monkeypatch, solve_by_newton_cg, problem)


@pytest.mark.parametrize("kind", DATA)
def test_continuation_solves_several_classes(monkeypatch, kind):
    problem = make_realistic_problem(kind, "multinomial", "options")
    problem = replace(problem, penalty_factor=problem.penalty_factor.clip(0.5))
    assert_solver_is_correct(monkeypatch, solve_by_continuation, problem)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_fit_path_solves_realistic_data_with_limits(family, kind):
    problem = make_realistic_problem(kind, family, "limits")
    assert_optimal(problem, fit_path(problem, controls=CONTROLS))


@pytest.mark.parametrize("start_index", [0, 4])
def test_tableau_on_columns_equals_tableau_on_their_gram_matrix(monkeypatch, start_index):
    monkeypatch.setattr(tableau, "PENDING_UPDATE_COUNT", 2)
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(15, 90))
    scores = rng.normal(size=15) @ columns
    lambdas = np.abs(scores).max() * np.geomspace(1.1, 0.001, 20)

    def compute_path(start, uses_columns):
        solver = tableau.Tableau(scores, 0.0, np.ones(90), np.sign(start))
        if uses_columns:
            assert solver.sweep_columns(columns)
        else:
            assert solver.sweep_gram(columns.T @ columns)
        with np.errstate(all="ignore"):
            return solver.compute_path(lambdas[start_index if start.any() else 0 :], np.inf)

    expected = compute_path(np.zeros(90), uses_columns=False)[start_index:]
    assert np.count_nonzero(expected[-1]) == 15
    assert_allclose(compute_path(expected[0], uses_columns=True), expected, atol=1e-10)


def test_homotopy_refines_an_inaccurate_tableau(monkeypatch):
    compute_path = homotopy.Tableau.compute_path

    def compute_inaccurate_path(*arguments):
        beta = compute_path(*arguments) * (1 + 1e-5)
        beta[3] = 0
        return beta

    monkeypatch.setattr(homotopy.Tableau, "compute_path", compute_inaccurate_path)
    assert_solver_is_correct(monkeypatch, solve_by_homotopy, make_problem())


@pytest.mark.parametrize("solved_count", [0, 5])
def test_the_general_solver_continues_where_another_stops(monkeypatch, solved_count):
    def solve_prefix(standardized, start, scaled_lambdas):
        return solve_by_homotopy(standardized, start, scaled_lambdas[:solved_count])

    problem = make_problem()
    actual, _ = fit_with_solver(monkeypatch, solve_prefix, problem)
    assert_allclose(get_slopes(actual), get_slopes(fit_path(problem, None, CONTROLS)), atol=1e-8)


@pytest.mark.parametrize(
    ("family", "shape", "options", "expected"),
    [
        ("gaussian", (50, 600), {}, solve_by_homotopy),
        ("gaussian", (50, 600), {"alpha": 0}, solve_by_lanczos),
        ("gaussian", (50, 600), {"lower": np.zeros(600)}, solve_by_newton_blocks),
        ("binomial", (50, 600), {}, solve_by_continuation),
        ("binomial", (50, 600), {"alpha": 0}, solve_in_row_space),
        ("gaussian", (50, 600), {"alpha": 0.5}, solve_by_continuation),
        ("binomial", (100, 10), {"alpha": 0}, solve_by_continuation),
        ("binomial", (6000, 10), {}, solve_by_newton_blocks),
        ("multinomial", (100, 10), {}, solve_by_newton_blocks),
    ],
)
def test_select_solver_follows_its_table(family, shape, options, expected):
    standardized = standardize_rows(make_problem(family, *shape, **options))
    assert solver_choice.select_solver(standardized) is expected


def test_select_solver_recognizes_the_structure_of_x():
    def select_for(x, family):
        y = make_problem(family, x.shape[0]).loss.y
        return solver_choice.select_solver(standardize_rows(build_problem(x, y, family)))

    rng = np.random.default_rng(0)
    words = random_array((600, 2000), density=0.01, rng=rng, format="csc")
    factors = realistic.simulate_factors(rng, 600, 20)
    heavy_tails = realistic.simulate_heavy_tails(rng, 400, 20)
    assert (
        select_for(realistic.simulate_spectra(rng, 300, 200), "multinomial")
        is solve_by_continuation
    )
    assert select_for(words, "binomial") is solve_by_newton_cg
    assert select_for(factors, "binomial") is solve_by_damped_newton
    assert select_for(heavy_tails, "multinomial") is solve_by_damped_newton


@pytest.mark.parametrize("intercept", [True, False])
def test_low_density_matrix_equals_the_dense_matrix(intercept):
    rng = np.random.default_rng(0)
    x = random_array((40, 15), density=0.2, rng=rng, format="csc")
    implicit, _ = standardize_matrix(x, np.full(40, 1 / 40), intercept)
    matrix = LowDensityMatrix.from_implicit(implicit)
    left_indices = np.array([0, 3, 4, 15])
    right_indices = np.array([1, 3, 9])
    left = matrix.select(left_indices)
    z = implicit.to_dense()
    weights = rng.random(40)
    beta = rng.normal(size=(2, 4))
    actual = left.compute_cross_product(matrix.select(right_indices), weights)
    assert_allclose(actual, z[:, left_indices].T * weights @ z[:, right_indices], atol=1e-12)
    assert_allclose(left.to_dense(), z[:, left_indices], atol=1e-12)
    assert_allclose(left.multiply_coefficients(beta), beta @ z[:, left_indices].T, atol=1e-12)
    assert_allclose(
        left.correlate_residuals(weights[None])[0], weights @ z[:, left_indices], atol=1e-12
    )


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("thresh", [None, 1e-7])
@pytest.mark.parametrize("convert", [np.asarray, csc_array])
def test_merging_duplicate_rows_does_not_change_the_fit(monkeypatch, convert, thresh, family):
    problem = make_random_problem(1, family, (600, 5))
    rng = np.random.default_rng(0)
    y = problem.loss.y
    x = convert(rng.integers(0, 2, (600, 4)).astype(float))
    offset = np.broadcast_to(rng.integers(0, 2, 600), y.T.shape).T * np.ones(y.shape)
    problem = build_problem(x, y, family, rng.choice([0, 1, 2.5], 600), offset=offset, alpha=0.8)
    assert duplicate_rows.merge_duplicate_rows(problem)[0].x.shape == (32, 4)
    controls = replace(CONTROLS, thresh=thresh)
    actual = fit_path(problem, controls=controls)
    monkeypatch.setattr(duplicate_rows, "MIN_ROW_COUNT", np.inf)
    expected = fit_path(problem, controls=controls)
    assert actual.nulldev == pytest.approx(expected.nulldev, rel=1e-12)
    assert_allclose(actual.lambdas, expected.lambdas, rtol=1e-10)
    assert_allclose(actual.dev_ratio, expected.dev_ratio, atol=1e-9)
    assert_allclose(get_slopes(actual), get_slopes(expected), atol=1e-7)


def test_rows_whose_hashes_collide_are_not_merged():
    problem = make_problem("binomial", 600, 2)
    x = to_dense(problem.x)
    x[:, 0] = 1e30 * (x[:, 0] > 0) + 1e30
    assert duplicate_rows.merge_duplicate_rows(problem)[0] is problem


@pytest.mark.parametrize("class_count", [4, 6, 10])
def test_slopes_centered_on_their_median_are_optimal(class_count):
    rng = np.random.default_rng(class_count)
    x = rng.normal(size=(600, 12))
    y = simulate_response(rng, x, "multinomial", class_count)
    problem = build_problem(x, y, "multinomial")
    # The residuals of all classes but one add up in the last.
    assert (class_count - 1) * standardize_rows(problem).penalty.tolerance <= 1.0001e-8
    fit = fit_path(problem)
    assert get_slopes(fit).all(axis=0).any()
    assert_optimal(problem, fit)
