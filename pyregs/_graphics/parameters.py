"""`par`: the layout of panels, and default graphical arguments."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pyregs._plotting.arguments import parse_graphical_arguments
from pyregs._plotting.canvas import get_current_axes
from pyregs._plotting.device import DEVICE
from pyregs._validation import check_integer, format_suggestion

__all__ = ["par"]

_LAYOUT_PARAMETERS = ("mfrow", "mfcol")
_MAX_GRID_SIZE = 50

# R's initial values of the parameters that are defaults for graphical arguments.
_STYLE_PARAMETERS: frozendict[str, Any] = frozendict(
    ann=True,
    bty="o",
    cex=1,
    cex_axis=1,
    cex_lab=1,
    cex_main=1.2,
    col="black",
    col_axis="black",
    col_lab="black",
    col_main="black",
    las=0,
    lty="solid",
    lwd=1,
    pch=1,
    pty="m",
    xaxs="r",
    xaxt="s",
    yaxs="r",
    yaxt="s",
)

# These are stored and have no effect: matplotlib computes the margins and chooses the fonts.
_INERT_PARAMETERS: frozendict[str, Any] = frozendict(
    ask=False,
    bg="white",
    cex_sub=1,
    family="",
    fg="black",
    font=1,
    font_axis=1,
    font_lab=1,
    font_main=2,
    mai=(1.02, 0.82, 0.82, 0.42),
    mar=(5.1, 4.1, 4.1, 2.1),
    mex=1,
    mgp=(3, 1, 0),
    oma=(0, 0, 0, 0),
    omi=(0, 0, 0, 0),
    ps=12,
    tck=None,
    tcl=-0.5,
    xpd=False,
)

_inert_values = dict(_INERT_PARAMETERS)


def par(*arguments: str | Mapping[str, Any], no_readonly: bool = False, **settings: Any) -> Any:
    """Set or query graphical parameters, as R's ``par``.

    Parameters
    ----------
    *arguments : str or dict
        Names to query, or settings that an earlier call returned. ``"usr"`` is the limits of
        the current plot.
    no_readonly : bool, default False
        Has no effect: ``par()`` returns only parameters that can be set.
    **settings
        ``mfrow=(rows, columns)`` makes successive plots fill one figure by rows, and ``mfcol``
        by columns; ``(1, 1)`` gives each plot its own figure again. Defaults for later plots
        are ``col``, ``pch``, ``cex``, ``lwd``, ``lty``, ``las``, ``bty``, ``pty``, ``ann``,
        ``xaxt``, ``xaxs`` and the like for y, and ``cex_`` and ``col_`` with ``main``, ``lab``
        or ``axis``.

    Returns
    -------
    dict
        The previous values of the settings, the values of the names, or all parameters if there
        is no argument. One name gives its value alone.

    See Also
    --------
    plot : Lists the graphical arguments.

    Notes
    -----
    Margins and fonts (``mar``, ``oma``, ``mgp``, ``family``...) are accepted and have no effect.
    ``cex`` scales symbols, not text. Settings last until they are changed, not until a figure is
    closed.

    Examples
    --------
    >>> old = par(mfrow=(1, 2))
    >>> plot([1, 3, 2]).figure is plot([2, 1, 3]).figure
    True
    >>> par(old)
    {'mfrow': (1, 2)}
    """
    names = []
    for argument in arguments:
        if isinstance(argument, Mapping):
            settings = {**argument, **settings}
        elif isinstance(argument, str):
            names.append(argument.replace(".", "_"))
        else:
            raise TypeError(f"par takes names or a dict of settings, not {argument!r:.80}.")
    if not arguments and not settings:
        return _get_parameters()
    previous = {name: _get_parameter(name) for name in (*names, *settings)}
    _set_parameters(settings)
    return previous[names[0]] if len(names) == 1 and not settings else previous


def _get_parameters() -> dict[str, Any]:
    # The later of the two layout parameters determines the order, when they are restored.
    layout_names = _LAYOUT_PARAMETERS if DEVICE.is_column_major else _LAYOUT_PARAMETERS[::-1]
    layout = dict.fromkeys(layout_names, DEVICE.shape)
    return {**layout, **_STYLE_PARAMETERS, **DEVICE.defaults, **_inert_values}


def _get_parameter(name: str) -> Any:
    if name == "usr":
        ax = get_current_axes(None)
        x_limits = ax.xaxis.get_transform().transform(np.array(ax.get_xlim()))
        y_limits = ax.yaxis.get_transform().transform(np.array(ax.get_ylim()))
        return np.concatenate([x_limits, y_limits])
    parameters = _get_parameters()
    if name not in parameters:
        hint = format_suggestion(name, parameters)
        if name == "new":
            hint = " To draw on an existing plot, use lines, points or ax=."
        raise TypeError(f"{name!r} is not a parameter of par.{hint}")
    return parameters[name]


def _set_parameters(settings: Mapping[str, Any]) -> None:
    """Validate all of `settings`, then apply them."""
    if "usr" in settings:
        raise TypeError("usr cannot be set. Pass xlim and ylim to the plot.")
    style = {name: value for name, value in settings.items() if name in _STYLE_PARAMETERS}
    parse_graphical_arguments(style)
    shapes = {
        name: _check_shape(name, value)
        for name, value in settings.items()
        if name in _LAYOUT_PARAMETERS
    }
    for name, shape in shapes.items():
        DEVICE.set_layout(shape, is_column_major=name == "mfcol")
    for name, value in style.items():
        DEVICE.defaults[name] = value
        if np.array_equal(value, _STYLE_PARAMETERS[name]):
            del DEVICE.defaults[name]
    _inert_values.update({name: settings[name] for name in settings.keys() & _INERT_PARAMETERS})


def _check_shape(argument: str, value: Any) -> tuple[int, int]:
    if np.shape(value) != (2,):
        raise ValueError(f"{argument} must be (rows, columns), not {value!r:.80}.")
    row_count, column_count = (check_integer(argument, size, 1, _MAX_GRID_SIZE) for size in value)
    return row_count, column_count
