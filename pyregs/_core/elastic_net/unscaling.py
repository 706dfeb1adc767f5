"""Conversions between standardized coefficients and coefficients in the units of x."""

import numpy as np
from scipy.sparse import csc_array

from pyregs._core.elastic_net.problem import ElasticNetProblem, ElasticNetResult, PathSegment
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.path import to_dense

# Slopes are stored sparse above this column count and below this density: less memory, but slower
# indexing.
MAX_DENSE_COLUMNS = 1000
MAX_SPARSE_DENSITY = 0.25


def scale_coefficients(
    standardized: StandardizedProblem, result: ElasticNetResult, lambda_index: int
) -> np.ndarray:
    """Return all standardized coordinates of one solution in `result`."""
    scales = standardized.scales
    slopes = np.array([to_dense(matrix[:, [lambda_index]])[:, 0] for matrix in result.slopes])
    intercepts = result.intercepts[:, lambda_index] + slopes @ scales.center
    if standardized.loss.is_shift_invariant:
        intercepts -= intercepts[-1]
    slopes = slopes / standardized.y_scale / np.where(scales.inverse_norm, scales.inverse_norm, 1)
    beta = np.where(standardized.is_usable, np.column_stack([slopes, intercepts]).ravel(), 0)
    limits = standardized.penalty.limits
    return beta if limits is None else beta.clip(*limits)


def unscale_coefficients(
    problem: ElasticNetProblem,
    standardized: StandardizedProblem,
    segments: list[PathSegment],
    center_on_median: bool,
) -> tuple[np.ndarray, tuple[np.ndarray | csc_array, ...]]:
    """Return the (K, L) intercepts and the K matrices of slopes, (p, L), in the units of x.

    `center_on_median` selects R's solution where a shift-invariant loss and the lasso penalty
    leave a column's slopes undetermined.
    """
    loss = standardized.loss
    scales = standardized.scales
    p = len(scales.sd)
    columns, beta = _stack_segments(segments, loss.predictor_count, p)
    slopes = beta[:, :, :-1] * scales.inverse_norm[columns]
    slopes *= standardized.y_scale
    limits = standardized.penalty.limits
    if limits is not None:
        # A coefficient at a limit equals that limit exactly, despite scaling and unscaling.
        for scaled, original in zip(limits, (problem.lower, problem.upper)):
            if original is not None:
                is_at_limit = beta[:, :, :-1] == scaled.reshape(-1, p + 1)[:, columns]
                is_at_limit &= np.isclose(slopes, original[columns], atol=0)
                np.copyto(slopes, original[columns], where=is_at_limit)
    elif loss.is_shift_invariant:
        if center_on_median:
            # The median is 0 unless at least half of the slopes are nonzero.
            rows, shared = (2 * np.count_nonzero(slopes, axis=1) >= loss.predictor_count).nonzero()
            slopes[rows, :, shared] -= np.median(slopes[rows, :, shared], axis=1, keepdims=True)
        is_unpenalized = standardized.penalty.factor[columns] == 0
        slopes[:, :, is_unpenalized] -= slopes[:, :, is_unpenalized].mean(axis=1, keepdims=True)

    intercepts = (standardized.y_center + beta[:, :, -1] - slopes @ scales.center[columns]).T
    if loss.is_shift_invariant:
        intercepts -= intercepts.mean(axis=0)
    if not loss.has_intercept:
        intercepts.fill(0)
    matrices = (_scatter_slopes(slopes[:, c], columns, p) for c in range(loss.predictor_count))
    return intercepts, tuple(matrices)


def _stack_segments(
    segments: list[PathSegment], predictor_count: int, p: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the k columns in use, and an (L, K, k + 1) array with the intercepts last."""
    is_used = np.ones(p + 1, bool)
    if p > MAX_DENSE_COLUMNS:
        is_used[:p] = False
        for segment in segments:
            is_used[segment.indices % (p + 1)] = True
    columns = is_used.nonzero()[0][:-1]
    compact_indices = np.concatenate([is_used] * predictor_count).cumsum() - 1
    lambda_count = sum(len(segment.beta) for segment in segments)
    beta = np.zeros((lambda_count, predictor_count * (len(columns) + 1)))
    start = 0
    for segment in segments:
        targets = compact_indices[segment.indices]
        if len(targets) and targets[-1] == len(targets) - 1:
            targets = slice(len(targets))  # Much faster for a dense path, such as ridge.
        beta[start : start + len(segment.beta), targets] = segment.beta
        start += len(segment.beta)
    return columns, beta.reshape(lambda_count, predictor_count, -1)


def _scatter_slopes(slopes: np.ndarray, columns: np.ndarray, p: int) -> np.ndarray | csc_array:
    """Convert (L, len(columns)) to (p, L)."""
    lambda_count = len(slopes)
    if p > MAX_DENSE_COLUMNS and np.count_nonzero(slopes) < MAX_SPARSE_DENSITY * p * lambda_count:
        # This is several times faster than a two-dimensional nonzero.
        rows, entries = np.divmod(np.flatnonzero(slopes != 0), len(columns) or 1)
        indptr = rows.searchsorted(np.arange(lambda_count + 1))
        return csc_array((slopes[rows, entries], columns[entries], indptr), (p, lambda_count))
    if len(columns) == p:
        return slopes.T
    scattered = np.zeros((p, lambda_count))
    scattered[columns] = slopes.T
    return scattered
