"""Forward selection, backward elimination and sequential replacement.

Each search yields the models that it visits, with their RSS, and scores all neighbors of a model
from one updated QR factorization (Miller 2002, "Subset Selection in Regression", chapter 3). The
columns before `sizes.start - 1` are forced into every model.
"""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from pyregs._core.best_subset.ranking import TIE_TOLERANCE, compute_improvement_threshold
from pyregs._core.linalg.incremental_qr import IncrementalQR
from pyregs._core.linalg.unit_problem import RESIDUAL_ROUNDING, UnitProblem

type ScoredModels = Iterator[tuple[list[int], float]]

# A sum of squares that subtraction has cut to this share is recomputed: a smaller value would
# recompute less often, and lose more digits.
MIN_DOWNDATE_SHARE = 1e-4


def search_forward(problem: UnitProblem, sizes: range, nbest: int) -> ScoredModels:
    """Repeatedly add the column that lowers the RSS most."""
    qr = IncrementalQR(problem, range(sizes.start - 1))
    squared_norms, products = _compute_residual_products(qr, qr.q.T @ problem.columns)
    for _ in sizes:
        best = _find_smallest(_score_additions(qr, squared_norms, products), nbest)
        if not best:
            return
        for column, rss in best:
            yield [*qr.members, column], rss
        added_column, _ = best[0]
        qr.add_column(added_column, min_norm=None)
        coordinates = qr.q[:, -1] @ problem.columns
        products -= qr.coordinates[-1] * coordinates
        squared_norms -= coordinates * coordinates
        squared_norms[added_column] = np.inf


def search_backward(
    problem: UnitProblem, sizes: range, nbest: int, full_model: list[int]
) -> ScoredModels:
    """Starting from `full_model`, repeatedly remove the column that raises the RSS least."""
    qr = IncrementalQR(problem, full_model)
    forced_count = sizes.start - 1
    if len(full_model) in sizes:
        yield full_model, qr.rss
    # The diagonal of the inverse Gram matrix: downdated, and as it was last computed in full.
    variances = np.zeros(len(full_model))
    computed_variances = variances
    for size in range(len(full_model) - 1, forced_count, -1):
        if (variances <= MIN_DOWNDATE_SHARE * computed_variances).any():
            variances = (qr.invert_factor() ** 2).sum(axis=1)
            computed_variances = variances
        removal_rss = qr.rss + qr.compute_slopes() ** 2 / variances
        # In reverse order, so that the later of two tied columns is removed.
        smallest = _find_smallest(removal_rss[forced_count:][::-1], nbest)
        best = [(size - reverse_index, rss) for reverse_index, rss in smallest]
        if size in sizes:
            for index, rss in best:
                yield qr.members[:index] + qr.members[index + 1 :], rss

        removed_index, _ = best[0]
        unit_vector = np.zeros(size + 1)
        unit_vector[removed_index] = 1
        covariances = qr.solve_triangular(qr.solve_triangular(unit_vector, transpose=True))
        is_retained = unit_vector == 0
        variances = (variances - covariances**2 / covariances[removed_index])[is_retained]
        computed_variances = computed_variances[is_retained]
        qr.remove_column(qr.members[removed_index])


def search_by_replacement(problem: UnitProblem, sizes: range, nbest: int) -> ScoredModels:
    """At each size, swap columns until no swap lowers the RSS.

    The starting model is the better of forward selection's, and the previous one plus a column.
    """
    forced_count = sizes.start - 1
    qr = IncrementalQR(problem, range(forced_count))
    addition_rss = _score_additions(qr, *_compute_residual_products(qr, qr.q.T @ problem.columns))
    for forward_model, forward_rss in search_forward(problem, sizes, 1):
        for column, _ in _find_smallest(addition_rss, 1):
            qr.add_column(column, min_norm=None)
        is_too_small = len(qr.members) < len(forward_model)
        if is_too_small or forward_rss < compute_improvement_threshold(qr.rss):
            qr.set_members(forward_model)

        threshold = np.inf
        while True:
            model = qr.members.copy()
            rss = qr.rss
            yield model, rss
            addition_rss, swap_rss = _score_swaps(qr, forced_count)
            if rss >= threshold:
                # The improvement estimated for the last swap was rounding error.
                break
            threshold = compute_improvement_threshold(rss)
            neighbors = []
            for flat_index, neighbor_rss in _find_smallest(swap_rss.ravel(), nbest):
                row, column = divmod(flat_index, swap_rss.shape[1])
                index = forced_count + row
                neighbors.append(([*model[:index], *model[index + 1 :], column], neighbor_rss))
            if not neighbors or neighbors[0][1] >= threshold:
                yield from neighbors
                break
            yield from neighbors[1:]
            qr.set_members(neighbors[0][0])


def _find_smallest(rss: np.ndarray, count: int) -> list[tuple[int, float]]:
    """Return up to `count` pairs (index, finite value), starting with the first tied minimum."""
    minimum = float(rss.min())
    if minimum == np.inf:
        return []
    max_tied_norm = max(minimum, 0) ** 0.5 * (1 + TIE_TOLERANCE) + RESIDUAL_ROUNDING
    first_index = int((rss <= max_tied_norm**2).argmax())
    smallest = [(first_index, minimum)]
    if count > 1:
        indices = np.argpartition(rss, min(count, len(rss)) - 1)[:count].tolist()
        others = [(index, rss[index]) for index in indices if index != first_index]
        smallest += sorted(others, key=itemgetter(1))
    return [(index, value) for index, value in smallest[:count] if value < np.inf]


def _compute_residual_products(
    qr: IncrementalQR, coordinates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's squared norm outside the model, and its product with the residual.

    `coordinates` is Q'X. A squared norm of infinity marks a column that cannot enter.
    """
    full_squares = qr.problem.is_varying.astype(float)
    squared_norms = full_squares - np.einsum("ij,ij->j", coordinates, coordinates)
    squared_norms[qr.members] = np.inf
    return squared_norms, qr.residual @ qr.problem.columns


def _score_additions(
    qr: IncrementalQR, squared_norms: np.ndarray, products: np.ndarray
) -> np.ndarray:
    """Compute the RSS after adding each column.

    Entries of `squared_norms` and `products` that lost digits to cancellation are recomputed in
    place.
    """
    current_rss = qr.rss
    rss = current_rss - products**2 / np.maximum(squared_norms, MIN_DOWNDATE_SHARE)
    is_inaccurate = (squared_norms < MIN_DOWNDATE_SHARE) | (rss < MIN_DOWNDATE_SHARE * current_rss)
    (inaccurate,) = is_inaccurate.nonzero()
    if len(inaccurate):
        columns = qr.compute_column_residuals(inaccurate)
        column_squares = np.einsum("ij,ij->j", columns, columns)
        squared_norms[inaccurate] = np.where(column_squares > 0, column_squares, np.inf)
        products[inaccurate] = qr.residual @ columns
        slopes = products[inaccurate] / squared_norms[inaccurate]
        residuals = qr.residual[:, None] - columns * slopes
        rss[inaccurate] = np.einsum("ij,ij->j", residuals, residuals)
    rss[squared_norms == np.inf] = np.inf
    return rss


def _score_swaps(qr: IncrementalQR, forced_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Compute the RSS after adding each column, and after swapping it for each unforced member."""
    coordinates = qr.q.T @ qr.problem.columns
    squared_norms, products = _compute_residual_products(qr, coordinates)
    addition_rss = _score_additions(qr, squared_norms, products)
    is_excluded = squared_norms == np.inf
    squared_norms[is_excluded] = 1
    # The unit direction that leaves the model's span when each member is removed.
    directions = qr.invert_factor()[forced_count:]
    directions /= np.sqrt(np.einsum("ij,ij->i", directions, directions))[:, None]
    overlaps = directions @ coordinates
    lost_effects = (directions @ qr.coordinates)[:, None]
    gains = products * (products + 2 * lost_effects * overlaps) - squared_norms * lost_effects**2
    gains /= squared_norms + overlaps**2
    gains[:, is_excluded] = -np.inf
    return addition_rss, qr.rss - gains
