"""A least-squares fit to which columns are added, and from which they are removed.

A column is added by Gram-Schmidt with reorthogonalization, and removed by Givens rotations (Daniel,
Gragg, Kaufman and Stewart 1976, "Reorthogonalization and stable algorithms for updating the
Gram-Schmidt QR factorization").
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack, qr_delete

from pyregs._core.linalg.lapack_status import check_lapack_status
from pyregs._core.linalg.unit_problem import UnitProblem, invert_triangular

# A unit column whose residual is shorter than this needs a second pass to be orthogonal.
MIN_SINGLE_PASS_NORM = 0.5
# The least residual norm that a column needs in each pass of `find_spanning_columns`. A nearly
# dependent column is deferred, because its rounding error would mask the columns after it.
SPANNING_THRESHOLDS = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 0)
# Columns screened in one matrix product. In a larger block, more of the screening is out of date.
SCREENING_BLOCK_SIZE = 64


class IncrementalQR:
    """The QR factorization of the columns `members` of a problem.

    The response is stored in two parts: `q @ coordinates`, which they fit, and `residual`.
    """

    def __init__(self, problem: UnitProblem, members: Iterable[int] = ()) -> None:
        self.problem = problem
        self.members: list[int] = []
        self.residual = problem.response.copy()
        self._q = np.empty((len(self.residual), problem.max_rank), order="F")
        self._r = np.zeros((problem.max_rank, problem.max_rank), order="F")
        self._coordinates = np.empty(problem.max_rank)
        self.set_members(members)

    @property
    def q(self) -> np.ndarray:
        return self._q[:, : len(self.members)]

    @property
    def coordinates(self) -> np.ndarray:
        return self._coordinates[: len(self.members)]

    @property
    def rss(self) -> float:
        return float(self.residual @ self.residual)

    def solve_triangular(self, right_side: np.ndarray, transpose: bool = False) -> np.ndarray:
        """Solve with R, which converts coordinates to slopes."""
        if not self.members:
            return right_side
        factor = self._r[:, : len(self.members)]
        solution, status = lapack.dtrtrs(factor, right_side, trans=transpose)
        check_lapack_status(status, "The solution of a triangular system")
        return solution

    def compute_slopes(self) -> np.ndarray:
        return self.solve_triangular(self.coordinates)

    def invert_factor(self) -> np.ndarray:
        size = len(self.members)
        return invert_triangular(self._r[:size, :size])

    def compute_column_residuals(self, indices: np.ndarray) -> np.ndarray:
        """Regress the columns `indices` on the members. A dependent column's residual is 0."""
        columns = self.problem.columns[:, indices]
        coordinates = self.q.T @ columns
        residuals = columns - self.q @ coordinates
        errors = self._estimate_rounding_errors(indices, coordinates)
        residuals[:, np.linalg.norm(residuals, axis=0) <= errors] = 0
        return residuals

    def add_column(self, column: int, min_norm: float | None = 0) -> bool:
        """Add `column` if its residual norm exceeds both `min_norm` and its rounding error.

        Return whether it was added. A `min_norm` of None skips the test, for a column that is
        known to be independent.
        """
        size = len(self.members)
        if size == self.problem.max_rank:
            return False
        q = self.q
        values = self.problem.columns[:, column]
        coordinates = values @ q
        direction = values - q @ coordinates
        norm = (direction @ direction) ** 0.5
        if norm < MIN_SINGLE_PASS_NORM:
            correction = direction @ q
            direction -= q @ correction
            coordinates += correction
            norm = (direction @ direction) ** 0.5
            if min_norm is not None:
                error = self._estimate_rounding_errors(column, coordinates)
                if norm <= max(min_norm, float(error)):
                    return False
        direction /= norm
        self._q[:, size] = direction
        self._r[:size, size] = coordinates
        self._r[size, size] = norm
        response_coordinate = direction @ self.residual
        self._coordinates[size] = response_coordinate
        self.residual -= response_coordinate * direction
        self.members.append(column)
        return True

    def remove_column(self, column: int) -> None:
        size = len(self.members)
        index = self.members.index(column)
        fitted = self._q[:, index:size] @ self._coordinates[index:size]
        if index < size - 1:
            r = self._r[:size, :size]
            q, r = qr_delete(self.q, r, index, which="col", overwrite_qr=True, check_finite=False)
            self._q[:, : size - 1] = q[:, : size - 1]
            self._r[: size - 1, : size - 1] = r[: size - 1]
        del self.members[index]
        rotated = self.q[:, index:]
        self.coordinates[index:] = fitted @ rotated
        self.residual += fitted - rotated @ self.coordinates[index:]

    def set_members(self, model: Iterable[int]) -> None:
        """Update to the columns `model`, which must be independent."""
        target = list(model)
        current = set(self.members)
        for column in current.difference(target):
            self.remove_column(column)
        for column in target:
            if column not in current:
                self.add_column(column, min_norm=None)

    def _estimate_rounding_errors(
        self, indices: np.ndarray | int, coordinates: np.ndarray
    ) -> np.ndarray:
        """Sum the rounding errors of each column and of its regression on the members."""
        errors = self.problem.rounding_errors
        return errors[indices] + errors[self.members] @ np.abs(self.solve_triangular(coordinates))


def find_spanning_columns(problem: UnitProblem, forced_count: int) -> tuple[list[int], float]:
    """Return independent columns that span all the others, and the RSS on them.

    They include the first `forced_count` columns, and earlier columns are preferred.
    """
    rank, rss = problem.fit_model(np.arange(problem.max_rank))
    if rank < forced_count:
        raise ValueError("The columns in force_in are constant or linearly dependent.")
    if rank == problem.max_rank:
        return list(range(rank)), rss

    qr = IncrementalQR(problem, range(forced_count))
    candidates = np.arange(forced_count, problem.column_count)
    for min_norm in SPANNING_THRESHOLDS:
        deferred = []
        for block in np.array_split(candidates, len(candidates) // SCREENING_BLOCK_SIZE + 1):
            if len(qr.members) == problem.max_rank:
                break
            is_independent = qr.compute_column_residuals(block).any(axis=0)
            for column in block[is_independent].tolist():
                if not qr.add_column(column, min_norm):
                    deferred.append(column)
        candidates = np.array(deferred, int)
    return sorted(qr.members), qr.rss
