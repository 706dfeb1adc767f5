"""Merging of rows with equal x and offset, which are common where all predictors are factors.

A GLM's log-likelihood is linear in y. So equal rows can be replaced by one with their total weight
and their mean response, and the deviance changes only by a constant.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from pyregs._core.elastic_net.problem import ElasticNetProblem
from pyregs._core.losses.canonical import CanonicalLoss
from pyregs._core.losses.family import FamilyLoss

MIN_ROW_COUNT = 400  # With fewer rows, a solver's time depends little on their number.
# Rows are merged if at most this fraction is distinct, in the data and in a sample of it.
MAX_DISTINCT_FRACTION = 0.75
SAMPLE_SIZE = 400


def merge_duplicate_rows(problem: ElasticNetProblem) -> tuple[ElasticNetProblem, float]:
    """Return an equivalent problem, and the constant to add to its deviance."""
    x = problem.x
    loss = problem.loss
    n, p = x.shape
    is_glm = isinstance(loss, (CanonicalLoss, FamilyLoss)) and not loss.is_quadratic
    if not is_glm or n < max(MIN_ROW_COUNT, p):
        return problem, 0.0
    # The product with an irregular vector is a hash of the row.
    probe = np.sin(np.arange(1.0, p + 1) ** 2)
    if isinstance(x, np.ndarray):
        sample = x[:: n // SAMPLE_SIZE]
        if len(np.unique(sample @ probe)) > MAX_DISTINCT_FRACTION * len(sample):
            return problem, 0.0
    hashes = x @ probe
    offset = problem.offset
    if offset is not None:
        hashes += offset.reshape(n, -1) @ np.cos(np.arange(1.0, loss.predictor_count + 1))
    _, first_rows, groups = np.unique(hashes, return_index=True, return_inverse=True)
    if len(first_rows) > MAX_DISTINCT_FRACTION * n:
        return problem, 0.0
    merged_x = x[first_rows]
    merged_offset = None if offset is None else offset[first_rows]
    differences = merged_x[groups] != x
    has_collision = differences.nnz if isinstance(x, csc_array) else differences.any()
    if has_collision or (offset is not None and (offset[first_rows][groups] != offset).any()):
        return problem, 0.0

    summation = csr_array((loss.weights, (groups, np.arange(n))))
    weights = np.bincount(groups, loss.weights)
    # Both sums add in row order, so that a mean of ones is exactly 1.
    y = ((summation @ loss.y).T / np.where(weights, weights, 1)).T
    merged_loss = loss.replace_data(y, weights)
    eta = loss.estimate_intercepts(None)[:, None, None]
    deviance = loss.compute_deviance(eta.repeat(n, axis=2))[0]
    merged_deviance = merged_loss.compute_deviance(eta.repeat(len(y), axis=2))[0]
    merged = replace(problem, x=merged_x, loss=merged_loss, offset=merged_offset)
    return merged, float(deviance - merged_deviance)
