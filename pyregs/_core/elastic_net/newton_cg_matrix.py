"""Sparse standardized columns, for products with a dozen vectors at a time.

scipy multiplies a CSC matrix by several vectors fastest when their entries for one row are
adjacent. So a product takes its vectors as the columns of a C-ordered array.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, eye_array, get_index_dtype

from pyregs._core.elastic_net.matrix import ImplicitMatrix

MAX_SCATTERED_COLUMNS = 100_000  # A dozen products of this length take 10 MB.


@dataclass(frozen=True)
class ShiftedSparseMatrix:
    """Z = `entries` - `shift`, where `shift` has one value for each column."""

    entries: csc_array
    shift: np.ndarray

    @classmethod
    def from_implicit(cls, matrix: ImplicitMatrix) -> ShiftedSparseMatrix:
        """Convert a `matrix` that has all columns of a sparse x."""
        x = matrix.x
        assert isinstance(x, csc_array)
        values = x.data * matrix.factor[:-1].repeat(np.diff(x.indptr))
        # The column of ones is empty, with a shift of -1.
        entries = csc_array((values, x.indices, np.append(x.indptr, x.indptr[-1])), matrix.shape)
        if matrix.patch.size:
            selector = eye_array(matrix.shape[1], format="csr")[matrix.is_patched]
            entries = csc_array(entries + csc_array(matrix.patch) @ selector)
        index_type = get_index_dtype(maxval=max(entries.nnz, *entries.shape))
        entries.indices = entries.indices.astype(index_type)  # 32 bits are faster, if they suffice.
        entries.indptr = entries.indptr.astype(index_type)
        return cls(entries, matrix.shift)

    def select_columns(self, columns: np.ndarray) -> ShiftedSparseMatrix:
        return ShiftedSparseMatrix(self.entries[:, columns], self.shift[columns])

    def sort_single_precision(self) -> tuple[ShiftedSparseMatrix, np.ndarray]:
        """Return a float32 copy with its rows sorted by their entry counts, and their indices.

        The CPU then predicts where each row ends, which saves a tenth of a product's time.
        """
        entries = self.entries
        row_count = entries.shape[0]
        order = np.bincount(entries.indices, minlength=row_count).argsort()
        ranks = np.empty(row_count, entries.indices.dtype)
        ranks[order] = np.arange(row_count)
        parts = (entries.data.astype(np.float32), ranks.take(entries.indices), entries.indptr)
        shift = self.shift.astype(np.float32)
        return ShiftedSparseMatrix(csc_array(parts, entries.shape), shift), order

    @cached_property
    def transposed(self) -> csc_array | csr_array:
        """`entries`.T. A CSC copy has faster products, unless their results exceed the cache.

        Too few products are in float64 to repay the copy.
        """
        row_count, column_count = self.entries.shape
        if self.shift.dtype == float or column_count > max(row_count, MAX_SCATTERED_COLUMNS):
            return self.entries.T
        return self.entries.tocsr().T

    def multiply_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Compute Z @ vectors."""
        product = self.entries @ vectors
        product -= self.shift @ vectors
        return product

    def correlate_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Compute Z.T @ vectors."""
        product = self.transposed @ vectors
        product -= self.shift[:, None].dot((self._ones @ vectors)[None])
        return product

    def correlate_squares(self, vectors: np.ndarray) -> np.ndarray:
        """Compute (Z * Z).T @ vectors."""
        product = self._transposed_squares @ vectors
        product += self.shift[:, None] ** 2 * (self._ones @ vectors)
        return product

    @cached_property
    def _transposed_squares(self) -> csc_array | csr_array:
        """(entries - shift)^2 - shift^2, which is as sparse as `entries`."""
        values = self.transposed.data
        shifts = self.shift[self.transposed.tocoo(copy=False).row]
        return replace_values(self.transposed, values * (values - 2 * shifts))

    @cached_property
    def _ones(self) -> np.ndarray:
        return np.ones(self.entries.shape[0], self.shift.dtype)


def replace_values[M: csc_array | csr_array](matrix: M, values: np.ndarray) -> M:
    """Return a matrix that shares the sparsity pattern of `matrix`."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)
