"""The profile likelihood of a power transformation of the response.

After y is divided by its geometric mean, the Jacobian of (y^λ - 1) / λ is 1, so the log-likelihood
is -n/2 log RSS(λ) up to a constant (Box and Cox 1964, JRSS B 26, 211-252). Every RSS comes from the
projection of the original fit.
"""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from scipy import special
lazy from scipy.interpolate import make_interp_spline

from pyregs._base.result import Result
from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.report import Block
from pyregs._display.unnamed_vector import format_unnamed_vector
from pyregs._exceptions import DataError
from pyregs._inference.projection import (
    build_basis,
    check_least_squares_fit,
    check_residual_df,
    find_used_rows,
    remove_projection,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.lm import lm
from pyregs._numbers import format_numbers
from pyregs._plotting.arguments import GraphicalArguments, parse_graphical_arguments
from pyregs._plotting.canvas import Axes, get_axes, get_style, label_axes, show_figure
from pyregs._plotting.colors import BLUE, GRAY
from pyregs._plotting.marks import draw_xy
from pyregs._typing import DataLike, Numbers, RowValues
from pyregs._validation import check_vector, format_items

__all__ = ["BoxCoxProfile", "boxcox"]

INTERPOLATED_POINT_COUNT = 100
CONFIDENCE_LEVEL = 0.95
# Transformed values that are projected at once: more gives faster products, and takes more memory.
BLOCK_SIZE = 2**18
MIN_BLOCK_LAMBDAS = 8


@dataclass(frozen=True, eq=False, repr=False)
class BoxCoxProfile(Result):
    """The curve that `boxcox` returns.

    Attributes
    ----------
    x, y : numpy.ndarray
        The powers, and the log-likelihood of each.
    """

    x: np.ndarray
    y: np.ndarray

    def plot(self, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]) -> Axes:
        """Draw the curve, with its maximum and its 95% confidence limits.

        Parameters
        ----------
        ax : Axes, optional
            The Axes to draw on.
        **graphical : dict
            R graphical arguments, such as main and col; see par.

        Returns
        -------
        matplotlib.axes.Axes
            The plot.
        """
        (axis,) = axes = get_axes(ax, graphical=graphical)
        order = np.argsort(self.x)
        x = self.x[order]
        y = self.y[order]
        draw_xy(axis, x, y, get_style(axis, type="l", col=BLUE, lwd=1.5))
        cutoff = np.nanmax(y) - special.chdtri(1, 1 - CONFIDENCE_LEVEL) / 2
        dotted: dict[str, Any] = {"color": GRAY, "linestyle": ":"}
        axis.axhline(cutoff, **dotted)
        axis.annotate(
            f" {CONFIDENCE_LEVEL:.0%}", (0, cutoff), xycoords=("axes fraction", "data"), va="bottom"
        )
        for index in np.flatnonzero(np.diff(y > cutoff)):
            share = (cutoff - y[index]) / (y[index + 1] - y[index])
            axis.axvline(x[index] + share * (x[index + 1] - x[index]), **dotted)
        if 0 < (best := np.nanargmax(y)) < len(x) - 1:
            axis.axvline(x[best], **dotted)
        label_axes(axis, "λ", "log-Likelihood")
        return show_figure(axes)

    def _build_blocks(self) -> list[Block]:
        x, y = (format_unnamed_vector(format_numbers(values)) for values in (self.x, self.y))
        return ["$x", *x, "", "$y", *y, ""]


def boxcox(
    fit: LinearModelFit | str,
    lambda_: Numbers | None = None,
    plotit: bool = True,
    interp: bool | None = None,
    eps: float = 1 / 50,
    *,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> BoxCoxProfile:
    """Compute and draw the likelihood of each power of the response, as MASS's ``boxcox``.

    Unlike in R, the weights apply to the transformed response, and an offset is subtracted from it.

    Parameters
    ----------
    fit : LinearModelFit or str
        A fit from `lm` or `aov` with a positive response, or a formula.
    lambda_ : float or array-like, optional
        The powers. The default is -2 to 2 in steps of 0.1.
    plotit : bool
        Whether to draw the curve.
    interp : bool, optional
        Whether to return 100 points of a spline through the curve. By default it does if it draws
        fewer than 100 powers.
    eps : float
        Has no effect: the transformation is accurate near 0.
    data, subset, weights : optional
        The arguments of `lm`, if `fit` is a formula.
    ax : Axes, optional
        The Axes to draw on.
    **graphical : dict
        R graphical arguments, such as main and col; see par.

    Returns
    -------
    BoxCoxProfile
        The powers `x` and their log-likelihoods `y`.

    See Also
    --------
    bptest : A test for constant variance.

    Examples
    --------
    >>> profile = boxcox(lm("Volume ~ log(Height) + log(Girth)", data("trees")), plotit=False)
    >>> round(float(profile.x[profile.y.argmax()]), 1)
    -0.1
    """
    parse_graphical_arguments(graphical)
    if isinstance(fit, str):
        fit = check_least_squares_fit(lm(fit, data, subset, weights), "boxcox")
    elif not (data is None and subset is None and weights is None):
        raise ValueError("data, subset and weights apply only to a formula. Use update on the fit.")
    fit = check_least_squares_fit(fit, "boxcox")
    check_residual_df(fit, "boxcox")
    powers = np.arange(-20, 21) / 10 if lambda_ is None else check_vector("lambda_", lambda_)
    likelihoods = _compute_log_likelihoods(fit, powers)
    if not (is_finite := np.isfinite(likelihoods)).all():
        raise DataError(
            f"The log-likelihood is not finite at lambda_ = {format_items(powers[~is_finite], 3)}: "
            "the transformed response overflows, or is fitted exactly."
        )
    profile = BoxCoxProfile(powers, likelihoods)
    if interp or (interp is None and plotit and len(powers) < INTERPOLATED_POINT_COUNT):
        profile = _interpolate_profile(profile)
    if plotit:
        profile.plot(ax, **graphical)
    return profile


@ignore_float_errors
def _compute_log_likelihoods(fit: LinearModelFit, powers: np.ndarray) -> np.ndarray:
    used = find_used_rows(fit)
    y = fit.response.y[used]
    if y.min() <= 0:
        raise DataError(
            f"boxcox needs a positive response, but the minimum of {fit.design.response_name} is "
            f"{y.min():g}."
        )
    log_y = np.log(y)
    log_mean = log_y.mean()
    log_y -= log_mean
    basis = build_basis(fit)
    root_weights = np.sqrt(fit.get_prior_weights()[used])
    block_length = max(BLOCK_SIZE // len(y), MIN_BLOCK_LAMBDAS)
    sums = []
    for block in np.split(powers, range(block_length, len(powers), block_length)):
        # A row for each power. expm1 is accurate near 0, where the limit is log y.
        transformed = np.expm1(np.outer(block, log_y))
        transformed /= block[:, None]
        transformed[block == 0] = log_y
        if fit.design.offset is not None:
            transformed -= np.outer(np.exp(-block * log_mean), fit.design.offset[used])
        transformed *= root_weights
        residuals = remove_projection(basis, transformed.T)
        sums.append(np.einsum("ij,ij->j", residuals, residuals))
    return -len(y) / 2 * np.log(np.concatenate(sums))


def _interpolate_profile(profile: BoxCoxProfile) -> BoxCoxProfile:
    """Use R's spline, whose ends have the third derivative of the cubic through 4 points."""
    x, indices = np.unique(profile.x, return_index=True)
    y = profile.y[indices]
    if len(x) == 1:
        return profile
    if len(x) <= 4:
        spline = make_interp_spline(x, y, k=len(x) - 1)
    else:
        cubics = [make_interp_spline(x[end], y[end]) for end in (slice(4), slice(-4, None))]
        conditions = [[(3, cubic(cubic.t[0], nu=3))] for cubic in cubics]
        spline = make_interp_spline(x, y, bc_type=conditions)
    points = np.linspace(x[0], x[-1], INTERPOLATED_POINT_COUNT)
    return BoxCoxProfile(points, spline(points))
