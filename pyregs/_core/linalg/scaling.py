"""Centering and column norms that stay accurate under huge offsets and extreme units."""

import numpy as np

# A column whose standard deviation is below this share of its mean is constant up to rounding.
CONSTANT_TOLERANCE = 1e-14
# Outside this range of norms, the squares of the entries may underflow or overflow.
MIN_DIRECT_NORM = 1e-140
MAX_DIRECT_NORM = 1e140


def compute_column_norms(x: np.ndarray) -> np.ndarray:
    """Compute the Euclidean norm of each column, even where its squares overflow or underflow."""
    norms = np.sqrt(np.einsum("ij,ij->j", x, x))
    if not x.size or MIN_DIRECT_NORM < norms.min() <= norms.max() < MAX_DIRECT_NORM:
        return norms
    is_extreme = ~((norms > MIN_DIRECT_NORM) & (norms < MAX_DIRECT_NORM))
    magnitudes = np.abs(x[:, is_extreme]).max(axis=0)
    rescaled = x[:, is_extreme] / np.where(magnitudes, magnitudes, 1)
    norms[is_extreme] = magnitudes * np.linalg.norm(rescaled, axis=0)
    return norms


def center_columns(
    x: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return a centered copy of a vector or of a matrix's columns, and the weighted means."""
    shares = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    means = shares @ x
    centered = x - means
    # Under a huge offset, the rounding error of `means` is large relative to the deviations.
    remainder = shares @ centered
    centered -= remainder
    return centered, means + remainder


def whiten_columns(
    x: np.ndarray, weights: np.ndarray | None, intercept: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reduce weighted least squares with an intercept to ordinary least squares without one.

    Return a copy of `x`, centered if `intercept`, with each row multiplied by the square root of
    its weight; the subtracted means; and the norms of the new columns. A column that is constant
    up to rounding is returned as zeros, with norm 0.
    """
    if intercept:
        z, means = center_columns(x, weights)
    else:
        z = x.copy(order="K")
        means = np.zeros(x.shape[1])
    if weights is not None:
        z *= np.sqrt(weights)[:, None]
    norms = compute_column_norms(z)
    total_weight = len(x) if weights is None else weights.sum()
    is_constant = norms <= CONSTANT_TOLERANCE * np.sqrt(total_weight) * np.abs(means)
    if is_constant.any():
        z[:, is_constant] = 0
        norms[is_constant] = 0
    return z, means, norms


def standardize_columns(
    x: np.ndarray, weights: np.ndarray | None, intercept: bool, standardize: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Apply `whiten_columns`, and divide by the standard deviations if `standardize`.

    Return the new columns, the means and the divisors.
    """
    z, means, norms = whiten_columns(x, weights, intercept)
    if not standardize:
        return z, means, np.ones(len(norms))
    total_weight = len(x) if weights is None else weights.sum()
    scales = np.where(norms, norms / np.sqrt(total_weight), 1)
    z /= scales
    return z, means, scales
