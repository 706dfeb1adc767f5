"""The start and the end of every plot.

`get_axes` parses the user's graphical arguments and associates them with the Axes. The `draw_*`
functions read them with `get_style`. `show_figure` applies the titles and limits, which therefore
override the plot's own, and ends the association.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib import axes as mpl_axes
lazy from matplotlib.font_manager import FontProperties
lazy from matplotlib.ticker import AutoLocator, LogFormatter

from pyregs._plotting.arguments import Style, parse_graphical_arguments
from pyregs._plotting.device import DEVICE, has_current_axes

type Axes = mpl_axes.Axes
"""matplotlib's Axes. An annotation with this alias does not import matplotlib."""

type AxesLike = Axes | Sequence[Axes] | np.ndarray
"""One Axes for each panel of a plot."""

# Keyword arguments for text that comes from the user, in which "$" must not start mathtext.
PLAIN_TEXT: frozendict[str, Any] = frozendict(parse_math=False)

_COUNT_AXIS_TICKS = 7
_MIN_COUNT_TICK_SPACING = 1 / 9  # As a fraction of the range of x.
_CAPTION_HEIGHT_POINTS = 18

# The sides of the frame that each `bty` omits.
_HIDDEN_SPINES = frozendict(
    {
        "l": ("top", "right"),
        "7": ("left", "bottom"),
        "c": ("right",),
        "[": ("right",),
        "]": ("left",),
        "u": ("top",),
        "n": ("top", "right"),
    }
)

_styles: WeakKeyDictionary[Axes, Style] = WeakKeyDictionary()


def get_axes(
    ax: AxesLike | None,
    count: int = 1,
    columns: int = 3,
    graphical: Mapping[str, Any] = frozendict(),
) -> list[Axes]:
    """Start a plot of `count` panels, with the user's `graphical` arguments.

    The panels are `ax`, or else the next cells of `par(mfrow=)`, or else a new figure with at
    most `columns` columns.
    """
    style = parse_graphical_arguments(graphical)
    axes = DEVICE.create_panels(count, columns) if ax is None else _check_axes(ax, count)
    for panel in axes:
        _styles[panel] = style
        _apply_scales(panel, style)
    return axes


def get_current_axes(ax: Axes | None) -> Axes:
    """Return the Axes that an addition draws on, with its limits fixed."""
    if ax is None:
        if not has_current_axes():
            raise ValueError(
                "There is no plot to add to. Call plot first (in a notebook, in the same cell), "
                "or pass ax=."
            )
        ax = plt.gca()
    (ax,) = _check_axes(ax, 1)
    if ax.has_data():
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    return ax


def compute_data_range(ax: Axes) -> tuple[float, float]:
    """Return the limits of the x axis without its margins."""
    transform = ax.xaxis.get_transform()
    start, stop = transform.transform(np.array(ax.get_xlim()))
    margin = (stop - start) * ax.get_xmargin() / (1 + 2 * ax.get_xmargin())
    start, stop = transform.inverted().transform(np.array([start + margin, stop - margin]))
    return start, stop


def _check_axes(ax: AxesLike, count: int) -> list[Axes]:
    axes = list(np.ravel(ax))
    if not all(isinstance(panel, mpl_axes.Axes) for panel in axes):
        raise TypeError(f"ax must be matplotlib Axes, not {ax!r:.80}.")
    if len(axes) != count:
        raise ValueError(f"This plot has {count} panels, so ax= needs {count} Axes.")
    return axes


def build_style(graphical: Mapping[str, Any], **defaults: Any) -> Style:
    """Parse `graphical`, which overrides `defaults`, which override the settings of `par`."""
    default_style = parse_graphical_arguments(DEVICE.defaults | defaults)
    return default_style | parse_graphical_arguments(graphical)


def get_style(ax: Axes, **defaults: Any) -> Style:
    """Return the arguments that `get_axes` received for `ax`, over `defaults` in R's notation."""
    return build_style(defaults) | _styles.get(ax, {})


def label_axes(ax: Axes, x: str, y: str, title: str = "") -> None:
    """Set the default titles, which the user's `xlab`, `ylab` and `main` override."""
    ax.set_xlabel(x, **PLAIN_TEXT)
    ax.set_ylabel(y, **PLAIN_TEXT)
    if title:
        ax.set_title(title, fontsize="medium", **PLAIN_TEXT)


def set_integer_ticks(ax: Axes) -> None:
    """Restrict automatic x ticks to integers. Ticks that the user has fixed are kept."""
    locator = ax.xaxis.get_major_locator()
    if isinstance(locator, AutoLocator):
        locator.set_params(integer=True)


def add_count_axis(ax: Axes, x: np.ndarray, counts: np.ndarray, label: str) -> None:
    """Add glmnet's top axis, which shows `counts` at evenly spaced values of `x`."""
    targets = np.linspace(x.min(), x.max(), _COUNT_AXIS_TICKS)
    min_spacing = _MIN_COUNT_TICK_SPACING * np.ptp(x)
    indices: list[int] = []
    for index in np.abs(x[:, None] - targets).argmin(axis=0):
        if not indices or x[index] - x[indices[-1]] > min_spacing:
            indices.append(index)
    top_axis = ax.secondary_xaxis("top")
    top_axis.set_xticks(x[indices], [f"{round(float(count), 1):g}" for count in counts[indices]])
    top_axis.set_xlabel(label, fontsize="small", **PLAIN_TEXT)
    top_axis.tick_params(labelsize="small")


def show_figure(axes: Sequence[Axes]) -> Any:
    """Finish a plot, and return its Axes, or an array of them if there are several panels.

    The last panel becomes the current Axes. At an interactive prompt the window opens without
    blocking; a notebook displays the figure itself.
    """
    for panel in axes:
        style = get_style(panel)
        _styles.pop(panel, None)
        if len(axes) > 1 and style.get("main") and panel.get_title():
            _move_title_to_caption(panel)
            panel.set_title("", pad=_CAPTION_HEIGHT_POINTS)
        _apply_scales(panel, style)
        _apply_titles(panel, style)
        _apply_frame(panel, style)
    canvas = axes[-1].figure.canvas
    if canvas.manager is not None and plt.fignum_exists(canvas.manager.num):
        plt.sca(axes[-1])
        if hasattr(sys, "ps1") and canvas.required_interactive_framework:
            plt.ion()
            canvas.manager.show()
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)


def _move_title_to_caption(ax: Axes) -> None:
    ax.annotate(
        ax.get_title(),
        (0.5, 1),
        (0, 4),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="center",
        fontsize="small",
        **PLAIN_TEXT,
    )


def _apply_scales(ax: Axes, style: Style) -> None:
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        if name in style.get("log", ""):
            ax.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(LogFormatter())
            axis.set_minor_formatter(LogFormatter())
        if style.get(f"{name}axs") == "i":
            ax.set(**{f"{name}margin": 0})
        if limits := style.get(f"{name}lim"):
            ax.set(**{f"{name}lim": limits, f"{name}margin": 0})
    if "asp" in style:
        ax.set_aspect(style["asp"])
    if style.get("pty") == "s":
        ax.set_box_aspect(1)


def _apply_titles(ax: Axes, style: Style) -> None:
    titles = {"main": ax.title, "xlab": ax.xaxis.label, "ylab": ax.yaxis.label}
    for name, text in titles.items():
        if name in style:
            text.set(text=style[name], **PLAIN_TEXT)
        if not style.get("ann", True):
            text.set_text("")
        suffix = "main" if name == "main" else "lab"
        if f"cex_{suffix}" in style:
            text.set_fontsize(scale_font_size(style[f"cex_{suffix}"]))
        if f"col_{suffix}" in style:
            text.set_color(style[f"col_{suffix}"])
    if style.get("sub"):
        ax.set_xlabel(f"{ax.get_xlabel()}\n{style['sub']}", **PLAIN_TEXT)


def _apply_frame(ax: Axes, style: Style) -> None:
    has_axes = style.get("axes", True)
    if not has_axes or style.get("xaxt") == "n":
        ax.set_xticks([])
    if not has_axes or style.get("yaxt") == "n":
        ax.set_yticks([])
    hidden_sides = _HIDDEN_SPINES.get(style.get("bty", "o").lower(), ())
    if not style.get("frame_plot", has_axes):
        hidden_sides = _HIDDEN_SPINES["n"] if has_axes else tuple(ax.spines)
    for side in hidden_sides:
        ax.spines[side].set_visible(False)
    if style.get("las") in (2, 3):
        ax.tick_params("x", labelrotation=90)
    if "cex_axis" in style:
        ax.tick_params(labelsize=scale_font_size(style["cex_axis"]))
    if "col_axis" in style:
        ax.tick_params(labelcolor=style["col_axis"])


def scale_font_size(cex: float) -> float:
    """Return `cex` times the default font size, in points."""
    return cex * FontProperties().get_size_in_points()
