"""An active-set method for a quadratic plus an L1 penalty within limits, for several lambdas.

Each iteration fixes the set of free coefficients and their signs, solves the linear system on that
set, and exchanges the coordinates that violate the KKT conditions. The first iterations exchange
all violators (block principal pivoting). Later ones use a ratio test, which guarantees descent.

Kim and Park (2010), "Fast active-set-type algorithms for L1-regularized linear regression",
AISTATS. Osborne, Presnell and Turlach (2000), "A new approach to variable selection in least
squares problems", IMA Journal of Numerical Analysis 20.
"""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.datafit import Datafit
from pyregs._core.elastic_net.penalty import PenaltyWeights
from pyregs._core.elastic_net.submatrices import SubmatrixSolver
from pyregs._core.linalg.arrays import multiply_thin

# Adding this fraction of the diagonal makes every system nonsingular. Dependent columns then give
# a long step in the null space, and the ratio test removes one of them.
DAMPING = 1e-13
MIN_DIAGONAL = 1e-300
# Exchanging all KKT violators in one iteration is fast, but can cycle. After this many iterations,
# no coordinate enters the active set in an iteration in which another leaves it.
BLOCK_PIVOT_ITERATIONS = 6
# After this many iterations, each step ends where the first coefficient reaches zero or a limit,
# so that the objective cannot increase.
FULL_STEP_ITERATIONS = 16
MAX_FULL_STEP_SQUARE = 1e4  # A longer step, relative to beta, is in the null space: test ratios.
MAX_FAST_ITERATIONS = 60  # After these, the caller retries with safeguards.
ENTRY_TOLERANCE_FRACTION = 0.25  # Of the KKT tolerance; the rest allows for the model's error.
# Near full rank, too many entering coordinates make the system singular. An iteration admits at
# most the larger of these fractions of the unused rank and of the rank.
UNUSED_RANK_DIVISOR = 5
RANK_DIVISOR = 200


@dataclass
class ActiveSetState:
    """The iterate, with one row for each lambda that has not converged."""

    lambda_indices: np.ndarray
    beta: np.ndarray  # may have crossed zero or a limit
    score: np.ndarray
    signed_l1: np.ndarray  # the L1 weights, with the signs assumed for the free coefficients
    is_free: np.ndarray
    is_entering: np.ndarray
    is_leaving: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> ActiveSetState:
        return ActiveSetState(*[array.take(rows, axis=0) for array in vars(self).values()])


class ActiveSetSolver:
    """Minimizes quadratic models with the Hessian `hessian` + diag(`l2`)."""

    def __init__(
        self, datafit: Datafit, hessian: np.ndarray, l2: np.ndarray | float, is_safeguarded: bool
    ) -> None:
        self.hessian = hessian
        self.rank = datafit.rank
        self.null_space_indices = None if is_safeguarded else datafit.find_null_space_indices()
        self.ridge = l2 + DAMPING * hessian.diagonal() + MIN_DIAGONAL
        self.systems = SubmatrixSolver(hessian, self.ridge, shares_factor=not is_safeguarded)
        self.max_iterations = 100 + 10 * len(hessian) if is_safeguarded else MAX_FAST_ITERATIONS
        self.pivot_count = 0

    def minimize_model(
        self,
        beta: np.ndarray,
        score: np.ndarray,
        weights: PenaltyWeights,
        signs: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Start at `beta`, where the model has `score`; return both at the minimum.

        The third result marks the rows that converged. If `signs` gives the initial signs, `beta`
        may have crossed zero or a limit.
        """
        final_beta = np.empty_like(beta)
        final_score = np.empty_like(beta)
        has_converged = np.zeros(len(beta), bool)
        limits = weights.limits
        is_free = beta != 0
        if limits is not None:
            is_free &= (beta != limits[0]) & (beta != limits[1])
        state = ActiveSetState(
            lambda_indices=np.arange(len(beta)),
            beta=beta,
            score=score,
            signed_l1=np.copysign(weights.l1, beta if signs is None else signs),
            is_free=is_free,
            is_entering=np.zeros(beta.shape, bool),
            is_leaving=np.zeros(beta.shape, bool),
        )
        for iteration in range(self.max_iterations):
            self._find_kkt_violators(state, weights, iteration < BLOCK_PIVOT_ITERATIONS)
            is_iterating = (state.is_entering | state.is_leaving).any(axis=1)
            if iteration and not is_iterating.all():
                final_beta[state.lambda_indices] = state.beta
                final_score[state.lambda_indices] = state.score
                has_converged[state.lambda_indices] = ~is_iterating
                if not is_iterating.any():
                    break
                state = state[np.flatnonzero(is_iterating)]
                weights = weights[is_iterating]
            self._swap_violators(state, weights)
            self._take_step(state, limits, iteration < FULL_STEP_ITERATIONS)
        else:
            final_beta[state.lambda_indices] = _project_coefficients(
                state.beta, state.signed_l1, limits
            )
            final_score[state.lambda_indices] = state.score
        has_converged &= np.isfinite(final_score).all(axis=1)
        return final_beta, final_score, has_converged

    def _find_kkt_violators(
        self, state: ActiveSetState, weights: PenaltyWeights, is_block_pivot: bool
    ) -> None:
        beta = state.beta
        limits = weights.limits
        if limits is None:
            violation = np.abs(state.score) - weights.l1
        else:
            violation = np.abs(weights.compute_kkt_residual(beta, state.score))
        is_violator = violation > ENTRY_TOLERANCE_FRACTION * weights.tolerance
        state.is_entering = is_violator & ~state.is_free
        # A step that stopped at a boundary has not minimized on its set, so nothing enters.
        has_stopped = state.is_leaving.any(axis=1)
        state.is_leaving |= beta * state.signed_l1 < 0
        if limits is not None:
            state.is_leaving |= (beta < limits[0]) | (beta > limits[1])
        if not state.is_entering.any():
            return
        state.is_entering[has_stopped if is_block_pivot else state.is_leaving.any(axis=1)] = False
        if weights.l2 is not None:
            return
        if self.null_space_indices is not None and limits is None:
            _subtract_median_slopes(state, self.null_space_indices, weights.l1)
        if len(self.hessian) > self.rank / 2:
            self._limit_entering(state, violation)

    def _limit_entering(self, state: ActiveSetState, violation: np.ndarray) -> None:
        unused_rank = self.rank - state.is_free.sum(axis=1)
        max_counts = np.maximum(unused_rank // UNUSED_RANK_DIVISOR, 1 + self.rank // RANK_DIVISOR)
        for row in np.flatnonzero(state.is_entering.sum(axis=1) > max_counts):
            candidates = state.is_entering[row].nonzero()[0]
            smallest = violation[row, candidates].argsort()[: -max_counts[row]]
            state.is_entering[row, candidates[smallest]] = False

    def _swap_violators(self, state: ActiveSetState, weights: PenaltyWeights) -> None:
        if state.is_entering.any():
            signed_l1 = np.copysign(weights.l1, np.where(state.beta, state.beta, state.score))
            np.copyto(state.signed_l1, signed_l1, where=state.is_entering)
        leaving = np.flatnonzero(state.is_leaving.any(axis=0))
        if len(leaving):
            feasible = _project_coefficients(state.beta, state.signed_l1, weights.limits)
            change = feasible - state.beta
            product = change.take(leaving, axis=1) @ self.hessian[leaving] + change * self.ridge
            state.beta = feasible
            state.score = state.score - product
        state.is_free = (state.is_free ^ state.is_leaving) | state.is_entering
        state.is_leaving.fill(False)

    def _take_step(self, state: ActiveSetState, limits: np.ndarray | None, is_full: bool) -> None:
        beta = state.beta
        step = self.systems.solve_systems(
            state.is_free, (state.score - state.signed_l1) * state.is_free
        )
        target = beta + step
        max_square = MAX_FULL_STEP_SQUARE * (1 + np.vecdot(beta, beta)) if is_full else 0
        is_truncated = np.vecdot(step, step) > max_square
        if is_truncated.any():
            target[is_truncated], state.is_leaving[is_truncated] = _step_to_boundary(
                beta[is_truncated], step[is_truncated], state.signed_l1[is_truncated], limits
            )
            step = target - beta
        state.beta = target
        state.score = state.score - multiply_thin(step, self.hessian) - step * self.ridge
        self.pivot_count += 1


def _project_coefficients(
    beta: np.ndarray, signed_l1: np.ndarray, limits: np.ndarray | None
) -> np.ndarray:
    beta = np.where(beta * signed_l1 < 0, 0, beta)
    return beta if limits is None else beta.clip(*limits)


def _step_to_boundary(
    beta: np.ndarray, step: np.ndarray, signed_l1: np.ndarray, limits: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Follow each step until a coefficient reaches zero or a limit; also mark that coefficient."""
    lower, upper = (-np.inf, np.inf) if limits is None else limits
    lower = np.where(signed_l1 > 0, 0, lower)
    upper = np.where(signed_l1 < 0, 0, upper)
    boundary = np.where(step > 0, upper, lower)
    ratios = np.where(step, (boundary - beta) / step, np.inf)
    step_size = ratios.min(axis=1, keepdims=True, initial=1)
    is_blocking = ratios <= step_size
    interior = (beta + step_size * step).clip(lower, upper)
    return np.where(is_blocking, boundary, interior), is_blocking


def _subtract_median_slopes(
    state: ActiveSetState, null_space_indices: np.ndarray, l1: np.ndarray
) -> None:
    """Fix at zero the median slope of each column that would be free in every class.

    Such a column makes the system singular. Subtracting its median changes no score, and does not
    increase the penalty.
    """
    will_be_free = (state.is_free ^ state.is_leaving) | state.is_entering
    rows, columns = will_be_free[:, null_space_indices].all(axis=2).nonzero()
    if not len(rows):
        return
    indices = rows[:, None], null_space_indices[columns]
    cases = np.arange(len(rows))
    class_count = null_space_indices.shape[1]
    slopes = state.beta[indices]
    # Zero slopes are ordered by their scores, scaled to lie between the nonzero slopes.
    order = np.where(slopes, slopes, 1e-200 * state.score[indices]).argsort()
    middle_pair = order[:, [(class_count - 1) // 2, class_count // 2]]
    fixed_class = middle_pair[cases, np.abs(slopes[cases[:, None], middle_pair]).argmin(axis=1)]
    slopes -= slopes[cases, fixed_class, None]
    state.beta = state.beta.copy()
    state.beta[indices] = slopes
    state.signed_l1[indices] = np.copysign(l1[indices], slopes)
    state.is_free[indices] = slopes != 0
    state.is_entering[indices] = (slopes == 0) & (np.arange(class_count) != fixed_class[:, None])
