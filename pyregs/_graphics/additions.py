"""Functions that add to the current plot: lines, points and straight lines."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from pyregs._design.design import INTERCEPT
from pyregs._exceptions import emit_warning
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import build_index_variable, read_formula, read_variable, read_xy
from pyregs._plotting.arguments import GraphicalArguments, select_style
from pyregs._plotting.canvas import Axes, build_style, get_current_axes
from pyregs._plotting.marks import draw_straight_line, draw_xy, get_line_properties
from pyregs._typing import DataLike, MatrixLike, Numbers, RowValues, VectorLike
from pyregs._validation import check_scalar, check_vector

__all__ = ["abline", "lines", "points"]

_CURVE_POINT_COUNT = 101


def lines(
    x: MatrixLike | str,
    y: VectorLike | DataLike | None = None,
    data: DataLike | str | None = None,
    *,
    subset: RowValues | None = None,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Add connected line segments to a plot, as R's ``lines``.

    Parameters
    ----------
    x : vector, formula, table or result of lowess
        The x coordinates, or both coordinates. A vector alone is plotted against 1, 2, ...
    y : vector, optional
        The y coordinates; after a formula, the data. A missing value interrupts the line.
    data : DataFrame, dict or str, optional
        The variables of the formula; after two vectors, R's ``type``.
    subset : str or vector, optional
        The rows of the formula's data to draw.
    ax : Axes, optional
        The default is the current Axes. Its limits do not change.
    **graphical
        R's graphical arguments, such as ``col``, ``lwd``, ``lty`` and ``type``.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    points, abline, curve

    Examples
    --------
    >>> cars = data("mtcars")
    >>> ax = plot("mpg ~ wt", cars)
    >>> lines(lowess(cars["wt"], cars["mpg"]), col="red") is ax
    True
    """
    return _add_series(x, y, data, subset, ax, {"type": "l", **graphical})


def points(
    x: MatrixLike | str | float,
    y: Numbers | DataLike | None = None,
    data: DataLike | str | None = None,
    *,
    subset: RowValues | None = None,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Add symbols to a plot, as R's ``points``.

    Parameters
    ----------
    x : float, vector, formula or table
        The x coordinates, or both coordinates. A vector alone is plotted against 1, 2, ...
    y : float or vector, optional
        The y coordinates; after a formula, the data.
    data : DataFrame, dict or str, optional
        The variables of the formula; after two vectors, R's ``type``.
    subset : str or vector, optional
        The rows of the formula's data to draw.
    ax : Axes, optional
        The default is the current Axes. Its limits do not change.
    **graphical
        R's graphical arguments, such as ``col``, ``pch`` and ``cex``.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    lines, legend

    Examples
    --------
    >>> ax = plot([3, 1, 2], type="l")
    >>> points(2, 1, col="red", pch=20, cex=2) is ax
    True
    """
    return _add_series(x, y, data, subset, ax, graphical)


def _add_series(
    x: Any, y: Any, data: Any, subset: Any, ax: Axes | None, graphical: Mapping[str, Any]
) -> Axes:
    scope = Scope()
    if isinstance(x, str):
        variables = read_formula(x, y if data is None else data, subset, scope)
        if variables.response is None or len(variables.predictors) > 1:
            raise ValueError(f"The formula must have a response and one term, unlike {x!r}.")
        y_variable = variables.response
        (x_variable,) = variables.predictors or [build_index_variable(len(y_variable))]
        graphical = variables.select_arguments(graphical)
    elif isinstance(data, str):
        return _add_series(x, y, None, subset, ax, {**graphical, "type": data})
    elif data is not None or subset is not None:
        raise TypeError("data and subset apply only if x is a formula.")
    elif y is not None and np.shape(x) == np.shape(y) == (0,):
        return get_current_axes(ax)
    else:
        x_variable, y_variable = read_xy(x, y, scope)
    style = build_style(graphical)
    ax = get_current_axes(ax)
    draw_xy(ax, x_variable.to_coordinates(), y_variable.to_coordinates(), style)
    return ax


def abline(
    a: Any = None,
    b: float | None = None,
    h: Numbers | None = None,
    v: Numbers | None = None,
    reg: Any = None,
    coef: VectorLike | None = None,
    untf: bool = False,
    *,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Add straight lines to a plot, as R's ``abline``.

    Parameters
    ----------
    a : float, vector or fit, optional
        The intercept; or, without `b`, the same as `coef` or `reg`.
    b : float, optional
        The slope.
    h, v : float or vector, optional
        The positions of horizontal and vertical lines.
    reg : fit, optional
        A fit with one predictor.
    coef : vector, optional
        The intercept and the slope.
    untf : bool, default False
        On a log axis, whether the equation is in the original units and not their base-10
        logarithms.
    ax : Axes, optional
        The default is the current Axes. Its limits do not change.
    **graphical
        R's graphical arguments. ``col``, ``lwd`` and ``lty`` are recycled over the lines.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    lines, qqline

    Notes
    -----
    A fit of ``y ~ 1`` gives a horizontal line. R takes its one coefficient for a slope.

    Examples
    --------
    >>> cars = data("mtcars")
    >>> ax = plot("mpg ~ wt", cars)
    >>> abline(lm("mpg ~ wt", cars), col="darkorange", lwd=2) is ax
    True
    """
    equation = _read_equation(a, b, reg, coef)
    if equation is None and h is None and v is None:
        raise TypeError("abline needs a and b, a fit, coef, h or v.")
    style = build_style(graphical)
    ax = get_current_axes(ax)
    line_count = 0
    if equation is not None:
        intercept, slope = equation
        if untf and "log" in (ax.get_xscale(), ax.get_yscale()):
            space = np.geomspace if ax.get_xscale() == "log" else np.linspace
            x = space(*ax.get_xlim(), _CURVE_POINT_COUNT)
            ax.plot(x, intercept + slope * x, **get_line_properties(style))
        else:
            draw_straight_line(ax, intercept, slope, select_style(style, 0))
        line_count += 1
    for argument, positions, draw_line in (("h", h, ax.axhline), ("v", v, ax.axvline)):
        if positions is None or not np.size(positions):
            continue
        for position in read_variable(argument, np.ravel(positions), Scope()).to_numbers():
            draw_line(position, **get_line_properties(style, line_count))
            line_count += 1
    return ax


def _read_equation(a: Any, b: Any, reg: Any, coef: Any) -> tuple[float, float] | None:
    """Return the intercept and the slope, or None if no argument gives them."""
    sources = [source for source in (a, reg, coef) if source is not None]
    if len(sources) > 1 or (b is not None and a is None):
        raise TypeError("abline takes only one of: a and b, reg, and coef.")
    if not sources:
        return None
    if b is not None:
        return check_scalar("a", np.asarray(a)), check_scalar("b", np.asarray(b))
    (source,) = sources
    is_fit = callable(getattr(source, "coef", None))
    coefficients = source.coef() if is_fit else source
    if np.ndim(coefficients) > 1:
        raise ValueError(f"abline needs one vector of coefficients, not {np.shape(coefficients)}.")
    if len(np.ravel(coefficients)) > 2:
        emit_warning(f"abline uses only the first two of {len(coefficients)} coefficients.")
    first, *others = check_vector("coef", np.ravel(coefficients)[:2])
    if others:
        return first, others[0]
    if not is_fit:
        raise ValueError("abline needs an intercept and a slope, but b is missing.")
    return (first, 0.0) if INTERCEPT in coefficients else (0.0, first)
