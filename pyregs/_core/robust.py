"""Robust linear regression: M-estimates, and the S-estimate that starts an MM-estimate.

An M-estimate solves Σ psi(r / s) x = 0 by iteratively reweighted least squares, and updates the
scale s in each iteration (Huber 1981, Robust Statistics, chapter 7). An S-estimate minimizes a
robust scale of the residuals: it refines the best of many exact fits to p rows (Rousseeuw and
Yohai 1984; Salibian-Barrera and Yohai 2006, JCGS 15, 414-427). An MM-estimate is a bisquare
M-estimate that starts there, and keeps that scale (Yohai 1987, Annals of Statistics 15, 642-656).
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from pyregs._core.linalg.least_squares import LeastSquaresSolution, reduce_rows, solve_reduced

type Psi = Callable[..., np.ndarray]
"""psi(u) is the weight psi(u) / u, and psi(u, deriv=1) is the derivative of psi, as in MASS."""

type ScaleMethod = Literal["MAD", "Huber", "fixed"]
"""The median absolute residual, Huber's proposal 2, or the scale of an S-estimate."""

NORMAL_MAD = 0.6745  # The median absolute value of a standard normal, to MASS's digits.
INITIAL_SCALE_FACTOR = 1.4826 * NORMAL_MAD  # MASS starts from R's mad, which has other digits.
S_TUNING = 1.548  # The bisquare constant that gives an S-estimate a breakdown point of 1/2.
# The refinement of an S-estimate stops at this relative change in scale, or after this many steps.
S_TOLERANCE = 1e-10
MAX_S_ITERATIONS = 500
# Residuals below this fraction of the response are rounding error.
EXACT_FIT_TOLERANCE = 1e-14


@dataclass(frozen=True, eq=False)
class RobustProblem:
    x: np.ndarray
    y: np.ndarray
    """The response minus the offset."""
    intercept: bool
    precisions: np.ndarray
    """Weights that are inverse variances."""
    frequencies: np.ndarray
    """Weights that count repeated rows; 0 for every row of zero weight."""

    @property
    def row_count(self) -> float:
        return float(self.frequencies.sum())

    def solve_weighted(self, robust_weights: np.ndarray | float = 1.0) -> LeastSquaresSolution:
        weights = self.precisions * self.frequencies * robust_weights
        return solve_reduced(reduce_rows(self.x, self.y, weights, self.intercept, allow_gram=True))

    def compute_residuals(self, fitted: np.ndarray) -> np.ndarray:
        """Return the residuals, scaled to equal variance."""
        return np.sqrt(self.precisions) * (self.y - fitted)


@dataclass(frozen=True, eq=False)
class RobustSettings:
    psi: Psi
    scale_method: ScaleMethod
    k2: float
    """The tuning constant of Huber's proposal 2."""
    max_iterations: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class RobustResult:
    solution: LeastSquaresSolution
    robust_weights: np.ndarray
    scale: float
    changes: list[float]
    """The relative change in the residuals in each iteration."""
    has_converged: bool


def _compute_mad(problem: RobustProblem, residuals: np.ndarray) -> float:
    """Return the weighted median absolute residual, scaled to estimate a standard deviation."""
    sizes = np.abs(residuals)
    if (problem.frequencies == 1).all():
        return float(np.median(sizes)) / NORMAL_MAD
    order = np.argsort(sizes)
    totals = np.cumsum(problem.frequencies[order])
    middle = [np.searchsorted(totals, totals[-1] / 2, side) for side in ("left", "right")]
    return float(sizes[order[middle]].mean()) / NORMAL_MAD


def _update_huber_scale(
    problem: RobustProblem, residuals: np.ndarray, scale: float, k2: float, rank: int
) -> float:
    central_probability = special.erf(k2 / math.sqrt(2))
    density = math.exp(-(k2**2) / 2) / math.sqrt(2 * math.pi)
    normal_mean = central_probability + k2**2 * (1 - central_probability) - 2 * k2 * density
    total = problem.frequencies @ np.minimum(residuals**2, (k2 * scale) ** 2)
    return math.sqrt(total / ((problem.row_count - rank) * normal_mean))


def solve_m_estimate(
    problem: RobustProblem,
    settings: RobustSettings,
    solution: LeastSquaresSolution,
    initial_fitted: np.ndarray,
    scale: float | None = None,
) -> RobustResult:
    """Iterate from `initial_fitted`. `solution` is the least-squares fit."""
    rank = solution.rank
    residuals = problem.compute_residuals(initial_fitted)
    if scale is None:
        scale = _compute_mad(problem, residuals) * INITIAL_SCALE_FACTOR
    min_scale = EXACT_FIT_TOLERANCE * np.median(np.sqrt(problem.precisions) * np.abs(problem.y))
    is_used = problem.frequencies > 0
    weights = np.ones(len(residuals))
    changes: list[float] = []
    for _ in range(settings.max_iterations):
        if settings.scale_method == "MAD":
            scale = _compute_mad(problem, residuals)
        elif settings.scale_method == "Huber":
            scale = _update_huber_scale(problem, residuals, scale, settings.k2, rank)
        if scale <= min_scale:
            # At least half of the rows are fitted exactly, and they alone have weight.
            weights = np.where(np.abs(residuals) <= min_scale, 1.0, 0.0)
            return RobustResult(problem.solve_weighted(weights), weights, scale, changes, True)
        weights = np.asarray(settings.psi(residuals / scale), dtype=float)
        if not weights[is_used].any():
            raise ValueError("psi gives every row a weight of 0. Increase its tuning constant.")
        solution = problem.solve_weighted(weights)
        previous = residuals
        residuals = problem.compute_residuals(solution.predict(problem.x))
        change = np.linalg.norm((residuals - previous)[is_used]) / np.linalg.norm(previous[is_used])
        changes.append(float(change))
        if change <= settings.tolerance:
            return RobustResult(solution, weights, scale, changes, True)
    return RobustResult(solution, weights, scale, changes, False)


def compute_asymptotic_scale(problem: RobustProblem, psi: Psi, result: RobustResult) -> float:
    """Return the factor whose square times inv(X'X) is Huber's covariance of the coefficients."""
    n = problem.row_count
    rank = result.solution.rank
    if n <= rank:
        return math.nan
    if not result.scale:
        return 0.0
    residuals = problem.compute_residuals(result.solution.predict(problem.x))
    standardized = residuals / result.scale
    mean_square = problem.frequencies @ (residuals * psi(standardized)) ** 2 / (n - rank)
    slopes = np.asarray(psi(standardized, deriv=1), dtype=float)
    mean_slope = problem.frequencies @ slopes / n
    slope_variance = problem.frequencies @ (slopes - mean_slope) ** 2 / (n - 1)
    correction = 1 + rank * slope_variance / (n * mean_slope**2)
    return float(math.sqrt(mean_square) * correction / mean_slope)


def _compute_loss_ratio(residuals: np.ndarray, scale: float, residual_df: int) -> float:
    """Return the total bisquare loss over its target, which is above 1 if `scale` is too small."""
    weights = 1 - np.minimum((residuals / (S_TUNING * scale)) ** 2, 1)
    return float(len(residuals) - weights @ (weights * weights)) / (residual_df / 2)


def _solve_s_scale(residuals: np.ndarray, residual_df: int) -> float:
    scale = float(np.median(np.abs(residuals))) / NORMAL_MAD
    for _ in range(MAX_S_ITERATIONS):
        if not scale:
            break
        ratio = math.sqrt(_compute_loss_ratio(residuals, scale, residual_df))
        scale *= ratio
        if abs(ratio - 1) <= S_TOLERANCE:
            break
    return scale


def solve_s_estimate(
    x: np.ndarray, y: np.ndarray, subsets: Iterable[np.ndarray]
) -> tuple[np.ndarray, float]:
    """Return the coefficients and the scale. `x` has full rank, and any column of ones."""
    residual_df = len(x) - x.shape[1]
    coefficients = np.linalg.lstsq(x, y)[0]
    scale = _solve_s_scale(y - x @ coefficients, residual_df)
    for rows in subsets:
        if not scale:
            break
        candidate = np.linalg.lstsq(x[rows], y[rows])[0]
        residuals = y - x @ candidate
        if _compute_loss_ratio(residuals, scale, residual_df) < 1:
            coefficients = candidate
            scale = _solve_s_scale(residuals, residual_df)
    for _ in range(MAX_S_ITERATIONS):
        if not scale:
            break
        root_weights = np.maximum(1 - ((y - x @ coefficients) / (S_TUNING * scale)) ** 2, 0)
        coefficients = np.linalg.lstsq(root_weights[:, None] * x, root_weights * y)[0]
        previous_scale = scale
        scale = _solve_s_scale(y - x @ coefficients, residual_df)
        if previous_scale - scale <= S_TOLERANCE * scale:
            break
    return coefficients, scale
