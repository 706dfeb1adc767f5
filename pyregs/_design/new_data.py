"""A formula's variables on new data, in the form that they had in the fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._design.design import INTERCEPT
from pyregs._design.frame import ModelFrame
from pyregs._exceptions import DataError, FormulaError
from pyregs._formula.evaluate_new import NewDataEvaluator, align_matrix
from pyregs._formula.resolver import is_reference
from pyregs._formula.state import collect_nodes
from pyregs._frames.table import Table, is_table, make_default_names
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    Value,
    find_missing_rows,
    to_factor,
    to_numeric,
)
from pyregs._validation import format_items

_LOGICAL_LABELS = frozendict({"0": "FALSE", "1": "TRUE"})


def open_new_data(frame: ModelFrame, model_columns: list[str], data: Any) -> Table | None:
    """Return `data` as a table of the formula's variables, or None if it is a model matrix.

    A table is a model matrix only if it lacks a variable and has exactly `model_columns`. An array
    is one only if it cannot also be read as the data.
    """
    variables = _list_input_names(frame)
    if isinstance(data, pd.Series) and str(data.name) not in variables:
        data = data.to_frame().T  # It is not a column of the data, so it is a row.
    if not (isinstance(data, pd.Series) or is_table(data)):
        return _open_array(frame, model_columns, variables, data)
    table = Table(data, "The new data")
    has_variables = all(name in table for name in variables)
    has_model_columns = set(table.names) - {INTERCEPT} == set(model_columns)
    if has_variables or not has_model_columns or frame.terms.offsets or table.index is None:
        return table
    return None


def _list_input_names(frame: ModelFrame) -> list[str]:
    nodes = collect_nodes(frame.required_nodes)
    return [node.value for node in frame.state.input_types if node.kind == "name" and node in nodes]


def _open_array(
    frame: ModelFrame, model_columns: list[str], variables: list[str], data: Any
) -> Table | None:
    shape = data.shape if sparse.issparse(data) else np.shape(data)
    is_row = len(shape) == 1 and len(model_columns) > 1
    width = shape[-1] if len(shape) == 2 or is_row else 1
    is_plain = all(map(is_reference, frame.required_nodes))
    fits_model = is_plain and width == len(model_columns)
    fits_data = width == len(frame.column_names)
    if not frame.has_column_names:
        names = make_default_names(width)
        if fits_data or (sorted(variables) == sorted(names) and not fits_model):
            return Table(np.reshape(data, (-1, width)), "The new data")
        fits_data = sorted(variables) == sorted(names)
    else:
        names = list(frame.column_names)
    # The two readings agree if each column of the data gives the model's column at its index.
    if fits_model and fits_data and [node.value for node in frame.required_nodes] != names:
        raise DataError(
            f"The new data is ambiguous: its {width} columns could be those of the data or those "
            f"of the model, {format_items(model_columns)}. Pass a DataFrame with column names."
        )
    if fits_model or (is_plain and frame.has_column_names):
        return None
    if len(shape) != 2 or sparse.issparse(data) or not frame.has_column_names:
        raise DataError(
            f"The new data has shape {shape} and no column names. Pass a DataFrame or a dict with "
            f"the formula's variables: {format_items(variables)}."
        )
    return Table(np.asarray(data), "The new data")


def create_evaluator(frame: ModelFrame, table: Table) -> NewDataEvaluator:
    """Create the evaluator. The columns of a matrix variable may be columns of `table`."""
    table.load_columns(node.value for node in frame.state.input_types if node.kind == "name")
    evaluator = NewDataEvaluator(table, frame.state, frame.user_calls)
    for node, fitted in frame.state.input_types.items():
        if not (isinstance(fitted, Matrix) and node.kind == "name") or node.value in table:
            continue
        if all(name in table for name in fitted.names):
            columns = [evaluator.resolver.convert_input(table[name], name) for name in fitted.names]
            values = np.column_stack([to_numeric(column, node.text) for column in columns])
            evaluator.values[node] = Matrix(values, fitted.names)
    return evaluator


def evaluate_new_data(frame: ModelFrame, table: Table) -> tuple[list[Value], pd.Index]:
    """Return `frame.values` with the required variables evaluated on `table`, and its index."""
    evaluator = create_evaluator(frame, table)
    values = list(frame.values)
    required = frame.terms.required_variables
    for index, node in zip(required, frame.required_nodes):
        values[index] = align_value(values[index], evaluator.evaluate_node(node), node.text)
    if table.index is not None:
        row_count = len(table.index)
    else:
        lengths = {len(values[index]) for index in required} or {len(table.to_frame())}
        row_count = max(lengths - {1}, default=1)
    for index, node in zip(required, frame.required_nodes):
        if len(values[index]) == 1 and table.index is None:
            values[index] = values[index][np.zeros(row_count, dtype=np.intp)]
        if len(values[index]) != row_count:
            raise FormulaError(
                f"{node.text} has {len(values[index])} rows, but the new data has {row_count}."
            )
    labels = evaluator.resolver.resolve_index(row_count)
    return values, pd.RangeIndex(row_count) if labels is None else labels


def align_value(fitted: Value, value: TypedValue, name: str) -> Value:
    """Give `value` the levels and contrasts, or the columns, that it had in the fit."""
    if isinstance(fitted, Factor):
        return _align_factor(fitted, value, name)
    if isinstance(fitted, Matrix):
        return align_matrix(fitted, value, name)
    numbers = to_numeric(value, name)
    if numbers.ndim != 1:
        raise DataError(f"In the new data, {name} must be one column, as it was in the fit.")
    return numbers


def _align_factor(fitted: Factor, value: TypedValue, name: str) -> Factor:
    factor = to_factor(value, name)
    if fitted.kind == "logical" and isinstance(value, np.ndarray):
        levels = tuple(_LOGICAL_LABELS.get(level, level) for level in factor.levels)
        factor = replace(factor, levels=levels)
    matched = factor.recode_levels(fitted.levels)
    is_unseen = find_missing_rows(matched) & ~find_missing_rows(factor)
    if is_unseen.any():
        raise DataError(
            f"{name} has the level {factor.levels[factor.codes[is_unseen][0]]!r}, which the fit "
            f"never saw. Its levels are {format_items(fitted.levels)}."
        )
    return replace(fitted, codes=matched.codes)
