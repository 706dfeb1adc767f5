"""Least squares on ill-conditioned and rank-deficient columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyregs._core.linalg.least_squares import (
    reduce_rows,
    score_added_groups,
    score_dropped_group,
    solve_least_squares,
    solve_reduced,
)


def make_problem(n=60, p=6):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, p)), rng.normal(size=n), rng.uniform(size=n)


@pytest.mark.parametrize("degree", [5, 9])
def test_refinement_recovers_exact_polynomial_coefficients(degree):
    x = np.arange(21.0)[:, None] ** np.arange(1, degree + 1)
    actual = solve_least_squares(x, 1 + x.sum(axis=1), None, True)
    assert_allclose([actual.intercept, *actual.slopes], 1, rtol=1e-12)


def test_later_dependent_column_is_aliased():
    x, y, weights = make_problem()
    x[:, 3] = x[:, 0] - 2 * x[:, 1] + 5
    actual = solve_least_squares(x, y, weights, True)
    assert actual.estimated_indices.tolist() == [0, 1, 2, 4, 5]
    assert actual.find_estimable_rows(np.vstack([x[0], x[0] + 1])).tolist() == [True, False]


@pytest.mark.parametrize("collinearity", [1, 1e-7])
def test_quick_reduction_matches_qr(collinearity):
    x, y, weights = make_problem(n=5000, p=20)
    x[:, 1] = x[:, 0] + collinearity * x[:, 1]
    expected = solve_reduced(reduce_rows(x, y, weights, True))
    actual = solve_reduced(reduce_rows(x, y, weights, True, allow_gram=True))
    assert_allclose(actual.slopes, expected.slopes, rtol=1e-10)


@pytest.mark.parametrize("group", [[4], [4, 5]])
def test_group_scores_equal_refits(group):
    reduced = reduce_rows(*make_problem(), True)
    columns = np.arange(group[-1] + 1)
    larger = solve_reduced(reduced, columns)
    smaller = solve_reduced(reduced, np.arange(4))
    dropped = score_dropped_group(larger, columns, np.array(group))
    (added,) = score_added_groups(smaller, [np.array(group)])
    assert dropped == pytest.approx((smaller.rank, smaller.rss))
    assert added == pytest.approx((larger.rank, larger.rss))
