"""Weighted least squares by QR, for lm, for each step of glm, and for scoring terms.

`reduce_rows` reduces [x y] to a triangular factor, one block of rows at a time (Björck 1996,
"Numerical Methods for Least Squares Problems"). `solve_reduced` then regresses y on any subset of
the columns without reading the rows again.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from pyregs._core.linalg.aliasing import ALIAS_TOLERANCE, find_independent_columns
from pyregs._core.linalg.reduction import compute_qr_factor, factor_gram
from pyregs._core.linalg.refinement import refine_solution
from pyregs._core.linalg.scaling import CONSTANT_TOLERANCE, compute_column_norms

# The tolerance with which R's lm aliases a column.
R_ALIAS_TOLERANCE = 1e-7
# Entries in a block of rows, which should stay in the cache.
BLOCK_SIZE = 2**16
# Rows in a block for each column. Fewer would spend the time on refactoring the previous R.
MIN_BLOCK_ROWS_PER_COLUMN = 20
# With fewer columns, QR is as fast as the Gram matrix.
MIN_GRAM_COLUMNS = 16
# Leaves about twelve digits, which the convergence test of an iterative fit needs.
MAX_BLOCK_GRAM_CONDITION = 1e4
# Refinement costs several times as much as the fit. It is skipped below both of these limits:
# the condition number, and the ratio of the fit's terms to the residual norm.
MAX_UNREFINED_CONDITION = 200
MAX_UNREFINED_CANCELLATION = 500
# Above this condition number, refinement takes a second step.
MAX_SINGLE_REFINEMENT_CONDITION = 1e5
# A new row is estimable if it obeys the dependencies to this share of their terms. Each term has
# a floor, in units of its column's norm, so that an entry of 0 also tolerates rounding error.
ESTIMABILITY_TOLERANCE = 1e-9
ESTIMABILITY_FLOOR = 1e-3
# A rank-one update of the RSS replaces a refit if the column's residual norm, and the new RSS,
# keep these shares of their former values. Below them, cancellation costs too many digits.
MIN_UPDATE_NORM_SHARE = 1e-6
MIN_UPDATE_RSS_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class ReducedProblem:
    """The sufficient statistics of n rows for least squares, in at most p + 1 rows."""

    r: np.ndarray
    """The triangular factor of [x y], centered and weighted, with the columns of x of norm 1."""
    norms: np.ndarray
    """The norms by which the columns of x were divided."""
    origin: np.ndarray
    """Approximate means of [x y]. Differences from them lose no digits to a huge offset."""
    shift: np.ndarray
    """The means minus `origin`."""
    weight: float
    """The sum of the weights; 0 without an intercept."""
    offsets: np.ndarray
    """The signed norm of each column's mean, in units of `norms`."""
    uncentered_norms: np.ndarray
    """The uncentered norm of each column, in units of `norms`."""


@dataclass(frozen=True, eq=False)
class LeastSquaresSolution:
    """The regression of y on some columns of a `ReducedProblem`."""

    reduced: ReducedProblem
    estimated_indices: np.ndarray
    """The columns that are in the model and are not aliased."""
    inverse: np.ndarray
    """The inverse of their triangular factor."""
    condition: float
    """The 1-norm of `inverse`, which measures collinearity."""
    effects: np.ndarray
    """The coordinates of y in the orthonormal basis of the estimated columns."""
    residual_norm: float
    slopes: np.ndarray
    """For every column; 0 where it is aliased or not in the model."""
    intercept: float
    residuals: np.ndarray | None = None
    """Set by refinement, which computes them more accurately than y minus the prediction."""

    @property
    def rank(self) -> int:
        intercept_count = 1 if self.reduced.weight else 0
        return len(self.estimated_indices) + intercept_count

    @property
    def rss(self) -> float:
        return self.residual_norm * self.residual_norm

    @cached_property
    def slope_root(self) -> np.ndarray:
        """A, with a row for each column of x, such that AA' is the slopes' unscaled covariance."""
        estimated = self.estimated_indices
        root = np.zeros((len(self.slopes), len(estimated)))
        root[estimated] = self.inverse / self.reduced.norms[estimated, None]
        return root

    @cached_property
    def root(self) -> np.ndarray:
        """The counterpart of `slope_root` for all coefficients, the intercept first."""
        means = self.reduced.origin[:-1] + self.reduced.shift[:-1]
        return add_intercept_to_root(self.slope_root, means, self.reduced.weight)

    @property
    def near_aliased_indices(self) -> np.ndarray:
        """The estimated columns that R's looser tolerance would alias."""
        norms = self.reduced.uncentered_norms[self.estimated_indices]
        is_near_aliased = norms * np.abs(self.inverse.diagonal()) > 1 / R_ALIAS_TOLERANCE
        return self.estimated_indices[is_near_aliased]

    def center_rows(self, x: np.ndarray) -> np.ndarray:
        """Subtract the training means from the rows of `x`."""
        return x - self.reduced.origin[:-1] - self.reduced.shift[:-1]

    def whiten_rows(self, x: np.ndarray) -> np.ndarray:
        """Return [1 x] @ `root`, which is orthonormal under the weights of the training rows.

        Centering first keeps the digits of data with a large mean.
        """
        whitened = np.empty((len(x), self.rank), order="F")
        first_slope = self.rank - len(self.estimated_indices)
        if first_slope:
            whitened[:, 0] = self.reduced.weight**-0.5
        np.matmul(self.center_rows(x), self.slope_root, out=whitened[:, first_slope:])
        return whitened

    def predict(self, x: np.ndarray) -> np.ndarray:
        origin = self.reduced.origin
        shift = self.reduced.shift
        value_at_origin = origin[-1] + (shift[-1] - shift[:-1] @ self.slopes)
        return (x - origin[:-1]) @ self.slopes + value_at_origin

    def compute_leverage(self, x: np.ndarray) -> np.ndarray:
        """Compute the variance of the prediction at each row, in units of the error variance."""
        whitened = self.center_rows(x) @ self.slope_root
        mean_variance = 1 / self.reduced.weight if self.reduced.weight else 0
        return np.einsum("ij,ij->i", whitened, whitened) + mean_variance

    def find_estimable_rows(self, x: np.ndarray) -> np.ndarray:
        """Return a mask of the rows that obey the dependencies of the aliased columns."""
        reduced = self.reduced
        estimated = self.estimated_indices
        aliased = np.setdiff1d(np.arange(len(self.slopes)), estimated)
        basis = reduced.r[:, estimated] @ self.inverse
        dependencies = self.inverse @ (basis.T @ reduced.r[:, aliased])
        z = self.center_rows(x) / reduced.norms
        violations = np.abs(z[:, aliased] - z[:, estimated] @ dependencies)
        magnitudes = np.abs(x) / reduced.norms + ESTIMABILITY_FLOOR
        term_sums = magnitudes[:, aliased] + magnitudes[:, estimated] @ np.abs(dependencies)
        return ~(violations > ESTIMABILITY_TOLERANCE * term_sums).any(axis=1)


def add_intercept_to_root(slope_root: np.ndarray, means: np.ndarray, weight: float) -> np.ndarray:
    """Extend the root of the slopes' covariance by the intercept, unless `weight` is 0.

    The intercept is mean(y) - means'slopes, and mean(y) is independent of the slopes.
    """
    if not weight:
        return slope_root
    root = np.zeros((len(slope_root) + 1, slope_root.shape[1] + 1))
    root[0, 0] = weight**-0.5
    root[0, 1:] = -means @ slope_root
    root[1:, 1:] = slope_root
    return root


def reduce_rows(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    allow_gram: bool = False,
) -> ReducedProblem:
    """Factor [x y] without copying `x`. `allow_gram` uses the Gram matrix if it is accurate."""
    if weights is not None and not weights.all():
        is_used = weights > 0
        x = x[is_used]
        y = y[is_used]
        weights = weights[is_used]
    n, p = x.shape
    weight = 0.0
    origin = np.zeros(p + 1)
    if intercept:
        weight = float(n if weights is None else weights.sum())
        shares = np.full(n, 1 / n) if weights is None else weights / weight
        origin[:p] = shares @ x
        origin[p] = shares @ y

    r = _factor_shifted_rows(x, y, weights, intercept, origin, allow_gram and p >= MIN_GRAM_COLUMNS)
    shift = origin
    if intercept:
        shift = r[0, 1:] / r[0, 0]
        r = r[1:, 1:]

    norms = compute_column_norms(r)
    is_constant = norms <= (CONSTANT_TOLERANCE * weight**0.5) * np.abs(origin)
    if np.count_nonzero(is_constant):
        r[:, is_constant] = 0
        norms[is_constant] = np.where(origin[is_constant], np.abs(origin[is_constant]), 1)
    norms[p] = 1
    offsets = weight**0.5 * origin[:p] / norms[:p]
    uncentered_norms = np.hypot(1, offsets)
    return ReducedProblem(r / norms, norms[:p], origin, shift, weight, offsets, uncentered_norms)


def _factor_shifted_rows(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    origin: np.ndarray,
    use_gram: bool,
) -> np.ndarray:
    """Return the R of the weighted [x y] - origin, after a column of ones if `intercept`."""
    n, p = x.shape
    x_start = 1 if intercept else 0
    r = np.empty((0, x_start + p + 1))
    block_rows = max(BLOCK_SIZE // (p + 2), MIN_BLOCK_ROWS_PER_COLUMN * p)
    for start in range(0, n, block_rows):
        rows = slice(start, min(start + block_rows, n))
        # The block is written straight into the matrix that LAPACK overwrites.
        stacked = np.empty((len(r) + rows.stop - start, r.shape[1]), order="F")
        stacked[: len(r)] = r
        block = stacked[len(r) :]
        block[:, :x_start] = 1
        np.subtract(x[rows], origin[:p], out=block[:, x_start:-1])
        np.subtract(y[rows], origin[p], out=block[:, -1])
        if weights is not None:
            block *= np.sqrt(weights[rows, None])
        cholesky_factor = None
        if use_gram:
            with np.errstate(over="ignore", invalid="ignore"):
                cholesky_factor = factor_gram(stacked.T @ stacked, MAX_BLOCK_GRAM_CONDITION)
        r = compute_qr_factor(stacked) if cholesky_factor is None else cholesky_factor
    return r


def _factor_columns(
    reduced: ReducedProblem, columns: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the R of `columns` and y, the inverse of its x part, and that inverse's 1-norm.

    The norm is infinite if the factor is singular.
    """
    r = reduced.r
    if columns is not None:
        r = compute_qr_factor(np.asfortranarray(r[:, np.append(columns, -1)]))
    column_count = r.shape[1] - 1
    if not column_count:
        return r, np.empty((0, 0)), 0
    if column_count > len(r):
        return r, np.empty((0, 0)), np.inf
    inverse, status = lapack.dtrtri(r[:column_count, :column_count])
    return r, inverse, np.inf if status else lapack.dlange("1", inverse)


def solve_reduced(
    reduced: ReducedProblem, columns: np.ndarray | None = None
) -> LeastSquaresSolution:
    """Regress y on `columns`, by default on all. Of dependent columns, the later are aliased."""
    p = len(reduced.norms)
    estimated = np.arange(p) if columns is None else columns
    r, inverse, condition = _factor_columns(reduced, columns)
    # An upper bound on the ratio that `find_independent_columns` tests for each column.
    max_amplification = 2 * condition * max(reduced.uncentered_norms.tolist(), default=0)
    if not max_amplification < 1 / ALIAS_TOLERANCE:
        estimated = find_independent_columns(
            reduced.r, estimated, reduced.uncentered_norms, reduced.offsets
        )
        r, inverse, condition = _factor_columns(reduced, estimated)
    rank = len(estimated)
    effects = r[:rank, rank]
    slopes = np.zeros(p)
    slopes[estimated] = inverse @ effects / reduced.norms[estimated]
    means = reduced.origin + reduced.shift
    residual_norm = abs(float(r[rank, rank])) if len(r) > rank else 0.0
    intercept = float(means[p] - means[:p] @ slopes)
    return LeastSquaresSolution(
        reduced, estimated, inverse, condition, effects, residual_norm, slopes, intercept
    )


def solve_least_squares(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, intercept: bool
) -> LeastSquaresSolution:
    """Solve, and refine the solution if collinearity or cancellation could have cost digits."""
    reduced = reduce_rows(x, y, weights, intercept)
    solution = solve_reduced(reduced)
    term_sum = np.abs(solution.slopes) @ (reduced.uncentered_norms * reduced.norms)
    if (
        solution.condition < MAX_UNREFINED_CONDITION
        and term_sum <= MAX_UNREFINED_CANCELLATION * solution.residual_norm
    ):
        return solution

    step_count = 2 if solution.condition > MAX_SINGLE_REFINEMENT_CONDITION else 1
    slopes = solution.slopes
    for _ in range(step_count):
        slopes, new_intercept, residuals = refine_solution(
            x, y, weights, intercept, slopes, solution.slope_root
        )
    residual_norm = 0.0
    if len(reduced.r) > len(solution.estimated_indices):
        weighted = residuals if weights is None else residuals * np.sqrt(weights)
        residual_norm = float(compute_column_norms(weighted[:, None])[0])
    return replace(
        solution,
        slopes=slopes,
        intercept=new_intercept,
        residuals=residuals,
        residual_norm=residual_norm,
    )


def score_dropped_group(
    fit: LeastSquaresSolution, columns: np.ndarray, group: np.ndarray
) -> tuple[int, float]:
    """Return the rank and RSS of `fit`, on `columns`, after `columns[group]` are dropped."""
    if len(fit.estimated_indices) < len(columns):
        # An aliased column may replace one that is dropped.
        smaller = solve_reduced(fit.reduced, np.delete(columns, group))
        return smaller.rank, smaller.rss
    # These rows of the inverse span the effects that only the group can produce.
    rows = fit.inverse[group]
    if len(group) == 1:
        increase = (rows[0] @ fit.effects) ** 2 / (rows[0] @ rows[0])
    else:
        increase = np.sum((fit.effects @ np.linalg.qr(rows.T).Q) ** 2)
    return fit.rank - len(group), fit.rss + float(increase)


def score_added_groups(
    fit: LeastSquaresSolution, groups: list[np.ndarray]
) -> list[tuple[int, float]]:
    """Return the rank and RSS of `fit` after each group of column indices is added in turn."""
    reduced = fit.reduced
    basis = np.linalg.qr(reduced.r[:, fit.estimated_indices]).Q
    residuals = reduced.r - basis @ (basis.T @ reduced.r)
    residual_norms = compute_column_norms(residuals)
    products = residuals[:, -1] @ residuals
    scores = []
    for group in groups:
        if len(group) == 1:
            column = group[0]
            if residual_norms[column] > MIN_UPDATE_NORM_SHARE * reduced.uncentered_norms[column]:
                rss = fit.rss - float(products[column] / residual_norms[column]) ** 2
                if rss > MIN_UPDATE_RSS_SHARE * fit.rss:
                    scores.append((fit.rank + 1, rss))
                    continue
        larger = solve_reduced(reduced, np.append(fit.estimated_indices, group))
        scores.append((larger.rank, larger.rss))
    return scores
