"""Wald inference on the coefficients of a `LinearModelFit`."""

import numpy as np
import pandas as pd
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._display.blocks import format_interval_labels
from pyregs._display.labeled import NamedMatrix
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._typing import Selector
from pyregs._validation import check_scalar, resolve_indices

__all__ = ["confint_default"]


def warn_if_perfect_fit(fit: LinearModelFit) -> None:
    if fit.is_perfect_fit:
        emit_warning(
            "The fit is essentially perfect: the residuals are rounding error, so standard "
            "errors and tests are unreliable.",
            InferenceWarning,
        )


def resolve_scale(fit: LinearModelFit, dispersion: float | None) -> float:
    """Return the square root of the user's `dispersion`, or else of the fit's."""
    if dispersion is None:
        return fit.residual_scale
    return check_scalar("dispersion", dispersion, 0, inclusive=False) ** 0.5


def compute_quantile(level: float, df: float = np.inf) -> float:
    """Return the multiplier of the standard error in a two-sided interval."""
    probability = (1 + check_scalar("level", level, 0, 1, inclusive=False)) / 2
    return float(special.stdtrit(df, probability))


@ignore_float_errors
def build_coefficient_table(fit: LinearModelFit, dispersion: float | None = None) -> pd.DataFrame:
    """Return estimates, standard errors and tests, with a row of NaN if a column is aliased."""
    estimates = fit.estimates
    errors = resolve_scale(fit, dispersion) * compute_column_norms(fit.covariance_root.T)
    errors[np.isnan(estimates)] = np.nan
    statistics = estimates / errors
    if fit.estimates_dispersion and dispersion is None:
        symbol = "t"
        tails = special.stdtr(fit.df_residual, -np.abs(statistics))
    else:
        symbol = "z"
        tails = special.ndtr(-np.abs(statistics))
    names = ["Estimate", "Std. Error", f"{symbol} value", f"Pr(>|{symbol}|)"]
    values = np.array([estimates, errors, statistics, 2 * tails]).T
    return NamedMatrix(values, fit.coefficient_labels, names)


@ignore_float_errors
def build_covariance(fit: LinearModelFit, scale: float, complete: bool) -> pd.DataFrame:
    """Return `scale`² inv(X'WX). Aliased coefficients are NaN if `complete`, and else absent."""
    root = scale * np.where(fit.is_aliased[:, None], np.nan, fit.covariance_root)
    labels = fit.coefficient_labels
    if not complete:
        root = root[~fit.is_aliased]
        labels = labels[~fit.is_aliased]
    return NamedMatrix(root @ root.T, labels, labels)


def resolve_parm(fit: LinearModelFit, parm: Selector | None) -> np.ndarray:
    labels = fit.coefficient_labels
    if parm is None:
        return np.arange(len(labels))
    return resolve_indices("parm", parm, len(labels), labels.tolist())


def build_wald_intervals(
    fit: LinearModelFit, parm: Selector | None, level: float, df: float
) -> pd.DataFrame:
    indices = resolve_parm(fit, parm)
    half_widths = compute_quantile(level, df) * fit.standard_errors
    limits = fit.estimates[:, None] + np.outer(half_widths, [-1, 1])
    labels = fit.coefficient_labels[indices]
    return NamedMatrix(limits[indices], labels, format_interval_labels(level))


def confint_default(
    fit: LinearModelFit, parm: Selector | None = None, level: float = 0.95
) -> pd.DataFrame:
    """Return Wald confidence limits from the normal distribution, as R's ``confint.default``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    parm : str, int or array_like, optional
        Names of coefficients, or their indices from 0. The default is all.
    level : float, optional
        The confidence level.

    Returns
    -------
    pandas.DataFrame
        The lower and upper limit of each coefficient.

    See Also
    --------
    confint : Limits from the t distribution or the profile likelihood.

    Examples
    --------
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt").round(2)
       2.5 % 97.5 %
    wt -6.84  -1.21
    """
    return build_wald_intervals(check_linear_fit(fit, "confint_default"), parm, level, np.inf)


def build_tidy_table(
    fit: LinearModelFit,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
) -> pd.DataFrame:
    """Return broom's table of coefficients.

    Parameters
    ----------
    fit : LinearModelFit
        The fit. In ``fit.tidy()`` it is not passed.
    conf_int, conf_level : bool or float, optional
        Whether to add the limits of `confint`, and their level.
    exponentiate : bool, optional
        Whether to exponentiate the estimates and the limits.

    Returns
    -------
    pandas.DataFrame
        A row for each coefficient.
    """
    warn_if_perfect_fit(fit)
    names = ["estimate", "std_error", "statistic", "p_value"]
    table = pd.DataFrame(build_coefficient_table(fit).to_numpy(), columns=names)
    table.insert(0, "term", fit.coefficient_labels)
    if not fit.is_maximum_likelihood:
        del table["p_value"]
    if conf_int:
        table[["conf_low", "conf_high"]] = fit.confint(level=conf_level).to_numpy()
    if exponentiate:
        columns = table.columns.intersection(["estimate", "conf_low", "conf_high"])
        table[columns] = np.exp(table[columns])
    return table
