"""Parametric solution of a quadratic plus an L1 penalty, by sweeping its Gram matrix.

The problem is to minimize beta' G beta / 2 - (q + lambda r)' beta + lambda sum(t |beta|). Between
knots, each coordinate has a value a + lambda b: its coefficient if it is active, and otherwise its
score. So a / lambda + b must stay in [-t, t] for an inactive coordinate, and keep its sign for an
active one. The next knot is where the first coordinate reaches a bound. Sweeping G on that
coordinate exchanges its coefficient and its score, at the cost of one rank-one update.

Osborne, Presnell and Turlach (2000), "A new approach to variable selection in least squares
problems", IMA Journal of Numerical Analysis 20. Goodnight (1979), "A tutorial on the SWEEP
operator", The American Statistician 33.
"""

from bisect import bisect_right
from math import inf

import numpy as np
from scipy.linalg.blas import daxpy, dgemm, dger, dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from pyregs._core.linalg.lapack_status import check_lapack_status

# A column with a smaller pivot, relative to its diagonal, depends on the active ones. It cannot
# enter until one of them leaves.
MIN_PIVOT = 1e-11
# Rank-one updates that are applied together. More make dgemm faster, and reading a row slower.
PENDING_UPDATE_COUNT = 32
MAX_IMMEDIATE_UPDATE_SIZE = 80  # A smaller matrix is updated faster than its rows are corrected.
MAX_KNOTS_PER_COORDINATE = 10  # More knots than this are taken for a cycle.
# An interval is center +- radius. With this radius and center, [0, inf) is exact at 0.
HALF_LINE = 1e300


class Tableau:
    """The Gram matrix, swept on the active coordinates, and each coordinate's line and interval.

    The swept matrix is `matrix` + `updates`.T @ diag(`scales`) @ `updates`, apart from its
    diagonal. Only the rows at the knots are needed, so `matrix` may be None, for 0.
    """

    matrix: np.ndarray | None
    updates: np.ndarray
    scales: np.ndarray
    min_pivots: np.ndarray

    def __init__(
        self,
        linear_term: np.ndarray,
        linear_slope: np.ndarray | float,
        thresholds: np.ndarray,
        signs: np.ndarray,
    ) -> None:
        """Take q, r and t of the module docstring. One of the `sweep_` methods must follow.

        The coordinates with a nonzero sign, or a zero threshold, are active.
        """
        is_unpenalized = thresholds == 0
        # The rows are a, b, and the interval's center, which is nonzero if active.
        self.state = np.empty((3, len(thresholds)))
        self.state[0] = linear_term
        self.state[1] = linear_slope - signs * thresholds
        self.state[2] = signs * HALF_LINE
        self.state[2, is_unpenalized] = 1
        self.radius = np.where(signs, HALF_LINE, thresholds)
        self.radius[is_unpenalized] = inf
        self.thresholds = thresholds
        self.active = self.state[2].nonzero()[0]

    def sweep_gram(self, gram: np.ndarray) -> bool:
        """Sweep a copy of G on the active coordinates. Return False if they are dependent."""
        reduced = self._sweep_lines(gram.take(self.active, axis=0))
        if reduced is None:
            return False
        self.matrix = gram.copy()
        if len(reduced):
            self.matrix[self.active] = 0
            self.matrix[:, self.active] = 0
            self.matrix -= reduced.T @ reduced
        self.updates = np.empty((0, len(gram)))
        self.scales = np.empty(0)
        self.min_pivots = MIN_PIVOT * gram.diagonal()
        return True

    def sweep_columns(self, columns: np.ndarray) -> bool:
        """Like `sweep_gram` for G = `columns`.T @ `columns`, and faster if they have few rows."""
        reduced = self._sweep_lines(columns[:, self.active].T @ columns)
        if reduced is None:
            return False
        self.matrix = None
        self.updates = np.concatenate([columns, reduced])
        self.updates[: len(columns), self.active] = 0
        self.scales = np.array([1.0, -1.0]).repeat([len(columns), len(reduced)])
        self.min_pivots = MIN_PIVOT * np.vecdot(columns.T, columns.T)
        return True

    def _sweep_lines(self, active_rows: np.ndarray) -> np.ndarray | None:
        """Return B, such that sweeping zeroes G's active rows and columns and subtracts B'B."""
        active = self.active
        if not len(active):
            return active_rows
        factor, info = dpotrf(active_rows.take(active, axis=1).T, lower=1, overwrite_a=1)
        if info:
            return None
        inverse, info = dtrtri(factor, lower=1, overwrite_c=1)
        check_lapack_status(info, "The inversion of a Cholesky factor")
        reduced = dtrmm(1.0, inverse, active_rows.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
        reduced[:, active] = -inverse
        lines = self.state[:2]
        reduced_lines = lines[:, active] @ inverse.T
        lines[:, active] = 0
        lines -= reduced_lines @ reduced
        return reduced

    def compute_path(self, lambdas: np.ndarray, target_knots: float) -> np.ndarray:
        """Return the coefficients at a prefix of the decreasing `lambdas`.

        The prefix ends at the first lambda after `target_knots` knots, or at a breakdown.

        This consumes the tableau. The caller must check the results, since errors accumulate.
        """
        matrix = self.matrix
        state = self.state
        radius = self.radius
        a, b, center = state
        size = len(a)
        thresholds = self.thresholds.tolist()
        min_pivots = self.min_pivots.tolist()
        count = len(self.updates)
        updates, scales = _extend_updates(self.updates, self.scales)
        diagonal = [0] * size  # What the sweeps add to the diagonal, beyond their updates.
        crossings = np.empty(size)
        inverse_lambdas = (1 / lambdas).tolist()
        solved_count = 0
        snapshots = np.empty((len(lambdas), *state.shape))
        repeat_counts: list[int] = []  # of lambdas between the knots on either side of a snapshot
        dependent: list[int] = []

        for knot_count in range(MAX_KNOTS_PER_COORDINATE * size + 1):
            np.copysign(radius, a, crossings)
            crossings += center
            crossings -= b
            crossings /= a
            j = int(crossings.argmin())
            inverse_knot = crossings.item(j)
            if inverse_lambdas[solved_count] <= inverse_knot:
                passed_count = bisect_right(inverse_lambdas, inverse_knot, solved_count)
                snapshots[len(repeat_counts)] = state
                repeat_counts.append(passed_count - solved_count)
                solved_count = passed_count
                if solved_count == len(lambdas) or knot_count >= target_knots:
                    break

            row = updates[count]
            if matrix is not None and not count:
                row[:] = matrix[j]
            else:
                pending = updates[:count]
                (pending[:, j] * scales[:count]).dot(pending, row)
                if matrix is not None:
                    row += matrix[j]
            pivot = row.item(j) + diagonal[j]
            a_j = a.item(j)
            b_j = b.item(j)
            if old_center := center.item(j):
                if not pivot < 0:
                    break
                row[j] = pivot + 1
                diagonal[j] += 2
                new_a = -a_j / pivot
                new_b = -b_j / pivot + (thresholds[j] if old_center > 0 else -thresholds[j])
                center[j] = 0
                radius[j] = thresholds[j]
                while dependent:
                    index = dependent.pop()
                    radius[index] = thresholds[index]
            elif pivot > min_pivots[j] and a_j:
                row[j] = pivot - 1
                diagonal[j] -= 2
                b_j -= thresholds[j] if a_j > 0 else -thresholds[j]
                new_a = a_j / pivot
                new_b = b_j / pivot
                center[j] = HALF_LINE if a_j > 0 else -HALF_LINE
                radius[j] = HALF_LINE
            else:
                dependent.append(j)
                radius[j] = inf
                continue
            daxpy(row, a, size, -a_j / pivot)
            daxpy(row, b, size, -b_j / pivot)
            a[j] = new_a
            b[j] = new_b
            if matrix is not None and size <= MAX_IMMEDIATE_UPDATE_SIZE:
                dger(-1 / pivot, row, row, 1, 1, matrix.T, 1, 1, 1)
                continue
            scales[count] = -1 / pivot
            count += 1
            if count < len(updates):
                continue
            if matrix is None:
                updates, scales = _extend_updates(updates, scales)
            else:
                dgemm(1.0, updates.T, updates.T * scales, 1.0, matrix.T, trans_b=1, overwrite_c=1)
                count = 0

        states = snapshots[: len(repeat_counts)]
        lines = np.where(states[:, 2:], states[:, :2], 0).swapaxes(0, 1)
        intercepts, beta = lines.repeat(np.array(repeat_counts, int), axis=1)
        beta *= lambdas[:solved_count, None]
        beta += intercepts
        return beta


def _extend_updates(updates: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return copies with room for more updates."""
    count, size = updates.shape
    capacity = 2 * count + PENDING_UPDATE_COUNT
    extended_updates = np.empty((capacity, size))
    extended_updates[:count] = updates
    extended_scales = np.empty(capacity)
    extended_scales[:count] = scales
    return extended_updates, extended_scales
