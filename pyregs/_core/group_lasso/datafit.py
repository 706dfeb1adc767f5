"""The smooth term of the objective: a loss of eta = offset + (I ⊗ Z) @ slopes.

The Kronecker product is never formed. A row of eta holds the K responses one after another, as a
row of slopes does, so a product is one multiplication by Z with K times as many rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyregs._core.elastic_net.matrix import MaterializedMatrix, StandardizedMatrix
from pyregs._core.linalg.reduction import compress_rows
from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._core.losses.base import Loss
from pyregs._core.losses.canonical import GaussianLoss
from pyregs._core.losses.hessians import Hessian

MIN_COMPRESSION_ASPECT = 1.2  # With fewer rows for each column, compression saves no time.


@dataclass(frozen=True)
class GroupDatafit:
    matrix: StandardizedMatrix  # Z, (n, p)
    loss: Loss
    offset: np.ndarray  # (K * n,)
    root_weights: np.ndarray  # (K * n,), positive
    column_norms: np.ndarray  # (K * p,): the weighted norm of each coordinate's column

    @classmethod
    def from_loss(
        cls,
        matrix: StandardizedMatrix,
        column_norms: np.ndarray,
        loss: Loss,
        offset: np.ndarray | None = None,
    ) -> GroupDatafit:
        """`column_norms` is (p,), and `offset` is (K, 1, n).

        A quadratic loss has its y moved into the offset, so eta is minus the residual. The solver
        updates eta and does not recompute it, so a residual far below y keeps all its digits:
        rounding perturbs the last digits of y, and adds no noise to the KKT conditions.
        """
        response_count = loss.predictor_count
        flat_offset = np.zeros(loss.y.size) if offset is None else offset.ravel()
        if loss.is_quadratic:
            flat_offset = flat_offset - loss.target.ravel()
            loss = GaussianLoss(np.zeros(loss.y.shape), loss.weights)
        root_weights = np.tile(np.sqrt(loss.weights), response_count)
        return cls(matrix, loss, flat_offset, root_weights, np.tile(column_norms, response_count))

    @property
    def response_count(self) -> int:
        return self.loss.predictor_count

    def select(self, coordinates: np.ndarray) -> GroupDatafit:
        """Keep the increasing `coordinates`, which cover the same columns for every response."""
        if len(coordinates) == len(self.column_norms):
            return self
        columns = coordinates[: len(coordinates) // self.response_count]
        matrix = self.matrix.select(columns)
        return replace(self, matrix=matrix, column_norms=self.column_norms[coordinates])

    def multiply_slopes(self, slopes: np.ndarray) -> np.ndarray:
        """Return the change in eta that `slopes` cause."""
        n, p = self.matrix.shape
        product = self.matrix.multiply_coefficients(
            slopes.reshape(len(slopes) * self.response_count, p)
        )
        return product.reshape(len(slopes), self.response_count * n)

    def correlate_residuals(self, residuals: np.ndarray) -> np.ndarray:
        """Return the scores of the slopes, given the scores of eta."""
        n, p = self.matrix.shape
        product = self.matrix.correlate_residuals(
            residuals.reshape(len(residuals) * self.response_count, n)
        )
        return product.reshape(len(residuals), self.response_count * p)

    def compute_residuals(self, eta: np.ndarray) -> np.ndarray:
        """Return the negative gradient of the loss with respect to `eta`."""
        residuals = self.loss.compute_score(self._to_loss_layout(eta.copy()))
        return residuals.swapaxes(0, 1).reshape(eta.shape)

    def compute_deviance(self, eta: np.ndarray) -> np.ndarray:
        return self.loss.compute_deviance(self._to_loss_layout(eta))

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        return self.loss.compute_hessian(self._to_loss_layout(eta.copy()))

    def compute_weighted_norms(self, eta: np.ndarray) -> np.ndarray:
        weighted = eta * self.root_weights
        return np.sqrt(np.vecdot(weighted, weighted))

    def _to_loss_layout(self, eta: np.ndarray) -> np.ndarray:
        return eta.reshape(len(eta), self.response_count, self.matrix.shape[0]).swapaxes(0, 1)


def build_least_squares_datafit(z: np.ndarray, y: np.ndarray) -> GroupDatafit:
    """Build |y - z @ slopes|^2 / 2 for `y` of shape (n, K), in fewer rows if `z` is tall."""
    if len(z) > MIN_COMPRESSION_ASPECT * (z.shape[1] + y.shape[1]):
        z, y = compress_rows(z, y)
    return GroupDatafit.from_loss(MaterializedMatrix(z), compute_column_norms(z), GaussianLoss(y))
