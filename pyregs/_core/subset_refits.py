"""Unpenalized fits on many subsets of the same columns.

Least squares solves every subset from one Gram matrix. Another loss takes Newton steps from the
previous fit, which differs by a column or two. Neither handles limits, an ill-conditioned subset or
steps that do not converge: the caller then uses a safeguarded solver.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from pyregs._core.elastic_net.problem import ElasticNetProblem
from pyregs._core.linalg.arrays import take_submatrix
from pyregs._core.linalg.scaling import center_columns
from pyregs._core.losses.base import DEVIANCE_ROUNDING, to_solver_layout
from pyregs._core.path import to_dense

# A smaller Cholesky pivot of unit columns would cost the normal equations over 6 digits.
MIN_PIVOT = 1e-3
MAX_COPIED_CELLS = 2**25  # The most elements of x that a solver copies.
MAX_STEP_HALVINGS = 10
MAX_NEWTON_ITERATIONS = 40  # More would be wasted on a set that needs the safeguarded solver.
STEP_TOLERANCE = 1e-9  # The last Newton step, relative to the largest coefficient.
# Under complete separation the deviance tends to 0 while each Newton step still moves eta by about
# 1. A refit stops at this fraction of the null deviance, if its step has at least this range.
SATURATED_DEVIANCE_RATIO = 1e-5
MIN_DIVERGENT_STEP = 0.5
MIN_RELATIVE_STEP = 1e-3  # Under some links eta has the units of y, so the range is not enough.
# Under quasi-complete separation the deviance has a positive limit, and such a step lowers it by
# less than this fraction of the null deviance.
MIN_DEVIANCE_GAIN = 1e-10


@dataclass(frozen=True)
class Refit:
    """One unpenalized fit, in the units of x."""

    intercepts: np.ndarray  # (K,)
    slopes: np.ndarray  # (active columns, K)
    dev_ratio: float
    is_separated: bool = False


def _solve_well_conditioned(gram: np.ndarray, right_side: np.ndarray) -> np.ndarray | None:
    """Solve by Cholesky, or return None if a pivot is below MIN_PIVOT."""
    factor, solution, info = lapack.dposv(gram, right_side)
    is_accurate = (np.square(factor.diagonal()) >= MIN_PIVOT**2 * gram.diagonal()).all()
    return solution if is_accurate and not info else None


def _center_and_scale(
    data: np.ndarray, weights: np.ndarray, centers: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `data` with each column scaled into [-1, 1], the means and the scales."""
    data, means = center_columns(data, weights) if centers else (data, np.zeros(data.shape[1]))
    scales = np.abs(data).max(axis=0)
    scales[scales == 0] = 1
    return data / scales, means, scales


def _is_divergent_step(x: np.ndarray, beta: np.ndarray, step: np.ndarray) -> bool:
    is_relatively_large = np.abs(step).max() > MIN_RELATIVE_STEP * np.abs(beta).max()
    return bool(is_relatively_large and np.ptp(step @ x.T) > MIN_DIVERGENT_STEP)


class _NormalEquations:
    """Least squares on any subset of some columns."""

    def __init__(self, problem: ElasticNetProblem, columns: np.ndarray) -> None:
        loss = problem.loss
        y = loss.y if problem.offset is None else loss.y - problem.offset
        rows = np.flatnonzero(loss.weights)
        data = np.column_stack([to_dense(problem.x[:, columns]), y])[rows]
        data, self.means, self.scales = _center_and_scale(
            data, loss.weights[rows], problem.intercept
        )
        data *= np.sqrt(loss.weights[rows] / loss.weights.sum())[:, None]
        self.gram = data.T @ data
        self.responses = slice(len(columns), None)

    def refit_columns(self, indices: np.ndarray) -> Refit | None:
        """Return the fit on the columns at `indices`, or None if they are ill-conditioned."""
        rows = self.gram.take(indices, axis=0)
        products = rows[:, self.responses]
        solution = _solve_well_conditioned(rows.take(indices, axis=1), products)
        if solution is None:
            return None
        y_scales = self.scales[self.responses]
        slopes = solution * y_scales / self.scales[indices, None]
        intercepts = self.means[self.responses] - self.means[indices] @ slopes
        relative_squares = np.square(y_scales / y_scales.max())
        explained = (solution * products).sum(axis=0) @ relative_squares
        total = self.gram.diagonal()[self.responses] @ relative_squares
        return Refit(intercepts, slopes, explained / total if total else 0.0)


class _WarmNewton:
    """Any loss on any subset of some columns, from the previous refit.

    The coefficients are (K, columns), with the intercepts last.
    """

    def __init__(
        self, problem: ElasticNetProblem, columns: np.ndarray, center_on_median: bool
    ) -> None:
        rows = np.flatnonzero(problem.loss.weights)
        self.loss = problem.loss.take_rows(rows)
        self.offset = None if problem.offset is None else to_solver_layout(problem.offset[rows])
        self.has_intercept = problem.intercept and self.loss.has_intercept
        self.center_on_median = center_on_median
        factors = problem.penalty_factor
        self.is_penalized = np.full(len(columns), True) if factors is None else factors[columns] > 0
        x = to_dense(problem.x[:, columns])[rows]
        centers = problem.intercept or not self.loss.has_intercept
        x, self.means, self.scales = _center_and_scale(x, self.loss.weights, centers)
        self.transposed_x = np.vstack([x.T, np.ones(len(rows))])
        self.null_beta = np.zeros((self.loss.predictor_count, len(columns) + 1))
        if self.has_intercept:
            self.null_beta[:, -1] = self.loss.compute_null_intercepts(self.offset)
        self.null_deviance = self._compute_deviance(self.transposed_x.T, self.null_beta)
        self.start_beta = self.null_beta

    def refit_columns(self, indices: np.ndarray) -> Refit | None:
        """Return the fit on the columns at `indices`, or None if Newton's method fails."""
        coordinates = np.append(indices, len(self.scales)) if self.has_intercept else indices
        x = self.transposed_x[coordinates].T
        beta = self.start_beta[:, coordinates]
        deviance = self._compute_deviance(x, beta)
        if not deviance < self.null_deviance:
            beta = self.null_beta[:, coordinates]
            deviance = self.null_deviance
        for _ in range(MAX_NEWTON_ITERATIONS):
            score, step = self._compute_step(x, beta)
            if step is None:
                return None
            if np.abs(step).max() <= STEP_TOLERANCE * np.abs(beta).max():
                self.start_beta = np.zeros(self.null_beta.shape)
                self.start_beta[:, coordinates] = beta
                return self._build_refit(indices, beta + step, deviance, is_separated=False)
            is_saturated = deviance < SATURATED_DEVIANCE_RATIO * self.null_deviance
            has_stalled = np.vdot(score, step) < MIN_DEVIANCE_GAIN * self.null_deviance
            if (is_saturated or has_stalled) and _is_divergent_step(x, beta, step):
                # The Hessian here is nearly singular, so this is no start for the next refit.
                return self._build_refit(indices, beta, deviance, is_separated=True)
            max_deviance = deviance + DEVIANCE_ROUNDING * self.null_deviance
            for _ in range(MAX_STEP_HALVINGS):
                deviance = self._compute_deviance(x, beta + step)
                if deviance <= max_deviance:
                    break
                step /= 2
            else:
                return None
            beta = beta + step
        return None

    def _compute_eta(self, x: np.ndarray, beta: np.ndarray) -> np.ndarray:
        eta = (beta @ x.T)[:, None]
        return eta if self.offset is None else eta + self.offset

    def _compute_deviance(self, x: np.ndarray, beta: np.ndarray) -> float:
        return self.loss.compute_deviance(self._compute_eta(x, beta))[0]

    def _compute_step(
        self, x: np.ndarray, beta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the score and the Newton step, which is None if the Hessian is ill-conditioned."""
        row_scores, hessian = self.loss.compute_derivatives(self._compute_eta(x, beta))
        score = row_scores[:, 0] @ x
        gram = hessian.compute_gram([x] * len(beta))
        if not self.loss.is_shift_invariant:
            step = _solve_well_conditioned(gram, score[0])
            return score, None if step is None else step[None]
        # One class stays fixed: that of most curvature, since a separated class has none.
        is_free = np.full(beta.shape, True)
        is_free[gram.diagonal().reshape(beta.shape).sum(axis=1).argmax()] = False
        free_gram = take_submatrix(gram, np.flatnonzero(is_free))
        free_step = _solve_well_conditioned(free_gram, score[is_free])
        if free_step is None:
            return score, None
        step = np.zeros(beta.shape)
        step[is_free] = free_step
        return score, step

    def _build_refit(
        self, indices: np.ndarray, beta: np.ndarray, deviance: float, is_separated: bool
    ) -> Refit:
        """Convert `beta` to the units of x. Classes are centered as the path's solver does."""
        slopes = (beta[:, : len(indices)] / self.scales[indices]).T
        if self.loss.is_shift_invariant:
            uses_median = self.is_penalized[indices] & self.center_on_median
            slopes -= np.where(uses_median, np.median(slopes, axis=1), slopes.mean(axis=1))[:, None]
        intercepts = np.zeros(len(beta))
        if self.has_intercept:
            intercepts = beta[:, -1] - self.means[indices] @ slopes
        if self.loss.is_shift_invariant:
            intercepts -= intercepts.mean()
        return Refit(intercepts, slopes, 1 - deviance / self.null_deviance, is_separated)


type SubsetSolver = _NormalEquations | _WarmNewton


def make_subset_solver(
    problem: ElasticNetProblem, columns: np.ndarray, center_on_median: bool
) -> SubsetSolver | None:
    """Return a solver for subsets of `columns`, or None if `problem` has limits or is too large."""
    has_limits = problem.lower is not None or problem.upper is not None
    if has_limits or problem.x.shape[0] * len(columns) > MAX_COPIED_CELLS:
        return None
    if problem.loss.is_quadratic:
        return _NormalEquations(problem, columns)
    return _WarmNewton(problem, columns, center_on_median)
