"""R's ``model.frame``: evaluate a formula's variables on all rows, then select the fitted rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design import data_checks
from pyregs._design.frame import ModelFrame, StoredData, resolve_contrasts
from pyregs._design.rows import Rows, check_offset, check_row_vector, convert_mask, resolve_subset
from pyregs._exceptions import DataError, FormulaError
from pyregs._formula.evaluate import Evaluator
from pyregs._formula.nodes import Node, make_name
from pyregs._formula.parser import parse_expression
from pyregs._formula.recording import Recorder
from pyregs._formula.resolver import Resolver
from pyregs._formula.state import TransformState
from pyregs._formula.terms import Formula, Terms, read_terms
from pyregs._frames.labels import check_distinct_levels
from pyregs._frames.scope import Scope
from pyregs._frames.table import RowLabels, Table
from pyregs._frames.values import (
    Factor,
    TypedValue,
    Value,
    find_missing_rows,
    has_missing,
    is_logical,
    make_numbered_matrix,
    to_factor,
    to_numeric,
    to_value,
)
from pyregs._validation import check_na_action, format_items

_NA_ACTIONS = ("omit", "exclude", "fail", "pass")


def build_model_frame(
    formula: Any,
    data: Any,
    scope: Scope,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: Any = None,
    keep_levels: bool = False,
    allow_matrix_offset: bool = False,
) -> ModelFrame:
    """Build the model frame from a fitting function's arguments.

    `na_action="pass"` keeps incomplete rows. `keep_levels` keeps the levels that no row has.
    `allow_matrix_offset` accepts an `offset` with a column for each class or response.
    """
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text such as "y ~ x", not {type(formula).__name__}.')
    builder = _FrameBuilder(formula, data, scope, allow_matrix_offset)
    terms = read_terms(str(formula), builder.names)
    action = "omit" if na_action is None else check_na_action(na_action, _NA_ACTIONS)
    return builder.build_frame(terms, subset, weights, offset, action, keep_levels)


def extend_model_frame(frame: ModelFrame, formula: str, data: Any, scope: Scope) -> ModelFrame:
    """Build the frame of `formula` on the rows of `frame`. Only new variables come from `data`."""
    formula = Formula(formula, getattr(formula, "captured", {}) | frame.formula.captured)
    builder = _FrameBuilder(formula, data, scope)
    terms = read_terms(str(formula), builder.names)
    known = frame.get_variables()
    new_nodes = tuple(
        terms.variables[index]
        for index in terms.required_variables
        if terms.variables[index] not in known
    )
    if new_nodes:
        new_terms = tuple((index,) for index in range(len(new_nodes)))
        rows = Rows(frame.rows.labels) if isinstance(data, StoredData) else frame.rows
        addition = builder.build_frame(Terms(None, new_nodes, new_terms, True), rows, action="pass")
        _check_complete(addition)
        known |= addition.get_variables()
        formula = addition.formula
        frame = replace(
            frame,
            inputs=addition.inputs | frame.inputs,
            user_calls=addition.user_calls | frame.user_calls,
            state=frame.state.merge_state(addition.state),
        )
    # A variable that the formula only removes needs no values: the rows are already selected.
    values = [known.get(node, frame.make_placeholder()) for node in terms.variables]
    frame = replace(frame, terms=terms, formula=formula, values=values, shares_memory=True)
    return frame.apply_contrasts(frame.unused_contrasts, is_checked=False)


def _check_complete(addition: ModelFrame) -> None:
    variables = addition.get_variables()
    if nodes := [node for node, value in variables.items() if has_missing(value)]:
        is_incomplete = np.logical_or.reduce([find_missing_rows(variables[node]) for node in nodes])
        raise DataError(
            f"Missing values in {format_items(node.text for node in nodes)} leave "
            f"{np.count_nonzero(~is_incomplete)} of the fit's {len(addition)} rows, so the models "
            "cannot be compared. Drop those rows first, with na_omit."
        )


def _finalize_levels(value: Value, name: str, keep_levels: bool = False) -> Value:
    if not isinstance(value, Factor):
        return value
    return resolve_contrasts(value if keep_levels else value.drop_unused_levels(), name)


class _FrameBuilder:
    def __init__(
        self, formula: str, data: Any, scope: Scope, allow_matrix_offset: bool = False
    ) -> None:
        self._allow_matrix_offset = allow_matrix_offset
        self._formula = formula
        self._stored = data if isinstance(data, StoredData) else None
        self._table = None if data is None or self._stored is not None else Table(data)
        self._resolver = Resolver(self._table, scope, getattr(formula, "captured", None))
        state = TransformState()
        inputs: dict[Node, TypedValue] = {}
        if self._stored is not None:
            state = state.merge_state(self._stored.state)
            results = {node: call.result for node, call in self._stored.user_calls.items()}
            inputs = results | self._stored.inputs
        self._evaluator = Evaluator(self._resolver, state, inputs)
        source = self._table if self._stored is None else self._stored
        self.names = None if source is None else source.names
        self._index = None if source is None else source.index

    def build_frame(
        self,
        terms: Terms,
        subset: Any = None,
        weights: Any = None,
        offset: Any = None,
        action: str = "omit",
        keep_levels: bool = False,
    ) -> ModelFrame:
        nodes = [terms.response, *terms.variables] if terms.response else list(terms.variables)
        if self._table is not None:
            self._table.load_columns(node.value for node in nodes if node.kind == "name")
        columns = {
            node.text: to_value(self._evaluator.evaluate_variable(node), node.text)
            for node in nodes
        }
        row_count = self._check_row_count(columns)
        recorder = Recorder(self._evaluator, row_count)
        for node in nodes:
            recorder.record_variable(node)
        expressions = list(nodes)
        for name, argument in (("weights", weights), ("offset", offset)):
            if argument is not None:
                value = self._evaluate_argument(name, argument, expressions)
                columns[f"({name})"] = self._check_row_values(name, value, row_count)
        offset_node = expressions[-1] if isinstance(offset, str) else None
        if offset_node is not None:
            recorder.record_variable(offset_node)
        rows, columns = self._select_rows(columns, row_count, subset, action, expressions)
        columns = {
            name: _finalize_levels(value, name, keep_levels) for name, value in columns.items()
        }
        self._check_text(terms, columns, keep_levels)

        inputs = recorder.inputs
        user_calls = recorder.user_calls
        if self._stored is not None:
            inputs = self._stored.inputs | inputs
            user_calls = self._stored.user_calls | user_calls
        used = np.arange(row_count) if rows.used is None and (inputs or user_calls) else rows.used
        return ModelFrame(
            terms=terms,
            formula=Formula(self._formula, recorder.build_captured()),
            values=[columns[node.text] for node in terms.variables],
            response=columns[terms.response.text] if terms.response else None,
            weights=columns.get("(weights)"),
            offset=to_numeric(columns["(offset)"], "offset") if offset is not None else None,
            rows=rows,
            inputs={node: value[used] for node, value in inputs.items()},
            user_calls={node: call[used] for node, call in user_calls.items()},
            state=self._evaluator.state,
            column_names=(self.names or ()) if self._stored is None else self._stored.column_names,
            has_column_names=self._has_column_names(),
            shares_memory=rows.used is None,
            offset_node=offset_node,
        )

    def _has_column_names(self) -> bool:
        if self._stored is not None:
            return self._stored.has_column_names
        return self._table is None or self._table.has_names

    def _check_row_count(self, columns: dict[str, Value]) -> int:
        lengths = {name: len(value) for name, value in columns.items()}
        if not lengths and self._index is not None:
            lengths = {"data": len(self._index)}
        if not lengths:
            raise FormulaError("The formula has no variables, so pass a DataFrame as data=.")
        first_name, row_count = next(iter(lengths.items()))
        for name, length in lengths.items():
            if length != row_count:
                raise FormulaError(
                    f"The lengths differ: {first_name} has {row_count} rows, and {name} has "
                    f"{length}."
                )
        if not row_count:
            raise DataError("The data has no rows to fit.")
        return row_count

    def _evaluate_argument(self, name: str, argument: Any, expressions: list[Node]) -> TypedValue:
        """Convert `argument`. Text is a column or an R expression, which joins `expressions`."""
        if not isinstance(argument, str):
            return self._resolver.convert_input(argument, name)
        node = make_name(argument) if argument in (self.names or ()) else parse_expression(argument)
        expressions.append(node)
        return self._evaluator.evaluate_variable(node)

    def _check_row_values(self, name: str, value: TypedValue, row_count: int) -> Value:
        if name == "offset" and self._allow_matrix_offset:
            offset = check_offset(value, row_count)
            return offset if offset.ndim == 1 else make_numbered_matrix(offset)
        return check_row_vector(name, value, row_count)

    def _select_rows(
        self,
        columns: dict[str, Value],
        row_count: int,
        subset: Any,
        action: str,
        expressions: list[Node],
    ) -> tuple[Rows, dict[str, Value]]:
        """Apply `subset`, which may be the `Rows` of another frame, and drop incomplete rows."""
        if isinstance(subset, str):
            condition = self._evaluate_argument("subset", subset, [])
            if not is_logical(condition):
                raise DataError(
                    f'subset as text must be a condition such as "x > 0", not {subset!r}.'
                )
            subset = convert_mask(condition)
        index = self._resolver.resolve_index(row_count)
        if self._stored is not None and len(self._stored) == row_count:
            index = self._stored.index
        if isinstance(subset, Rows):
            subset = _match_rows(subset, row_count, index)
        selected = None
        if subset is not None:
            if isinstance(subset, pd.Series) and convert_mask(subset) is not None:
                labels = RowLabels(index)
                labels.check_index(subset, "subset")
                index = labels.index if len(subset) == row_count else index
            selected = resolve_subset(subset, row_count, index)
            columns = {name: value[selected] for name, value in columns.items()}
        index = pd.RangeIndex(row_count) if index is None else index
        omitted = data_checks.find_incomplete_rows(columns, action)
        if omitted is None:
            return Rows(index, selected), columns
        for node in expressions:
            data_checks.warn_if_undefined(node, self._evaluator, selected)
        selected = np.arange(row_count) if selected is None else selected
        complete = np.flatnonzero(~omitted)
        rows = Rows(index, selected[complete], omitted, selected if action == "exclude" else None)
        return rows, {name: value[complete] for name, value in columns.items()}

    def _check_text(self, terms: Terms, columns: dict[str, Value], keep_levels: bool) -> None:
        """Check the text columns that are used as they are, and not through factor()."""
        predictors = [terms.variables[index] for index in terms.term_variables]
        for node in filter(None, [terms.response, *predictors]):
            value = columns[node.text]
            is_text_column = isinstance(value, Factor) and value.kind == "text"
            if is_text_column and node in self._evaluator.input_nodes:
                self._check_text_column(node, value, terms, keep_levels)

    def _check_text_column(self, node: Node, column: Any, terms: Terms, keep_levels: bool) -> None:
        if node == terms.response:
            check_distinct_levels(column.levels, column.count_levels(), node.text)
            return
        data_checks.check_text_predictor(column, node.text)
        is_implicit = node in terms.implicit_variables
        if is_implicit or not keep_levels:
            # This takes all rows, since a subset that is a bootstrap sample repeats identifiers.
            all_rows = to_factor(self._evaluator.values[node], node.text)
            data_checks.check_identifier(all_rows, node.text, is_implicit)


def _match_rows(rows: Rows, row_count: int, index: pd.Index | None) -> np.ndarray | None:
    """Return `rows.used`, after checking that data with `index` still has those rows."""
    is_same = rows.index is not None and len(rows.index) == row_count
    if is_same and index is not None:
        is_same = (index if rows.used is None else index[rows.used]).equals(rows.labels)
    if not is_same:
        raise DataError(
            "The new terms do not have the rows of the fit: their number or their labels differ. "
            "If the data has changed, fit the model again."
        )
    return rows.used
