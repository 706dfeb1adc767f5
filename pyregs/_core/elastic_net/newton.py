"""Proximal Newton on a working set: for a block of lambdas, or with safeguards for one lambda.

A step minimizes the penalty plus a quadratic model of the loss. In a block, all lambdas share the
Hessian at the middle one, so that each step is a matrix product. The model's score at its minimum
always meets the KKT conditions; the iteration corrects the model's linear term until that score
equals the true score, and Anderson acceleration compensates for the inexact Hessian. Where that
fails, one lambda is solved with a new Hessian at every step and a backtracking line search.

Lee, Sun and Saunders (2014), "Proximal Newton-type methods for minimizing composite functions",
SIAM Journal on Optimization 24. Walker and Ni (2011), "Anderson acceleration for fixed-point
iterations", SIAM Journal on Numerical Analysis 49.
"""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.active_set import ActiveSetSolver
from pyregs._core.elastic_net.datafit import Datafit, RowDatafit
from pyregs._core.elastic_net.errors import DomainBoundaryError, SeparationError
from pyregs._core.elastic_net.penalty import MAX_TRUSTED_NORM, PenaltyWeights
from pyregs._core.elastic_net.proximal_gradient import ProximalGradientSolver
from pyregs._exceptions import ConvergenceError

# A Hessian is factored up to the first size, and never above the second. Between them it is
# factored if size^3 / FACTORIZATION_SPEEDUP is below the cost of the expected products.
ALWAYS_FACTORED_SIZE = 500
MAX_FACTORED_SIZE = 5000
FACTORIZATION_SPEEDUP = 100
MIN_EXPECTED_PRODUCTS = 50
# The next block reuses a Hessian that converged within this many passes, if it has this many
# columns for each lambda: the extra passes then cost less than a new Hessian.
MAX_REUSE_PASSES = 7
MIN_REUSE_COLUMNS_PER_LAMBDA = 30

MAX_BLOCK_ITERATIONS = 40
MAX_SQUARED_GAP_GROWTH = 100  # A lambda whose squared model error grows this much is diverging.
MIN_FLOAT32_GAP = 1e-5  # After a smaller model error, the next is below float32 rounding.
MAX_FLOAT32_ITERATIONS = 5
ANDERSON_MEMORY = 5  # More past iterates converge in fewer steps, each with a larger system.
ANDERSON_DAMPING = 1e-10
# Large coefficients flatten a likelihood, so they add little rounding error to its score.
LIKELIHOOD_TRUSTED_NORM = 5

MAX_SINGLE_ITERATIONS = 200
MAX_SUBPROBLEM_FAILURES = 8
MAX_UNSAFEGUARDED_ITERATIONS = 3  # Newton steps before the subproblem solver uses its safeguards.
# After this many descent steps a large iterate is not a divergence, and this norm is trusted.
SETTLED_ITERATION = 8
SETTLED_TRUSTED_NORM = 1e11
MAX_STEP_HALVINGS = 60
OBJECTIVE_ROUNDING = 1e-12
# Separation: in this many steps eta changes by more than this, while the KKT residual is below
# this multiple of the tolerance. A coordinate diverges if it has this share of the largest step.
SEPARATION_STEP_COUNT = 3
SEPARATION_ETA_CHANGE = 0.1
SEPARATION_TOLERANCE_FACTOR = 1e4
DIVERGING_STEP_SHARE = 1e-4


@dataclass(frozen=True)
class NewtonResult:
    """The leading lambdas of a block that meet the KKT conditions on the working set."""

    beta: np.ndarray
    pass_counts: np.ndarray
    pivot_count: int = 0  # active-set iterations in the first Newton step
    deviance: np.ndarray | None = None  # if it was computed in passing


class SubproblemSolverFactory:
    """Chooses the solver of the quadratic model, and caches the Hessian along a path."""

    def __init__(self, uses_float32: bool) -> None:
        self.uses_float32 = uses_float32  # until a block fails in float32
        self.cached: tuple[Datafit, np.ndarray] | None = None
        self.iterative_solver: ProximalGradientSolver | None = None

    def create_solver(
        self,
        datafit: Datafit,
        beta: np.ndarray,
        l2: np.ndarray | float,
        is_safeguarded: bool = False,
    ) -> ActiveSetSolver | ProximalGradientSolver:
        size = len(beta)
        product_count = self.iterative_solver.product_count if self.iterative_solver else 0
        iterative_cost = max(product_count, MIN_EXPECTED_PRODUCTS) * datafit.product_cost
        is_costly = size > ALWAYS_FACTORED_SIZE and size**3 > FACTORIZATION_SPEEDUP * iterative_cost
        if size > MAX_FACTORED_SIZE or (is_costly and not is_safeguarded):
            self.iterative_solver = ProximalGradientSolver(datafit, beta, is_safeguarded)
            return self.iterative_solver
        if self.cached is None or self.cached[0] is not datafit:
            source = datafit.single_precision if self.uses_float32 else datafit
            self.cached = datafit, source.compute_hessian(beta)
        return ActiveSetSolver(datafit, self.cached[1], l2, is_safeguarded)

    def record_block(self, pass_counts: np.ndarray) -> None:
        """Adapt to the passes that each lambda of a block took, which are 0 where it failed."""
        self.uses_float32 &= bool(pass_counts[0])
        if self.cached:
            was_fast = 0 < pass_counts.min() <= pass_counts.max() <= MAX_REUSE_PASSES
            is_large = len(self.cached[1]) > MIN_REUSE_COLUMNS_PER_LAMBDA * len(pass_counts)
            if not (was_fast and is_large):
                self.cached = None


class AndersonAccelerator:
    """Corrects each row's linear term by the combination of past steps with the least residual."""

    def __init__(self, lambda_count: int, size: int) -> None:
        self.gap_changes = np.empty((lambda_count, ANDERSON_MEMORY, size))
        self.correction_changes = np.empty_like(self.gap_changes)
        self.last_gap = np.empty((lambda_count, size))
        self.last_correction = self.last_gap
        self.step_count = 0

    def select_rows(self, rows: np.ndarray) -> None:
        self.gap_changes = self.gap_changes[rows]
        self.correction_changes = self.correction_changes[rows]
        self.last_gap = self.last_gap[rows]
        self.last_correction = self.last_correction[rows]

    def compute_correction(self, gap: np.ndarray) -> np.ndarray:
        correction = gap
        if self.step_count:
            slot = (self.step_count - 1) % ANDERSON_MEMORY
            depth = min(self.step_count, ANDERSON_MEMORY)
            change = gap - self.last_gap
            self.gap_changes[:, slot] = change
            self.correction_changes[:, slot] = change + self.last_correction
            changes = self.gap_changes[:, :depth]
            normal_matrices = changes @ changes.mT
            diagonals = normal_matrices.reshape(len(gap), -1)[:, :: depth + 1]
            diagonals += ANDERSON_DAMPING * diagonals + 1e-300
            coefficients = np.linalg.solve(normal_matrices, changes @ gap[:, :, None])
            correction = gap - (coefficients.mT @ self.correction_changes[:, :depth])[:, 0]
        self.last_gap = gap
        self.last_correction = correction
        self.step_count += 1
        return correction


def solve_lambda_block(
    datafit: Datafit,
    weights: PenaltyWeights,
    start: np.ndarray,
    signs: np.ndarray,
    factory: SubproblemSolverFactory,
) -> NewtonResult:
    """Solve the rows of `weights` with one Hessian. Only a float64 score ends the iteration."""
    middle = len(start) // 2
    l2 = 0.0 if weights.l2 is None else weights.l2[middle]
    solver = factory.create_solver(datafit, start[middle], l2)
    scorer = datafit.single_precision if factory.uses_float32 else datafit
    min_float32_gap = MIN_FLOAT32_GAP * weights.score_scale
    trusted_norm = MAX_TRUSTED_NORM if datafit.is_quadratic else LIKELIHOOD_TRUSTED_NORM
    final_beta = np.empty_like(start)
    pass_counts = np.zeros(len(start), int)
    lambda_indices = np.arange(len(start))
    accelerator = AndersonAccelerator(*start.shape)
    beta = start
    linear_term = weights.add_ridge_score(start, scorer.compute_score(start))

    for iteration in range(MAX_BLOCK_ITERATIONS):
        initial_signs = None if iteration else signs
        beta, model_score, is_solved = solver.minimize_model(
            beta, linear_term, weights, initial_signs
        )
        score = scorer.compute_score(beta)
        smooth_score = weights.add_ridge_score(beta, score)
        gap = smooth_score - model_score
        squared_gap = np.vecdot(gap, gap)
        if not iteration:
            pivot_count = solver.pivot_count
            max_squared_gap = MAX_SQUARED_GAP_GROWTH * squared_gap
            if scorer is not datafit:
                max_squared_gap += min_float32_gap**2
        if scorer is datafit:
            has_converged = weights.is_optimal(beta, smooth_score, 1 + iteration / 4, trusted_norm)
        else:
            has_converged = np.zeros(len(beta), bool)
            typical_gap = np.median(np.abs(gap).max(axis=1))
            if iteration > MAX_FLOAT32_ITERATIONS or typical_gap < min_float32_gap:
                scorer = datafit
        is_improving = is_solved & (squared_gap <= max_squared_gap[lambda_indices])
        # A lambda is valid only if every larger lambda has converged or is still improving.
        is_valid = np.logical_and.accumulate(has_converged | is_improving)
        is_iterating = is_valid & ~has_converged
        if not is_iterating.all():
            final_beta[lambda_indices] = beta
            pass_counts[lambda_indices[has_converged]] = iteration + 1
            if not is_iterating.any():
                break
            lambda_indices = lambda_indices[is_iterating]
            beta = beta[is_iterating]
            model_score = model_score[is_iterating]
            gap = gap[is_iterating]
            weights = weights[is_iterating]
            accelerator.select_rows(is_iterating)
        linear_term = model_score + accelerator.compute_correction(gap)
    factory.record_block(pass_counts)
    count = count_leading(pass_counts > 0)
    return NewtonResult(final_beta[:count], pass_counts[:count], pivot_count)


def count_leading(mask: np.ndarray) -> int:
    """Return the number of True values before the first False."""
    return len(mask) if mask.all() else int(mask.argmin())


def solve_single_lambda(
    datafit: Datafit, weights: PenaltyWeights, beta: np.ndarray, is_penalized: bool
) -> NewtonResult:
    """Solve the one row of `weights` from the feasible point `beta`, of shape (1, k)."""
    l2 = 0.0 if weights.l2 is None else weights.l2[0]
    objective = datafit.compute_deviance(beta) / 2 + weights.compute_value(beta)
    failure_count = 0
    divergence_count = 0
    is_moving = False
    has_left_domain = False
    for iteration in range(MAX_SINGLE_ITERATIONS):
        score = datafit.compute_score(beta)
        smooth_score = weights.add_ridge_score(beta, score)
        is_settled = datafit.is_quadratic or iteration > SETTLED_ITERATION
        trusted_norm = SETTLED_TRUSTED_NORM if is_settled else LIKELIHOOD_TRUSTED_NORM
        if not is_moving and weights.is_optimal(beta, smooth_score, 1 + iteration, trusted_norm):
            return NewtonResult(beta, np.array([iteration + 1]))
        is_safeguarded = iteration > (0 if datafit.is_quadratic else MAX_UNSAFEGUARDED_ITERATIONS)
        factory = SubproblemSolverFactory(uses_float32=False)
        solver = factory.create_solver(datafit, beta[0], l2, is_safeguarded)
        target, _, is_solved = solver.minimize_model(beta, smooth_score, weights)
        if not is_solved[0]:
            failure_count += 1
            if failure_count > MAX_SUBPROBLEM_FAILURES:
                break
            if not np.isfinite(target).all():
                continue
        if datafit.is_quadratic:
            beta = target
            continue

        if not is_penalized and isinstance(datafit, RowDatafit):
            is_moving = _compute_eta_change(datafit, target - beta) > SEPARATION_ETA_CHANGE
            residual = np.abs(weights.compute_kkt_residual(beta, smooth_score)).max()
            if is_moving and residual < SEPARATION_TOLERANCE_FACTOR * weights.tolerance.min():
                divergence_count += 1
            if divergence_count == SEPARATION_STEP_COUNT:
                target = _extend_to_limit(datafit, beta, target, weights.limits)
                divergence_count = 0
        # A Poisson deviance is a small difference of terms as large as the counts.
        rounding = OBJECTIVE_ROUNDING * (1 + weights.score_scale + np.abs(objective))
        for halving_count in range(MAX_STEP_HALVINGS):
            new_objective = datafit.compute_deviance(target) / 2 + weights.compute_value(target)
            if not halving_count:
                has_left_domain = not np.isfinite(new_objective[0])
            if new_objective <= objective + rounding:
                beta = target
                objective = new_objective
                break
            target = (beta + target) / 2
        else:
            break
    if has_left_domain:
        raise DomainBoundaryError(
            "the optimum is on the boundary of the valid range of the link function; use a larger "
            "lambda, or another link."
        )
    raise ConvergenceError(
        "the elastic net could not meet its optimality conditions; try a larger smallest lambda."
    )


def _compute_eta_change(datafit: RowDatafit, step: np.ndarray) -> float:
    change = datafit.multiply_coefficients(step)
    if datafit.loss.is_shift_invariant:
        change -= change.mean(axis=0)
    return float(np.abs(change).max())


def _extend_to_limit(
    datafit: RowDatafit, beta: np.ndarray, target: np.ndarray, limits: np.ndarray | None
) -> np.ndarray:
    """Follow a direction of divergence to the first limit. Raise SeparationError if it has none."""
    step = (target - beta)[0]
    is_diverging = np.abs(step) > DIVERGING_STEP_SHARE * np.abs(step).max()
    if limits is not None:
        boundary = np.where(step > 0, limits[1], limits[0])
        ratios = np.where(is_diverging, (boundary - beta[0]) / step, np.inf)
        if np.isfinite(step_size := ratios.min()):
            extended = (beta + step_size * step * is_diverging).clip(*limits)
            return np.where(ratios == step_size, boundary, extended)
    width = datafit.matrix.shape[1]
    is_diverging &= datafit.indices % width < width - 1
    if not is_diverging.any():
        return target  # The intercepts alone have a finite optimum.
    error = SeparationError(
        "the likelihood has no maximum without a penalty: the columns separate the classes, or "
        "select counts that are all zero. Use a positive lambda, and penalize those columns."
    )
    error.indices = datafit.indices[is_diverging]
    error.bounds = np.copysign(beta[0], step)[is_diverging]
    raise error
