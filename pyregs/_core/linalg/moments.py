"""Means and covariances of [x y], the sufficient statistics of a Gaussian fit.

The cross-products are taken about an approximate mean, so that one pass loses few digits to
cancellation. Moments of disjoint rows are pooled by adding the between-part covariance (Chan, Golub
and LeVeque 1983, "Algorithms for computing the sample variance: analysis and recommendations").
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from pyregs._core.linalg.arrays import make_chunks
from pyregs._core.linalg.reduction import MAX_SUM_OF_SQUARES, MIN_SUM_OF_SQUARES
from pyregs._typing import DenseOrSparse

# Rows sampled for the approximate mean. More rows make a second pass less likely.
SHIFT_SAMPLE_SIZE = 64
# An x this small is shifted by its first row, since a sample costs more than a second pass.
MAX_ROW_SHIFT_SIZE = 20_000
# x needs no shifted copy if each squared mean is below this share of its mean square.
MAX_UNSHIFTED_MEAN_SHARE = 0.95
# A second pass is made if (mean - shift)^2 exceeds the variance by this factor: two digits lost.
MAX_CANCELLATION = 100
# The squares of a column whose largest entry is below this may underflow.
MIN_COLUMN_MAGNITUDE = 1e-80
# Rows in a chunk for each column. Fewer would spend the time on accumulating the p-by-p products.
MIN_CHUNK_ROWS_PER_COLUMN = 8
# Products of sparse entries that are formed at a time. They should stay in the cache.
SPARSE_CHUNK_SIZE = 2**17
# With this many columns, assembling a sparse x'x costs more than summing into a dense one.
MIN_SCATTERED_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class Moments:
    """The weighted moments of the p columns of x, followed by the K columns of y."""

    weight: float
    """The sum of the weights, or the number of rows."""
    shift: np.ndarray
    """An approximate mean, kept apart from `remainder` so that a huge offset costs no digits."""
    remainder: np.ndarray
    """The mean minus `shift`."""
    covariance: np.ndarray
    """(p + K, p + K): the centered cross-products divided by `weight`."""

    @property
    def mean(self) -> np.ndarray:
        return self.shift + self.remainder


def compute_moments(
    x: DenseOrSparse,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> Moments | None:
    """Compute the moments of `x` (dense or CSC) and `y`, (n,) or (n, K), on the indices `rows`.

    Return None if no row has a positive weight, or if overflow, underflow or cancellation would
    make the moments inaccurate. The caller must then work on the rows.
    """
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
    if rows is not None:
        y = y[rows]
        weights = None if weights is None else weights[rows]
    if not len(y):
        return None
    y = y.reshape(len(y), -1)

    with np.errstate(over="ignore", invalid="ignore"):
        moments = _compute_shifted_moments(_estimate_shift(x, y, rows), x, y, weights, rows)
        if (moments.remainder**2 > MAX_CANCELLATION * moments.covariance.diagonal()).any():
            if sparse.issparse(x):
                return None
            moments = _compute_shifted_moments(moments.mean, x, y, weights, rows)

    variances = moments.covariance.diagonal()
    if not variances.max() < MAX_SUM_OF_SQUARES:
        return None
    p = x.shape[1]
    row_selector = slice(None) if rows is None else rows
    for index in (variances < MIN_SUM_OF_SQUARES).nonzero()[0]:
        column = x[row_selector, index] if index < p else y[:, index - p]
        if 0 < abs(column).max() < MIN_COLUMN_MAGNITUDE:
            return None
    return moments


def pool_moments(parts: Sequence[Moments]) -> Moments:
    """Combine the moments of disjoint rows. Subtracting one part from the whole would cancel."""
    weight = sum(part.weight for part in parts)
    shares = np.array([part.weight / weight for part in parts])
    shift = parts[shares.argmax()].mean
    shifted_means = np.array([part.shift - shift + part.remainder for part in parts])
    remainder = shares @ shifted_means
    deviations = (shifted_means - remainder) * np.sqrt(shares)[:, None]
    covariance = deviations.T @ deviations
    for share, part in zip(shares, parts):
        covariance += share * part.covariance
    return Moments(weight, shift, remainder, covariance)


def _estimate_shift(x: DenseOrSparse, y: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """Estimate the means from a sample; 0 for an `x` that is sparse or already nearly centered."""
    if isinstance(x, np.ndarray) and x.size <= MAX_ROW_SHIFT_SIZE:
        return np.concatenate([x[0 if rows is None else rows[0]], y[0]])
    sampled = slice(None, None, len(y) // SHIFT_SAMPLE_SIZE + 1)
    x_shift = np.zeros(x.shape[1])
    if isinstance(x, np.ndarray):
        sample = x[sampled if rows is None else rows[sampled]]
        means = sample.sum(axis=0) / len(sample)
        mean_squares = np.vecdot(sample, sample, axis=0) / len(sample)
        if not (means**2 <= MAX_UNSHIFTED_MEAN_SHARE * mean_squares).all():
            x_shift = means
    y_sample = y[sampled]
    return np.concatenate([x_shift, y_sample.sum(axis=0) / len(y_sample)])


def _compute_shifted_moments(
    shift: np.ndarray,
    x: DenseOrSparse,
    y: np.ndarray,
    weights: np.ndarray | None,
    rows: np.ndarray | None,
) -> Moments:
    """Accumulate the products about `shift`. `y` and `weights` are already restricted to `rows`."""
    n = len(y)
    p = x.shape[1]
    root_weights = np.ones(n) if weights is None else np.sqrt(weights / weights.max())
    # One product with these rows gives both y'x and the column sums of x.
    y_and_ones = np.empty((y.shape[1] + 1, n))
    y_and_ones[:-1] = (y - shift[p:]).T * root_weights
    y_and_ones[-1] = root_weights

    products = np.zeros((len(shift), len(shift)))
    border = np.zeros((len(y_and_ones), len(shift)))
    is_shifted = shift[:p].any()
    if sparse.issparse(x):
        chunks = [slice(None)]
    else:
        chunks = make_chunks(n, p, MIN_CHUNK_ROWS_PER_COLUMN * p or 1)
    for chunk in chunks:
        block = x[chunk if rows is None else rows[chunk]]
        if is_shifted:
            block = block - shift[:p]
        if weights is not None:
            block = block * root_weights[chunk, None]
        if sparse.issparse(block):
            _write_sparse_gram(sparse.csc_array(block), products[:p])
        else:
            products[:p, :p] += block.T @ block
        border[:, :p] += y_and_ones[:, chunk] @ block
    border[:, p:] = y_and_ones @ y_and_ones[:-1].T
    products[p:] = border[:-1]
    products[:, p:] = border[:-1].T

    scaled_weight = root_weights @ root_weights
    remainder = border[-1] / scaled_weight
    products /= scaled_weight
    for chunk in make_chunks(*products.shape):
        products[chunk] -= np.multiply.outer(remainder[chunk], remainder)
    weight = n if weights is None else float(weights.sum())
    return Moments(weight, shift, remainder, products)


def _write_sparse_gram(x: sparse.csc_array, out: np.ndarray) -> None:
    """Write x'x to the leading columns of the C-ordered `out`, which is zero.

    Row j of x'x is the sum, over the entries (i, j), of the entry times row i of x.
    """
    p = x.shape[1]
    if p < MIN_SCATTERED_COLUMNS:
        out[:, :p] = (x.T @ x).toarray()
        return
    by_row = x.tocsr()
    row_lengths = np.diff(by_row.indptr).take(x.indices)
    product_counts = np.append(0, row_lengths.cumsum())[x.indptr]
    limits = np.arange(0, product_counts[-1], SPARSE_CHUNK_SIZE)
    is_indicator = (x.data == 1).all()
    for first, stop in pairwise([*np.unique(product_counts.searchsorted(limits)), p]):
        entries = slice(x.indptr[first], x.indptr[stop])
        rows = by_row[x.indices[entries]]
        if not is_indicator:
            rows.data *= x.data[entries].repeat(row_lengths[entries])
        pointers = rows.indptr[x.indptr[first : stop + 1] - entries.start]
        part = out[first:stop]
        # The conversion sums the duplicate entries of each row.
        sparse.csr_array((rows.data, rows.indices, pointers), part.shape).toarray(out=part)
