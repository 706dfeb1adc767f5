"""Indexing and products of large arrays, in forms that suit the CPU cache and the BLAS."""

import numpy as np

CHUNK_SIZE = 2**17  # Number of elements in a temporary array that stays in the L2 cache.
SIMD_WIDTH = 4  # float32 elements in the narrowest vector register.
MIN_TRANSPOSED_SIZE = 50_000  # Below this size, two transpositions cost more than they save.

# glibc retains freed memory up to twice the largest block that it has freed. Freeing these 16 MB,
# which are never touched, saves a quarter of a mid-sized cross-validation's time in page faults.
np.empty(2**21)


def make_chunks(count: int, width: int, min_length: int = 1) -> list[slice]:
    """Split `count` rows of `width` elements into slices of about CHUNK_SIZE elements."""
    length = max(CHUNK_SIZE // max(width, 1), min_length)
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def round_up_vector_count(count: int) -> int:
    """A product with several vectors is fastest if their count is a multiple of SIMD_WIDTH."""
    return count + -count % SIMD_WIDTH if count > 1 else count


def take_columns(x: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return a copy of x[:, indices] in the memory order of `x`."""
    if x.flags.c_contiguous:
        return x.take(indices, axis=1, mode="clip")
    return x.T[indices].T


def take_submatrix(matrix: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return a copy of matrix[np.ix_(indices, indices)], several times faster than np.ix_."""
    if len(indices) * len(matrix) <= CHUNK_SIZE:
        return matrix.take(indices, axis=0).take(indices, axis=1)
    submatrix = np.empty((len(indices), len(indices)))
    for rows in make_chunks(len(indices), 4 * len(matrix)):
        matrix[indices[rows]].take(indices, axis=1, out=submatrix[rows], mode="clip")
    return submatrix


def locate_sorted(sorted_values: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's index in `sorted_values`, and the indices of the absent queries.

    The index returned for an absent query is in range, but arbitrary.
    """
    indices = np.searchsorted(sorted_values, queries).clip(max=len(sorted_values) - 1)
    return indices, (sorted_values[indices] != queries).nonzero()[0]


def multiply_thin(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Compute rows @ matrix for a small number of `rows`, in the precision of `matrix`."""
    rows = rows.astype(matrix.dtype, copy=False)
    if len(rows) == 1 or matrix.size < MIN_TRANSPOSED_SIZE:
        return rows @ matrix
    if matrix.dtype == np.float32 and matrix.strides[0] < matrix.strides[1]:
        # sgemm packs a transposed right operand slowly, so compute the transposed product.
        return np.ascontiguousarray((matrix.T @ np.ascontiguousarray(rows.T)).T)
    return rows @ matrix
