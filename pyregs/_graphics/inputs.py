"""Vectors, frames and formulas, read as the named variables of a plot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design.model_frame import build_model_frame
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import Factor, Matrix, Value, to_factor, to_numeric, to_value
from pyregs._plotting.arguments import RECYCLED_ARGUMENTS
from pyregs._validation import check_pairing


@dataclass(frozen=True, eq=False)
class Variable:
    """One column, and the title of its axis. Dates are days since 1970, as in matplotlib."""

    name: str
    value: Value
    is_date: bool = False

    def __len__(self) -> int:
        return len(self.value)

    @property
    def is_factor(self) -> bool:
        return isinstance(self.value, Factor) and self.value.kind != "logical"

    def to_numbers(self) -> np.ndarray:
        """Return the values as floats. Raise if the variable is a factor."""
        return to_numeric(self.value, self.name)

    def to_coordinates(self) -> np.ndarray:
        """Return the values as floats. A factor gives its level numbers, from 1."""
        if not self.is_factor:
            return self.to_numbers()
        codes = self.to_groups().codes
        return np.where(codes < 0, np.nan, codes + 1.0)

    def to_groups(self) -> pd.Categorical:
        """Return the values as a factor. A factor keeps its unused levels."""
        factor = self.value if isinstance(self.value, Factor) else to_factor(self.value, self.name)
        return pd.Categorical.from_codes(factor.codes, factor.levels)


@dataclass(frozen=True, eq=False)
class FormulaVariables:
    """The evaluated sides of a formula. `rows` indexes the data's rows; None selects all."""

    response: Variable | None
    predictors: list[Variable]
    rows: np.ndarray | None
    row_count: int

    def select_arguments(self, graphical: Mapping[str, Any]) -> dict[str, Any]:
        """Restrict each graphical argument that has one value per row to the plotted rows."""
        selected = dict(graphical)
        for name in selected.keys() & RECYCLED_ARGUMENTS:
            if self.rows is not None and np.shape(selected[name]) == (self.row_count,):
                selected[name] = pd.Series(selected[name]).iloc[self.rows]
        return selected


def find_title(value: Any, scope: Scope, default: str) -> str:
    """Return the name of a Series, or else that of the caller's variable, or else `default`."""
    name = getattr(value, "name", None)
    return name if name and isinstance(name, str) else scope.find_name(value) or default


def read_variable(argument: str, values: Any, scope: Scope) -> Variable:
    """Read the vector that was passed as `argument`."""
    variables = _split_columns(find_title(values, scope, argument), to_value(values, argument))
    if len(variables) != 1:
        raise DataError(f"{argument} must be one column, but has {len(variables)}.")
    if not len(variables[0]):
        raise DataError(f"{argument} is empty.")
    return Variable(variables[0].name, variables[0].value, _is_date(values))


def read_variables(scope: Scope, **arguments: Any) -> list[Variable]:
    """Read vectors that pair by position."""
    check_pairing(**arguments)
    variables = [read_variable(argument, values, scope) for argument, values in arguments.items()]
    if len({len(variable) for variable in variables}) > 1:
        lengths = [f"{name} has {len(variable)}" for name, variable in zip(arguments, variables)]
        raise DataError(f"The lengths differ: {', '.join(lengths)} values.")
    return variables


def read_columns(argument: str, values: Any, scope: Scope) -> list[Variable]:
    """Read each column of a frame, a dict or a matrix, or one vector."""
    if not is_table(values):
        value = to_value(values, argument)
        if isinstance(value, Matrix):
            return _split_columns("V", value)
        return [read_variable(argument, values, scope)]
    columns = values if isinstance(values, Mapping) else Table(values).to_frame()
    variables = [
        Variable(str(name), to_value(column, str(name)), _is_date(column))
        for name, column in columns.items()
    ]
    if not variables:
        raise DataError(f"{argument} has no columns.")
    return variables


def read_formula(formula: str, data: Any, subset: Any, scope: Scope) -> FormulaVariables:
    """Evaluate the variables of `formula`, on the rows in `subset`."""
    frame = build_model_frame(formula, data, scope, subset, na_action="pass", keep_levels=True)

    def build_variables(node: Any, value: Value) -> list[Variable]:
        name = node.text.strip("`")
        if isinstance(data, pd.DataFrame) and name in data and _is_date(data[name]):
            return [Variable(name, value, is_date=True)]
        return _split_columns(name, value)

    response = None
    if frame.response is not None:
        response, *other_columns = build_variables(frame.terms.response, frame.response)
        if other_columns:
            raise DataError(f"The response of {formula!r} must be one column.")
    used_indices = sorted({index for term in frame.terms.terms for index in term})
    predictors = [
        variable
        for index in used_indices
        for variable in build_variables(frame.terms.variables[index], frame.values[index])
    ]
    if response is None and not predictors:
        raise DataError(f"{formula!r} has no variable to plot.")
    row_count = 0 if frame.rows.index is None else len(frame.rows.index)
    return FormulaVariables(response, predictors, frame.rows.used, row_count)


def read_xy(x: Any, y: Any, scope: Scope) -> tuple[Variable, Variable]:
    """Read the coordinates of one series, as R's `xy.coords` does.

    If `y` is None, `x` is an object with the fields x and y, a table whose first two columns are
    used, or a vector that is plotted against its index.
    """
    if y is None and isinstance(x, Mapping) and {"x", "y"} <= x.keys():
        x, y = x["x"], x["y"]
    elif y is None and not is_table(x) and not isinstance(x, pd.Series) and hasattr(x, "y"):
        x, y = x.x, x.y
    if y is not None:
        x_variable, y_variable = read_variables(scope, x=x, y=y)
        return x_variable, y_variable
    first, *others = read_columns("x", x, scope)
    if others:
        return first, others[0]
    # Criteria and errors are Series indexed by model size, which need not start at 1.
    if isinstance(x, pd.Series) and x.index.name and x.index.dtype.kind == "i":
        return read_variable("index", x.index, scope), first
    return build_index_variable(len(first)), first


def build_index_variable(length: int) -> Variable:
    """Build R's default x coordinate, from 1 to `length`."""
    return Variable("Index", np.arange(1.0, length + 1))


def _split_columns(prefix: str, value: Value) -> list[Variable]:
    if not isinstance(value, Matrix):
        return [Variable(prefix, value)]
    return [Variable(prefix + name, column) for name, column in zip(value.names, value.values.T)]


def _is_date(values: Any) -> bool:
    return pd.api.types.is_datetime64_any_dtype(getattr(values, "dtype", None))
