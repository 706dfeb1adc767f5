"""Lower bounds on the cost of dropping any q of a node's free columns.

Let t hold the columns' slopes divided by their unscaled standard errors, and let C be the slopes'
correlation matrix. Dropping the set D raises the RSS by t_D' inv(C_DD) t_D. Take L at least the
largest eigenvalue of C, so that W = I - C / L is positive semidefinite. By duality, for every
vector w that increase is at least

    (sum over D of (t + Ww)_i^2 - w'Ww) / L,

and the D that minimizes this consists of the q smallest terms. A few steps improve w. Every step
gives a valid bound, so nothing depends on their convergence.
"""

import numpy as np

from pyregs._core.best_subset.nodes import BACKWARD, NodeBatch

# The step sizes for w below the root, where it has a warm start. More steps prune few more nodes.
WARM_STEP_SIZES = (0.3, 0.24, 0.19)
# The eigenvalue bound is the norm of (C - shift I) to the power 2^squarings. More squarings tighten
# it, as does a shift that centers the spectrum.
SPECTRUM_SHIFT = 0.6
SQUARING_COUNT = 3
# Covers the rounding error of that power in float32.
EIGENVALUE_MARGIN = 1.001


def find_open_targets(
    batch: NodeBatch,
    standard_errors: np.ndarray,
    t_values: np.ndarray,
    rss_gaps: np.ndarray,
    branch_indices: np.ndarray,
    is_root: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the targets whose cost may be below their entry of `rss_gaps`.

    The first mask is for the branching column dropped, and the second for it fixed. Each target's w
    is stored in `batch.targets.dual_vectors`, as the warm start of its children.
    """
    nodes, targets = batch
    m = t_values.shape[1]
    directions = nodes.views[:, BACKWARD, 1:] / standard_errors[:, :, None]
    correlations = directions @ directions.transpose(0, 2, 1).copy()
    eigenvalue_bounds = _bound_largest_eigenvalues(correlations)
    dual_matrices = np.eye(m) - correlations / eigenvalue_bounds[:, None, None]

    node_indices = targets.node_indices
    drop_counts = m - targets.addition_counts
    dual_scales = (eigenvalue_bounds[:, None] * standard_errors)[node_indices]
    w = targets.dual_vectors * dual_scales
    t = t_values[node_indices]
    branch = branch_indices[node_indices]
    scaled_gaps = eigenvalue_bounds[node_indices] * rss_gaps
    is_open_if_dropped = np.ones(len(w), bool)
    is_open_if_fixed = np.ones(len(w), bool)
    open_targets = np.arange(len(w))
    # The root has no warm start, so it takes the step sizes of the Frank-Wolfe method.
    step_sizes = [2 / (step + 2) for step in range(m // 2)] if is_root else WARM_STEP_SIZES
    for step_size in step_sizes:
        shifts = _multiply_by_node(w, dual_matrices, node_indices)
        shifted_t = t + shifts
        terms = shifted_t * shifted_t
        sorted_terms = np.sort(terms, axis=1)
        rows = np.arange(len(open_targets))
        largest_dropped = sorted_terms[rows, drop_counts - 1]
        smallest_retained = sorted_terms[rows, drop_counts]
        branch_terms = terms[rows, branch]
        is_dropped = np.arange(m) < drop_counts[:, None]
        dropped_sums = np.einsum("ij,ij->i", sorted_terms, is_dropped)
        slack = scaled_gaps - dropped_sums + np.einsum("ij,ij->i", w, shifts)
        # Forcing the branching column into or out of D exchanges it for the marginal term.
        is_open_if_dropped[open_targets] &= np.maximum(branch_terms - largest_dropped, 0) < slack
        is_open_if_fixed[open_targets] &= np.maximum(smallest_retained - branch_terms, 0) < slack
        w += step_size * (np.where(terms <= largest_dropped[:, None], shifted_t, 0) - w)

        is_open = is_open_if_dropped[open_targets] | is_open_if_fixed[open_targets]
        if not is_open.all():
            open_targets = open_targets[is_open]
            node_indices = node_indices[is_open]
            drop_counts = drop_counts[is_open]
            w = w[is_open]
            t = t[is_open]
            branch = branch[is_open]
            scaled_gaps = scaled_gaps[is_open]
            if not len(open_targets):
                break
    targets.dual_vectors[open_targets] = w / dual_scales[open_targets]
    return is_open_if_dropped, is_open_if_fixed


def _bound_largest_eigenvalues(correlations: np.ndarray) -> np.ndarray:
    """Compute a cheap upper bound on the largest eigenvalue of each matrix."""
    row_sum_bounds = np.einsum("nij->ni", np.abs(correlations)).max(axis=1)
    shifted = correlations - SPECTRUM_SHIFT * np.eye(correlations.shape[1])
    # Dividing by the row-sum bound keeps the power within the range of float32.
    power = (shifted / row_sum_bounds[:, None, None]).astype(np.float32)
    for _ in range(SQUARING_COUNT):
        power = power @ power
    squared_norms = np.einsum("nij,nij->n", power, power)
    spectral_radii = row_sum_bounds * squared_norms ** (1 / 2 ** (SQUARING_COUNT + 1))
    # The row sum is exact for orthogonal columns, where only an exact bound can prune ties.
    return np.minimum(EIGENVALUE_MARGIN * (SPECTRUM_SHIFT + spectral_radii), row_sum_bounds)


def _multiply_by_node(
    vectors: np.ndarray, matrices: np.ndarray, node_indices: np.ndarray
) -> np.ndarray:
    """Multiply each vector by the matrix of its node, without copying the matrices."""
    indices_in_node = np.arange(len(node_indices)) - node_indices.searchsorted(node_indices)
    padded = np.zeros((len(matrices), indices_in_node.max() + 1, vectors.shape[1]))
    padded[node_indices, indices_in_node] = vectors
    return (padded @ matrices)[node_indices, indices_in_node]
