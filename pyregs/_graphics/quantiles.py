"""Normal and half-normal quantile plots."""

from collections.abc import Callable
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import read_variable
from pyregs._graphics.smoothing import Coordinates
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    Axes,
    build_style,
    get_axes,
    get_current_axes,
    get_style,
    label_axes,
    show_figure,
)
from pyregs._plotting.marks import draw_straight_line, draw_xy
from pyregs._plotting.scatter import compute_normal_scores, label_extremes
from pyregs._typing import VectorLike
from pyregs._validation import check_integer, check_vector

__all__ = ["halfnorm", "qqline", "qqnorm"]

# numpy's names for R's quantile types 1 to 9 (Hyndman and Fan, 1996).
_QUANTILE_METHODS = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)


def _read_sample(argument: str, values: VectorLike) -> np.ndarray:
    sample = read_variable(argument, values, Scope()).to_numbers()
    if np.isnan(sample).all():
        raise DataError(f"{argument} has only missing values.")
    return sample.copy()


def qqnorm(
    y: VectorLike,
    *,
    plot_it: bool = True,
    datax: bool = False,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Coordinates:
    """Plot a sample against normal quantiles, as R's ``qqnorm``.

    Parameters
    ----------
    y : vector
        The sample.
    plot_it : bool, default True
        Whether to draw.
    datax : bool, default False
        Whether the sample is on the x axis.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments, such as ``main`` and ``pch``.

    Returns
    -------
    Coordinates
        The points, in the order of `y`. A missing value gives NaN.

    See Also
    --------
    qqline, halfnorm

    Examples
    --------
    >>> qqnorm([2.5, 1.0, 4.0]).x.round(3).tolist()
    [0.0, -0.869, 0.869]
    """
    sample = _read_sample("y", y)
    scores = compute_normal_scores(sample)
    coordinates = Coordinates(sample, scores) if datax else Coordinates(scores, sample)
    style = build_style(graphical)
    if not plot_it:
        return coordinates
    titles = [style.get("xlab", "Theoretical Quantiles"), style.get("ylab", "Sample Quantiles")]
    arguments = {**graphical, "xlab": None, "ylab": None}
    if datax:
        # In R, xlab, ylab and ylim follow their variables to the other axis.
        titles.reverse()
        arguments |= {"xlim": graphical.get("ylim"), "ylim": graphical.get("xlim")}
    (panel,) = axes = get_axes(ax, graphical=arguments)
    draw_xy(panel, coordinates.x, coordinates.y, style)
    label_axes(panel, titles[0], titles[1], "Normal Q-Q Plot")
    show_figure(axes)
    return coordinates


def qqline(
    y: VectorLike,
    datax: bool = False,
    distribution: Callable[[np.ndarray], VectorLike] | None = None,
    probs: VectorLike = (0.25, 0.75),
    qtype: int = 7,
    *,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Add the line through two quantiles to a Q-Q plot, as R's ``qqline``.

    Parameters
    ----------
    y : vector
        The sample.
    datax : bool, default False
        Whether the sample is on the x axis.
    distribution : callable, optional
        The theoretical quantile function. The default is the standard normal's.
    probs : pair of float, default (0.25, 0.75)
        The probabilities of the two quantiles.
    qtype : int, default 7
        R's type of sample quantile, from 1 to 9.
    ax : Axes, optional
        The default is the current Axes. Its limits do not change.
    **graphical
        R's graphical arguments, such as ``col`` and ``lty``.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    qqnorm, abline

    Examples
    --------
    >>> errors = resid(lm("mpg ~ wt", data("mtcars")))
    >>> coordinates = qqnorm(errors)
    >>> len(qqline(errors, col=2).lines)
    2
    """
    probabilities = check_vector("probs", probs, 0)
    if len(probabilities) != 2 or probabilities.max() > 1 or not np.ptp(probabilities):
        raise ValueError(f"probs must be two different probabilities, not {probs!r:.80}.")
    method = _QUANTILE_METHODS[check_integer("qtype", qtype, 1, len(_QUANTILE_METHODS)) - 1]
    observed = np.nanquantile(_read_sample("y", y), probabilities, method=method)
    theoretical = check_vector("distribution(probs)", (distribution or ndtri)(probabilities))
    horizontal, vertical = (observed, theoretical) if datax else (theoretical, observed)
    style = build_style(graphical)
    if not np.ptp(horizontal):
        raise DataError(f"Both quantiles equal {horizontal[0]:g}, so the line has no slope.")
    slope = (vertical[1] - vertical[0]) / (horizontal[1] - horizontal[0])
    ax = get_current_axes(ax)
    draw_straight_line(ax, vertical[0] - slope * horizontal[0], slope, style)
    return ax


def halfnorm(
    x: VectorLike,
    nlab: int = 2,
    labs: VectorLike | None = None,
    *,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Plot sorted absolute values against half-normal quantiles, as faraway's ``halfnorm``.

    Parameters
    ----------
    x : vector
        The values, such as leverages or Cook's distances. Missing values are omitted.
    nlab : int, default 2
        The number of largest values to label.
    labs : vector, optional
        A label for each value. The default is the index of a Series, or positions from 0.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments, such as ``ylab`` and ``pch``.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    qqnorm

    Notes
    -----
    A label is drawn next to its symbol. In faraway it replaces the symbol, and counts from 1.

    Examples
    --------
    >>> ax = halfnorm(hatvalues(lm("mpg ~ wt", data("mtcars"))), nlab=1)
    >>> ax.texts[0].get_text()
    'Lincoln Continental'
    """
    magnitudes = np.abs(_read_sample("x", x))
    label_count = check_integer("nlab", nlab)
    if labs is None:
        labs = x.index if isinstance(x, pd.Series) else range(len(magnitudes))
    if len(labs) != len(magnitudes):
        raise ValueError(f"labs has {len(labs)} values, but x has {len(magnitudes)}.")
    n = np.count_nonzero(~np.isnan(magnitudes))
    order = np.argsort(magnitudes, kind="stable")[:n]
    quantiles = ndtri((n + np.arange(1, n + 1)) / (2 * n + 1))
    sorted_values = magnitudes[order]
    (panel,) = axes = get_axes(ax, graphical=graphical)
    panel.update_datalim([(quantiles[0], 0)])
    draw_xy(panel, quantiles, sorted_values, get_style(panel))
    labels = np.asarray(labs, dtype=object)[order]
    label_extremes(panel, quantiles, sorted_values, quantiles, labels, label_count)
    label_axes(panel, "Half-normal quantiles", "Sorted Data")
    return show_figure(axes)
