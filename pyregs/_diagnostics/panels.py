"""What the diagnostic plots share: the choice of terms, the grid of panels, and point labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from pyregs._core.loess.fit import LoessSettings, fit_loess
from pyregs._formula.parser import parse_formula
from pyregs._formula.terms import expand_formula, update_terms
from pyregs._frames.values import Factor
from pyregs._graphics.boxplots import compute_boxplot, draw_boxplot
from pyregs._inference.projection import find_used_rows, get_used_labels
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.interface import select_row_styles, select_row_values
from pyregs._plotting.arguments import parse_graphical_arguments
from pyregs._plotting.canvas import PLAIN_TEXT, Axes, AxesLike, get_axes, get_style, show_figure
from pyregs._plotting.colors import BLUE, VERMILION
from pyregs._plotting.marks import get_line_properties
from pyregs._plotting.scatter import label_extremes
from pyregs._typing import Selector, VectorLike
from pyregs._validation import (
    check_integer,
    check_option,
    check_scalar,
    format_items,
    resolve_indices,
)

GRID_COLOR = "#E6E6E6"
BOX_COLOR = "#DCE9F2"
MAX_PANEL_COUNT = 100
# car's smoother, and the number of points at which it is drawn.
SMOOTHER = LoessSettings(span=2 / 3, degree=1, iterations=4, statistics="none")
SMOOTHER_POINT_COUNT = 50


class PointLabels(TypedDict, total=False):
    """car's settings for `id`. The last three are accepted, and have no effect."""

    n: int
    labels: VectorLike
    method: str
    cex: float
    col: str | int
    location: str


type Identification = bool | PointLabels
type Smoothing = bool | Mapping[Literal["span"], float]


@dataclass(frozen=True, eq=False)
class PointLabeler:
    """Labels the extreme points of a panel."""

    labels: pd.Index
    count: int
    method: str | None

    @classmethod
    def from_argument(
        cls, id: Identification, labels: pd.Index, fit: LinearModelFit | None = None
    ) -> PointLabeler:
        """Read `id`. `labels` are the default ones; a `fit` also allows one for each data row."""
        if isinstance(id, bool | np.bool_):
            return cls(labels, 2 if id else 0, None)
        if not isinstance(id, Mapping) or not id.keys() <= PointLabels.__optional_keys__:
            keys = format_items(PointLabels.__annotations__)
            raise TypeError(
                f"id must be True, False or a dict with keys of {keys}, not {id!r:.80}."
            )
        if "labels" in id:
            custom = id["labels"]
            if fit is not None:
                custom = select_row_values(fit.design, "id['labels']", custom)[find_used_rows(fit)]
            if len(custom) != len(labels):
                raise ValueError(f"id['labels'] has length {len(custom)}, not {len(labels)}.")
            labels = pd.Index(custom)
        method = id.get("method")
        if method is not None:
            method = check_option("id['method']", method, ("x", "y", "r", "mahal"))
        return cls(labels, check_integer("id['n']", id.get("n", 2)), method)

    @classmethod
    def from_fit(cls, id: Identification, fit: LinearModelFit) -> PointLabeler:
        return cls.from_argument(id, get_used_labels(fit), fit)

    def label_points(
        self, ax: Axes, x: np.ndarray, y: np.ndarray, *sizes: np.ndarray
    ) -> np.ndarray:
        """Label the largest points by each of `sizes`, and return their sorted indices."""
        if self.method is not None:
            sizes = (_measure_points(self.method, x, y),)
        is_labeled = np.zeros(len(x), dtype=bool)
        for size in sizes:
            largest = np.argsort(-size, kind="stable")[: self.count]
            is_labeled[largest] |= ~np.isnan(size[largest])
        label_extremes(ax, x, y, is_labeled.astype(float), self.labels, is_labeled.sum())
        return np.flatnonzero(is_labeled)


def measure_deviations(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.nanmean(values))


def _measure_points(method: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if method == "mahal":
        points = pd.DataFrame({"x": x, "y": y})
        centered = (points - points.mean()).to_numpy()
        return np.sum(centered @ np.linalg.pinv(points.cov()) * centered, axis=1)
    return np.abs(y) if method == "r" else measure_deviations(x if method == "x" else y)


def get_data_positions(fit: LinearModelFit) -> np.ndarray:
    """Return the position in the data, from 0, of each row of positive weight."""
    positions = fit.design.rows.used
    return (np.arange(len(fit.eta)) if positions is None else positions)[find_used_rows(fit)]


def select_terms(fit: LinearModelFit, argument: str, terms: Selector | None) -> list[int]:
    """Return the indices of the terms that a formula, names or indices select."""
    labels = fit.term_labels
    if isinstance(terms, str) and "~" in terms:
        own_terms = fit.design.frame.terms
        _, right = parse_formula(terms)
        selected = update_terms(own_terms, terms) if "." in terms else expand_formula(None, right)
        by_parts = {frozenset(label.split(":")): label for label in labels}
        terms = [by_parts.get(frozenset(label.split(":")), label) for label in selected.labels]
    selector = slice(None) if terms is None else terms
    return resolve_indices(argument, selector, len(labels), labels).tolist()


class PanelGrid:
    """The Axes of one plot of a fit. With several panels, `main` is the title of the figure."""

    def __init__(
        self,
        fit: LinearModelFit | None,
        count: int,
        ax: AxesLike | None,
        graphical: Mapping[str, Any],
        grid: bool = True,
        layout: Sequence[int] | None = None,
        title: str | None = None,
    ) -> None:
        if not 1 <= count <= MAX_PANEL_COUNT:
            raise ValueError(
                f"The plot has {count} panels, but needs 1 to {MAX_PANEL_COUNT}. "
                "Select other terms."
            )
        arguments = (
            dict(graphical)
            if fit is None
            else select_row_styles(fit.design, graphical, find_used_rows(fit))
        )
        title = parse_graphical_arguments({"main": arguments.pop("main", title)}).get("main")
        column_count = min(math.ceil(math.sqrt(count)), 4) if count != 3 else 3
        if layout is not None:
            if np.shape(layout) != (2,):
                raise ValueError(f"layout must be the numbers of rows and columns, not {layout!r}.")
            column_count = check_integer("layout", layout[1], 1)
        self.axes = get_axes(ax, count, column_count, arguments)
        figure = self.axes[0].figure
        if title and count > 1 and len(figure.axes) == count:
            figure.suptitle(title, **PLAIN_TEXT)
        elif title:
            self.axes[0].set_title(title, **PLAIN_TEXT)
        if grid:
            for axis in self.axes:
                axis.grid(color=GRID_COLOR)
                axis.set_axisbelow(True)

    def show_figure(self) -> Any:
        return show_figure(self.axes)


def draw_curve(
    ax: Axes, x: np.ndarray, y: np.ndarray, color: Any, width: float = 1.5, **style: Any
) -> None:
    """Draw a line through the points in the order of `x`. The user's `col` is for the points."""
    order = np.argsort(x, kind="stable")
    properties = get_style(ax, lwd=width) | parse_graphical_arguments({"col": color, **style})
    ax.plot(x[order], y[order], **get_line_properties(properties))


def resolve_smoother(smooth: Smoothing) -> LoessSettings | None:
    if isinstance(smooth, bool | np.bool_):
        return SMOOTHER if smooth else None
    if not isinstance(smooth, Mapping) or smooth.keys() != {"span"}:
        raise TypeError(f'smooth must be True, False or {{"span": value}}, not {smooth!r:.80}.')
    return replace(SMOOTHER, span=check_scalar("span", smooth["span"], 0, inclusive=False))


def draw_loess(ax: Axes, x: np.ndarray, y: np.ndarray, settings: LoessSettings) -> None:
    """Draw the curve of the finite points, unless `x` has too few distinct values for it."""
    is_finite = np.isfinite(y)
    x = x[is_finite].astype(float)
    try:
        solution = fit_loess(x, y[is_finite], None, settings)
        points = np.linspace(x.min(), x.max(), SMOOTHER_POINT_COUNT)
    except ValueError:
        return
    draw_curve(ax, points, solution.predict_points(points), VERMILION)


def draw_factor_boxes(ax: Axes, factor: Factor, values: np.ndarray) -> None:
    samples = [(level, values[factor.codes == code]) for code, level in enumerate(factor.levels)]
    style = get_style(ax) | parse_graphical_arguments({"col": BOX_COLOR})
    draw_boxplot(ax, compute_boxplot(samples), style, border=BLUE)
