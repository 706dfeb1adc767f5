"""Likelihoods and information criteria of lm and glm fits."""

import math
from typing import Self

import numpy as np
import pandas as pd

from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.labeled import NamedMatrix
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._frames.scope import Scope
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._numbers import format_number
from pyregs._validation import check_scalar

__all__ = ["AIC", "BIC", "LogLik", "extractAIC", "logLik"]


class LogLik(float):
    """A log-likelihood, which is a float that prints as R's.

    Attributes
    ----------
    df, nobs : int
        The numbers of estimated parameters and of rows.
    """

    df: int
    nobs: int

    def __new__(cls, value: float, df: int = 0, nobs: int = 0) -> Self:
        result = super().__new__(cls, value)
        result.df = df
        result.nobs = nobs
        return result

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self)} (df={self.df})"


def logLik(fit: LinearModelFit, REML: bool = False) -> LogLik:
    """Return the maximized log-likelihood, as R's ``logLik``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    REML : bool, optional
        Whether to return the restricted log-likelihood of a linear model.

    Returns
    -------
    LogLik
        A float with the attribute `df`. It is NaN for a quasi family.

    See Also
    --------
    AIC, BIC : Criteria that are based on it.

    Examples
    --------
    >>> logLik(lm("mpg ~ wt", data("mtcars")))
    'log Lik.' -80.01471 (df=3)
    """
    problem = check_linear_fit(fit, "logLik").problem
    family = fit.family
    value = family.compute_log_likelihood(problem.y, fit.deviance, problem.weights, problem.trials)
    # R counts the dispersion of a quasi family, which has no likelihood to estimate it from.
    scale_count = family.scale_parameter_count if family.has_likelihood else 1
    df = fit.rank + scale_count + fit.shape_parameter_count
    if REML:
        return LogLik(_compute_restricted_log_likelihood(fit), df, fit.df_residual)
    return LogLik(value, df, fit.nobs)


@ignore_float_errors
def _compute_restricted_log_likelihood(fit: LinearModelFit) -> float:
    if fit.is_glm or not fit.is_maximum_likelihood:
        raise ValueError("REML=True needs a fit from lm.")
    weights = fit.get_prior_weights()
    log_determinant = np.linalg.slogdet(fit.covariance_root[~fit.is_aliased]).logabsdet
    normalizer = fit.df_residual * (np.log(2 * math.pi * fit.dispersion) + 1)
    return float((np.log(weights[weights > 0]).sum() - normalizer) / 2 + log_determinant)


def compute_criterion(fit: LinearModelFit, k: float | None) -> float:
    """Return -2 log-likelihood + `k` × parameters, where None stands for log(n)."""
    likelihood = logLik(fit)
    penalty = math.log(fit.nobs) if k is None else k
    return -2 * likelihood + penalty * likelihood.df


def _compare_criteria(
    name: str, fits: tuple[LinearModelFit, ...], k: float | None
) -> float | pd.DataFrame:
    values = [compute_criterion(check_linear_fit(fit, name), k) for fit in fits]
    if len(fits) == 1:
        return values[0]
    row_counts = [fit.nobs for fit in fits]
    if len(set(row_counts)) > 1:
        emit_warning(
            f"The models were fitted to different numbers of rows, {row_counts}, so their "
            f"{name} values are not comparable.",
            InferenceWarning,
        )
    scope = Scope()
    labels = [scope.find_name(fit) or str(fit.formula) for fit in fits]
    return NamedMatrix({"df": [logLik(fit).df for fit in fits], name: values}, labels)


def AIC(fit: LinearModelFit, *others: LinearModelFit, k: float = 2) -> float | pd.DataFrame:
    """Return -2 log-likelihood + `k` × parameters, as R's ``AIC``.

    Parameters
    ----------
    fit, *others : LinearModelFit
        Fits from `lm`, `glm`, `glm_nb` or `rlm`.
    k : float, optional
        The penalty for each parameter.

    Returns
    -------
    float or pandas.DataFrame
        A table with the columns df and AIC if there are several fits.

    See Also
    --------
    BIC : The penalty log(n).
    extractAIC : The criterion that `step` prints.

    Examples
    --------
    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 4)
    166.0294
    """
    return _compare_criteria("AIC", (fit, *others), check_scalar("k", k))


def BIC(fit: LinearModelFit, *others: LinearModelFit) -> float | pd.DataFrame:
    """Return -2 log-likelihood + log(n) × parameters, as R's ``BIC``.

    Parameters
    ----------
    fit, *others : LinearModelFit
        Fits from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    float or pandas.DataFrame
        A table with the columns df and BIC if there are several fits.

    See Also
    --------
    AIC : The penalty 2.

    Examples
    --------
    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 4)
    170.4266
    """
    return _compare_criteria("BIC", (fit, *others), None)


@ignore_float_errors
def scale_deviances(fit: LinearModelFit, deviances: np.ndarray, scale: float) -> np.ndarray:
    """Return -2 log-likelihood, up to a constant, of models near `fit` with these deviances.

    `scale` is a known dispersion, or 0. For normal errors an unknown dispersion is maximized out.
    For the other families, as in R, it is fixed at the estimate of `fit`.
    """
    if not fit.family.has_normal_errors:
        return deviances / (scale or fit.dispersion)
    if scale:
        return deviances / scale - fit.nobs
    return fit.nobs * np.log(deviances / fit.nobs)


def compute_selection_criterion(fit: LinearModelFit, scale: float, k: float) -> float:
    """Return the second value of `extractAIC`."""
    if fit.is_glm:
        return -2 * logLik(fit) + 2 * fit.family.scale_parameter_count + k * fit.rank
    return float(scale_deviances(fit, np.array(fit.deviance), scale)) + k * fit.rank


def extractAIC(fit: LinearModelFit, scale: float = 0, k: float = 2) -> np.ndarray:
    """Return the rank and the criterion that `step` uses, as R's ``extractAIC``.

    For a linear model the criterion is n log(RSS / n) + `k` × rank. Unlike in R, rows of zero
    weight are not counted.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm` or `glm_nb`.
    scale : float, optional
        For a linear model, a known error variance, which makes the criterion Mallows' Cp.
        As in R, it does not apply to a glm.
    k : float, optional
        The penalty for each coefficient.

    Returns
    -------
    numpy.ndarray
        The rank and the criterion.

    See Also
    --------
    AIC : The criterion with all its constants.

    Examples
    --------
    >>> extractAIC(lm("mpg ~ wt", data("mtcars"))).round(3)
    array([ 2.   , 73.217])
    """
    check_linear_fit(fit, "extractAIC")
    scale = check_scalar("scale", scale, 0)
    return np.array([fit.rank, compute_selection_criterion(fit, scale, check_scalar("k", k))])
