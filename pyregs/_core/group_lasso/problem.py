"""The group lasso's problem in the solver's units, and the conversion of its solutions."""

import numpy as np

from pyregs._core.elastic_net.matrix import MaterializedMatrix
from pyregs._core.group_lasso.datafit import GroupDatafit, build_least_squares_datafit
from pyregs._core.group_lasso.penalty import GroupLayout, GroupPenalty
from pyregs._core.linalg.scaling import compute_column_norms, whiten_columns
from pyregs._core.losses.canonical import BinomialLoss

# A vector lies in a span if less than this fraction of its norm is outside it.
DEPENDENCE_TOLERANCE = 1e-13


class GroupLassoProblem:
    """Minimize datafit(slopes) + lambda * (the sum of the norms of the penalized groups).

    The columns are sorted by group, centered, weighted, divided by their penalty factors, and
    scaled so that the longest has norm 1. The unpenalized columns are replaced by an orthonormal
    basis, which is projected out of the others. Under least squares that eliminates them; the
    logistic loss keeps the basis as its first group.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        factors: np.ndarray,
        *,
        is_logistic: bool,
        weights: np.ndarray | None,
        intercept: bool,
    ) -> None:
        if weights is not None:
            is_used = weights > 0
            x = x[is_used]
            y = y[is_used]
            weights = weights[is_used] / weights.max()
        total_weight = len(y) if weights is None else weights.sum()
        z, self._x_means, norms = whiten_columns(x, weights, intercept)

        # A constant column is left out, and keeps a slope of zero.
        order = np.argsort(groups, kind="stable")
        order = order[norms[order] > 0]
        is_penalized = factors[groups[order]] > 0
        self._penalized_columns = order[is_penalized]
        self._unpenalized_columns = order[~is_penalized]
        basis, self._basis_to_slopes = _compute_orthonormal_basis(
            z[:, self._unpenalized_columns], norms[self._unpenalized_columns]
        )
        if not np.array_equal(self._penalized_columns, np.arange(z.shape[1])):
            z = z[:, self._penalized_columns]
        column_groups = groups[self._penalized_columns]
        relative_norms = norms[self._penalized_columns] / factors[column_groups]
        self.x_unit = relative_norms.max() if len(relative_norms) else 1.0
        self._divisors = factors[column_groups] * self.x_unit
        z /= self._divisors
        self._column_projections = _project_out(basis, z)
        _, sizes = np.unique(column_groups, return_counts=True)

        self._has_intercept_coordinate = is_logistic and intercept
        self._response_projection: np.ndarray | None = None
        unpenalized_count = 0
        if is_logistic:
            self._y_mean = 0.0
            self._y_unit = np.sqrt(total_weight)
            weights = (np.ones(len(y)) if weights is None else weights) / total_weight
            if intercept:
                basis = np.column_stack([np.sqrt(weights), basis])
            if basis.size:
                z = np.hstack([basis, z])
                sizes = np.append(basis.shape[1], sizes)
                unpenalized_count = 1
            self.datafit = _build_logistic_datafit(z, y, weights)
        else:
            response, (self._y_mean,), (y_norm,) = whiten_columns(y[:, None], weights, intercept)
            self._y_unit = y_norm or 1.0
            response /= self._y_unit
            self._response_projection = _project_out(basis, response).T
            self.datafit = build_least_squares_datafit(z, response)
        is_penalized_group = np.arange(len(sizes)) >= unpenalized_count
        self.penalty = GroupPenalty.from_mask(GroupLayout(sizes), is_penalized_group)
        root_weight = np.sqrt(total_weight)
        self.lambda_unit = (self.x_unit / root_weight) * (self._y_unit / root_weight)

    def restore_units(self, scaled_slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the intercept and the slopes in the units of x, for each row of the solver's."""
        basis_size = scaled_slopes.shape[1] - len(self._penalized_columns)
        basis_slopes = scaled_slopes[:, :basis_size]
        penalized_slopes = scaled_slopes[:, basis_size:]
        intercepts = self._y_mean
        if self._response_projection is not None:
            basis_slopes = self._response_projection
        elif self._has_intercept_coordinate:
            intercepts = basis_slopes[:, 0]
            basis_slopes = basis_slopes[:, 1:]
        basis_slopes = basis_slopes - penalized_slopes @ self._column_projections.T
        slopes = np.zeros((len(scaled_slopes), len(self._x_means)))
        # Adding to zeros converts -0.0 to 0.0.
        slopes[:, self._penalized_columns] += penalized_slopes * (self._y_unit / self._divisors)
        slopes[:, self._unpenalized_columns] = basis_slopes @ self._basis_to_slopes.T * self._y_unit
        return intercepts - slopes @ self._x_means, slopes


def _build_logistic_datafit(z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> GroupDatafit:
    """The rows of `z`, which is overwritten, include the square roots of the `weights`."""
    column_norms = compute_column_norms(z)
    # Negating a row exchanges its classes. With y = 0, a small residual y - mu is exact.
    is_event = y > 0.5
    z /= (np.where(is_event, -1, 1) * np.sqrt(weights))[:, None]
    loss = BinomialLoss(np.where(is_event, 1 - y, y), weights)
    return GroupDatafit.from_loss(MaterializedMatrix(z), column_norms, loss)


def _compute_orthonormal_basis(z: np.ndarray, norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an orthonormal basis of the span of `z`, and the matrix M for which it is z @ M."""
    if not z.size:
        return z, np.empty((0, 0))
    left, singular_values, right = np.linalg.svd(z / norms, full_matrices=False)
    is_retained = singular_values > DEPENDENCE_TOLERANCE * singular_values[0]
    return left[:, is_retained], right[is_retained].T / singular_values[is_retained] / norms[
        :, None
    ]


def _project_out(basis: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Remove the span of `basis` from `z`, in place, and return the coordinates removed."""
    projections = basis.T @ z
    if basis.size:
        original_norms = compute_column_norms(z)
        z -= basis @ projections
        z -= basis @ (basis.T @ z)  # A second pass removes the rounding error of the first.
        z[:, compute_column_norms(z) <= DEPENDENCE_TOLERANCE * original_norms] = 0
    return projections
