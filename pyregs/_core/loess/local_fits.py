"""Weighted polynomial fits in the neighborhoods of given points, as linear operators on y."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from pyregs._core.linalg.arrays import make_chunks
from pyregs._numbers import EPSILON

# As in R, a singular value below this share of the largest is treated as 0.
SINGULAR_TOLERANCE = 100 * EPSILON
# Keeps n * span from being rounded down when it is an integer up to rounding error.
SPAN_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class LocalFits:
    """For each of m points, the value and slope of its local fit as linear functions of y."""

    starts: np.ndarray
    """(m,), the first row of each neighborhood, in the order of increasing x."""
    operators: np.ndarray
    """(m, 2, rows in a neighborhood), the weights of y in the value and in the slope."""
    is_singular: np.ndarray
    """(m,), True where the neighborhood does not determine the polynomial."""

    def get_windows(self, values: np.ndarray) -> np.ndarray:
        """Return the entries of `values` in each neighborhood."""
        return sliding_window_view(values, self.operators.shape[2])[self.starts]

    def apply_to(self, y: np.ndarray) -> np.ndarray:
        """Return the values and slopes, (m, 2)."""
        return (self.operators @ self.get_windows(y)[:, :, None])[:, :, 0]

    def get_entries(self, point_indices: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the weights of y[rows] in the value and slope at each point, on a last axis."""
        offsets = rows - self.starts[point_indices]
        is_inside = (offsets >= 0) & (offsets < self.operators.shape[2])
        entries = self.operators[point_indices, :, np.where(is_inside, offsets, 0)]
        return np.where(is_inside[..., None], entries, 0)

    def to_sparse(self, row_count: int) -> sparse.csr_array:
        """Return the (2m, row_count) operator, with each point's value and then its slope."""
        point_count, _, window_size = self.operators.shape
        columns = self.starts.repeat(2)[:, None] + np.arange(window_size)
        pointers = window_size * np.arange(2 * point_count + 1)
        parts = (self.operators.ravel(), columns.ravel(), pointers)
        return sparse.csr_array(parts, shape=(2 * point_count, row_count))


@dataclass(frozen=True, eq=False)
class LocalRegression:
    """The data that determine the local fits, in the order of increasing x."""

    x: np.ndarray
    weights: np.ndarray
    span: float
    degree: int

    @property
    def window_size(self) -> int:
        return min(len(self.x), int(len(self.x) * self.span + SPAN_ROUNDING))

    def split_points(self, point_count: int) -> list[slice]:
        """Split points into chunks whose local design matrices stay in the cache."""
        return make_chunks(point_count, self.window_size * (self.degree + 1))

    def fit_points(self, points: np.ndarray) -> LocalFits:
        size = self.window_size
        if not size:
            raise ValueError(
                f"span={self.span:g} is too small: it selects none of the {len(self.x)} rows."
            )
        # A window moves up by one row when the point passes the midpoint of the rows it exchanges.
        midpoints = self.x[: len(self.x) - size] / 2 + self.x[size:] / 2
        starts = np.searchsorted(midpoints, points)
        operators = np.zeros((len(points), 2, size))
        is_singular = np.zeros(len(points), bool)
        for chunk in self.split_points(len(points)):
            operators[chunk], is_singular[chunk] = self._solve_windows(points[chunk], starts[chunk])
        return LocalFits(starts, operators, is_singular)

    def _solve_windows(
        self, points: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = starts[:, None] + np.arange(self.window_size)
        offsets = self.x[rows] - points[:, None]
        radii = np.maximum(-offsets[:, 0], offsets[:, -1]) * max(self.span, 1) ** 0.5
        self._check_neighborhoods(points, radii > 0)
        u = offsets / radii[:, None]
        complements = 1 - np.abs(u) * u * u
        root_weights = complements * np.sqrt(complements * self.weights[rows])
        self._check_neighborhoods(points, root_weights.any(axis=1))

        design = np.empty((len(points), self.degree + 1, self.window_size))
        design[:, 0] = root_weights
        for power in range(1, self.degree + 1):
            design[:, power] = design[:, power - 1] * u
        norms = np.sqrt(np.einsum("mkj,mkj->mk", design, design))
        norms[norms == 0] = 1
        design /= norms[:, :, None]
        left, values, right = np.linalg.svd(design.mT, full_matrices=False)
        is_nonzero = values > SINGULAR_TOLERANCE * values[:, :1]
        inverse_values = 1 / np.where(is_nonzero, values, np.inf)
        pseudoinverse_factor = right.mT * inverse_values[:, None] / norms[:, :, None]

        # A local constant has slope 0.
        term_count = min(self.degree + 1, 2)
        operators = np.zeros((len(points), 2, self.window_size))
        operators[:, :term_count] = pseudoinverse_factor[:, :term_count] @ left.mT
        operators *= root_weights[:, None]
        operators[:, 1] /= radii[:, None]
        return operators, np.count_nonzero(is_nonzero, axis=1) <= self.degree

    def _check_neighborhoods(self, points: np.ndarray, has_weight: np.ndarray) -> None:
        if not has_weight.all():
            raise ValueError(
                f"span={self.span:g} is too small: no row has a positive weight in the "
                f"neighborhood of {points[has_weight.argmin()]:g}. Use a larger span."
            )
