"""The means and norms that standardize the columns of x, measured without a copy of x."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from pyregs._core.elastic_net.matrix import MAX_COPY_SIZE, ImplicitMatrix
from pyregs._core.linalg.arrays import make_chunks
from pyregs._core.linalg.scaling import CONSTANT_TOLERANCE, center_columns, compute_column_norms

# mean(x^2) - mean(x)^2 is accurate to 13 digits if it exceeds this fraction of mean(x^2).
MIN_VARIANCE_FRACTION = 1e-3
MAX_FLOAT64_SQUARE = 1e280  # A mean square above this, or below its inverse, may have lost digits.
MAX_IMPLICIT_MEAN = 30  # A column whose mean exceeds this many sd is stored standardized.


@dataclass(frozen=True, slots=True)
class ColumnScales:
    """Each column becomes (x - center) * inverse_norm, which has weighted mean square 1."""

    center: np.ndarray  # the mean, or 0 without an intercept
    inverse_norm: np.ndarray  # 0 for a column that is left out because it is constant
    sd: np.ndarray  # about the mean, with or without an intercept

    @classmethod
    def from_moments(
        cls,
        mean: np.ndarray,
        sd: np.ndarray,
        intercept: bool,
        is_unpenalized: np.ndarray | None = None,
    ) -> ColumnScales:
        """Without an `intercept`, the first unpenalized constant column is kept in its place."""
        is_retained = sd > CONSTANT_TOLERANCE * np.abs(mean)
        if intercept:
            center = mean
            norm = sd
        else:
            center = np.zeros(len(mean))
            norm = np.hypot(sd, mean)
            if is_unpenalized is not None:
                is_retained[np.flatnonzero(is_unpenalized & ~is_retained & (norm > 0))[:1]] = True
        return cls(center, np.divide(1, norm, out=np.zeros(len(norm)), where=is_retained), sd)


def standardize_matrix(
    x: np.ndarray | csc_array,
    weights: np.ndarray,
    intercept: bool,
    is_unpenalized: np.ndarray | None = None,
) -> tuple[ImplicitMatrix, ColumnScales]:
    """Standardize `x` on its rows of positive weight. The `weights` sum to 1."""
    rows = None if weights.all() else np.flatnonzero(weights)
    if rows is not None and (isinstance(x, csc_array) or x.size <= MAX_COPY_SIZE):
        x = x[rows]
        weights = weights[rows]
        rows = None
    with np.errstate(over="ignore", invalid="ignore"):
        mean = weights @ x
        mean_square = _compute_mean_squares(x, weights)
        variance = mean_square - mean**2
        is_accurate = variance > MIN_VARIANCE_FRACTION * mean_square
        is_accurate &= (mean_square > 1 / MAX_FLOAT64_SQUARE) & (mean_square < MAX_FLOAT64_SQUARE)
        sd = np.sqrt(np.where(is_accurate, variance, 0))
    if isinstance(x, csc_array):
        is_accurate |= np.diff(x.indptr) == 0

    is_patched = np.zeros(x.shape[1] + 1, bool)
    used_rows = slice(None) if rows is None else rows
    used_weights = weights[used_rows]
    patches = [np.empty((len(used_weights), 0))]
    inaccurate = np.flatnonzero(~is_accurate)
    for chunk in make_chunks(len(inaccurate), x.shape[0]):
        indices = inaccurate[chunk]
        raw = x[:, indices].toarray() if isinstance(x, csc_array) else x[:, indices][used_rows]
        centered, mean[indices] = center_columns(raw, used_weights)
        sd[indices] = compute_column_norms(centered * np.sqrt(used_weights)[:, None])
        inverse_norm = ColumnScales.from_moments(mean[indices], sd[indices], intercept).inverse_norm
        needs_patch = (inverse_norm > 0) & (np.abs(mean[indices]) > MAX_IMPLICIT_MEAN * sd[indices])
        is_patched[indices] = needs_patch
        patches.append((centered if intercept else raw)[:, needs_patch] * inverse_norm[needs_patch])

    scales = ColumnScales.from_moments(mean, sd, intercept, is_unpenalized)
    factor = np.where(is_patched, 0, np.append(scales.inverse_norm, 0))
    shift = np.append(scales.center * factor[:-1], -1)
    columns = np.arange(len(factor))
    patch = np.hstack(patches)
    return ImplicitMatrix(x, rows, columns, factor, shift, is_patched, patch), scales


def _compute_mean_squares(x: np.ndarray | csc_array, weights: np.ndarray) -> np.ndarray:
    if isinstance(x, csc_array):
        return weights @ csc_array((x.data**2, x.indices, x.indptr), shape=x.shape)
    if weights.min() == weights.max():
        return np.einsum("ij,ij->j", x, x) * weights[0]
    n, p = x.shape
    if x.flags.c_contiguous:
        return np.asarray(sum(weights[rows] @ x[rows] ** 2 for rows in make_chunks(n, p, 4)))
    return np.concatenate([weights @ x[:, columns] ** 2 for columns in make_chunks(p, n)])
