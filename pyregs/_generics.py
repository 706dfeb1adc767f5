"""R's generics as functions. Each calls the method, or reads the field, of the same name.

`_help` completes the signature and the docstring of each from the methods that it calls.
"""

import inspect
from annotationlib import Format
from typing import Any

import pandas as pd

from pyregs._base.result import Result
from pyregs._data.description import summarize_data
from pyregs._display.report import Printable
from pyregs._formula.terms import Formula
from pyregs._graphics.scatter import plot_data
from pyregs._help import extend_generic_help
from pyregs._validation import format_items, format_suggestion

__all__ = [
    "anova",
    "coef",
    "confint",
    "deviance",
    "fitted",
    "formula",
    "nobs",
    "plot",
    "predict",
    "resid",
    "residuals",
    "summary",
    "tidy",
    "vcov",
]


def _has_member(result: object, name: str) -> bool:
    """Return whether pyregs, and not pandas, gives the class of `result` this member."""
    return any(
        base.__module__.startswith("pyregs.")
        and (name in vars(base) or name in getattr(base, "__dataclass_fields__", ()))
        for base in type(result).__mro__
    )


def _get_member(name: str, result: object) -> Any:
    if not _has_member(result, name):
        raise TypeError(f"{name}() is not defined for {type(result).__name__}.")
    return getattr(result, name)


def _call_method(name: str, result: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    method = _get_member(name, result)
    try:
        return method(*args, **kwargs)
    except TypeError:
        # Inspecting the signature before every call would slow small ones.
        _check_keywords(name, method, kwargs)
        raise


def _check_keywords(name: str, method: Any, kwargs: dict[str, Any]) -> None:
    parameters = inspect.signature(method, annotation_format=Format.STRING).parameters
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for keyword in kwargs.keys() - parameters.keys():
        # R accepts a prefix of an argument's name, such as `se` for `se.fit`.
        completions = [parameter for parameter in parameters if parameter.startswith(keyword)]
        hint = format_suggestion(keyword, parameters)
        if completions:
            hint = f" Write {completions[0]!r} in full."
        raise TypeError(
            f"{name}() has no argument {keyword!r} here; it takes "
            f"{format_items(parameters) or 'none'}.{hint}"
        ) from None


@extend_generic_help
def coef(fit: Result, *args: Any, **kwargs: Any) -> Any:
    """Extract the coefficients, as R's ``coef`` does.

    Parameters
    ----------
    fit : fit
        A fitted model, its summary, or a cross-validation result.

    Returns
    -------
    Series or DataFrame
        A Series for one model, and a DataFrame along a path. An aliased coefficient is NaN.

    See Also
    --------
    confint : Their confidence limits.
    tidy : The coefficients as a plain table.

    Examples
    --------
    >>> coef(lm("mpg ~ wt", data("mtcars")))
    (Intercept)          wt
      37.285126   -5.344472
    """
    return _call_method("coef", fit, args, kwargs)


@extend_generic_help
def summary(fit: Result | pd.DataFrame | pd.Series, *args: Any, **kwargs: Any) -> Any:
    """Summarize a fit, a frame or a vector, as R's ``summary`` does.

    Parameters
    ----------
    fit : fit, DataFrame or array-like
        What to summarize.

    Returns
    -------
    summary
        A result that prints as R's does, and has R's fields.

    See Also
    --------
    glance : One row of statistics for a fit.

    Examples
    --------
    >>> round(summary(lm("mpg ~ wt", data("mtcars"))).sigma, 3)
    3.046
    """
    if _has_member(fit, "summary") or isinstance(fit, Result):
        return _call_method("summary", fit, args, kwargs)
    return summarize_data(fit, *args, **kwargs)


@extend_generic_help
def predict(fit: Result | pd.DataFrame, *args: Any, **kwargs: Any) -> Any:
    """Predict from a fit, as R's ``predict`` does.

    Parameters
    ----------
    fit : fit
        A fitted model, a cross-validation result, or a basis such as `poly` returns.

    Returns
    -------
    Series, DataFrame or ndarray
        A row for each new row, with its index. One lambda gives a vector, and arrays give arrays.

    See Also
    --------
    fitted : The means of the fitted rows.

    Examples
    --------
    >>> predict(lm("mpg ~ wt", data("mtcars")), {"wt": [3]}, interval="confidence").round(2)
         fit    lwr    upr
    0  21.25  20.12  22.38
    """
    return _call_method("predict", fit, args, kwargs)


@extend_generic_help
def plot(fit: object = None, *args: Any, **kwargs: Any) -> Any:
    """Draw a result or data, as R's ``plot`` does.

    Parameters
    ----------
    fit : result, array-like, DataFrame, formula or callable
        A result to draw, or the x of ``plot(x, y)``, or the formula of ``plot("y ~ x", data)``.

    Returns
    -------
    Axes or ndarray of Axes
        The plot, or its panels.

    See Also
    --------
    par : R's graphical arguments, and grids of panels.
    abline : Add a line to the plot.

    Examples
    --------
    >>> plot(glmnet("mpg ~ .", data("mtcars")), xvar="norm").get_xlabel()
    'L1 norm'
    """
    if _has_member(fit, "plot") or isinstance(fit, Result):
        return _call_method("plot", fit, args, kwargs)
    if fit is None:
        return plot_data(*args, **kwargs)  # As in plot(x=a, y=b).
    return plot_data(fit, *args, **kwargs)


@extend_generic_help
def confint(fit: Result, *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Compute confidence limits, as R's ``confint`` does; for a glm, from the profile likelihood.

    Parameters
    ----------
    fit : fit
        A fitted model.

    Returns
    -------
    DataFrame
        The two limits for each coefficient.

    See Also
    --------
    vcov : The covariance of the coefficients.

    Examples
    --------
    >>> confint(lm("mpg ~ wt", data("mtcars")), "wt")
           2.5 %    97.5 %
    wt -6.486308 -4.202635
    """
    return _call_method("confint", fit, args, kwargs)


@extend_generic_help
def vcov(fit: Result, *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Compute the covariance of the coefficients, as R's ``vcov`` does.

    Parameters
    ----------
    fit : fit
        A fitted model.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient.

    See Also
    --------
    confint : Confidence limits.

    Examples
    --------
    >>> vcov(lm("mpg ~ wt", data("mtcars"))).round(3)
                (Intercept)     wt
    (Intercept)       3.525 -1.006
    wt               -1.006  0.313
    """
    return _call_method("vcov", fit, args, kwargs)


@extend_generic_help
def anova(fit: Result, *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Test the terms of one fit in sequence, or compare nested fits, as R's ``anova`` does.

    Parameters
    ----------
    fit : fit
        A linear or generalized linear model. Further fits may follow it.

    Returns
    -------
    AnovaTable
        A DataFrame that prints as R's table.

    See Also
    --------
    drop1 : Test the deletion of each term.

    Examples
    --------
    >>> cars = data("mtcars")
    >>> anova(lm("mpg ~ wt", cars), lm("mpg ~ wt + hp", cars))["F"].round(2).tolist()
    [nan, 12.38]
    """
    return _call_method("anova", fit, args, kwargs)


@extend_generic_help
def fitted(fit: Result, *args: Any, **kwargs: Any) -> Any:
    """Extract the fitted means, as R's ``fitted`` does.

    Parameters
    ----------
    fit : fit
        A fitted model, or a cross-validation result.

    Returns
    -------
    Series, DataFrame or ndarray
        A row for each fitted row.

    See Also
    --------
    resid : The residuals.

    Examples
    --------
    >>> round(float(fitted(lm("mpg ~ wt", data("mtcars")))["Valiant"]), 2)
    18.79
    """
    return _call_method("fitted", fit, args, kwargs)


@extend_generic_help
def resid(fit: Result, *args: Any, **kwargs: Any) -> Any:
    """Extract the residuals, as R's ``resid`` and ``residuals`` do.

    Parameters
    ----------
    fit : fit
        A fitted model, or a cross-validation result.

    Returns
    -------
    Series, DataFrame or ndarray
        A row for each fitted row.

    See Also
    --------
    rstandard : Standardized residuals.

    Examples
    --------
    >>> round(float(resid(lm("mpg ~ wt", data("mtcars")))["Valiant"]), 2)
    -0.69
    """
    return _call_method("resid", fit, args, kwargs)


residuals = resid


@extend_generic_help
def tidy(fit: Printable, *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Convert a result to a plain table, as broom's ``tidy`` does.

    Parameters
    ----------
    fit : result
        A fitted model, a test, or a resampling result.

    Returns
    -------
    DataFrame
        The columns have broom's names, with underscores.

    See Also
    --------
    glance : One row of statistics for a fit.

    Examples
    --------
    >>> tidy(lm("mpg ~ wt", data("mtcars"))).columns.tolist()
    ['term', 'estimate', 'std_error', 'statistic', 'p_value']
    """
    return _call_method("tidy", fit, args, kwargs)


def deviance(fit: Result) -> Any:
    """Extract the deviance, as R's ``deviance`` does.

    Parameters
    ----------
    fit : fit
        A linear, generalized linear or elastic-net model.

    Returns
    -------
    float or ndarray
        The deviance, or one for each lambda. For `lm` it is the residual sum of squares.

    See Also
    --------
    logLik : The log-likelihood.

    Examples
    --------
    >>> round(deviance(lm("mpg ~ wt", data("mtcars"))), 2)
    278.32
    """
    return _get_member("deviance", fit)


def nobs(fit: Result) -> int:
    """Count the rows that a fit used, as R's ``nobs`` does.

    Parameters
    ----------
    fit : fit
        A fitted model.

    Returns
    -------
    int
        The number of complete rows of positive weight.

    See Also
    --------
    na_omit : Drop incomplete rows.

    Examples
    --------
    >>> nobs(lm("Salary ~ Hits", data("Hitters")))
    263
    """
    return _get_member("nobs", fit)


def formula(fit: Result | str) -> Formula:
    """Extract the formula of a fit, as R's ``formula`` does.

    Parameters
    ----------
    fit : fit or str
        A model that was fitted from a formula, or the text of one.

    Returns
    -------
    Formula
        The text, with any dot expanded. It is a `str`.

    See Also
    --------
    update : Refit with a changed formula.

    Examples
    --------
    >>> formula(lm("X ~ .", data("Portfolio")))
    X ~ Y
    """
    if isinstance(fit, str):
        return Formula(fit, getattr(fit, "captured", None))
    return _get_member("formula", fit)
