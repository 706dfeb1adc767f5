"""Points, lines and legends in a `Style`: the primitives that every plot is drawn with."""

import string
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
lazy from matplotlib.lines import Line2D
lazy from matplotlib.patches import Patch

from pyregs._plotting.arguments import Style, select_style
from pyregs._plotting.canvas import Axes
from pyregs._plotting.colors import TRANSPARENT
from pyregs._plotting.symbols import Symbol
from pyregs._validation import check_option

type LegendPosition = Literal[
    "bottomright", "bottom", "bottomleft", "left", "topleft", "top", "topright", "right", "center"
]

MATPLOT_SYMBOLS = tuple("1234567890" + string.ascii_letters)

_SYMBOL_SIZE_POINTS = 5.0  # At cex=1.
_SYMBOL_OUTLINE_POINTS = 0.8  # At lwd=1.

_DEFAULT_STYLE: frozendict[str, Any] = frozendict(
    type=["p"], col=["black"], bg=[TRANSPARENT], pch=[Symbol("o")], cex=[1.0], lwd=[1.0], lty=["-"]
)
_POINT_TYPES = ("p", "b", "o")
_DRAW_STYLES = frozendict(
    l="default", b="default", c="default", o="default", s="steps-post", S="steps-pre"
)
_LEGEND_LOCATIONS = frozendict(
    bottomright="lower right",
    bottom="lower center",
    bottomleft="lower left",
    left="center left",
    topleft="upper left",
    top="upper center",
    topright="upper right",
    right="center right",
    center="center",
)


def get_line_properties(style: Style, index: int = 0) -> dict[str, Any]:
    """Return matplotlib's keyword arguments for the line at `index`."""
    style = select_style({**_DEFAULT_STYLE, **style}, index)
    # matplotlib rejects a dash pattern of zero width.
    line_style = style["lty"][0] if style["lwd"][0] else "None"
    return {"color": style["col"][0], "linewidth": style["lwd"][0], "linestyle": line_style}


def get_marker_properties(style: Style, index: int = 0) -> dict[str, Any]:
    """Return matplotlib's keyword arguments for the symbol at `index`."""
    style = select_style({**_DEFAULT_STYLE, **style}, index)
    symbol = style["pch"][0]
    return {
        "marker": symbol.marker,
        "markersize": _SYMBOL_SIZE_POINTS * symbol.scale * style["cex"][0],
        "markeredgecolor": style["col"][0],
        "markeredgewidth": _SYMBOL_OUTLINE_POINTS * symbol.outline_scale * style["lwd"][0],
        "markerfacecolor": style[symbol.fill][0] if symbol.fill else TRANSPARENT,
    }


def draw_xy(ax: Axes, x: np.ndarray, y: np.ndarray, style: Style, label: str | None = None) -> Any:
    """Draw one series, as R's `plot.xy` does, and return the artist for a legend, if it has one.

    Symbols recycle `col`, `bg`, `pch` and `cex`; a line takes the first value of each argument.
    """
    style = {**_DEFAULT_STYLE, **style}
    plot_type = style["type"][0]
    properties = get_line_properties(style)
    if plot_type == "h":
        if properties["linestyle"] == "None":
            return None
        return ax.vlines(x, 0, y, label=label or "", **properties | {"color": style["col"]})
    if plot_type in _DRAW_STYLES:
        properties["drawstyle"] = _DRAW_STYLES[plot_type]
    else:
        properties["linestyle"] = "None"
    if plot_type in _POINT_TYPES:
        if all(len(style[name]) == 1 for name in ("col", "bg", "pch", "cex")):
            properties |= get_marker_properties(style)
        else:
            _draw_recycled_symbols(ax, np.asarray(x), np.asarray(y), style)
            if plot_type == "p":
                return None
    return ax.plot(x, y, label=label, **properties)[0]


def _draw_recycled_symbols(ax: Axes, x: np.ndarray, y: np.ndarray, style: Style) -> None:
    """Draw one collection for each distinct symbol."""
    symbols = list(dict.fromkeys(style["pch"]))
    symbol_indices = np.resize([symbols.index(symbol) for symbol in style["pch"]], len(x))
    recycled = {name: np.resize(style[name], len(x)) for name in ("col", "bg", "cex", "lwd")}
    is_finite = np.isfinite(x) & np.isfinite(y)
    for index, symbol in enumerate(symbols):
        mask = is_finite & (symbol_indices == index)
        if not mask.any():
            continue
        points = ax.scatter(
            x[mask],
            y[mask],
            s=(_SYMBOL_SIZE_POINTS * symbol.scale * recycled["cex"][mask]) ** 2,
            marker=symbol.marker,
            c=recycled["col"][mask],
            linewidths=_SYMBOL_OUTLINE_POINTS * symbol.outline_scale * recycled["lwd"][mask],
            zorder=2,
        )
        points.set_edgecolor(recycled["col"][mask])
        if symbol.fill is None:
            points.set_facecolor(TRANSPARENT)
        elif symbol.fill == "bg":
            points.set_facecolor(recycled["bg"][mask])


def draw_straight_line(ax: Axes, intercept: float, slope: float, style: Style) -> None:
    """Draw a line across the panel. On a log axis, the equation holds for the base-10 logarithm."""
    x_transform = ax.xaxis.get_transform()
    x = np.array(ax.get_xlim())
    y = ax.yaxis.get_transform().inverted().transform(intercept + slope * x_transform.transform(x))
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.axline((x[0], y[0]), (x[1], y[1]), **get_line_properties(style))


def build_legend_key(style: Style, index: int, has_line: bool, has_symbol: bool) -> Any:
    """Build the legend's sample of the line and the symbol at `index`."""
    properties = get_line_properties(style, index)
    if not has_line:
        properties["linestyle"] = "None"
    if has_symbol:
        properties |= get_marker_properties(style, index)
    return Line2D([], [], **properties)


def build_legend_box(fill_color: str, border_color: str) -> Any:
    """Build the legend's sample of a filled area."""
    return Patch(facecolor=fill_color, edgecolor=border_color)


def convert_legend_position(argument: str, keyword: str) -> str:
    """Return matplotlib's name for one of R's keywords."""
    return _LEGEND_LOCATIONS[check_option(argument, keyword, tuple(_LEGEND_LOCATIONS))]


def draw_legend(ax: Axes, keys: Sequence[Any], labels: Sequence[str], **options: Any) -> Any:
    """Draw a legend whose text is never mathtext. `options` are matplotlib's."""
    legend = ax.legend(keys, labels, **options)
    for text in (*legend.get_texts(), legend.get_title()):
        text.set_parse_math(False)
    return legend
