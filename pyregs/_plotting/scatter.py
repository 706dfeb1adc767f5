"""Plots with one symbol for each row or resample: diagnostics and the bootstrap."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from pyregs._core.lowess import compute_lowess
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, get_style
from pyregs._plotting.colors import BLUE, GRAY, VERMILION
from pyregs._plotting.marks import draw_legend, draw_xy, get_line_properties

_LABEL_HEIGHT = 0.05  # As a fraction of the range of y.
_LABEL_WIDTH = 0.25  # As a fraction of the range of x.
_MIN_CONTOUR_LEVERAGE = 1e-3  # The contours of Cook's distance diverge at leverage 0.
_CONTOUR_POINT_COUNT = 100
_REPLICATES_PER_BIN = 25
_BIN_COUNT_RANGE = (10, 100)
_CONSTANT_TOLERANCE = 1e-12  # Replicates with a smaller relative range differ by rounding error.


def draw_points(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Draw a scatter plot in the user's style."""
    draw_xy(ax, x, y, get_style(ax, col=BLUE, cex=0.8))


def draw_smoother(ax: Axes, x: np.ndarray, y: np.ndarray, iterations: int = 3) -> None:
    """Draw the lowess curve of the finite points, with `iterations` robustness iterations."""
    is_finite = np.isfinite(x) & np.isfinite(y)
    if not is_finite.any():
        return
    order = np.argsort(x[is_finite], kind="stable")
    sorted_x = np.asarray(x[is_finite], dtype=float)[order]
    sorted_y = np.asarray(y[is_finite], dtype=float)[order]
    properties = get_line_properties(get_style(ax, lwd=1.5) | {"col": [VERMILION]})
    ax.plot(sorted_x, compute_lowess(sorted_x, sorted_y, iterations=iterations), **properties)


def label_extremes(
    ax: Axes, x: np.ndarray, y: np.ndarray, size: np.ndarray, names: Sequence[Any], count: int
) -> None:
    """Label the `count` points of largest `size`, on the side that faces the panel's center."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & np.isfinite(size))
    if not finite.size:
        return
    extremes = finite[np.argsort(-size[finite], kind="stable")[:count]]
    center = (x[finite].min() + x[finite].max()) / 2
    label_width = _LABEL_WIDTH * np.ptp(x[finite])
    label_height = _LABEL_HEIGHT * np.ptp(y[finite])
    positions: list[tuple[float, float]] = []
    # From top to bottom, so that a label moves down if it would overlap an earlier one.
    for index in extremes[np.argsort(-y[extremes])]:
        height = y[index]
        for other_x, other_height in positions:
            if abs(other_x - x[index]) < label_width:
                height = min(height, other_height - label_height)
        positions.append((x[index], height))
        is_left_half = x[index] < center
        ax.annotate(
            str(names[index]),
            (x[index], height),
            (5 if is_left_half else -5, 0),
            textcoords="offset points",
            ha="left" if is_left_half else "right",
            va="center",
            fontsize=7,
            **PLAIN_TEXT,
        )


def compute_normal_scores(values: np.ndarray) -> np.ndarray:
    """Return each value's normal quantile, at R's plotting positions. NaN gives NaN."""
    is_present = ~np.isnan(values)
    n = is_present.sum()
    offset = 3 / 8 if n <= 10 else 1 / 2
    ranks = values[is_present].argsort(kind="stable").argsort() + 1
    scores = np.full(len(values), np.nan)
    scores[is_present] = ndtri((ranks - offset) / (n + 1 - 2 * offset))
    return scores


def draw_quantiles(
    ax: Axes, values: np.ndarray, is_half_normal: bool = False, has_line: bool = True
) -> np.ndarray:
    """Draw a Q-Q plot with the line through the quartiles, and return the x of each value."""
    probabilities = np.array([0.25, 0.75])
    scores = compute_normal_scores(values)
    quartiles = ndtri(probabilities)
    if is_half_normal:
        scores = ndtri((1 + ndtr(scores)) / 2)
        quartiles = ndtri((1 + probabilities) / 2)
    draw_points(ax, scores, values)
    if has_line and np.isfinite(values).any():
        lower, upper = np.quantile(values[np.isfinite(values)], probabilities)
        ax.axline((quartiles[0], lower), (quartiles[1], upper), color=GRAY, linestyle=":")
    return scores


def draw_zero_line(ax: Axes) -> None:
    """Draw a dotted horizontal line at 0."""
    ax.axhline(0, color=GRAY, linestyle=":")


def draw_spikes(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Draw a vertical line from 0 to each point."""
    draw_xy(ax, x, y, get_style(ax, type="h", col=BLUE))


def draw_cooks_contours(ax: Axes, rank: int, levels: Sequence[float]) -> None:
    """Draw contours of Cook's distance on a plot of standardized residuals against leverage."""
    ax.set(xlim=(0, ax.get_xlim()[1]), ylim=ax.get_ylim())
    max_leverage = np.clip(ax.get_xlim()[1], 2 * _MIN_CONTOUR_LEVERAGE, 1)
    leverage = np.linspace(_MIN_CONTOUR_LEVERAGE, max_leverage, _CONTOUR_POINT_COUNT)
    contours = []
    for level, line_style in zip(levels, cycle(("--", "-.", ":"))):
        residual = np.sqrt(level * rank * (1 - leverage) / leverage)
        contours += ax.plot(leverage, residual, line_style, color=GRAY, linewidth=0.8)
        ax.plot(leverage, -residual, line_style, color=GRAY, linewidth=0.8)
    if contours:
        labels = [f"Cook's distance {level:g}" for level in levels]
        draw_legend(ax, contours, labels, fontsize=7, frameon=False)


def draw_histogram(ax: Axes, values: np.ndarray, original: float) -> None:
    """Draw the density of bootstrap replicates, with a vertical line at the `original` estimate."""
    bin_count = int(np.clip(len(values) / _REPLICATES_PER_BIN, *_BIN_COUNT_RANGE))
    if np.ptp(values) <= _CONSTANT_TOLERANCE * abs(original):
        bin_count = 1
    color = get_style(ax, col=BLUE)["col"][0]
    ax.hist(values, bins=bin_count, density=True, color=color, edgecolor="white", linewidth=0.3)
    ax.axvline(original, color=VERMILION, linestyle="--")
