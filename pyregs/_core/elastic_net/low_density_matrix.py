"""A standardized matrix with a few entries in each row, such as the indicators of factors.

A weighted Gram matrix is linear in the row weights. That linear map is sparse, with an entry for
each pair of entries in a row, and is built once. Each Gram matrix then costs one sparse product.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack

from pyregs._core.elastic_net.matrix import (
    SPARSE_ENTRY_COST,
    ImplicitMatrix,
    Selection,
    StandardizedMatrix,
)

MAX_PAIRS_PER_COLUMN = 0.75  # The map pays if a row has at most this many pairs for each column.
MAX_PAIR_COUNT = 2**23  # Limits the memory of the map.
SAMPLE_ROW_COUNT = 16  # A dense x is rejected from this many rows, without a pass over it.


def has_low_density(matrix: StandardizedMatrix) -> TypeGuard[ImplicitMatrix]:
    """Test whether LowDensityMatrix can represent a whole `matrix`, and would be faster."""
    if not isinstance(matrix, ImplicitMatrix) or matrix.rows is not None or matrix.patch.size:
        return False
    x = matrix.x
    n, p = x.shape
    max_row_pairs = min(MAX_PAIRS_PER_COLUMN * p, MAX_PAIR_COUNT / n)
    if isinstance(x, np.ndarray):
        sample = x[:: n // SAMPLE_ROW_COUNT + 1]
        if (np.count_nonzero(sample) / len(sample)) ** 2 > max_row_pairs:
            return False
        row_lengths = np.count_nonzero(x, axis=1)
    else:
        row_lengths = np.bincount(x.indices)
    return bool(row_lengths @ row_lengths <= max_row_pairs * n)


@dataclass(frozen=True)
class _SharedArrays:
    """The scaled, uncentered columns, with a column of ones last."""

    by_row: csr_array
    by_column: csr_array  # the transpose
    pair_map: csc_array  # from row weights to the nonzero entries of the Gram matrix
    pair_rows: np.ndarray
    pair_columns: np.ndarray


class LowDensityMatrix(StandardizedMatrix):
    """Column j is arrays.by_row[:, columns[j]] - shift[j]."""

    is_sparse = True

    def __init__(self, arrays: _SharedArrays, columns: np.ndarray, shift: np.ndarray) -> None:
        self.arrays = arrays
        self.columns = columns
        self.shift = shift
        n, self.width = arrays.by_row.shape
        self.shape = n, len(columns)
        self.product_cost = SPARSE_ENTRY_COST * arrays.by_row.nnz
        # The index of each column in this selection; one past the end if it is absent.
        self.positions = np.full(self.width, len(columns))
        self.positions[columns] = np.arange(len(columns))

    @classmethod
    def from_implicit(cls, matrix: ImplicitMatrix) -> LowDensityMatrix:
        """Convert a matrix that `has_low_density`."""
        x = matrix.x
        n, p = x.shape
        scaled = csc_array(x) * matrix.factor[:-1]
        by_row = csr_array(hstack([scaled, np.ones((n, 1))]))
        row_lengths = np.diff(by_row.indptr).astype(np.intp)

        # Pair each entry with every entry of its row.
        entry_rows = np.repeat(np.arange(n), row_lengths)
        pair_counts = row_lengths[entry_rows]
        left = np.repeat(np.arange(by_row.nnz), pair_counts)
        offsets = by_row.indptr[entry_rows] - (pair_counts.cumsum() - pair_counts)
        right = np.arange(len(left)) + offsets[left]
        keys = by_row.indices[left].astype(np.intp) * (p + 1) + by_row.indices[right]
        is_present = np.zeros((p + 1) ** 2, bool)
        is_present[keys] = True
        pair_rows, pair_columns = np.divmod(is_present.nonzero()[0], p + 1)
        products = by_row.data[left] * by_row.data[right]
        positions = is_present.cumsum()[keys] - 1, entry_rows[left]
        pair_map = csc_array((products, positions), shape=(len(pair_rows), n))
        arrays = _SharedArrays(by_row, csr_array(by_row.T), pair_map, pair_rows, pair_columns)
        return cls(arrays, matrix.columns, np.append(matrix.shift[:-1], 0))

    @cached_property
    def pair_row_positions(self) -> np.ndarray:
        return self.positions.take(self.arrays.pair_rows)

    @cached_property
    def pair_column_positions(self) -> np.ndarray:
        return self.positions.take(self.arrays.pair_columns)

    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        coefficients = np.zeros((self.width, len(beta)))
        coefficients[self.columns] = beta.T
        coefficients[-1] -= beta @ self.shift
        return np.ascontiguousarray((self.arrays.by_row @ coefficients).T)

    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        products = (self.arrays.by_column @ residuals.T).T
        return products.take(self.columns, axis=1) - products[:, -1:] * self.shift

    def to_dense(self, rows: slice = slice(None)) -> np.ndarray:
        return self.arrays.by_row[rows][:, self.columns].toarray() - self.shift

    def select(self, indices: np.ndarray, previous: Selection | None = None) -> LowDensityMatrix:
        return LowDensityMatrix(self.arrays, self.columns[indices], self.shift[indices])

    @property
    def single_precision(self) -> StandardizedMatrix:
        return self

    def compute_cross_product(self, other: StandardizedMatrix, weights: np.ndarray) -> np.ndarray:
        assert isinstance(other, LowDensityMatrix)
        arrays = self.arrays
        sums = arrays.by_column @ weights
        centered_sums = sums.take(self.columns) - sums[-1] * self.shift
        # The shifts are a rank-two term. The extra row and column receive the unselected pairs.
        left = np.zeros((self.shape[1] + 1, 2))
        left[:-1, 0] = -self.shift
        left[:-1, 1] = -centered_sums
        right = np.zeros((2, other.shape[1] + 1))
        right[0, :-1] = sums.take(other.columns)
        right[1, :-1] = other.shift
        gram = left @ right
        targets = self.pair_row_positions * gram.shape[1]
        targets += other.pair_column_positions
        np.add.at(gram.ravel(), targets, arrays.pair_map @ weights)
        return gram[:-1, :-1]
