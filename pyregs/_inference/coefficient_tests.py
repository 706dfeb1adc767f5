"""Tests and intervals for single coefficients, with any covariance."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.blocks import format_coefficients, format_interval_labels
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block
from pyregs._inference.covariance import CovarianceLike, resolve_covariance
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.coefficients import compute_quantile
from pyregs._typing import Selector
from pyregs._validation import check_scalar, resolve_indices

__all__ = ["CoefficientTests", "coefci", "coeftest"]


class CoefficientTests(NamedMatrix):
    """The DataFrame that `coeftest` returns.

    Attributes
    ----------
    df : float
        The degrees of freedom of the t tests; infinite for z tests.
    """

    _metadata: ClassVar[list[str]] = ["df"]
    df = np.inf

    def coef(self) -> pd.Series:
        """Return the estimates.

        Returns
        -------
        pandas.Series
            The first column.
        """
        return NamedVector(self["Estimate"].to_numpy(), self.index)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return Wald confidence limits from the standard errors of the table.

        Parameters
        ----------
        parm : str, int or list, optional
            Names of coefficients, or their indices from 0. The default is all.
        level : float
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            The lower and upper limit of each coefficient.
        """
        selector = slice(None) if parm is None else parm
        rows = self.iloc[resolve_indices("parm", selector, len(self), self.index.tolist())]
        half_widths = compute_quantile(level, self.df) * rows["Std. Error"].to_numpy()
        limits = rows[["Estimate"]].to_numpy() + np.outer(half_widths, [-1, 1])
        return NamedMatrix(limits, rows.index, format_interval_labels(level))

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """Return broom's table of coefficients.

        Parameters
        ----------
        conf_int, conf_level : optional
            Whether to add confidence limits, and their level.

        Returns
        -------
        pandas.DataFrame
            A row for each coefficient.
        """
        names = ["estimate", "std_error", "statistic", "p_value"]
        table = pd.DataFrame(self.iloc[:, : len(names)].to_numpy(), columns=names)
        table.insert(0, "term", self.index)
        if conf_int:
            table[["conf_low", "conf_high"]] = self.confint(level=conf_level).to_numpy()
        return table

    def _build_blocks(self) -> list[Block]:
        if self.shape[1] != 4:  # The user has added or removed a column.
            return super()._build_blocks()
        heading = f"\n{_get_symbol(self.df)} test of coefficients:\n"
        return [heading, *format_coefficients(self, digits=5), ""]


def _get_symbol(df: float) -> str:
    return "z" if np.isinf(df) else "t"


def _resolve_df(fit: LinearModelFit, df: float | None) -> float:
    if df is None:
        return fit.df_residual if fit.is_maximum_likelihood and not fit.is_glm else np.inf
    return np.inf if df in (0, np.inf) else check_scalar("df", df, 0)


@ignore_float_errors
def coeftest(
    fit: LinearModelFit,
    vcov: CovarianceLike | None = None,
    df: float | None = None,
    **arguments: Any,
) -> CoefficientTests:
    """Test each coefficient against 0, as lmtest's ``coeftest``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    vcov : matrix or callable, optional
        A covariance matrix, or a function such as `vcovHC`. The default is the fit's own.
    df : float, optional
        The degrees of freedom of t tests; 0 or infinity gives z tests. The default is t tests
        for `lm`, and z tests for the other fits.
    **arguments : dict
        Further arguments of the function `vcov`, such as ``type="HC1"``.

    Returns
    -------
    CoefficientTests
        A DataFrame of estimates, standard errors, statistics and p-values. If `vcov` is given, it
        omits aliased coefficients.

    See Also
    --------
    coefci : The corresponding intervals.
    waldtest : A joint test of several coefficients.

    Examples
    --------
    >>> coeftest(lm("mpg ~ wt", data("mtcars")), vcovHC, type="HC1")["Std. Error"].round(3).tolist()
    [2.195, 0.654]
    """
    df = _resolve_df(check_linear_fit(fit, "coeftest"), df)
    errors = np.full(len(fit.estimates), np.nan)
    errors[~fit.is_aliased] = resolve_covariance(fit, vcov, **arguments).standard_errors
    statistics = fit.estimates / errors
    p_values = 2 * special.stdtr(df, -np.abs(statistics))
    symbol = _get_symbol(df)
    names = ["Estimate", "Std. Error", f"{symbol} value", f"Pr(>|{symbol}|)"]
    values = np.column_stack([fit.estimates, errors, statistics, p_values])
    rows = slice(None) if vcov is None else ~fit.is_aliased
    table = CoefficientTests(values[rows], fit.coefficient_labels[rows], names)
    table.df = df
    return table


def coefci(
    fit: LinearModelFit,
    parm: Selector | None = None,
    level: float = 0.95,
    vcov: CovarianceLike | None = None,
    df: float | None = None,
    **arguments: Any,
) -> pd.DataFrame:
    """Return Wald confidence limits with any covariance, as lmtest's ``coefci``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    parm : str, int or list, optional
        Names of coefficients, or their indices from 0. The default is all.
    level : float
        The confidence level.
    vcov, df : optional
        The covariance and the degrees of freedom, as in `coeftest`.
    **arguments : dict
        Further arguments of the function `vcov`.

    Returns
    -------
    pandas.DataFrame
        The lower and upper limit of each coefficient.

    See Also
    --------
    coeftest : The corresponding tests.

    Examples
    --------
    >>> coefci(lm("mpg ~ wt", data("mtcars")), "wt", vcov=vcovHC).round(2)
       2.5 % 97.5 %
    wt -6.85  -3.84
    """
    return coeftest(check_linear_fit(fit, "coefci"), vcov, df, **arguments).confint(parm, level)
