"""`GlmFit`: a generalized linear model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from pyregs._base.fit import format_missing_rows
from pyregs._core.irls import compute_null_deviance
from pyregs._display.blocks import format_interval_labels, format_statistic
from pyregs._display.labeled import AnovaTable, NamedMatrix
from pyregs._display.report import Block, wrap_call
from pyregs._exceptions import (
    ConvergenceWarning,
    InferenceWarning,
    SeparationWarning,
    emit_warning,
)
from pyregs._models.linear.anova import TestName, build_deviance_table, compare_fits
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import (
    build_covariance,
    build_tidy_table,
    compute_quantile,
    resolve_parm,
    resolve_scale,
    warn_if_perfect_fit,
)
from pyregs._models.linear.diagnostic_plots import plot_diagnostics
from pyregs._models.linear.glm_interface import GlmInterface
from pyregs._models.linear.interface import ResidualType
from pyregs._models.linear.likelihood import compute_criterion
from pyregs._models.linear.prediction import (
    NaAction,
    Prediction,
    Predictor,
    check_prediction_type,
    label_residuals,
)
from pyregs._models.linear.profile import find_profile_limit
from pyregs._models.linear.summaries import GlmSummary, format_aic, format_estimates
from pyregs._numbers import round_significant
from pyregs._typing import DataLike, Selector, VectorLike
from pyregs._validation import check_scalar, format_items

__all__ = ["GlmFit"]


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(GlmInterface):
    """A generalized linear model, from `glm`. It also has the attributes of `LinearModelFit`.

    Attributes
    ----------
    null_deviance, aic : float
        The deviance of the intercept and the offset alone, and the AIC (NaN for a quasi family).
    df_null, iter : int
        The degrees of freedom of `null_deviance`, and the number of iterations.
    converged, boundary : bool
        Whether the iteration converged, and whether it ended at the boundary of the valid means.
    linear_predictors, weights, prior_weights : pandas.Series
        The linear predictor, the working weights and the prior weights.
    control : GlmControl
        The stopping rule.
    """

    @cached_property
    def null_deviance(self) -> float:
        return compute_null_deviance(self._problem, self.design.intercept, self.eta)

    @property
    def df_null(self) -> int:
        return self.nobs - int(self.design.intercept)

    @property
    def aic(self) -> float:
        return compute_criterion(self, 2)

    @property
    def iter(self) -> int:
        return len(self._result.deviances)

    @property
    def converged(self) -> bool:
        return self._result.has_converged

    @property
    def boundary(self) -> bool:
        return self._result.is_at_boundary

    @property
    def linear_predictors(self) -> pd.Series:
        return self.label_field(self.eta)

    @property
    def weights(self) -> pd.Series:
        return self.label_field(self.get_working_weights())

    @property
    def prior_weights(self) -> pd.Series:
        return self.label_field(self.get_prior_weights())

    plot = plot_diagnostics
    tidy = build_tidy_table

    def resid(
        self, type: ResidualType | Literal["partial"] = "deviance"
    ) -> pd.Series | pd.DataFrame:
        """Return the residuals.

        Parameters
        ----------
        type : str, optional
            ``"deviance"``, ``"pearson"``, ``"working"``, ``"response"``, or ``"partial"``, which
            adds each term's contribution to the working residuals.

        Returns
        -------
        pandas.Series or pandas.DataFrame
            Partial residuals have a column for each term.
        """
        return label_residuals(self, type)

    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GlmSummary:
        """Return standard errors, Wald tests and deviances.

        Parameters
        ----------
        dispersion : float, optional
            A known dispersion to use in place of the family's. The tests are then z-tests.
        correlation : bool, optional
            Whether to print the correlation of the coefficients.

        Returns
        -------
        GlmSummary
            It prints as R's.
        """
        if dispersion is None:
            warn_if_perfect_fit(self)
        else:
            dispersion = check_scalar("dispersion", dispersion, 0, inclusive=False)
        statistics = (self.null_deviance, self.df_null, self.aic, self.iter)
        return GlmSummary(self, *statistics, dispersion, _prints_correlation=correlation)

    def vcov(self, complete: bool = True, dispersion: float | None = None) -> pd.DataFrame:
        """Return the covariance of the coefficients.

        Parameters
        ----------
        complete : bool, optional
            Whether to include aliased coefficients, as NaN.
        dispersion : float, optional
            A known dispersion to use in place of the family's.

        Returns
        -------
        pandas.DataFrame
            The dispersion times inv(X'WX).
        """
        return build_covariance(self, resolve_scale(self, dispersion), complete)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return confidence limits from the profile likelihood.

        R interpolates a few points of the profile. These limits solve for it exactly.

        Parameters
        ----------
        parm : str, int or array_like, optional
            Names of coefficients, or their indices from 0. The default is all.
        level : float, optional
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            The lower and upper limit of each coefficient; NaN if separation makes it infinite.
        """
        quantile = compute_quantile(level)
        indices = resolve_parm(self, parm)
        labels = self.coefficient_labels[indices]
        is_divergent = self.is_divergent[indices]
        limits = np.full((len(indices), 2), np.nan)
        for row in np.flatnonzero(~is_divergent):
            limits[row] = [find_profile_limit(self, indices[row], z) for z in (-quantile, quantile)]
        if is_divergent.any():
            emit_warning(
                f"The data are separated, so the limits of {format_items(labels[is_divergent])} "
                "are NaN.",
                InferenceWarning,
            )
        return NamedMatrix(limits, labels, format_interval_labels(level))

    def anova(
        self, *others: LinearModelFit, dispersion: float | None = None, test: TestName | None = None
    ) -> AnovaTable:
        """Return the sequential analysis of deviance, or compare nested fits.

        Parameters
        ----------
        *others : LinearModelFit
            Further fits, each of which is tested against the previous one.
        dispersion : float, optional
            A known dispersion to use in place of that of the largest model.
        test : str, optional
            ``"Chisq"`` or ``"LRT"``, ``"Rao"``, ``"F"``, ``"Cp"`` or ``"none"``. The default is F
            if the dispersion is estimated, and chi-squared otherwise.

        Returns
        -------
        AnovaTable
            A DataFrame that prints as R's table.
        """
        if others:
            return compare_fits([self, *others], test, dispersion)
        return build_deviance_table(self, self.null_deviance, test, dispersion)

    def predict(
        self,
        newdata: DataLike | None = None,
        type: Literal["link", "response", "terms"] = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: Selector | None = None,
        na_action: NaAction = "pass",
        *,
        newoffset: VectorLike | None = None,
    ) -> pd.Series | pd.DataFrame | Prediction:
        """Return predictions, as R's ``predict.glm``.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            The rows to predict. The default is the fitted rows.
        type : str, optional
            The linear predictor, the mean, or the centered contribution of each term.
        se_fit : bool, optional
            Whether to return standard errors too.
        dispersion : float, optional
            A known dispersion to use in place of the family's.
        terms : str, int or array_like, optional
            For ``type="terms"``, names of terms or their indices from 0. The default is all.
        na_action : str, optional
            Whether a row of `newdata` with a missing value gives NaN, is omitted, or is an error.
        newoffset : array_like, optional
            The offset of `newdata`, if the fit was given ``offset=``.

        Returns
        -------
        pandas.Series, pandas.DataFrame or Prediction
            A `Prediction` if `se_fit`.
        """
        kind = check_prediction_type(type, ("link", "response", "terms"), terms)
        predictor = Predictor(self, newdata, newoffset, na_action)
        columns = None
        if kind == "terms":
            result, _, errors = predictor.compute_terms(terms)
            columns = result.columns.tolist()
        else:
            eta = predictor.compute_eta()
            result = predictor.label_values(self.family.linkinv(eta) if kind == "response" else eta)
        if not se_fit:
            return result
        if kind != "terms":
            errors = np.sqrt(self.solution.compute_leverage(predictor.rows.x))
        if kind == "response":
            errors *= np.abs(self.family.mu_eta(eta))
        scale = resolve_scale(self, dispersion)
        labeled_errors = predictor.label_values(scale * errors, columns)
        return Prediction(result, labeled_errors, self.df_residual, scale)

    def warn_about_convergence(self, subject: str = "The fit") -> None:
        if self.is_divergent.any():
            names = format_items(self.coefficient_labels[self.is_divergent])
            emit_warning(
                f"{subject} has separated data: some fitted means tend to the bound of their "
                f"range, so there is no finite estimate of {names}. Drop the terms that cause it, "
                "or penalize them with glmnet.",
                SeparationWarning,
            )
        elif not self.converged:
            emit_warning(
                f"{subject} did not converge in maxit={self.control.maxit} iterations. Increase "
                "maxit, or pass start=.",
                ConvergenceWarning,
            )
        if self.boundary:
            emit_warning(
                f"{subject} stopped at the boundary of the valid means for the "
                f"{self.family.link} link, so its standard errors are unreliable.",
                ConvergenceWarning,
            )

    def _build_blocks(self) -> list[Block]:
        null = format_statistic(round_significant(self.null_deviance, 4))
        residual = format_statistic(round_significant(self.deviance, 4))
        aic = format_aic(self, round_significant(self.aic, 4), 4)
        lines = [
            f"\nDegrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *format_missing_rows(self),
            f"Null Deviance:\t    {null}\nResidual Deviance: {residual} \tAIC: {aic}",
        ]
        return [
            f"\nCall:  {wrap_call(self.call)}\n",
            *format_estimates(self, "No coefficients\n"),
            "\n".join(lines),
        ]
