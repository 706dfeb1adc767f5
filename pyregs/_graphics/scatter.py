"""`plot` of anything but a result: vectors, formulas, tables and functions."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._frames.table import is_table
from pyregs._graphics.boxplots import BOX_FILL, BoxOptions, split_by_groups
from pyregs._graphics.curves import curve
from pyregs._graphics.histograms import compute_histogram
from pyregs._graphics.inputs import (
    Variable,
    build_index_variable,
    read_columns,
    read_formula,
    read_xy,
)
from pyregs._graphics.scatter_matrix import plot_pairs
from pyregs._plotting.bars import draw_counts, draw_spine_plot
from pyregs._plotting.canvas import (
    Axes,
    AxesLike,
    get_axes,
    get_style,
    label_axes,
    show_figure,
)
from pyregs._plotting.marks import draw_xy
from pyregs._typing import RowValues

_MAX_LEVELS = 1000  # A factor with more levels is an identifier, or numbers that were read as text.


def plot_data(
    x: Any,
    y: Any = None,
    data: Any = None,
    *,
    subset: RowValues | None = None,
    ax: AxesLike | None = None,
    **graphical: Any,
) -> Any:
    """Draw what R's `plot` draws for vectors, a formula, a table or a function.

    Parameters
    ----------
    y : array-like or DataFrame, optional
        The y values. After a formula, the data; after a function, the start of its domain.
    data : DataFrame, optional
        The data of a formula. After two vectors, R's `type`; after a function, its domain's end.
    subset : str or array-like, optional
        The rows of a formula's data to draw.
    ax : Axes, optional
        Where to draw.
    **graphical
        R's graphical arguments; for box plots, also those of `boxplot`, such as ``varwidth``.
    """
    scope = Scope()
    if isinstance(x, str):
        return _plot_formula(x, y if data is None else data, subset, scope, ax, graphical)
    if callable(x) and subset is None:
        domain = {"from_": y, "to": data} | graphical
        return curve(x, ax=ax, **domain)  # type: ignore[arg-type]
    if isinstance(data, str):
        graphical["type"] = data
    elif data is not None:
        raise TypeError("data applies only if x is a formula.")
    if subset is not None:
        raise TypeError("subset applies only if x is a formula.")
    if y is None and is_table(x) and len(columns := read_columns("x", x, scope)) > 2:
        return plot_pairs(columns, ax, graphical)
    x_variable, y_variable = read_xy(x, y, scope)
    is_single_factor = y is None and y_variable.is_factor and np.ndim(x) == 1
    if x_variable.is_factor:
        return _plot_relations([x_variable], y_variable, ax, graphical)
    (panel,) = axes = get_axes(ax, graphical=graphical)
    if is_single_factor:
        counts = _check_groups(y_variable).value_counts()
        draw_counts(panel, counts.to_numpy(), list(counts.index))
    else:
        _draw_scatter(panel, x_variable, y_variable)
    return show_figure(axes)


def _plot_formula(
    formula: str,
    data: Any,
    subset: Any,
    scope: Scope,
    ax: AxesLike | None,
    graphical: Mapping[str, Any],
) -> Any:
    variables = read_formula(formula, data, subset, scope)
    graphical = variables.select_arguments(graphical)
    response = variables.response
    predictors = variables.predictors
    if response is None:
        if len(predictors) > 2:
            return plot_pairs(predictors, ax, graphical)
        *predictors, response = predictors
    predictors = predictors or [build_index_variable(len(response))]
    return _plot_relations(predictors, response, ax, graphical)


def _plot_relations(
    predictors: list[Variable],
    response: Variable,
    ax: AxesLike | None,
    graphical: Mapping[str, Any],
) -> Any:
    graphical = dict(graphical)
    box_options = BoxOptions()
    if not response.is_factor and any(predictor.is_factor for predictor in predictors):
        names = graphical.keys() & {field.name for field in fields(BoxOptions)}
        box_options = BoxOptions(**{name: graphical.pop(name) for name in names})
    axes = get_axes(ax, len(predictors), graphical=graphical)
    for panel, predictor in zip(axes, predictors):
        _draw_relation(panel, predictor, response, box_options)
    return show_figure(axes)


def _draw_relation(ax: Axes, x: Variable, y: Variable, box_options: BoxOptions) -> None:
    """Draw a spine plot if `y` is a factor, box plots if `x` is, and otherwise a scatter plot."""
    if y.is_factor:
        if x.is_factor:
            groups = _check_groups(x)
        else:
            breaks = compute_histogram(x).breaks
            labels = [f"{lower:g}–{upper:g}" for lower, upper in pairwise(breaks)]
            groups = pd.cut(x.to_numbers(), breaks, labels=labels, include_lowest=True)
        draw_spine_plot(ax, pd.crosstab(groups, _check_groups(y)))
    elif x.is_factor:
        _check_groups(x)
        statistics = box_options.compute_statistics(split_by_groups(y, [x]))
        box_options.draw_statistics(ax, statistics, get_style(ax, col=BOX_FILL))
        if box_options.horizontal:
            x, y = y, x
    else:
        _draw_scatter(ax, x, y)
    label_axes(ax, x.name, y.name)


def _check_groups(variable: Variable) -> pd.Categorical:
    groups = variable.to_groups()
    if len(groups.categories) > _MAX_LEVELS:
        raise DataError(
            f"{variable.name} has {len(groups.categories):,} levels, and a plot can show "
            f"{_MAX_LEVELS:,}. If it holds numbers, convert it with pandas.to_numeric."
        )
    return groups


def _draw_scatter(ax: Axes, x: Variable, y: Variable) -> None:
    for axis, variable in ((ax.xaxis, x), (ax.yaxis, y)):
        if variable.is_date:
            axis.axis_date()
    draw_xy(ax, x.to_coordinates(), y.to_coordinates(), get_style(ax))
    label_axes(ax, x.name, y.name)
