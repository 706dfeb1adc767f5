"""The path of a loss under a group penalty, solved in blocks of lambdas.

The objective is that of Yuan and Lin (2006, "Model selection and estimation in regression with
grouped variables"), for any loss and with an optional ridge term. Each block starts on the line
through the last two solutions. The solver then alternates between a KKT check of every group and a
solve on a working set of the active groups and the largest violators (Roth and Fischer 2008, "The
group-lasso for generalized linear models"). `descent` is cheaper, and is tried first, for about as
long as `newton` would take. `newton` finishes the lambdas that remain.
"""

from collections.abc import Iterator

import numpy as np

from pyregs._core.group_lasso.datafit import GroupDatafit
from pyregs._core.group_lasso.descent import compute_descent_steps
from pyregs._core.group_lasso.newton import compute_newton_steps
from pyregs._core.group_lasso.penalty import GroupPenalty
from pyregs._core.group_lasso.state import (
    GroupSubproblem,
    PathIterates,
    concatenate_iterates,
    interpolate_iterates,
)
from pyregs._exceptions import ConvergenceError

# As a fraction of lambda: below the documented 1e-8, to allow for the conversion of units.
KKT_TOLERANCE = 8e-9
SUBPROBLEM_TOLERANCE_FACTOR = 0.8  # A margin, so that the next KKT check passes.
# The first descent on a block only has to identify the active groups.
SCREENING_TOLERANCE_FACTOR = 1e6
SCORE_ROUNDING = 1e-12  # Relative to the norms of the residual and the column.
ETA_ROUNDING = 1e-14  # Relative to the magnitude of the terms of eta.
MAX_ROUNDS = 100  # KKT checks of one block.
MAX_STEP = 1e100  # A larger step is the result of rounding error.

# Columns and response have norms of at most 1, so MAX_LAMBDA zeroes every penalized group.
MAX_LAMBDA = 1e10
MIN_LAMBDA = 1e-60  # Below the rounding error of any score.

MAX_EXACT_RESIDUAL = 1e-11  # A residual below this fraction of the response is an exact fit.
EXACT_FIT_TEST_RESIDUAL = 0.01  # Above this fraction, the test for an exact fit is skipped.
EXACT_FIT_RCOND = 1e-6  # The final correction omits directions that would amplify rounding.
MIN_EXTRAPOLATION_GAP = 1e-4  # Two lambdas that are relatively closer give no usable slope.
MIN_EXTRAPOLATED_FRACTION = 1e-4  # A group that would shrink below this fraction is set to zero.

MIN_CANDIDATE_RATIO = 0.99  # A group whose score is this near its threshold joins the working set.
MIN_CANDIDATE_COUNT = 20  # In each round, the working set may double and gain this many groups.

# Up to this many entries, calls cost more than arithmetic, so all groups are in the working set.
MAX_SMALL_SIZE = 2**14
# The most lambdas in a block, and the least ratio of its last lambda to the last solved one.
# Longer blocks save calls; shorter ones start closer to their solutions and need fewer groups.
SMALL_BLOCK_SHAPE = (100, 0.001)
FEW_ROWS_BLOCK_SHAPE = (34, 0.1)
DEFAULT_BLOCK_SHAPE = (20, 0.25)
MAX_FEW_ROWS = 100
SMALL_NEWTON_RATIO = 0.01
DEFAULT_NEWTON_RATIO = 0.5
BLOCK_RATIO_MARGIN = 0.99  # Admits a lambda that lies on the limit, up to rounding.
MAX_NEWTON_BATCH_SIZE = 2**17  # Entries of the Newton systems that are solved in one call.


def scale_lambdas(lambdas: np.ndarray, lambda_unit: float) -> np.ndarray:
    """Divide `lambdas` by `lambda_unit`, and clip them to the range that affects the solution."""
    with np.errstate(over="ignore"):
        return np.clip(lambdas / lambda_unit, MIN_LAMBDA, MAX_LAMBDA)


class GroupPathSolver:
    """Solves for the null model on construction, and then for any decreasing lambdas.

    The rounding allowance of the KKT check is proportional to the norm of the residual, or to
    `min_residual_norm` if that is larger. With 0, a loss that has no minimum raises an error.
    """

    def __init__(
        self, datafit: GroupDatafit, penalty: GroupPenalty, min_residual_norm: float = 0.0
    ) -> None:
        self._datafit = datafit
        self._penalty = penalty
        self._layout = penalty.layout
        self._is_penalized = penalty.l1_rates > 0
        self._min_residual_norm = min_residual_norm
        self._group_norms = self._layout.compute_norms(datafit.column_norms)
        n, p = datafit.matrix.shape
        self._row_count = n
        self._is_small = p <= n and n * p * datafit.response_count <= MAX_SMALL_SIZE
        self.gradient_count = 0  # evaluations of all scores at one lambda

        self._max_null_score = 0.0  # The null model is solved to rounding error.
        zeros = np.zeros((1, len(datafit.column_norms)))
        start = PathIterates(np.array([MAX_LAMBDA]), zeros, datafit.offset[None].copy())
        self.null_model = self._solve_by_newton(start)
        scores = datafit.correlate_residuals(datafit.compute_residuals(self.null_model.eta))[0]
        self.null_score_norms = self._layout.compute_norms(scores)
        penalized_norms = self.null_score_norms[self._is_penalized]
        self._max_null_score = penalized_norms.max(initial=0)
        self.lambda_max = (penalized_norms / penalty.l1_rates[self._is_penalized]).max(initial=0)
        self.null_model.lambdas[0] = self.lambda_max

    def iter_path(self, lambdas: np.ndarray) -> Iterator[PathIterates]:
        """Yield the solutions at decreasing positive `lambdas`, one block at a time."""
        recent = self.null_model  # the last two solutions
        solved_count = np.count_nonzero(lambdas >= self.lambda_max)
        if solved_count:
            yield self._extrapolate_iterates(recent, lambdas[:solved_count])
        failed_iteration_limit = 0
        while solved_count < len(lambdas):
            remaining = lambdas[solved_count:]
            if exact_fit := self.find_exact_fit(recent):
                yield interpolate_iterates(exact_fit, recent[-1:], remaining / recent.lambdas[-1])
                return
            # After a failure, descent is tried again once Newton's method costs twice as much.
            iteration_limit = self._estimate_newton_cost(recent.slopes)
            use_descent = iteration_limit > 2 * failed_iteration_limit
            max_count, min_ratio = self._choose_block_shape(recent, use_descent)
            min_lambda = BLOCK_RATIO_MARGIN * min_ratio * recent.lambdas[-1]
            block = remaining[:max_count]
            block = block[block >= min_lambda]
            # If the next lambda is too far away, solve at min_lambda as a warm start.
            iterates = self._extrapolate_iterates(
                recent, block if len(block) else np.array([min_lambda])
            )
            if not use_descent:
                self._solve_by_newton(iterates)
            elif len(unsolved := self._refine_iterates(iterates, use_descent=True)):
                final_limit = self._estimate_newton_cost(iterates.slopes)
                failed_iteration_limit = max(iteration_limit, final_limit)
                if len(unsolved) <= self._choose_newton_batch(iterates.slopes):
                    iterates[unsolved] = self._solve_by_newton(iterates[unsolved])
                else:
                    # Newton's method is faster from a solution than from a stalled descent.
                    iterates = iterates[: unsolved[0]]
            recent = concatenate_iterates(recent, iterates[-2:])[-2:]
            if len(block) and len(iterates):
                solved_count += len(iterates)
                yield iterates

    def solve_iterates(self, iterates: PathIterates) -> PathIterates:
        """Move `iterates`, which are near the path, to the optimum, in place."""
        unsolved = np.arange(len(iterates))
        if len(iterates) > self._choose_newton_batch(iterates.slopes):
            unsolved = self._refine_iterates(iterates, use_descent=True)
        iterates[unsolved] = self._solve_by_newton(iterates[unsolved])
        return iterates

    def find_exact_fit(self, recent: PathIterates) -> PathIterates | None:
        """Return the end of the path, if the line through `recent` has no residual at lambda = 0.

        Along that line the scores are proportional to lambda, so the KKT conditions keep holding.
        """
        datafit = self._datafit
        if not datafit.loss.is_quadratic or self._penalty.l2_rates is not None:
            return None
        if datafit.compute_weighted_norms(recent.eta[-1]) > EXACT_FIT_TEST_RESIDUAL:
            return None
        end = self._extrapolate_iterates(recent, np.zeros(1))
        if datafit.compute_weighted_norms(end.eta[0]) > MAX_EXACT_RESIDUAL:
            return None
        # Least squares on the active columns removes the residual's last digits.
        _, coordinates = self._find_active_groups(end.slopes[0])
        active = datafit.select(coordinates)
        residuals = -end.eta.reshape(datafit.response_count, -1).T
        solution = np.linalg.lstsq(active.matrix.to_dense(), residuals, EXACT_FIT_RCOND)[0]
        correction = solution.T.reshape(1, -1)
        end.slopes[:, coordinates] += correction
        end.eta += active.multiply_slopes(correction)
        return end

    def _solve_by_newton(self, iterates: PathIterates) -> PathIterates:
        batch_count = self._choose_newton_batch(iterates.slopes)
        for start in range(0, len(iterates), batch_count):
            if len(self._refine_iterates(iterates[start : start + batch_count], use_descent=False)):
                raise ConvergenceError(
                    "the group lasso did not converge: lambda may be too small for columns this "
                    "collinear, or unpenalized columns may separate the classes."
                )
        return iterates

    def _choose_block_shape(self, recent: PathIterates, use_descent: bool) -> tuple[int, float]:
        if not use_descent:
            min_ratio = SMALL_NEWTON_RATIO if self._is_small else DEFAULT_NEWTON_RATIO
            return self._choose_newton_batch(recent.slopes), min_ratio
        if self._is_small:
            return SMALL_BLOCK_SHAPE
        return FEW_ROWS_BLOCK_SHAPE if self._row_count < MAX_FEW_ROWS else DEFAULT_BLOCK_SHAPE

    def _estimate_newton_cost(
        self, slopes: np.ndarray, lambda_count: int = DEFAULT_BLOCK_SHAPE[0]
    ) -> int:
        """Return Newton's cost on a block in iterations of descent, from a fit to timings."""
        order = min(len(self._datafit.offset), _count_used_coordinates(slopes))
        if self._datafit.loss.is_quadratic:
            order //= self._datafit.response_count  # The responses share one system.
        lambda_count = min(lambda_count, DEFAULT_BLOCK_SHAPE[0])
        return 15 + 3 * order + order**2 * lambda_count // 1000

    def _choose_newton_batch(self, slopes: np.ndarray) -> int:
        """Return the number of lambdas that Newton's method takes together."""
        column_count = _count_used_coordinates(slopes) + 4  # A few more will enter.
        if self._datafit.loss.is_quadratic:
            row_count = min(self._row_count, column_count)
        else:
            row_count = self._row_count // 8  # A row of the factor costs less than one of a solve.
        return max(1, MAX_NEWTON_BATCH_SIZE // (column_count * max(row_count, 1)))

    def _find_active_groups(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mask of the nonzero groups of one solution, and their coordinates."""
        is_active = self._layout.compute_norms(slopes) > 0
        return is_active, np.flatnonzero(self._layout.expand_groups(is_active))

    def _extrapolate_iterates(self, recent: PathIterates, lambdas: np.ndarray) -> PathIterates:
        """Return starting points on the line through the `recent` solutions."""
        iterates = recent[np.full(len(lambdas), -1)]
        iterates.lambdas[:] = lambdas
        gap = recent.lambdas[0] - recent.lambdas[-1]
        if gap <= MIN_EXTRAPOLATION_GAP * recent.lambdas[-1]:
            return iterates
        is_active, coordinates = self._find_active_groups(recent.slopes[-1])
        layout = self._layout.select(is_active)
        last = recent.slopes[-1, coordinates]
        distances = (recent.lambdas[-1] - lambdas) / gap
        steps = np.outer(distances, last - recent.slopes[0, coordinates])
        projections = layout.sum_groups((last + steps) * last)
        stays_active = projections > MIN_EXTRAPOLATED_FRACTION * layout.sum_groups(last * last)
        steps = np.where(layout.expand_groups(stays_active), steps, -last)
        iterates.slopes[:, coordinates] += steps
        iterates.eta += self._datafit.select(coordinates).multiply_slopes(steps)
        return iterates

    @np.errstate(over="ignore")  # exp(eta) may overflow to a probability of exactly 0.
    def _refine_iterates(self, iterates: PathIterates, use_descent: bool) -> np.ndarray:
        """Improve `iterates` in place, and return the rows that still fail the KKT check."""
        rows = np.arange(len(iterates))
        is_progressing = True
        for round_index in range(MAX_ROUNDS):
            unchecked = iterates[rows] if len(rows) < len(iterates) else iterates
            is_unsolved, coordinates, subproblem = self._check_kkt(unchecked, use_descent)
            rows = rows[is_unsolved]
            if subproblem is None or not is_progressing:
                break
            if use_descent:
                if round_index == 0 and not self._is_small:
                    subproblem.kkt_tolerance *= SCREENING_TOLERANCE_FACTOR
                max_iterations = self._estimate_newton_cost(subproblem.scores, len(rows))
                steps, is_progressing = compute_descent_steps(subproblem, max_iterations)
            else:
                try:
                    steps = compute_newton_steps(subproblem)
                except np.linalg.LinAlgError:
                    break
            if not np.abs(steps).max() < MAX_STEP:
                break
            iterates.slopes[np.ix_(rows, coordinates)] = subproblem.slopes + steps
            iterates.eta[rows] = _update_eta(subproblem, steps)
        return rows

    def _check_kkt(
        self, iterates: PathIterates, use_descent: bool
    ) -> tuple[np.ndarray, np.ndarray, GroupSubproblem | None]:
        """Return the mask of the rows that fail, the working set, and those rows' subproblem."""
        self.gradient_count += len(iterates)
        datafit = self._datafit
        lambdas = iterates.lambdas[:, None]
        residuals = datafit.compute_residuals(iterates.eta)
        scores = datafit.correlate_residuals(residuals)
        residuals /= datafit.root_weights
        residual_norms = np.sqrt(np.vecdot(residuals, residuals))[:, None]
        rounding = SCORE_ROUNDING * np.maximum(residual_norms, self._min_residual_norm)
        score_ratios = self._layout.compute_norms(scores) - rounding * self._group_norms
        score_ratios /= lambdas
        max_ratios = score_ratios.max(axis=0) / np.maximum(self._penalty.l1_rates, 1)
        if self._is_small and use_descent:
            is_selected = np.ones(len(max_ratios), bool)
        else:
            is_selected = self._select_working_set(iterates.slopes, max_ratios)

        layout = self._layout.select(is_selected)
        coordinates = np.flatnonzero(self._layout.expand_groups(is_selected))
        slopes = iterates.slopes[:, coordinates]
        scores = scores[:, coordinates]
        thresholds = lambdas * self._penalty.l1_rates[is_selected]
        ridge_weights = None
        if self._penalty.l2_rates is not None:
            ridge_weights = lambdas * self._penalty.l2_rates[is_selected]
            scores -= layout.expand_groups(ridge_weights) * slopes
        tolerance_scales = lambdas * self._penalty.tolerance_rates[is_selected]
        group_tolerance = KKT_TOLERANCE * np.minimum(tolerance_scales, self._max_null_score)
        score_rounding = rounding * datafit.column_norms[coordinates]
        tolerance = np.maximum(layout.expand_groups(group_tolerance), score_rounding)

        is_solved = (layout.compute_violations(slopes, scores, thresholds) <= tolerance).all(axis=1)
        if (max_ratios[~is_selected] > 1 + KKT_TOLERANCE).any():
            is_violator = score_ratios > (1 + KKT_TOLERANCE) * self._penalty.l1_rates
            is_solved &= ~(is_violator & ~is_selected).any(axis=1)
        is_unsolved = ~is_solved
        if not is_unsolved.any():
            return is_unsolved, coordinates, None
        subproblem = GroupSubproblem(
            datafit.select(coordinates),
            layout,
            self._is_penalized[is_selected],
            thresholds[is_unsolved],
            None if ridge_weights is None else ridge_weights[is_unsolved],
            iterates.eta[is_unsolved],
            slopes[is_unsolved],
            scores[is_unsolved],
            SUBPROBLEM_TOLERANCE_FACTOR * tolerance[is_unsolved],
        )
        return is_unsolved, coordinates, subproblem

    def _select_working_set(self, slopes: np.ndarray, score_ratios: np.ndarray) -> np.ndarray:
        """Mark the active groups, the unpenalized ones, and those of the largest `score_ratios`."""
        is_selected = self._layout.sum_groups(slopes.any(axis=0)) > 0
        is_selected |= ~self._is_penalized
        candidates = np.flatnonzero((score_ratios > MIN_CANDIDATE_RATIO) & ~is_selected)
        max_count = MIN_CANDIDATE_COUNT + np.count_nonzero(is_selected)
        order = np.argsort(-score_ratios[candidates], kind="stable")
        is_selected[candidates[order[:max_count]]] = True
        return is_selected


def _update_eta(subproblem: GroupSubproblem, steps: np.ndarray) -> np.ndarray:
    """An updated eta has more digits than a recomputed one, unless a large step has lost them."""
    datafit = subproblem.datafit
    slopes = subproblem.slopes + steps
    updated = subproblem.eta + datafit.multiply_slopes(steps)
    recomputed = datafit.offset + datafit.multiply_slopes(slopes)
    rounding = ETA_ROUNDING * (1 + np.abs(slopes) @ datafit.column_norms)
    is_inaccurate = datafit.compute_weighted_norms(recomputed - updated) > rounding
    updated[is_inaccurate] = recomputed[is_inaccurate]
    return updated


def _count_used_coordinates(slopes: np.ndarray) -> int:
    return int(np.count_nonzero(slopes.any(axis=0)))
