"""Least angle regression, and its lasso, forward stagewise and stepwise variants.

Each step moves the slopes toward the least-squares fit of the current residual on the active
columns, so that their correlations with the residual fall at equal rates. The variants differ only
in the events that end a step: an inactive column reaches the same correlation (all but stepwise), a
slope reaches zero (lasso), or a slope would move against its correlation (forward stagewise).

Efron, Hastie, Johnstone and Tibshirani (2004), "Least angle regression", Annals of Statistics 32.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyregs._core.linalg.incremental_qr import IncrementalQR
from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._core.linalg.unit_problem import RESIDUAL_ROUNDING, UnitProblem, build_unit_problem
from pyregs._exceptions import ConvergenceError

# A correlation within this share of its bound has reached it. A larger value merges close knots.
TIE_TOLERANCE = 1e-11
# Resolving the ties at one knot fails after this many pivots, plus so many for each column.
MAX_PIVOTS = 100
MAX_PIVOTS_PER_COLUMN = 10

type LarsVariant = Literal["lasso", "lar", "forward.stagewise", "stepwise"]
type StepActions = tuple[tuple[int, bool], ...]
"""Pairs (column, whether it entered)."""


@dataclass(frozen=True)
class LarsSettings:
    variant: LarsVariant = "lasso"
    normalize: bool = True
    intercept: bool = True
    max_steps: int | None = None


@dataclass(frozen=True, eq=False)
class LarsPath:
    """The knots of a piecewise linear path, starting with the empty model."""

    slopes: np.ndarray
    """(p, steps + 1), in the units of x."""
    lambdas: np.ndarray
    """(steps,), the largest |x'r| at the start of each step, with x divided by `norms`."""
    actions: tuple[StepActions, ...]
    rss: np.ndarray
    """(steps + 1,)."""
    df: np.ndarray
    """(steps + 1,), the number of active columns, plus 1 for an intercept."""
    x_means: np.ndarray
    y_mean: float
    norms: np.ndarray
    """The column norms under `normalize`, else ones; 1 for a constant column."""


@limit_scipy_threads()
def compute_lars_path(x: np.ndarray, y: np.ndarray, settings: LarsSettings) -> LarsPath:
    """Follow the path to least squares, or for `settings.max_steps` steps.

    If no column is correlated with `y`, the path has no steps.
    """
    problem = build_unit_problem(x, y, None, settings.intercept).compress_rows()
    norms = problem.x_norms if settings.normalize else np.ones(x.shape[1])
    state = _LarsState(problem, settings.variant, penalty_factors=norms / problem.x_norms)
    qr = state.qr
    knots = [state.slopes.copy()]
    rss = [qr.rss]
    active_counts = [0]
    lambdas: list[float] = []
    actions: list[StepActions] = []
    active: set[int] = set()
    while len(actions) != settings.max_steps:
        start_lambda = state.take_step()
        if not start_lambda:
            break
        previous_active = active
        active = set(qr.members)
        changed = sorted(active - previous_active) + sorted(previous_active - active)
        actions.append(tuple((column, column in active) for column in changed))
        lambdas.append(start_lambda)
        knots.append(state.slopes.copy())
        rss.append(qr.rss + qr.coordinates @ qr.coordinates)
        active_counts.append(len(active))

    slopes = np.array(knots)
    slopes *= problem.y_norm / problem.x_norms
    return LarsPath(
        slopes=slopes.T,
        lambdas=np.array(lambdas) * problem.y_norm,
        actions=tuple(actions),
        rss=np.array(rss) * problem.y_norm**2,
        df=np.array(active_counts) + (1 if settings.intercept else 0),
        x_means=problem.x_means,
        y_mean=problem.y_mean,
        norms=norms,
    )


class _LarsState:
    """A point on the path, in the units of a `UnitProblem`.

    A column is active when its correlation with the residual is `scaled_lambda` times its penalty
    factor. `qr` factors the active columns, and stores the current residual as its response.
    """

    def __init__(
        self, problem: UnitProblem, variant: LarsVariant, penalty_factors: np.ndarray
    ) -> None:
        p = problem.column_count
        self.variant = variant
        self.penalty_factors = penalty_factors
        self.columns = problem.columns
        self.qr = IncrementalQR(problem)
        self.slopes = np.zeros(p)
        self.signs = np.zeros(p)
        self.scaled_lambda = 0.0
        self.correlations = problem.response @ problem.columns
        # The correlations at the end of a full step.
        self.final_correlations = self.correlations
        # The last direction that satisfied the sign constraints.
        self.feasible_direction = np.zeros(p)
        # True for a column that is active, or dependent on the active columns.
        self.is_spanned = np.zeros(p, bool)
        # The column whose event ended the last step.
        self.pending_column: int | None = None

    def take_step(self) -> float:
        """Move to the next knot. Return the lambda at the start, or 0 at the end of the path."""
        if self.pending_column is not None:
            self._pivot_column(self.pending_column)
        else:
            has_reached_least_squares = bool(self.qr.members) and self.variant != "stepwise"
            if has_reached_least_squares or not self._add_most_correlated_column():
                return 0.0

        for _ in range(MAX_PIVOTS + MAX_PIVOTS_PER_COLUMN * len(self.slopes)):
            active = np.array(self.qr.members, int)
            direction = self.qr.compute_slopes()
            direction[np.abs(direction) <= RESIDUAL_ROUNDING] = 0
            step_odds, tied = self._find_next_event(active, direction)
            if step_odds:
                break
            self._pivot_column(self._choose_pivot(active, direction, tied))
        else:
            raise ConvergenceError("lars could not resolve a tie between nearly dependent columns.")

        self.pending_column = int(tied[0]) if len(tied) else None
        self.feasible_direction[active] = direction
        self.slopes[active] += direction / (1 + 1 / step_odds)
        if self.variant == "lasso":
            # Rounding must not leave a slope just short of zero, or just past it.
            is_at_zero = self.slopes[active] * self.signs[active] < RESIDUAL_ROUNDING
            self.slopes[active[is_at_zero]] = 0
            self.slopes[tied] = 0
        remaining_share = 1 / (1 + step_odds)
        final = self.final_correlations
        self.correlations = final + remaining_share * (self.correlations - final)
        self.qr.coordinates[:] *= remaining_share
        start_lambda = self.scaled_lambda
        self.scaled_lambda *= remaining_share
        return start_lambda

    def _find_next_event(
        self, active: np.ndarray, direction: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return the step length as odds, and the columns that enter or leave at its end.

        The odds are the share of the full step that is taken, divided by the share that remains,
        so both shares follow without cancellation. A column's odds are its current gap to its
        constraint, divided by its violation of that constraint after a full step.
        """
        if self.variant == "stepwise":
            return np.inf, active[:0]
        bounds = self.scaled_lambda * self.penalty_factors
        gaps = bounds - np.sign(self.final_correlations) * self.correlations
        violations = np.where(self.is_spanned, 0, np.abs(self.final_correlations))
        tolerances = TIE_TOLERANCE * bounds + RESIDUAL_ROUNDING * self.qr.rss**0.5
        if self.variant != "lar":
            # A lasso slope may move against its sign until it is zero; a stagewise slope may not.
            slope_gaps = np.abs(self.slopes[active]) if self.variant == "lasso" else 0.0
            gaps[active] = slope_gaps
            tolerances[active] = TIE_TOLERANCE * slope_gaps
            violations[active] = -direction * self.signs[active] - slope_gaps

        (violators,) = (violations > RESIDUAL_ROUNDING).nonzero()
        if not len(violators):
            return np.inf, violators
        gaps = gaps[violators]
        violations = violations[violators]
        tolerances = tolerances[violators]
        with np.errstate(over="ignore"):
            odds = 0.0 if (gaps <= tolerances).any() else float((gaps / violations).min())
            return odds, violators[gaps <= odds * violations + tolerances]

    def _choose_pivot(self, active: np.ndarray, direction: np.ndarray, tied: np.ndarray) -> int:
        """Choose the column to add or remove, of the `tied` ones that force a step length of 0.

        This is Lawson and Hanson's rule for non-negative least squares, which cannot cycle: move
        the feasible direction toward `direction`, and remove the first column that reaches zero.
        """
        target = np.zeros(len(self.slopes))
        target[active] = direction
        leaving = tied[self.is_spanned[tied]]
        if not len(leaving):
            self.feasible_direction = target
            return int(tied[0])
        gaps = np.maximum(self.feasible_direction[leaving] * self.signs[leaving], 0)
        step_lengths = gaps / (gaps + np.abs(target[leaving]))
        self.feasible_direction += step_lengths.min() * (target - self.feasible_direction)
        return int(leaving[step_lengths.argmin()])

    def _add_most_correlated_column(self) -> bool:
        """Return False if no independent column is correlated with the residual."""
        while True:
            magnitudes = np.abs(self.final_correlations)
            is_excluded = self.is_spanned | (magnitudes <= RESIDUAL_ROUNDING)
            entry_lambdas = np.where(is_excluded, 0, magnitudes / self.penalty_factors)
            self.scaled_lambda = float(entry_lambdas.max(initial=0))
            if not self.scaled_lambda:
                return False
            is_tied = entry_lambdas >= self.scaled_lambda * (1 - TIE_TOLERANCE)
            if self._pivot_column(int(is_tied.argmax())):
                return True

    def _pivot_column(self, column: int) -> bool:
        """Remove `column` if it is active, else add it. Return False if it is dependent."""
        if self.is_spanned[column]:
            self.qr.remove_column(column)
            self.feasible_direction[column] = 0
            self.is_spanned[:] = False
            self.is_spanned[self.qr.members] = True
            bound = self.scaled_lambda * self.penalty_factors[column]
            self.correlations[column] = self.signs[column] * bound
        else:
            self.is_spanned[column] = True
            self.signs[column] = np.sign(self.final_correlations[column])
            if not self.qr.add_column(column):
                return False
        self.final_correlations = self.qr.residual @ self.columns
        return True
