"""`LmFit`: a linear model that was fitted by least squares."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from pyregs._core.linalg.least_squares import LeastSquaresSolution, solve_least_squares
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response, build_numeric_response
from pyregs._display.labeled import AnovaTable
from pyregs._display.report import Block, wrap_call
from pyregs._models.linear.anova import build_variance_table, compare_fits, resolve_test
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import (
    build_covariance,
    build_tidy_table,
    build_wald_intervals,
    compute_quantile,
    warn_if_perfect_fit,
)
from pyregs._models.linear.diagnostic_plots import plot_diagnostics
from pyregs._models.linear.interface import ResidualType
from pyregs._models.linear.prediction import (
    NaAction,
    Prediction,
    Predictor,
    RankDeficiencyAction,
    check_prediction_type,
    label_residuals,
)
from pyregs._models.linear.summaries import LmSummary, format_estimates
from pyregs._typing import DataLike, Numbers, Selector, VectorLike
from pyregs._validation import check_option, check_scalar

__all__ = ["LmFit"]


def solve_design(design: FormulaDesign, response: Response) -> LeastSquaresSolution:
    target = design.subtract_offset(response.y)
    return solve_least_squares(design.x, target, response.weights, design.intercept)


@dataclass(frozen=True, eq=False, repr=False)
class LmFit(LinearModelFit):
    """A linear model, from `lm`. It also has the attributes of `LinearModelFit`.

    Attributes
    ----------
    weights : pandas.Series or None
        The weights of the rows.
    """

    @property
    def deviance(self) -> float:
        return self.solution.rss

    @property
    def weights(self) -> pd.Series | None:
        return None if self.response.weights is None else self.label_field(self.response.weights)

    plot = plot_diagnostics
    tidy = build_tidy_table

    def resid(
        self, type: ResidualType | Literal["partial"] = "response"
    ) -> pd.Series | pd.DataFrame:
        """Return the residuals.

        Parameters
        ----------
        type : str, optional
            ``"response"`` and ``"working"`` are y minus the fit. ``"pearson"`` and ``"deviance"``
            multiply that by the square root of the weight. ``"partial"`` adds each term's
            contribution to it.

        Returns
        -------
        pandas.Series or pandas.DataFrame
            Partial residuals have a column for each term.
        """
        return label_residuals(self, type)

    def summary(self, correlation: bool = False) -> LmSummary:
        """Return standard errors, tests and R².

        Parameters
        ----------
        correlation : bool, optional
            Whether to print the correlation of the coefficients.

        Returns
        -------
        LmSummary
            It prints as R's.
        """
        warn_if_perfect_fit(self)
        return LmSummary(self, _prints_correlation=correlation)

    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """Return the covariance of the coefficients.

        Parameters
        ----------
        complete : bool, optional
            Whether to include aliased coefficients, as NaN.

        Returns
        -------
        pandas.DataFrame
            The residual variance times inv(X'WX).
        """
        return build_covariance(self, self.residual_scale, complete)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return confidence limits from the t distribution.

        Parameters
        ----------
        parm : str, int or array_like, optional
            Names of coefficients, or their indices from 0. The default is all.
        level : float, optional
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            The lower and upper limit of each coefficient.
        """
        return build_wald_intervals(self, parm, level, self.df_residual)

    def anova(
        self,
        *others: LinearModelFit,
        test: Literal["F", "Chisq", "Cp", "none"] | None = None,
        scale: float = 0,
    ) -> AnovaTable:
        """Return sequential F tests of the terms, or compare nested fits.

        Parameters
        ----------
        *others : LinearModelFit
            Further fits, each of which is tested against the previous one.
        test : str, optional
            The test of a comparison; ``"F"`` by default.
        scale : float, optional
            A known error variance for a comparison. 0 uses the estimate of the largest model.

        Returns
        -------
        AnovaTable
            A DataFrame that prints as R's table.
        """
        test_name = resolve_test(self, test, "F")
        if others:
            return compare_fits([self, *others], test_name, check_scalar("scale", scale, 0) or None)
        if scale:
            raise ValueError("scale applies only when anova compares several fits.")
        return build_variance_table(self)

    def predict(
        self,
        newdata: DataLike | None = None,
        se_fit: bool = False,
        scale: float | None = None,
        df: float = np.inf,
        interval: Literal["none", "confidence", "prediction"] = "none",
        level: float = 0.95,
        type: Literal["response", "terms"] = "response",
        terms: Selector | None = None,
        na_action: NaAction = "pass",
        pred_var: Numbers | None = None,
        weights: Numbers | None = None,
        rankdeficient: RankDeficiencyAction = "warnif",
        *,
        newoffset: VectorLike | None = None,
    ) -> pd.Series | pd.DataFrame | Prediction:
        """Return predictions, as R's ``predict.lm``.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            The rows to predict. The default is the fitted rows.
        se_fit : bool, optional
            Whether to return standard errors too.
        scale, df : float, optional
            A residual standard deviation to use in place of the fit's, and its degrees of freedom.
        interval, level : str or float, optional
            The kind of interval, and its level.
        type, terms : str, int or array_like, optional
            ``"terms"`` gives the centered contribution of each of `terms` (names, or indices from
            0; all by default). The constant is in ``.attrs["constant"]``.
        na_action : str, optional
            Whether a row of `newdata` with a missing value gives NaN, is omitted, or is an error.
        pred_var, weights : float or array_like, optional
            For prediction intervals, the variance of each new response, or its weight.
        rankdeficient : str, optional
            Whether a prediction that is not estimable gives a warning (``"warnif"`` and
            ``"simple"``), NaN (``"NA"``), or both (``"NAwarn"``).
        newoffset : array_like, optional
            The offset of `newdata`, if the fit was given ``offset=``.

        Returns
        -------
        pandas.Series, pandas.DataFrame or Prediction
            An interval has the columns fit, lwr and upr. Standard errors, and intervals for terms,
            come as a `Prediction`.
        """
        is_by_term = check_prediction_type(type, ("response", "terms"), terms) == "terms"
        kind = check_option("interval", interval, ("none", "confidence", "prediction"))
        if scale is None:
            scale, df = self._get_prediction_scale()
        else:
            scale = check_scalar("scale", scale, 0)
            df = df if df == np.inf else check_scalar("df", df, 0, inclusive=False)
        quantile = compute_quantile(level, df)
        predictor = Predictor(self, newdata, newoffset, na_action)
        if is_by_term:
            result, values, errors = predictor.compute_terms(terms)
        else:
            values = predictor.compute_eta(rankdeficient)
            result = predictor.label_values(values)
        if kind == "none" and not se_fit:
            return result
        if not is_by_term:
            errors = np.sqrt(self._compute_unscaled_variance(predictor.rows.x))
        errors = scale * errors
        noise: np.ndarray | float = 0.0
        if kind == "prediction" and pred_var is not None:
            noise = np.sqrt(predictor.check_row_values("pred_var", pred_var))
        elif kind == "prediction":
            noise = scale * np.sqrt(predictor.compute_relative_variance(weights))
        half_widths = quantile * np.hypot(errors.T, noise).T
        limits = [values - half_widths, values + half_widths] if kind != "none" else []
        if is_by_term:
            columns = result.columns.tolist()
            tables = [predictor.label_values(limit, columns) for limit in limits]
            return Prediction(result, predictor.label_values(errors, columns), df, scale, *tables)
        if limits:
            intervals = np.column_stack([values, *limits])
            result = predictor.label_values(intervals, ["fit", "lwr", "upr"])
        return Prediction(result, predictor.label_values(errors), df, scale) if se_fit else result

    def _get_prediction_scale(self) -> tuple[float, float]:
        """Return the residual standard deviation, and its degrees of freedom."""
        return self.residual_scale, self.df_residual

    def _compute_unscaled_variance(self, x: np.ndarray) -> np.ndarray:
        return self.solution.compute_leverage(x)

    @cached_property
    def _response_residuals(self) -> np.ndarray:
        if self.solution.residuals is not None:
            return self.solution.residuals
        return self.design.subtract_offset(self.response.y) - self.solution.predict(self.design.x)

    @property
    def eta(self) -> np.ndarray:
        return self.response.y - self._response_residuals

    @property
    def residual_scale(self) -> float:
        if not self.df_residual:
            return np.nan
        return self.solution.residual_norm / self.df_residual**0.5

    def compute_eta_norm(self) -> float:
        if self.design.offset is not None:
            return super().compute_eta_norm()
        # The factorization has the norm, which saves a pass over x.
        reduced = self.solution.reduced
        mean = reduced.origin[-1] + reduced.shift[-1]
        return math.hypot(reduced.weight**0.5 * mean, *self.solution.effects)

    def get_working_weights(self) -> np.ndarray:
        return self.get_prior_weights()

    def compute_residuals(self, type: ResidualType) -> np.ndarray:
        if type in ("working", "response") or self.response.weights is None:
            return self._response_residuals
        return self._response_residuals * np.sqrt(self.response.weights)

    def refit_design(self, design: FormulaDesign) -> Self:
        response = build_numeric_response(design)
        solution = solve_design(design, response)
        return replace(self, design=design, response=response, solution=solution, selection=None)

    def _build_blocks(self) -> list[Block]:
        return [
            f"\nCall:\n{wrap_call(self.call)}\n",
            *format_estimates(self, "No coefficients"),
            "",
        ]
