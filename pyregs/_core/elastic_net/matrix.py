"""The standardized columns of x, followed by a column of ones, as a linear operator.

Coefficients, residuals and scores have one row for each lambda, here and in every solver.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csc_array, sparray

from pyregs._core.linalg.arrays import locate_sorted, make_chunks, multiply_thin, take_columns

MAX_COPY_SIZE = 2**22  # An array of at most this many elements is copied whenever that is faster.
MAX_FLOAT32_SIZE = 2**26  # Elements in a float32 copy: 270 MB of memory, for 2x on products.
MIN_REUSE_SIZE = 30_000  # A smaller selection is gathered from x faster than it is updated.
MIN_GRAM_ROWS = 1024  # Rows in each dsyrk call: fewer fit the cache better, but run slower.
MIN_GATHER_ROWS = 64  # Rows in each gather from x.
SPARSE_ENTRY_COST = 12  # The cost of a sparse multiplication, in dense multiplications.


class StandardizedMatrix(ABC):
    """An (n, k) matrix Z."""

    shape: tuple[int, int]
    product_cost: int  # of a product with one vector, in dense multiplications
    is_sparse = False

    @abstractmethod
    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        """Compute beta @ Z.T."""

    @abstractmethod
    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        """Compute residuals @ Z."""

    @abstractmethod
    def to_dense(self, rows: slice = slice(None)) -> np.ndarray:
        """Return Z[rows], which the caller must not modify."""

    @abstractmethod
    def select(self, indices: np.ndarray, previous: Selection | None = None) -> StandardizedMatrix:
        """Return the columns at the increasing `indices`, reusing those in `previous`."""

    @property
    @abstractmethod
    def single_precision(self) -> StandardizedMatrix:
        """The float32 form of the matrix, or the matrix itself if it has none."""

    def compute_cross_product(self, other: StandardizedMatrix, weights: np.ndarray) -> np.ndarray:
        """Compute Z.T @ diag(weights) @ other, for nonnegative `weights`."""
        max_weight = weights.max() or 1.0
        root_weights = np.sqrt(weights / max_weight)[:, None]
        is_uniform = weights.min() == max_weight

        def weight_rows(matrix: StandardizedMatrix, rows: slice) -> np.ndarray:
            z = matrix.to_dense(rows)
            return z if is_uniform else np.multiply(z, root_weights[rows], dtype=z.dtype)

        gram = np.zeros((self.shape[1], other.shape[1]))
        for rows in make_chunks(*self.shape, MIN_GRAM_ROWS):
            left = weight_rows(self, rows)
            gram += left.T @ (left if other is self else weight_rows(other, rows))
        gram *= max_weight
        return gram


type Selection = tuple[np.ndarray, StandardizedMatrix]  # column indices, and those columns


class MaterializedMatrix(StandardizedMatrix):
    """Standardized columns stored as a dense array."""

    def __init__(self, z: np.ndarray) -> None:
        self.z = z
        self.shape = z.shape
        self.product_cost = z.size

    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        return multiply_thin(beta, self.z.T)

    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        return multiply_thin(residuals, self.z)

    def to_dense(self, rows: slice = slice(None)) -> np.ndarray:
        return self.z[rows]

    def select(self, indices: np.ndarray, previous: Selection | None = None) -> StandardizedMatrix:
        return MaterializedMatrix(take_columns(self.z, indices))

    @cached_property
    def single_precision(self) -> StandardizedMatrix:
        return MaterializedMatrix(self.z.astype(np.float32))


@dataclass
class ImplicitMatrix(StandardizedMatrix):
    """Column j is x[rows, columns[j]] * factor[j] - shift[j], with no standardized copy of x.

    The column of ones has the index x.shape[1], factor 0 and shift -1. The formula loses digits
    where a column's mean is large relative to its standard deviation. Such a column has factor 0
    and shift 0, and is stored standardized in `patch`.
    """

    x: np.ndarray | csc_array
    rows: np.ndarray | None  # indices of the rows of positive weight; None for all rows
    columns: np.ndarray
    factor: np.ndarray
    shift: np.ndarray
    is_patched: np.ndarray  # a mask over `columns`
    patch: np.ndarray

    def __post_init__(self) -> None:
        self.shape = (len(self.patch), len(self.columns))
        self.is_sparse = isinstance(self.x, csc_array)
        self.product_cost = self.x.size * (SPARSE_ENTRY_COST if self.is_sparse else 1)
        self.slope_count = int(self.columns.searchsorted(self.x.shape[1]))
        # With all columns selected, a slice saves a gather in every product.
        has_all_columns = self.slope_count == self.x.shape[1]
        self.x_columns = slice(None) if has_all_columns else self.columns[: self.slope_count]

    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        slopes = np.zeros((len(beta), self.x.shape[1]))
        slopes[:, self.x_columns] = (beta * self.factor)[:, : self.slope_count]
        eta = np.ascontiguousarray(_multiply_rows(slopes, self.x.T))
        if self.rows is not None:
            eta = eta.take(self.rows, axis=1)
        eta -= (beta @ self.shift)[:, None]
        if self.patch.size:
            eta += beta[:, self.is_patched] @ self.patch.T
        return eta

    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        padded = residuals
        if self.rows is not None:
            padded = np.zeros((len(residuals), self.x.shape[0]))
            padded[:, self.rows] = residuals
        products = _multiply_rows(padded, self.x)[:, self.x_columns]
        totals = residuals.sum(axis=1)[:, None]
        scores = np.empty((len(residuals), self.shape[1]))
        scores[:, self.slope_count :] = totals
        for chunk in make_chunks(self.slope_count, 4 * len(residuals)):
            scaled = np.multiply(products[:, chunk], self.factor[chunk], out=scores[:, chunk])
            scaled -= totals * self.shift[chunk]
        if self.patch.size:
            scores[:, self.is_patched] = residuals @ self.patch
        return scores

    def to_dense(self, rows: slice = slice(None)) -> np.ndarray:
        # The column of ones reads the last column of x, which its factor of 0 then erases.
        columns = np.minimum(self.columns, self.x.shape[1] - 1)
        if isinstance(self.x, csc_array):
            z = self.x[rows][:, columns].toarray()
        elif self.rows is None:
            z = take_columns(self.x[rows], columns)
        else:
            z = self.x[np.ix_(self.rows[rows], columns)]
        z *= self.factor
        z -= self.shift
        if self.patch.size:
            z[:, self.is_patched] = self.patch[rows]
        return z

    def select(self, indices: np.ndarray, previous: Selection | None = None) -> StandardizedMatrix:
        view = self._create_view(indices)
        if self.is_sparse and view.slope_count:
            return replace(view, x=self.x[:, view.x_columns], columns=np.arange(len(indices)))
        if view.slope_count and self.shape[0] * len(indices) > max(MAX_COPY_SIZE, self.x.size // 3):
            return view
        if previous is not None:
            previous_indices, matrix = previous
            if isinstance(matrix, MaterializedMatrix) and matrix.z.size >= MIN_REUSE_SIZE:
                sources, absent = locate_sorted(previous_indices, indices)
                z = take_columns(matrix.z, sources)
                z[:, absent] = self.select(indices[absent]).to_dense()
                return MaterializedMatrix(z)
        z = np.empty(view.shape, order="F")
        for rows in make_chunks(*view.shape, MIN_GATHER_ROWS):
            z[rows] = view.to_dense(rows)
        return MaterializedMatrix(z)

    def _create_view(self, indices: np.ndarray) -> ImplicitMatrix:
        patch = self.patch
        if patch.size:
            patch = patch[:, np.isin(np.flatnonzero(self.is_patched), indices)]
        return ImplicitMatrix(
            self.x,
            self.rows,
            self.columns[indices],
            self.factor[indices],
            self.shift[indices],
            self.is_patched[indices],
            patch,
        )

    @cached_property
    def single_precision(self) -> StandardizedMatrix:
        n, width = self.shape
        if self.is_sparse or n * width > MAX_FLOAT32_SIZE:
            return self
        # Each chunk is standardized in float64, so that no digits are lost to a large mean.
        order: Literal["C", "F"] = "C" if self.x.flags.c_contiguous else "F"
        z = np.empty(self.shape, np.float32, order)
        if order == "C":
            for rows in make_chunks(n, width):
                z[rows] = self.to_dense(rows)
        else:
            for columns in make_chunks(width, n):
                z[:, columns] = self._create_view(np.arange(columns.start, columns.stop)).to_dense()
        return MaterializedMatrix(z)

    def compute_cross_product(self, other: StandardizedMatrix, weights: np.ndarray) -> np.ndarray:
        if not self.is_sparse:
            return super().compute_cross_product(other, weights)
        if not isinstance(other, ImplicitMatrix):
            return self.correlate_residuals(other.to_dense().T * weights).T
        # The scaled columns stay sparse, and their shifts are subtracted from the product.
        left = self._scale_sparse_columns()
        left.data *= weights[left.indices]
        right = other._scale_sparse_columns()
        gram = np.zeros((self.shape[1], other.shape[1]))
        gram[: self.slope_count, : other.slope_count] = (left.T @ right).toarray()
        gram[:, : other.slope_count] -= np.outer(self.shift, weights @ right)
        gram -= np.outer(self.correlate_residuals(weights[None]), other.shift)
        if self.patch.size or other.patch.size:
            gram[self.is_patched] = other.correlate_residuals(self.patch.T * weights)
            gram[:, other.is_patched] = self.correlate_residuals(other.patch.T * weights).T
        return gram

    def _scale_sparse_columns(self) -> csc_array:
        scaled = csc_array(self.x[:, self.x_columns])
        entry_factors = np.repeat(self.factor[: self.slope_count], np.diff(scaled.indptr))
        scaled.data = scaled.data * entry_factors
        return scaled


def _multiply_rows(rows: np.ndarray, x: np.ndarray | sparray) -> np.ndarray:
    return multiply_thin(rows, x) if isinstance(x, np.ndarray) else rows @ x
