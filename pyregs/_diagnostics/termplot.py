"""Plots of each term's fitted contribution to the linear predictor."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._diagnostics.panels import PanelGrid, draw_curve, select_terms
from pyregs._diagnostics.terms import MainEffect, build_main_effect, is_main_effect
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._frames.values import Factor
from pyregs._inference.projection import find_used_rows
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._plotting.arguments import Recycled, StyleArguments
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, AxesLike, get_style, label_axes
from pyregs._plotting.colors import BLUE, GRAY
from pyregs._plotting.marks import draw_xy
from pyregs._plotting.scatter import draw_smoother
from pyregs._typing import DataLike, Selector
from pyregs._validation import check_option

__all__ = ["termplot"]

LEVEL_HALF_WIDTH = 0.4
RUG_HEIGHT = 0.03  # As a fraction of the panel's height.
# The characters that fit side by side below a panel. Longer level labels are rotated.
MAX_HORIZONTAL_LABEL_LENGTH = 36
LABEL_ANGLE = 30


def termplot(
    fit: LinearModelFit,
    data: DataLike | None = None,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Selector | None = None,
    se: bool = False,
    xlabs: str | Sequence[str] | None = None,
    ylabs: str | Sequence[str] | None = None,
    col_term: Recycled = BLUE,
    lwd_term: float = 1.5,
    col_se: Recycled = "orange",
    lty_se: Recycled = 2,
    lwd_se: float = 1,
    col_res: Recycled = GRAY,
    ask: bool = False,
    use_factor_levels: bool = True,
    smooth: bool = False,
    plot: bool = True,
    transform_x: bool = False,
    ax: AxesLike | None = None,
    **graphical: Unpack[StyleArguments],
) -> Axes | np.ndarray | dict[str, pd.DataFrame]:
    """Draw each term's centered contribution against its variable, as R's ``termplot``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`. Interactions are omitted, with a warning.
    data : DataFrame or dict, optional
        Has no effect, because the fit keeps its variables.
    partial_resid, rug : bool
        Whether to draw the partial residuals, and a tick for each row.
    terms : str, int or list, optional
        The terms, by name or by index from 0. The default is all.
    se : bool
        Whether to draw lines at two standard errors from the contribution.
    xlabs, ylabs : str or list of str, optional
        The axis titles of the panels.
    col_term, lwd_term, col_se, lty_se, lwd_se, col_res : optional
        The styles of the contribution, of its limits and of the residuals.
    ask : bool
        Has no effect, because the panels share one figure.
    use_factor_levels : bool
        Whether the axis of a factor shows its levels, and not their numbers.
    smooth : bool
        Whether to draw a lowess curve through the partial residuals: R's ``smooth=panel.smooth``.
    plot : bool
        If False, return the values and draw nothing.
    transform_x : bool
        Whether x is a term such as ``log(z)`` itself, and not its variable z.
    ax : Axes or array of Axes, optional
        One Axes for each term.
    **graphical : dict
        R graphical arguments; see par. `ylim` may also be ``"common"`` (the default) or
        ``"free"``.

    Returns
    -------
    matplotlib.axes.Axes, numpy.ndarray or dict of pandas.DataFrame
        The panels; or, for each variable, its distinct values x with y and, if `se`, se.

    See Also
    --------
    crPlots : Partial residuals with a smoother.

    Examples
    --------
    >>> termplot(lm("mpg ~ wt + factor(cyl)", data("mtcars")), plot=False)["factor(cyl)"].round(2)
       x     y
    0  4  3.59
    1  6 -0.67
    2  8 -2.48
    """
    fit = check_linear_fit(fit, "termplot")
    indices = select_terms(fit, "terms", terms)
    if not all(is_main_effect(fit, index) for index in range(len(fit.term_labels))):
        emit_warning(
            "The model has interactions, which termplot omits. A main effect alone depends on how "
            "the other variables are coded.",
            InferenceWarning,
        )
    effects = [
        build_main_effect(fit, index, prefers_input=not transform_x)
        for index in indices
        if is_main_effect(fit, index)
    ]
    if not plot:
        return _build_tables(effects, se)

    arguments: dict[str, Any] = dict(graphical)
    limit_mode = arguments.pop("ylim") if isinstance(arguments.get("ylim"), str) else "common"
    has_common_limits = check_option("ylim", limit_mode, ("common", "free")) == "common"
    x_titles = _recycle_titles(xlabs, [effect.x_name for effect in effects])
    y_titles = _recycle_titles(ylabs, [f"Partial for {effect.label}" for effect in effects])
    residuals = fit.compute_residuals("working")[find_used_rows(fit)]
    panels = PanelGrid(fit, len(effects), ax, arguments, grid=False)
    for axis, effect, *titles in zip(panels.axes, effects, x_titles, y_titles, strict=True):
        x = _compute_row_positions(effect.x)
        if partial_resid:
            y = effect.contribution + residuals
            draw_xy(axis, x, y, get_style(axis, col=col_res, cex=0.8))
            if smooth and not isinstance(effect.x, Factor):
                draw_smoother(axis, x, y)
        _draw_effect(axis, effect.x, effect.contribution, col_term, lwd=lwd_term)
        for multiple in (-2, 2) if se else ():
            limits = effect.contribution + multiple * effect.standard_errors
            _draw_effect(axis, effect.x, limits, col_se, lty=lty_se, lwd=lwd_se)
        if rug:
            transform = axis.get_xaxis_transform()
            axis.vlines(x, 0, RUG_HEIGHT, color="black", linewidth=0.5, transform=transform)
        if isinstance(effect.x, Factor):
            _label_levels(axis, effect.x, use_factor_levels)
        label_axes(axis, *titles)
    if has_common_limits:
        ranges = [axis.get_ylim() for axis in panels.axes]
        for axis in panels.axes:
            axis.set_ylim(np.min(ranges), np.max(ranges))
    return panels.show_figure()


def _label_levels(ax: Axes, factor: Factor, uses_levels: bool) -> None:
    numbers = range(1, len(factor.levels) + 1)
    labels = list(factor.levels if uses_levels else map(str, numbers))
    ax.set_xticks(numbers, labels, **PLAIN_TEXT)
    if len(labels) * max(map(len, labels)) > MAX_HORIZONTAL_LABEL_LENGTH:
        ax.tick_params("x", labelrotation=LABEL_ANGLE, labelrotation_mode="xtick")


def _recycle_titles(titles: str | Sequence[str] | None, defaults: list[str]) -> list[str]:
    return defaults if titles is None else np.resize(titles, len(defaults)).tolist()


def _compute_row_positions(x: np.ndarray | Factor) -> np.ndarray:
    """The rows of a level are spread evenly around its number."""
    if not isinstance(x, Factor):
        return x
    groups = pd.Series(x.codes).groupby(x.codes)
    shares = ((groups.cumcount() + 0.5) / groups.transform("size")).to_numpy()
    return x.codes + 1 + LEVEL_HALF_WIDTH * (2 * shares - 1)


def _draw_effect(
    ax: Axes, x: np.ndarray | Factor, y: np.ndarray, color: Recycled, **style: Any
) -> None:
    if not isinstance(x, Factor):
        draw_curve(ax, x, y, color, **style)
        return
    for code, row in zip(*np.unique(x.codes, return_index=True), strict=True):
        ends = code + 1 + np.array([-LEVEL_HALF_WIDTH, LEVEL_HALF_WIDTH])
        draw_curve(ax, ends, y[[row, row]], color, **style)


def _build_tables(effects: list[MainEffect], has_errors: bool) -> dict[str, pd.DataFrame]:
    tables = {}
    for effect in effects:
        x = effect.x.to_categorical() if isinstance(effect.x, Factor) else effect.x
        table = pd.DataFrame({"x": x, "y": effect.contribution})
        if has_errors:
            table["se"] = effect.standard_errors
        # Two terms, such as z and I(z^2), can have the same variable.
        name = effect.label if effect.x_name in tables else effect.x_name
        tables[name] = table.drop_duplicates("x").sort_values("x", ignore_index=True)
    return tables
