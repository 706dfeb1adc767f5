"""The proximal heavy-ball steps with which `newton_cg` identifies most of the active set.

Each step is a gradient step, scaled by the Hessian's diagonal, plus a multiple of the last step,
followed by soft thresholding. Unlike a CG iteration, it lets coordinates enter and leave.

The scaled Hessian has mean eigenvalue 1. If its largest is (1 + a)^2, the smallest is taken to be
(1 - a)^2, as for a random matrix. The best momentum is then a^2 (Polyak 1964, "Some methods of
speeding up the convergence of iteration methods").
"""

import numpy as np

from pyregs._core.elastic_net.newton_cg_datafit import BlockDatafit, to_product_layout
from pyregs._core.elastic_net.penalty import PenaltyWeights

MAX_MOMENTUM = 0.6  # More momentum needs more steps to pay off, and CG is then faster.
# The step count, and the step size relative to the inverse diagonal, at momentum 0 and at the
# maximum. A problem that needs more momentum converges more slowly.
STEP_COUNT_RANGE = (8, 16)
STEP_SIZE_RANGE = (1.0, 0.6)
# The step size times the largest eigenvalue is at most this times (1 + momentum). The stability
# limit is 2, but a few power iterations underestimate the eigenvalue.
STABILITY_FACTOR = 1.375
POWER_ITERATION_COUNT = 4
# A fixed step must allow for a row's curvature to grow, so it is floored at this times its weight.
MIN_ROW_CURVATURE = 0.02


def run_heavy_ball(datafit: BlockDatafit, weights: PenaltyWeights, beta: np.ndarray) -> np.ndarray:
    """Improve each row of `beta`, in float32. If the iteration diverges, return `beta`."""
    eigenvalue = _estimate_max_eigenvalue(datafit, beta[-1:])
    if not 0 < eigenvalue < np.inf:
        return beta
    momentum = min((eigenvalue**0.5 - 1) ** 2, MAX_MOMENTUM)
    step_count = round(np.interp(momentum, (0, MAX_MOMENTUM), STEP_COUNT_RANGE))
    max_step_size = float(np.interp(momentum, (0, MAX_MOMENTUM), STEP_SIZE_RANGE))
    step_size = min(max_step_size, STABILITY_FACTOR * (1 + momentum) / eigenvalue)
    step_sizes = step_size / datafit.build_hessian(beta, MIN_ROW_CURVATURE).diagonal
    upper_thresholds = step_sizes * to_product_layout(weights.l1)
    lower_thresholds = -upper_thresholds
    divisors = None if weights.l2 is None else 1 + step_sizes * to_product_layout(weights.l2)

    compute_score = datafit.single_precision.compute_score
    current = to_product_layout(beta)
    previous = current
    for _ in range(step_count):
        target = compute_score(current)
        target *= step_sizes
        target += current
        target += momentum * (current - previous)
        target -= np.minimum(np.maximum(target, lower_thresholds), upper_thresholds)
        if divisors is not None:
            target /= divisors
        if weights.limits is not None:
            target.clip(*weights.limits, out=target)
        previous = current
        current = target
    result = current.astype(float, order="C")
    if weights.limits is not None:
        result.clip(*weights.limits, out=result)

    # The last lambda is the first to diverge, since it has the most active coordinates.
    endpoints = np.array([beta[-1], result[-1]])
    deviances = datafit.single_precision.compute_deviance(to_product_layout(endpoints))
    objectives = deviances / 2 + weights[-1:].compute_value(endpoints)
    return result if objectives[1] <= objectives[0] and np.isfinite(result).all() else beta


def _estimate_max_eigenvalue(datafit: BlockDatafit, beta: np.ndarray) -> float:
    """Run power iteration on the Hessian at one point, divided by its diagonal."""
    hessian = datafit.build_hessian(beta, MIN_ROW_CURVATURE)
    vector = np.ones(beta.shape, np.float32)
    for _ in range(POWER_ITERATION_COUNT):
        vector /= np.linalg.norm(vector)
        vector = hessian.multiply_steps(vector) / hessian.diagonal
    return float(np.linalg.norm(vector))
