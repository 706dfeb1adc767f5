"""Added-variable plots: the response against one column, both adjusted for the other columns."""

from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._core.linalg.least_squares import solve_least_squares
from pyregs._diagnostics.panels import (
    Identification,
    PanelGrid,
    PointLabeler,
    draw_curve,
    measure_deviations,
    select_terms,
)
from pyregs._inference.projection import find_used_rows, get_used_labels, whiten_rows
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._plotting.arguments import Recycled, StyleArguments
from pyregs._plotting.canvas import Axes, AxesLike, label_axes
from pyregs._plotting.colors import VERMILION
from pyregs._plotting.scatter import draw_points
from pyregs._typing import Selector
from pyregs._validation import check_option, resolve_indices

__all__ = ["avPlot", "avPlots"]

type Weighting = Literal["Wang", "Weisberg"]


def avPlot(
    fit: LinearModelFit,
    variable: str | int,
    id: Identification = True,
    *,
    col_lines: Recycled = VERMILION,
    type: Weighting = "Wang",
    grid: bool = True,
    marginal_scale: bool = False,
    ask: bool = False,
    ax: Axes | None = None,
    **graphical: Unpack[StyleArguments],
) -> pd.DataFrame:
    """Draw the added-variable plot of one coefficient, as car's ``avPlot``.

    For a linear model, the slope of the line is the coefficient, and the distances from it are the
    fit's residuals.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    variable : str or int
        A coefficient, by name or by index from 0.
    id : bool or dict
        Whether to label the two largest residuals and the two most extreme values of x; or a dict
        with the count ``"n"``, the ``"labels"``, or a ``"method"`` of x, y, r or mahal.
    col_lines : str or int
        The color of the line.
    type : {"Wang", "Weisberg"}
        For a glm, whether x is adjusted with the working weights (Wang) or without (Weisberg).
    grid : bool
        Whether to draw grid lines.
    marginal_scale : bool
        Whether the axes also span the centered variables before the adjustment.
    ask : bool
        Has no effect.
    ax : Axes, optional
        The Axes to draw on.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    pandas.DataFrame
        The coordinates of the points.

    See Also
    --------
    avPlots : The plots of all coefficients.
    crPlots : Plots that show a nonlinear effect better.

    Examples
    --------
    >>> avPlot(lm("mpg ~ wt + hp", data("mtcars")), "wt").loc["Valiant"].round(2).tolist()
    [0.63, -4.83]
    """
    labels = check_linear_fit(fit, "avPlot").coefficient_labels.tolist()
    indices = resolve_indices("variable", variable, len(labels), labels)
    if len(indices) != 1:
        raise ValueError(f"variable must be 1 coefficient, not {variable!r}. Use avPlots.")
    name = labels[indices[0]]
    if fit.is_aliased[indices[0]]:
        raise ValueError(f"{name!r} is aliased, so it adds nothing to the other columns.")
    labeler = PointLabeler.from_fit(id, fit)
    weights = _resolve_weights(fit, type)
    panels = PanelGrid(fit, 1, ax, graphical, grid, title=f"Added-Variable Plot: {name}")
    table = _draw_panel(panels.axes[0], fit, indices[0], weights, labeler, col_lines)
    if marginal_scale:
        _include_marginal_ranges(panels.axes[0], fit, indices[0])
    panels.show_figure()
    return table


def avPlots(
    fit: LinearModelFit,
    terms: Selector | None = None,
    intercept: bool = False,
    layout: Sequence[int] | None = None,
    ask: bool = False,
    *,
    id: Identification = True,
    col_lines: Recycled = VERMILION,
    type: Weighting = "Wang",
    grid: bool = True,
    marginal_scale: bool = False,
    ax: AxesLike | None = None,
    **graphical: Unpack[StyleArguments],
) -> dict[str, pd.DataFrame]:
    """Draw the added-variable plot of each coefficient, as car's ``avPlots``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    terms : str, int or list, optional
        A formula such as ``"~ . - g"``, or names, or indices from 0. The default is all terms.
    intercept : bool
        Whether the intercept has a panel.
    layout : pair of int, optional
        The numbers of rows and columns of panels. Rows are added as needed.
    ask : bool
        Has no effect, because the panels share one figure.
    id, col_lines, type, grid, marginal_scale : optional
        As in `avPlot`.
    ax : Axes or array of Axes, optional
        One Axes for each coefficient that is not aliased.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    dict of pandas.DataFrame
        The coordinates of the points, by coefficient.

    See Also
    --------
    avPlot : The plot of one coefficient.

    Examples
    --------
    >>> list(avPlots(lm("mpg ~ wt + factor(cyl)", data("mtcars"))))
    ['wt', 'factor(cyl)6', 'factor(cyl)8']
    """
    fit = check_linear_fit(fit, "avPlots")
    numbers = [index + 1 for index in select_terms(fit, "terms", terms)]
    is_selected = np.isin(fit.assign, [0, *numbers] if intercept else numbers)
    indices = np.flatnonzero(is_selected & ~fit.is_aliased)
    labeler = PointLabeler.from_fit(id, fit)
    weights = _resolve_weights(fit, type)
    panels = PanelGrid(fit, len(indices), ax, graphical, grid, layout, "Added-Variable Plots")
    tables = {}
    for axis, index in zip(panels.axes, indices, strict=True):
        name = fit.coefficient_labels[index]
        tables[name] = _draw_panel(axis, fit, index, weights, labeler, col_lines)
        if marginal_scale:
            _include_marginal_ranges(axis, fit, index)
    panels.show_figure()
    return tables


def _resolve_weights(fit: LinearModelFit, type: str) -> np.ndarray:
    """Return the weights with which a column is regressed on the others."""
    is_wang = check_option("type", type, ("Wang", "Weisberg")) == "Wang"
    if fit.family.is_least_squares:
        return fit.get_working_weights()
    prior_weights = fit.get_prior_weights()
    return prior_weights * fit.get_working_weights() if is_wang else prior_weights


def _adjust_linear(fit: LinearModelFit, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Column `index` of X inv(X'WX) is proportional to the residual of that column of X."""
    root_row = fit.solution.root[index]
    x = whiten_rows(fit) @ root_row / (root_row @ root_row)
    return x, fit.compute_residuals("response") + fit.estimates[index] * x


def _adjust_generalized(
    fit: LinearModelFit, index: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The y coordinates are the Pearson residuals of the fit without column `index`."""
    matrix = fit.build_model_matrix()
    is_other = ~fit.is_aliased
    is_other[index] = False
    has_intercept = fit.design.intercept and index > 0
    if has_intercept:
        is_other[0] = False
    others = matrix[:, is_other]
    column = matrix[:, index]
    x = column - solve_least_squares(others, column, weights, has_intercept).predict(others)
    eta = fit.refit_columns(others, has_intercept).eta
    residuals, working_weights = fit.problem.compute_working_values(eta)
    signs = np.sign(fit.response.y - fit.family.linkinv(eta))
    return x, signs * np.abs(residuals) * np.sqrt(working_weights)


def _draw_panel(
    ax: Axes,
    fit: LinearModelFit,
    index: int,
    weights: np.ndarray,
    labeler: PointLabeler,
    line_color: Recycled,
) -> pd.DataFrame:
    if fit.family.is_least_squares:
        x, y = _adjust_linear(fit, index)
    else:
        x, y = _adjust_generalized(fit, index, weights)
    used = find_used_rows(fit)
    x = x[used]
    y = y[used]
    has_intercept = not fit.family.is_least_squares
    line = solve_least_squares(x[:, None], y, weights[used], has_intercept).predict(x[:, None])
    draw_points(ax, x, y)
    draw_curve(ax, x, line, line_color)
    labeler.label_points(ax, x, y, np.abs(y - line), measure_deviations(x))
    names = [fit.coefficient_labels[index], fit.design.response_name]
    label_axes(ax, *(f"{name} | others" for name in names))
    return pd.DataFrame(np.column_stack([x, y]), get_used_labels(fit), names)


def _include_marginal_ranges(ax: Axes, fit: LinearModelFit, index: int) -> None:
    points = np.column_stack([fit.build_model_matrix()[:, index], fit.response.y])
    centered = points - np.average(points, axis=0, weights=fit.get_prior_weights())
    ax.update_datalim(centered[find_used_rows(fit)])
    ax.autoscale_view()
