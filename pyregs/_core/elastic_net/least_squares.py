"""The unpenalized fit. Least squares uses QR: a Gram matrix squares the condition number."""

import numpy as np

from pyregs._core.elastic_net.datafit import Datafit, LeastSquaresDatafit
from pyregs._core.elastic_net.newton import NewtonResult, solve_single_lambda
from pyregs._core.elastic_net.penalty import PenaltyWeights
from pyregs._core.linalg.arrays import make_chunks
from pyregs._core.linalg.reduction import compute_stacked_qr_factor

MAX_QR_COLUMNS = 3000  # Above this, the dense factor costs too much time and memory.
MIN_QR_ROWS_PER_COLUMN = 4  # In each block of rows: fewer would repeat work on the factor.
MIN_SINGULAR_VALUE = 1e-13  # Relative to the largest; a smaller one is treated as 0.


def solve_unpenalized(datafit: Datafit, weights: PenaltyWeights, beta: np.ndarray) -> NewtonResult:
    """Minimize the loss within the limits, from `beta` of shape (1, k)."""
    if isinstance(datafit, LeastSquaresDatafit):
        n, k = datafit.blocks[0].shape
        is_trivial = not beta.any() and np.abs(datafit.zero_score).max() <= weights.score_rounding
        if k < n and k <= MAX_QR_COLUMNS and not is_trivial:
            beta = _solve_by_qr(datafit, weights, beta)
    return solve_single_lambda(datafit, weights, beta, is_penalized=False)


def _solve_by_qr(
    datafit: LeastSquaresDatafit, weights: PenaltyWeights, beta: np.ndarray
) -> np.ndarray:
    (block,) = datafit.blocks
    n, k = block.shape
    y = datafit.loss.target[0, 0]
    root_weights = np.sqrt(datafit.loss.weights)[:, None]
    factor = compute_stacked_qr_factor(
        np.column_stack([block.to_dense(rows), y[rows]]) * root_weights[rows]
        for rows in make_chunks(n, k, MIN_QR_ROWS_PER_COLUMN * k)
    )
    limits = weights.limits
    is_free = np.ones(k, bool)
    if limits is not None:
        beta = solve_single_lambda(datafit, weights, beta, is_penalized=False).beta
        is_free = (beta[0] > limits[0]) & (beta[0] < limits[1])
    refined = np.where(is_free, 0, beta)
    residual = factor[:, k] - factor[:, :k] @ refined[0]
    free_columns = factor[:, :k][:, is_free]
    refined[0, is_free] = np.linalg.lstsq(free_columns, residual, rcond=MIN_SINGULAR_VALUE)[0]
    is_feasible = limits is None or (refined == refined.clip(*limits)).all()
    return refined if is_feasible else beta
