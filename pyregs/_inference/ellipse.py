"""Joint confidence regions of two coefficients."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.labeled import NamedMatrix
from pyregs._inference.covariance import resolve_covariance
from pyregs._inference.projection import check_residual_df
from pyregs._models.linear.base import LinearModelFit
from pyregs._typing import Numbers, Selector
from pyregs._validation import (
    check_integer,
    check_scalar,
    check_vector,
    format_items,
    resolve_indices,
)

__all__ = ["ellipse"]


@ignore_float_errors
def ellipse(
    fit: LinearModelFit | pd.DataFrame | np.ndarray | float,
    which: Selector = (0, 1),
    level: float = 0.95,
    t: float | None = None,
    npoints: int = 100,
    *,
    scale: Numbers | None = None,
    centre: Numbers | None = None,
) -> pd.DataFrame:
    """Return the outline of a joint confidence region, as the package ellipse does.

    Parameters
    ----------
    fit : LinearModelFit, matrix or float
        A fit from `lm`, `glm`, `glm_nb` or `rlm`; or a covariance matrix, or a correlation.
    which : str, int or list
        The two coefficients, by name or by index from 0.
    level : float
        The confidence level.
    t : float, optional
        The radius in standard errors. By default it comes from the F distribution if the fit
        estimates its dispersion, and else from the chi-squared distribution.
    npoints : int
        The number of points. The last repeats the first.
    scale, centre : float or array-like, optional
        Factors for the two standard deviations, and the center. They default to 1, and to the
        estimates or 0.

    Returns
    -------
    pandas.DataFrame
        Two columns, for ``plot(outline, type="l")``.

    See Also
    --------
    confint : An interval for each coefficient.

    Examples
    --------
    >>> ellipse(lm("mpg ~ wt + qsec", data("mtcars")), ["wt", "qsec"]).max().round(2).tolist()
    [-3.8, 1.61]
    """
    level = check_scalar("level", level, 0, 1, inclusive=False)
    squared_radius = special.chdtri(2, 1 - level)
    if isinstance(fit, LinearModelFit):
        covariance, center = _select_coefficients(fit, which)
        if fit.estimates_dispersion:
            check_residual_df(fit, "ellipse")
            squared_radius = 2 * special.fdtri(2, fit.df_residual, level)
    else:
        covariance = _select_variables(fit, which)
        center = np.zeros(2)
    radius = np.sqrt(squared_radius) if t is None else check_scalar("t", t, 0)
    deviations = np.sqrt(np.diag(covariance))
    correlation = np.clip(covariance.iloc[0, 1] / deviations.prod(), -1, 1)
    if scale is not None:
        deviations = deviations * _check_pair("scale", scale)
    if centre is not None:
        center = _check_pair("centre", centre)
    # Two cosines whose phases differ by acos(r) trace the ellipse of the correlation r
    # (Murdoch and Chow 1996, The American Statistician 50, 178-180).
    phase = np.arccos(correlation) / 2
    angles = np.linspace(0, 2 * np.pi, check_integer("npoints", npoints, 2))
    points = center + radius * deviations * np.cos(angles[:, None] + [phase, -phase])
    return NamedMatrix(points, columns=covariance.columns)


def _check_pair(argument: str, value: Numbers) -> np.ndarray:
    pair = check_vector(argument, value)
    if len(pair) > 2:
        raise ValueError(f"{argument} must be one or two numbers, but has length {len(pair)}.")
    return pair


def _resolve_pair(which: Selector, names: list[str]) -> np.ndarray:
    indices = resolve_indices("which", which, len(names), names)
    if len(indices) != 2 or indices[0] == indices[1]:
        raise ValueError(f"which must select 2 different items of {format_items(names)}.")
    return indices


def _select_coefficients(fit: LinearModelFit, which: Selector) -> tuple[pd.DataFrame, np.ndarray]:
    indices = _resolve_pair(which, fit.coefficient_labels.tolist())
    labels = fit.coefficient_labels[indices]
    if (is_aliased := fit.is_aliased[indices]).any():
        raise ValueError(f"which selects {format_items(labels[is_aliased])}, which is aliased.")
    positions = np.cumsum(~fit.is_aliased)[indices] - 1
    covariance = resolve_covariance(fit, None).matrix[np.ix_(positions, positions)]
    return pd.DataFrame(covariance, labels, labels), fit.estimates[indices]


def _select_variables(matrix: Any, which: Selector) -> pd.DataFrame:
    if isinstance(matrix, int | float):
        correlation = check_scalar("A correlation", matrix, -1, 1)
        matrix = [[1, correlation], [correlation, 1]]
    if np.ndim(matrix) != 2 or np.shape(matrix)[0] != np.shape(matrix)[1]:
        raise TypeError(
            "ellipse needs a fit from lm or glm, a square matrix or a correlation, "
            f"not {type(matrix).__name__}."
        )
    table = pd.DataFrame(matrix, dtype=float)
    indices = _resolve_pair(which, [str(name) for name in table.columns])
    selected = table.iloc[indices, indices]
    if not (np.diag(selected) > 0).all():
        raise ValueError(f"The variances must be positive, but are {np.diag(selected).tolist()}.")
    return selected if isinstance(matrix, pd.DataFrame) else selected.set_axis(["x", "y"], axis=1)
