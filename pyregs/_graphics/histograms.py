"""`hist`, with R's break points."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._exceptions import DataError, emit_warning
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import Variable, read_variable
from pyregs._numbers import round_significant
from pyregs._plotting.arguments import GraphicalArguments, Recycled
from pyregs._plotting.bars import draw_bins
from pyregs._plotting.canvas import (
    Axes,
    build_style,
    get_axes,
    get_current_axes,
    label_axes,
    show_figure,
)
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_option, check_scalar, check_vector

__all__ = ["Histogram", "hist"]

type Breaks = str | Numbers | Callable[[np.ndarray], Numbers]

# The defaults of R's `pretty`: the preference for the next larger unit, and for 5 over 2.
_HIGH_UNIT_BIAS = 1.5
_UNIT_5_BIAS = 0.5 + 1.5 * _HIGH_UNIT_BIAS
_CONSTANT_SHRINKAGE = 0.75
_ROUNDING_TOLERANCE = 1e-10  # As a fraction of the unit.
_MAX_BIN_COUNT = 1_000_000
_EQUAL_WIDTH_TOLERANCE = 1e-7  # As a fraction of the range of the breaks.
_MIN_RELATIVE_WIDTH = 4 * np.finfo(float).eps  # A narrower range of values counts as a constant.
_SCOTT_FACTOR = 3.5  # Scott (1979): the optimal width for normal data, in sd / n^(1/3).
_FD_SIGNIFICANT_DIGITS = 5  # R rounds first, so that rounding error is not an interquartile range.
_FD_TAIL_PROBABILITIES = 0.5 ** np.arange(2, 10)


@dataclass(frozen=True, eq=False, repr=False)
class Histogram(Result):
    """The result of `hist`.

    Attributes
    ----------
    breaks : ndarray
        The boundaries of the bins.
    counts : ndarray
        The number of values in each bin.
    density : ndarray
        The heights at which the total area is 1.
    mids : ndarray
        The midpoints of the bins.
    xname : str
        The name of the variable.
    equidist : bool
        Whether all bins have the same width.
    """

    breaks: np.ndarray
    counts: np.ndarray
    density: np.ndarray
    mids: np.ndarray
    xname: str
    equidist: bool

    def plot(
        self,
        freq: bool | None = None,
        *,
        border: Recycled = "black",
        labels: bool = False,
        add: bool = False,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the histogram.

        Parameters
        ----------
        freq : bool, optional
            Whether the heights are counts and not densities. The default is `equidist`.
        border : color, default "black"
            The color of the bars' outlines.
        labels : bool, default False
            Whether to write its height above each bar.
        add : bool, default False
            Whether to add to the current plot.
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments. ``col`` fills the bars.

        Returns
        -------
        Axes
            The Axes that was drawn on.
        """
        shows_counts = self.equidist if freq is None else freq
        if shows_counts and not self.equidist:
            emit_warning("The bins differ in width, so the areas are wrong. Use freq=False.")
        heights = self.counts if shows_counts else self.density
        style = build_style(graphical, col="lightgray")
        arguments: Mapping[str, Any] = {"bty": "n", **graphical}
        panel = get_current_axes(ax) if add else get_axes(ax, graphical=arguments)[0]
        draw_bins(panel, self.breaks, heights, style, border, labels)
        if add:
            return panel
        y_title = "Frequency" if shows_counts else "Density"
        label_axes(panel, self.xname, y_title, f"Histogram of {self.xname}")
        return show_figure([panel])

    def _build_blocks(self) -> list[Block]:
        columns = {"upper": self.breaks[1:], "counts": self.counts, "density": self.density}
        table = pd.DataFrame(columns, index=self.breaks[:-1])
        return [f"Histogram of {self.xname}\n", *format_matrix(table, 4)]


def hist(
    x: VectorLike,
    breaks: Breaks = "Sturges",
    freq: bool | None = None,
    probability: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    fuzz: float = 1e-7,
    *,
    prob: bool | None = None,
    border: Recycled = "black",
    plot: bool = True,
    labels: bool = False,
    nclass: int | None = None,
    add: bool = False,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Histogram:
    """Compute and draw a histogram, as R's ``hist``.

    Parameters
    ----------
    x : vector or matrix
        The values. Those that are not finite are omitted.
    breaks : str, int, vector or callable, default "Sturges"
        The boundaries of the bins; or their approximate number, which is adjusted to give round
        boundaries; or the rule "Sturges", "Scott" or "FD"; or a function of `x` that gives either.
    freq : bool, optional
        Whether to draw counts and not densities. The default is True for bins of equal width.
    probability : bool, optional
        The negation of `freq`.
    include_lowest : bool, default True
        Whether the outermost bin is closed at both ends.
    right : bool, default True
        Whether bins are closed on the right.
    fuzz : float, default 1e-7
        A value within this fraction of a bin's width from a boundary counts as on it.
    prob : bool, optional
        The usual abbreviation of `probability`.
    border : color, default "black"
        The color of the bars' outlines.
    plot : bool, default True
        Whether to draw.
    labels : bool, default False
        Whether to write its height above each bar.
    nclass : int, optional
        The same as a number for `breaks`.
    add : bool, default False
        Whether to add to the current plot.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments. ``col`` fills the bars.

    Returns
    -------
    Histogram
        The breaks, counts and densities.

    See Also
    --------
    boxplot, qqnorm

    Examples
    --------
    >>> hist(data("mtcars")["mpg"]).counts.tolist()
    [6, 12, 8, 2, 4]
    """
    probability = prob if probability is None else probability
    if probability is not None:
        if freq is not None and bool(freq) == bool(probability):
            raise ValueError(f"freq={freq} contradicts probability={probability}.")
        freq = not probability
    variable = read_variable("x", np.ravel(x) if np.ndim(x) > 1 else x, Scope())
    breaks = breaks if nclass is None else nclass
    histogram = compute_histogram(variable, breaks, include_lowest, right, fuzz)
    if plot:
        histogram.plot(freq, border=border, labels=labels, add=add, ax=ax, **graphical)
    else:
        build_style(graphical)
    return histogram


def compute_histogram(
    variable: Variable,
    breaks: Breaks = "Sturges",
    include_lowest: bool = True,
    right: bool = True,
    fuzz: float = 1e-7,
) -> Histogram:
    """Count the finite values of `variable` in bins. The parameters are those of `hist`."""
    values = variable.to_numbers()
    values = np.sort(values[np.isfinite(values)])
    if not values.size:
        raise DataError(f"{variable.name} has no finite value.")
    edges = _compute_edges(values, breaks(values.copy()) if callable(breaks) else breaks)
    widths = np.diff(edges)
    tolerance = check_scalar("fuzz", fuzz, 0) * np.median(widths)
    shifts = np.full(len(edges), tolerance if right else -tolerance)
    if include_lowest:
        shifts[0 if right else -1] *= -1
    cumulative_counts = values.searchsorted(edges + shifts, "right" if right else "left")
    if include_lowest:
        cumulative_counts[0] = values.searchsorted(edges[0] + shifts[0], "left")
        cumulative_counts[-1] = values.searchsorted(edges[-1] + shifts[-1], "right")
    counts = np.diff(cumulative_counts)
    if counts.sum() < len(values):
        raise ValueError(
            f"breaks from {edges[0]:g} to {edges[-1]:g} do not cover {variable.name}, which "
            f"ranges from {values[0]:g} to {values[-1]:g}."
        )
    return Histogram(
        breaks=edges,
        counts=counts,
        density=counts / (len(values) * widths),
        mids=(edges[:-1] + edges[1:]) / 2,
        xname=variable.name,
        equidist=bool(np.ptp(widths) < _EQUAL_WIDTH_TOLERANCE * np.ptp(edges)),
    )


def _compute_edges(sorted_values: np.ndarray, breaks: str | Numbers) -> np.ndarray:
    if isinstance(breaks, str):
        rule = check_option("breaks", breaks.lower(), tuple(_BIN_COUNT_RULES))
        breaks = min(_BIN_COUNT_RULES[rule](sorted_values), _MAX_BIN_COUNT)
    edges = np.sort(check_vector("breaks", breaks))
    if len(edges) == 1:
        bin_count = int(check_scalar("breaks", edges[0], 1, _MAX_BIN_COUNT))
        return _compute_pretty_breaks(sorted_values[0], sorted_values[-1], bin_count)
    if not np.diff(edges).all():
        raise ValueError(f"breaks contains {edges[np.diff(edges).argmin()]:g} more than once.")
    return edges


def _compute_pretty_breaks(lower: float, upper: float, bin_count: int) -> np.ndarray:
    """Cover the range with about `bin_count` steps of 1, 2 or 5 times a power of 10."""
    magnitude = max(abs(lower), abs(upper))
    width = (upper - lower) / bin_count
    if magnitude == 0:
        return np.array([-1.0, 0.0])
    if width < _MIN_RELATIVE_WIDTH * magnitude:
        # For a constant, R's width grows ten times more slowly above a magnitude of 10.
        width = _CONSTANT_SHRINKAGE * min(magnitude, 9 + magnitude / 10)
    base = 10.0 ** math.floor(math.log10(width))
    unit = base
    for multiple, bias in ((2, _HIGH_UNIT_BIAS), (5, _UNIT_5_BIAS), (10, _HIGH_UNIT_BIAS)):
        if multiple * base - width < bias * (width - unit):
            unit = multiple * base
    first = math.floor(lower / unit + _ROUNDING_TOLERANCE)
    last = math.ceil(upper / unit - _ROUNDING_TOLERANCE)
    if first == last:
        if first >= 0:
            first -= 1
        else:
            last += 1
    # Rounding makes 3 * 0.1 equal to the literal 0.3.
    return np.round(np.arange(first, last + 1) * unit, max(0, -math.floor(math.log10(base))))


def _count_sturges_bins(values: np.ndarray) -> int:
    return math.ceil(math.log2(len(values)) + 1)


def _count_scott_bins(values: np.ndarray) -> int:
    scale = _SCOTT_FACTOR * values.std(ddof=1) if len(values) > 1 else 0
    return _count_bins_of_width(values, scale)


def _count_freedman_diaconis_bins(values: np.ndarray) -> int:
    """Use twice the interquartile range; if that is 0, more extreme quantiles, or Scott's rule."""
    rounded = np.array([round_significant(value, _FD_SIGNIFICANT_DIGITS) for value in values])
    for tail in _FD_TAIL_PROBABILITIES:
        if quantile_range := np.ptp(np.quantile(rounded, [tail, 1 - tail])):
            return _count_bins_of_width(values, quantile_range / (1 - 2 * tail))
    return _count_scott_bins(values)


def _count_bins_of_width(values: np.ndarray, scale: float) -> int:
    """Return the number of bins of width `scale` / n^(1/3) in the range of `values`."""
    return max(1, math.ceil(np.ptp(values) / (scale * len(values) ** (-1 / 3)))) if scale else 1


_BIN_COUNT_RULES = frozendict(
    {
        "sturges": _count_sturges_bins,
        "scott": _count_scott_bins,
        "fd": _count_freedman_diaconis_bins,
        "freedman-diaconis": _count_freedman_diaconis_bins,
    }
)
