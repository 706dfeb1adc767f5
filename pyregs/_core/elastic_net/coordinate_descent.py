"""Cyclic coordinate descent with glmnet's order and stopping rule, which reproduces its digits.

Sweeps over a strong set alternate with sweeps over the list of coordinates that have ever been
nonzero. A sweep has converged if its largest squared change, weighted by the curvature, is below
the tolerance. A likelihood is minimized by repeating this on successive quadratic models.

Friedman, Hastie and Tibshirani (2010), "Regularization paths for generalized linear models via
coordinate descent", Journal of Statistical Software 33.
"""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from scipy.linalg.blas import daxpy
from scipy.linalg.lapack import dtrtrs

from pyregs._core.elastic_net.datafit import RowDatafit
from pyregs._core.elastic_net.penalty import PenaltyWeights
from pyregs._core.elastic_net.problem import PathControls, PathSegment, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.losses.canonical import BinomialLoss
from pyregs._core.losses.hessians import DiagonalHessian, Hessian
from pyregs._exceptions import ConvergenceError

MIN_NAIVE_COLUMNS = 500  # From this p, glmnet's default type_gaussian is "naive".
MIN_CURVATURE = 1e-300
# A batch computes this many sweeps, a power of two, from matrix powers. That pays for short lists,
# once several single sweeps have not converged.
BATCH_SWEEP_COUNT = 64
MAX_BATCH_COORDINATES = 100
SWEEPS_BEFORE_BATCH = 3


class QuadraticSweeper:
    """Coordinate descent on one quadratic. It updates beta and the score in place."""

    def __init__(self, hessian: np.ndarray) -> None:
        self.hessian = hessian
        self.rows = list(hessian)
        self.curvatures = np.maximum(hessian.diagonal(), MIN_CURVATURE).tolist()
        self.batch_key = b""

    def set_penalty(self, weights: PenaltyWeights) -> None:
        self.l1 = weights.l1[0]
        self.l2 = np.zeros(len(self.l1)) if weights.l2 is None else weights.l2[0]
        self.limits = weights.limits
        limits = [repeat(-np.inf), repeat(np.inf)] if self.limits is None else self.limits.tolist()
        self.parameters = list(zip(self.curvatures, self.l1.tolist(), self.l2.tolist(), *limits))

    def run_sweep(self, order: Iterable[int], beta: np.ndarray, score: np.ndarray) -> float:
        """Update each coordinate once. Return the largest curvature times squared change."""
        max_change = 0.0
        size = len(beta)
        rows = self.rows
        parameters = self.parameters
        for j in order:
            curvature, l1, l2, lower, upper = parameters[j]
            old = beta.item(j)
            partial_score = score.item(j) + curvature * old
            if partial_score > l1:
                new = (partial_score - l1) / (curvature + l2)
            elif partial_score < -l1:
                new = (partial_score + l1) / (curvature + l2)
            else:
                new = 0.0
            if not lower <= new <= upper:
                new = min(max(new, lower), upper)
            if step := new - old:
                beta[j] = new
                daxpy(rows[j], score, size, -step)
                if (change := curvature * step * step) > max_change:
                    max_change = change
        return max_change

    def run_until_converged(
        self,
        order: np.ndarray,
        beta: np.ndarray,
        score: np.ndarray,
        tolerance: float,
        max_passes: int,
    ) -> int:
        """Sweep over `order` until a sweep converges or `max_passes` is reached; count them."""
        pass_count = 0
        order_list = order.tolist()
        while pass_count < max_passes:
            previous_beta = beta[order]
            pass_count += 1
            if self.run_sweep(order_list, beta, score) < tolerance:
                break
            if len(order) <= MAX_BATCH_COORDINATES and pass_count > SWEEPS_BEFORE_BATCH:
                count, has_converged = self._run_batch(order, previous_beta, beta, score, tolerance)
                pass_count += count
                if has_converged:
                    break
        return pass_count

    def _prepare_batch(self, order: np.ndarray, is_free: np.ndarray, l2: np.ndarray) -> None:
        """Compute the powers 1, 2, 4, ... of the Gauss-Seidel iteration matrix."""
        self.order_rows = self.hessian[order]
        submatrix = self.order_rows.take(order, axis=1)
        self.diagonal = submatrix.diagonal()
        self.upper = np.triu(submatrix, 1)
        lower = self.upper.T * is_free[:, None] + np.diag(self.diagonal + l2)
        iteration_matrix, info = dtrtrs(lower, self.upper * is_free[:, None], lower=1)
        # A zero curvature makes `lower` singular, and the sweeps are then run one at a time.
        self.powers = [] if info else [-iteration_matrix.T]
        while self.powers and 2 ** len(self.powers) < BATCH_SWEEP_COUNT:
            self.powers.append(self.powers[-1] @ self.powers[-1])

    def _run_batch(
        self,
        order: np.ndarray,
        previous_beta: np.ndarray,
        beta: np.ndarray,
        score: np.ndarray,
        tolerance: float,
    ) -> tuple[int, bool]:
        """Run sweeps while no sign changes: each step is then a matrix times the previous step."""
        current = beta[order]
        l1 = self.l1[order]
        l2 = self.l2[order]
        limits = None if self.limits is None else self.limits[:, order]
        is_free = current != 0
        if limits is not None:
            is_free &= (current > limits[0]) & (current < limits[1])
        key = order.tobytes() + is_free.tobytes() + l2.tobytes()
        if key != self.batch_key:
            self.batch_key = key
            self._prepare_batch(order, is_free, l2)
        if not self.powers:
            return 0, False

        steps = np.empty((BATCH_SWEEP_COUNT, len(order)))
        (current - previous_beta).dot(self.powers[0], out=steps[0])
        for exponent, power in enumerate(self.powers):
            steps[: 2**exponent].dot(power, out=steps[2**exponent : 2 ** (exponent + 1)])
        has_converged = (steps * steps * self.diagonal).max(axis=1) < tolerance
        if has_converged.any():
            steps = steps[: has_converged.argmax() + 1]
        total_steps = steps.cumsum(axis=0)
        # The partial score at each update shows whether the coordinate keeps its status.
        partial_scores = score[order] + self.diagonal * current - total_steps.dot(self.upper)
        partial_scores -= (total_steps - steps).dot(self.upper.T)
        updated = partial_scores - np.minimum(np.maximum(partial_scores, -l1), l1)
        if limits is None:
            has_changed = np.sign(updated) != np.sign(current)
        else:
            updated = (updated / (self.diagonal + l2)).clip(*limits)
            stays_free = (updated * current > 0) & (updated > limits[0]) & (updated < limits[1])
            has_changed = np.where(is_free, ~stays_free, updated != current)
        count = int(has_changed.argmax()) // len(order) if has_changed.any() else len(steps)
        if not count:
            return 0, False
        beta[order] = current + total_steps[count - 1]
        score -= total_steps[count - 1].dot(self.order_rows)
        return count, bool(has_converged[count - 1])


class RoundedBinomialLoss(BinomialLoss):
    """As in glmnet, a probability within `pmin` of 0 or 1 is rounded to it."""

    def __init__(self, y: np.ndarray, weights: np.ndarray, pmin: float) -> None:
        super().__init__(y, weights)
        self.pmin = pmin

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        mean = super().compute_mean(eta)
        return np.where(np.minimum(mean, 1 - mean) < self.pmin, mean.round(), mean)

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        mean = self.compute_mean(eta)
        return DiagonalHessian(self.weights * (mean * (1 - mean)))


class CoordinateDescentSolver:
    """On the default grid, construction makes the first fit, so that `score` gives lambda_max."""

    def __init__(
        self, standardized: StandardizedProblem, controls: PathControls, is_default_grid: bool
    ) -> None:
        self.standardized = standardized
        self.max_passes = controls.maxit
        self.thresholds = standardized.entry_thresholds
        self.beta = standardized.intercept_beta.copy()
        self.pass_count = 0
        p = len(self.beta) - 1
        self.intercept_indices = [p] if standardized.is_usable[p] else []
        self.active_indices: list[int] = []  # in the order in which they became nonzero
        self.has_swept_active_list = False
        datafit = standardized.datafit
        self.tolerance = controls.thresh or 0.0
        if not datafit.is_quadratic:
            self.tolerance *= standardized.null_deviance / 2
        default_type = "covariance" if p < MIN_NAIVE_COLUMNS else "naive"
        is_naive = (controls.type_gaussian or default_type) == "naive"
        self.uses_strong_rule = is_naive or not datafit.is_quadratic
        self.is_strong = np.zeros(p + 1, bool)
        self.is_strong[self.intercept_indices] = True
        if not self.uses_strong_rule:
            self.is_strong |= standardized.is_usable
        if isinstance(datafit, RowDatafit) and isinstance(datafit.loss, BinomialLoss):
            loss = RoundedBinomialLoss(datafit.loss.y, datafit.loss.weights, controls.pmin)
            datafit = RowDatafit(datafit.matrix, loss, datafit.offset)
        self.datafit = datafit.restrict_coordinates(np.flatnonzero(self.is_strong))
        self.sweeper: QuadraticSweeper | None = None
        strong_beta = self.beta[None, self.datafit.indices]
        self.score = self.datafit.compute_deviance_and_full_score(strong_beta)[1][0]
        self.first_segment = self._solve_lambda(controls.big, 0.0) if is_default_grid else None

    def solve_lambdas(self, scaled_lambdas: np.ndarray) -> SegmentIterator:
        previous_lambda = 0.0
        for index, scaled_lambda in enumerate(scaled_lambdas):
            if self.first_segment and not index:
                yield self.first_segment
            else:
                yield self._solve_lambda(scaled_lambda, previous_lambda)
            previous_lambda = scaled_lambda

    def _solve_lambda(self, scaled_lambda: float, previous_lambda: float) -> PathSegment:
        initial_pass_count = self.pass_count
        self._extend_strong_set(2 * scaled_lambda - previous_lambda)
        starts_on_active_list = self.has_swept_active_list and self.datafit.is_quadratic
        while True:
            indices = self.datafit.indices
            beta = self.beta[indices]
            penalty = self.standardized.penalty.select(indices)
            weights = penalty.compute_weights(np.array([scaled_lambda]))
            has_converged = self._take_newton_step(beta, weights, starts_on_active_list)
            self.beta[indices] = beta
            starts_on_active_list = False
            is_exhausted = self.pass_count > self.max_passes
            if not (has_converged or is_exhausted):
                continue
            deviance, (self.score,) = self.datafit.compute_deviance_and_full_score(beta[None])
            if not np.isfinite(deviance[0]):
                raise ConvergenceError("coordinate descent diverged; omit thresh for the optimum.")
            if is_exhausted or not self._extend_strong_set(scaled_lambda):
                pass_counts = np.array([self.pass_count - initial_pass_count])
                return PathSegment(indices, beta[None], deviance, pass_counts)

    def _extend_strong_set(self, scaled_lambda: float) -> bool:
        """Add the coordinates whose scores exceed their thresholds; return whether any did."""
        if not self.uses_strong_rule:
            return False
        is_added = np.abs(self.score) > scaled_lambda * self.thresholds
        is_added &= self.standardized.is_usable & ~self.is_strong
        if not is_added.any():
            return False
        self.is_strong |= is_added
        self.datafit = self.datafit.restrict_coordinates(np.flatnonzero(self.is_strong))
        self.sweeper = None
        return True

    def _take_newton_step(
        self, beta: np.ndarray, weights: PenaltyWeights, starts_on_active_list: bool
    ) -> bool:
        """Minimize one quadratic model. Return whether the whole step is below the tolerance."""
        indices = self.datafit.indices
        initial_beta = beta.copy()
        if self.sweeper is None or not self.datafit.is_quadratic:
            self.sweeper = QuadraticSweeper(self.datafit.compute_hessian(beta))
        sweeper = self.sweeper
        sweeper.set_penalty(weights)
        score = self.datafit.compute_score(beta[None])[0]
        while self.pass_count <= self.max_passes:
            if not starts_on_active_list:
                max_change = sweeper.run_sweep(range(len(indices)), beta, score)
                self.pass_count += 1
                listed = {*self.active_indices, *self.intercept_indices}
                self.active_indices += [j for j in indices[beta != 0].tolist() if j not in listed]
                if max_change < self.tolerance:
                    break
            order = indices.searchsorted(self.active_indices + self.intercept_indices)
            remaining_passes = self.max_passes + 1 - self.pass_count
            self.pass_count += sweeper.run_until_converged(
                order, beta, score, self.tolerance, remaining_passes
            )
            self.has_swept_active_list = True
            starts_on_active_list = False
        if self.datafit.is_quadratic:
            return True
        changes = sweeper.hessian.diagonal() * (beta - initial_beta) ** 2
        return not (changes >= self.tolerance).any()
