"""Accelerated proximal gradient descent on a block of lambdas.

Each iteration takes a gradient step, adds momentum, and shrinks the groups' norms. The momentum
grows as in FISTA (Beck and Teboulle 2009, "A fast iterative shrinkage-thresholding algorithm for
linear inverse problems"), and is reset when a step overshoots (O'Donoghue and Candès 2015,
"Adaptive restart for accelerated gradient schemes"). The step size follows the curvature along the
last step, so no Lipschitz constant is computed.

An iteration costs one or two matrix products for the whole block. They are applied to the steps
and not to the slopes, so their error decreases with the steps, and float32 is sufficient.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.matrix import MaterializedMatrix
from pyregs._core.group_lasso.datafit import GroupDatafit
from pyregs._core.group_lasso.penalty import MIN_DIVISOR
from pyregs._core.group_lasso.state import GroupSubproblem, take_rows
from pyregs._core.linalg.arrays import multiply_thin

CHECK_INTERVAL = 5  # Iterations between convergence tests, each of which costs part of a step.
INITIAL_STEP_SIZE = 0.3  # For columns of unit norm.
MAX_STEP_GROWTH = 1.3  # For each iteration. Faster growth causes more overshoots.
# The step size is at most this times (1 + momentum) / curvature. The stability limit is 2.
STABILITY_FACTOR = 1.2
# The momentum is reset when the step's own decrease is below this multiple of its curvature term.
OVERSHOOT_FACTOR = 1.5
MAX_GRAM_ASPECT = 1.5  # Up to this ratio of columns to rows, one Gram product beats two with Z.
MIN_FLOAT32_DIVISOR = 1e-37
# The tracked scores gain a rounding error below this fraction of the first violation. No step can
# remove its part along a direction without curvature, such as a shift of all classes.
MIN_FLOAT32_REDUCTION = 5e-7

# Maps the next step, and the indices of the lambdas that take it, to the decrease in their scores.
type ScoreUpdate = Callable[[np.ndarray, np.ndarray], np.ndarray]


@np.errstate(all="ignore")  # A diverging iterate never has the least error, so it is not returned.
def compute_descent_steps(
    subproblem: GroupSubproblem, max_iterations: int
) -> tuple[np.ndarray, bool]:
    """Return the best change in the slopes, and whether it met the tolerance or float32's limit."""
    layout = subproblem.layout
    tolerance_factors = np.maximum(MIN_FLOAT32_REDUCTION * subproblem.compute_max_excess(), 1)
    tolerance = tolerance_factors * subproblem.kkt_tolerance
    # One scale for each group equalizes the curvature, and keeps the penalty a sum of norms.
    coordinate_counts = layout.sizes * layout.response_count
    group_norms = layout.compute_norms(subproblem.datafit.column_norms)
    group_scales = group_norms / np.sqrt(coordinate_counts) + MIN_DIVISOR
    scales = layout.expand_groups(group_scales)
    compute_score_decrease = _build_score_update(subproblem, scales)
    start = subproblem.slopes * scales
    scores = subproblem.scores / scales
    thresholds = subproblem.thresholds / group_scales
    error_weights = (scales / tolerance).astype(np.float32)
    ridge_weights = None
    if subproblem.ridge_weights is not None:
        # The proximal step applies the ridge term exactly, so the scores are those of the loss.
        ridge_weights = layout.expand_groups(subproblem.ridge_weights / group_scales**2)
        scores += ridge_weights * start

    rows = np.arange(len(start))
    slopes = start
    best_slopes = start.copy()
    min_errors = np.full(len(rows), np.inf)
    step_size = np.full((len(rows), 1), INITIAL_STEP_SIZE, np.float32)
    momentum = np.zeros((len(rows), 1), np.float32)
    step = np.zeros(start.shape, np.float32)
    for iteration in range(1, max_iterations + 1):
        momentum_step = momentum * step
        target = step_size.astype(float) * scores
        target += slopes
        target += momentum_step
        previous_slopes = slopes
        slopes = layout.shrink_norms(target, step_size * thresholds)
        if ridge_weights is not None:
            slopes /= 1 + step_size * ridge_weights
        step = (slopes - previous_slopes).astype(np.float32)
        score_decrease = compute_score_decrease(step, rows)
        scores -= score_decrease

        proximal_step = step - momentum_step
        used_step_size = step_size
        step_size, momentum = _adapt_step(step, proximal_step, score_decrease, step_size, momentum)
        if iteration % CHECK_INTERVAL:
            continue

        # The shrinkage just applied is a subgradient of the penalty at the new slopes.
        kkt_residuals = proximal_step / used_step_size - score_decrease
        errors = np.abs(kkt_residuals * error_weights).max(axis=1)
        is_better = errors < min_errors[rows]
        best_slopes[rows[is_better]] = slopes[is_better]
        min_errors[rows[is_better]] = errors[is_better]
        is_iterating = errors > 1
        if not is_iterating.any():
            break
        if not is_iterating.all():
            rows, slopes, scores, step = take_rows(is_iterating, rows, slopes, scores, step)
            step_size, momentum = take_rows(is_iterating, step_size, momentum)
            thresholds, error_weights = take_rows(is_iterating, thresholds, error_weights)
            if ridge_weights is not None:
                ridge_weights = ridge_weights[is_iterating]
    steps = np.where(best_slopes != 0, (best_slopes - start) / scales, -subproblem.slopes)
    return steps, bool((min_errors <= 1).all())


def _adapt_step(
    step: np.ndarray,
    proximal_step: np.ndarray,
    score_decrease: np.ndarray,
    step_size: np.ndarray,
    momentum: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the next step size and momentum, from the curvature along `step`."""
    curvature_term = np.abs(np.vecdot(step, score_decrease))[:, None] + MIN_FLOAT32_DIVISOR
    decrease = np.vecdot(step, proximal_step)[:, None]
    has_overshot = decrease < OVERSHOOT_FACTOR * step_size * curvature_term
    momentum = np.where(has_overshot, 0, 1 / (2 - momentum))
    squared_decrease = np.vecdot(score_decrease, score_decrease)[:, None] + MIN_FLOAT32_DIVISOR
    stable_step_size = STABILITY_FACTOR * (1 + momentum) * curvature_term / squared_decrease
    return np.minimum(MAX_STEP_GROWTH * step_size, stable_step_size), momentum


def _build_score_update(subproblem: GroupSubproblem, scales: np.ndarray) -> ScoreUpdate:
    """Build the update for the columns divided by `scales`."""
    datafit = subproblem.datafit
    n, p = datafit.matrix.shape
    if datafit.matrix.is_sparse:
        update = _track_residuals(datafit, subproblem.eta)
        return lambda step, rows: (update(step / scales, rows) / scales).astype(np.float32)

    z = datafit.matrix.to_dense() / scales[:p]
    if not datafit.loss.is_quadratic:
        scaled_datafit = replace(datafit, matrix=_Float32Matrix(z))
        return _track_residuals(scaled_datafit, subproblem.eta)

    z *= datafit.root_weights[:n, None]
    if p < MAX_GRAM_ASPECT * n:
        z = z.astype(np.float32)
        gram = z.T @ z
        return lambda step, _: multiply_thin(step.reshape(-1, p), gram).reshape(step.shape)
    datafit = replace(datafit, matrix=_Float32Matrix(z))
    return lambda step, _: datafit.correlate_residuals(datafit.multiply_slopes(step))


def _track_residuals(datafit: GroupDatafit, start_eta: np.ndarray) -> ScoreUpdate:
    """Build the update of a general loss, which keeps eta and its residuals in float64."""
    eta = start_eta.copy()
    residuals = datafit.compute_residuals(eta)
    tracked_rows = np.arange(len(eta))

    def compute_score_decrease(step: np.ndarray, rows: np.ndarray) -> np.ndarray:
        nonlocal eta, residuals, tracked_rows
        if len(rows) < len(tracked_rows):
            row_indices = tracked_rows.searchsorted(rows)
            eta, residuals, tracked_rows = take_rows(row_indices, eta, residuals, tracked_rows)
        eta += datafit.multiply_slopes(step)
        decrease = residuals
        residuals = datafit.compute_residuals(eta)
        decrease -= residuals
        return datafit.correlate_residuals(decrease)

    return compute_score_decrease


class _Float32Matrix(MaterializedMatrix):
    """Z in both memory orders, since a thin product is twice as fast without a transposition."""

    def __init__(self, z: np.ndarray) -> None:
        super().__init__(np.ascontiguousarray(z, np.float32))
        self._transposed = np.ascontiguousarray(self.z.T)

    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        return multiply_thin(beta, self._transposed)
