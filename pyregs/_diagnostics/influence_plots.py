"""Plots of leverage, studentized residuals and Cook's distance."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._diagnostics.influence import compute_studentized_residuals
from pyregs._diagnostics.outliers import compute_outlier_p_values
from pyregs._diagnostics.panels import (
    Identification,
    PanelGrid,
    PointLabeler,
    get_data_positions,
)
from pyregs._display.labeled import NamedMatrix
from pyregs._inference.projection import check_residual_df, find_used_rows
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._plotting.arguments import StyleArguments
from pyregs._plotting.canvas import Axes, AxesLike, get_style, label_axes, set_integer_ticks
from pyregs._plotting.colors import BLUE, GRAY, convert_color
from pyregs._plotting.marks import draw_xy
from pyregs._plotting.scatter import draw_points, draw_spikes
from pyregs._validation import check_option, check_scalar

__all__ = ["infIndexPlot", "influencePlot"]

DIAMETER_POINTS_PER_SCALE = 4

_INDEX_TITLES = frozendict(
    cook="Cook's distance",
    studentized="Studentized residuals",
    bonf="Bonferroni p-value",
    hat="Hat-values",
)


def _compute_measures(fit: LinearModelFit, function: str) -> tuple[np.ndarray, ...]:
    """Return the studentized residuals, leverages and Cook's distances of the used rows."""
    check_residual_df(check_linear_fit(fit, function), function, 2)
    measures = compute_studentized_residuals(fit), fit.leverage, fit.compute_cooks_distance()
    return tuple(values[find_used_rows(fit)] for values in measures)


def influencePlot(
    fit: LinearModelFit,
    scale: float = 10,
    *,
    id: Identification = True,
    fill: bool = True,
    fill_col: str | int = BLUE,
    fill_alpha: float = 0.5,
    ax: Axes | None = None,
    **graphical: Unpack[StyleArguments],
) -> pd.DataFrame:
    """Draw studentized residuals against leverage, as car's ``influencePlot``.

    The area of each circle is proportional to Cook's distance. The lines are at residuals of -2, 0
    and 2, and at two and three times the mean leverage.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    scale : float
        The size of the largest circle.
    id : bool or dict
        Whether to label the two largest rows by each measure; see `avPlot`.
    fill, fill_col, fill_alpha : optional
        Whether to fill the circles, the color, and its opacity for the largest distance.
    ax : Axes, optional
        The Axes to draw on.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    pandas.DataFrame
        StudRes, Hat and CookD of the labeled rows.

    See Also
    --------
    infIndexPlot : The same measures in the order of the rows.

    Examples
    --------
    >>> influencePlot(lm("prestige ~ income + education", data("Duncan"))).index.tolist()
    ['minister', 'reporter', 'conductor', 'RR.engineer']
    """
    residuals, leverage, distances = _compute_measures(fit, "influencePlot")
    diameter = DIAMETER_POINTS_PER_SCALE * check_scalar("scale", scale, 0)
    opacity = check_scalar("fill_alpha", fill_alpha, 0, 1)
    color = convert_color("fill_col", fill_col)
    labeler = PointLabeler.from_fit(id, fit)
    panels = PanelGrid(fit, 1, ax, graphical, grid=False)
    (axis,) = panels.axes
    shares = np.nan_to_num(distances / np.fmax.reduce(distances))
    areas = diameter**2 * shares
    if fill:
        axis.scatter(leverage, residuals, areas, color=color, alpha=opacity * shares, linewidths=0)
    edge_colors = get_style(axis, col=BLUE)["col"]
    axis.scatter(leverage, residuals, areas, facecolors="none", edgecolors=edge_colors)
    draw_xy(axis, leverage, residuals, get_style(axis, col=BLUE, pch=20, cex=0.3))
    axis.margins(0.1)
    for height in (-2, 0, 2):
        axis.axhline(height, color=GRAY, linestyle="--", linewidth=0.8)
    for position in np.array([2, 3]) * leverage.mean():
        if position < axis.get_xlim()[1]:
            axis.axvline(position, color=GRAY, linestyle="--", linewidth=0.8)
    rows = labeler.label_points(axis, leverage, residuals, np.abs(residuals), leverage, distances)
    x_title = f"Hat-values (largest Cook's distance: {np.fmax.reduce(distances):.3g})"
    label_axes(axis, x_title, "Studentized residuals")
    panels.show_figure()
    columns = {"StudRes": residuals[rows], "Hat": leverage[rows], "CookD": distances[rows]}
    return NamedMatrix(columns, labeler.labels[rows])


def infIndexPlot(
    fit: LinearModelFit,
    vars: str | Sequence[str] = ("Cook", "Studentized", "Bonf", "hat"),
    id: Identification = True,
    grid: bool = True,
    *,
    ax: AxesLike | None = None,
    **graphical: Unpack[StyleArguments],
) -> Axes | np.ndarray:
    """Draw influence measures against the position of each row, as car's ``infIndexPlot``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    vars : str or list of str
        The panels: Cook's distance, studentized residuals, their Bonferroni p-values, leverage.
    id : bool or dict
        Whether to label the two most extreme rows of each panel; see `avPlot`.
    grid : bool
        Whether to draw grid lines.
    ax : Axes or array of Axes, optional
        One Axes for each panel.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        An array if there are several panels.

    See Also
    --------
    influencePlot : Three of the measures in one panel.

    Examples
    --------
    >>> infIndexPlot(lm("mpg ~ wt", data("mtcars")), "Cook").get_ylabel()
    "Cook's distance"
    """
    residuals, leverage, distances = _compute_measures(fit, "infIndexPlot")
    names = [
        check_option("vars", str(name).lower(), tuple(_INDEX_TITLES)) for name in np.ravel(vars)
    ]
    _, adjusted = compute_outlier_p_values(fit, residuals)
    # The heights of each panel, and the sizes by which its points are labeled.
    series = {
        "cook": (distances, distances),
        "studentized": (residuals, np.abs(residuals)),
        "bonf": (np.minimum(adjusted, 1), np.where(adjusted < 1, -adjusted, np.nan)),
        "hat": (leverage, leverage),
    }
    positions = get_data_positions(fit)
    labeler = PointLabeler.from_fit(id, fit)
    panels = PanelGrid(fit, len(names), ax, graphical, grid, title="Diagnostic Plots")
    for axis, name in zip(panels.axes, names, strict=True):
        heights, sizes = series[name]
        if name != "bonf":
            draw_spikes(axis, positions, heights)
        draw_points(axis, positions, heights)
        labeler.label_points(axis, positions, heights, sizes)
        set_integer_ticks(axis)
        label_axes(axis, "Index", _INDEX_TITLES[name])
    return panels.show_figure()
