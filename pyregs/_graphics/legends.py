"""`legend`, with R's keywords for its position."""

from typing import Any

import numpy as np

from pyregs._plotting.arguments import Recycled, convert_each
from pyregs._plotting.canvas import Axes, build_style, get_current_axes, scale_font_size
from pyregs._plotting.colors import convert_color
from pyregs._plotting.marks import (
    build_legend_box,
    build_legend_key,
    convert_legend_position,
    draw_legend,
    get_line_properties,
)
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_integer, check_option, check_scalar, check_vector

__all__ = ["legend"]

# matplotlib's default spacing, in font sizes, which `x_intersp` and `y_intersp` multiply.
_LABEL_PADDING = 0.8
_ROW_SPACING = 0.5


def legend(
    x: str | float,
    y: float | str | VectorLike | None = None,
    legend: str | VectorLike | None = None,
    fill: Recycled = None,
    col: Recycled = None,
    border: Recycled = "black",
    lty: Recycled = None,
    lwd: Numbers | None = None,
    pch: Recycled = None,
    *,
    bty: str = "o",
    bg: str | int = "white",
    box_lwd: float = 1,
    box_lty: str | int = 1,
    box_col: str | int = "black",
    pt_bg: Recycled = None,
    cex: float = 1,
    pt_cex: Numbers | None = None,
    xjust: float = 0,
    yjust: float = 1,
    x_intersp: float = 1,
    y_intersp: float = 1,
    text_col: Recycled = "black",
    ncol: int = 1,
    horiz: bool = False,
    title: str | None = None,
    inset: Numbers = 0,
    seg_len: float = 2,
    merge: bool = True,
    xpd: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Add a legend to a plot, as R's ``legend``.

    Parameters
    ----------
    x : str or float
        A keyword such as "topright", "bottom" or "center"; or the x coordinate of the box.
    y : float or vector, optional
        The y coordinate of the box; after a keyword, the labels.
    legend : vector
        The labels.
    fill : color or vector, optional
        Draws a box of each color.
    col, border : color or vector, optional
        The colors of the lines and symbols, and of the outlines of the `fill` boxes.
    lty, lwd : vector, optional
        Either one draws lines. None or 0 omits a line.
    pch : vector, optional
        Draws symbols. None omits a symbol.
    bty : {"o", "n"}, default "o"
        Whether the legend has a frame.
    bg : color, default "white"
        The background of the frame.
    box_lwd, box_lty, box_col : optional
        The width, type and color of the frame's line.
    pt_bg : color or vector, optional
        The interior of the symbols 21 to 25.
    cex, pt_cex : float, optional
        The relative sizes of the text and of the symbols.
    xjust, yjust : float, optional
        The point of the box that is at (x, y): 0 is left or bottom, 0.5 center, 1 right or top.
    x_intersp, y_intersp : float, default 1
        The relative horizontal and vertical spacing.
    text_col : color or vector, default "black"
        The colors of the labels.
    ncol : int, default 1
        The number of columns.
    horiz : bool, default False
        Whether all entries are in one row.
    title : str, optional
        The title.
    inset : float or pair, default 0
        The distance from the edges, as a fraction of the plot, if `x` is a keyword.
    seg_len : float, default 2
        The length of the lines, in characters.
    merge, xpd : bool, optional
        Have no effect: symbols lie on their lines, and a legend is never clipped.
    ax : Axes, optional
        The default is the current Axes.

    Returns
    -------
    Axes
        The Axes that was drawn on.

    See Also
    --------
    lines, points, matplot

    Examples
    --------
    >>> ax = plot([1, 3, 2], type="l")
    >>> ax = legend("topleft", ["data", "fit"], lty=[1, 2], col=["black", "red"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['data', 'fit']
    """
    entries = y if legend is None and isinstance(x, str) else legend
    if entries is None or not np.size(entries):
        raise ValueError("legend needs at least one label, as in legend('topright', ['a', 'b']).")
    labels = [
        f"{entry:g}" if isinstance(entry, float) else str(entry) for entry in np.ravel(entries)
    ]
    symbol_size = cex if pt_cex is None else pt_cex
    style = build_style(
        {"col": col, "lty": lty, "lwd": lwd, "pch": pch, "bg": pt_bg, "cex": symbol_size}
    )
    has_line = lty is not None or lwd is not None
    keys: list[Any] = [
        build_legend_key(style, index, has_line, pch is not None) for index in range(len(labels))
    ]
    if fill is not None:
        fills = np.resize(convert_each(convert_color, "fill", fill), len(labels))
        borders = np.resize(convert_each(convert_color, "border", border), len(labels))
        keys = [(build_legend_box(*colors), key) for key, *colors in zip(keys, fills, borders)]
    text_colors = np.resize(convert_each(convert_color, "text_col", text_col), len(labels))
    frame_style = build_style({"col": box_col, "lty": box_lty, "lwd": box_lwd, "bg": bg})

    ax = get_current_axes(ax)
    position_options = (
        _build_keyword_options(x, inset)
        if isinstance(x, str)
        else _build_coordinate_options(x, y, xjust, yjust)
    )
    if previous_legend := ax.get_legend():
        ax.add_artist(previous_legend)
    drawn_legend = draw_legend(
        ax,
        keys,
        labels,
        title=title,
        ncols=len(labels) if horiz else check_integer("ncol", ncol, 1),
        fontsize=scale_font_size(check_scalar("cex", cex, 0, inclusive=False)),
        labelcolor=list(text_colors),
        frameon=check_option("bty", bty, ("o", "n")) == "o",
        fancybox=False,
        handlelength=seg_len,
        handletextpad=_LABEL_PADDING * x_intersp,
        labelspacing=_ROW_SPACING * y_intersp,
        bbox_transform=ax.transAxes if isinstance(x, str) else ax.transData,
        **position_options,
    )
    drawn_legend.get_frame().set(**get_line_properties(frame_style), alpha=None)
    drawn_legend.get_frame().set_facecolor(frame_style["bg"][0])
    return ax


def _build_keyword_options(keyword: str, inset: Numbers) -> dict[str, Any]:
    location = convert_legend_position("x", keyword)
    x_inset, y_inset = np.resize(check_vector("inset", inset), 2)
    bounds = (x_inset, y_inset, 1 - 2 * x_inset, 1 - 2 * y_inset)
    return {"loc": location, "bbox_to_anchor": bounds}


def _build_coordinate_options(x: float, y: Any, xjust: float, yjust: float) -> dict[str, Any]:
    horizontal = ("left", "center", "right")[round(2 * check_scalar("xjust", xjust, 0, 1))]
    vertical = ("lower", "center", "upper")[round(2 * check_scalar("yjust", yjust, 0, 1))]
    location = "center" if horizontal == vertical else f"{vertical} {horizontal}"
    anchor = (check_scalar("x", x), check_scalar("y", y))
    return {"loc": location, "bbox_to_anchor": anchor, "borderaxespad": 0}
