"""Damped Newton continuation, for several classes and for dependent columns.

The coefficients are extrapolated linearly in log lambda. The Hessian of the free coordinates is
then factored with a small multiple of its diagonal added. That makes it nonsingular despite
dependent columns, and despite the multinomial's invariance to a shift across classes: a step along
such a direction is long, and ends where a coefficient reaches zero. That coefficient is fixed and
the step continues. KKT violators are freed before the next step. Both changes are rank-one updates
of the inverse, so a lambda usually needs at most one factorization. A step that increases the
objective is halved.

Li, Fukushima, Qi and Yamashita (2004), "Regularized Newton methods for convex minimization problems
with singular solutions", Computational Optimization and Applications 28.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dpotrf

from pyregs._core.elastic_net.datafit import RowDatafit, correlate_all
from pyregs._core.elastic_net.low_density_matrix import LowDensityMatrix, has_low_density
from pyregs._core.elastic_net.newton import (
    LIKELIHOOD_TRUSTED_NORM,
    MAX_STEP_HALVINGS,
    OBJECTIVE_ROUNDING,
    NewtonResult,
)
from pyregs._core.elastic_net.penalty import KKT_TOLERANCE, PenaltyWeights
from pyregs._core.elastic_net.problem import PathPoint, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.elastic_net.updated_inverse import UpdatedInverse
from pyregs._core.elastic_net.working_set import MIN_SECANT_GAP, WorkingSet

# The damping is this multiple of the KKT violation over lambda, and at least the minimum. More
# damping is more stable, and converges more slowly along directions of low curvature.
DAMPING_FACTOR = 1e-5
MIN_DAMPING = 1e-9
# The Hessian is factored again if a step reduces the violation by less than this factor.
MIN_CONTRACTION = 0.5
MAX_ENTERING_COUNT = 20  # In one step. More need fewer steps, but most of them leave again.
ENTRY_TOLERANCE_FRACTION = 0.9
MIN_LINE_SEARCH_VIOLATION = 1e-4  # Below this, a change in the objective is mostly rounding.
MIN_REUSED_SIZE = 400  # A larger factor serves two lambdas: it costs more than the extra steps.
MAX_STEPS = 60
MAX_FULL_SET_ELEMENTS = 300_000  # A product with all columns then costs less than a Newton step.


def solve_by_damped_newton(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve any loss on rows, without limits."""
    datafit = standardized.datafit
    assert isinstance(datafit, RowDatafit)
    is_low_density = False
    if has_low_density(datafit.matrix):
        is_low_density = True
        matrix = LowDensityMatrix.from_implicit(datafit.matrix)
        standardized = replace(
            standardized, datafit=RowDatafit(matrix, datafit.loss, datafit.offset)
        )
    working_set = WorkingSet(standardized, start)
    if is_low_density or datafit.matrix.product_cost <= MAX_FULL_SET_ELEMENTS:
        working_set.select_all()
    return working_set.solve_in_segments(
        scaled_lambdas, lambda lambdas: _SegmentSolver(working_set).solve_lambdas(lambdas)
    )


class _SegmentSolver:
    """Solves consecutive lambdas on one working set, with one matrix for all linear predictors."""

    def __init__(self, working_set: WorkingSet) -> None:
        datafit = working_set.datafit
        assert isinstance(datafit, RowDatafit)
        self.datafit = datafit
        self.loss = datafit.loss
        self.penalty = working_set.penalty.select(datafit.indices)
        self.line = working_set.beta.select(datafit.indices)
        predictors, columns = np.divmod(datafit.indices, datafit.matrix.shape[1])
        shared_columns, positions = np.unique(columns, return_inverse=True)
        self.matrix = datafit.matrix.select(shared_columns)
        self.flat_indices = predictors * len(shared_columns) + positions
        self.inverse: UpdatedInverse | None = None

    def solve_lambdas(self, lambdas: np.ndarray) -> NewtonResult:
        """Return the leading lambdas that converge."""
        weights = self.penalty.compute_weights(lambdas)
        last_lambda = self.line.scaled_lambda
        last = self.line.value
        slope = self.line.slope * last_lambda  # with respect to log lambda
        solutions = []
        step_counts = []
        for row, scaled_lambda in enumerate(lambdas):
            gap = np.log(min(scaled_lambda / last_lambda, 1))
            predicted = _predict_beta(self.inverse, last, gap * slope, weights.l1[row])
            is_large = self.inverse is not None and len(self.inverse.base) >= MIN_REUSED_SIZE
            if not (is_large and row % 2):
                self.inverse = None
            beta, step_count = self._solve_lambda(weights[row : row + 1], predicted)
            if beta is None:
                break
            solutions.append(beta)
            step_counts.append(step_count)
            if gap < -MIN_SECANT_GAP:
                slope = (beta - last) / gap
            last = beta
            last_lambda = min(scaled_lambda, last_lambda)
        return NewtonResult(np.array(solutions), np.array(step_counts))

    def _multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        """Map rows of coefficients to linear predictors, (K, len(beta), n), without the offset."""
        n, width = self.matrix.shape
        coefficients = np.zeros((len(beta), self.loss.predictor_count * width))
        coefficients[:, self.flat_indices] = beta
        eta = self.matrix.multiply_coefficients(coefficients.reshape(-1, width))
        return eta.reshape(len(beta), -1, n).swapaxes(0, 1)

    def _correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        return correlate_all(self.matrix, residuals).take(self.flat_indices, axis=1)

    def _compute_eta(self, beta: np.ndarray) -> np.ndarray:
        eta = self._multiply_coefficients(beta[None])
        return eta if self.datafit.offset is None else eta + self.datafit.offset

    def _compute_objective(
        self, weights: PenaltyWeights, beta: np.ndarray, eta: np.ndarray
    ) -> float:
        return float(self.loss.compute_deviance(eta)[0] / 2 + weights.compute_value(beta)[0])

    def _solve_lambda(
        self, weights: PenaltyWeights, beta: np.ndarray
    ) -> tuple[np.ndarray | None, int]:
        """Return the solution, or None if the iteration fails; and the number of steps."""
        l1 = weights.l1[0]
        is_unpenalized = l1 == 0
        eta = self._compute_eta(beta)
        objective = None
        previous_violation = np.inf
        for step_count in range(1, MAX_STEPS + 1):
            score = self._correlate_residuals(self.loss.compute_score(eta.copy()))
            score = weights.add_ridge_score(beta, score)
            residual = weights.compute_kkt_residual(beta[None], score)[0]
            excess = np.abs(residual) / weights.tolerance[0]
            violation = KKT_TOLERANCE * excess.max()
            is_slow = violation > MIN_CONTRACTION * previous_violation
            if violation <= KKT_TOLERANCE or (
                is_slow
                and weights.is_optimal(beta[None], score, step_count, LIKELIHOOD_TRUSTED_NORM)
            ):
                return beta, step_count
            previous_violation = violation

            is_free = _add_violators((beta != 0) | is_unpenalized, excess)
            if (
                self.inverse is None
                or is_slow
                or not self._release_violators(self.inverse, is_free)
            ):
                self.inverse = self._factor_hessian(weights, eta, is_free, violation)
                if self.inverse is None:
                    break
            signed_l1 = np.copysign(l1, np.where(beta, beta, score[0]))
            step = self.inverse.multiply_vector(score[0] - signed_l1)
            target = _apply_step(self.inverse, beta, step, signed_l1)
            if violation < MIN_LINE_SEARCH_VIOLATION:
                beta = target
                eta = self._compute_eta(beta)
                objective = None
                continue
            if objective is None:
                objective = self._compute_objective(weights, beta, eta)
            max_objective = objective + OBJECTIVE_ROUNDING * (1 + weights.score_scale + objective)
            for _ in range(MAX_STEP_HALVINGS):
                eta = self._compute_eta(target)
                objective = self._compute_objective(weights, target, eta)
                if objective <= max_objective:
                    break
                target = (beta + target) / 2
            else:
                break
            beta = target
        return None, 0

    def _factor_hessian(
        self, weights: PenaltyWeights, eta: np.ndarray, is_free: np.ndarray, violation: float
    ) -> UpdatedInverse | None:
        self.hessian = self.loss.compute_hessian(eta.copy())
        self.damping = max(DAMPING_FACTOR * min(violation, 1), MIN_DAMPING)
        self.l2 = np.zeros(len(is_free)) if weights.l2 is None else weights.l2[0]
        predictors, columns = np.divmod(self.flat_indices[is_free], self.matrix.shape[1])
        blocks = [self.matrix.select(columns[predictors == c]) for c in range(len(eta))]
        gram = self.hessian.compute_gram(blocks)
        gram.flat[:: len(gram) + 1] += self.damping * gram.diagonal() + self.l2[is_free]
        factor, info = dpotrf(gram.T, lower=1, clean=0, overwrite_a=1)
        return None if info or not len(gram) else UpdatedInverse(factor, is_free)

    def _release_violators(self, inverse: UpdatedInverse, is_free: np.ndarray) -> bool:
        """Extend `inverse` to the mask `is_free`, or return False if it needs a new factor."""
        entering = (is_free & ~inverse.is_free).nonzero()[0]
        if not len(entering):
            return True
        diagonal = np.arange(len(entering)), entering
        unit_vectors = np.zeros((len(entering), len(is_free)))
        unit_vectors[diagonal] = 1
        rows = self._correlate_residuals(
            self.hessian.multiply_directions(self._multiply_coefficients(unit_vectors))
        )
        rows[diagonal] += self.damping * rows[diagonal] + self.l2[entering]
        return inverse.add_coordinates(entering, rows)


def _predict_beta(
    inverse: UpdatedInverse | None, beta: np.ndarray, step: np.ndarray, l1: np.ndarray
) -> np.ndarray:
    """Extrapolate `beta` by `step`, with no coefficient changing its sign."""
    if inverse is not None:
        step = step * (inverse.is_free & ((beta != 0) | (l1 == 0)))
        step = _apply_step(inverse, beta, step, np.sign(beta) * l1) - beta
    predicted = beta + step
    predicted[(predicted * beta <= 0) & (l1 > 0)] = 0
    return predicted


def _add_violators(is_active: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Return the mask of the active coordinates and of the largest KKT violators."""
    violators = ((excess > ENTRY_TOLERANCE_FRACTION) & ~is_active).nonzero()[0]
    if len(violators) > MAX_ENTERING_COUNT:
        largest = excess[violators].argpartition(-MAX_ENTERING_COUNT)[-MAX_ENTERING_COUNT:]
        violators = violators[largest]
    is_active[violators] = True
    return is_active


def _apply_step(
    inverse: UpdatedInverse, beta: np.ndarray, step: np.ndarray, signed_l1: np.ndarray
) -> np.ndarray:
    """Follow `step`, fixing each coefficient that reaches zero and minimizing over the others."""
    while True:
        target = beta + step
        crossing = (target * signed_l1 < 0).nonzero()[0]
        if not len(crossing):
            return target
        ratios = -beta[crossing] / step[crossing]
        order = ratios.argsort()
        j = crossing[order[0]]
        beta = beta + ratios[order[0]] * step
        beta[j] = 0
        step *= 1 - ratios[order[0]]
        column = inverse.remove_coordinate(crossing[order])
        step -= step[j] / column[j] * column
        step[j] = 0
