"""Newton's method on one prior variance for each group.

t * |b| is the minimum of (|b|^2 / v + t^2 v) / 2 over v >= 0 (Bach, Jenatton, Mairal and Obozinski
2012, "Optimization with sparsity-inducing penalties", chapter 5). So the group lasso is a ridge
regression whose prior variances v minimize a smooth convex function, with the gradient
(t^2 - |score|^2) / 2 in a group of threshold t. The ridge fit absorbs collinearity and bad scaling,
and v = 0 gives an exact zero. A loss that is not quadratic is replaced by its quadratic model, as
in proximal Newton methods (Lee, Sun and Saunders 2014).

An explicit ridge term of weight r is part of the smooth objective. It multiplies a group's variance
by the ridge factor 1 / (1 + r v). Arrays have one row for each lambda.
"""

from dataclasses import dataclass

import numpy as np

from pyregs._core.group_lasso.curvature import GroupCurvature, get_diagonal_views
from pyregs._core.group_lasso.penalty import MIN_DIVISOR
from pyregs._core.group_lasso.state import GroupSubproblem, take_rows

MAX_ITERATIONS = 50
MAX_STEP_HALVINGS = 50
# A quadratic model is solved until its KKT violation has fallen by this factor, but at least to
# MAX_TOLERANCE_FACTOR times the final tolerance. More accuracy is lost to the model's own error.
MODEL_ERROR_REDUCTION = 1e-3
MAX_TOLERANCE_FACTOR = 1e5
# An unpenalized group's prior variance, times its curvature. The Woodbury form cancels more digits.
FLAT_PRIOR_VARIANCE = 1e14
WIDE_FLAT_PRIOR_VARIANCE = 1e9
# Relative damping, which makes duplicated groups, and more groups than rows, solvable. It grows by
# DAMPING_GROWTH for each rejected step, at most MAX_DAMPING_INCREASES times.
MIN_DAMPING = 1e-11
DAMPING_GROWTH = 100.0
MAX_DAMPING_INCREASES = 6
MAX_REJECTIONS = 8  # After this many halvings, an increase in the objective is rounding error.
OBJECTIVE_ROUNDING = 1e-13  # The relative rounding error of the objective,
INCREASE_ROUNDING = 1e-14  # and of the formula for its increase.


@np.errstate(all="ignore")  # The caller checks the result.
def compute_newton_steps(subproblem: GroupSubproblem) -> np.ndarray:
    """Return the step to the optimum, or towards it if the loss is not quadratic."""
    tolerance = subproblem.kkt_tolerance
    if subproblem.datafit.loss.is_quadratic:
        return _QuadraticModel(subproblem, tolerance).compute_steps()
    excess = subproblem.compute_max_excess()
    tolerance_factor = np.clip(MODEL_ERROR_REDUCTION * excess, 1, MAX_TOLERANCE_FACTOR)
    steps = _QuadraticModel(subproblem, tolerance_factor * tolerance).compute_steps()

    objective = _compute_objective(subproblem, np.zeros_like(steps))
    max_objective = objective + OBJECTIVE_ROUNDING * (1 + objective)
    for _ in range(MAX_STEP_HALVINGS):
        has_increased = _compute_objective(subproblem, steps) > max_objective
        if not has_increased.any():
            break
        steps[has_increased] /= 2
    return steps


def _compute_objective(subproblem: GroupSubproblem, steps: np.ndarray) -> np.ndarray:
    norms = subproblem.layout.compute_norms(subproblem.slopes + steps)
    penalty = np.vecdot(subproblem.thresholds, norms)
    if subproblem.ridge_weights is not None:
        penalty += np.vecdot(subproblem.ridge_weights, norms**2) / 2
    eta = subproblem.eta + subproblem.datafit.multiply_slopes(steps)
    return subproblem.datafit.compute_deviance(eta) / 2 + penalty


@dataclass
class _RidgeFit:
    """The minimizer of the quadratic model under given prior variances."""

    variances: np.ndarray  # (lambdas, groups)
    system: np.ndarray
    steps: np.ndarray
    scores: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> _RidgeFit:
        return _RidgeFit(*take_rows(rows, self.variances, self.system, self.steps, self.scores))

    def __setitem__(self, rows: np.ndarray, other: _RidgeFit) -> None:
        self.variances[rows] = other.variances
        self.system[rows] = other.system
        self.steps[rows] = other.steps
        self.scores[rows] = other.scores


class _QuadraticModel:
    """The loss's quadratic model plus the penalty. Its rows are dropped as they converge."""

    def __init__(self, subproblem: GroupSubproblem, kkt_tolerance: np.ndarray) -> None:
        self._subproblem = subproblem
        self._layout = subproblem.layout
        self._curvature = GroupCurvature.from_subproblem(subproblem)
        self._is_penalized = self._layout.expand_groups(subproblem.is_penalized)
        self._thresholds = subproblem.thresholds
        self._ridge_weights = subproblem.ridge_weights
        self._kkt_tolerance = kkt_tolerance
        # The prior of an unpenalized group is centered on its current slopes.
        self._slopes = subproblem.slopes * self._is_penalized

    def compute_steps(self) -> np.ndarray:
        """Return the change in the slopes."""
        steps = np.zeros_like(self._slopes)
        rows = np.arange(len(steps))
        fit = self._fit_ridge(self._compute_initial_variances(), steps, self._subproblem.scores)
        rejection_counts = np.zeros((len(rows), 1))
        for _ in range(MAX_ITERATIONS):
            steps[rows] = fit.steps
            violations = self._layout.compute_violations(
                self._slopes + fit.steps, fit.scores, self._thresholds
            )
            is_iterating = (self._is_penalized & (violations > self._kkt_tolerance)).any(axis=1)
            if not is_iterating.any():
                break
            if not is_iterating.all():
                self._select_rows(is_iterating)
                rows, rejection_counts = take_rows(is_iterating, rows, rejection_counts)
                fit = fit[is_iterating]

            variances = self._update_variances(fit, rejection_counts)
            trial = self._fit_ridge(variances, fit.steps, fit.scores)
            is_rejected = self._has_increased(fit, trial)
            is_rejected &= rejection_counts[:, 0] < MAX_REJECTIONS
            if is_rejected.any():
                trial[is_rejected] = fit[is_rejected]
            fit = trial
            rejection_counts = np.where(
                is_rejected[:, None], rejection_counts + 1, rejection_counts // 2
            )
        return steps

    def _select_rows(self, rows: np.ndarray) -> None:
        self._curvature.select_rows(rows)
        self._thresholds = self._thresholds[rows]
        self._kkt_tolerance = self._kkt_tolerance[rows]
        self._slopes = self._slopes[rows]
        if self._ridge_weights is not None:
            self._ridge_weights = self._ridge_weights[rows]

    def _compute_initial_variances(self) -> np.ndarray:
        norms = self._layout.compute_norms(self._slopes)
        variances = norms / np.maximum(self._thresholds, MIN_DIVISOR)
        if self._is_penalized.all():
            return variances
        flat_variance = WIDE_FLAT_PRIOR_VARIANCE if self._curvature.is_wide else FLAT_PRIOR_VARIANCE
        traces = self._layout.sum_groups(self._curvature.compute_diagonal())
        flat_variances = flat_variance / np.maximum(traces, MIN_DIVISOR)
        return np.where(self._subproblem.is_penalized, variances, flat_variances)

    def _fit_ridge(self, variances: np.ndarray, steps: np.ndarray, scores: np.ndarray) -> _RidgeFit:
        """Refit at new `variances`, as a correction that also removes the last fit's rounding."""
        coordinate_variances = self._layout.expand_groups(variances)
        right_side = coordinate_variances * scores - (self._slopes + steps)
        ridge_weights = None
        if self._ridge_weights is not None:
            ridge_weights = self._layout.expand_groups(self._ridge_weights)
            ridge_factors = 1 / (1 + ridge_weights * coordinate_variances)
            coordinate_variances = coordinate_variances * ridge_factors
            right_side *= ridge_factors
        system = self._curvature.build_system(coordinate_variances)
        correction = self._curvature.solve_system(system, coordinate_variances, right_side)
        steps = np.where(coordinate_variances > 0, steps + correction, -self._slopes)
        scores = scores - self._curvature.multiply_steps(correction)
        if ridge_weights is not None:
            scores -= ridge_weights * correction
        return _RidgeFit(variances, system, steps, scores)

    def _update_variances(self, fit: _RidgeFit, rejection_counts: np.ndarray) -> np.ndarray:
        """Take a Newton step, which each rejection halves and damps."""
        score_norms = np.maximum(self._layout.compute_norms(fit.scores), MIN_DIVISOR)
        directions = fit.scores / self._layout.expand_groups(score_norms)
        hessian = self._curvature.compute_group_hessian(fit.system, directions, self._layout)
        diagonal = get_diagonal_views(hessian)
        if self._ridge_weights is not None:
            ridge_factors = 1 / (1 + self._ridge_weights * fit.variances)
            hessian *= ridge_factors[:, None] * ridge_factors[..., None]
            diagonal += self._ridge_weights * ridge_factors
        increase_counts = np.minimum(rejection_counts, MAX_DAMPING_INCREASES)
        damping = MIN_DAMPING * DAMPING_GROWTH**increase_counts
        diagonal[:] = np.abs(diagonal) * (1 + damping) + MIN_DIVISOR

        # The gradient is (thresholds - score_norms) * scales. Multiplying the variances by these
        # scales keeps the step a descent direction, and is closer to exact than plain Newton.
        scales = (score_norms + self._thresholds) / 2
        lower_bounds = -fit.variances * scales
        change = _solve_bounded_quadratic(
            hessian, score_norms - self._thresholds, lower_bounds, self._subproblem.is_penalized
        )
        variances = np.where(change > lower_bounds, fit.variances + change / scales, 0)
        return variances + (1 - 0.5**rejection_counts) * (fit.variances - variances)

    def _has_increased(self, fit: _RidgeFit, trial: _RidgeFit) -> np.ndarray:
        """Compare the objectives by an identity that is free of cancellation."""
        change = trial.variances - fit.variances
        squared_thresholds = self._thresholds**2
        score_products = self._layout.sum_groups(fit.scores * trial.scores)
        increase = np.vecdot(change, squared_thresholds - score_products)
        return increase > INCREASE_ROUNDING * np.vecdot(np.abs(change), squared_thresholds)


def _solve_bounded_quadratic(
    hessian: np.ndarray, scores: np.ndarray, lower_bounds: np.ndarray, is_variable: np.ndarray
) -> np.ndarray:
    """Decrease x'Hx / 2 - scores'x: step to the first bound, fix it, and solve again."""
    is_free = is_variable & ((lower_bounds < 0) | (scores > 0))
    solution = np.zeros_like(lower_bounds)
    rows = np.arange(len(solution))
    identity = np.eye(solution.shape[1])
    while len(rows):
        current, bounds, free_mask, system = take_rows(
            rows, solution, lower_bounds, is_free, hessian
        )
        right_side = (scores[rows] - np.matvec(system, current)) * free_mask
        system = np.where(free_mask[:, None] & free_mask[..., None], system, identity)
        direction = np.linalg.solve(system, right_side[..., None])[..., 0]
        is_crossing = free_mask & (current + direction < bounds)
        max_lengths = np.divide(
            bounds - current, direction, out=np.ones_like(direction), where=is_crossing
        )
        length = max_lengths.min(axis=1, keepdims=True)
        is_blocking = is_crossing & (max_lengths <= length)
        moved = np.where(is_blocking, bounds, current + length * direction)
        solution[rows] = np.maximum(moved, bounds)
        is_free[rows] = free_mask & ~is_blocking
        rows = rows[is_blocking.any(axis=1)]
    return solution
