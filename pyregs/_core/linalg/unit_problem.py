"""Least squares in a standard form: unit columns, a unit response, and as few rows as possible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from pyregs._core.linalg.aliasing import ALIAS_TOLERANCE
from pyregs._core.linalg.lapack_status import check_lapack_status
from pyregs._core.linalg.moments import compute_moments
from pyregs._core.linalg.reduction import (
    MAX_GRAM_CONDITION,
    compress_rows,
    compute_householder_qr,
    factor_gram,
)
from pyregs._core.linalg.scaling import CONSTANT_TOLERANCE, whiten_columns

# The rounding error in a residual, as a share of the norm of the response.
RESIDUAL_ROUNDING = 1e-14
# On data this tall and narrow, a centered copy of x would cost more than its moments.
MIN_MOMENT_ROWS_PER_COLUMN = 10
MAX_MOMENT_COLUMNS = 250

type ColumnIndices = np.ndarray | Sequence[int]


@dataclass(frozen=True, eq=False)
class UnitProblem:
    """Any subset of `columns` fits `response` as the same columns of x fit y."""

    columns: np.ndarray
    """(rows, p), each of norm 1, or 0 if it is constant."""
    response: np.ndarray
    """(rows,), of norm 1, or 0 if it is constant."""
    rounding_errors: np.ndarray
    """(p,), a bound on the norm of each column's rounding error."""
    is_varying: np.ndarray
    """(p,), False for a constant column."""
    max_rank: int
    x_means: np.ndarray
    x_norms: np.ndarray
    """1 for a constant column."""
    y_mean: float
    y_norm: float

    @property
    def column_count(self) -> int:
        return self.columns.shape[1]

    def select_columns(self, indices: np.ndarray) -> UnitProblem:
        """Return the problem with only the columns `indices`, in that order."""
        if np.array_equal(indices, np.arange(self.column_count)):
            return self
        return replace(
            self,
            columns=self.columns[:, indices],
            rounding_errors=self.rounding_errors[indices],
            is_varying=self.is_varying[indices],
            max_rank=min(self.max_rank, len(indices)),
            x_means=self.x_means[indices],
            x_norms=self.x_norms[indices],
        )

    def compress_rows(self) -> UnitProblem:
        """Return the problem in at most p + 1 rows."""
        if len(self.columns) <= self.column_count + 1:
            return self
        columns, response = compress_rows(self.columns, self.response[:, None])
        return replace(self, columns=columns, response=response[:, 0])

    def factor_model(self, model: ColumnIndices) -> np.ndarray:
        """Return the packed QR of the columns `model` and the response: R is its upper triangle."""
        joined = np.empty((len(self.columns), len(model) + 1), order="F")
        joined[:, :-1] = self.columns[:, model]
        joined[:, -1] = self.response
        return compute_householder_qr(joined)

    def fit_model(self, model: ColumnIndices) -> tuple[int, float]:
        """Return how many leading columns of `model` are independent, and the RSS on those."""
        factor = self.factor_model(model)
        inverse = invert_leading_block(factor[: min(len(model), self.max_rank)])
        relative_errors = self.rounding_errors[model][: len(inverse)] @ np.abs(inverse)
        rank = count_leading_true(relative_errors < 1)
        residual = factor[rank : len(model) + 1, -1]
        return rank, float(residual @ residual)


def build_unit_problem(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, intercept: bool
) -> UnitProblem:
    """Remove the intercept, the weights and the units."""
    n, p = x.shape
    whitened_y, (y_mean,), (y_norm,) = whiten_columns(y[:, None], weights, intercept)
    response = whitened_y[:, 0] / (y_norm or 1)

    compressed = None
    if weights is None and p <= min(n / MIN_MOMENT_ROWS_PER_COLUMN, MAX_MOMENT_COLUMNS):
        compressed = _compress_by_moments(x, response, intercept)
    if compressed is None:
        columns, x_means, x_norms = whiten_columns(x, weights, intercept)
        is_varying = x_norms > 0
        x_norms[~is_varying] = 1
        columns /= x_norms
    else:
        factor, x_means, x_norms = compressed
        columns = factor[:, :-1] / x_norms
        response = factor[:, -1]
        is_varying = np.ones(p, bool)

    # Centering removes an offset, but not the rounding error that came with it.
    total_weight = n if weights is None else weights.sum()
    offsets = np.abs(x_means) / x_norms * np.sqrt(total_weight)
    return UnitProblem(
        columns=columns,
        response=response,
        rounding_errors=np.maximum(ALIAS_TOLERANCE, CONSTANT_TOLERANCE * offsets),
        is_varying=is_varying,
        max_rank=min(n - 1 if intercept else n, p),
        x_means=x_means,
        x_norms=x_norms,
        y_mean=float(y_mean),
        y_norm=y_norm,
    )


def _compress_by_moments(
    x: np.ndarray, response: np.ndarray, intercept: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Return the R of [x response] and the means and norms of x; None if R would be inaccurate."""
    moments = compute_moments(x, response)
    if moments is None:
        return None
    means = moments.mean
    mean_products = moments.covariance
    if not intercept:
        with np.errstate(over="ignore"):
            mean_products = mean_products + np.outer(means, means)
        means = np.zeros(len(means))
    deviations = np.sqrt(np.maximum(mean_products.diagonal(), 0))
    if (deviations <= CONSTANT_TOLERANCE * np.abs(means)).any():
        return None
    # Cancellation in the moments has already used up some of the digits.
    cancellation = 1 + ((moments.remainder / deviations) ** 2).max()
    factor = factor_gram(mean_products, MAX_GRAM_CONDITION / cancellation)
    if factor is None:
        return None
    root_weight = np.sqrt(moments.weight)
    return factor * root_weight, means[:-1], deviations[:-1] * root_weight


def count_leading_true(mask: np.ndarray) -> int:
    """Count the True values before the first False."""
    return len(mask) if mask.all() else int(mask.argmin())


def invert_leading_block(factor: np.ndarray) -> np.ndarray:
    """Invert the upper triangle of `factor`, up to its first negligible pivot."""
    size = count_leading_true(np.abs(factor.diagonal()) > ALIAS_TOLERANCE)
    if not size:
        return np.empty((0, 0))
    return invert_triangular(np.triu(factor[:size, :size]))


def invert_triangular(factor: np.ndarray) -> np.ndarray:
    """Invert a nonsingular upper triangular matrix."""
    inverse, status = lapack.dtrtri(factor)
    check_lapack_status(status, "The inversion of a triangular factor")
    return inverse
