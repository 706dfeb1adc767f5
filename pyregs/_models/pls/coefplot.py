"""The plot of the coefficients of a pcr or plsr fit against its columns."""

from typing import Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._models.pls.fit import ComponentsFit, check_components_fit
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    PLAIN_TEXT,
    Axes,
    AxesLike,
    get_axes,
    label_axes,
    set_integer_ticks,
    show_figure,
)
from pyregs._plotting.colors import GRAY
from pyregs._plotting.curves import draw_curves
from pyregs._plotting.marks import LegendPosition, convert_legend_position, draw_legend
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_option

__all__ = ["coefplot"]

_MAX_TICK_LABELS = 30
_NUMBER_PATTERN = r"(-?\d+\.?\d*)"


def coefplot(
    fit: ComponentsFit,
    ncomp: Numbers | None = None,
    *,
    intercept: bool = False,
    separate: bool = False,
    labels: Literal["names", "numbers"] | VectorLike | None = None,
    legendpos: LegendPosition | None = None,
    ax: AxesLike | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes | np.ndarray:
    """Draw the coefficients of a `pcr` or `plsr` fit by column, as pls's ``coefplot`` does.

    Parameters
    ----------
    fit : ComponentsFit
        The fit.
    ncomp : int or array-like, optional
        The numbers of components, each of which gives a curve. The default is the largest.
    intercept : bool
        Draw the intercept first.
    separate : bool
        Draw each curve in its own panel.
    labels : {"names", "numbers"} or array-like, optional
        Label the x axis with the columns' names, or with these labels; or draw each coefficient
        at the number in its column's name, such as a wavelength. The default counts from 1.
    legendpos : str, optional
        The position of the legend, such as "topright".
    ax : Axes or array of Axes, optional
        The Axes to draw on, one for each panel.
    **graphical
        R's graphical arguments, such as `main` and `col`; see `par`.

    Returns
    -------
    Axes or ndarray of Axes
        The plot, or its panels.

    See Also
    --------
    validationplot : The error by the number of components.

    Examples
    --------
    >>> fit = plsr("mpg ~ .", data("mtcars"), scale=True)
    >>> coefplot(fit, ncomp=[1, 2], labels="names").get_ylabel()
    'regression coefficient'
    """
    check_components_fit(fit, "coefplot")
    location = legendpos and convert_legend_position("legendpos", legendpos)
    counts = fit.ncomp if ncomp is None else ncomp
    table = pd.DataFrame(fit.coef(counts, intercept))
    curves = dict(zip(fit.get_path_labels(fit.select_path(counts)), table.to_numpy().T))
    x, tick_labels = _locate_columns(table.index, labels)

    panels = [{name: curve} for name, curve in curves.items()] if separate else [curves]
    axes = get_axes(ax, len(panels), graphical=graphical)
    for axis, panel in zip(axes, panels):
        axis.axhline(0, color=GRAY, linewidth=0.8)
        draw_curves(axis, x, panel)
        if location:
            draw_legend(axis, *axis.get_legend_handles_labels(), loc=location, fontsize="small")
        title_parts = [fit.design.response_name, *panel] if separate else [fit.design.response_name]
        label_axes(axis, "variable", "regression coefficient", ", ".join(title_parts))
        if tick_labels is None:
            set_integer_ticks(axis)
        else:
            stride = 1 + (len(x) - 1) // _MAX_TICK_LABELS
            axis.set_xticks(x[::stride], tick_labels[::stride], rotation=90, **PLAIN_TEXT)
    return show_figure(axes)


def _locate_columns(
    names: pd.Index, labels: str | VectorLike | None
) -> tuple[np.ndarray, list[str] | None]:
    """Return the x coordinate of each coefficient, and the labels of the ticks if they are text."""
    positions = np.arange(1, len(names) + 1)
    if labels is None:
        return positions, None
    if not isinstance(labels, str):
        if len(labels) != len(names):
            raise ValueError(f"labels has {len(labels)} values for {len(names)} coefficients.")
        return positions, [str(label) for label in labels]
    if check_option("labels", labels, ("names", "numbers")) == "names":
        return positions, names.tolist()
    numbers = names.str.extract(_NUMBER_PATTERN, expand=False).astype(float)
    if numbers.hasnans:
        raise ValueError(
            f'labels="numbers" needs a number in every name, but {names[numbers.isna()][0]!r} '
            "has none."
        )
    return numbers.to_numpy(), None
