"""The numerical half of `GlmFit`: `LinearModelInterface` for a result of IRLS."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from pyregs._core.families import Family
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.irls import GlmControl, GlmProblem, IrlsResult, solve_irls
from pyregs._core.separation import find_divergent_coefficients
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.glm_inputs import build_glm_response
from pyregs._models.linear.interface import ResidualType, build_problem


@dataclass(frozen=True, eq=False, repr=False)
class GlmInterface(LinearModelFit):
    """The arrays and refits of a glm. `GlmFit` adds R's labeled fields and generics."""

    _problem: GlmProblem
    _result: IrlsResult

    is_glm: ClassVar[bool] = True

    @property
    def family(self) -> Family:
        return self._problem.family

    @property
    def control(self) -> GlmControl:
        return self._problem.control

    @property
    def deviance(self) -> float:
        return self._result.deviance

    @property
    def problem(self) -> GlmProblem:
        return self._problem

    @property
    def eta(self) -> np.ndarray:
        return self._result.eta

    @cached_property
    def residual_scale(self) -> float:
        if not self.estimates_dispersion:
            return 1.0
        if not self.df_residual:
            return np.nan
        if self.family.is_least_squares:
            return self.solution.residual_norm / self.df_residual**0.5
        # As in R, Pearson's statistic uses the weights that entered the last iteration.
        squares = self.get_working_weights() @ self.compute_residuals("working") ** 2
        return float(squares / self.df_residual) ** 0.5

    @cached_property
    def is_divergent(self) -> np.ndarray:
        """A mask of the coefficients that have no finite estimate, because of separation."""
        design = self.design
        return find_divergent_coefficients(self._problem, design.x, design.intercept, self._result)

    def get_irls_result(self) -> IrlsResult:
        return self._result

    def get_working_weights(self) -> np.ndarray:
        return self._result.working_weights

    @ignore_float_errors
    def compute_residuals(self, type: ResidualType) -> np.ndarray:
        y = self.response.y
        if type == "response":
            return y - self.mu
        residuals, weights = self._problem.compute_working_values(self.eta)
        if type == "working":
            return residuals
        if type == "pearson":
            sizes = np.abs(residuals) * np.sqrt(weights)
        else:
            deviances = np.maximum(self.family.compute_deviance(y, self.eta), 0)
            sizes = np.sqrt(self.get_prior_weights() * deviances)
        return np.copysign(sizes, y - self.mu)

    def refit_design(self, design: FormulaDesign) -> Self:
        response = build_glm_response(design, self.family)
        problem = build_problem(design, response, self.family, self.control)
        result = solve_irls(problem, design.x, design.intercept)
        return self._replace_result(design, response, problem, result)

    def _replace_result(
        self, design: FormulaDesign, response: Response, problem: GlmProblem, result: IrlsResult
    ) -> Self:
        return replace(
            self,
            design=design,
            response=response,
            solution=result.solution,
            selection=None,
            _problem=problem,
            _result=result,
        )
