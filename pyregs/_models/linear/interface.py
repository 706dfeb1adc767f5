"""The interface between the fits of lm, glm, glm_nb and rlm, and the tools that take them.

It returns arrays, which callers must not modify. They have an entry for each fitted row, including
rows of zero weight, or for each coefficient, including the intercept (first) and aliased ones.

================================  =============================================================
Rows                              `eta`, `mu`, `leverage`, `get_prior_weights`,
                                  `get_working_weights`, `compute_residuals`,
                                  `standardize_residuals`, `compute_cooks_distance`,
                                  `compute_deletion_scales`
Coefficients                      `estimates`, `standard_errors`, `is_aliased`,
                                  `coefficient_labels`, `covariance_root`, `assign`, `term_labels`
Model                             `family`, `is_glm`, `estimates_dispersion`, `dispersion`,
                                  `residual_scale`, `build_model_matrix`, `problem`, `solution`
Other fits                        `refit_columns`, `refit_design`, `get_irls_result`
================================  =============================================================
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from scipy import linalg

from pyregs._base.fit import Fit
from pyregs._core.families import Family
from pyregs._core.family_functions import gaussian
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.irls import GlmControl, GlmProblem, IrlsResult, solve_irls
from pyregs._core.linalg.least_squares import LeastSquaresSolution
from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._design.design import NewRows
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response
from pyregs._frames.table import RowLabels
from pyregs._plotting.arguments import RECYCLED_ARGUMENTS

type ResidualType = Literal["deviance", "pearson", "working", "response"]

# A leverage this close to 1 is 1 up to rounding error.
UNIT_LEVERAGE_TOLERANCE = 1e-12
# Residuals below this fraction of the fitted values are rounding error.
PERFECT_FIT_TOLERANCE = 1e-14

_GAUSSIAN = gaussian()


@dataclass(frozen=True, eq=False, repr=False)
class LinearModelInterface(Fit):
    """The numerical half of `LinearModelFit`, which adds R's labeled fields."""

    design: FormulaDesign
    solution: LeastSquaresSolution

    is_glm: ClassVar[bool] = False
    """Whether R's methods for glm apply, even if the family is gaussian."""
    is_maximum_likelihood: ClassVar[bool] = True
    """Whether the fit minimizes its deviance, so that deviances of nested models are comparable."""
    shape_parameter_count: ClassVar[int] = 0
    """The number of estimated parameters inside the family, which `refit_columns` holds fixed."""

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    def family(self) -> Family:
        return _GAUSSIAN

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    # Rows.

    @property
    @abstractmethod
    def eta(self) -> np.ndarray:
        """The linear predictor, offset included."""

    @property
    def mu(self) -> np.ndarray:
        """The fitted means."""
        return self.family.linkinv(self.eta)

    def get_prior_weights(self) -> np.ndarray:
        """Return the user's weights times the binomial's trials; ones if there are none."""
        return self.problem.weights

    @abstractmethod
    def get_working_weights(self) -> np.ndarray:
        """Return the weights of the last least-squares step."""

    @abstractmethod
    def compute_residuals(self, type: ResidualType) -> np.ndarray:
        """Return the residuals. Deviance and Pearson residuals include the prior weights."""

    @cached_property
    def leverage(self) -> np.ndarray:
        """The diagonal of the hat matrix; exactly 1 for a row that determines its own fit."""
        leverage = self.get_working_weights() * self.solution.compute_leverage(self.design.x)
        return np.where(leverage > 1 - UNIT_LEVERAGE_TOLERANCE, 1, leverage)

    @ignore_float_errors
    def standardize_residuals(self, type: ResidualType) -> np.ndarray:
        """Return the residuals divided by their standard errors; NaN where the leverage is 1."""
        errors = self.residual_scale * np.sqrt(1 - self.leverage)
        return np.where(self.leverage < 1, self.compute_residuals(type) / errors, np.nan)

    @ignore_float_errors
    def compute_cooks_distance(self) -> np.ndarray:
        """Return Cook's distance, from the Pearson residuals."""
        odds = self.leverage / (1 - self.leverage)
        return self.standardize_residuals("pearson") ** 2 * odds / self.rank

    @ignore_float_errors
    def compute_deletion_scales(self) -> np.ndarray:
        """Return the root mean squared deviance residual of the fit without each row."""
        squares = self.compute_residuals("deviance") ** 2
        decrease = np.where(self.leverage < 1, squares / (1 - self.leverage), 0)
        return np.sqrt(np.maximum(self.deviance - decrease, 0) / (self.df_residual - 1))

    # Coefficients.

    @property
    def coefficient_labels(self) -> pd.Index:
        return self.design.get_labels(self.design.intercept)

    @property
    def estimates(self) -> np.ndarray:
        """The coefficients, with NaN for the aliased ones."""
        indices = self.solution.estimated_indices
        first_slope = int(self.design.intercept)
        estimates = np.full(first_slope + len(self.solution.slopes), np.nan)
        estimates[:first_slope] = self.solution.intercept
        estimates[first_slope + indices] = self.solution.slopes[indices]
        return estimates

    @property
    def is_aliased(self) -> np.ndarray:
        return np.isnan(self.estimates)

    @property
    def term_labels(self) -> list[str]:
        return list(self.design.frame.terms.labels)

    @property
    def assign(self) -> np.ndarray:
        return compute_term_numbers(self.design)

    @property
    def covariance_root(self) -> np.ndarray:
        """A, with `rank` columns, such that AA' is inv(X'WX). An aliased coefficient's row is 0."""
        return self.solution.root

    @property
    def standard_errors(self) -> np.ndarray:
        norms = compute_column_norms(self.covariance_root.T)
        return np.where(self.is_aliased, np.nan, self.residual_scale * norms)

    # The model.

    @property
    def estimates_dispersion(self) -> bool:
        """Whether inference uses t and F distributions, and not normal and chi-squared ones."""
        return self.family.estimates_dispersion

    @property
    @abstractmethod
    def residual_scale(self) -> float:
        """The square root of `dispersion`; sigma for a linear model."""

    @property
    def dispersion(self) -> float:
        return self.residual_scale * self.residual_scale

    @property
    def is_perfect_fit(self) -> bool:
        """Whether the estimated dispersion is rounding error."""
        if not self.estimates_dispersion:
            return False
        eta_scale = self.compute_eta_norm() / self.nobs**0.5
        return self.residual_scale <= PERFECT_FIT_TOLERANCE * eta_scale

    def compute_eta_norm(self) -> float:
        """Return the Euclidean norm of eta under the working weights."""
        return linalg.norm(np.sqrt(self.get_working_weights()) * self.eta)

    def build_model_matrix(self, rows: NewRows | None = None) -> np.ndarray:
        """Return a new array with a column for each coefficient, for `rows` or the fitted rows."""
        return add_intercept_column(self.design, self.design.x if rows is None else rows.x)

    @cached_property
    def problem(self) -> GlmProblem:
        """The response, weights, offset and family, for `solve_irls`."""
        return build_problem(self.design, self.response, self.family, GlmControl())

    # Other fits.

    def refit_columns(self, x: np.ndarray, intercept: bool | None = None) -> IrlsResult:
        """Fit the same response to the columns `x`, such as some columns of `design.x`.

        `x` has no column for the intercept, which by default is present if the fit has one.
        The result has `rank`, `deviance`, `eta` and `solution`.
        """
        intercept = self.design.intercept if intercept is None else intercept
        # R starts such fits from the prior weights, and not from the trials.
        problem = replace(self.problem, trials=self.problem.weights)
        return solve_irls(problem, x, intercept)

    def get_irls_result(self) -> IrlsResult:
        """Return this fit in the form that `refit_columns` returns."""
        weights = self.get_working_weights()
        return IrlsResult(self.solution, weights, self.eta, (self.deviance,), True)

    @abstractmethod
    def refit_design(self, design: FormulaDesign) -> Self:
        """Fit other rows or terms with the same settings. It emits no warnings."""

    def warn_about_convergence(self, subject: str = "The fit") -> None:
        """Warn if the iteration did not reach a finite optimum."""

    def predict_eta(self, rows: NewRows) -> np.ndarray:
        """Return the linear predictor of `rows`, in which aliased coefficients count as 0."""
        eta = self.solution.predict(rows.x)
        return eta if rows.offset is None else eta + rows.offset

    def find_nonestimable_rows(self, rows: NewRows) -> np.ndarray:
        """Return a mask of the rows whose prediction depends on which columns were aliased."""
        if len(self.solution.estimated_indices) == len(self.solution.slopes):
            return np.zeros(len(rows.x), dtype=bool)
        return ~self.solution.find_estimable_rows(rows.x)


def add_intercept_column(design: FormulaDesign, x: np.ndarray) -> np.ndarray:
    """Return a copy of `x`, with a first column of ones if `design` has an intercept."""
    return np.insert(x, 0, 1, axis=1) if design.intercept else x.copy()


def compute_term_numbers(design: FormulaDesign) -> np.ndarray:
    """Return R's ``assign``: each coefficient's term from 1, and 0 for the intercept."""
    numbers = design.groups + 1
    return np.insert(numbers, 0, 0) if design.intercept else numbers


def select_row_values(design: FormulaDesign, argument: str, values: Any) -> Any:
    """Return a value for each fitted row, from a vector over those or over all rows of the data."""
    if np.ndim(values) > 1:
        raise ValueError(f"{argument} must be a vector, but has shape {np.shape(values)}.")
    rows = design.rows
    vector = pd.Series(values).array
    # A subset that only permutes the rows makes the two lengths equal.
    has_data_index = isinstance(values, pd.Series) and values.index.equals(rows.index)
    if len(vector) == len(design.x) and (rows.used is None or not has_data_index):
        RowLabels(rows.labels, "the fitted rows").check_index(values, argument)
        return vector
    if rows.index is not None and len(vector) == len(rows.index):
        RowLabels(rows.index, "the data").check_index(values, argument)
        return vector[rows.used]
    raise ValueError(f"{argument} has length {len(vector)}, but the fit has {len(design.x)} rows.")


def select_row_styles(
    design: FormulaDesign, graphical: Mapping[str, Any], is_plotted: np.ndarray
) -> dict[str, Any]:
    """Restrict each graphical argument that has a value for each row to the plotted rows."""
    selected = dict(graphical)
    row_shapes = [(len(design.x),), np.shape(design.rows.index)]
    for name in selected.keys() & RECYCLED_ARGUMENTS:
        if np.shape(selected[name]) in row_shapes:
            selected[name] = select_row_values(design, name, selected[name])[is_plotted]
    return selected


def build_problem(
    design: FormulaDesign, response: Response, family: Family, control: GlmControl
) -> GlmProblem:
    weights = np.ones(len(response.y)) if response.weights is None else response.weights
    trials = weights if response.trials is None else response.trials
    offset = 0.0 if design.offset is None else design.offset
    return GlmProblem(family, response.y, weights, trials, offset, control)
