"""Component-plus-residual plots, which show whether the effect of a variable is linear."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._diagnostics.panels import (
    Identification,
    PanelGrid,
    PointLabeler,
    Smoothing,
    draw_curve,
    draw_factor_boxes,
    draw_loess,
    measure_deviations,
    resolve_smoother,
    select_terms,
)
from pyregs._diagnostics.terms import MainEffect, build_main_effect, is_main_effect
from pyregs._frames.values import Factor
from pyregs._inference.projection import find_used_rows, get_used_labels
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._plotting.arguments import Recycled, StyleArguments
from pyregs._plotting.canvas import Axes, AxesLike, label_axes
from pyregs._plotting.scatter import draw_points
from pyregs._typing import Selector
from pyregs._validation import check_integer

__all__ = ["crPlot", "crPlots"]

# Higher powers of one variable are too collinear to show its effect.
MAX_ORDER = 10


def crPlots(
    fit: LinearModelFit,
    terms: Selector | None = None,
    layout: Sequence[int] | None = None,
    ask: bool = False,
    *,
    id: Identification = False,
    order: int = 1,
    line: bool = True,
    smooth: Smoothing = True,
    col_lines: Recycled = "black",
    grid: bool = True,
    ax: AxesLike | None = None,
    **graphical: Unpack[StyleArguments],
) -> dict[str, pd.DataFrame]:
    """Draw each term's partial residuals against its variable, as car's ``crPlots``.

    A factor has box plots.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`, without interactions.
    terms : str, int or list, optional
        A formula such as ``"~ . - g"``, or names, or indices from 0. The default is all terms.
    layout : pair of int, optional
        The numbers of rows and columns of panels. Rows are added as needed.
    ask : bool
        Has no effect, because the panels share one figure.
    id : bool or dict
        Whether to label the extreme points; see `avPlot`.
    order : int
        The degree of the polynomial that replaces a numeric term, in a further fit.
    line : bool
        Whether to draw the least-squares line.
    smooth : bool or dict
        Whether to draw a robust loess curve; or its span, as ``{"span": 0.5}``.
    col_lines : str or int
        The color of the line.
    grid : bool
        Whether to draw grid lines.
    ax : Axes or array of Axes, optional
        One Axes for each term.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    dict of pandas.DataFrame
        The coordinates of the points, for each term that is not a factor.

    See Also
    --------
    termplot : The fitted contribution of each term.
    residualPlots : Tests of curvature.

    Examples
    --------
    >>> list(crPlots(lm("mpg ~ wt + hp + factor(cyl)", data("mtcars"))))
    ['wt', 'hp']
    """
    fit = check_linear_fit(fit, "crPlots")
    if not all(is_main_effect(fit, index) for index in range(len(fit.term_labels))):
        raise ValueError("Partial residuals need a model without interactions. Use avPlots.")
    degree = check_integer("order", order, 1, MAX_ORDER)
    if degree > 1 and not fit.is_maximum_likelihood:
        raise ValueError(f"order must be 1 for a fit from rlm, not {order}.")
    effects = [build_main_effect(fit, index) for index in select_terms(fit, "terms", terms)]
    labeler = PointLabeler.from_fit(id, fit)
    smoother = resolve_smoother(smooth)
    title = "Component + Residual Plots" if len(effects) > 1 else None
    panels = PanelGrid(fit, len(effects), ax, graphical, grid, layout, title)
    response_name = fit.design.response_name
    tables = {}
    for axis, effect in zip(panels.axes, effects, strict=True):
        x = effect.x
        y = _compute_partial_residuals(fit, effect, degree)
        label_axes(axis, effect.x_name, f"Component + Residual ({response_name})")
        if isinstance(x, Factor):
            draw_factor_boxes(axis, x, y)
            continue
        draw_points(axis, x, y)
        straight = np.polynomial.Polynomial.fit(x, y, 1)(x) if np.ptp(x) else y
        if line:
            draw_curve(axis, x, straight, col_lines, lty=2)
        if smoother:
            draw_loess(axis, x, y, smoother)
        labeler.label_points(axis, x, y, np.abs(y - straight), measure_deviations(x))
        names = [effect.x_name, response_name]
        tables[effect.label] = pd.DataFrame(np.column_stack([x, y]), get_used_labels(fit), names)
    panels.show_figure()
    return tables


def _compute_partial_residuals(fit: LinearModelFit, effect: MainEffect, degree: int) -> np.ndarray:
    used = find_used_rows(fit)
    if degree == 1 or not effect.is_linear:
        return effect.contribution + fit.compute_residuals("working")[used]
    is_in_term = fit.design.groups == fit.term_labels.index(effect.label)
    column = fit.design.x[:, is_in_term]
    powers = (column - column.mean()) ** np.arange(1, degree + 1)
    refit = fit.refit_columns(np.column_stack([fit.design.x[:, ~is_in_term], powers]))
    contribution = (powers - powers.mean(axis=0)) @ refit.solution.slopes[-degree:]
    residuals, _ = fit.problem.compute_working_values(refit.eta)
    return (contribution + residuals)[used]


def crPlot(
    fit: LinearModelFit,
    variable: str | int,
    id: Identification = False,
    order: int = 1,
    line: bool = True,
    smooth: Smoothing = True,
    *,
    col_lines: Recycled = "black",
    grid: bool = True,
    ax: Axes | None = None,
    **graphical: Unpack[StyleArguments],
) -> pd.DataFrame | None:
    """Draw one term's partial residuals against its variable, as car's ``crPlot``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`, without interactions.
    variable : str or int
        The term, by name or by index from 0.
    id, order, line, smooth, col_lines, grid : optional
        As in `crPlots`.
    ax : Axes, optional
        The Axes to draw on.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    pandas.DataFrame or None
        The coordinates of the points; None for a factor.

    See Also
    --------
    crPlots : The plots of all terms.

    Examples
    --------
    >>> crPlot(lm("mpg ~ wt + hp", data("mtcars")), "wt").shape
    (32, 2)
    """
    tables = crPlots(
        check_linear_fit(fit, "crPlot"),
        [variable],
        id=id,
        order=order,
        line=line,
        smooth=smooth,
        col_lines=col_lines,
        grid=grid,
        ax=ax,
        **graphical,
    )
    return next(iter(tables.values()), None)
