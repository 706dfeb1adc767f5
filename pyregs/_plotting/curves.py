"""Curves along a path: cross-validation error, selection criteria, bias and variance."""

from collections.abc import Mapping

import numpy as np

from pyregs._plotting.arguments import select_style
from pyregs._plotting.canvas import Axes, get_style
from pyregs._plotting.colors import BLUE, GRAY, PALETTE, VERMILION
from pyregs._plotting.marks import draw_legend, draw_xy


def draw_errors(
    ax: Axes, x: np.ndarray, mean: np.ndarray, error: np.ndarray, selected: Mapping[str, float]
) -> None:
    """Draw `mean` ± `error`, and a labeled vertical line at each x in `selected`."""
    ax.vlines(x, mean - error, mean + error, color=GRAY, linewidth=0.8)
    draw_xy(ax, x, mean, get_style(ax, type="o", col=VERMILION, pch=16, cex=0.7, lwd=0.6))
    lines = [
        ax.axvline(value, color=BLUE, linestyle=line_style, linewidth=1.2, label=name)
        for (name, value), line_style in zip(selected.items(), ("--", ":"))
    ]
    if lines:
        draw_legend(ax, lines, list(selected), fontsize="small")


def draw_curves(
    ax: Axes, x: np.ndarray, curves: Mapping[str, np.ndarray], dots: bool = False
) -> None:
    """Draw each of `curves` against `x`, with symbols if `dots`, and a legend if there are several.

    The graphical arguments are recycled over the curves, or over the points of a single curve.
    """
    plot_type = "o" if dots or len(x) == 1 else "l"
    if len(curves) == 1:
        ((name, y),) = curves.items()
        draw_xy(ax, x, y, get_style(ax, type=plot_type, col=BLUE, pch=16, cex=0.7, lwd=1.5), name)
        return
    style = get_style(ax, type=plot_type, col=PALETTE, lty=(1, 2, 4, 3), pch=16, cex=0.7, lwd=1.5)
    for index, (name, y) in enumerate(curves.items()):
        draw_xy(ax, x, y, select_style(style, index), name)
    draw_legend(ax, *ax.get_legend_handles_labels(), fontsize="small")


def draw_knots(ax: Axes, x: np.ndarray) -> None:
    """Draw a thin vertical line at each of `x`."""
    for knot in x:
        ax.axvline(knot, color=GRAY, linewidth=0.4, alpha=0.6)


def draw_reference_level(ax: Axes, level: float, name: str) -> None:
    """Draw a horizontal line at `level`, which a later `draw_curves` lists in its legend."""
    ax.axhline(level, color=GRAY, linestyle=":", label=name)


def mark_best(ax: Axes, x: float, y: float) -> None:
    """Draw a cross at the optimum."""
    ax.plot([x], [y], "x", color=VERMILION, markersize=11, markeredgewidth=2.2)
