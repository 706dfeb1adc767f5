"""glmnet's arguments, checked and converted to the solver's problem."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.response_model import ClassModel, CoxModel, GlmModel
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import ElasticNetProblem, ElasticNetResult, PathControls
from pyregs._design.design import Design
from pyregs._design.inputs import build_design
from pyregs._design.response import Response
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._frames.values import Matrix
from pyregs._models.penalized.base import check_lambdas
from pyregs._models.penalized.glmnet_control import build_controls
from pyregs._models.penalized.glmnet_families import (
    FamilyOptions,
    GlmnetFamily,
    resolve_glmnet_family,
)
from pyregs._models.penalized.responses import has_survival_names, list_strata
from pyregs._models.penalized.survival import SurvivalResponse
from pyregs._validation import align_by_name, check_option, check_scalar, check_vector


@dataclass(frozen=True, eq=False)
class ColumnFilter:
    """A function given as `exclude`, which is called again on the training rows of each fold."""

    function: Callable[..., Any]
    penalty_factor: np.ndarray | None
    passes_frame: bool

    def compute_penalty_factor(self, design: Design, response: Response, y: Any) -> np.ndarray:
        """Call the function on copies of the data, and return the factors with its exclusions."""
        x = design.x.copy()
        weights = np.ones(len(response.y)) if design.weights is None else design.weights.copy()
        if self.passes_frame:
            x = pd.DataFrame(x, columns=design.names)
        excluded = _call_with_accepted(self.function, {"x": x, "y": y, "weights": weights})
        return _exclude_columns(self.penalty_factor, [] if excluded is None else excluded, design)


@dataclass(frozen=True, eq=False)
class GlmnetSetup:
    """A checked call of `glmnet`, ready to solve."""

    family: GlmnetFamily
    design: Design
    response: Response
    problem: ElasticNetProblem
    lambdas: np.ndarray | None
    controls: PathControls
    column_filter: ColumnFilter | None
    strata_labels: list[Any] | None
    """The label of each stratum of a Cox response, by its code."""

    @property
    def uses_sweeps(self) -> bool:
        """Whether the fit follows R's coordinate descent, and so interpolates between lambdas."""
        return self.controls.thresh is not None

    def solve_problem(
        self,
        earlier: ElasticNetResult | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> ElasticNetResult:
        """Fit the path. An `earlier` solution of the same problem gives a warm start."""
        if fit_grouped_path := self.family.fit_grouped_path:
            return fit_grouped_path(self.problem, self.lambdas, self.controls, progress=progress)
        return fit_path(self.problem, self.lambdas, self.controls, earlier, progress)

    def replace_lambdas(self, lambdas: np.ndarray) -> GlmnetSetup:
        """Return the setup that solves all of `lambdas`, whatever limits ended the first path."""
        controls = replace(self.controls, dfmax=None, pmax=None)
        return replace(self, lambdas=lambdas, controls=controls)

    def replace_design(self, design: Design) -> GlmnetSetup:
        """Return the same call on the rows of `design`."""
        response = self.family.build_response(design, self.response.classes)
        loss = self.family.make_loss(response.y, response.weights)
        problem = replace(self.problem, x=design.x, loss=loss, offset=design.offset)
        return replace(self, design=design, response=response, problem=problem).apply_filter()

    def apply_filter(self) -> GlmnetSetup:
        """Return the setup without the columns that the function `exclude` selects."""
        if self.column_filter is None:
            return self
        factors = self.column_filter.compute_penalty_factor(
            self.design, self.response, self._copy_user_response()
        )
        return replace(self, problem=replace(self.problem, penalty_factor=factors))

    def _copy_user_response(self) -> np.ndarray:
        if isinstance(self.design.y, Matrix):
            return self.design.y.values.copy()
        model = self.family.response_model
        y = self.response.y
        classes = self.response.classes
        if isinstance(model, ClassModel) and classes is not None and np.isin(y, (0, 1)).all():
            return classes[model.to_class_proportions(y).argmax(axis=1)]
        return y.copy()


def build_setup(arguments: Mapping[str, Any], scope: Scope) -> GlmnetSetup:
    """Check every argument of `glmnet` but those of the relaxation."""
    alpha = check_scalar("alpha", arguments["alpha"], 0, 1)
    lambdas = check_lambdas(arguments["lambda_"])
    x = arguments["formula"] if arguments["x"] is None else arguments["x"]
    options = _build_family_options(arguments, alpha, isinstance(x, str))
    family = resolve_glmnet_family(arguments["family"], options)
    controls = build_controls(arguments, family)
    design, response = build_family_design(arguments, scope, family)
    if family.check_estimable is not None:
        family.check_estimable(response)
    loss = family.make_loss(response.y, response.weights)
    _check_offset(design, loss.predictor_count, family)

    penalty_factor = _check_column_values("penalty_factor", arguments["penalty_factor"], design, 0)
    exclude = arguments["exclude"]
    column_filter = None
    if callable(exclude):
        column_filter = ColumnFilter(exclude, penalty_factor, isinstance(x, str | pd.DataFrame))
    elif exclude is not None:
        penalty_factor = _exclude_columns(penalty_factor, exclude, design)
    if penalty_factor is not None and not penalty_factor.any():
        raise ValueError(
            "Every penalty_factor is 0, so nothing is penalized. Use lambda_=0, or lm."
        )
    lower, upper = _check_limits(arguments, design)
    problem = ElasticNetProblem(
        x=design.x,
        loss=loss,
        alpha=alpha,
        offset=design.offset,
        penalty_factor=penalty_factor,
        lower=lower,
        upper=upper,
        standardize=bool(arguments["standardize"]),
        intercept=design.intercept,
    )
    strata = None if loss.has_intercept else list_strata(design, arguments["y"])
    setup = GlmnetSetup(family, design, response, problem, lambdas, controls, column_filter, strata)
    return setup.apply_filter()


def build_family_design(
    arguments: Mapping[str, Any],
    scope: Scope,
    family: GlmnetFamily,
    classes: np.ndarray | None = None,
) -> tuple[Design, Response]:
    """Build the design from the data in `arguments`, and the response that `family` needs."""
    y = arguments["y"]
    is_survival = isinstance(y, SurvivalResponse)
    design = build_design(
        {**arguments, "y": y.to_matrix() if is_survival else y}, scope, allow_sparse=True
    )
    is_survival |= isinstance(design.y, Matrix) and has_survival_names(design.y)
    if is_survival and not isinstance(family.response_model, CoxModel):
        raise DataError(
            f'The response holds survival times, so it needs family="cox", not '
            f"{family.response_model.name!r}."
        )
    return design, family.build_response(design, classes)


def _build_family_options(
    arguments: Mapping[str, Any], alpha: float, has_formula: bool
) -> FamilyOptions:
    ties = check_option("cox_ties", arguments["cox_ties"], ("breslow", "efron"))
    grouping = check_option(
        "type_multinomial", arguments["type_multinomial"], ("ungrouped", "grouped")
    )
    return FamilyOptions(
        cox_ties="efron" if ties == "efron" else "breslow",
        is_grouped_multinomial=grouping == "grouped",
        standardize_response=bool(arguments["standardize_response"]),
        is_lasso=alpha == 1,
        has_formula=has_formula,
    )


def _check_offset(design: Design, predictor_count: int, family: GlmnetFamily) -> None:
    model = family.response_model
    row_count = design.x.shape[0]
    shape = (row_count,) if predictor_count == 1 else (row_count, predictor_count)
    if design.offset is not None and design.offset.shape != shape:
        raise DataError(
            f"offset must have the shape {shape} for this {model.name} response, not "
            f"{design.offset.shape}."
        )
    if isinstance(model, GlmModel) and not design.intercept:
        null_eta = np.zeros(1) if design.offset is None else design.offset
        if not model.family.is_feasible(null_eta):
            raise ValueError(
                f"With intercept=False the path starts at eta = offset or 0, which gives no valid "
                f"mean under the {model.family.link} link. Keep the intercept, or change the link."
            )


def _check_column_values(
    argument: str, value: Any, design: Design, low: float = -np.inf
) -> np.ndarray | None:
    """Return a number for each column, from one number or from all. Labels are matched by name."""
    if value is None:
        return None
    column_count = design.x.shape[1]
    if hasattr(value, "keys"):
        value = align_by_name(argument, value, design.names)
    values = check_vector(argument, value, low, finite=False)
    if len(values) not in (1, column_count):
        raise ValueError(
            f"{argument} has {len(values)} values, but there are {column_count} columns."
        )
    return np.resize(values, column_count)


def _check_limits(
    arguments: Mapping[str, Any], design: Design
) -> tuple[np.ndarray | None, np.ndarray | None]:
    lower = _check_column_values("lower_limits", arguments["lower_limits"], design)
    upper = _check_column_values("upper_limits", arguments["upper_limits"], design)
    if lower is not None and lower.max() > 0:
        raise ValueError(f"lower_limits must be at most 0, but contains {lower.max():g}.")
    if upper is not None and upper.min() < 0:
        raise ValueError(f"upper_limits must be at least 0, but contains {upper.min():g}.")
    return lower, upper


def _exclude_columns(penalty_factor: np.ndarray | None, exclude: Any, design: Design) -> np.ndarray:
    factors = np.ones(design.x.shape[1]) if penalty_factor is None else penalty_factor.copy()
    factors[design.resolve_column_indices("exclude", exclude)] = np.inf
    return factors


def _call_with_accepted(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    """Pass the `values` that `function` takes: by name if it uses their names, else in order."""
    parameters = inspect.signature(function).parameters
    required = [
        name
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    if required and values.keys() >= set(required):
        return function(**{name: value for name, value in values.items() if name in parameters})
    return function(*list(values.values())[: len(required) or len(values)])
