"""Coefficient paths, with a label at the end of each curve."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.collections import LineCollection
lazy from scipy.optimize import isotonic_regression

from pyregs._plotting.arguments import select_style
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, get_style
from pyregs._plotting.colors import GRAY, PALETTE
from pyregs._plotting.marks import draw_xy

_POINTS_PER_INCH = 72
_FONT_SIZE_POINTS = 8
_LABEL_HEIGHT_POINTS = 1.35 * _FONT_SIZE_POINTS
_CHARACTER_WIDTH_POINTS = 0.62 * _FONT_SIZE_POINTS
_LEADER_LENGTH_POINTS = 14  # The line from the end of a curve to its label.
_LABEL_PADDING_POINTS = 8
_MAX_LABEL_MARGIN = 0.45  # As a fraction of the panel's width.
_OPPOSITE_MARGIN = 0.03
_MAX_LABELS = 24
_MAX_LABEL_LENGTH = 28
_MAX_CURVES = 5000  # More curves cost rendering time, and are hidden by the others.
# Each line type is combined with every color of the palette before the next is used.
_LINE_TYPES = np.repeat([1, 2, 4, 3], len(PALETTE))


def draw_paths(
    ax: Axes, x: np.ndarray, paths: np.ndarray, names: Sequence[str], label: bool = True
) -> None:
    """Draw each row of `paths` against `x`. The largest are colored and labeled."""
    label_capacity = int(np.clip(_get_panel_size(ax)[1] / _LABEL_HEIGHT_POINTS, 1, _MAX_LABELS))
    norms = np.abs(paths).sum(axis=1)
    order = np.argsort(-norms, kind="stable")[: np.count_nonzero(norms)]
    labeled_rows = np.sort(order[:label_capacity])
    other_rows = order[label_capacity:_MAX_CURVES]

    ax.hlines(0, x.min(), x.max(), color="black", linewidth=0.5)
    if len(other_rows):
        curves = [np.column_stack([x, paths[row]]) for row in other_rows]
        other_colors = get_style(ax, col=GRAY)["col"]
        ax.add_collection(LineCollection(curves, colors=other_colors, linewidths=0.5, alpha=0.6))

    plot_type = "p" if len(x) == 1 else "l"
    style = get_style(ax, type=plot_type, col=PALETTE, lty=_LINE_TYPES, lwd=1.5, pch=16)
    # If every row can be labeled, a row has the same style in all panels.
    style_indices = labeled_rows if len(paths) <= label_capacity else range(len(labeled_rows))
    styles = [select_style(style, index) for index in style_indices]
    for row, row_style in zip(labeled_rows, styles):
        draw_xy(ax, x, paths[row], row_style)
    if label and len(labeled_rows):
        labels = [_truncate_label(names[row]) for row in labeled_rows]
        colors = [row_style["col"][0] for row_style in styles]
        _label_curves(ax, x, paths[labeled_rows], labels, colors, 1 / (label_capacity + 1))


def _get_panel_size(ax: Axes) -> np.ndarray:
    """Return the width and the height of `ax` in points."""
    return np.array(ax.bbox.size) * _POINTS_PER_INCH / ax.figure.dpi


def _truncate_label(name: str) -> str:
    return name if len(name) <= _MAX_LABEL_LENGTH else name[: _MAX_LABEL_LENGTH - 1] + "…"


def _compute_label_heights(heights: np.ndarray, min_spacing: float) -> np.ndarray:
    """Return the nearest heights in (0, 1) that keep their order and are `min_spacing` apart."""
    order = np.argsort(heights)
    offsets = min_spacing * np.arange(len(heights))
    baselines = isotonic_regression(heights[order] - offsets).x
    separated = np.empty(len(heights))
    separated[order] = np.clip(baselines, min_spacing / 2, 1 - min_spacing / 2 - offsets[-1])
    separated[order] += offsets
    return separated


def _label_curves(
    ax: Axes,
    x: np.ndarray,
    paths: np.ndarray,
    labels: list[str],
    colors: list[str],
    min_spacing: float,
) -> None:
    """Label the curves at the end where the coefficients are largest, within the x limits."""
    style = get_style(ax)
    x_limits = style.get("xlim", (x.min(), x.max()))
    visible = np.flatnonzero((x >= min(x_limits)) & (x <= max(x_limits)))
    if "x" in style.get("log", ""):
        visible = visible[x[visible] > 0]
    if not visible.size:
        return
    first = visible[x[visible].argmin()]
    last = visible[x[visible].argmax()]
    end = max((last, first), key=lambda index: np.abs(paths[:, index]).sum())
    direction = 1 if end == last else -1
    if "xlim" not in style:
        _add_label_margin(ax, x[[first, last]], direction, max(map(len, labels)))
    elif x_limits[0] > x_limits[1]:
        direction = -direction

    ax.set_ylim(ax.get_ylim())
    to_fractions = ax.transData + ax.transAxes.inverted()
    anchors = np.column_stack([np.full(len(paths), x[end]), paths[:, end]])
    fractions = np.nan_to_num(to_fractions.transform(anchors))
    label_x = fractions[0, 0] + direction * _LEADER_LENGTH_POINTS / _get_panel_size(ax)[0]
    heights = _compute_label_heights(fractions[:, 1], min_spacing)
    for label, color, anchor, height in zip(labels, colors, anchors, heights):
        ax.annotate(
            label,
            tuple(anchor),
            (label_x, height),
            textcoords="axes fraction",
            color=color,
            fontsize=_FONT_SIZE_POINTS,
            ha="left" if direction > 0 else "right",
            va="center",
            arrowprops={
                "arrowstyle": "-",
                "color": color,
                "linewidth": 0.4,
                "relpos": (0 if direction > 0 else 1, 0.5),
                "shrinkA": 1,
                "patchA": None,
            },
            **PLAIN_TEXT,
        )


def _add_label_margin(ax: Axes, x_range: np.ndarray, direction: int, length: int) -> None:
    """Extend the x limits in `direction`, to fit labels of `length` characters."""
    label_width = _CHARACTER_WIDTH_POINTS * length + _LEADER_LENGTH_POINTS + _LABEL_PADDING_POINTS
    fraction = min(_MAX_LABEL_MARGIN, label_width / _get_panel_size(ax)[0])
    margins = [_OPPOSITE_MARGIN, fraction / (1 - fraction)]
    left_margin, right_margin = margins if direction > 0 else reversed(margins)
    scale = ax.xaxis.get_transform()
    left, right = scale.transform(x_range)
    span = (right - left) or 1
    limits = np.array([left - left_margin * span, right + right_margin * span])
    ax.set_xlim(*scale.inverted().transform(limits))
