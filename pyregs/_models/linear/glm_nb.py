"""Negative binomial regression with an estimated shape parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from pyregs._base.call import capture_call
from pyregs._core.family_functions import negative_binomial
from pyregs._core.irls import GlmControl
from pyregs._core.links import Link
from pyregs._core.negative_binomial import (
    NegativeBinomialResult,
    ThetaLikelihood,
    solve_negative_binomial,
)
from pyregs._design.from_formula import FormulaDesign
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import AnovaTable
from pyregs._display.report import Block
from pyregs._exceptions import ConvergenceWarning, InferenceWarning, emit_warning
from pyregs._models.linear.anova import (
    TestName,
    check_same_response,
    compute_chi_squared_p_values,
    compute_decreases,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.glm import check_glm_fit
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.glm_inputs import (
    build_glm_response,
    resolve_control,
    resolve_initial_eta,
)
from pyregs._models.linear.interface import build_problem
from pyregs._models.linear.likelihood import logLik
from pyregs._models.linear.lm import Contrasts
from pyregs._models.linear.matrix_form import build_linear_design
from pyregs._models.linear.summaries import GlmSummary
from pyregs._typing import DataLike, Numbers, RowValues, VectorLike
from pyregs._validation import check_option, check_scalar

__all__ = ["GlmNbFit", "GlmNbSummary", "glm_nb"]


def glm_nb(
    formula: str | DataLike | None = None,
    data: DataLike | VectorLike | None = None,
    weights: RowValues | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    start: Numbers | None = None,
    etastart: VectorLike | None = None,
    mustart: VectorLike | None = None,
    control: GlmControl | Mapping[str, float] | None = None,
    method: Literal["glm.fit"] = "glm.fit",
    model: bool = True,
    x: DataLike | bool | None = None,
    y: VectorLike | bool | None = None,
    contrasts: Contrasts | None = None,
    *,
    init_theta: float = 1.0,
    link: str | Link = "log",
    offset: RowValues | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> GlmNbFit:
    """Fit a negative binomial glm and its shape parameter, as MASS's ``glm.nb``.

    It maximizes the likelihood over the coefficients and theta, where the variance is
    mu + mu² / theta. Unlike R's, the search for theta cannot diverge from a finite maximum.

    Parameters
    ----------
    formula, data, weights, subset, na_action, start, etastart, mustart, control : object
        As in `glm`. The first two may also be `x` and `y`.
    method, model : optional
        As in `glm`.
    x, y : array_like or bool, optional
        The predictors, to which an intercept is added, and the counts. With a formula, they are
        R's flags, which have no effect.
    contrasts : dict, optional
        As in `glm`.
    init_theta : float, optional
        The starting value of theta.
    link : str or Link, optional
        ``"log"``, ``"sqrt"`` or ``"identity"``.
    offset, epsilon, maxit, trace : optional
        As in `glm`.

    Returns
    -------
    GlmNbFit
        A `GlmFit` with `theta` and `SE_theta`.

    See Also
    --------
    negative_binomial : The family with a known theta.

    Examples
    --------
    >>> round(glm_nb("hp ~ wt", data("mtcars")).theta, 1)
    9.6
    """
    call, scope = capture_call(glm_nb, locals())
    theta = check_scalar("init_theta", init_theta, 0, inclusive=False)
    family = negative_binomial(theta, link)
    check_option("method", method, ("glm.fit",))
    control = resolve_control(control, epsilon=epsilon, maxit=maxit, trace=trace)
    design = build_linear_design(call.arguments, scope, adds_intercept=True)
    response = build_glm_response(design, family)
    problem = build_problem(design, response, family, control)
    initial_eta = resolve_initial_eta(design, problem, start, etastart, mustart)
    estimate = solve_negative_binomial(problem, design.x, design.intercept, theta, initial_eta)
    result = estimate.result
    fit = GlmNbFit(call, design, response, result.solution, estimate.problem, result, estimate)
    return check_glm_fit(fit, singular_ok=True)


@dataclass(frozen=True, eq=False, repr=False)
class GlmNbFit(GlmFit):
    """A negative binomial glm, from `glm_nb`. It also has the attributes of `GlmFit`.

    Attributes
    ----------
    theta, SE_theta : float
        The estimated shape parameter and its standard error.
    twologlik : float
        Twice the log-likelihood.
    """

    _estimate: NegativeBinomialResult

    shape_parameter_count: ClassVar[int] = 1

    @property
    def theta(self) -> float:
        return self._estimate.theta

    @property
    def SE_theta(self) -> float:
        likelihood = ThetaLikelihood(self.response.y, self.get_prior_weights())
        information = likelihood.compute_information(self.theta, self.mu)
        has_maximum = information > 0 and not self._estimate.is_theta_at_limit
        return information**-0.5 if has_maximum else np.nan

    @property
    def twologlik(self) -> float:
        return 2 * logLik(self)

    @property
    def estimates_dispersion(self) -> bool:
        return False

    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GlmNbSummary:
        """Return the summary of a glm, followed by theta.

        Parameters
        ----------
        dispersion : float, optional
            A dispersion to use in place of 1.
        correlation : bool, optional
            Whether to print the correlation of the coefficients.

        Returns
        -------
        GlmNbSummary
            It prints as MASS's.
        """
        return GlmNbSummary(
            **vars(super().summary(dispersion, correlation)),
            theta=self.theta,
            SE_theta=self.SE_theta,
            twologlik=self.twologlik,
        )

    def anova(
        self, *others: LinearModelFit, dispersion: float | None = None, test: TestName | None = None
    ) -> AnovaTable:
        """Return the sequential analysis of deviance, or likelihood-ratio tests of nested fits.

        Parameters
        ----------
        *others : LinearModelFit
            Further fits from `glm_nb`, each with its own theta. Without them, the table of the
            terms keeps theta fixed, and warns of that.
        dispersion, test : float or str, optional
            As for `glm`. A comparison takes only the likelihood-ratio test.

        Returns
        -------
        AnovaTable
            A DataFrame that prints as MASS's table.
        """
        if not others:
            emit_warning(
                "The tests keep theta fixed at its estimate. To estimate it for each model, pass "
                "the fits to anova.",
                InferenceWarning,
            )
            return super().anova(dispersion=dispersion, test=test or "Chisq")
        check_option("test", test or "Chisq", ("Chisq", "LRT"))
        if dispersion is not None:
            raise ValueError("dispersion does not apply to a comparison of glm_nb fits.")
        return _compare_likelihoods([self, *others])

    def refit_design(self, design: FormulaDesign) -> Self:
        response = build_glm_response(design, self.family)
        problem = build_problem(design, response, self.family, self.control)
        estimate = solve_negative_binomial(problem, design.x, design.intercept, self.theta)
        fit = self._replace_result(design, response, estimate.problem, estimate.result)
        return replace(fit, _estimate=estimate)

    def warn_about_convergence(self, subject: str = "The fit") -> None:
        super().warn_about_convergence(subject)
        if self._estimate.is_theta_at_limit:
            emit_warning(
                f"{subject} has no finite estimate of theta, because the counts are not "
                "overdispersed. It is the Poisson fit: use glm with family=poisson.",
                ConvergenceWarning,
            )


@dataclass(frozen=True, eq=False, repr=False)
class GlmNbSummary(GlmSummary):
    """The summary of a fit from `glm_nb`. It also has the attributes of `GlmSummary`.

    Attributes
    ----------
    theta, SE_theta, twologlik : float
        Those of the fit.
    """

    theta: float
    SE_theta: float
    twologlik: float

    def _build_blocks(self) -> list[Block]:
        # MASS shows three significant digits of the standard error.
        decimals = 3
        if np.isfinite(self.SE_theta):
            decimals = max(2 - int(np.floor(np.log10(self.SE_theta))), 0)
        return [
            *super()._build_blocks(),
            f"\n              Theta:  {self.theta:.{decimals}f}\n"
            f"          Std. Err.:  {self.SE_theta:.{decimals}f}\n\n"
            f" 2 x log-likelihood:  {self.twologlik:.{max(decimals, 3)}f}",
        ]


class _LikelihoodRatioTable(AnovaTable):
    def _build_blocks(self) -> list[Block]:
        # MASS pads two of the headers.
        padded = self.rename(columns={"2 x log-lik.": "   2 x log-lik.", "df": "   df"})
        return [self.heading, *format_matrix(padded, missing="")]


def _compare_likelihoods(fits: Sequence[LinearModelFit]) -> AnovaTable:
    check_same_response(fits)
    models = [fit for fit in fits if isinstance(fit, GlmNbFit)]
    if len(models) < len(fits):
        raise TypeError("anova compares a glm_nb fit only with others. Use lrtest or AIC.")
    models.sort(key=lambda fit: -fit.df_residual)
    residual_df = [fit.df_residual for fit in models]
    likelihoods = np.array([fit.twologlik for fit in models])
    df = compute_decreases(residual_df)
    statistics = -compute_decreases(likelihoods)
    columns = {
        "Model": [fit.formula.partition("~")[2].strip() for fit in models],
        "theta": [fit.theta for fit in models],
        "Resid. df": residual_df,
        "2 x log-lik.": likelihoods,
        "Test": ["", *(f"{number} vs {number + 1}" for number in range(1, len(models)))],
        "df": df,
        "LR stat.": statistics,
        "Pr(Chi)": compute_chi_squared_p_values(statistics, df),
    }
    table = _LikelihoodRatioTable(columns, pd.RangeIndex(1, len(models) + 1))
    table.heading = (
        "Likelihood ratio tests of Negative Binomial Models\n\n"
        f"Response: {models[0].design.response_name}"
    )
    return table
