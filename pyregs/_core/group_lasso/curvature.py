"""The Hessian H of the loss with respect to the slopes, and the ridge systems built from it.

Arrays have a leading axis with one problem for each lambda. V is the diagonal matrix of the prior
variances of `newton`.
"""

import numpy as np

from pyregs._core.group_lasso.penalty import GroupLayout
from pyregs._core.group_lasso.state import GroupSubproblem
from pyregs._core.losses.hessians import SoftmaxHessian

# Relative increase of the diagonal, which keeps a system regular where rounding loses the identity.
DIAGONAL_REGULARIZATION = 2e-15
# The dual form is also used when the coordinates, active or not, exceed this multiple of the rows.
MAX_PRIMAL_ASPECT = 4


class GroupCurvature:
    """H is block diagonal, with `block_count` equal blocks F'F.

    `matrix` is the factor F if `is_wide`, so that the systems have the size of its rows, and F'F
    otherwise. A leading axis of length 1 is shared by all lambdas.
    """

    def __init__(self, matrix: np.ndarray, is_wide: bool, block_count: int = 1) -> None:
        self.matrix = matrix
        self.is_wide = is_wide
        self._block_count = block_count

    @classmethod
    def from_subproblem(cls, subproblem: GroupSubproblem) -> GroupCurvature:
        datafit = subproblem.datafit
        z = datafit.matrix.to_dense()
        active_count = np.count_nonzero(subproblem.slopes, axis=1).max()
        coordinate_count = max(active_count, subproblem.slopes.shape[1] // MAX_PRIMAL_ASPECT)
        is_wide = bool(coordinate_count > subproblem.eta.shape[1])
        block_count = 1
        if datafit.loss.is_quadratic:
            factor = (z * datafit.root_weights[: len(z), None])[None]
            block_count = datafit.response_count
        else:
            hessian = datafit.compute_hessian(subproblem.eta)
            if not isinstance(hessian, SoftmaxHessian):
                factor = np.sqrt(hessian.diagonal_bound[0])[..., None] * z
            elif is_wide:
                factor = _compute_softmax_factor(hessian, z)
            else:
                columns = [z] * datafit.response_count
                grams = [hessian.compute_gram(columns, row) for row in range(len(subproblem.eta))]
                return cls(np.array(grams), is_wide)
        return cls(factor if is_wide else factor.mT @ factor, is_wide, block_count)

    def select_rows(self, rows: np.ndarray) -> None:
        if len(self.matrix) > 1:
            self.matrix = self.matrix[rows]

    def compute_diagonal(self) -> np.ndarray:
        if self.is_wide:
            diagonal = np.einsum("lij,lij->lj", self.matrix, self.matrix)
        else:
            diagonal = get_diagonal_views(self.matrix)
        return np.tile(diagonal, self._block_count)

    def multiply_steps(self, steps: np.ndarray) -> np.ndarray:
        product = self.matrix @ self._split_blocks(steps)
        return _join_blocks(self.matrix.mT @ product if self.is_wide else product)

    def build_system(self, variances: np.ndarray) -> np.ndarray:
        """Return one block of I + F V F' if `is_wide`, and of I + H V otherwise."""
        system = self.matrix * variances[:, None, : self.matrix.shape[2]]
        if self.is_wide:
            system = system @ self.matrix.mT
        diagonal = get_diagonal_views(system)
        diagonal += 1 + DIAGONAL_REGULARIZATION * diagonal
        return system

    def solve_system(
        self, system: np.ndarray, variances: np.ndarray, right_side: np.ndarray
    ) -> np.ndarray:
        """Solve (I + V H) step = right_side, by the Woodbury identity if `is_wide`."""
        columns = self._split_blocks(right_side)
        if not self.is_wide:
            return _join_blocks(np.linalg.solve(system.mT, columns))
        dual_step = np.linalg.solve(system, self.matrix @ columns)
        return right_side - variances * _join_blocks(self.matrix.mT @ dual_step)

    def compute_group_hessian(
        self, system: np.ndarray, directions: np.ndarray, layout: GroupLayout
    ) -> np.ndarray:
        """Return D' H (I + V H)^-1 D, where column g of D is `directions` within group g."""
        if self._block_count > 1:
            # Each group is one column of every block, so the directions factor out.
            solved = np.linalg.solve(system, self.matrix).mT
            columns = self._split_blocks(directions)
            return (solved @ self.matrix if self.is_wide else solved) * (columns @ columns.mT)
        projected = layout.sum_groups(self.matrix * directions[:, None])
        solved = np.linalg.solve(system, projected).mT
        if self.is_wide:
            return solved @ projected
        return layout.sum_groups(solved * directions[:, None])

    def _split_blocks(self, vectors: np.ndarray) -> np.ndarray:
        """Convert each vector to a matrix with one column for each block."""
        return vectors.reshape(len(vectors), self._block_count, -1).mT


def get_diagonal_views(matrices: np.ndarray) -> np.ndarray:
    """Return a writable view of the diagonal of each matrix."""
    return np.einsum("lii->li", matrices)


def _join_blocks(columns: np.ndarray) -> np.ndarray:
    return columns.mT.reshape(len(columns), -1)


def _compute_softmax_factor(hessian: SoftmaxHessian, z: np.ndarray) -> np.ndarray:
    """Return F, (lambdas, K * n, K * p), from a row's factor diag(sqrt(w mu)) (I - 1 mu')."""
    class_count, lambda_count, n = hessian.probabilities.shape
    centering = np.eye(class_count)[:, :, None, None] - hessian.probabilities
    row_factors = np.sqrt(hessian.diagonal_bound)[:, None] * centering
    factor = np.einsum("cdli,ij->lcidj", row_factors, z, order="C")
    return factor.reshape(lambda_count, class_count * n, -1)
