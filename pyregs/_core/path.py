"""A sequence of linear fits: what ridge, the lasso, lars, components and subsets all produce."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse


def to_dense(matrix: Any) -> np.ndarray:
    """Return a dense or sparse matrix as an array, without a copy if it is dense."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stack_columns(matrices: Sequence[Any]) -> Any:
    """Join matrices side by side. The result is CSC if any of them is sparse."""
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([sparse.csc_array(matrix) for matrix in matrices], format="csc")
    return np.hstack(matrices)


@dataclass(frozen=True, eq=False)
class Path:
    """With K classes or responses, each step has K adjacent intercepts and columns of slopes."""

    steps: np.ndarray
    """The values of the tuning parameter: lambda, model size, or number of components."""
    intercepts: np.ndarray
    """(steps * K,)."""
    slopes: Any
    """(p, steps * K), dense or CSC."""

    @classmethod
    def from_means(cls, steps: np.ndarray, slopes: np.ndarray, x: np.ndarray, y: float) -> Path:
        """Build fits that all pass through the point of means (x, y)."""
        return cls(steps, y - x @ slopes, slopes)

    @classmethod
    def from_classes(cls, steps: np.ndarray, intercepts: np.ndarray, slopes: Sequence[Any]) -> Path:
        """Build a path from (K, steps) intercepts and K matrices of slopes, each (p, steps)."""
        if len(slopes) == 1:
            return cls(steps, intercepts[0], slopes[0])
        order = np.arange(intercepts.size).reshape(intercepts.shape).T.ravel()
        return cls(steps, intercepts.T.ravel(), stack_columns(slopes)[:, order])

    @classmethod
    def from_paths(cls, paths: Sequence[Path]) -> Path:
        """Concatenate the steps of several paths."""
        return cls(
            np.concatenate([path.steps for path in paths]),
            np.concatenate([path.intercepts for path in paths]),
            stack_columns([path.slopes for path in paths]),
        )

    @property
    def class_count(self) -> int:
        """K, the number of linear predictors of one fit."""
        return len(self.intercepts) // len(self.steps)

    def get_active_slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the columns of x that any fit uses, and their dense slopes."""
        if sparse.issparse(self.slopes):
            columns = np.unique(self.slopes.indices)
        else:
            columns = np.flatnonzero(self.slopes.any(axis=1))
        return columns, to_dense(self.slopes[columns])

    def find_active_sets(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns that any fit uses, and a (columns, steps) mask of use by any class."""
        columns, slopes = self.get_active_slopes()
        by_class = slopes.reshape(len(columns), len(self.steps), self.class_count)
        return columns, by_class.any(axis=2)

    def count_nonzero(self) -> np.ndarray:
        """Return the (steps, K) counts of nonzero slopes."""
        return np.asarray((self.slopes != 0).sum(axis=0)).reshape(len(self.steps), -1)

    def compute_linear_predictor(self, x: Any) -> np.ndarray:
        """Return (rows, steps), or (rows, steps, K) if K > 1."""
        if sparse.issparse(self.slopes):
            columns, slopes = self.get_active_slopes()
            eta = x[:, columns] @ slopes
        else:
            eta = x @ self.slopes
        eta += self.intercepts
        if self.class_count == 1:
            return eta
        return eta.reshape(len(eta), len(self.steps), self.class_count)

    def take_steps(self, indices: np.ndarray) -> Path:
        """Return the fits at these indices of `steps`."""
        columns = (indices[:, None] * self.class_count + np.arange(self.class_count)).ravel()
        return Path(self.steps[indices], self.intercepts[columns], self.slopes[:, columns])

    def take_class(self, index: int) -> Path:
        """Return the path of one class or response."""
        columns = slice(index, None, self.class_count)
        return Path(self.steps, self.intercepts[columns], self.slopes[:, columns])

    def mix_coefficients(self, other: Path, fractions: np.ndarray | float) -> Path:
        """Return (1 - fraction) * self + fraction * other, with one fraction or one per step."""
        fractions = np.broadcast_to(fractions, len(self.steps)).repeat(self.class_count)
        slopes = self.slopes * (1 - fractions) + other.slopes * fractions
        return Path(
            self.steps,
            self.intercepts * (1 - fractions) + other.intercepts * fractions,
            slopes.tocsc() if sparse.issparse(slopes) else slopes,
        )

    def interpolate_steps(self, knots: np.ndarray, points: np.ndarray) -> Path:
        """Interpolate linearly between fits at increasing `knots`, and clamp beyond the ends."""
        positions = np.interp(points, knots, np.arange(len(knots)))
        left = self.take_steps(np.floor(positions).astype(np.intp))
        right = self.take_steps(np.ceil(positions).astype(np.intp))
        mixed = left.mix_coefficients(right, positions % 1)
        return Path(points, mixed.intercepts, mixed.slopes)
