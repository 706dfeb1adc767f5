"""`interaction_plot`: a summary of a response at each combination of two factors."""

from collections.abc import Callable
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import read_variables
from pyregs._plotting.arguments import GraphicalArguments, select_style
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, get_axes, get_style, label_axes, show_figure
from pyregs._plotting.marks import MATPLOT_SYMBOLS, draw_legend, draw_xy
from pyregs._typing import VectorLike

__all__ = ["interaction_plot"]


def interaction_plot(
    x_factor: VectorLike,
    trace_factor: VectorLike,
    response: VectorLike,
    fun: Callable[[np.ndarray], float] = np.mean,
    *,
    legend: bool = True,
    trace_label: str | None = None,
    fixed: bool = False,
    leg_bg: str | None = None,
    leg_bty: str = "n",
    xtick: bool = False,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Plot the mean response for each pair of levels, as R's ``interaction.plot``.

    Parameters
    ----------
    x_factor : vector
        Its levels are at 1, 2, ... on the x axis, or at their values if they are ordered numbers.
    trace_factor : vector
        Each of its levels has a line.
    response : vector
        The values to summarize. An empty cell interrupts its line.
    fun : callable, default numpy.mean
        Maps the array of a cell's values to one number.
    legend : bool, default True
        Whether to draw a legend.
    trace_label : str, optional
        The title of the legend. The default is the name of `trace_factor`.
    fixed : bool, default False
        Whether the legend is in the order of the levels, and not that of the lines' right ends.
    leg_bg : str, optional
        Has no effect: the legend is outside the panel.
    leg_bty : {"n", "o"}, default "n"
        Whether the legend has a frame.
    xtick : bool, default False
        Whether the x axis has tick marks.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments. ``col``, ``lty``, ``lwd`` and ``pch`` are recycled over the
        lines, and ``type="b"`` adds symbols.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    boxplot, matplot

    Examples
    --------
    >>> cars = data("mtcars")
    >>> interaction_plot(cars["cyl"], cars["am"], cars["mpg"]).get_ylabel()
    'mean of mpg'
    """
    x, trace, y = read_variables(
        Scope(), x_factor=x_factor, trace_factor=trace_factor, response=response
    )
    x_groups = x.to_groups()
    trace_groups = trace.to_groups()
    cells = np.full((len(trace_groups.categories), len(x_groups.categories)), np.nan)
    grouped = pd.Series(y.to_numbers()).groupby([trace_groups.codes, x_groups.codes])
    for (row, column), values in grouped:
        if row >= 0 and column >= 0:
            cells[row, column] = fun(values.to_numpy(copy=True))
    positions = np.arange(1.0, cells.shape[1] + 1)
    if getattr(getattr(x_factor, "dtype", None), "ordered", False):
        level_values = pd.to_numeric(x_groups.categories, errors="coerce")
        positions = positions if level_values.hasnans else level_values.to_numpy(dtype=float)

    (panel,) = axes = get_axes(ax, graphical=graphical)
    style = get_style(panel, type="l", lty=range(len(cells), 0, -1), pch=MATPLOT_SYMBOLS)
    keys = [
        draw_xy(panel, positions, trace_values, select_style(style, index))
        for index, trace_values in enumerate(cells)
    ]
    panel.set_xticks(positions, x_groups.categories, **PLAIN_TEXT)
    panel.tick_params(bottom=xtick)
    if legend:
        order = np.arange(len(cells)) if fixed else np.argsort(-cells[:, -1], kind="stable")
        draw_legend(
            panel,
            [keys[index] for index in order],
            list(trace_groups.categories[order]),
            title=trace.name if trace_label is None else trace_label,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=leg_bty != "n",
        )
    label_axes(panel, x.name, f"{getattr(fun, '__name__', 'fun')} of {y.name}")
    return show_figure(axes)
