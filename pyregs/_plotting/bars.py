"""Plots made of rectangles: histograms, bar plots, spine plots and box plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyregs._plotting.arguments import Recycled, Style, convert_each
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, get_style
from pyregs._plotting.colors import convert_color
from pyregs._plotting.marks import get_line_properties, get_marker_properties

_OUTLINE_POINTS = 0.8
_SPINE_GAP = 0.02  # As a fraction of the total width of the bars.
_MAX_HORIZONTAL_LABELS = 4
_MIN_LABEL_SPACING = 0.035  # As a fraction of the size of the panel.
_MEDIAN_WIDTH_RATIO = 2.5
_BOX_WIDTH = 0.8


def draw_bins(
    ax: Axes,
    edges: np.ndarray,
    heights: np.ndarray,
    style: Style,
    border: Recycled,
    has_labels: bool,
) -> None:
    """Draw a histogram's bars, with their heights above them if `has_labels`."""
    bars = ax.bar(
        edges[:-1],
        heights,
        np.diff(edges),
        align="edge",
        color=style["col"],
        edgecolor=convert_each(convert_color, "border", border),
        linewidth=_OUTLINE_POINTS * get_line_properties(style)["linewidth"],
    )
    if has_labels:
        ax.bar_label(bars, [f"{round(height, 3):g}" for height in heights], fontsize="small")


def draw_counts(ax: Axes, counts: np.ndarray, labels: Sequence[str]) -> None:
    """Draw a bar for each level of a factor."""
    positions = np.arange(1, len(counts) + 1)
    colors = get_style(ax, col="gray")["col"]
    ax.bar(positions, counts, color=colors, edgecolor="black", linewidth=_OUTLINE_POINTS)
    ax.set_xticks(positions, labels, **PLAIN_TEXT)


def draw_spine_plot(ax: Axes, counts: pd.DataFrame) -> None:
    """Draw a stacked bar for each row of `counts`, so that areas are proportional to counts."""
    totals = counts.sum(axis=1).to_numpy()
    widths = totals / totals.sum()
    centers = np.cumsum(widths + _SPINE_GAP) - widths / 2
    # As in R, the first level is on top.
    proportions = counts.to_numpy()[:, ::-1] / totals[:, None]
    bottoms = proportions.cumsum(axis=1) - proportions
    grays = [f"gray{round(percent)}" for percent in np.linspace(30, 90, counts.shape[1])]
    colors = np.resize(get_style(ax, col=grays)["col"], counts.shape[1])
    for heights, bottom, color in zip(proportions.T, bottoms.T, colors):
        ax.bar(centers, heights, widths, bottom, color=color, edgecolor="black", lw=_OUTLINE_POINTS)
    label_groups(ax, centers, list(counts.index))
    heights = bottoms[0] + proportions[0] / 2
    if (np.diff(heights) < _MIN_LABEL_SPACING).any():
        heights = np.linspace(0, 1, len(heights) + 2)[1:-1]
    ax.set_yticks(heights, counts.columns[::-1], **PLAIN_TEXT)
    ax.set_ylim(0, 1)
    ax.secondary_yaxis("right")


def label_groups(ax: Axes, positions: np.ndarray, labels: Sequence[str]) -> None:
    """Label the x axis at increasing `positions`, and omit labels that would overlap."""
    min_spacing = _MIN_LABEL_SPACING * np.ptp(ax.get_xlim())
    indices = [0]
    for index in range(1, len(positions)):
        if positions[index] - positions[indices[-1]] >= min_spacing:
            indices.append(index)
    rotation = 90 if len(indices) > _MAX_HORIZONTAL_LABELS else 0
    texts = [labels[index] for index in indices]
    ax.set_xticks(positions[indices], texts, fontsize="small", rotation=rotation, **PLAIN_TEXT)


def draw_boxes(
    ax: Axes,
    boxes: Sequence[dict[str, Any]],
    style: Style,
    border: Recycled = "black",
    **options: Any,
) -> None:
    """Draw box plots that `col` fills. `boxes` and `options` are arguments of matplotlib's bxp."""
    fills = np.resize(style["col"], len(boxes))
    outline_style = style | {"col": convert_each(convert_color, "border", border)}
    options.setdefault("widths", _BOX_WIDTH)
    artists = ax.bxp(boxes, patch_artist=True, **options)
    for index, box in enumerate(artists["boxes"]):
        line = get_line_properties(outline_style, index)
        box.set(**line)
        box.set_facecolor(fills[index])
        median_width = _MEDIAN_WIDTH_RATIO * line["linewidth"]
        artists["medians"][index].set(color=line["color"], lw=median_width, solid_capstyle="butt")
        for side in (2 * index, 2 * index + 1):
            artists["caps"][side].set(**line)
            artists["whiskers"][side].set(**line | {"linestyle": "--"})
    for index, outliers in enumerate(artists["fliers"]):
        outliers.set(**get_marker_properties(outline_style, index))
    group_axis = ax.yaxis if options.get("orientation") == "horizontal" else ax.xaxis
    for tick in group_axis.get_major_ticks():
        tick.label1.set_parse_math(False)
        tick.label2.set_parse_math(False)
