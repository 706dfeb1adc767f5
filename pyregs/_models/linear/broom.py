"""broom's `glance` and `augment` for lm and glm fits."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._exceptions import DataError
from pyregs._formula.nodes import collect_names
from pyregs._formula.parser import parse_expression
from pyregs._frames.table import Table
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.likelihood import compute_criterion, logLik
from pyregs._models.linear.rlm_fit import RlmFit
from pyregs._models.linear.summaries import LmSummary
from pyregs._typing import DataLike
from pyregs._validation import check_option

__all__ = ["augment", "glance"]


def glance(fit: Result) -> pd.DataFrame:
    """Return one row of statistics of a fit, as broom's ``glance``.

    Parameters
    ----------
    fit : Result
        A fit from `lm`, `glm`, `glm_nb`, `rlm` or `glmnet`, or a cross-validation.

    Returns
    -------
    pandas.DataFrame
        The columns of broom, with underscores for dots.

    See Also
    --------
    tidy, augment : A row for each coefficient, and for each observation.

    Examples
    --------
    >>> glance(lm("mpg ~ wt", data("mtcars")))[["r_squared", "nobs"]].round(3)
       r_squared  nobs
    0      0.753    32
    """
    if hasattr(fit, "glance"):
        return fit.glance()
    fit = check_linear_fit(fit, "glance")
    row = _summarize_fit(fit) | {
        "logLik": float(logLik(fit)),
        "AIC": compute_criterion(fit, 2),
        "BIC": compute_criterion(fit, None),
        "deviance": fit.deviance,
        "df_residual": fit.df_residual,
        "nobs": fit.nobs,
    }
    if isinstance(fit, RlmFit):
        del row["df_residual"]
    return pd.DataFrame([row])


def _summarize_fit(fit: LinearModelFit) -> dict[str, float]:
    if isinstance(fit, GlmFit):
        return {"null_deviance": fit.null_deviance, "df_null": fit.df_null}
    if isinstance(fit, RlmFit):
        return {"sigma": fit.s, "converged": fit.converged}
    summary = LmSummary(fit)
    test = summary.fstatistic
    return {
        "r_squared": summary.r_squared,
        "adj_r_squared": summary.adj_r_squared,
        "sigma": summary.sigma,
        "statistic": np.nan if test is None else test["value"],
        "p_value": summary.p_value,
        "df": np.nan if test is None else test["numdf"],
    }


def augment(
    fit: LinearModelFit,
    data: DataLike | None = None,
    newdata: DataLike | None = None,
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    conf_level: float = 0.95,
    *,
    type_predict: Literal["link", "response"] = "link",
    type_residuals: Literal["deviance", "pearson"] = "deviance",
) -> pd.DataFrame:
    """Return the data with fitted values, residuals and diagnostics, as broom's ``augment``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    data : DataFrame or dict, optional
        The frame that was fitted, whose columns replace those of the model frame. Unlike in broom,
        it may still have the rows that the fit dropped.
    newdata : DataFrame or dict, optional
        New rows, which get predictions but no diagnostics.
    se_fit : bool, optional
        Whether to add the standard errors of the fitted values.
    interval, conf_level : str or float, optional
        For a linear model, the kind and the level of the limits ``.lower`` and ``.upper``.
    type_predict, type_residuals : str, optional
        For a glm, the scale of ``.fitted``, and the type of ``.resid`` and ``.std.resid``.

    Returns
    -------
    pandas.DataFrame
        The data's columns, and then ``.fitted``, ``.resid``, ``.hat``, ``.sigma``, ``.cooksd`` and
        ``.std.resid``. Row labels are the index, and not a column ``.rownames``.

    See Also
    --------
    tidy, glance : A row for each coefficient, and one for the fit.

    Examples
    --------
    >>> augment(lm("mpg ~ wt", data("mtcars")))[".cooksd"].idxmax()
    'Chrysler Imperial'
    """
    check_linear_fit(fit, "augment")
    residual_type: Any = check_option("type_residuals", type_residuals, ("deviance", "pearson"))
    scale = check_option("type_predict", type_predict, ("link", "response"))
    options: dict[str, Any]
    if not fit.is_glm:
        options = {"interval": interval, "level": conf_level}
    elif interval == "none":
        options = {"type": scale}
    else:
        raise ValueError("interval applies only to a linear model. For a glm, use se_fit=True.")
    columns = _predict_columns(fit, newdata, se_fit, options)
    if newdata is not None:
        table = Table(newdata, "newdata").to_frame()
        response_names = collect_names(parse_expression(fit.design.response_name))
        has_response = all(name in table for name in response_names if not name.endswith("()"))
        if has_response and not fit.is_glm:
            columns[".resid"] = fit.design.evaluate_response(newdata) - columns[".fitted"]
        return table.assign(**columns)
    rows = fit.design.rows
    if rows.padded is not None and rows.omitted is not None:
        columns = {name: values[~rows.omitted] for name, values in columns.items()}
    columns |= {
        ".resid": fit.compute_residuals(residual_type if fit.is_glm else "response"),
        ".hat": fit.leverage,
        ".sigma": fit.compute_deletion_scales(),
        ".cooksd": fit.compute_cooks_distance(),
        ".std.resid": fit.standardize_residuals(residual_type),
    }
    return _select_fitted_rows(fit, data).assign(**columns)


def _predict_columns(
    fit: Any, newdata: DataLike | None, se_fit: bool, options: dict[str, Any]
) -> dict[str, np.ndarray]:
    prediction = fit.predict(newdata, se_fit=True, **options)
    values = np.column_stack([prediction.fit])
    columns = dict(zip((".fitted", ".lower", ".upper"), values.T, strict=False))
    if se_fit:
        columns[".se.fit"] = np.asarray(prediction.se_fit)
    return columns


def _select_fitted_rows(fit: LinearModelFit, data: DataLike | None) -> pd.DataFrame:
    if data is None:
        return fit.model
    table = Table(data, "data").to_frame()
    rows = fit.design.rows
    if table.index.equals(rows.labels):
        return table
    if table.index.equals(rows.index):
        return table.iloc[rows.used]
    raise DataError(
        f"data has {len(table)} rows whose index is not that of the fit's data. For other rows, "
        "write newdata=."
    )
