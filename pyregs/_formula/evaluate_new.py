"""Evaluation of a fit's variables on new rows, with checks against the fitted types."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyregs._exceptions import DataError, FormulaError
from pyregs._formula.evaluate import Evaluator
from pyregs._formula.nodes import Node
from pyregs._formula.resolver import Resolver
from pyregs._formula.state import TransformState
from pyregs._formula.user_functions import UserCall
from pyregs._frames.table import Table
from pyregs._frames.times import Times
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    find_missing_rows,
    is_text,
    to_factor,
    to_numeric,
)
from pyregs._validation import format_items


class NewDataEvaluator(Evaluator):
    """Evaluates a fit's variables on new rows, which must have the types of the fitted ones."""

    def __init__(
        self, table: Table, state: TransformState, fitted_calls: Mapping[Node, UserCall]
    ) -> None:
        super().__init__(Resolver(table), state)
        self._fitted_calls = fitted_calls

    def _compute_value(self, node: Node) -> TypedValue:
        if node in self.state.positional_nodes:
            raise FormulaError(
                f"{node.text} depends on the positions of the fitted rows, so it has no value on "
                "new rows. Make it a column of the data, and select rows with subset=."
            )
        return super()._compute_value(node)

    def _accept_input(self, node: Node, value: TypedValue) -> TypedValue:
        fitted = self.state.input_types.get(node)
        if isinstance(fitted, Times) and find_missing_rows(value).all():
            return replace(fitted, days=np.full(len(value), np.nan))
        if isinstance(fitted, Times) or isinstance(value, Times):
            return self._check_time_type(node, fitted, value)
        if isinstance(fitted, Matrix):
            return align_matrix(fitted, value, node.text)
        if is_text(value) or (fitted is not None and is_text(fitted)):
            # Only the labels count. Any codes that the fit used come from `state.factors`.
            return replace(to_factor(value, node.text), kind="text")
        return value

    def _check_time_type(self, node: Node, fitted: Any, value: TypedValue) -> TypedValue:
        if isinstance(fitted, Factor):
            return value  # Times match levels by their labels.
        if isinstance(fitted, Times) and _describe_type(value) == fitted.type_name:
            assert isinstance(value, Times)
            return value.to_zone(fitted.zone)
        raise DataError(
            f"In the new data, {node.text} holds {_describe_type(value)}, but in the fit it held "
            f"{_describe_type(fitted)}. Convert the column to that type."
        )

    def _call_user_function(self, node: Node, values: Sequence[TypedValue]) -> TypedValue:
        if node in self._fitted_calls:
            return self._fitted_calls[node].evaluate_new_rows(values)
        return super()._call_user_function(node, values)


def align_matrix(fitted: Matrix, value: TypedValue, name: str) -> Matrix:
    """Match the columns of `value` to those of the fit: by name, if both have names."""
    numbers = to_numeric(value, name)
    column_count = len(fitted.names)
    if not isinstance(value, Matrix):
        if column_count in (1, len(numbers)):  # One column, or one row.
            return Matrix(numbers.reshape(-1, column_count), fitted.names)
    elif len(value.names) == column_count:
        if value.names == fitted.names or value.is_numbered or fitted.is_numbered:
            return Matrix(numbers, fitted.names)
        if set(value.names) == set(fitted.names):
            return Matrix(numbers[:, list(map(value.names.index, fitted.names))], fitted.names)
    raise DataError(
        f"In the new data, {name} must have the columns {format_items(fitted.names)}, as it had "
        "in the fit."
    )


def _describe_type(value: Any) -> str:
    if isinstance(value, Times):
        return value.type_name
    return "text or a factor" if isinstance(value, Factor) else "numbers"
