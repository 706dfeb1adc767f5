"""The design of `rlm` and `glm_nb`, which take a formula and its data, or x and y."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from pyregs._design.design import NewRows
from pyregs._design.from_arrays import ArrayDesign, match_model_columns
from pyregs._design.from_formula import FormulaDesign, build_formula_design
from pyregs._design.inputs import build_design
from pyregs._design.model_frame import build_model_frame
from pyregs._frames.scope import Scope


@dataclass(frozen=True, eq=False)
class MatrixDesign(FormulaDesign):
    """A matrix with a term for each column, so that the diagnostics accept its fit."""

    column_names: tuple[str, ...]
    has_names: bool
    """Whether the user named the columns, so that new data is matched by name."""

    @cached_property
    def names(self) -> list[str]:
        return list(self.column_names)

    def build_new_rows(self, data: Any) -> NewRows:
        return match_model_columns(self, data, self.has_names)

    def get_used_arguments(self) -> dict[str, Any]:
        x = pd.DataFrame(self.x, self.rows.labels, self.names) if self.has_names else self.x
        return super().get_used_arguments() | {"x": x}


def build_linear_design(
    arguments: Mapping[str, Any], scope: Scope, adds_intercept: bool
) -> FormulaDesign:
    """Build the design from a call's `arguments`. `adds_intercept` applies only to x and y."""
    formula = arguments["formula"]
    if isinstance(formula, str):
        for name in ("x", "y"):
            if not isinstance(arguments[name], bool | None):
                raise TypeError(f"Pass a formula and its data, or x and y: not formula and {name}.")
        frame = build_model_frame(
            formula,
            arguments["data"],
            scope,
            arguments["subset"],
            arguments["weights"],
            arguments.get("offset"),
            arguments["na_action"],
        )
        return build_formula_design(frame, contrasts=arguments["contrasts"])
    design = build_design({**arguments, "intercept": adds_intercept}, scope)
    if isinstance(design, ArrayDesign):
        return _add_terms(design, scope)
    assert isinstance(design, FormulaDesign)
    return design


def _add_terms(source: ArrayDesign, scope: Scope) -> MatrixDesign:
    # Unnamed columns have MASS's names.
    names = source.column_names or tuple(f"X{index + 1}" for index in range(source.x.shape[1]))
    frame = build_model_frame("~ .", pd.DataFrame(source.x, columns=names), scope)
    frame = replace(frame, response=source.y, weights=source.weights, offset=source.offset)
    if source.rows.index is not None:
        frame = replace(frame, rows=source.rows)
    design = build_formula_design(frame, source.intercept)
    values = {field.name: getattr(design, field.name) for field in fields(design)}
    values["response_name"] = source.response_name
    has_names = source.column_names is not None
    return MatrixDesign(**values, column_names=names, has_names=has_names)
