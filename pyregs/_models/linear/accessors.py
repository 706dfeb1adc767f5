"""R's accessor functions for fits."""

from typing import Any

import pandas as pd

from pyregs._base.result import Result
from pyregs._design.from_formula import build_formula_design
from pyregs._design.model_frame import build_model_frame
from pyregs._display.labeled import NamedVector
from pyregs._frames.scope import Scope
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.interface import add_intercept_column, compute_term_numbers
from pyregs._models.linear.lm import Contrasts
from pyregs._models.linear.mlm_fit import MlmFit
from pyregs._typing import DataLike, RowValues

__all__ = ["coefficients", "df_residual", "fitted_values", "model_frame", "model_matrix", "sigma"]


def _get_member(result: Any, member: str, function: str) -> Any:
    if not isinstance(result, Result) or not hasattr(result, member):
        raise TypeError(f"{function}() is not defined for {type(result).__name__}.")
    return getattr(result, member)


def coefficients(fit: Result, *args: object, **kwargs: object) -> pd.Series | pd.DataFrame:
    """Return the coefficients, as R's ``coefficients``, which is another name for `coef`.

    Parameters
    ----------
    fit : fit
        A fit or its summary.
    *args, **kwargs : object
        The arguments of `coef`.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        The result of `coef`.

    See Also
    --------
    coef : The same function.

    Examples
    --------
    >>> coefficients(lm("mpg ~ wt", data("mtcars"))).round(2)
    (Intercept)          wt
          37.29       -5.34
    """
    return _get_member(fit, "coef", "coefficients")(*args, **kwargs)


def fitted_values(fit: Result, *args: object, **kwargs: object) -> pd.Series | pd.DataFrame:
    """Return the fitted means, as R's ``fitted.values``, which is another name for `fitted`.

    Parameters
    ----------
    fit : fit
        A fit.
    *args, **kwargs : object
        The arguments of `fitted`.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        The result of `fitted`.

    See Also
    --------
    fitted : The same function.

    Examples
    --------
    >>> round(float(fitted_values(lm("mpg ~ wt", data("mtcars")))["Valiant"]), 2)
    18.79
    """
    return _get_member(fit, "fitted", "fitted_values")(*args, **kwargs)


def df_residual(fit: LinearModelFit | MlmFit) -> int:
    """Return the residual degrees of freedom, as R's ``df.residual``.

    Parameters
    ----------
    fit : LinearModelFit or MlmFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    int
        The number of rows of positive weight, minus the rank.

    See Also
    --------
    nobs : The number of rows.

    Examples
    --------
    >>> df_residual(lm("mpg ~ wt", data("mtcars")))
    30
    """
    return _get_member(fit, "df_residual", "df_residual")


def sigma(fit: LinearModelFit | MlmFit) -> float | pd.Series:
    """Return the residual standard deviation, as R's ``sigma``.

    Parameters
    ----------
    fit : LinearModelFit or MlmFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    float or pandas.Series
        For a glm, the square root of the dispersion. Otherwise the square root of the residual
        mean square, of each response. The robust scale of `rlm` is its field `s`.

    See Also
    --------
    deviance, df_residual : The residual sum of squares and its degrees of freedom.

    Examples
    --------
    >>> round(sigma(lm("mpg ~ wt", data("mtcars"))), 3)
    3.046
    """
    if isinstance(fit, MlmFit):
        return NamedVector({name: sigma(part) for name, part in fit.fits.items()})
    if check_linear_fit(fit, "sigma").is_maximum_likelihood:
        return fit.residual_scale
    return (fit.deviance / fit.df_residual) ** 0.5


def model_frame(
    formula: str | LinearModelFit | MlmFit,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    drop_unused_levels: bool = False,
) -> pd.DataFrame:
    """Return the variables of a formula or a fit, on the complete rows, as R's ``model.frame``.

    Parameters
    ----------
    formula : str, LinearModelFit or MlmFit
        A formula, or a fit.
    data, subset, na_action : optional
        As in `lm`. With a fit and none of these, the result is the fit's own frame.
    drop_unused_levels : bool, optional
        Whether factors lose the levels that no remaining row has.

    Returns
    -------
    pandas.DataFrame
        The response first. A matrix, such as ``poly(x, 2)``, becomes several columns.

    See Also
    --------
    model_matrix : The columns of the regression.

    Examples
    --------
    >>> model_frame(lm("log(mpg) ~ wt", data("mtcars"))).columns.tolist()
    ['log(mpg)', 'wt']
    """
    if isinstance(formula, LinearModelFit | MlmFit):
        if data is None and subset is None and na_action is None:
            return formula.model
        if data is None:
            raise ValueError("To apply subset or na_action to a fit, also pass data=.")
        formula = formula.formula
    frame = build_model_frame(
        formula, data, Scope(), subset, na_action=na_action, keep_levels=not drop_unused_levels
    )
    return frame.to_frame()


def model_matrix(
    formula: str | LinearModelFit | MlmFit,
    data: DataLike | None = None,
    contrasts_arg: Contrasts | None = None,
) -> pd.DataFrame:
    """Return the columns of a formula or a fit, as R's ``model.matrix``.

    Parameters
    ----------
    formula : str, LinearModelFit or MlmFit
        A formula, or a fit.
    data : DataFrame or dict, optional
        The rows. For a formula, incomplete rows are dropped, and unused levels keep their columns,
        so that every part of a frame gets the same columns.
    contrasts_arg : dict, optional
        For a formula, the `contrasts` of `lm`.

    Returns
    -------
    pandas.DataFrame
        A column for each coefficient. ``.attrs["assign"]`` has the number of each column's term.

    See Also
    --------
    model_frame : The variables before they are coded.

    Examples
    --------
    >>> model_matrix("~ wt * factor(am)", data("mtcars")).columns.tolist()
    ['(Intercept)', 'wt', 'factor(am)1', 'wt:factor(am)1']
    """
    if isinstance(formula, LinearModelFit | MlmFit):
        if contrasts_arg is not None:
            raise ValueError("A fit has its own contrasts. Pass contrasts_arg with a formula.")
        design = formula.design
        rows = design.get_fitted_rows() if data is None else design.build_new_rows(data)
    else:
        frame = build_model_frame(formula, data, Scope(), keep_levels=True)
        design = build_formula_design(frame, contrasts=contrasts_arg)
        rows = design.get_fitted_rows()
    labels = design.get_labels(design.intercept)
    table = pd.DataFrame(add_intercept_column(design, rows.x), rows.index, labels, copy=False)
    table.attrs["assign"] = compute_term_numbers(design).tolist()
    return table
