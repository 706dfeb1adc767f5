"""Ridge regression with any penalty matrix, from one decomposition for every lambda.

With the singular value decomposition Z = UDV' of the scaled columns, the coefficients are
V diag(d / (d² + lambda)) U'y (Hoerl and Kennard 1970, "Ridge regression: biased estimation for
nonorthogonal problems"). A penalty matrix P is first transformed to the identity on its range; its
null space is fitted without a penalty, and projected out of the other directions (Eldén 1977,
"Algorithms for the regularization of ill-conditioned least squares problems").
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyregs._core.linalg.reduction import MAX_GRAM_CONDITION, compute_qr_factor
from pyregs._core.linalg.scaling import compute_column_norms, standardize_columns, whiten_columns
from pyregs._core.linalg.svd import compute_svd
from pyregs._numbers import EPSILON

# Column norms that differ by more than this factor need the slower Jacobi SVD.
MAX_UNGRADED_NORM_RATIO = 1e4
# Outside this range of column norms, the Gram matrix may underflow or overflow.
MIN_GRAM_NORM = 1e-100
MAX_GRAM_NORM = 1e100
# A singular value is 0 below this many epsilons of the largest, or the matrix's order if more.
MIN_RANK_EPSILONS = 100
# Asymmetry, and negative eigenvalues, up to this size in a balanced penalty are rounding error.
PENALTY_TOLERANCE = 1e-8
# An eigenvalue of a penalty is 0 below this many epsilons of the largest, times the order.
NULL_SPACE_EPSILONS = 4
# Bisection covers the range of float64 in log(lambda), down to its resolution.
MAX_LOG_LAMBDA = 700.0
BISECTION_STEPS = 64
# A target within this share of the value at lambda = 0 is met by lambda = 0.
ZERO_LAMBDA_TOLERANCE = 1e-14


@dataclass(frozen=True, eq=False)
class RidgeSettings:
    intercept: bool
    standardize: bool
    penalty: np.ndarray | None
    """None for the identity."""


@dataclass(frozen=True, eq=False)
class RidgeSpectrum:
    """The scaled coefficients are directions @ (effects * d / (d² + lambda * penalty_weights))."""

    directions: np.ndarray
    singular_values: np.ndarray
    """d."""
    penalty_weights: np.ndarray
    """1 for each direction, or 0 if it lies in the null space of the penalty."""
    effects: np.ndarray
    """The coordinates of y on the left singular vectors."""
    least_squares_rss: float
    x_means: np.ndarray
    y_mean: float
    scales: np.ndarray

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    def compute_gains(self, lambdas: np.ndarray) -> np.ndarray:
        """Compute d / (d² + lambda * penalty_weights), with a column for each lambda."""
        d = self.singular_values
        with np.errstate(over="ignore"):
            return 1 / (d[:, None] + np.outer(self.penalty_weights / d, lambdas))

    def compute_coefficients(self, lambdas: np.ndarray) -> np.ndarray:
        return self.directions @ (self.effects[:, None] * self.compute_gains(lambdas))

    def compute_df(self, lambdas: np.ndarray) -> np.ndarray:
        return self.singular_values @ self.compute_gains(lambdas)

    def compute_rss(self, lambdas: np.ndarray) -> np.ndarray:
        shrinkage = 1 - self.singular_values[:, None] * self.compute_gains(lambdas)
        return self.least_squares_rss + self.effects**2 @ shrinkage**2

    def compute_penalty(self, lambdas: np.ndarray) -> np.ndarray:
        """Compute b'Pb, which the constrained form bounds."""
        return self.penalty_weights @ (self.effects[:, None] * self.compute_gains(lambdas)) ** 2


class _RightSvd(NamedTuple):
    """The right singular vectors, the positive singular values, and y on the left vectors."""

    vectors: np.ndarray
    values: np.ndarray
    effects: np.ndarray


def decompose_ridge(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, settings: RidgeSettings
) -> RidgeSpectrum:
    z, x_means, scales = standardize_columns(x, weights, settings.intercept, settings.standardize)
    whitened_y, (y_mean,), _ = whiten_columns(y[:, None], weights, settings.intercept)
    response = whitened_y[:, 0]
    row_count = len(x) if weights is None else int(np.count_nonzero(weights))
    max_rank = row_count - 1 if settings.intercept else row_count
    if settings.penalty is None:
        directions, values, effects = _compute_right_svd(z, response, max_rank)
        directions[~z.any(axis=0)] = 0
        penalty_weights = np.ones(len(values))
    else:
        svd, penalty_weights = _compute_generalized_svd(z, response, max_rank, settings.penalty)
        directions, values, effects = svd
    residuals = response - z @ (directions @ (effects / values))
    rss = residuals @ residuals
    return RidgeSpectrum(directions, values, penalty_weights, effects, rss, x_means, y_mean, scales)


def solve_for_lambdas(
    decreasing_function: Callable[[np.ndarray], np.ndarray], targets: np.ndarray
) -> np.ndarray:
    """Find the lambda at which the function equals each target; 0 if it starts below the target."""
    lower = np.full(len(targets), -MAX_LOG_LAMBDA)
    upper = np.full(len(targets), MAX_LOG_LAMBDA)
    for _ in range(BISECTION_STEPS):
        middle = (lower + upper) / 2
        is_above = decreasing_function(np.exp(middle)) > targets
        lower = np.where(is_above, middle, lower)
        upper = np.where(is_above, upper, middle)
    is_met_at_zero = decreasing_function(np.zeros(1)) <= targets * (1 + ZERO_LAMBDA_TOLERANCE)
    return np.where(is_met_at_zero, 0, np.exp(upper))


def compute_posterior_root(
    x: np.ndarray, weights: np.ndarray | None, settings: RidgeSettings, lambda_: float
) -> np.ndarray:
    """Compute A such that AA' is the inverse of Z'Z + lambda P."""
    z, _, _ = standardize_columns(x, weights, settings.intercept, settings.standardize)
    penalty = np.eye(z.shape[1]) if settings.penalty is None else settings.penalty
    root, null_space = _split_quadratic_form(z.T @ z + lambda_ * penalty)
    if null_space.size:
        raise ValueError(
            "The posterior is improper: neither the data nor the prior limits some combination of "
            "the coefficients. Use a positive lambda_ and a penalty of higher rank."
        )
    return root


def _compute_right_svd(z: np.ndarray, y: np.ndarray, max_rank: int) -> _RightSvd:
    n, p = z.shape
    max_rank = min(max_rank, p)
    norms = compute_column_norms(z)
    if not max_rank or not norms.any():
        return _RightSvd(np.empty((p, 0)), np.empty(0), np.empty(0))
    is_graded = norms.max() >= MAX_UNGRADED_NORM_RATIO * norms[norms > 0].min()
    if not is_graded and MIN_GRAM_NORM < norms.max() < MAX_GRAM_NORM:
        svd = _compute_svd_from_gram(z, y, max_rank)
        if svd is not None:
            return svd

    if n > p:
        factor = compute_qr_factor(np.column_stack([z, y]))
        z = factor[:-1, :-1]
        y = factor[:-1, -1]
    left, values, right = compute_svd(z, is_graded)
    # The rank must not depend on the units of the columns.
    balanced_values = values
    if is_graded:
        balanced_values = np.linalg.svd(z / np.where(norms, norms, 1), compute_uv=False)
    tolerance = max(MIN_RANK_EPSILONS, *z.shape) * EPSILON * balanced_values[0]
    rank = min(max_rank, int(np.count_nonzero(balanced_values > tolerance)))
    return _RightSvd(right[:, :rank], values[:rank], y @ left[:, :rank])


def _compute_svd_from_gram(z: np.ndarray, y: np.ndarray, rank: int) -> _RightSvd | None:
    """Use the smaller Gram matrix, which is several times faster; None if it is ill conditioned."""
    is_tall = z.shape[0] > z.shape[1]
    eigenvalues, vectors = np.linalg.eigh(z.T @ z if is_tall else z @ z.T)
    eigenvalues = eigenvalues[-rank:]
    vectors = vectors[:, -rank:]
    if not eigenvalues[0] * MAX_GRAM_CONDITION > eigenvalues[-1]:
        return None
    values = np.sqrt(eigenvalues)
    if is_tall:
        return _RightSvd(vectors, values, y @ z @ vectors / values)
    return _RightSvd(z.T @ (vectors / values), values, y @ vectors)


def _compute_generalized_svd(
    z: np.ndarray, y: np.ndarray, max_rank: int, penalty: np.ndarray
) -> tuple[_RightSvd, np.ndarray]:
    """Diagonalize Z'Z and `penalty` together. Also return the penalty on each direction."""
    penalized_basis, free_basis = _split_quadratic_form(penalty)
    free = _compute_right_svd(z @ free_basis, y, max_rank)
    free_directions = free_basis @ free.vectors
    # Projecting out the fit of the free directions makes the two parts separable.
    free_scores = z @ free_directions / free.values
    overlap = free_scores.T @ z @ penalized_basis
    penalized_basis = penalized_basis - (free_directions / free.values) @ overlap
    penalized = _compute_right_svd(z @ penalized_basis, y, max_rank - len(free.values))
    svd = _RightSvd(
        vectors=np.hstack([free_directions, penalized_basis @ penalized.vectors]),
        values=np.concatenate([free.values, penalized.values]),
        effects=np.concatenate([free.effects, penalized.effects]),
    )
    return svd, np.repeat([0.0, 1.0], [len(free.values), len(penalized.values)])


def _split_quadratic_form(penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a basis B with B' penalty B = I, and a basis of the null space of `penalty`."""
    diagonal = np.abs(penalty.diagonal())
    scales = np.sqrt(np.where(diagonal > 0, diagonal, diagonal.max() or 1))
    balanced = penalty / scales / scales[:, None]
    if np.abs(balanced - balanced.T).max() > PENALTY_TOLERANCE:
        raise ValueError("penalty must be symmetric. For a penalty on D @ b, pass D.T @ D.")
    values, vectors = np.linalg.eigh(balanced)
    if values[0] < -PENALTY_TOLERANCE:
        raise ValueError("penalty must be positive semi-definite, but has a negative eigenvalue.")
    is_positive = values > NULL_SPACE_EPSILONS * len(values) * EPSILON * values[-1]
    vectors /= scales[:, None]
    return vectors[:, is_positive] / np.sqrt(values[is_positive]), vectors[:, ~is_positive]
