"""Residuals against each variable and the fitted values, with tests of curvature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import linalg, special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._diagnostics.influence import compute_studentized_residuals
from pyregs._diagnostics.panels import (
    Identification,
    PanelGrid,
    PointLabeler,
    Smoothing,
    draw_curve,
    draw_factor_boxes,
    draw_loess,
    resolve_smoother,
    select_terms,
)
from pyregs._diagnostics.terms import build_main_effect, is_main_effect
from pyregs._display.labeled import AnovaTable, NamedVector
from pyregs._frames.values import Factor
from pyregs._inference.projection import build_basis, find_used_rows, remove_projection
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._plotting.arguments import Recycled, StyleArguments, parse_graphical_arguments
from pyregs._plotting.canvas import Axes, AxesLike, label_axes
from pyregs._plotting.colors import VERMILION
from pyregs._plotting.scatter import draw_points, draw_zero_line
from pyregs._typing import Selector
from pyregs._validation import check_option

__all__ = ["residualPlot", "residualPlots"]

TUKEY_LABEL = "Tukey test"
# A squared variable is in the model already if the columns explain all but this share of its norm.
MIN_RESIDUAL_NORM_SHARE = 1e-7
CURVE_POINT_COUNT = 100

_RESIDUAL_TITLES = frozendict(
    pearson="Pearson residuals",
    deviance="Deviance residuals",
    working="Working residuals",
    response="Response residuals",
    rstandard="Standardized residuals",
    rstudent="Studentized residuals",
)


@dataclass(frozen=True, eq=False)
class _Predictor:
    """The x axis of a panel, on the rows of positive weight."""

    label: str
    title: str
    x: np.ndarray | Factor
    is_testable: bool
    is_fitted: bool = False


def residualPlots(
    fit: LinearModelFit,
    terms: Selector | None = None,
    layout: Sequence[int] | None = None,
    ask: bool = False,
    *,
    fitted: bool = True,
    AsIs: bool = True,
    plot: bool = True,
    tests: bool = True,
    type: str = "pearson",
    linear: bool = True,
    quadratic: bool | None = None,
    smooth: Smoothing | None = None,
    id: Identification = False,
    col_quad: Recycled = VERMILION,
    grid: bool = True,
    ax: AxesLike | None = None,
    **graphical: Unpack[StyleArguments],
) -> AnovaTable | None:
    """Draw the residuals against each main effect and the fit, as car's ``residualPlots``.

    A numeric term is tested by adding its square: by a t test for a linear model, and for a glm by
    the decrease in deviance, which unlike in R is divided by the dispersion. The square of the
    fitted values gives Tukey's test for nonadditivity.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`. For `rlm` the tests are NaN.
    terms : str, int or list, optional
        A formula such as ``"~ . - g"``, or names, or indices from 0. The default is all terms.
    layout : pair of int, optional
        The numbers of rows and columns of panels. Rows are added as needed.
    ask : bool
        Has no effect, because the panels share one figure.
    fitted, AsIs : bool
        Whether the fitted values, and terms in ``I()``, have panels.
    plot, tests : bool
        Whether to draw, and whether to return the tests.
    type : str
        The residuals: a type of `resid`, ``"rstandard"`` or ``"rstudent"``.
    linear, quadratic, smooth : optional
        Whether to draw a line at 0, a parabola, and a loess curve as in `crPlots`. By default a
        linear model has the parabola, and a glm the curve.
    id : bool or dict
        Whether to label the largest residuals; see `avPlot`.
    col_quad : str or int
        The color of the parabola.
    grid : bool
        Whether to draw grid lines.
    ax : Axes or array of Axes, optional
        One Axes for each panel.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    AnovaTable or None
        The statistics and their p-values, which are NaN for a factor or a basis.

    See Also
    --------
    residualPlot : One of these panels.

    Examples
    --------
    >>> residualPlots(lm("mpg ~ wt + hp", data("mtcars")))["Test stat"].round(2).tolist()
    [3.14, 2.5, 3.8]
    """
    fit = check_linear_fit(fit, "residualPlots")
    parse_graphical_arguments(graphical)
    kind = check_option("type", type, tuple(_RESIDUAL_TITLES))
    smoother = resolve_smoother(fit.is_glm if smooth is None else smooth)
    predictors = _list_predictors(fit, terms, fitted, AsIs)
    if plot:
        residuals = _compute_residuals(fit, kind)[find_used_rows(fit)]
        labeler = PointLabeler.from_fit(id, fit)
        panels = PanelGrid(fit, len(predictors), ax, graphical, grid, layout)
        for axis, predictor in zip(panels.axes, predictors, strict=True):
            x = predictor.x
            label_axes(axis, predictor.title, _RESIDUAL_TITLES[kind])
            if linear:
                draw_zero_line(axis)
            if isinstance(x, Factor):
                draw_factor_boxes(axis, x, residuals)
                continue
            draw_points(axis, x, residuals)
            if quadratic or (quadratic is None and not fit.is_glm):
                _draw_parabola(axis, x, residuals, col_quad)
            if smoother:
                draw_loess(axis, x, residuals, smoother)
            labeler.label_points(axis, x, residuals, np.abs(residuals))
        panels.show_figure()
    return _build_test_table(fit, predictors) if tests else None


def residualPlot(
    fit: LinearModelFit,
    variable: str | int = "fitted",
    type: str = "pearson",
    *,
    plot: bool = True,
    linear: bool = True,
    quadratic: bool | None = None,
    smooth: Smoothing | None = None,
    id: Identification = False,
    col_quad: Recycled = VERMILION,
    grid: bool = True,
    ax: Axes | None = None,
    **graphical: Unpack[StyleArguments],
) -> pd.Series:
    """Draw the residuals against the fitted values or one term, as car's ``residualPlot``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    variable : str or int
        ``"fitted"``, or a main effect by name or by index from 0.
    type, plot, linear, quadratic, smooth, id, col_quad, grid : optional
        As in `residualPlots`.
    ax : Axes, optional
        The Axes to draw on.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    pandas.Series
        The statistic of the curvature test and its p-value; NaN if there is no test.

    See Also
    --------
    residualPlots : The plots of all terms.

    Examples
    --------
    >>> residualPlot(lm("mpg ~ wt + hp", data("mtcars")), "hp").round(3)
      Test Pvalue
     2.497  0.019
    """
    is_fitted = variable == "fitted"
    table: Any = residualPlots(
        check_linear_fit(fit, "residualPlot"),
        [] if is_fitted else [variable],
        fitted=is_fitted,
        plot=plot,
        type=type,
        linear=linear,
        quadratic=quadratic,
        smooth=smooth,
        id=id,
        col_quad=col_quad,
        grid=grid,
        ax=ax,
        **graphical,
    )
    return NamedVector(table.to_numpy()[0] if len(table) else np.nan, ["Test", "Pvalue"])


def _list_predictors(
    fit: LinearModelFit, terms: Selector | None, includes_fitted: bool, includes_as_is: bool
) -> list[_Predictor]:
    predictors = []
    for index in select_terms(fit, "terms", terms):
        is_as_is = fit.term_labels[index].startswith("I(")
        if is_main_effect(fit, index) and (includes_as_is or not is_as_is):
            effect = build_main_effect(fit, index)
            predictors.append(_Predictor(effect.label, effect.x_name, effect.x, effect.is_linear))
    if includes_fitted:
        title = "Linear predictor" if fit.is_glm else "Fitted values"
        predictors.append(_Predictor(TUKEY_LABEL, title, fit.eta[find_used_rows(fit)], True, True))
    return predictors


def _compute_residuals(fit: LinearModelFit, kind: Any) -> np.ndarray:
    if kind == "rstudent":
        return compute_studentized_residuals(fit)
    if kind == "rstandard":
        return fit.standardize_residuals("deviance")
    return fit.compute_residuals(kind)


def _draw_parabola(ax: Axes, x: np.ndarray, y: np.ndarray, color: Recycled) -> None:
    is_finite = np.isfinite(y)
    if len(np.unique(x[is_finite])) > 2:
        parabola, _ = np.polynomial.Polynomial.fit(x[is_finite], y[is_finite], 2, full=True)
        points, heights = parabola.linspace(CURVE_POINT_COUNT)
        draw_curve(ax, points, heights, color)


def _build_test_table(fit: LinearModelFit, predictors: list[_Predictor]) -> AnovaTable:
    predictors = [item for item in predictors if not (item.is_fitted and fit.is_glm)]
    basis = build_basis(fit)
    results = np.full((len(predictors), 2), np.nan)
    for result, predictor in zip(results, predictors, strict=True):
        if predictor.is_testable and fit.is_maximum_likelihood:
            result[:] = _test_curvature(fit, basis, predictor)
    columns = {"Test stat": results[:, 0], "Pr(>|Test stat|)": results[:, 1]}
    return AnovaTable.from_columns("", columns, [predictor.label for predictor in predictors])


@ignore_float_errors
def _test_curvature(
    fit: LinearModelFit, basis: np.ndarray, predictor: _Predictor
) -> tuple[float, float]:
    used = find_used_rows(fit)
    x: Any = predictor.x
    # Where the model spans 1 and x, centering changes only the rounding error.
    is_spanned = fit.design.intercept and not (predictor.is_fitted and fit.offset is not None)
    squares = (x - x.mean()) ** 2 if is_spanned else x**2
    weighted = np.sqrt(fit.get_working_weights()[used]) * squares
    added = remove_projection(basis, weighted)
    if linalg.norm(added) <= MIN_RESIDUAL_NORM_SHARE * linalg.norm(weighted):
        return np.nan, np.nan
    if fit.is_glm:
        column = np.zeros(len(fit.eta))
        column[used] = squares
        larger = fit.refit_columns(np.column_stack([fit.design.x, column]))
        statistic = max(fit.deviance - larger.deviance, 0) / fit.dispersion
        return statistic, special.chdtrc(1, statistic)
    effect = added @ fit.compute_residuals("pearson")[used] / linalg.norm(added)
    df = fit.df_residual - 1
    statistic = effect / np.sqrt((fit.deviance - effect**2) / df) if df > 0 else np.nan
    # As in car, Tukey's test uses the normal distribution.
    return statistic, 2 * special.stdtr(np.inf if predictor.is_fitted else df, -abs(statistic))
