"""The two ways to evaluate loess: by blending fits at a few vertices, or by a fit at each point.

Both are linear smoothers: the fitted values are L y. All rows are in the order of increasing x.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from pyregs._core.loess.local_fits import LocalFits, LocalRegression
from pyregs._core.loess.vertices import compute_blending_weights


class InterpolatedSurface:
    """Cubic blending of the local fits at `vertices`. Time and memory are linear in the rows."""

    def __init__(self, regression: LocalRegression, vertices: np.ndarray) -> None:
        self.regression = regression
        self.vertices = vertices
        self.fits = regression.fit_points(vertices)

    def find_defined_points(self, points: np.ndarray) -> np.ndarray:
        """Return a mask of the points within the data's range: the surface does not extrapolate."""
        return (points >= self.regression.x[0]) & (points <= self.regression.x[-1])

    def evaluate_points(self, points: np.ndarray, y: np.ndarray) -> np.ndarray:
        neighbors, weights = compute_blending_weights(self.vertices, points)
        return np.einsum("mvk,mvk->m", weights, self.fits.apply_to(y)[neighbors])

    def compute_trace(self) -> float:
        x = self.regression.x
        neighbors, weights = compute_blending_weights(self.vertices, x)
        entries = self.fits.get_entries(neighbors, np.arange(len(x))[:, None])
        return float(np.vdot(weights, entries))

    def find_singular_points(self) -> np.ndarray:
        return self.vertices[self.fits.is_singular]

    def compute_variances(self, points: np.ndarray, y_variances: np.ndarray) -> np.ndarray:
        """Compute the variance of the surface at `points`, for independent entries of y."""
        operator = self.fits.to_sparse(len(y_variances))
        covariance = (operator * y_variances) @ operator.T
        blending = self._build_blending_matrix(points)
        return ((blending @ covariance) * blending).sum(axis=1)

    def factor_smoother(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return B and A such that L = BA."""
        x = self.regression.x
        return self._build_blending_matrix(x), self.fits.to_sparse(len(x))

    def _build_blending_matrix(self, points: np.ndarray) -> sparse.csr_array:
        neighbors, weights = compute_blending_weights(self.vertices, points)
        columns = 2 * neighbors[:, :, None] + np.arange(2)
        parts = (weights.ravel(), columns.ravel(), 4 * np.arange(len(points) + 1))
        return sparse.csr_array(parts, shape=(len(points), 2 * len(self.vertices)))


class DirectSurface:
    """A local fit at every point. Time is quadratic in the rows, and memory is linear."""

    def __init__(self, regression: LocalRegression) -> None:
        self.regression = regression

    def find_defined_points(self, points: np.ndarray) -> np.ndarray:
        return np.isfinite(points)

    def evaluate_points(self, points: np.ndarray, y: np.ndarray) -> np.ndarray:
        values = np.empty(len(points))
        for chunk, fits in self._iterate_fits(points):
            values[chunk] = fits.apply_to(y)[:, 0]
        return values

    def compute_trace(self) -> float:
        rows = np.arange(len(self.regression.x))
        trace = 0.0
        for chunk, fits in self._iterate_fits(self.regression.x):
            trace += fits.get_entries(np.arange(len(fits.starts)), rows[chunk])[:, 0].sum()
        return float(trace)

    def find_singular_points(self) -> np.ndarray:
        points = np.unique(self.regression.x)
        return points[np.concatenate([fits.is_singular for _, fits in self._iterate_fits(points)])]

    def compute_variances(self, points: np.ndarray, y_variances: np.ndarray) -> np.ndarray:
        """Compute the variance of the surface at `points`, for independent entries of y."""
        variances = np.empty(len(points))
        for chunk, fits in self._iterate_fits(points):
            variances[chunk] = np.vecdot(fits.operators[:, 0] ** 2, fits.get_windows(y_variances))
        return variances

    def factor_smoother(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return B and A such that L = BA. Here A is L, so its memory is quadratic in the rows."""
        x = self.regression.x
        smoother = self.regression.fit_points(x).to_sparse(len(x))[::2].toarray()
        return sparse.eye_array(len(x), format="csr"), smoother

    def _iterate_fits(self, points: np.ndarray) -> Iterator[tuple[slice, LocalFits]]:
        for chunk in self.regression.split_points(len(points)):
            yield chunk, self.regression.fit_points(points[chunk])


type Surface = InterpolatedSurface | DirectSurface
