"""The Newton steps of `newton_cg` on one working set. Arrays have one row for each lambda."""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.newton_cg_datafit import (
    BlockDatafit,
    to_product_layout,
)
from pyregs._core.elastic_net.newton_cg_preconditioner import Preconditioner
from pyregs._core.elastic_net.newton_cg_system import NewtonSystem
from pyregs._core.elastic_net.penalty import KKT_TOLERANCE, PenaltyWeights
from pyregs._core.linalg.arrays import round_up_vector_count

MAX_NEWTON_STEPS = 50
# The Hessian's diagonal is increased by the fraction VIOLATION_DAMPING * violation + MIN_DAMPING,
# which makes dependent columns solvable. A rejected step multiplies that by DAMPING_GROWTH.
VIOLATION_DAMPING = 0.005
MIN_DAMPING = 3e-7
DAMPING_GROWTH = 10
DAMPING_DECAY = 3
# CG reduces its residual by a factor within these limits. For a likelihood it is sqrt(violation),
# since a more accurate step is wasted while the Hessian still changes.
MIN_CG_REDUCTION = 3e-6
MAX_CG_REDUCTION = 0.1
FINAL_MARGIN = 0.7  # The last step aims at this fraction of the tolerance.
# The limit on CG iterations grows with each Newton step: early steps are short, so that coordinates
# can enter, and later ones are long, because each restart discards the Krylov space.
INITIAL_CG_ITERATIONS = 10
CG_ITERATION_GROWTH = 1.4
MAX_CG_ITERATIONS = 500
MIN_BLOCK_ITERATIONS = 15  # A shorter step does not repay more than a diagonal preconditioner.
# A float32 step goes this much beyond its bound, so that clipping puts it exactly on the bound.
BOUND_MARGIN = 1 + 3e-7


@dataclass(frozen=True)
class BlockResult:
    beta: np.ndarray
    score: np.ndarray  # of the loss alone
    has_converged: np.ndarray
    pass_counts: np.ndarray


@dataclass(frozen=True)
class _CGOptions:
    damping: np.ndarray  # relative to the Hessian's diagonal
    reductions: np.ndarray  # the target norm of the residual, relative to the first
    max_iterations: int


def run_newton_cg(
    datafit: BlockDatafit,
    weights: PenaltyWeights,
    beta: np.ndarray,
    earlier_step_count: int = 0,
    block_tolerance: float = KKT_TOLERANCE,
) -> BlockResult:
    """Iterate from `beta` until each row meets its KKT conditions, or for MAX_NEWTON_STEPS.

    All rows count as converged once every violation is within `block_tolerance` of lambda. The
    limit on CG iterations continues to grow from `earlier_step_count`.
    """
    count = len(beta)
    result = BlockResult(
        beta=beta.copy(),
        score=np.zeros(beta.shape),
        has_converged=np.zeros(count, bool),
        pass_counts=np.ones(count, int),
    )
    rows = np.arange(count)
    score = _compute_smooth_score(datafit, weights, beta)
    damping_factors = np.ones(count)
    for step_index in range(MAX_NEWTON_STEPS):
        residuals = weights.compute_kkt_residual(beta, score)
        # A violation is a residual as a fraction of lambda.
        violations = KKT_TOLERANCE * (np.abs(residuals) / weights.tolerance).max(axis=1)
        has_converged = (violations <= KKT_TOLERANCE) | (violations.max() <= block_tolerance)
        if has_converged.any():
            converged_rows = rows[has_converged]
            result.beta[converged_rows] = beta[has_converged]
            loss_score = score if weights.l2 is None else score + weights.l2 * beta
            result.score[converged_rows] = loss_score[has_converged]
            result.has_converged[converged_rows] = True
            result.pass_counts[converged_rows] = step_index + 1
            if has_converged.all():
                break
            remaining = np.flatnonzero(~has_converged)
            remaining = np.resize(remaining, round_up_vector_count(len(remaining)))
            rows = rows[remaining]
            weights = weights[remaining]
            beta = beta[remaining]
            score = score[remaining]
            residuals = residuals[remaining]
            violations = violations[remaining]
            damping_factors = damping_factors[remaining]

        reductions = np.full(len(rows), MIN_CG_REDUCTION)
        if not datafit.is_quadratic:
            reductions = np.sqrt(violations).clip(MIN_CG_REDUCTION, MAX_CG_REDUCTION)
        iteration_limit = INITIAL_CG_ITERATIONS * CG_ITERATION_GROWTH ** (
            earlier_step_count + step_index
        )
        options = _CGOptions(
            damping=damping_factors * (VIOLATION_DAMPING * violations + MIN_DAMPING),
            reductions=np.maximum(reductions, FINAL_MARGIN * KKT_TOLERANCE / violations),
            max_iterations=int(min(iteration_limit, MAX_CG_ITERATIONS)),
        )
        trial = _take_newton_step(datafit, weights, beta, residuals, options)
        trial_score = _compute_smooth_score(datafit, weights, trial)

        # The trapezoid rule measures a decrease far below the rounding error of the objective.
        l1_gradient = np.copysign(weights.l1, beta + trial)
        decrease = np.vecdot(trial - beta, (score + trial_score) / 2 - l1_gradient)
        is_rejected = ~(decrease > 0)
        trial[is_rejected] = beta[is_rejected]
        trial_score[is_rejected] = score[is_rejected]
        beta = trial
        score = trial_score
        relaxed_factors = np.maximum(damping_factors / DAMPING_DECAY, 1)
        damping_factors = np.where(is_rejected, DAMPING_GROWTH * damping_factors, relaxed_factors)
    return result


def _compute_smooth_score(
    datafit: BlockDatafit, weights: PenaltyWeights, beta: np.ndarray
) -> np.ndarray:
    return weights.add_ridge_score(beta, np.ascontiguousarray(datafit.compute_score(beta)))


def _take_newton_step(
    datafit: BlockDatafit,
    weights: PenaltyWeights,
    beta: np.ndarray,
    residuals: np.ndarray,
    options: _CGOptions,
) -> np.ndarray:
    """Return the next coefficients, which keep the signs of the nonzeros and of the violators."""
    hessian = datafit.build_hessian(beta)
    added_diagonal = options.damping.astype(np.float32)[:, None] * hessian.diagonal
    if weights.l2 is not None:
        added_diagonal = added_diagonal + to_product_layout(weights.l2)

    # The residuals are scaled to at most 1, so that their squares cannot underflow in float32.
    scales = np.abs(residuals).max(axis=1, keepdims=True)
    scaled_residuals = (residuals / scales).astype(np.float32)
    steps_to_zero = (beta * (-BOUND_MARGIN / scales)).astype(np.float32)
    has_kink = weights.l1 > 0
    is_zero = beta == 0
    is_positive = has_kink & ((beta > 0) | (is_zero & (scaled_residuals > 0)))
    is_negative = has_kink & ((beta < 0) | (is_zero & (scaled_residuals < 0)))
    is_free = is_positive | is_negative | ~has_kink
    min_steps = np.where(is_positive, steps_to_zero, -np.inf)
    max_steps = np.where(is_negative, steps_to_zero, np.inf)
    if weights.limits is not None:
        lower, upper = weights.limits
        is_free &= (residuals != 0) | ((lower < beta) & (beta < upper))
        np.maximum(min_steps, (lower - beta) * (BOUND_MARGIN / scales), out=min_steps)
        np.minimum(max_steps, (upper - beta) * (BOUND_MARGIN / scales), out=max_steps)
    is_long = options.max_iterations >= MIN_BLOCK_ITERATIONS
    dominant_rows = hessian.find_dominant_rows() if is_long else None
    preconditioner = Preconditioner(
        hessian.diagonal, added_diagonal, to_product_layout(is_free), dominant_rows
    )
    bounds = to_product_layout(min_steps), to_product_layout(max_steps)
    steps = NewtonSystem(hessian, added_diagonal, preconditioner, *bounds).compute_steps(
        to_product_layout(scaled_residuals), options.reductions, options.max_iterations
    )
    trial = np.multiply(steps, scales, order="C")
    trial += beta
    trial[(is_positive & (trial < 0)) | (is_negative & (trial > 0))] = 0
    return trial if weights.limits is None else trial.clip(*weights.limits)
