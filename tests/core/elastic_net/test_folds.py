"""FoldSolver against fits on the training rows."""

from dataclasses import replace

import numpy as np
import pytest
from core.elastic_net.support import (
    FAMILIES,
    SHORT_PATH,
    build_problem,
    get_slopes,
    make_problem,
    replace_response,
    simulate_response,
)
from numpy.testing import assert_allclose
from scipy.sparse import csc_array, random_array

from pyregs._core.elastic_net.folds import FoldSolver
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.standardization import compute_problem_moments, standardize_moments


@pytest.mark.parametrize("shift", [0, 1e9])
def test_fold_solver_gives_the_same_fit_for_sparse_and_dense_x(shift):
    rng = np.random.default_rng(0)
    x = random_array((300, 20), density=0.1, rng=rng).toarray()
    y = simulate_response(rng, x, "gaussian")
    weights = rng.choice([0, 1, 2.5], 300)
    x[:, 0] += shift
    labels = np.arange(300) % 3
    expected, actual = (
        FoldSolver(build_problem(matrix, y, weights=weights), labels).fit(1, np.array([0.1, 0.01]))
        for matrix in (x, csc_array(x))
    )
    assert_allclose(get_slopes(actual), get_slopes(expected), atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("thresh", [None, 1e-7])
@pytest.mark.parametrize(("p", "convert"), [(8, np.asarray), (8, csc_array), (130, np.asarray)])
def test_fold_solver_equals_a_fit_on_the_training_rows(p, convert, thresh, family):
    problem = make_problem(family, 140, p)
    x = problem.x + 50
    x[1] *= 1e9  # An extreme row in the test fold must not affect the fit.
    y = problem.loss.y
    weights = np.arange(140.0) % 4
    labels = np.arange(140) % 3
    offset = np.cos(np.arange(y.size)).reshape(y.shape)
    train = labels != 1
    controls = replace(SHORT_PATH, thresh=thresh, lambda_min_ratio=0.1)
    full = build_problem(convert(x), y, family, weights, offset=offset, alpha=0.9)
    part = build_problem(
        x[train], y[train], family, weights[train], offset=offset[train], alpha=0.9
    )
    folds = FoldSolver(full, labels)
    actual = folds.fit(1, controls=controls)
    expected = fit_path(part, controls=controls)
    assert_allclose(actual.lambdas, expected.lambdas, rtol=1e-10)
    assert_allclose(get_slopes(actual), get_slopes(expected), atol=1e-7)
    assert actual.nulldev == pytest.approx(expected.nulldev)

    errors = folds.compute_mean_squared_error(1, actual)
    assert (errors is not None) == (family == "gaussian" and p == 8 and convert is np.asarray)
    if errors is not None:
        residuals = (y - offset)[:, None] - x @ actual.slopes[0] - actual.intercepts
        assert_allclose(errors, np.average(residuals[~train] ** 2, 0, weights[~train]), rtol=1e-9)


def test_fold_solver_handles_a_constant_response_and_a_fold_of_weight_zero():
    problem = replace_response(make_problem(n=6, p=2), y=np.array([0, 0, 0, 0, 0, 1.0]))
    labels = np.arange(6) // 2
    folds = FoldSolver(problem, labels)
    assert not folds.fit(2, folds.fit(None).lambdas).slopes[0].any()
    weighted = replace_response(problem, weights=np.where(labels > 0, 1.0, 0))
    assert_allclose(FoldSolver(weighted, labels).fit(0).slopes[0], fit_path(weighted).slopes[0])


def test_fold_solver_fits_a_fold_that_an_unpenalized_indicator_separates():
    problem = make_problem("binomial", penalty_factor=np.arange(8.0))
    labels = np.arange(60) % 3
    only_event = np.flatnonzero((problem.loss.y == 1) & (labels == 0))[0]
    problem.x[:, 0] = 0
    problem.x[[only_event, *np.flatnonzero(problem.loss.y == 0)[:6]], 0] = 1
    folds = FoldSolver(problem, labels)
    lambdas = folds.fit(None).lambdas
    fits = [folds.fit(fold, lambdas) for fold in range(3)]
    assert [fit.is_separated for fit in fits] == [True, False, False]
    assert len(fits[0].lambdas) == len(lambdas)
    assert (fits[0].slopes[0][0] > -60).all()
    assert (fits[0].slopes[0][0] < -15).all()


def test_standardize_moments_counts_only_rows_of_positive_weight_in_the_rank():
    problem = replace_response(make_problem(), weights=np.arange(60.0) % 3)
    assert standardize_moments(problem, compute_problem_moments(problem)).datafit.rank == 40
