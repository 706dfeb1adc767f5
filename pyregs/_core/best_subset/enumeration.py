"""Enumeration of the models that need only one or two more of a node's free columns.

Let c hold the unit columns' products with the residual, r_ij their correlations, and G the gain in
RSS that a model needs. A pair of columns of which neither suffices alone achieves that gain if

    |G r_ij - c_i c_j| > sqrt((G - c_i^2)(G - c_j^2)),

so one matrix product tests all pairs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyregs._core.best_subset.nodes import FORWARD, NodeBatch
from pyregs._core.best_subset.ranking import Ranking
from pyregs._core.linalg.unit_problem import RESIDUAL_ROUNDING

MAX_ENUMERATED_ADDITIONS = 2
# Pairs tested in one matrix product, which should stay in the cache.
PAIR_BLOCK_SIZE = 2**16
MIN_PAIR_BLOCK_ROWS = 16
# Replaces a divisor that is zero or negative.
MIN_DIVISOR = 1e-100


class _SingleAdditions(NamedTuple):
    """For each target, the effect of adding each of its m free columns alone."""

    columns: np.ndarray
    """(targets, m, rows), the residuals of the free columns on the fixed ones."""
    inverse_norms: np.ndarray
    """(targets, m); 0 for a column that is dependent on the fixed ones."""
    products: np.ndarray
    """(targets, m), c."""
    base_rss: np.ndarray
    """(targets,), of the fixed columns."""
    rss: np.ndarray
    """(targets, m)."""


def enumerate_completions(batch: NodeBatch, ranking: Ranking) -> None:
    """Pass `ranking` every model that completes a target of `batch` and may be an improvement."""
    nodes, targets = batch
    free_columns = nodes.free_columns[targets.node_indices]
    views = nodes.views[targets.node_indices, FORWARD]
    singles = _score_single_additions(views, ranking.problem.rounding_errors[free_columns])
    upper_bounds = ranking.rss_upper_bounds[targets.sizes]
    is_sufficient = (singles.rss < upper_bounds[:, None]) & (singles.inverse_norms > 0)

    target, first = (is_sufficient & (targets.addition_counts == 1)[:, None]).nonzero()
    if len(target):
        added = free_columns[target, first][:, None]
        estimates = singles.rss[target, first]
        ranking.record_neighbors(nodes.is_fixed, targets.node_indices[target], added, estimates)

    needs_pair = targets.addition_counts == 2
    if not needs_pair.any():
        return
    for target, first, second in _screen_pairs(singles, upper_bounds, is_sufficient, needs_pair):
        added = np.column_stack([free_columns[target, first], free_columns[target, second]])
        estimates = _estimate_pair_rss(singles, target, first, second)
        ranking.record_neighbors(nodes.is_fixed, targets.node_indices[target], added, estimates)


def _score_single_additions(views: np.ndarray, rounding_errors: np.ndarray) -> _SingleAdditions:
    squared_norms = np.einsum("nij,nij->ni", views, views)
    is_independent = squared_norms[:, 1:] > rounding_errors**2
    inverse_norms = 1 / np.sqrt(np.where(is_independent, squared_norms[:, 1:], np.inf))
    columns = views[:, 1:]
    products = (columns @ views[:, 0, :, None])[:, :, 0] * inverse_norms
    # An underestimate is safe, because the ranking refits every model that it is passed.
    base_rss = squared_norms[:, 0] * (1 - RESIDUAL_ROUNDING)
    rss = base_rss[:, None] - products**2
    return _SingleAdditions(columns, inverse_norms, products, base_rss, rss)


def _screen_pairs(
    singles: _SingleAdditions,
    upper_bounds: np.ndarray,
    is_sufficient: np.ndarray,
    needs_pair: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield blocks of indices (target, first, second) of the pairs that pass the module's test."""
    target_count, m, row_count = singles.columns.shape
    required_gains = np.maximum(singles.base_rss - upper_bounds, 0)
    shortfalls = np.maximum(singles.rss - upper_bounds[:, None], MIN_DIVISOR)
    weights = np.where(needs_pair[:, None], 1 / np.sqrt(shortfalls), 0)
    column_weights = weights * singles.inverse_norms * np.sqrt(required_gains)[:, None]
    left = np.empty((target_count, m, row_count + 1))
    left[..., 0] = singles.products * weights
    np.multiply(singles.columns, column_weights[..., None], out=left[..., 1:])
    right = left.transpose(0, 2, 1).copy()
    right[:, 0] *= -1

    is_sufficient = is_sufficient & needs_pair[:, None]
    block_rows = max(PAIR_BLOCK_SIZE // (target_count * m), MIN_PAIR_BLOCK_ROWS)
    for start in range(0, m - 1, block_rows):
        rows = slice(start, start + block_rows)
        ratios = left[:, rows] @ right[:, :, start:]
        is_passing = np.abs(ratios, out=ratios) > 1
        if is_sufficient.any():
            is_passing |= is_sufficient[:, rows, None] | is_sufficient[:, None, start:]
        is_above_diagonal = np.arange(is_passing.shape[1])[:, None] < np.arange(m - start)
        is_passing &= is_above_diagonal
        if is_passing.any():
            target, first, second = np.unravel_index(np.flatnonzero(is_passing), is_passing.shape)
            yield target, first + start, second + start


def _estimate_pair_rss(
    singles: _SingleAdditions, target: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Estimate the RSS after adding each pair; 0, which forces a refit, if it is collinear."""
    correlations = np.einsum(
        "kj,kj->k", singles.columns[target, first], singles.columns[target, second]
    )
    correlations *= singles.inverse_norms[target, first] * singles.inverse_norms[target, second]
    squared_norms = 1 - correlations * correlations - RESIDUAL_ROUNDING
    products = singles.products[target, second] - correlations * singles.products[target, first]
    gains = products**2 / np.maximum(squared_norms, MIN_DIVISOR)
    return np.where(squared_norms > 0, singles.rss[target, first] - gains, 0)
