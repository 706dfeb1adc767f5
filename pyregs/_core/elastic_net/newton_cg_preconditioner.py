"""The preconditioner of `newton_cg`: the Hessian's diagonal, and the coupling of rare columns.

A row of x adds a rank-one term to the Hessian. A column with few entries gets much of its curvature
from one row, so columns that share such a dominant row are almost dependent. Each column is
assigned to one row. The preconditioner keeps that row's term among the columns assigned to it, and
the diagonal of all other terms. It is then block diagonal, and the Sherman-Morrison formula inverts
each block.

Arrays over coordinates are float32 and Fortran-ordered, with one row for each lambda.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csc_array

from pyregs._core.elastic_net.newton_cg_matrix import ShiftedSparseMatrix

# The blocks repay their cost if a column's dominant row has this mean share of its curvature.
MIN_MEAN_SHARE = 0.2
MIN_COLUMN_COUNT = 1000  # With fewer, CG converges before the blocks have repaid their setup.
MIN_REMAINING_SHARE = 1e-4  # Of the diagonal. Its inverse multiplies the rounding error.


@dataclass(frozen=True)
class DominantRows:
    entries: csc_array  # (rows, coordinates), with exactly one stored entry in each column
    curvatures: np.ndarray  # (rows, lambda_count or 1)


def find_dominant_rows(matrix: ShiftedSparseMatrix, curvatures: np.ndarray) -> DominantRows | None:
    """Assign the columns by the last lambda's `curvatures`, which are (K, lambda_count, n)."""
    entries = matrix.entries
    k = entries.shape[1]
    if k < MIN_COLUMN_COUNT or not entries.nnz:
        return None
    columns = np.arange(k).repeat(np.diff(entries.indptr))
    values = entries.data - matrix.shift.take(columns)
    shares = values**2 * curvatures[:, -1].sum(axis=0).take(entries.indices)
    shares = shares / (np.bincount(columns, shares) + np.finfo(np.float32).tiny).take(columns)
    # Among rows of equal share, the one that other columns depend on couples the most.
    priorities = shares * np.bincount(entries.indices, shares).take(entries.indices)
    max_priorities = np.zeros(k)
    np.maximum.at(max_priorities, columns, priorities)
    dominant = np.flatnonzero(priorities == max_priorities.take(columns))
    dominant = dominant[np.diff(columns[dominant], prepend=-1) > 0]
    if not shares[dominant].sum() >= MIN_MEAN_SHARE * k:
        return None
    # An empty column gets an entry of 0.
    dominant_rows = np.zeros(k, entries.indices.dtype)
    dominant_values = np.zeros(k, np.float32)
    dominant_rows[columns[dominant]] = entries.indices[dominant]
    dominant_values[columns[dominant]] = values[dominant]
    rows, positions = np.unique(dominant_rows, return_inverse=True)
    selected = csc_array((dominant_values, positions, np.arange(k + 1)), (len(rows), k))
    if len(curvatures) > 1:
        selected = block_diag([selected] * len(curvatures), "csc")
    row_curvatures = curvatures[..., rows].swapaxes(1, 2).reshape(selected.shape[0], -1)
    return DominantRows(selected, np.ascontiguousarray(row_curvatures, np.float32))


class Preconditioner:
    """The inverse of the approximate Hessian on the free coordinates, and 0 on the others."""

    def __init__(
        self,
        diagonal: np.ndarray,
        added_diagonal: np.ndarray,
        is_free: np.ndarray,
        dominant: DominantRows | None,
    ) -> None:
        self._dominant = dominant
        if dominant:
            entries = dominant.entries
            dominant_diagonal = entries.data**2 * dominant.curvatures.take(entries.indices, 0).T
            diagonal = np.maximum(diagonal - dominant_diagonal, MIN_REMAINING_SHARE * diagonal)
        self._inverse_diagonal = np.divide(is_free, diagonal + added_diagonal, order="F")
        if dominant:
            self._scaled_entries = dominant.entries.data * self._inverse_diagonal
            self._update_row_factors(dominant)

    def fix_coordinates(self, flat_indices: np.ndarray) -> None:
        self._inverse_diagonal.T.put(flat_indices, 0)
        if self._dominant:
            self._scaled_entries.T.put(flat_indices, 0)
            self._update_row_factors(self._dominant)

    def multiply_residuals(self, residuals: np.ndarray) -> np.ndarray:
        product = residuals * self._inverse_diagonal
        if self._dominant:
            entries = self._dominant.entries
            row_sums = entries @ product.T
            row_sums *= self._row_factors
            product -= row_sums.take(entries.indices, axis=0).T * self._scaled_entries
        return product

    def _update_row_factors(self, dominant: DominantRows) -> None:
        row_sums = dominant.entries @ self._scaled_entries.T
        self._row_factors = dominant.curvatures / (1 + dominant.curvatures * row_sums)
