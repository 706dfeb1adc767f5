"""`boxplot`, with Tukey's hinges as in R."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import Variable, read_columns, read_formula, read_variable
from pyregs._plotting.arguments import GraphicalArguments, Recycled, Style
from pyregs._plotting.bars import draw_boxes
from pyregs._plotting.canvas import (
    Axes,
    build_style,
    get_axes,
    get_current_axes,
    label_axes,
    show_figure,
)
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import check_scalar, check_vector

__all__ = ["BoxplotStatistics", "boxplot"]

type Samples = list[tuple[str, np.ndarray]]
"""The label and the values of each box."""

BOX_FILL = "lightgray"
_NOTCH_FACTOR = 1.58  # McGill, Tukey and Larsen (1978): about a 95% interval for the median.
_MAX_BOX_COUNT = 1000


@dataclass(frozen=True, eq=False, repr=False)
class BoxplotStatistics(Result):
    """The result of `boxplot`. Each box is a column.

    Attributes
    ----------
    stats : ndarray
        Five rows: the lower whisker, the lower hinge, the median, the upper hinge and the upper
        whisker.
    n : ndarray
        The numbers of values that are not missing.
    conf : ndarray
        Two rows: the ends of the notches.
    out : ndarray
        The values beyond the whiskers.
    group : ndarray
        The index of the box of each of `out`, from 0.
    names : list of str
        The labels of the boxes.
    """

    stats: np.ndarray
    n: np.ndarray
    conf: np.ndarray
    out: np.ndarray
    group: np.ndarray
    names: list[str]

    def _build_blocks(self) -> list[Block]:
        columns = ["lower whisker", "lower hinge", "median", "upper hinge", "upper whisker"]
        return format_matrix(pd.DataFrame(self.stats.T, self.names, columns).assign(n=self.n))


@dataclass(frozen=True, eq=False)
class BoxOptions:
    """The arguments of `boxplot` that `plot` of a factor also takes."""

    range: float = 1.5
    varwidth: bool = False
    notch: bool = False
    outline: bool = True
    names: VectorLike | None = None
    border: Recycled = "black"
    boxwex: float = 0.8
    horizontal: bool = False
    at: VectorLike | None = None

    def compute_statistics(self, samples: Samples) -> BoxplotStatistics:
        statistics = compute_boxplot(samples, check_scalar("range", self.range, 0))
        if self.at is not None:
            _check_length("at", check_vector("at", self.at), samples)
        if self.names is None:
            return statistics
        names = _check_length("names", self.names, samples)
        return replace(statistics, names=list(map(str, names)))

    def draw_statistics(
        self, ax: Axes, statistics: BoxplotStatistics, style: Style, sets_ticks: bool = True
    ) -> None:
        relative_widths = np.sqrt(statistics.n / statistics.n.max()) if self.varwidth else 1
        draw_boxplot(
            ax,
            statistics,
            style,
            border=self.border,
            positions=None if self.at is None else check_vector("at", self.at),
            widths=self.boxwex * relative_widths,
            shownotches=self.notch,
            showfliers=self.outline,
            orientation="horizontal" if self.horizontal else "vertical",
            manage_ticks=sets_ticks,
        )


def boxplot(
    x: MatrixLike | str,
    *others: MatrixLike,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    range: float = 1.5,
    varwidth: bool = False,
    notch: bool = False,
    outline: bool = True,
    names: VectorLike | None = None,
    plot: bool = True,
    border: Recycled = "black",
    boxwex: float = 0.8,
    horizontal: bool = False,
    add: bool = False,
    at: VectorLike | None = None,
    drop: bool = False,
    sep: str = ".",
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> BoxplotStatistics:
    """Draw box-and-whisker plots, as R's ``boxplot``.

    Parameters
    ----------
    x : formula, vector or table
        ``"y ~ g + h"`` gives a box for each combination of levels; a table, for each column.
    *others : vector
        Further samples; after a formula, the data.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset : str or vector, optional
        The rows of the formula's data to use.
    range : float, default 1.5
        The maximum length of a whisker, in box lengths. 0 extends it to the extreme value.
    varwidth : bool, default False
        Whether the widths are proportional to the square roots of the sample sizes.
    notch : bool, default False
        Whether to draw a notch around each median.
    outline : bool, default True
        Whether to draw the outliers.
    names : vector, optional
        The labels of the boxes.
    plot : bool, default True
        Whether to draw.
    border : color or vector, default "black"
        The colors of the lines and the outliers.
    boxwex : float, default 0.8
        The width of the boxes.
    horizontal : bool, default False
        Whether the boxes are horizontal.
    add : bool, default False
        Whether to add to the current plot.
    at : vector, optional
        The positions of the boxes. The default is 1, 2, ...
    drop : bool, default False
        Whether to omit empty groups.
    sep : str, default "."
        Joins the levels of several factors.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments. ``col`` fills the boxes.

    Returns
    -------
    BoxplotStatistics
        The hinges, whiskers and outliers.

    See Also
    --------
    hist, interaction_plot

    Examples
    --------
    >>> boxplot("mpg ~ cyl", data("mtcars")).stats[2].tolist()
    [26.0, 19.7, 15.2]
    """
    scope = Scope()
    titles = ["", ""]
    if isinstance(x, str):
        if len(others) > (1 if data is None else 0):
            raise TypeError("After a formula, boxplot takes only the data by position.")
        variables = read_formula(x, others[0] if others else data, subset, scope)
        if variables.response is None:
            raise ValueError(f"The formula needs a response, as in 'y ~ group', unlike {x!r}.")
        samples = split_by_groups(variables.response, variables.predictors, sep)
        titles = [" : ".join(group.name for group in variables.predictors), variables.response.name]
    elif data is not None or subset is not None:
        raise TypeError("data and subset apply only if x is a formula.")
    else:
        samples = _read_samples(x, others, scope)
    if drop:
        samples = [(label, values) for label, values in samples if len(values)]
    options = BoxOptions(range, varwidth, notch, outline, names, border, boxwex, horizontal, at)
    statistics = options.compute_statistics(samples)
    style = build_style(graphical, col=BOX_FILL)
    if not plot:
        return statistics

    if horizontal:
        titles.reverse()
    panel = get_current_axes(ax) if add else get_axes(ax, graphical=graphical)[0]
    options.draw_statistics(panel, statistics, style, sets_ticks=not add)
    if not add:
        label_axes(panel, *titles)
        show_figure([panel])
    return statistics


def _check_length(argument: str, values: Any, samples: Samples) -> Any:
    if np.size(values) != len(samples):
        raise ValueError(f"{argument} has {np.size(values)} values for {len(samples)} boxes.")
    return np.ravel(values)


def _read_samples(x: Any, others: Sequence[Any], scope: Scope) -> Samples:
    # A list of vectors is R's list: one sample in each element.
    if isinstance(x, list | tuple) and x and np.ndim(x[0]):
        others = [*x[1:], *others]
        x = x[0]
    if others or (not isinstance(x, Mapping) and np.ndim(x) == 1):
        variables = [read_variable("x", values, scope) for values in (x, *others)]
        return [(str(i), variable.to_numbers()) for i, variable in enumerate(variables, start=1)]
    return [(column.name, column.to_coordinates()) for column in read_columns("x", x, scope)]


def split_by_groups(response: Variable, factors: Sequence[Variable], sep: str = ".") -> Samples:
    """Split `response` by each combination of levels. The first factor varies fastest."""
    values = response.to_numbers()
    groups = [factor.to_groups() for factor in reversed(factors)]
    box_count = math.prod(len(group.categories) for group in groups)
    if box_count > _MAX_BOX_COUNT:
        raise DataError(f"The groups make {box_count:,} boxes; the limit is {_MAX_BOX_COUNT:,}.")
    samples = []
    for levels in itertools.product(*(group.categories for group in groups)):
        mask = np.ones(len(values), dtype=bool)
        for group, level in zip(groups, levels):
            mask &= group == level
        samples.append((sep.join(reversed(levels)), values[mask]))
    return samples


def compute_boxplot(samples: Samples, whisker_range: float = 1.5) -> BoxplotStatistics:
    """Compute the statistics of each sample. Those of an empty sample are NaN."""
    stats = np.full((5, len(samples)), np.nan)
    sizes = np.zeros(len(samples), dtype=int)
    notch_radii = np.full(len(samples), np.nan)
    outliers = []
    for index, (_, sample) in enumerate(samples):
        values = sample[~np.isnan(sample)]
        is_outlier = np.zeros(len(values), dtype=bool)
        if values.size:
            lower, median, upper = _compute_hinges(values)
            if whisker_range:
                max_length = whisker_range * (upper - lower)
                is_outlier = (values < lower - max_length) | (values > upper + max_length)
            inliers = values[~is_outlier]
            stats[:, index] = inliers.min(), lower, median, upper, inliers.max()
            sizes[index] = len(values)
            notch_radii[index] = _NOTCH_FACTOR * (upper - lower) / math.sqrt(len(values))
        outliers.append(values[is_outlier])
    if not sizes.any():
        raise DataError("There is no value to plot: all are missing.")
    return BoxplotStatistics(
        stats=stats,
        n=sizes,
        conf=np.array([stats[2] - notch_radii, stats[2] + notch_radii]),
        out=np.concatenate(outliers),
        group=np.repeat(np.arange(len(samples)), [len(values) for values in outliers]),
        names=[label for label, _ in samples],
    )


def _compute_hinges(values: np.ndarray) -> tuple[float, float, float]:
    """Return the medians of the lower half, of all values, and of the upper half."""
    ordered = np.sort(values)
    half_size = (len(ordered) + 1) // 2
    return np.median(ordered[:half_size]), np.median(ordered), np.median(ordered[-half_size:])


def draw_boxplot(
    ax: Axes, statistics: BoxplotStatistics, style: dict[str, Any], **options: Any
) -> None:
    """Draw `statistics`. `options` are those of `draw_boxes`."""
    boxes = [
        {
            **dict(zip(("whislo", "q1", "med", "q3", "whishi"), statistics.stats[:, index])),
            **dict(zip(("cilo", "cihi"), statistics.conf[:, index])),
            "fliers": statistics.out[statistics.group == index],
            "label": label,
        }
        for index, label in enumerate(statistics.names)
    ]
    draw_boxes(ax, boxes, style, **options)
