"""Robust locally weighted regression (LOWESS).

At an anchor x0, a line is fitted by weighted least squares to the `fraction * n` nearest points.
A point at distance d has the tricube weight (1 - (d / h)^3)^3, where h is the largest distance
among them. Each robustness iteration multiplies these weights by the bisquare weight
(1 - (r / 6m)^2)^2 of the point's residual r, where m is the median of |r|, and fits again. The
anchors are data points at most `delta` apart, and the fit is linear between them.

The tricube weights do not change between iterations. They are stored as dense blocks of
consecutive anchors, so the weighted moments of a block are one matrix product.

References
----------
Cleveland, W. S. (1979). Robust locally weighted regression and smoothing scatterplots. JASA 74.
Cleveland, W. S. (1981). LOWESS: a program for smoothing scatterplots by robust locally weighted
regression. The American Statistician 35.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

DEFAULT_FRACTION = 2 / 3
_DEFAULT_RELATIVE_DELTA = 0.01  # As a fraction of the range of x.

_COUNT_TOLERANCE = 1e-7  # Keeps rounding error in fraction * n from removing a neighbor.

# These four thresholds determine R's numbers.
_FULL_WEIGHT_RATIO = 0.001  # A scaled distance or residual up to this has weight 1.
_ZERO_WEIGHT_RATIO = 0.999  # A scaled distance or residual above this has weight 0.
_MIN_RELATIVE_SD = 0.001  # Below this weighted sd of x over its range, the local fit is a mean.
_MIN_RELATIVE_SCALE = 1e-7  # Iteration stops if 6m is below this fraction of the mean |r|.

# If 6m is below this fraction of the range of y, it is rounding error and must not set weights.
_EXACT_FIT_TOLERANCE = 1e-10

_BLOCK_ELEMENTS = 2**15  # A block stays in the CPU cache; smaller blocks cost more calls.
_MAX_STORED_ELEMENTS = 2**24  # Above this, weights are recomputed in each iteration to save memory.


class _WeightBlock(NamedTuple):
    """The tricube weights of consecutive anchors (rows), over the points in their windows."""

    anchors: slice
    points: slice
    weights: np.ndarray


def compute_lowess(
    x: np.ndarray,
    y: np.ndarray,
    fraction: float = DEFAULT_FRACTION,
    iterations: int = 3,
    delta: float | None = None,
) -> np.ndarray:
    """Return the fitted values at `x`, which must be finite and sorted in ascending order."""
    n = len(x)
    if n < 2:
        return y.copy()
    x_range = x[-1] - x[0]
    anchor_indices = _select_anchors(
        x, _DEFAULT_RELATIVE_DELTA * x_range if delta is None else delta
    )
    anchors = x[anchor_indices]
    neighbor_count = max(2, min(n, int(fraction * n + _COUNT_TOLERANCE)))
    is_stored = len(anchors) * neighbor_count <= _MAX_STORED_ELEMENTS
    stored_blocks = list(_generate_weight_blocks(x, anchors, neighbor_count)) if is_stored else []

    exact_fit_limit = _EXACT_FIT_TOLERANCE * np.ptp(y)
    robustness = np.ones(n)
    for iteration in range(iterations + 1):
        blocks = stored_blocks or _generate_weight_blocks(x, anchors, neighbor_count)
        anchor_fits = _fit_local_lines(x, y, robustness, anchor_indices, blocks)
        fitted = np.interp(x, anchors, anchor_fits)
        if iteration == iterations:
            break
        residuals = np.abs(y - fitted)
        ordered = np.sort(residuals)
        scale = 3 * (ordered[n // 2] + ordered[(n - 1) // 2])
        if scale <= max(exact_fit_limit, _MIN_RELATIVE_SCALE * residuals.sum() / n):
            break
        ratios = residuals / scale
        robustness = (1 - ratios**2) ** 2
        robustness[ratios <= _FULL_WEIGHT_RATIO] = 1
        robustness[ratios > _ZERO_WEIGHT_RATIO] = 0
    return fitted


def _select_anchors(x: np.ndarray, delta: float) -> np.ndarray:
    """Return the anchors' indices: each is the last point within `delta` of the previous one."""
    values = memoryview(x)  # Its items are Python floats, which a scalar loop reads faster.
    indices = [0]
    while (anchor := values[indices[-1]]) < values[-1]:
        index = bisect_right(values, anchor + delta, indices[-1])
        indices.append(index - 1 if values[index - 1] > anchor else index)
    return np.array(indices)


def _generate_weight_blocks(
    x: np.ndarray, anchors: np.ndarray, neighbor_count: int
) -> Iterator[_WeightBlock]:
    # A window moves right until the point that it would gain is no nearer than the one it loses.
    midpoints = (x[:-neighbor_count] + x[neighbor_count:]) / 2
    starts = midpoints.searchsorted(anchors)
    ends = starts + neighbor_count
    radii = np.maximum(anchors - x[starts], x[ends - 1] - anchors)
    # A window of radius 0 contains all ties of its anchor.
    ends = np.maximum(ends, x.searchsorted(anchors, "right"))
    block_size = max(1, _BLOCK_ELEMENTS // len(x))
    for first in range(0, len(anchors), block_size):
        rows = slice(first, first + block_size)
        points = slice(starts[rows][0], ends[rows][-1])
        yield _WeightBlock(rows, points, _compute_tricube(x[points], anchors[rows], radii[rows]))


def _compute_tricube(x: np.ndarray, anchors: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return the weight of each of `x` (columns) for each anchor (rows), with two buffers."""
    ratios = x - anchors[:, None]
    np.abs(ratios, out=ratios)
    with np.errstate(over="ignore"):
        ratios *= 1 / np.maximum(radii[:, None], np.finfo(float).tiny)
    np.putmask(ratios, ratios > _ZERO_WEIGHT_RATIO, 1)
    np.putmask(ratios, ratios <= _FULL_WEIGHT_RATIO, 0)
    weights = np.square(ratios)
    weights *= ratios
    complements = np.subtract(1, weights, out=ratios)
    np.square(complements, out=weights)
    weights *= complements
    return weights


def _fit_local_lines(
    x: np.ndarray,
    y: np.ndarray,
    robustness: np.ndarray,
    anchor_indices: np.ndarray,
    blocks: Iterable[_WeightBlock],
) -> np.ndarray:
    """Return the value of each anchor's local line at that anchor."""
    # A slope is used only if the local sd of x is at least _MIN_RELATIVE_SD of the range, so
    # moments about one common center lose at most six digits.
    centered_x = x - x[len(x) // 2]
    weighted_x = robustness * centered_x
    terms = np.array(
        [robustness, weighted_x, weighted_x * centered_x, robustness * y, weighted_x * y]
    )
    sums = np.empty((len(terms), len(anchor_indices)))
    for block in blocks:
        sums[:, block.anchors] = terms[:, block.points] @ block.weights.T

    has_weight = sums[0] > 0
    mean_x, mean_xx, mean_y, mean_xy = sums[1:] / np.where(has_weight, sums[0], 1)
    variance = mean_xx - mean_x**2
    has_slope = variance > (_MIN_RELATIVE_SD * (x[-1] - x[0])) ** 2
    slopes = (mean_xy - mean_x * mean_y) / np.where(has_slope, variance, np.inf)
    fitted = mean_y + slopes * (centered_x[anchor_indices] - mean_x)
    return np.where(has_weight, fitted, y[anchor_indices])
