"""Hessians with respect to eta, as operators: none is stored as an n by n matrix."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Protocol

import numpy as np
from scipy.linalg import block_diag


class ImplicitColumns(Protocol):
    """An (n, k) matrix that is not held as a dense array."""

    @property
    def shape(self) -> tuple[int, int]:
        """(n, k)."""

    def compute_cross_product(self, other: Any, weights: np.ndarray) -> np.ndarray:
        """Return self' diag(weights) other, for weights >= 0."""

    def to_dense(self) -> np.ndarray:
        """Return the (n, k) array, which the caller does not modify."""


type Columns = np.ndarray | ImplicitColumns


def compute_cross_product(left: Columns, right: Columns, weights: np.ndarray) -> np.ndarray:
    """Return left' diag(weights) right, for weights >= 0."""
    if not isinstance(left, np.ndarray):
        return left.compute_cross_product(right, weights)
    if right is not left:
        return (left.T * weights) @ right
    scaled = left * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


class Hessian(ABC):
    """The Hessian of a loss at each of `lambda_count` values of eta."""

    diagonal_bound: np.ndarray
    """(K, lambda_count, n), or broadcastable to it: diag(diagonal_bound) - H is positive
    semidefinite, and zero if H is diagonal. For step sizes and preconditioners."""

    @abstractmethod
    def multiply_directions(self, directions: np.ndarray) -> np.ndarray:
        """Return H @ direction for each lambda. May overwrite `directions`, (K, count, n).

        A Hessian at a single eta applies to any count of directions.
        """

    @abstractmethod
    def compute_gram(self, columns: Sequence[Columns], lambda_index: int = 0) -> np.ndarray:
        """Return X'HX in float64, where `columns[c]` is the (n, k_c) matrix of predictor c."""


class DiagonalHessian(Hessian):
    """The Hessian of a sum of functions of one element of eta each."""

    def __init__(self, diagonal: np.ndarray) -> None:
        self.diagonal_bound = diagonal

    def multiply_directions(self, directions: np.ndarray) -> np.ndarray:
        directions *= self.diagonal_bound
        return directions

    def compute_gram(self, columns: Sequence[Columns], lambda_index: int = 0) -> np.ndarray:
        blocks = [
            compute_cross_product(block, block, diagonal[lambda_index])
            for block, diagonal in zip(columns, self.diagonal_bound, strict=True)
        ]
        gram = blocks[0] if len(blocks) == 1 else block_diag(*blocks)
        return gram.astype(float, copy=False)


class SoftmaxHessian(Hessian):
    """For each row, weight * (diag(probabilities) - outer(probabilities, probabilities))."""

    def __init__(self, probabilities: np.ndarray, weights: np.ndarray) -> None:
        self.probabilities = probabilities
        self.diagonal_bound = probabilities * weights

    def multiply_directions(self, directions: np.ndarray) -> np.ndarray:
        directions -= (self.probabilities * directions).sum(axis=0)
        directions *= self.diagonal_bound
        return directions

    def compute_gram(self, columns: Sequence[Columns], lambda_index: int = 0) -> np.ndarray:
        probabilities = self.probabilities[:, lambda_index]
        weighted = self.diagonal_bound[:, lambda_index]
        bounds = list(accumulate((block.shape[1] for block in columns), initial=0))
        spans = [slice(*pair) for pair in pairwise(bounds)]
        gram = np.empty((bounds[-1], bounds[-1]))
        for row, row_span in enumerate(spans):
            variance = weighted[row] * (1 - probabilities[row])
            gram[row_span, row_span] = compute_cross_product(columns[row], columns[row], variance)
            for column, column_span in enumerate(spans[:row]):
                covariance = weighted[row] * probabilities[column]
                block = compute_cross_product(columns[row], columns[column], covariance)
                np.negative(block, out=gram[row_span, column_span])
                gram[column_span, row_span] = gram[row_span, column_span].T
        return gram
