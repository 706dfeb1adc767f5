"""Leverage, and the effect of deleting each row.

Every measure is a closed form in the row's residual and leverage (Belsley, Kuh and Welsch 1980,
"Regression Diagnostics"). For a glm it is the one-step approximation of Williams (1987, Applied
Statistics 36, 181-191), and for `rlm` it holds the robustness weights fixed.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._inference.projection import get_estimated_root, whiten_rows
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._validation import check_option

__all__ = [
    "cooks_distance",
    "covratio",
    "dfbeta",
    "dfbetas",
    "dffits",
    "hatvalues",
    "rstandard",
    "rstudent",
]


def label_used_rows(
    fit: LinearModelFit, values: np.ndarray, fill: Any = np.nan, columns: Any = None
) -> Any:
    """Label a value for each fitted row. Rows of zero weight are omitted, as in R.

    An excluded row gets `fill`. By default, a matrix has a column for each estimated coefficient.
    """
    if values.ndim == 2 and columns is None:
        columns = fit.coefficient_labels[~fit.is_aliased]
    labeled = fit.label_rows(values, columns, fill)
    weights = fit.get_prior_weights()
    return labeled if weights.all() else labeled[fit.label_rows(weights, fill=1).to_numpy() > 0]


@ignore_float_errors
def _divide_by_complement(fit: LinearModelFit, values: np.ndarray) -> np.ndarray:
    """Return `values` / (1 - leverage); NaN for a row that determines its own fit."""
    return np.where(fit.leverage < 1, values / (1 - fit.leverage), np.nan)


@ignore_float_errors
def compute_studentized_residuals(fit: LinearModelFit) -> np.ndarray:
    residuals = fit.compute_residuals("deviance")
    pearson = fit.compute_residuals("pearson")
    sizes = np.hypot(residuals, pearson * np.sqrt(_divide_by_complement(fit, fit.leverage)))
    # As in R, the family decides: glm_nb divides too, although its tests use a dispersion of 1.
    scales = fit.compute_deletion_scales() if fit.family.estimates_dispersion else 1
    return np.sign(residuals) * sizes / scales


def compute_coefficient_changes(fit: LinearModelFit) -> np.ndarray:
    """Return the estimated coefficients minus those without each row; 0 where the leverage is 1."""
    weighted = np.sqrt(fit.get_working_weights()) * fit.compute_residuals("deviance")
    changes = whiten_rows(fit) @ get_estimated_root(fit).T
    changes *= np.nan_to_num(_divide_by_complement(fit, weighted))[:, None]
    return changes


@ignore_float_errors
def compute_dfbetas(fit: LinearModelFit) -> np.ndarray:
    changes = compute_coefficient_changes(fit)
    changes /= compute_column_norms(get_estimated_root(fit).T)
    changes /= fit.compute_deletion_scales()[:, None]
    return changes


@ignore_float_errors
def compute_dffits(fit: LinearModelFit) -> np.ndarray:
    scaled = fit.compute_residuals("deviance") / fit.compute_deletion_scales()
    return _divide_by_complement(fit, scaled * np.sqrt(fit.leverage))


@ignore_float_errors
def compute_covariance_ratios(fit: LinearModelFit) -> np.ndarray:
    scale_ratios = fit.compute_deletion_scales() / compute_deviance_scale(fit)
    return _divide_by_complement(fit, scale_ratios ** (2 * fit.rank))


@ignore_float_errors
def compute_deviance_scale(fit: LinearModelFit) -> float:
    """Return the root mean squared deviance residual, which is sigma for a linear model."""
    return np.sqrt(np.divide(fit.deviance, fit.df_residual))


def hatvalues(fit: LinearModelFit) -> pd.Series:
    """Return the diagonal of the hat matrix, as R's ``hatvalues``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.Series
        The leverage of each row of positive weight; 0 for an excluded row.

    See Also
    --------
    influence_measures : All deletion diagnostics in one table.

    Examples
    --------
    >>> hatvalues(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Lincoln Continental'
    """
    return label_used_rows(fit, check_linear_fit(fit, "hatvalues").leverage, fill=0)


def rstandard(
    fit: LinearModelFit, type: Literal["deviance", "pearson", "sd.1", "predictive"] = "deviance"
) -> pd.Series:
    """Return the residuals divided by their standard errors, as R's ``rstandard``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    type : {"deviance", "pearson", "sd.1", "predictive"}
        The kind of residual of a glm; ``"sd.1"`` is the same as ``"deviance"``. For a linear
        model, ``"predictive"`` gives the leave-one-out errors, whose sum of squares is PRESS.

    Returns
    -------
    pandas.Series
        A value for each row of positive weight; NaN where the leverage is 1.

    See Also
    --------
    rstudent : The same with a scale that omits the row.

    Examples
    --------
    >>> round(float(rstandard(lm("mpg ~ wt", data("mtcars")))["Fiat 128"]), 3)
    2.335
    """
    fit = check_linear_fit(fit, "rstandard")
    kind = check_option("type", type, ("deviance", "pearson", "sd.1", "predictive"))
    if kind != "predictive":
        residuals = fit.standardize_residuals("pearson" if kind == "pearson" else "deviance")
        return label_used_rows(fit, residuals)
    if not fit.family.is_least_squares:
        raise ValueError('type="predictive" needs a linear model. For a glm, use cv_glm.')
    return label_used_rows(fit, _divide_by_complement(fit, fit.compute_residuals("pearson")))


def rstudent(fit: LinearModelFit) -> pd.Series:
    """Return the residuals divided by standard errors that omit the row, as R's ``rstudent``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.Series
        A value for each row of positive weight; NaN where the leverage is 1.

    See Also
    --------
    outlierTest : Bonferroni tests of these residuals.

    Examples
    --------
    >>> round(float(rstudent(lm("mpg ~ wt", data("mtcars")))["Fiat 128"]), 3)
    2.538
    """
    return label_used_rows(fit, compute_studentized_residuals(check_linear_fit(fit, "rstudent")))


def cooks_distance(fit: LinearModelFit) -> pd.Series:
    """Return how far each row moves all coefficients, as R's ``cooks.distance``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.Series
        A value for each row of positive weight; NaN where the leverage is 1.

    See Also
    --------
    influencePlot : A plot of these distances.

    Examples
    --------
    >>> cooks_distance(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    return label_used_rows(fit, check_linear_fit(fit, "cooks_distance").compute_cooks_distance())


def dffits(fit: LinearModelFit) -> pd.Series:
    """Return how far each row moves its own fitted value, in standard errors, as R's ``dffits``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.Series
        A value for each row of positive weight; NaN where the leverage is 1.

    See Also
    --------
    dfbetas : The same for each coefficient.

    Examples
    --------
    >>> round(float(dffits(lm("mpg ~ wt", data("mtcars")))["Fiat 128"]), 3)
    0.675
    """
    return label_used_rows(fit, compute_dffits(check_linear_fit(fit, "dffits")))


def dfbeta(fit: LinearModelFit) -> pd.DataFrame:
    """Return the coefficients minus those of the fit without each row, as R's ``dfbeta``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.DataFrame
        A row for each row of positive weight, and a column for each estimated coefficient.

    See Also
    --------
    dfbetas : The same in standard errors.

    Examples
    --------
    >>> round(float(dfbeta(lm("mpg ~ wt", data("mtcars"))).loc["Fiat 128", "wt"]), 3)
    -0.252
    """
    changes = compute_coefficient_changes(check_linear_fit(fit, "dfbeta"))
    return label_used_rows(fit, changes, fill=0)


def dfbetas(fit: LinearModelFit) -> pd.DataFrame:
    """Return `dfbeta` divided by standard errors that omit the row, as R's ``dfbetas``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.DataFrame
        A row for each row of positive weight, and a column for each estimated coefficient.

    See Also
    --------
    dfbeta : The changes in the units of the coefficients.

    Examples
    --------
    >>> dfbetas(lm("mpg ~ wt", data("mtcars")))["wt"].idxmax()
    'Chrysler Imperial'
    """
    return label_used_rows(fit, compute_dfbetas(check_linear_fit(fit, "dfbetas")), fill=0)


def covratio(fit: LinearModelFit) -> pd.Series:
    """Return how each row's deletion scales the covariance's determinant, as R's ``covratio``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    pandas.Series
        A value for each row of positive weight. Above 1, the row improves the precision.

    See Also
    --------
    influence_measures : All deletion diagnostics in one table.

    Examples
    --------
    >>> covratio(lm("mpg ~ wt", data("mtcars"))).idxmin()
    'Fiat 128'
    """
    return label_used_rows(fit, compute_covariance_ratios(check_linear_fit(fit, "covratio")))
