"""The KKT check of the coordinates outside a working set, and the detection of duplicate columns.

Wide dense data is multiplied in float32. Each score within its rounding bound of the threshold is
then recomputed in float64, so the check is as strict as a float64 one.
"""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.datafit import NO_INDICES, Datafit, RowDatafit, correlate_all
from pyregs._core.elastic_net.standardization import StandardizedProblem

MIN_FLOAT32_SIZE = 60_000  # A smaller x saves less in float32 than the second check costs.
FLOAT32_ROUNDING = 2e-7  # A bound on the relative error of one float32 operation.
EXTRA_OPERATION_COUNT = 9  # Roundings in a score besides those of its n-term sum.
FLOAT32_UNDERFLOW = 1e-25
DUPLICATE_TOLERANCE = 1e-13  # The relative difference between the hashes of equal columns.


@dataclass(frozen=True)
class Screening:
    deviance: np.ndarray
    scores: np.ndarray  # of all coordinates, possibly in float32, each row times its scale
    row_scales: np.ndarray
    candidates: np.ndarray  # the coordinates outside the working set that may be KKT violators
    candidate_scores: np.ndarray  # in float64, unscaled


def screen_coordinates(
    datafit: Datafit, beta: np.ndarray, scaled_lambdas: np.ndarray, thresholds: np.ndarray
) -> Screening:
    """Find the coordinates whose absolute score may exceed scaled lambda times `thresholds`."""
    if not (isinstance(datafit, RowDatafit) and _should_use_float32(datafit, scaled_lambdas)):
        deviance, scores = datafit.compute_deviance_and_full_score(beta)
        max_ratios = (np.abs(scores) / scaled_lambdas[:, None]).max(axis=0)
        candidates = _find_candidates(max_ratios, thresholds, datafit.indices)
        return Screening(deviance, scores, np.ones(len(beta)), candidates, scores[:, candidates])

    matrix = datafit.matrix
    eta = datafit.compute_eta(beta)
    deviance = datafit.loss.compute_deviance(eta)
    residuals = datafit.loss.compute_score(eta)
    # Scaling the residuals gives all rows the same threshold, and saves a pass over the scores.
    row_scales = scaled_lambdas[0] / scaled_lambdas
    scaled_residuals = residuals * row_scales[:, None]
    scores = correlate_all(matrix.single_precision, scaled_residuals)
    # The Cauchy-Schwarz inequality bounds the rounding error of a sum of n products.
    norm = np.sqrt(np.vecdot(scaled_residuals, scaled_residuals / datafit.loss.weights).max())
    error = FLOAT32_ROUNDING * (matrix.shape[0] + EXTRA_OPERATION_COUNT) * norm + FLOAT32_UNDERFLOW
    max_ratios = (np.abs(scores).max(axis=0).astype(float) + error) / scaled_lambdas[0]
    candidates = _find_candidates(max_ratios, thresholds, datafit.indices)
    candidate_scores = np.empty((len(beta), 0))
    if len(candidates):
        candidate_scores = RowDatafit(matrix, datafit.loss, None, candidates).correlate_residuals(
            residuals
        )
    return Screening(deviance, scores, row_scales, candidates, candidate_scores)


def _should_use_float32(datafit: RowDatafit, scaled_lambdas: np.ndarray) -> bool:
    matrix = datafit.matrix
    n, width = matrix.shape
    is_large = width > n and n * width > MIN_FLOAT32_SIZE
    return is_large and scaled_lambdas[-1] > 0 and matrix.single_precision is not matrix


def _find_candidates(
    max_ratios: np.ndarray, thresholds: np.ndarray, known: np.ndarray
) -> np.ndarray:
    # A ratio that overflowed, or is 0 / 0, fails this comparison and is a candidate.
    is_excluded = (max_ratios <= thresholds) | np.isinf(thresholds)
    is_excluded[known] = True
    return (~is_excluded).nonzero()[0]


def find_duplicate_coordinates(standardized: StandardizedProblem, score: np.ndarray) -> np.ndarray:
    """Return the coordinates of later copies of a column, which a wide lasso can leave at 0.

    This is a heuristic: the coordinates must still pass the KKT check.
    """
    datafit = standardized.datafit
    penalty = standardized.penalty
    is_lasso = penalty.alpha == 1 and penalty.limits is None
    is_wide = np.count_nonzero(standardized.is_usable) > datafit.rank
    if not (is_lasso and is_wide and isinstance(datafit, RowDatafit)):
        return NO_INDICES
    n, width = datafit.matrix.shape
    thresholds = standardized.entry_thresholds[:width]
    # Copies have equal scores at any point, so distinct scores save a pass over x.
    if not _find_repeats(np.sort(np.abs(score[:width]) / thresholds)).any():
        return NO_INDICES
    # The product with an irregular vector is a hash of the column.
    probe = np.sin(np.arange(1.0, n + 1) ** 2)[None]
    hashes = np.abs(datafit.matrix.correlate_residuals(probe)[0]) / thresholds
    order = hashes.argsort()
    is_repeat = _find_repeats(hashes[order])
    is_duplicate = np.ones(width, bool)
    is_duplicate[np.minimum.reduceat(order, np.flatnonzero(~is_repeat))] = False
    return np.flatnonzero(np.tile(is_duplicate, datafit.loss.predictor_count))


def _find_repeats(sorted_values: np.ndarray) -> np.ndarray:
    is_repeat = np.zeros(len(sorted_values), bool)
    is_repeat[1:] = sorted_values[:-1] > (1 - DUPLICATE_TOLERANCE) * sorted_values[1:]
    return is_repeat
