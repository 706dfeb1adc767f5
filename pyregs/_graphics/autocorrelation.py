"""`acf`: the sample autocorrelations of one series."""

import math
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
from scipy.special import ndtri

from pyregs._base.result import Result
from pyregs._display.report import Block, Vector
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import read_variable
from pyregs._numbers import format_numbers, round_as_r
from pyregs._plotting.arguments import GraphicalArguments, StyleArguments
from pyregs._plotting.canvas import (
    Axes,
    build_style,
    get_axes,
    get_style,
    label_axes,
    set_integer_ticks,
    show_figure,
)
from pyregs._plotting.marks import draw_xy, get_line_properties
from pyregs._typing import VectorLike
from pyregs._validation import check_integer, check_na_action, check_option, check_scalar

__all__ = ["Autocorrelation", "acf"]

_PRINTED_DIGITS = 3

# For each type: the heading of the printout, and the title of the y axis.
_TITLES = frozendict(
    correlation=("Autocorrelations", "ACF"),
    covariance=("Autocovariances", "ACF (cov)"),
    partial=("Partial autocorrelations", "Partial ACF"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Autocorrelation(Result):
    """The result of `acf`.

    Attributes
    ----------
    acf : ndarray
        The estimate at each lag.
    type : str
        "correlation", "covariance" or "partial".
    n_used : int
        The length of the series.
    lag : ndarray
        The lags, from 0, or from 1 for partial autocorrelations.
    series : str
        The name of the series.
    """

    acf: np.ndarray
    type: str
    n_used: int
    lag: np.ndarray
    series: str

    def plot(
        self,
        ci: float = 0.95,
        *,
        ci_col: str | int = "blue",
        ci_type: Literal["white", "ma"] = "white",
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the estimates against the lag.

        Parameters
        ----------
        ci : float, default 0.95
            The coverage of the limits around 0, for correlations. 0 omits them.
        ci_col : color, default "blue"
            The color of the limits.
        ci_type : {"white", "ma"}, default "white"
            Whether the limits at lag k assume white noise, or a moving average of order k - 1.
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as ``main`` and ``ylim``.

        Returns
        -------
        Axes
            The Axes that was drawn on.
        """
        limit = ndtri((1 + check_scalar("ci", ci, 0, 1)) / 2) / math.sqrt(self.n_used)
        assumes_moving_average = check_option("ci_type", ci_type, ("white", "ma")) == "ma"
        limit_line = get_line_properties(build_style({"col": ci_col, "lty": "dashed"}))
        (panel,) = axes = get_axes(ax, graphical=graphical)
        draw_xy(panel, self.lag, self.acf, get_style(panel, type="h"))
        panel.axhline(0, color="black", linewidth=0.8)
        if limit and self.type != "covariance":
            for signed_limit in (limit, -limit):
                if assumes_moving_average and self.type == "correlation":
                    variance_ratios = 2 * np.cumsum(self.acf[:-1] ** 2) - 1  # Bartlett's formula.
                    panel.plot(self.lag[1:], signed_limit * np.sqrt(variance_ratios), **limit_line)
                else:
                    panel.axhline(signed_limit, **limit_line)
        set_integer_ticks(panel)
        label_axes(panel, "Lag", _TITLES[self.type][1], f"Series {self.series}")
        return show_figure(axes)

    def _build_blocks(self) -> list[Block]:
        if self.type == "covariance":
            cells = format_numbers(self.acf, _PRINTED_DIGITS)
        else:
            cells = format_numbers(round_as_r(self.acf, _PRINTED_DIGITS), _PRINTED_DIGITS)
        heading = f"\n{_TITLES[self.type][0]} of series ‘{self.series}’, by lag\n"
        return [heading, Vector([str(lag) for lag in self.lag], cells)]


def acf(
    x: VectorLike,
    lag_max: int | None = None,
    type: Literal["correlation", "covariance", "partial"] = "correlation",
    plot: bool = True,
    na_action: Literal["na.fail", "na.pass"] = "na.fail",
    demean: bool = True,
    *,
    ci: float = 0.95,
    ci_col: str | int = "blue",
    ci_type: Literal["white", "ma"] = "white",
    ax: Axes | None = None,
    **graphical: Unpack[StyleArguments],
) -> Autocorrelation:
    """Estimate and draw the autocorrelation function, as R's ``acf``.

    Parameters
    ----------
    x : vector
        The series, at equal intervals.
    lag_max : int, optional
        The largest lag, at most n - 1. The default is 10 log10(n).
    type : {"correlation", "covariance", "partial"}, default "correlation"
        What to estimate. A covariance has the divisor n.
    plot : bool, default True
        Whether to draw.
    na_action : {"na.fail", "na.pass"}, default "na.fail"
        Whether a missing value is an error, or each lag uses its complete pairs.
    demean : bool, default True
        Whether to subtract the mean. Partial autocorrelations always do.
    ci, ci_col, ci_type : optional
        The coverage, color and kind of the limits: see `Autocorrelation.plot`.
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments, such as ``main`` and ``ylim``.

    Returns
    -------
    Autocorrelation
        The estimates and their lags.

    See Also
    --------
    qqnorm

    Notes
    -----
    `x` is one series, and the fields are vectors. R also takes several, and returns 3-D arrays.

    Examples
    --------
    >>> acf([1, 2, 3, 4, 5], lag_max=2, plot=False).acf.round(2).tolist()
    [1.0, 0.4, -0.1]
    """
    estimate_type = check_option("type", type, tuple(_TITLES))
    is_partial = estimate_type == "partial"
    allows_missing = check_na_action(na_action, ("fail", "pass")) == "pass"
    variable = read_variable("x", x, Scope())
    values = variable.to_numbers()
    if np.isinf(values).any() or np.isnan(values).all():
        raise DataError("x has infinite values, or only missing values.")
    if not allows_missing and np.isnan(values).any():
        raise DataError(
            'x has missing values. To use the complete pairs, pass na_action="na.pass".'
        )
    first_lag = 1 if is_partial else 0
    lag_max = math.floor(10 * math.log10(len(values))) if lag_max is None else lag_max
    last_lag = min(check_integer("lag_max", lag_max, first_lag), len(values) - 1)

    centered = values - np.nanmean(values) if demean or is_partial else values
    estimates = _compute_autocovariances(centered, last_lag)
    if estimate_type != "covariance":
        if not estimates[0]:
            raise DataError("x is constant, so its autocorrelations are undefined.")
        estimates = np.clip(estimates / estimates[0], -1, 1)
    if is_partial:
        estimates = _compute_partial_autocorrelations(estimates)
    lags = np.arange(first_lag, last_lag + 1)
    result = Autocorrelation(estimates, estimate_type, len(values), lags, variable.name)
    if plot:
        result.plot(ci, ci_col=ci_col, ci_type=ci_type, ax=ax, **graphical)
    else:
        build_style(graphical)
    return result


def _compute_autocovariances(values: np.ndarray, last_lag: int) -> np.ndarray:
    """Divide each lag's sum of products by its number of complete pairs plus the lag."""
    is_present = ~np.isnan(values)
    filled = np.where(is_present, values, 0)
    covariances = np.full(last_lag + 1, np.nan)
    for lag in range(last_lag + 1):
        stop = len(values) - lag
        if pair_count := np.count_nonzero(is_present[:stop] & is_present[lag:]):
            covariances[lag] = filled[:stop] @ filled[lag:] / (pair_count + lag)
    return covariances


def _compute_partial_autocorrelations(correlations: np.ndarray) -> np.ndarray:
    """Run the Durbin-Levinson recursion on the autocorrelations from lag 0."""
    partials = np.empty(len(correlations) - 1)
    coefficients = np.empty(0)
    for lag in range(1, len(correlations)):
        earlier = correlations[1:lag]
        partial = (correlations[lag] - coefficients @ earlier[::-1]) / (1 - coefficients @ earlier)
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
        partials[lag - 1] = partial
    return partials
