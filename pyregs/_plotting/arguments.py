"""R's graphical arguments: their types, their validation, and their conversion for matplotlib."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, TypedDict, get_args

import numpy as np
import pandas as pd

from pyregs._plotting.colors import convert_color
from pyregs._plotting.symbols import convert_line_type, convert_symbol
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_integer, check_scalar, format_items, format_suggestion

type Recycled = str | float | VectorLike | None
"""One value, or a vector or factor that is recycled over the points or the curves."""

type PlotType = Literal["p", "l", "b", "c", "o", "h", "s", "S", "n"]

type Style = dict[str, Any]
"""Parsed graphical arguments, under R's names. Each of RECYCLED_ARGUMENTS is a list."""

RECYCLED_ARGUMENTS = ("type", "col", "bg", "pch", "cex", "lwd", "lty")


class AxesArguments(TypedDict, total=False):
    """The graphical arguments that concern titles, limits and axes."""

    main: str | None
    sub: str | None
    xlab: str | None
    ylab: str | None
    xlim: VectorLike | None
    ylim: VectorLike | None
    log: Literal["", "x", "y", "xy", "yx"]
    asp: float | None
    axes: bool
    ann: bool
    frame_plot: bool
    bty: str
    las: int
    xaxt: Literal["s", "n"]
    yaxt: Literal["s", "n"]
    xaxs: Literal["r", "i"]
    yaxs: Literal["r", "i"]
    pty: Literal["m", "s"]
    cex_main: float
    cex_lab: float
    cex_axis: float
    col_main: str | int
    col_lab: str | int
    col_axis: str | int
    # These are accepted and have no effect: matplotlib chooses fonts and spacing.
    cex_sub: float
    col_sub: str | int
    family: str
    font: int
    font_main: int
    font_lab: int
    font_axis: int
    mgp: VectorLike
    tck: float
    tcl: float
    xpd: bool | None


class StyleArguments(AxesArguments, total=False):
    """All graphical arguments but `type`, for a function that has its own `type` parameter."""

    col: Recycled
    bg: Recycled
    pch: Recycled
    cex: Numbers | None
    lwd: Numbers | None
    lty: Recycled


class GraphicalArguments(StyleArguments, total=False):
    """R's graphical arguments, for `**graphical: Unpack[GraphicalArguments]`."""

    type: PlotType


def parse_graphical_arguments(graphical: Mapping[str, Any]) -> Style:
    """Validate R's graphical arguments, and convert their values. None selects the default."""
    known_names = GraphicalArguments.__optional_keys__
    style = {}
    for name, value in graphical.items():
        if name not in known_names:
            hint = format_suggestion(name, known_names)
            raise TypeError(f"{name!r} is not an argument of this plot.{hint}")
        if value is not None:
            style[name] = _CONVERTERS[name](name, value) if name in _CONVERTERS else value
    return style


def select_style(style: Style, index: int) -> Style:
    """Return the style of the curve at `index`, with one value of each recycled argument."""
    selected = dict(style)
    for name in style.keys() & RECYCLED_ARGUMENTS:
        selected[name] = [style[name][index % len(style[name])]]
    return selected


def convert_each(convert: Callable[[str, Any], Any], argument: str, value: Any) -> list[Any]:
    """Convert each element of `value`. A factor gives its level numbers, and NaN gives None."""
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        codes = pd.Categorical(value).codes.astype(int)
        value = np.where(codes < 0, np.nan, codes + 1)
    elements = np.asarray(value, dtype=object).ravel()
    if not elements.size:
        raise ValueError(f"{argument} must have at least one value, but is empty.")
    return [convert(argument, element) for element in np.where(pd.isna(elements), None, elements)]


def _check_size(argument: str, value: Any) -> float:
    return 0.0 if value is None else check_scalar(argument, value, 0)


def _check_code(codes: tuple[str, ...], argument: str, value: Any) -> str:
    if not isinstance(value, str) or value not in codes:
        raise ValueError(f"{argument} must be one of {format_items(codes)}, not {value!r:.80}.")
    return value


def _check_limits(argument: str, value: Any) -> tuple[Any, Any]:
    limits = np.ravel(value)
    is_numeric = limits.dtype.kind in "iuf"
    if len(limits) != 2 or limits.dtype.kind == "U" or pd.isna(limits).any():
        raise ValueError(f"{argument} must be two numbers, not {value!r:.80}.")
    if is_numeric and not np.isfinite(limits).all():
        raise ValueError(f"{argument} must be finite, not {value!r:.80}.")
    return limits[0], limits[1]


def _format_title(argument: str, value: Any) -> str:
    return "\n".join(str(line) for line in np.ravel(value))


_check_positive = partial(check_scalar, low=0, inclusive=False)

_CONVERTERS: frozendict[str, Callable[[str, Any], Any]] = frozendict(
    main=_format_title,
    sub=_format_title,
    xlab=_format_title,
    ylab=_format_title,
    xlim=_check_limits,
    ylim=_check_limits,
    log=partial(_check_code, ("", "x", "y", "xy", "yx")),
    asp=_check_positive,
    bty=partial(_check_code, tuple("olL7cC[]uUn")),
    las=partial(check_integer, low=0, high=3),
    xaxt=partial(_check_code, tuple("sltn")),
    yaxt=partial(_check_code, tuple("sltn")),
    xaxs=partial(_check_code, ("r", "i")),
    yaxs=partial(_check_code, ("r", "i")),
    pty=partial(_check_code, ("m", "s")),
    cex_main=_check_positive,
    cex_lab=_check_positive,
    cex_axis=_check_positive,
    col_main=convert_color,
    col_lab=convert_color,
    col_axis=convert_color,
    type=partial(convert_each, partial(_check_code, get_args(PlotType.__value__))),
    col=partial(convert_each, convert_color),
    bg=partial(convert_each, convert_color),
    pch=partial(convert_each, convert_symbol),
    cex=partial(convert_each, _check_size),
    lwd=partial(convert_each, _check_size),
    lty=partial(convert_each, convert_line_type),
)
