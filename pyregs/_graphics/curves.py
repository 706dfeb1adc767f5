"""`curve` and `matplot`: the graph of a function, and the columns of a matrix."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import build_index_variable, find_title, read_columns
from pyregs._plotting.arguments import GraphicalArguments, select_style
from pyregs._plotting.canvas import (
    Axes,
    build_style,
    compute_data_range,
    get_axes,
    get_current_axes,
    label_axes,
    show_figure,
)
from pyregs._plotting.device import has_current_axes
from pyregs._plotting.marks import MATPLOT_SYMBOLS, draw_xy
from pyregs._typing import MatrixLike
from pyregs._validation import check_integer, check_pairing, check_scalar

__all__ = ["curve", "matplot"]


def curve(
    expr: Callable[[np.ndarray], Any],
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    *,
    xname: str = "x",
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Draw a function, as R's ``curve``.

    Parameters
    ----------
    expr : callable
        Maps an array of x to an array of y.
    from_, to : float, optional
        The domain. The defaults are ``xlim``, or the range of the plot if `add`, or 0 and 1.
    n : int, default 101
        The number of points, which are evenly spaced on the x axis.
    add : bool, default False
        Whether to add to the current plot.
    xname : str, default "x"
        The name of the function's argument, for the axis titles.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments, such as ``col``, ``lty`` and ``log``.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    lines, abline

    Notes
    -----
    R also takes an expression in ``x``; write it as ``lambda x: ...``.

    Examples
    --------
    >>> curve(lambda x: x**2, -1, 1).lines[0].get_xydata()[0].tolist()
    [-1.0, 1.0]
    """
    if not callable(expr):
        raise TypeError(f"expr must be a function such as lambda x: x**2, not {expr!r:.80}.")
    style = build_style(graphical, type="l")
    is_added = add and (ax is not None or has_current_axes())
    domain = (0.0, 1.0)
    is_logarithmic = "x" in style.get("log", "")
    if is_added:
        ax = get_current_axes(ax)
        domain = compute_data_range(ax)
        is_logarithmic = ax.get_xscale() == "log"
    default_start, default_stop = style.get("xlim", domain)
    lower_bound = 0 if is_logarithmic else -np.inf
    start = check_scalar(
        "from_", default_start if from_ is None else from_, lower_bound, inclusive=False
    )
    stop = check_scalar("to", default_stop if to is None else to, lower_bound, inclusive=False)
    x = (np.geomspace if is_logarithmic else np.linspace)(start, stop, check_integer("n", n, 1))
    y = np.asarray(expr(x.copy()), dtype=float).ravel()
    if len(y) != len(x):
        raise ValueError(f"expr must return one value for each of {len(x)} x, but gave {len(y)}.")
    if is_added and ax is not None:
        draw_xy(ax, x, y, style)
        return ax
    (panel,) = axes = get_axes(ax, graphical=graphical)
    draw_xy(panel, x, y, style)
    name = getattr(expr, "__name__", "")
    name = name if name.isidentifier() else find_title(expr, Scope(), "f")
    label_axes(panel, xname, f"{name}({xname})")
    return show_figure(axes)


def matplot(
    x: MatrixLike | None = None,
    y: MatrixLike | None = None,
    *,
    add: bool = False,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Plot the columns of one matrix against those of another, as R's ``matplot``.

    Parameters
    ----------
    x, y : vector or matrix
        They have the same number of rows, and the columns of the narrower one are recycled. One
        of them alone is plotted against 1, 2, ...
    add : bool, default False
        Whether to add to the current plot, as R's ``matlines`` and ``matpoints`` do.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments. ``type``, ``col`` (1 to 6), ``lty`` (1 to 5), ``lwd``, ``pch``
        (digits, then letters) and ``cex`` are recycled over the columns.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    lines, legend

    Examples
    --------
    >>> fit = lm_ridge("mpg ~ wt + hp", data("mtcars"), lambda_=range(10))
    >>> len(matplot(fit.lambda_, coef(fit).iloc[:, 1:], type="l").lines)
    2
    """
    scope = Scope()
    if y is None:
        y = x
        x = None
    if y is None:
        raise TypeError("matplot needs x or y.")
    check_pairing(x=x, y=y)
    y_columns = read_columns("y", y, scope)
    row_count = len(y_columns[0])
    x_columns = [build_index_variable(row_count)] if x is None else read_columns("x", x, scope)
    if len(x_columns[0]) != row_count:
        raise DataError(f"x has {len(x_columns[0])} rows, but y has {row_count}.")
    arguments: dict[str, Any] = dict(graphical)
    for name in ("type", "pch"):
        if isinstance(arguments.get(name), str):
            arguments[name] = list(arguments[name])  # R reads "plb" as one value for each column.
    style = build_style(arguments, col=range(1, 7), lty=range(1, 6), pch=MATPLOT_SYMBOLS)

    panel = get_current_axes(ax) if add else get_axes(ax, graphical=arguments)[0]
    for index in range(max(len(x_columns), len(y_columns))):
        x_values = x_columns[index % len(x_columns)].to_numbers()
        y_values = y_columns[index % len(y_columns)].to_numbers()
        draw_xy(panel, x_values, y_values, select_style(style, index))
    if add:
        return panel
    label_axes(panel, "" if x is None else find_title(x, scope, "x"), find_title(y, scope, "y"))
    return show_figure([panel])
