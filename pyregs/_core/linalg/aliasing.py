"""Detection of linearly dependent columns, from left to right."""

import numpy as np

# A column is dependent if the others reproduce it to this share of the terms' summed norms.
ALIAS_TOLERANCE = 1e-12
# Two passes of Gram-Schmidt keep a basis orthogonal to rounding.
ORTHOGONALIZATION_PASSES = 2


def find_independent_columns(
    matrix: np.ndarray, candidates: np.ndarray, uncentered_norms: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Select each of `candidates` whose residual on those selected so far exceeds rounding error.

    The columns of `matrix` are centered and have norm 1. Their rounding error is relative to
    `uncentered_norms`, and `offsets` holds the signed norms of their means.
    """
    max_rank = min(len(matrix), len(candidates))
    basis = np.zeros((max_rank, len(matrix)))
    inverse = np.zeros((max_rank, max_rank))
    selected: list[int] = []
    for column in candidates:
        rank = len(selected)
        if rank == max_rank:
            break
        residual = matrix[:, column]
        coordinates = np.zeros(rank)
        for _ in range(ORTHOGONALIZATION_PASSES):
            projection = basis[:rank] @ residual
            residual = residual - projection @ basis[:rank]
            coordinates += projection
        residual_norm = np.linalg.norm(residual)
        # The residual is this linear combination of the `involved` columns and the intercept.
        combination = np.append(-inverse[:rank, :rank] @ coordinates, 1)
        involved = [*selected, column]
        column_terms = uncentered_norms[involved] @ np.abs(combination)
        intercept_term = abs(offsets[involved] @ combination)
        if residual_norm > ALIAS_TOLERANCE * (column_terms + intercept_term):
            basis[rank] = residual / residual_norm
            inverse[: rank + 1, rank] = combination / residual_norm
            selected.append(column)
    return np.array(selected, dtype=np.intp)
