"""The vertices of loess's k-d tree in one dimension, and cubic blending between them."""

import numpy as np

# The outer vertices lie this share of the range of x beyond its ends.
MARGIN_SHARE = 0.005
# The range counts as at least this share of the largest |x|.
MIN_RELATIVE_RANGE = 1e-10


def find_vertices(sorted_x: np.ndarray, max_cell_size: int) -> np.ndarray:
    """Split each cell of more than `max_cell_size` rows at its median; return the sorted limits."""
    low = sorted_x[0]
    high = sorted_x[-1]
    margin = MARGIN_SHARE * max(high - low, MIN_RELATIVE_RANGE * max(abs(low), abs(high)))
    vertices = [low - margin, high + margin]
    # Each cell is its first row, its last row, and its two limits.
    cells = [(0, len(sorted_x) - 1, low - margin, high + margin)]
    while cells:
        first, last, lower_limit, upper_limit = cells.pop()
        if last - first + 1 <= max_cell_size:
            continue
        split = _find_split_index(sorted_x, first, last)
        cut = sorted_x[split]
        if cut in (lower_limit, upper_limit):
            continue
        vertices.append(cut)
        cells.append((first, split, lower_limit, cut))
        cells.append((split + 1, last, cut, upper_limit))
    return np.sort(vertices)


def _find_split_index(sorted_x: np.ndarray, first: int, last: int) -> int:
    """Find the last row of the lower cell: the row nearest the median that ends a run of ties.

    The search alternates outward, upward first. If it reaches an end of the cell, the median stays.
    """
    median = (first + last) // 2
    run_start = int(sorted_x.searchsorted(sorted_x[median], "left"))
    run_end = int(sorted_x.searchsorted(sorted_x[median], "right")) - 1
    upward_distance = min(run_end, last) - median
    downward_distance = median - max(run_start - 1, first - 1)
    nearest = run_end if upward_distance <= downward_distance else run_start - 1
    return nearest if first <= nearest < last else median


def compute_blending_weights(
    vertices: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Express the cubic Hermite interpolant at `points` in the values and slopes at `vertices`.

    Return the indices of the two vertices around each point, (m, 2), and the weights of their
    value and slope, (m, 2, 2).
    """
    cells = np.searchsorted(vertices[1:-1], points)
    widths = np.diff(vertices)[cells]
    u = (points - vertices[cells]) / widths
    v = 1 - u
    weights = np.empty((len(points), 2, 2))
    weights[:, 0, 0] = v * v * (1 + 2 * u)
    weights[:, 0, 1] = v * v * u * widths
    weights[:, 1, 0] = u * u * (1 + 2 * v)
    weights[:, 1, 1] = -u * u * v * widths
    return cells[:, None] + np.arange(2), weights
