"""`RlmFit`: a linear model that was fitted by an M-estimate, and its summary."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from pyregs._base.fit import format_missing_rows
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.least_squares import LeastSquaresSolution
from pyregs._core.robust import (
    RobustProblem,
    RobustResult,
    RobustSettings,
    compute_asymptotic_scale,
    solve_m_estimate,
    solve_s_estimate,
)
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response, build_numeric_response
from pyregs._display.blocks import format_statistic, format_vector
from pyregs._display.labeled import AnovaTable, NamedMatrix
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._exceptions import ConvergenceWarning, DataError, emit_warning
from pyregs._models.linear.anova import build_variance_table, compare_fits
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import build_wald_intervals
from pyregs._models.linear.interface import add_intercept_column
from pyregs._models.linear.lm_fit import LmFit
from pyregs._models.linear.summaries import LinearModelSummary
from pyregs._numbers import format_numbers, round_as_r, round_significant
from pyregs._stats.sampling import sample_indices
from pyregs._typing import Selector

__all__ = ["RlmFit", "RlmSummary"]

# MASS's numbers of subsets for an S-estimate: all if there are few, and otherwise a sample.
MAX_EXHAUSTIVE_SUBSETS = 5000
SUBSETS_PER_COEFFICIENT = 500
MAX_SAMPLED_SUBSETS = 3000


@dataclass(frozen=True, eq=False)
class RobustEstimator:
    """The validated arguments of `rlm`."""

    settings: RobustSettings
    has_case_weights: bool
    initial_coefficients: np.ndarray | None

    def fit_design(self, design: FormulaDesign, response: Response) -> RobustEstimate:
        weights = np.ones(len(response.y)) if response.weights is None else response.weights
        indicators = np.where(weights > 0, 1.0, 0.0)
        target = design.subtract_offset(response.y)
        if self.has_case_weights:
            problem = RobustProblem(design.x, target, design.intercept, indicators, weights)
        else:
            problem = RobustProblem(design.x, target, design.intercept, weights, indicators)
        least_squares = problem.solve_weighted()
        if problem.row_count <= least_squares.rank:
            raise DataError(
                f"rlm needs more rows than coefficients, but has {problem.row_count:g} rows and "
                f"{least_squares.rank} coefficients."
            )
        scale = None
        if self.settings.scale_method == "fixed":
            fitted, scale = _fit_s_estimate(problem, least_squares)
        elif self.initial_coefficients is not None:
            fitted = add_intercept_column(design, design.x) @ self.initial_coefficients
        else:
            fitted = least_squares.predict(design.x)
        result = solve_m_estimate(problem, self.settings, least_squares, fitted, scale)
        return RobustEstimate(self, problem, least_squares, result)


@dataclass(frozen=True, eq=False)
class RobustEstimate:
    estimator: RobustEstimator
    problem: RobustProblem
    least_squares: LeastSquaresSolution
    result: RobustResult


def _fit_s_estimate(
    problem: RobustProblem, least_squares: LeastSquaresSolution
) -> tuple[np.ndarray, float]:
    """Return the fitted values and the scale."""
    # Orthonormal columns keep the exact fits to small subsets well conditioned.
    basis = least_squares.whiten_rows(problem.x)
    is_used = problem.frequencies > 0
    root_weights = np.sqrt(problem.precisions[is_used])
    x = root_weights[:, None] * basis[is_used]
    coefficients, scale = solve_s_estimate(
        x, root_weights * problem.y[is_used], _iter_subsets(*x.shape)
    )
    return basis @ coefficients, scale


def _iter_subsets(n: int, p: int) -> Iterator[np.ndarray]:
    if math.comb(n, p) < MAX_EXHAUSTIVE_SUBSETS:
        return (np.array(rows, dtype=np.intp) for rows in itertools.combinations(range(n), p))
    count = min(SUBSETS_PER_COEFFICIENT * p, MAX_SAMPLED_SUBSETS)
    return (sample_indices(n, p) for _ in range(count))


@dataclass(frozen=True, eq=False, repr=False)
class RlmFit(LmFit):
    """A robust linear model, from `rlm`. It also has the attributes of `LmFit`.

    Attributes
    ----------
    s : float
        The robust estimate of the residual scale.
    w, wresid : pandas.Series
        The robustness weights times any case weights, and the residuals times the square roots of
        any inverse-variance weights.
    conv : numpy.ndarray
        The convergence criterion of each iteration.
    converged : bool
        Whether the last value of `conv` is at most `acc`.
    """

    _estimate: RobustEstimate

    is_maximum_likelihood: ClassVar[bool] = False

    @property
    def s(self) -> float:
        return self._estimate.result.scale

    @property
    def w(self) -> pd.Series:
        estimate = self._estimate
        return self.label_field(estimate.result.robust_weights * estimate.problem.frequencies)

    @property
    def wresid(self) -> pd.Series:
        root_weights = np.sqrt(self._estimate.problem.precisions)
        return self.label_field(root_weights * self.compute_residuals("response"))

    @property
    def conv(self) -> np.ndarray:
        return np.array(self._estimate.result.changes)

    @property
    def converged(self) -> bool:
        return self._estimate.result.has_converged

    @property
    def deviance(self) -> float:
        return float(np.sum(self.compute_residuals("deviance") ** 2))

    def summary(self, correlation: bool = False) -> RlmSummary:  # type: ignore[override]
        """Return asymptotic standard errors and t values.

        Parameters
        ----------
        correlation : bool, optional
            Whether to print the correlation of the coefficients.

        Returns
        -------
        RlmSummary
            It prints as MASS's.
        """
        residual_df = self._estimate.problem.row_count - self.rank
        return RlmSummary(self, self.s, self.wresid, residual_df, _prints_correlation=correlation)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return Wald confidence limits from the normal distribution.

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
        return build_wald_intervals(self, parm, level, np.inf)

    def anova(self, *others: LinearModelFit) -> AnovaTable:  # type: ignore[override]
        """Return sequential sums of squares with the final weights. As in R, there are no tests.

        Parameters
        ----------
        *others : LinearModelFit
            An error, since the residual sums of squares of robust fits are not comparable.

        Returns
        -------
        AnovaTable
            A DataFrame that prints as R's table.
        """
        if others:
            return compare_fits([self, *others], None, None)
        table = build_variance_table(self)
        table[["F value", "Pr(>F)"]] = np.nan
        table.loc["Residuals", ["Df", "Mean Sq"]] = np.nan
        return table

    @cached_property
    def residual_scale(self) -> float:
        estimate = self._estimate
        psi = estimate.estimator.settings.psi
        return compute_asymptotic_scale(estimate.problem, psi, estimate.result)

    @property
    def covariance_root(self) -> np.ndarray:
        return self._estimate.least_squares.root

    def get_working_weights(self) -> np.ndarray:
        return self.get_prior_weights() * self._estimate.result.robust_weights

    @ignore_float_errors
    def compute_psi_weights(self) -> np.ndarray:
        """Return psi(u) / u at each final scaled residual u. `w` is one iteration older."""
        psi = self._estimate.estimator.settings.psi
        return np.asarray(psi(self.wresid.to_numpy() / self.s, deriv=0), dtype=float)

    @ignore_float_errors
    def compute_psi_derivatives(self) -> np.ndarray:
        """Return the derivative of psi at each scaled residual."""
        psi = self._estimate.estimator.settings.psi
        return np.asarray(psi(self.wresid.to_numpy() / self.s, deriv=1), dtype=float)

    def _get_prediction_scale(self) -> tuple[float, float]:
        return self.s, np.inf

    def _compute_unscaled_variance(self, x: np.ndarray) -> np.ndarray:
        return self._estimate.least_squares.compute_leverage(x)

    def refit_design(self, design: FormulaDesign) -> Self:
        response = build_numeric_response(design)
        estimate = self._estimate.estimator.fit_design(design, response)
        solution = estimate.result.solution
        return replace(
            self, design=design, response=response, solution=solution, _estimate=estimate
        )

    def warn_about_convergence(self, subject: str = "The fit") -> None:
        if not self.converged:
            emit_warning(
                f"{subject} did not converge in maxit={len(self.conv)} iterations. Increase maxit.",
                ConvergenceWarning,
            )

    def _build_blocks(self) -> list[Block]:
        if self.converged:
            status = f"Converged in {len(self.conv)} iterations"
        else:
            status = f"Ran {len(self.conv)} iterations without convergence"
        return [
            f"Call:\n{wrap_call(self.call)}\n{status}\n\nCoefficients:",
            *format_vector(self.coefficients),
            f"\nDegrees of freedom: {self.nobs} total; {self.df_residual} residual",
            *format_missing_rows(self),
            f"Scale estimate: {format_statistic(round_significant(self.s, 3))}",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class RlmSummary(LinearModelSummary):
    """The summary of a robust linear model, as MASS's ``summary.rlm``.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        Estimates, standard errors and t values.
    sigma, stddev : float
        The robust scale, and the factor that turns `cov_unscaled` into standard errors.
    residuals : pandas.Series
        The residuals times the square roots of inverse-variance weights.
    cov_unscaled, correlation : pandas.DataFrame
        inv(X'X), and the correlation of the coefficients.
    """

    sigma: float
    residuals: pd.Series
    _residual_df: float

    @property
    def stddev(self) -> float:
        return self._fit.residual_scale

    @property
    def coefficients(self) -> pd.DataFrame:
        table = super().coefficients.iloc[:, :3]
        return NamedMatrix(table.rename(columns={"Estimate": "Value"}))

    def _build_blocks(self) -> list[Block]:
        table = self.coefficients
        # MASS rounds the whole table to 4 decimals, and formats it with one width.
        cells = format_numbers(round_as_r(table.to_numpy().T.ravel(), 4), 7)
        width = max(map(len, cells), default=0)
        columns = np.reshape([cell.rjust(width) for cell in cells], (3, -1)).tolist()
        scale = format_statistic(round_significant(self.sigma, 4))
        return [
            f"\nCall: {wrap_call(self.call)}",
            *self._format_residuals("Residuals:", self.residuals, rounds_quartiles=False),
            "\nCoefficients:",
            Grid(table.index.tolist(), table.columns.tolist(), columns, "left"),
            f"\nResidual standard error: {scale} on {self._residual_df:.7g} degrees of freedom",
            *format_missing_rows(self._fit),
            *self._format_correlation(decimals=4),
        ]
