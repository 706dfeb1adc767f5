"""Newton continuation for small problems: a predictor and a corrector at each lambda.

An iterate is eta and the vector v = beta + score / lambda. A coordinate is active, with the sign of
v, exactly where |v| exceeds its threshold. The predictor extrapolates both linearly from the last
two lambdas. The corrector takes IRLS steps on the active set, which v updates after each step. If
the set keeps changing, as with collinear columns, `tableau` solves the quadratic model exactly.
Each lambda is solved to a loose tolerance. A whole segment is then refined together, with the saved
Cholesky factors.

Park and Hastie (2007), "L1-regularization path algorithm for generalized linear models", Journal
of the Royal Statistical Society B 69. Hintermüller, Ito and Kunisch (2002), "The primal-dual active
set strategy as a semismooth Newton method", SIAM Journal on Optimization 13.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from pyregs._core.elastic_net.irls_models import build_irls_model
from pyregs._core.elastic_net.newton import LIKELIHOOD_TRUSTED_NORM, NewtonResult, count_leading
from pyregs._core.elastic_net.problem import PathPoint, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.elastic_net.tableau import Tableau
from pyregs._core.elastic_net.working_set import WorkingSet
from pyregs._core.linalg.arrays import take_submatrix
from pyregs._core.linalg.lapack_status import check_lapack_status
from pyregs._core.linalg.reduction import factor_gram
from pyregs._core.linalg.threads import limit_all_threads

MAX_FULL_SET_SIZE = 300  # This few coordinates are solved faster without a working set.
# A Hessian for each lambda is faster than one for each block up to this value of n k^2, for k
# active coordinates. Above this n it is faster only for collinear columns, which show in this many
# uses of the tableau in a segment.
MAX_HESSIAN_COST = 8e6
MAX_ROW_COUNT = 450
MIN_COLLINEAR_COUNT = 2
MAX_QUADRATIC_ACTIVE_COUNT = 250  # The same limit for least squares, whose Hessian is constant.

# The 2-norm of the active KKT residuals, over lambda, at which the corrector stops. A larger value
# saves IRLS steps, and needs more refinement steps.
CORRECTOR_TOLERANCE = 3e-3
# The same, once a segment has needed the tableau: a looser one leaves the active set uncertain.
COLLINEAR_TOLERANCE = 3e-5
RETRY_TOLERANCE_FRACTION = 0.1  # Of the KKT tolerance, for a lambda that fails after refinement.
MAX_TRUSTED_RESIDUAL = 3.0  # After a larger residual, the step is discarded.
TIE_RESIDUAL_FACTOR = 2  # A violation below this multiple of the active residual does not enter.
MAX_IRLS_STEPS = 30
MAX_REFINEMENT_STEPS = 6
MAX_SET_CHANGES = 3  # After this many changes of the active set, the tableau takes over.
# The next lambda starts with the tableau if this many coordinates were mispredicted.
MIN_MISPREDICTED_COUNT = 2
TABLEAU_CANDIDATE_COUNT = 30  # Inactive coordinates added to the tableau at each attempt.
MIN_LAMBDA_RATIO = 1.01  # Separates two points of a line where the lambdas coincide.


@dataclass(slots=True)
class _Solution:
    state: np.ndarray  # v, followed by eta without the offset
    active: np.ndarray
    active_beta: np.ndarray
    smooth_score: np.ndarray
    factor: np.ndarray  # the lower Cholesky factor of the last Hessian
    step_count: int


def solve_by_continuation(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve any loss without limits, until blocks would be faster."""
    working_set = WorkingSet(standardized, start)
    if len(working_set.usable) <= MAX_FULL_SET_SIZE:
        working_set.select_all()
    tableau_count = 0

    @limit_all_threads()
    def solve_segment(lambdas: np.ndarray) -> NewtonResult:
        nonlocal tableau_count
        solver = _SegmentSolver(working_set, lambdas)
        result = solver.solve_lambdas()
        tableau_count = solver.tableau_count
        return result

    for segment in working_set.solve_in_segments(scaled_lambdas, solve_segment):
        yield segment
        if standardized.loss.predictor_count == 1 and _should_use_blocks(
            working_set, tableau_count
        ):
            return


def _should_use_blocks(working_set: WorkingSet, tableau_count: int) -> bool:
    """Test whether blocks of lambdas would be faster. They converge slowly on collinear columns."""
    datafit = working_set.datafit
    active_count = working_set.active_count
    if not datafit.is_quadratic:
        is_tall = datafit.rank > MAX_ROW_COUNT and tableau_count < MIN_COLLINEAR_COUNT
        return is_tall or datafit.rank * active_count**2 > MAX_HESSIAN_COST
    if active_count <= MAX_QUADRATIC_ACTIVE_COUNT:
        return False
    beta = working_set.beta.value[datafit.indices]
    active_gram = take_submatrix(datafit.compute_hessian(beta), beta.nonzero()[0])
    return factor_gram(active_gram) is not None


class _SegmentSolver:
    """Solves consecutive lambdas on one working set. `row` is the index of a lambda."""

    def __init__(self, working_set: WorkingSet, lambdas: np.ndarray) -> None:
        datafit = working_set.datafit
        self.datafit = datafit
        self.model = build_irls_model(datafit)
        self.columns = self.model.columns
        self.size = len(self.columns)
        self.lambdas = lambdas
        self.penalty = working_set.penalty.select(datafit.indices)
        self.weights = self.penalty.compute_weights(lambdas)
        # In v, a score is divided by lambda * unit, so that the thresholds are of order 1.
        self.score_scales = 1 / (lambdas[:, None] * self.penalty.unit)
        self.thresholds = self.penalty.alpha * self.penalty.factor
        margin = self.penalty.tolerance / 4
        self.entry_thresholds = np.where(self.thresholds, self.thresholds + margin, -1)
        self.line = working_set.beta.select(datafit.indices)
        self.starts_with_tableau = False
        self.tableau_count = 0

    def solve_lambdas(self) -> NewtonResult:
        """Return the leading lambdas that converge."""
        last_lambda = self.line.scaled_lambda
        earlier_lambda = MIN_LAMBDA_RATIO * last_lambda
        last, earlier = self._compute_initial_states(np.array([last_lambda, earlier_lambda]))
        solutions = []
        for row, scaled_lambda in enumerate(self.lambdas.tolist()):
            gap = last_lambda - earlier_lambda
            predicted = last - earlier
            predicted *= min(scaled_lambda - last_lambda, 0) / gap if gap < 0 else 0.0
            predicted += last
            tolerance = COLLINEAR_TOLERANCE if self.tableau_count else CORRECTOR_TOLERANCE
            solution = self._run_corrector(row, predicted, last, last_lambda, tolerance)
            if solution is None:
                break
            solutions.append(solution)
            earlier = last
            earlier_lambda = last_lambda
            last = solution.state
            last_lambda = min(scaled_lambda, last_lambda)
        return self._refine_solutions(solutions)

    def _compute_initial_states(self, lambdas: np.ndarray) -> np.ndarray:
        beta = self.line.evaluate_line(lambdas)
        score = self.datafit.compute_score(beta)
        if self.weights.l2 is not None:
            score = self.penalty.compute_weights(lambdas).add_ridge_score(beta, score)
        subgradient = score / (lambdas[:, None] * self.penalty.unit)
        return np.concatenate([beta + subgradient, beta @ self.columns], axis=1)

    def _build_model(
        self, row: int, indices: np.ndarray, columns: np.ndarray, eta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Hessian and the linear term of the quadratic model at `eta`."""
        gram, linear_term = self.model.build_quadratic(indices, columns, eta)
        if self.weights.l2 is not None:
            gram.ravel()[:: len(indices) + 1] += self.weights.l2[row].take(indices)
        return gram, linear_term

    def _run_corrector(
        self,
        row: int,
        state: np.ndarray,
        anchor: np.ndarray,
        anchor_lambda: float,
        tolerance: float,
    ) -> _Solution | None:
        """Iterate from `state`. The tableau starts from `anchor`, the state at `anchor_lambda`."""
        v = state[: self.size]
        eta = state[self.size :]
        is_predicted = is_active = np.abs(v) > self.entry_thresholds
        uses_tableau = self.starts_with_tableau
        self.starts_with_tableau = False
        candidate_count = 0
        change_count = 0
        for step_count in range(1, MAX_IRLS_STEPS + 1):
            if uses_tableau:
                self.tableau_count += 1
                candidate_count += TABLEAU_CANDIDATE_COUNT
                optimum = self._solve_model(row, v, eta, anchor, anchor_lambda, candidate_count)
                if optimum is None:
                    # The anchor's active columns are dependent, so start from none.
                    candidate_count += int(np.count_nonzero(is_predicted))
                    anchor = np.zeros(len(state))
                    optimum = self._solve_model(row, v, eta, anchor, anchor_lambda, candidate_count)
                if optimum is None:
                    return None
                anchor = optimum
                anchor_lambda = self.lambdas[row]
                v = anchor[: self.size]
                eta = anchor[self.size :]
                is_active = np.abs(v) > self.entry_thresholds
                mispredicted_count = np.count_nonzero(is_active != is_predicted)
                self.starts_with_tableau = mispredicted_count >= MIN_MISPREDICTED_COUNT
                change_count = MAX_SET_CHANGES - 1
            solution, residual = self._take_irls_step(row, is_active, v, eta, step_count)
            if solution is None or not residual < MAX_TRUSTED_RESIDUAL:
                if solution is None and uses_tableau:
                    return None
                uses_tableau = True
                continue
            v = solution.state[: self.size]
            eta = solution.state[self.size :]
            was_active = is_active
            is_active = np.abs(v) > self.entry_thresholds
            has_changed = is_active.tobytes() != was_active.tobytes()
            if has_changed:
                # A column that depends on the active ones inherits their residual. It stays out.
                margin = TIE_RESIDUAL_FACTOR * min(residual, CORRECTOR_TOLERANCE)
                is_tied = is_active & ~was_active & (np.abs(v) < self.thresholds + margin)
                v[is_tied] *= 1 - 2 * margin
                is_active ^= is_tied
                has_changed = is_active.tobytes() != was_active.tobytes()
            if has_changed:
                change_count += 1
            elif residual <= tolerance:
                return solution
            uses_tableau = has_changed and change_count >= MAX_SET_CHANGES
        return None

    def _take_irls_step(
        self, row: int, is_active: np.ndarray, v: np.ndarray, eta: np.ndarray, step_count: int
    ) -> tuple[_Solution | None, float]:
        """Minimize the model with fixed signs. Also return the norm of the active KKT residuals."""
        active = is_active.nonzero()[0]
        columns = self.columns.take(active, axis=0)
        signed_thresholds = np.copysign(self.thresholds[active], v[active])
        score_scales = self.score_scales[row]
        factor, beta = self._build_model(row, active, columns, eta)
        if len(active):
            beta -= signed_thresholds / score_scales[active]
            factor, beta, info = dposv(factor.T, beta, 1, 1, 1)
            if info:
                return None, np.inf
        state = np.empty(self.size + len(eta))
        eta = beta.dot(columns, state[self.size :])
        score = self.model.compute_score(eta)
        if self.weights.l2 is not None:
            score[active] -= self.weights.l2[row][active] * beta
        v = np.multiply(score, score_scales, state[: self.size])
        residuals = v[active] - signed_thresholds
        # A coefficient that changed sign leaves the active set, however far it went.
        v[active] = signed_thresholds + beta
        v[active[signed_thresholds * beta < 0]] = 0
        solution = _Solution(state, active, beta, score, factor, step_count)
        return solution, sqrt(residuals.dot(residuals))

    def _solve_model(
        self,
        row: int,
        v: np.ndarray,
        eta: np.ndarray,
        anchor: np.ndarray,
        anchor_lambda: float,
        candidate_count: int,
    ) -> np.ndarray | None:
        """Return the state that minimizes the model at `eta`, on the likeliest coordinates.

        The homotopy changes the linear term, from one for which `anchor` is optimal.
        """
        anchor_v = anchor[: self.size]
        is_required = np.abs(anchor_v) > self.entry_thresholds
        priority = np.where(is_required, np.inf, np.abs(v) / self.thresholds)
        size = min(np.count_nonzero(is_required) + candidate_count, self.size)
        indices = np.sort(priority.argpartition(-size)[-size:])
        columns = self.columns.take(indices, axis=0)
        hessian, linear_term = self._build_model(row, indices, columns, eta)

        thresholds = self.thresholds[indices]
        units = self.penalty.unit[indices]
        anchor_v = anchor_v[indices]
        subgradient = np.minimum(np.maximum(anchor_v, -thresholds), thresholds)
        anchor_beta = (anchor_v - subgradient) * is_required[indices]
        scaled_lambda = self.lambdas[row]
        anchor_lambda = max(anchor_lambda, MIN_LAMBDA_RATIO * scaled_lambda)
        anchor_term = hessian.dot(anchor_beta) + anchor_lambda * units * subgradient
        slope = (anchor_term - linear_term) / (anchor_lambda - scaled_lambda)
        intercept = linear_term - scaled_lambda * slope
        tableau = Tableau(intercept, slope, thresholds * units, np.sign(anchor_beta))
        if not tableau.sweep_gram(hessian):
            return None
        path = tableau.compute_path(self.lambdas[row : row + 1], np.inf)
        if not len(path):
            return None
        (beta,) = path
        subgradient = (linear_term - hessian.dot(beta)) / (scaled_lambda * units)
        subgradient = np.minimum(np.maximum(subgradient, -thresholds), thresholds)
        state = np.concatenate([np.zeros(self.size), beta.dot(columns)])
        state[indices] = np.where(beta, beta + np.copysign(thresholds, beta), subgradient)
        return state

    def _refine_solutions(self, solutions: list[_Solution]) -> NewtonResult:
        """Take chord steps for all lambdas together, and keep those that pass the KKT check."""
        beta = np.zeros((len(solutions), self.size))
        if not solutions:
            return NewtonResult(beta, np.empty(0, int))
        for row, solution in enumerate(solutions):
            beta[row][solution.active] = solution.active_beta
        weights = self.weights[: len(solutions)]
        score = np.array([solution.smooth_score for solution in solutions])
        pass_counts = np.array([solution.step_count for solution in solutions])
        signed_l1 = np.copysign(weights.l1, beta)
        tolerance = np.where(beta, weights.tolerance, np.inf)
        for _ in range(MAX_REFINEMENT_STEPS):
            residuals = score - signed_l1
            rows = (np.abs(residuals) > tolerance).any(axis=1).nonzero()[0]
            if not len(rows):
                break
            for row in rows.tolist():
                active = solutions[row].active
                step, info = dpotrs(solutions[row].factor, residuals[row][active], 1, 1)
                check_lapack_status(info, "A Cholesky solve")
                beta[row][active] += step
            pass_counts[rows] += 1
            score[rows] = self.datafit.compute_score(beta[rows])
            if weights.l2 is not None:
                score[rows] -= weights.l2[rows] * beta[rows]

        is_optimal = weights.is_optimal(beta, score, max_trusted_norm=LIKELIHOOD_TRUSTED_NORM)
        retry_tolerance = RETRY_TOLERANCE_FRACTION * self.penalty.tolerance
        for row in np.flatnonzero(~is_optimal).tolist():
            state = solutions[row].state
            corrected = self._run_corrector(row, state, state, self.lambdas[row], retry_tolerance)
            if corrected is None:
                break
            beta[row] = 0
            beta[row, corrected.active] = corrected.active_beta
            row_weights = weights[row : row + 1]
            is_optimal[row] = row_weights.is_optimal(beta[None, row], corrected.smooth_score[None])[
                0
            ]
        count = count_leading(is_optimal)
        return NewtonResult(beta[:count], pass_counts[:count])
