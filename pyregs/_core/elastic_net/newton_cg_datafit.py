"""The forms of the loss that `newton_cg` multiplies by.

Coefficients have one row for each lambda, which holds the same k columns for each of K predictors.
A result has the precision of the datafit. Products take and return Fortran-ordered arrays without
copying them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csc_array, csr_array

from pyregs._core.elastic_net.datafit import Datafit, GramDatafit, RowDatafit
from pyregs._core.elastic_net.matrix import ImplicitMatrix
from pyregs._core.elastic_net.newton_cg_matrix import ShiftedSparseMatrix, replace_values
from pyregs._core.elastic_net.newton_cg_preconditioner import DominantRows, find_dominant_rows
from pyregs._core.linalg.arrays import take_submatrix
from pyregs._core.losses.base import Loss
from pyregs._core.losses.hessians import DiagonalHessian, SoftmaxHessian

# Least squares on this few sparse columns uses their rows of the Gram matrix, and then not x.
MAX_GRAM_ROW_COUNT = 24
MIN_DIAGONAL = 1e-6  # Relative to the largest entry; limits the step of a coordinate with no data.


@dataclass(frozen=True)
class HessianOperator:
    """The Hessian with respect to the coefficients, at one point for each lambda, in float32."""

    multiply_steps: Callable[[np.ndarray], np.ndarray]
    diagonal: np.ndarray
    find_dominant_rows: Callable[[], DominantRows | None]


class BlockDatafit(ABC):
    """A loss as a function of the coefficients of some standardized columns."""

    is_quadratic = False

    @abstractmethod
    def select_columns(self, columns: np.ndarray) -> BlockDatafit: ...

    @property
    @abstractmethod
    def single_precision(self) -> BlockDatafit: ...

    @abstractmethod
    def compute_score(self, beta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_all_scores(
        self, part: BlockDatafit, columns: np.ndarray, beta: np.ndarray
    ) -> np.ndarray:
        """Return the scores of all columns, where `part` and `beta` have only `columns`."""

    @abstractmethod
    def compute_deviance(self, beta: np.ndarray, score: np.ndarray | None = None) -> np.ndarray:
        """The `score` at `beta`, if given, may save a product."""

    @abstractmethod
    def build_hessian(self, beta: np.ndarray, min_curvature: float = 0) -> HessianOperator:
        """A positive `min_curvature` gives a Hessian for fixed steps.

        Each row's curvature is then at least that multiple of its weight, and the predictors are
        not coupled.
        """


def to_product_layout(values: np.ndarray) -> np.ndarray:
    """Return a Fortran-ordered float32 copy, for the loops that consist mostly of products."""
    return values.astype(np.float32, order="F")


def build_block_datafit(datafit: Datafit) -> BlockDatafit:
    """Convert a datafit on a Gram matrix or on sparse rows."""
    if isinstance(datafit, GramDatafit):
        return DenseLeastSquares(datafit.zy, datafit.yy, datafit.gram)
    assert isinstance(datafit, RowDatafit) and isinstance(datafit.matrix, ImplicitMatrix)
    matrix = ShiftedSparseMatrix.from_implicit(datafit.matrix)
    loss = datafit.loss
    if not (loss.is_quadratic and loss.predictor_count == 1):
        return SparseLikelihood(matrix, loss, datafit.offset)
    # Standardization has subtracted the offset from y.
    zy = datafit.matrix.correlate_residuals(loss.weights[None] * loss.y)[0]
    yy = float(loss.weights @ loss.y**2)
    return SparseLeastSquares(zy, yy, matrix, loss.weights)


@dataclass(frozen=True)
class _LeastSquares(BlockDatafit):
    """Half the mean squared error, from the weighted cross-products of the columns and y."""

    zy: np.ndarray
    yy: float

    is_quadratic = True

    @abstractmethod
    def multiply_gram(self, beta: np.ndarray) -> np.ndarray: ...

    @property
    @abstractmethod
    def single_precision(self) -> _LeastSquares: ...

    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        product = self.multiply_gram(beta)
        return np.subtract(self.zy, product, out=product)

    def compute_deviance(self, beta: np.ndarray, score: np.ndarray | None = None) -> np.ndarray:
        if score is None:
            score = self.compute_score(beta)
        return np.maximum(self.yy - np.vecdot(beta, self.zy + score), 0)

    def build_hessian(self, beta: np.ndarray, min_curvature: float = 0) -> HessianOperator:
        diagonal = np.ones((1, 1), np.float32)  # The columns are standardized.
        datafit = self.single_precision
        return HessianOperator(datafit.multiply_gram, diagonal, lambda: datafit.dominant_rows)

    @cached_property
    def dominant_rows(self) -> DominantRows | None:
        return None


@dataclass(frozen=True)
class DenseLeastSquares(_LeastSquares):
    gram: np.ndarray

    def select_columns(self, columns: np.ndarray) -> DenseLeastSquares:
        if len(columns) == len(self.zy):
            return self
        return DenseLeastSquares(self.zy[columns], self.yy, take_submatrix(self.gram, columns))

    @cached_property
    def single_precision(self) -> DenseLeastSquares:
        return DenseLeastSquares(self.zy.astype(np.float32), self.yy, self.gram.astype(np.float32))

    def multiply_gram(self, beta: np.ndarray) -> np.ndarray:
        return np.asfortranarray(beta @ self.gram)

    def compute_all_scores(
        self, part: BlockDatafit, columns: np.ndarray, beta: np.ndarray
    ) -> np.ndarray:
        return self.zy - beta @ self.gram[columns]


@dataclass(frozen=True)
class GramRowLeastSquares(DenseLeastSquares):
    """A few columns of a sparse x, with their cross-products with all of its columns."""

    gram_rows: np.ndarray


@dataclass(frozen=True)
class SparseLeastSquares(_LeastSquares):
    """The Gram matrix is Z'WZ, for the diagonal matrix W of `weights`."""

    matrix: ShiftedSparseMatrix
    weights: np.ndarray

    def select_columns(self, columns: np.ndarray) -> SparseLeastSquares | GramRowLeastSquares:
        matrix = self.matrix.select_columns(columns)
        if len(columns) > MAX_GRAM_ROW_COUNT:
            return replace(self, zy=self.zy[columns], matrix=matrix)
        gram_rows = self._multiply_cross_products(matrix, np.eye(len(columns)))
        return GramRowLeastSquares(self.zy[columns], self.yy, gram_rows[:, columns], gram_rows)

    @cached_property
    def single_precision(self) -> SparseLeastSquares:
        matrix, order = self.matrix.sort_single_precision()
        weights = self.weights[order].astype(np.float32)
        return SparseLeastSquares(self.zy.astype(np.float32), self.yy, matrix, weights)

    def multiply_gram(self, beta: np.ndarray) -> np.ndarray:
        return self._multiply_cross_products(self.matrix, beta)

    def compute_all_scores(
        self, part: BlockDatafit, columns: np.ndarray, beta: np.ndarray
    ) -> np.ndarray:
        if isinstance(part, GramRowLeastSquares):
            product = beta @ part.gram_rows
        else:
            assert isinstance(part, SparseLeastSquares)
            product = self._multiply_cross_products(part.matrix, beta)
        return np.subtract(self.zy, product, out=product)

    @cached_property
    def dominant_rows(self) -> DominantRows | None:
        return find_dominant_rows(self.matrix, self.weights[None, None])

    def _multiply_cross_products(self, part: ShiftedSparseMatrix, beta: np.ndarray) -> np.ndarray:
        """A shift is nonzero only if Z is centered, and then it drops out of Z'W(Z beta)."""
        fitted = part.multiply_vectors(np.ascontiguousarray(beta.T, self.zy.dtype))
        return (self._weighted_transpose @ fitted).T

    @cached_property
    def _weighted_transpose(self) -> csc_array | csr_array:
        entries = self.matrix.entries
        weighted = replace_values(entries, entries.data * self.weights.take(entries.indices))
        return ShiftedSparseMatrix(weighted, self.matrix.shift).transposed


@dataclass(frozen=True)
class SparseLikelihood(BlockDatafit):
    """Any loss of eta = Z @ beta + offset.

    eta has the loss's shape (K, lambda_count, n), but n is its first axis in memory.
    """

    matrix: ShiftedSparseMatrix
    loss: Loss
    offset: np.ndarray | None

    def select_columns(self, columns: np.ndarray) -> SparseLikelihood:
        return SparseLikelihood(self.matrix.select_columns(columns), self.loss, self.offset)

    @cached_property
    def single_precision(self) -> SparseLikelihood:
        matrix, order = self.matrix.sort_single_precision()
        offset = None if self.offset is None else self.offset[..., order].astype(np.float32)
        return SparseLikelihood(matrix, self.loss.take_rows(order).cast_arrays(np.float32), offset)

    def compute_score(self, beta: np.ndarray) -> np.ndarray:
        return self._correlate_rows(self.loss.compute_score(self._compute_eta(beta)))

    def compute_all_scores(
        self, part: BlockDatafit, columns: np.ndarray, beta: np.ndarray
    ) -> np.ndarray:
        assert isinstance(part, SparseLikelihood)
        return self._correlate_rows(self.loss.compute_score(part._compute_eta(beta)))

    def compute_deviance(self, beta: np.ndarray, score: np.ndarray | None = None) -> np.ndarray:
        return self.loss.compute_deviance(np.ascontiguousarray(self._compute_eta(beta)))

    def build_hessian(self, beta: np.ndarray, min_curvature: float = 0) -> HessianOperator:
        datafit = self.single_precision
        hessian = datafit.loss.compute_hessian(datafit._compute_eta(beta))
        curvatures = hessian.diagonal_bound
        if isinstance(hessian, SoftmaxHessian):
            curvatures = curvatures * (1 - hessian.probabilities)
        if min_curvature:
            curvatures = np.maximum(curvatures, min_curvature * datafit.loss.weights)
            hessian = DiagonalHessian(curvatures)
        squares = datafit.matrix.correlate_squares(datafit._to_vectors(curvatures))
        diagonal = self._to_coefficients(squares)
        diagonal = np.maximum(diagonal, MIN_DIAGONAL * diagonal.max(axis=1, keepdims=True))

        def multiply_steps(steps: np.ndarray) -> np.ndarray:
            return datafit._correlate_rows(
                hessian.multiply_directions(datafit._multiply_columns(steps))
            )

        find_rows = partial(find_dominant_rows, datafit.matrix, curvatures)
        return HessianOperator(multiply_steps, diagonal, find_rows)

    def _multiply_columns(self, beta: np.ndarray) -> np.ndarray:
        n, k = self.matrix.entries.shape
        vectors = np.ascontiguousarray(beta.reshape(len(beta), -1, k).T, self.matrix.shift.dtype)
        product = self.matrix.multiply_vectors(vectors.reshape(k, -1))
        return product.reshape(n, -1, len(beta)).transpose(1, 2, 0)

    def _compute_eta(self, beta: np.ndarray) -> np.ndarray:
        eta = self._multiply_columns(beta)
        if self.offset is not None:
            eta += self.offset
        return eta

    def _correlate_rows(self, residuals: np.ndarray) -> np.ndarray:
        return self._to_coefficients(self.matrix.correlate_vectors(self._to_vectors(residuals)))

    def _to_vectors(self, values: np.ndarray) -> np.ndarray:
        """Convert (K, lambda_count, n) to (n, K * lambda_count)."""
        vectors = np.ascontiguousarray(values.transpose(2, 0, 1), self.matrix.shift.dtype)
        return vectors.reshape(len(vectors), -1)

    def _to_coefficients(self, vectors: np.ndarray) -> np.ndarray:
        """Convert (k, K * lambda_count) to (lambda_count, K * k), in Fortran order."""
        blocks = vectors.reshape(len(vectors), self.loss.predictor_count, -1).swapaxes(0, 1)
        return blocks.reshape(-1, blocks.shape[2]).T
