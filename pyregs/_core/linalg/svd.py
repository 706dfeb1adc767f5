"""The thin singular value decomposition, also of columns in very different units."""

import numpy as np
from scipy.linalg import lapack

from pyregs._core.linalg.lapack_status import check_lapack_status

# dgejsv's JOBA = "F": high relative accuracy under any scaling of the rows and of the columns.
_FULL_PIVOTING = 2


def compute_svd(matrix: np.ndarray, is_graded: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return U, the singular values and V.

    If the column norms differ by many orders of magnitude (`is_graded`), the slower Jacobi method
    keeps the small singular values accurate (Drmač and Veselić 2008, "New fast and accurate Jacobi
    SVD algorithm").
    """
    if not is_graded:
        left, values, right_transposed = np.linalg.svd(matrix, full_matrices=False)
        return left, values, right_transposed.T
    if len(matrix) < matrix.shape[1]:
        right, values, left = compute_svd(matrix.T, is_graded)
        return left, values, right
    values, left, right, work, _, status = lapack.dgejsv(
        matrix, joba=_FULL_PIVOTING, jobr=0, jobp=0
    )
    check_lapack_status(status, "The singular value decomposition")
    return left, values * (work[0] / work[1]), right
