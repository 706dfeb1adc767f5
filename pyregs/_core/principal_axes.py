"""The principal axes of a matrix, by the singular value decomposition.

A tall matrix is first reduced to its triangular factor, so that the left singular vectors are never
formed (Chan 1982, "An improved algorithm for computing the singular value decomposition").
"""

import numpy as np

from pyregs._core.linalg.reduction import compute_qr_factor

# LAPACK's dgesdd makes the same reduction from this ratio on, so the signs of the axes are its own.
MIN_REDUCTION_ROWS_PER_COLUMN = 11 / 6


def compute_principal_axes(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the singular values of `z`, and its right singular vectors as columns."""
    n, p = z.shape
    if n >= MIN_REDUCTION_ROWS_PER_COLUMN * p:
        z = compute_qr_factor(np.array(z, order="F"))
    _, values, axes = np.linalg.svd(z, full_matrices=False)
    return values, axes.T
