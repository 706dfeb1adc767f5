"""The summaries of lm and glm fits, and the parts of their printouts that other fits share."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pyregs._base.fit import format_missing_rows
from pyregs._base.result import Result
from pyregs._core.families import Family
from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.blocks import format_coefficients, format_statistic, format_vector
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import (
    build_coefficient_table,
    build_covariance,
    resolve_scale,
)
from pyregs._numbers import (
    format_number,
    format_numbers,
    format_p_values,
    round_significant,
    round_to_largest,
)

__all__ = ["GlmSummary", "LmSummary"]

# Up to this many residual degrees of freedom, R prints the residuals and not their quartiles.
MAX_DF_TO_LIST_RESIDUALS = 5


def format_estimates(fit: LinearModelFit, empty_text: str) -> list[Block]:
    if not len(fit.coefficient_labels):
        return [empty_text]
    return ["Coefficients:", *format_vector(fit.coefficients, 4, gap=2)]


@dataclass(frozen=True, eq=False, repr=False)
class LinearModelSummary(Result):
    _fit: LinearModelFit
    _prints_correlation: bool = field(default=False, kw_only=True)

    @property
    def call(self) -> str:
        return self._fit.call

    @cached_property
    def _table(self) -> pd.DataFrame:
        return build_coefficient_table(self._fit)

    @property
    def coefficients(self) -> pd.DataFrame:
        return NamedMatrix(self._table[~self._fit.is_aliased])

    @property
    def aliased(self) -> pd.Series:
        return pd.Series(self._fit.is_aliased, self._fit.coefficient_labels)

    @property
    def df(self) -> tuple[int, int, int]:
        return self._fit.rank, self._fit.df_residual, len(self._fit.coefficient_labels)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return build_covariance(self._fit, 1, complete=False)

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self.cov_unscaled
        errors = np.sqrt(np.diag(covariance))
        return NamedMatrix(covariance / np.outer(errors, errors))

    def coef(self) -> pd.DataFrame:
        """Return the table of coefficients.

        Returns
        -------
        pandas.DataFrame
            Estimates, standard errors and tests, without the aliased coefficients.
        """
        return self.coefficients

    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """Return the covariance of the coefficients.

        Parameters
        ----------
        complete : bool, optional
            Whether to include aliased coefficients, as NaN.

        Returns
        -------
        pandas.DataFrame
            The covariance for the dispersion of this summary.
        """
        return build_covariance(self._fit, self._scale, complete)

    @property
    def _scale(self) -> float:
        return self._fit.residual_scale

    def _format_table(self) -> list[Block]:
        if self._table.empty:
            return ["\nNo Coefficients"]
        count = self._fit.is_aliased.sum()
        note = f" ({count} not defined because of singularities)" if count else ""
        return [f"\nCoefficients:{note}", *format_coefficients(self._table)]

    def _format_correlation(self, decimals: int = 2) -> list[Block]:
        """Format the lower triangle, as R does."""
        if not self._prints_correlation or self._fit.rank < 2:
            return []
        correlation = self.correlation
        labels = correlation.index.tolist()
        cells = np.char.mod(f"%.{decimals}f", correlation.to_numpy().round(decimals) + 0.0)
        cells = np.char.rjust(cells, np.char.str_len(cells).max())
        columns = [[""] * j + cells[j + 1 :, j].tolist() for j in range(len(labels) - 1)]
        return ["\nCorrelation of Coefficients:", Grid(labels[1:], labels[:-1], columns, "left")]

    def _format_residuals(
        self, title: str, residuals: pd.Series, rounds_quartiles: bool = True
    ) -> list[Block]:
        fit = self._fit
        if not fit.df_residual:
            return [title, f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!"]
        if fit.df_residual <= MAX_DF_TO_LIST_RESIDUALS:
            return [title, *format_vector(residuals, 4)]
        quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]).tolist()
        if rounds_quartiles:
            quartiles = round_to_largest(quartiles, 5)
        labels = ["Min", "1Q", "Median", "3Q", "Max"]
        return [title, *format_vector(pd.Series(quartiles, labels), 4)]


class LmSummary(LinearModelSummary):
    """The summary of a linear model, as R's ``summary.lm``.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        Estimates, standard errors and t-tests, without the aliased coefficients.
    sigma, r_squared, adj_r_squared : float
        The residual standard error, R² and adjusted R².
    fstatistic : pandas.Series or None
        The overall F statistic and its degrees of freedom.
    p_value : float
        The p-value of `fstatistic`.
    residuals : pandas.Series
        The residuals times the square roots of the weights.
    cov_unscaled, correlation : pandas.DataFrame
        inv(X'WX), and the correlation of the coefficients.
    aliased : pandas.Series
        Whether each coefficient is aliased.
    df : tuple of int
        The rank, the residual degrees of freedom and the number of coefficients.
    call : str
        The text of the call.
    """

    @property
    def sigma(self) -> float:
        return self._fit.residual_scale

    @property
    def residuals(self) -> pd.Series:
        return self._fit.label_field(self._fit.compute_residuals("pearson"))

    @property
    def _model_df(self) -> int:
        return len(self._fit.solution.estimated_indices)

    @property
    @ignore_float_errors
    def _explained_ratio(self) -> np.float64:
        """The explained sum of squares divided by the residual sum of squares."""
        solution = self._fit.solution
        return (np.hypot.reduce(solution.effects, initial=0) / solution.residual_norm) ** 2

    @property
    @ignore_float_errors
    def r_squared(self) -> float:
        return float(1 / (1 + 1 / self._explained_ratio)) if self._model_df else 0.0

    @property
    @ignore_float_errors
    def adj_r_squared(self) -> float:
        if not self._model_df:
            return 0.0
        total_df = np.float64(self._fit.df_residual + self._model_df)
        return float(1 - (1 - self.r_squared) * total_df / self._fit.df_residual)

    @property
    @ignore_float_errors
    def fstatistic(self) -> pd.Series | None:
        if not self._model_df:
            return None
        residual_df = self._fit.df_residual
        value = self._explained_ratio * residual_df / self._model_df
        return NamedVector([value, self._model_df, residual_df], ["value", "numdf", "dendf"])

    @property
    def p_value(self) -> float:
        if (test := self.fstatistic) is None:
            return np.nan
        return float(fdtrc(test["numdf"], test["dendf"], test["value"]))

    def _build_blocks(self) -> list[Block]:
        return self._format_with_call(self.call)

    def format_response(self, name: str) -> list[Block]:
        """Return the printout for the response `name` of a fit that has several."""
        left_side = self._fit.formula.partition("~")[0]
        return self._format_with_call(self.call.replace(f"= {left_side}~", f"= {name} ~", 1))

    def _format_with_call(self, call: str) -> list[Block]:
        is_weighted = np.ptp(self._fit.get_prior_weights()) > 0
        title = "Weighted Residuals:" if is_weighted else "Residuals:"
        sigma = format_statistic(round_significant(self.sigma, 4))
        lines = [
            f"\nResidual standard error: {sigma} on {self._fit.df_residual} degrees of freedom",
            *format_missing_rows(self._fit),
        ]
        if (test := self.fstatistic) is not None:
            lines += [
                f"Multiple R-squared:  {_format_general(self.r_squared)},\t"
                f"Adjusted R-squared:  {_format_general(self.adj_r_squared)}",
                f"F-statistic: {_format_general(test['value'])} on {test['numdf']:.0f} and "
                f"{test['dendf']:.0f} DF,  p-value: {format_p_values([self.p_value], 4)[0]}",
            ]
        return [
            f"\nCall:\n{wrap_call(call)}\n",
            *self._format_residuals(title, self.residuals),
            *self._format_table(),
            "\n".join(lines),
            *self._format_correlation(),
            "",
        ]


def _format_general(value: float) -> str:
    """Format as R's ``formatC(value, digits=4)``."""
    return (f"{value:.4g}" if np.isfinite(value) else format_statistic(value)).rjust(5)


def format_aic(fit: LinearModelFit, aic: float, digits: int) -> str:
    return format_statistic(aic, digits) if fit.family.has_likelihood else "NA"


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(LinearModelSummary):
    """The summary of a generalized linear model, as R's ``summary.glm``.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        Estimates, standard errors and Wald tests, without the aliased coefficients.
    dispersion : float
        The dispersion that the standard errors use.
    deviance, null_deviance, aic : float
        Those of the fit.
    df_residual, df_null, iter : int
        Those of the fit.
    deviance_resid : pandas.Series
        The deviance residuals.
    cov_unscaled, cov_scaled, correlation : pandas.DataFrame
        inv(X'WX), its product with `dispersion`, and the correlation of the coefficients.
    aliased : pandas.Series
        Whether each coefficient is aliased.
    df : tuple of int
        The rank, the residual degrees of freedom and the number of coefficients.
    family : Family
        That of the fit.
    call : str
        The text of the call.
    """

    null_deviance: float
    df_null: int
    aic: float
    iter: int
    _known_dispersion: float | None

    @cached_property
    def _table(self) -> pd.DataFrame:
        return build_coefficient_table(self._fit, self._known_dispersion)

    @property
    def _scale(self) -> float:
        return resolve_scale(self._fit, self._known_dispersion)

    @property
    def family(self) -> Family:
        return self._fit.family

    @property
    def dispersion(self) -> float:
        return self._known_dispersion or self._fit.dispersion

    @property
    def deviance(self) -> float:
        return self._fit.deviance

    @property
    def deviance_resid(self) -> pd.Series:
        return self._fit.label_rows(self._fit.compute_residuals("deviance"))

    @property
    def df_residual(self) -> int:
        return self._fit.df_residual

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.vcov(complete=False)

    def _build_blocks(self) -> list[Block]:
        null, residual = format_numbers([self.null_deviance, self.deviance], 5, "NaN")
        width = max(len(null), len(residual))
        df_width = len(str(self.df_null))
        lines = [
            f"\n(Dispersion parameter for {self.family.family} family taken to be "
            f"{format_number(self.dispersion, missing='NaN')})\n",
            f"    Null deviance: {null:>{width}}  on {self.df_null}  degrees of freedom",
            f"Residual deviance: {residual:>{width}}  on {self.df_residual:>{df_width}}  "
            "degrees of freedom",
            *format_missing_rows(self._fit),
            f"AIC: {format_aic(self._fit, self.aic, 5)}\n",
            f"Number of Fisher Scoring iterations: {self.iter}",
        ]
        return [
            f"\nCall:\n{wrap_call(self.call)}",
            *self._format_table(),
            "\n".join(lines),
            *self._format_correlation(),
            "",
        ]
