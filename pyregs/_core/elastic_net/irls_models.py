"""The quadratic models of `continuation`, on plain arrays, for one coefficient vector at a time.

The loss depends on beta through eta = beta @ columns. For least squares, `columns` is the Gram
matrix, so that the cost does not depend on the number of rows.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from pyregs._core.elastic_net.datafit import Datafit, GramDatafit, LeastSquaresDatafit, RowDatafit
from pyregs._core.losses.hessians import DiagonalHessian


def build_irls_model(datafit: Datafit) -> GramModel | RowModel | MultiRowModel:
    if isinstance(datafit, (GramDatafit, LeastSquaresDatafit)):
        return GramModel(datafit)
    assert isinstance(datafit, RowDatafit)
    return RowModel(datafit) if len(datafit.blocks) == 1 else MultiRowModel(datafit)


class RowModel:
    """Any loss of one linear predictor. `columns` has a row for each coordinate."""

    def __init__(self, datafit: RowDatafit) -> None:
        self.loss = datafit.loss
        self.offset = datafit.offset
        self.columns = np.ascontiguousarray(datafit.blocks[0].to_dense().T)

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        return self.columns.dot(self.loss.compute_score(self._add_offset(eta))[0, 0])

    def build_quadratic(
        self, indices: np.ndarray, columns: np.ndarray, eta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Hessian and linear term at `eta`. `columns` is self.columns[indices]."""
        score, hessian = self.loss.compute_derivatives(self._add_offset(eta))
        if isinstance(hessian, DiagonalHessian):
            # On short rows, one-dimensional arrays are much faster than the general form.
            row_weights = hessian.diagonal_bound[0, 0]
            weighted = columns * np.sqrt(row_weights)
            return weighted.dot(weighted.T), columns.dot(score[0, 0] + row_weights * eta)
        response = score + hessian.multiply_directions(eta[None, None].copy())
        return hessian.compute_gram([columns.T]), columns.dot(response[0, 0])

    def _add_offset(self, eta: np.ndarray) -> np.ndarray:
        """Return a new array in the layout of the loss."""
        return eta[None, None].copy() if self.offset is None else eta + self.offset


class MultiRowModel:
    """Any loss of K linear predictors. eta is flat, and `columns` is block diagonal."""

    def __init__(self, datafit: RowDatafit) -> None:
        self.loss = datafit.loss
        self.offset = 0.0 if datafit.offset is None else datafit.offset
        self.eta_shape = len(datafit.blocks), 1, datafit.matrix.shape[0]
        self.boundaries = [0, *(span.stop for span in datafit.spans)]
        self.columns = block_diag(*(block.to_dense().T for block in datafit.blocks))

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        score = self.loss.compute_score(eta.reshape(self.eta_shape) + self.offset)
        return self.columns.dot(score.ravel())

    def build_quadratic(
        self, indices: np.ndarray, columns: np.ndarray, eta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Hessian and linear term at `eta`, for the increasing `indices`."""
        eta = eta.reshape(self.eta_shape)
        score, hessian = self.loss.compute_derivatives(eta + self.offset)
        score += hessian.multiply_directions(eta.copy())
        by_predictor = columns.reshape(len(columns), len(eta), eta.shape[2])
        spans = pairwise(indices.searchsorted(self.boundaries).tolist())
        blocks = [by_predictor[start:stop, c].T for c, (start, stop) in enumerate(spans)]
        return hessian.compute_gram(blocks), columns.dot(score.ravel())


class GramModel:
    """Least squares, with the interface of RowModel."""

    def __init__(self, datafit: GramDatafit | LeastSquaresDatafit) -> None:
        self.columns = datafit.compute_hessian(np.zeros(len(datafit.indices)))
        self.zero_score = datafit.zero_score

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        return self.zero_score - eta

    def build_quadratic(
        self, indices: np.ndarray, columns: np.ndarray, eta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return columns.take(indices, axis=1), self.zero_score.take(indices)
