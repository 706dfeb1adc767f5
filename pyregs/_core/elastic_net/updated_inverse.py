"""The inverse of a Hessian on a changing set of free coordinates, from one Cholesky factor.

With M the inverse on the free set, padded with zeros, both changes are rank-one updates. Fixing
coordinate j subtracts w w' / w[j], where w = M e_j. Freeing it adds w w' / s, where h is its
Hessian column, w = e_j - M h, and s = h' w is its pivot.

Hager (1989), "Updating the inverse of a matrix", SIAM Review 31.
"""

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrs

from pyregs._core.linalg.arrays import round_up_vector_count
from pyregs._core.linalg.lapack_status import check_lapack_status

MAX_SEPARATE_SOLVES = 3  # For more right-hand sides, dpotrs is faster than dtrsv on each.
PREFETCH_COUNT = 8  # Columns of the inverse computed together, of which some may go unused.
INITIAL_UPDATE_CAPACITY = 32


class UpdatedInverse:
    """`factor` is the lower Cholesky factor of the Hessian on the mask `is_free`."""

    def __init__(self, factor: np.ndarray, is_free: np.ndarray) -> None:
        self.factor = factor
        self.base = is_free.nonzero()[0]
        self.is_free = is_free.copy()
        self.base_columns: dict[int, np.ndarray] = {}  # columns of the inverse before any update
        # M is the base inverse plus updates[:count].T @ diag(scales[:count]) @ updates[:count].
        self.updates = np.empty((INITIAL_UPDATE_CAPACITY, len(is_free)))
        self.scales = np.empty(INITIAL_UPDATE_CAPACITY)
        self.count = 0

    def multiply_vector(self, vector: np.ndarray) -> np.ndarray:
        """Return M @ `vector`."""
        vector = vector * self.is_free
        return self._apply_updates(vector, self._solve_base(vector[None])[0])

    def add_coordinates(self, indices: np.ndarray, hessian_rows: np.ndarray) -> bool:
        """Add `indices` to the free set. Return False if a pivot is not positive."""
        for j, row, base_product in zip(indices, hessian_rows, self._solve_base(hessian_rows)):
            update = -self._apply_updates(row, base_product)
            update[j] = 1
            pivot = row @ update
            if not pivot > 0:
                return False
            self._append_update(update, 1 / pivot)
            self.is_free[j] = True
        return True

    def remove_coordinate(self, candidates: np.ndarray) -> np.ndarray:
        """Fix the first of `candidates`, and return its column of M before that change.

        The other candidates are likely to be fixed next.
        """
        j = int(candidates[0])
        if j not in self.base_columns:
            missing = [
                i for i in candidates[:PREFETCH_COUNT].tolist() if i not in self.base_columns
            ]
            unit_vectors = np.zeros((len(missing), len(self.is_free)))
            unit_vectors[np.arange(len(missing)), missing] = 1
            self.base_columns.update(zip(missing, self._solve_base(unit_vectors)))
        updates = self.updates[: self.count]
        column = self.base_columns[j] + (updates[:, j] * self.scales[: self.count]) @ updates
        column *= self.is_free
        self._append_update(column, -1 / column[j])
        self.is_free[j] = False
        return column

    def _apply_updates(self, vector: np.ndarray, base_product: np.ndarray) -> np.ndarray:
        if self.count:
            updates = self.updates[: self.count]
            base_product += (updates @ vector * self.scales[: self.count]) @ updates
            base_product *= self.is_free
        return base_product

    def _append_update(self, update: np.ndarray, scale: float) -> None:
        if self.count == len(self.scales):
            self.updates = np.concatenate([self.updates, self.updates])
            self.scales = np.concatenate([self.scales, self.scales])
        self.updates[self.count] = update
        self.scales[self.count] = scale
        self.count += 1

    def _solve_base(self, rows: np.ndarray) -> np.ndarray:
        products = np.zeros(rows.shape)
        rhs = rows.take(self.base, axis=1)
        if len(rows) > MAX_SEPARATE_SOLVES:
            rhs = np.resize(rhs, (round_up_vector_count(len(rows)), len(self.base)))
            solution, info = dpotrs(self.factor, rhs.T, lower=1, overwrite_b=1)
            check_lapack_status(info, "A Cholesky solve")
            products[:, self.base] = solution.T[: len(rows)]
        else:
            for product, vector in zip(products, rhs):
                reduced = dtrsv(self.factor, vector, lower=1, overwrite_x=1)
                product[self.base] = dtrsv(self.factor, reduced, lower=1, trans=1, overwrite_x=1)
        return products
