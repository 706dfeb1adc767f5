"""Reduce n rows to a triangular factor R with the same inner products: R'R = A'A.

Householder QR is backward stable. The Cholesky factor of the Gram matrix A'A is the same R at a
fraction of the cost, but its relative error is about the machine epsilon times the condition
number of A'A after its diagonal is scaled to 1 (Higham 2002, "Accuracy and Stability of Numerical
Algorithms", chapters 10 and 20). `factor_gram` is the one test of whether that is acceptable.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from pyregs._core.linalg.lapack_status import check_lapack_status
from pyregs._core.linalg.threads import limit_scipy_threads

# Leaves about ten correct digits. A larger value trades digits for fewer QR factorizations.
MAX_GRAM_CONDITION = 1e6
# Outside this range, the terms of a sum of squares may have underflowed or overflowed.
MIN_SUM_OF_SQUARES = 1e-200
MAX_SUM_OF_SQUARES = 1e200
# Below this number of entries, the blocked QR costs more to set up than it saves.
MIN_BLOCKED_QR_SIZE = 4096
# Columns in a panel of the blocked QR. Wider panels do more arithmetic in fewer BLAS calls.
NARROW_PANEL_WIDTH = 8
WIDE_PANEL_WIDTH = 64


def compute_householder_qr(matrix: np.ndarray) -> np.ndarray:
    """Return LAPACK's packed QR, with R in its upper triangle. `matrix` may be overwritten."""
    if not matrix.size:
        return matrix
    if matrix.size < MIN_BLOCKED_QR_SIZE:
        packed, _, _, status = lapack.dgeqrf(matrix, overwrite_a=True)
    else:
        order = min(matrix.shape)
        panel_width = NARROW_PANEL_WIDTH if order < WIDE_PANEL_WIDTH else WIDE_PANEL_WIDTH
        with limit_scipy_threads():
            packed, _, status = lapack.dgeqrt(min(order, panel_width), matrix, overwrite_a=True)
    check_lapack_status(status, "The QR factorization")
    return packed


def compute_qr_factor(matrix: np.ndarray) -> np.ndarray:
    """Return R, with min(matrix.shape) rows. A `matrix` in Fortran order is overwritten."""
    row_count = min(matrix.shape)
    packed = compute_householder_qr(matrix)
    return packed[:row_count] * _get_upper_mask(row_count, matrix.shape[1])


def compute_stacked_qr_factor(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Return the R of one or more `blocks` of rows, with one block in memory at a time."""
    iterator = iter(blocks)
    factor = compute_qr_factor(np.array(next(iterator), order="F"))
    for block in iterator:
        stacked = np.empty((len(factor) + len(block), block.shape[1]), order="F")
        factor = compute_qr_factor(np.concatenate([factor, block], out=stacked))
    return factor


def factor_gram(gram: np.ndarray, max_condition: float = MAX_GRAM_CONDITION) -> np.ndarray | None:
    """Return the upper Cholesky factor of `gram`, or None if the rows need a QR instead.

    The condition number is estimated by the 1-norm of the inverse, with the diagonal scaled to 1.
    """
    if not gram.size:
        return gram
    diagonal = gram.diagonal()
    if not MIN_SUM_OF_SQUARES < diagonal.min() <= diagonal.max() < MAX_SUM_OF_SQUARES:
        return None
    norms = np.sqrt(diagonal)
    correlations = gram / norms
    correlations /= norms[:, None]
    with limit_scipy_threads():
        # The transpose is the same matrix in Fortran order, which LAPACK factors in place.
        factor, status = lapack.dpotrf(correlations.T, overwrite_a=True)
        if status:
            return None
        reciprocal_condition, status = lapack.dpocon(factor, 1.0)
    if status or not reciprocal_condition * max_condition > 1:
        return None
    factor *= norms
    return factor


def compress_rows(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `x` (n, p) and `y` (n, K) in at most p + K rows, with the same inner products.

    The results are the columns of one upper triangular factor. The inputs are not modified.
    """
    n, p = x.shape
    gram = np.empty((p + y.shape[1],) * 2)
    with np.errstate(over="ignore", invalid="ignore"):
        gram[:p, :p] = x.T @ x
        gram[p:, :p] = y.T @ x
        gram[p:, p:] = y.T @ y
    gram[:p, p:] = gram[p:, :p].T
    factor = factor_gram(gram)
    if factor is None:
        joined = np.empty((n, len(gram)), order="F")
        factor = compute_qr_factor(np.concatenate([x, y], axis=1, out=joined))
    return factor[:, :p], factor[:, p:]


@lru_cache(maxsize=8)
def _get_upper_mask(row_count: int, column_count: int) -> np.ndarray:
    return ~np.tri(row_count, column_count, -1, dtype=bool)
