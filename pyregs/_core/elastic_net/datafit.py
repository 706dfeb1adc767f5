"""The loss as a function of the coefficients in a working set.

A score is a negative gradient. The coordinate of column j for linear predictor c is
c * (p + 1) + j, and the intercept is j = p. Arrays over rows have the shape (K, lambda_count, n).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np

from pyregs._core.elastic_net.matrix import StandardizedMatrix
from pyregs._core.linalg.arrays import locate_sorted, multiply_thin, take_submatrix
from pyregs._core.losses.base import Loss

MIN_FLOAT32_SIZE = 200_000  # A smaller working set saves less in float32 than the copy costs.
FLOAT32_DAMPING = 2e-6  # This fraction of the diagonal keeps a float32 Hessian positive definite.
VECTOR_ELEMENT_COST = 30  # An elementwise pass over a vector, in multiplications per element.
# A Gram matrix is updated instead of recomputed if it has at least this many columns, and grows by
# at most this factor plus this count.
MIN_GRAM_REUSE_SIZE = 100
MAX_GRAM_GROWTH_FACTOR = 1.5
MAX_GRAM_GROWTH_COUNT = 300
NO_INDICES = np.empty(0, np.intp)

type LinearOperator = Callable[[np.ndarray], np.ndarray]


class Datafit(ABC):
    """Half the deviance, under weights that sum to 1, with zeros outside the working set."""

    indices: np.ndarray  # the working set, increasing
    is_quadratic: bool
    rank: int  # an upper bound on the rank of the Hessian
    product_cost: float  # of a Hessian-vector product, in dense multiplications

    @abstractmethod
    def restrict_coordinates(self, indices: np.ndarray) -> Datafit:
        """Return the same function on another working set."""

    @abstractmethod
    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        """Return the score on the working set, with a row for each row of `beta`."""

    @abstractmethod
    def compute_deviance(self, beta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_deviance_and_full_score(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the deviance, and the score of all coordinates."""

    @abstractmethod
    def compute_hessian(self, beta: np.ndarray) -> np.ndarray:
        """Return the Hessian at the vector `beta`. The caller must not modify it."""

    @abstractmethod
    def build_hessian_operator(self, beta: np.ndarray) -> LinearOperator:
        """Return multiplication by the Hessian at the vector `beta`, without forming it."""

    @property
    def single_precision(self) -> Datafit:
        """The float32 form if it saves time, and otherwise the datafit itself."""
        return self

    def find_null_space_indices(self) -> np.ndarray | None:
        """Return rows of working-set indices along whose sum the loss is constant."""
        return None


class GramDatafit(Datafit):
    """Half the mean squared error, from the Gram matrix of all columns."""

    is_quadratic = True
    product_cost = np.inf  # The Hessian is already formed, so it is always factored.

    def __init__(
        self,
        gram: np.ndarray,
        zy: np.ndarray,
        yy: float,
        rank: int,
        indices: np.ndarray = NO_INDICES,
    ) -> None:
        self.gram = gram
        self.zy = zy
        self.yy = yy
        self.rank = rank
        self.indices = indices
        self.zero_score = zy[indices]

    @cached_property
    def hessian(self) -> np.ndarray:
        size = len(self.indices)
        if size and self.indices[-1] == size - 1:
            return self.gram[:size, :size].copy()  # A block is copied faster than it is gathered.
        return take_submatrix(self.gram, self.indices)

    def restrict_coordinates(self, indices: np.ndarray) -> GramDatafit:
        return GramDatafit(self.gram, self.zy, self.yy, self.rank, indices)

    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        return self.zero_score - multiply_thin(beta, self.hessian)

    def compute_deviance(self, beta: np.ndarray) -> np.ndarray:
        return self.compute_deviance_from_score(beta, self.compute_score(beta))

    def compute_deviance_and_full_score(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        score = self.zy - multiply_thin(beta, self.gram[self.indices])
        return self.compute_deviance_from_score(beta, score.take(self.indices, axis=1)), score

    def compute_deviance_from_score(self, beta: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.maximum(self.yy - np.vecdot(beta, self.zero_score + score), 0)

    def compute_hessian(self, beta: np.ndarray) -> np.ndarray:
        return self.hessian

    def build_hessian_operator(self, beta: np.ndarray) -> LinearOperator:
        return lambda steps: steps @ self.hessian


class RowDatafit(Datafit):
    """Any loss of eta = Z @ beta + offset. `blocks[c]` holds predictor c's working columns."""

    def __init__(
        self,
        matrix: StandardizedMatrix,
        loss: Loss,
        offset: np.ndarray | None,
        indices: np.ndarray = NO_INDICES,
        previous: RowDatafit | None = None,
    ) -> None:
        self.matrix = matrix
        self.loss = loss
        self.offset = offset
        self.indices = indices
        self.is_quadratic = loss.is_quadratic
        self.is_float32 = False
        row_count, width = matrix.shape
        predictor_count = loss.predictor_count
        free_predictor_count = predictor_count - 1 if loss.is_shift_invariant else predictor_count
        self.rank = row_count * max(free_predictor_count, 1)
        boundaries = indices.searchsorted(width * np.arange(predictor_count + 1))
        self.spans = [slice(*pair) for pair in pairwise(boundaries.tolist())]
        self.columns: list[np.ndarray] = [indices[span] % width for span in self.spans]
        self.blocks: list[StandardizedMatrix] = [
            matrix.select(columns, (previous.columns[c], previous.blocks[c]) if previous else None)
            for c, columns in enumerate(self.columns)
        ]
        self.product_cost = sum(
            block.product_cost + VECTOR_ELEMENT_COST * sum(block.shape) for block in self.blocks
        )

    def restrict_coordinates(self, indices: np.ndarray) -> RowDatafit:
        return RowDatafit(self.matrix, self.loss, self.offset, indices, self)

    @property
    def single_precision(self) -> Datafit:
        if self.is_quadratic or self.matrix.shape[0] * len(self.indices) < MIN_FLOAT32_SIZE:
            return self
        blocks = [block.single_precision for block in self.blocks]
        if any(block is original for block, original in zip(blocks, self.blocks)):
            return self
        datafit = copy(self)
        datafit.is_float32 = True
        datafit.blocks = blocks
        datafit.loss = self.loss.cast_arrays(np.float32)
        if self.offset is not None:
            datafit.offset = self.offset.astype(np.float32)
        return datafit

    def multiply_coefficients(self, beta: np.ndarray) -> np.ndarray:
        """Return the linear predictors without the offset."""
        if len(self.blocks) == 1:
            return self.blocks[0].multiply_coefficients(beta)[None]
        return np.array(
            [z.multiply_coefficients(beta[:, span]) for z, span in zip(self.blocks, self.spans)]
        )

    def compute_eta(self, beta: np.ndarray) -> np.ndarray:
        eta = self.multiply_coefficients(beta)
        if self.offset is not None:
            eta += self.offset
        return eta

    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        """Convert scores with respect to eta to scores of the working set."""
        if len(self.blocks) == 1:
            return self.blocks[0].correlate_residuals(residuals[0])
        return np.hstack([z.correlate_residuals(rows) for z, rows in zip(self.blocks, residuals)])

    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        score = self.correlate_residuals(self.loss.compute_score(self.compute_eta(beta)))
        return score.astype(float, copy=False)

    def compute_deviance(self, beta: np.ndarray) -> np.ndarray:
        return self.loss.compute_deviance(self.compute_eta(beta))

    def compute_deviance_and_full_score(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        eta = self.compute_eta(beta)
        deviance = self.loss.compute_deviance(eta)
        return deviance, correlate_all(self.matrix, self.loss.compute_score(eta))

    def compute_hessian(self, beta: np.ndarray) -> np.ndarray:
        hessian = self.loss.compute_hessian(self.compute_eta(beta[None])).compute_gram(self.blocks)
        if self.is_float32:
            hessian.flat[:: len(beta) + 1] *= 1 + FLOAT32_DAMPING
        return hessian

    def build_hessian_operator(self, beta: np.ndarray) -> LinearOperator:
        hessian = self.loss.compute_hessian(self.compute_eta(beta[None]))
        return lambda steps: self.correlate_residuals(
            hessian.multiply_directions(self.multiply_coefficients(steps))
        )

    def find_null_space_indices(self) -> np.ndarray | None:
        if not self.loss.is_shift_invariant:
            return None
        width = self.matrix.shape[1]
        class_count = len(self.blocks)
        columns, counts = np.unique(self.indices % width, return_counts=True)
        coordinates = columns[counts == class_count, None] + width * np.arange(class_count)
        return self.indices.searchsorted(coordinates) if len(coordinates) else None


class LeastSquaresDatafit(RowDatafit):
    """A quadratic loss of one response, with no offset. It caches its working set's Gram matrix."""

    gram: np.ndarray | None = None

    def restrict_coordinates(self, indices: np.ndarray) -> LeastSquaresDatafit:
        datafit = LeastSquaresDatafit(self.matrix, self.loss, None, indices, self)
        size = len(self.indices)
        max_size = MAX_GRAM_GROWTH_FACTOR * size + MAX_GRAM_GROWTH_COUNT
        if self.gram is not None and size > MIN_GRAM_REUSE_SIZE and len(indices) < max_size:
            sources, absent = locate_sorted(self.indices, indices)
            (block,) = datafit.blocks
            new_rows = block.select(absent).compute_cross_product(block, self.loss.weights)
            datafit.gram = take_submatrix(self.gram, sources)
            datafit.gram[absent] = new_rows
            datafit.gram[:, absent] = new_rows.T
        return datafit

    @cached_property
    def zero_score(self) -> np.ndarray:
        return self.correlate_residuals(self.loss.target * self.loss.weights)[0]

    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        if self.gram is None:
            return super().compute_score(beta)
        return self.zero_score - multiply_thin(beta, self.gram)

    def compute_hessian(self, beta: np.ndarray) -> np.ndarray:
        if self.gram is None:
            (block,) = self.blocks
            self.gram = block.compute_cross_product(block, self.loss.weights)
        return self.gram


def correlate_all(matrix: StandardizedMatrix, residuals: np.ndarray) -> np.ndarray:
    """Convert scores with respect to eta to scores of all coordinates, in one product."""
    scores = matrix.correlate_residuals(residuals.reshape(-1, matrix.shape[0]))
    predictor_count, lambda_count, _ = residuals.shape
    return (
        scores.reshape(predictor_count, lambda_count, -1).swapaxes(0, 1).reshape(lambda_count, -1)
    )
