"""Linear systems in many principal submatrices of one matrix, from one Cholesky factor.

A base set of coordinates is factored. A coordinate that joins the base borders the system with its
column; one that leaves borders it with a unit vector, which constrains its step to zero. Block
elimination leaves a Schur complement with one row for each coordinate that differs from the base.

Gill, Murray, Saunders and Wright (1990), "A Schur-complement method for sparse quadratic
programming", in Reliable Numerical Computation.
"""

from itertools import groupby

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs, dpotrf, dtrtrs

from pyregs._core.linalg.arrays import take_submatrix
from pyregs._core.linalg.lapack_status import check_lapack_status

# A set this small, or this close to the base, is solved faster without a new base.
MAX_DIRECT_SIZE = 40
MAX_CACHED_FACTORS = 8  # LU factors kept for each lambda: more memory, fewer factorizations.
# A row of a Schur complement costs about twice as much as a row of the base, which is cubed.
SCHUR_COST_FACTOR = 8


class SubmatrixSolver:
    """Solves (matrix + diag(ridge))[s, s] @ step = rhs[s] for sets s of coordinates."""

    def __init__(self, matrix: np.ndarray, ridge: np.ndarray, shares_factor: bool) -> None:
        """If not `shares_factor`, each set is factored separately: slower, but backward stable."""
        self.matrix = matrix
        self.ridge = ridge
        self.shares_factor = shares_factor and len(matrix) > MAX_DIRECT_SIZE
        self._set_base(np.zeros(len(matrix), bool))

    def solve_systems(self, set_masks: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        """Solve one system for each row. `rhs` and the steps are zero outside `set_masks`.

        The step of an exactly singular system is NaN.
        """
        if self.shares_factor:
            self._update_base(set_masks)
        if len(self.lu_factors) > MAX_CACHED_FACTORS * len(set_masks):
            self.lu_factors.clear()
        if not len(self.base):
            return self._solve_by_lu(self.matrix, self.ridge, set_masks, rhs)
        differs = set_masks ^ self.base_mask
        new_indices = (differs.any(axis=0) & ~self.border_mask).nonzero()[0]
        if len(new_indices):
            self._extend_border(new_indices)
        reduced_rhs = self._solve_triangular(rhs.take(self.base, axis=1))
        steps = np.zeros(rhs.shape)
        if len(self.border):
            border_rhs = rhs.take(self.border, axis=1) * ~self.base_mask[self.border]
            border_rhs -= reduced_rhs @ self.reduced_border.T
            border_masks = differs.take(self.border, axis=1)
            border_steps = self._solve_by_lu(self.schur, None, border_masks, border_rhs)
            reduced_rhs -= border_steps @ self.reduced_border
            steps[:, self.border] = border_steps
        steps[:, self.base] = self._solve_triangular(reduced_rhs, transpose=True)
        steps *= set_masks
        return steps

    def _update_base(self, set_masks: np.ndarray) -> None:
        """Make the middle set the base, if that costs less than the Schur complements."""
        middle_mask = set_masks[len(set_masks) // 2]
        distance = np.count_nonzero(middle_mask ^ self.base_mask)
        schur_cost = SCHUR_COST_FACTOR * len(set_masks) * distance**3
        if distance > MAX_DIRECT_SIZE and schur_cost > np.count_nonzero(middle_mask) ** 3:
            self._set_base(middle_mask)

    def _set_base(self, base_mask: np.ndarray) -> None:
        self.base_mask = base_mask.copy()
        self.base = base_mask.nonzero()[0]
        self.lu_factors: dict[bytes, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        if not len(self.base):
            return
        submatrix = take_submatrix(self.matrix, self.base)
        submatrix.flat[:: len(submatrix) + 1] += self.ridge[self.base]
        self.factor, info = dpotrf(submatrix.T, lower=1, clean=0, overwrite_a=1)
        if info:
            self.shares_factor = False
            self._set_base(np.zeros_like(base_mask))
            return
        self.border_mask = np.zeros_like(base_mask)
        self.border = self.base[:0]
        self.reduced_border = np.empty((0, len(self.base)))  # the border times inv(factor).T
        self.schur = np.empty((0, 0))

    def _solve_triangular(self, rows: np.ndarray, transpose: bool = False) -> np.ndarray:
        solution, info = dtrtrs(self.factor, rows.T, lower=1, trans=transpose, overwrite_b=1)
        check_lapack_status(info, "A triangular solve")
        return solution.T

    def _extend_border(self, new_indices: np.ndarray) -> None:
        old_size = len(self.border)
        is_leaving = self.base_mask[new_indices]
        self.border_mask[new_indices] = True
        self.border = np.concatenate([self.border, new_indices])
        rows = self.matrix[new_indices]
        rows[np.arange(len(new_indices)), new_indices] += self.ridge[new_indices]
        corner = rows.take(self.border, axis=1)
        corner *= ~(is_leaving[:, None] | self.base_mask[self.border])
        columns = rows.take(self.base, axis=1)
        columns[is_leaving] = new_indices[is_leaving, None] == self.base
        self.reduced_border = np.vstack([self.reduced_border, self._solve_triangular(columns)])
        corner -= self.reduced_border[old_size:] @ self.reduced_border.T
        schur = np.empty((len(self.border), len(self.border)))
        schur[:old_size, :old_size] = self.schur
        schur[old_size:] = corner
        schur[:old_size, old_size:] = corner.T[:old_size]
        self.schur = schur

    def _solve_by_lu(
        self, matrix: np.ndarray, ridge: np.ndarray | None, set_masks: np.ndarray, rhs: np.ndarray
    ) -> np.ndarray:
        steps = np.zeros(rhs.shape)
        stop = 0
        # Consecutive lambdas often have the same set, and later Newton steps repeat it.
        keys = set_masks.view(f"S{set_masks.shape[1]}").ravel().tolist()
        for key, group in groupby(keys):
            start = stop
            stop += len(list(group))
            if not key:
                continue
            if key not in self.lu_factors:
                indices = set_masks[start].nonzero()[0]
                submatrix = matrix.take(indices, axis=0).take(indices, axis=1)
                if ridge is not None:
                    submatrix.ravel()[:: len(indices) + 1] += ridge[indices]
                lu, pivots, info = dgetrf(submatrix.T, overwrite_a=1)
                if info:
                    lu.fill(np.nan)
                self.lu_factors[key] = indices, lu, pivots
            indices, lu, pivots = self.lu_factors[key]
            solution, info = dgetrs(lu, pivots, rhs[start:stop].take(indices, axis=1).T, 0, 1)
            check_lapack_status(info, "An LU solve")
            steps[start:stop, indices] = solution.T
        return steps
