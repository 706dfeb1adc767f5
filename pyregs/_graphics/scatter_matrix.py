"""`pairs`: a scatter plot for each pair of variables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np

from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import Variable, read_columns, read_formula
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    PLAIN_TEXT,
    AxesLike,
    build_style,
    get_axes,
    scale_font_size,
    show_figure,
)
from pyregs._plotting.device import create_matrix_panels, set_current_axes
from pyregs._plotting.marks import draw_xy
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import check_scalar

__all__ = ["pairs"]

_MAX_PAIRS_COLUMNS = 30  # The number of panels is the square of this.

type PanelFunction = Callable[[np.ndarray, np.ndarray], object] | Literal["panel"] | None
"""Draws x and y on the current Axes. "panel" selects the default, and None hides the panel."""


def pairs(
    x: MatrixLike | str,
    data: DataLike | None = None,
    *,
    labels: VectorLike | None = None,
    panel: PanelFunction = "panel",
    lower_panel: PanelFunction = "panel",
    upper_panel: PanelFunction = "panel",
    subset: RowValues | None = None,
    gap: float = 1,
    cex_labels: float = 1,
    ax: AxesLike | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> np.ndarray:
    """Draw a matrix of scatter plots, as R's ``pairs``.

    Parameters
    ----------
    x : table or formula
        The variables, such as ``"~ a + b + c"``. A factor is plotted as its level numbers.
    data : DataFrame or dict, optional
        The variables of the formula.
    labels : vector, optional
        The names on the diagonal.
    panel : callable, optional
        A function of x and y that draws with `points`, `lines` or `abline`, in place of the
        scatter plot.
    lower_panel, upper_panel : callable or None, optional
        The same for one side of the diagonal. None omits those panels.
    subset : str or vector, optional
        The rows of the formula's data to draw.
    gap : float, default 1
        The relative distance between the panels.
    cex_labels : float, default 1
        The relative size of the names.
    ax : array of Axes, optional
        One for each panel, by rows. The default is a new figure, even under ``par(mfrow=)``.
    **graphical
        R's graphical arguments. ``main`` is the title of the figure.

    Returns
    -------
    ndarray
        The square array of Axes.

    See Also
    --------
    plot, matplot

    Examples
    --------
    >>> pairs("~ mpg + wt", data("mtcars")).shape
    (2, 2)
    """
    scope = Scope()
    arguments: Mapping[str, Any] = graphical
    if isinstance(x, str):
        variables = read_formula(x, data, subset, scope)
        response = [] if variables.response is None else [variables.response]
        columns = response + variables.predictors
        arguments = variables.select_arguments(graphical)
    elif data is not None or subset is not None:
        raise TypeError("data and subset apply only if x is a formula.")
    else:
        columns = read_columns("x", x, scope)
    if labels is not None:
        if len(labels) != len(columns):
            raise ValueError(f"labels has {len(labels)} values for {len(columns)} variables.")
        columns = [Variable(str(label), column.value) for label, column in zip(labels, columns)]
    functions = {"panel": panel, "lower_panel": lower_panel, "upper_panel": upper_panel}
    for name, function in functions.items():
        if not callable(function) and function not in ("panel", None):
            raise TypeError(f"{name} must be a function of x and y, or None, not {function!r:.80}.")
    lower_panel = panel if lower_panel == "panel" else lower_panel
    upper_panel = panel if upper_panel == "panel" else upper_panel
    gap = check_scalar("gap", gap, 0)
    return plot_pairs(columns, ax, arguments, gap, cex_labels, lower_panel, upper_panel)


def plot_pairs(
    columns: Sequence[Variable],
    ax: AxesLike | None,
    graphical: Mapping[str, Any],
    gap: float = 1,
    label_scale: float = 1,
    lower_panel: PanelFunction = "panel",
    upper_panel: PanelFunction = "panel",
) -> np.ndarray:
    """Draw the scatter plot matrix of `columns`, and return the square array of Axes."""
    size = len(columns)
    if not 2 <= size <= _MAX_PAIRS_COLUMNS:
        raise DataError(f"pairs needs 2 to {_MAX_PAIRS_COLUMNS} variables, but has {size}.")
    coordinates = [column.to_coordinates() for column in columns]
    style = build_style(graphical, cex=0.7)
    panel_arguments = {**graphical, "main": None}
    axes = get_axes(
        create_matrix_panels(size, gap) if ax is None else ax, size**2, graphical=panel_arguments
    )
    additions = []
    for index, panel in enumerate(axes):
        row, column = divmod(index, size)
        if row != column:
            x = coordinates[column]
            y = coordinates[row]
            function = lower_panel if row > column else upper_panel
            draw_xy(panel, x, y, style if function == "panel" else {"type": ["n"]})
            panel.set_visible(function is not None)
            if callable(function):
                additions.append((function, panel, x, y))
            continue
        panel.annotate(
            columns[row].name,
            (0.5, 0.5),
            xycoords="axes fraction",
            ha="center",
            va="center",
            fontsize=scale_font_size(label_scale),
            **PLAIN_TEXT,
        )
    # An addition fixes the shared limits, so all data must be drawn before the first one.
    for function, panel, x, y in additions:
        set_current_axes(panel)
        function(x.copy(), y.copy())
    if "main" in style:
        axes[0].figure.suptitle(style["main"], **PLAIN_TEXT)
    return show_figure(axes).reshape(size, size)
