"""Evaluation of an expression's tree. No text is ever run as code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyregs._exceptions import DataError, FormulaError
from pyregs._formula import indexing, nodes, operators
from pyregs._formula.arguments import explain_errors
from pyregs._formula.calls import (
    Binding,
    bind_arguments,
    call_function,
    get_function_name,
    to_python_name,
)
from pyregs._formula.contrasts import find_contrast_name
from pyregs._formula.functions import BASES, FUNCTIONS, bind_columns
from pyregs._formula.nodes import Node
from pyregs._formula.resolver import Resolver, is_reference
from pyregs._formula.state import TransformState
from pyregs._formula.user_functions import UserCall, call_user_function, to_python
from pyregs._frames.table import Table
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    is_logical,
    make_logical,
    make_numbered_matrix,
    make_text,
    to_factor,
    to_numeric,
)
from pyregs._validation import format_items, reject_position

_LITERALS: Mapping[str, TypedValue] = frozendict(
    TRUE=make_logical(np.array([True])),
    FALSE=make_logical(np.array([False])),
    NA=make_logical(np.array([False]), True),
    NaN=np.array([np.nan]),
    Inf=np.array([np.inf]),
)
# Beside any other operator, a T or F that is not defined is a missing column, not TRUE or FALSE.
_LOGICAL_OPERATORS = frozenset({"==", "!=", "&", "&&", "|", "||"})


@dataclass(frozen=True, eq=False)
class Argument:
    node: Node
    value: TypedValue
    is_data: bool
    """Whether the argument may have a value for each row. Otherwise it is an option."""


class Evaluator:
    """Evaluates each expression once, and logs the arguments that it computed for each.

    `inputs` has values that are taken as given, such as the rows that a fit stored.
    """

    def __init__(
        self,
        resolver: Resolver,
        state: TransformState,
        inputs: Mapping[Node, TypedValue] = frozendict(),
    ) -> None:
        self.resolver = resolver
        self.state = state
        self.values = dict(inputs)
        self.input_nodes = set(inputs)
        self.arguments: dict[Node, list[Argument]] = {}
        self.row_selections: set[Node] = set()
        self.user_calls: dict[Node, UserCall] = {}
        self._stored_nodes = frozenset(inputs)

    def evaluate_node(self, node: Node) -> TypedValue:
        if (value := self.values.get(node)) is None:
            value = self._compute_value(node)
            if node in self.state.factors:
                value = _extend_levels(self.state.factors[node], value, node.text)
            self.values[node] = value
        return value

    def evaluate_variable(self, node: Node) -> TypedValue:
        value = self.evaluate_node(node)
        self._reject_logical_constant(node)
        return value

    def _evaluate_argument(self, parent: Node, node: Node, is_data: bool = True) -> TypedValue:
        edge = (parent, node, is_data)
        if edge in self.state.constants:
            return self.state.constants[edge]
        value = self.evaluate_node(node)
        self.arguments.setdefault(parent, []).append(Argument(node, value, is_data))
        if edge in self.state.learned_edges:
            self.state.constants[edge] = value
        return value

    def _reject_logical_constant(self, node: Node) -> None:
        if node.text in ("T", "F") and node.text in self.resolver.constant_names:
            raise self.resolver.build_unknown_error(node.text)

    def _compute_value(self, node: Node) -> TypedValue:
        if is_reference(node):
            return self._accept_input(node, self.resolver.read_reference(node))
        match node.kind:
            case "number":
                return np.array([node.value])
            case "string":
                return make_text([node.value])
            case "literal" if node.value in _LITERALS:
                return _LITERALS[node.value]
            case "group":
                return self._evaluate_argument(node, node.args[0])
            case "prefix" | "chain":
                return self._apply_operators(node)
            case "index":
                return self._apply_subscripts(node)
            case "call" if node.value == "cbind":
                return self._bind_columns(node)
            case "call" if get_function_name(node) in FUNCTIONS:
                return self._call_r_function(node)
            case "call":
                arguments = [argument for _, argument in _split_keywords(node)]
                values = [self._evaluate_argument(node, argument) for argument in arguments]
                return self._call_user_function(node, values)
        raise FormulaError(f"{node.text} has no value inside a term or on the left side.")

    def _accept_input(self, node: Node, value: TypedValue) -> TypedValue:
        self.input_nodes.add(node)
        return value

    def _apply_operators(self, node: Node) -> TypedValue:
        symbols = node.value if node.kind == "chain" else ()
        result, *operands = (
            self._evaluate_argument(node, operand, is_data=symbol != "%in%")
            for symbol, operand in zip(("", *symbols), node.args)
        )
        if not symbols or not _LOGICAL_OPERATORS.issuperset(symbols):
            for operand in node.args:
                self._reject_logical_constant(operand)
        with explain_errors(node.text):
            if node.kind == "prefix":
                return operators.apply_prefix(node.value, result)
            for symbol, value in zip(symbols, operands):
                result = operators.apply_infix(symbol, result, value)
        return result

    def _bind_columns(self, node: Node) -> Matrix:
        columns = []
        for keyword, argument in _split_keywords(node):
            name = keyword or (argument.value if argument.kind == "name" else "")
            columns.append((name, self._evaluate_argument(node, argument)))
            self._reject_logical_constant(argument)
        with explain_errors(node.text):
            return bind_columns(columns)

    def _call_r_function(self, node: Node) -> TypedValue:
        with explain_errors(node.text):
            bindings = bind_arguments(node)
        # NULL selects the default, except that exclude = NULL keeps NA as a level.
        bindings = tuple(
            binding
            for binding in bindings
            if binding.node.text != "NULL" or binding.parameter == "exclude"
        )
        values = [self._evaluate_binding(node, binding) for binding in bindings]
        with explain_errors(node.text):
            return call_function(node, bindings, values, self.state.call_states)

    def _evaluate_binding(self, call: Node, binding: Binding) -> Any:
        node = binding.node
        if node.text == "NULL":
            return None
        if binding.parameter == "contr" and node.kind == "name":
            if self.state.call_states.get(call):
                return None  # The state has the contrasts.
            function = find_contrast_name(node.value) or self.resolver.find_function(node.value)
            if function is not None:
                return function
        value = self._evaluate_argument(call, node, binding.is_data)
        if node.text in self.resolver.scalar_names and get_function_name(call) in BASES:
            variable = self.resolver.captured.get(node.text)
            reject_position(node.text, variable, "a degree or a number of columns")
        if binding.parameter == "x" or (binding.is_variadic and call.value != "c"):
            self._reject_logical_constant(node)
        return value

    def _call_user_function(self, node: Node, values: Sequence[TypedValue]) -> TypedValue:
        if node not in self.state.functions:
            self.state.functions[node] = self.resolver.read_function(node.value)
        function = self.state.functions[node]
        keywords, argument_nodes = list(zip(*_split_keywords(node))) or ((), ())
        keywords = tuple(map(to_python_name, keywords))
        arguments = tuple(
            to_python(value, self._has_row_input(argument))
            for argument, value in zip(argument_nodes, values)
        )
        result = call_user_function(node.text, function, keywords, arguments)
        if not isinstance(function, np.ufunc) or function.signature:
            self.user_calls[node] = UserCall(node.text, function, keywords, arguments, (), result)
        return result

    def _has_row_input(self, node: Node) -> bool:
        """Return whether a value of length 1 is a column with one row, and not a scalar."""
        return any(
            len(self.values[part]) == 1 and part.value not in self.resolver.scalar_names
            for part in self.input_nodes.intersection(nodes.iter_nodes(node))
        )

    def _apply_subscripts(self, node: Node) -> TypedValue:
        with explain_errors(node.text):
            subscripts = indexing.get_subscripts(node)
        target = node.args[0]
        if len(subscripts) == 2 and subscripts[0] != nodes.EMPTY:
            if subscripts[1] != nodes.EMPTY:
                target = indexing.make_column_selection(target, subscripts[1])
            return self._select_rows(node, target, subscripts[0])
        if subscripts[-1] == nodes.EMPTY:
            return self._evaluate_argument(node, target)
        is_variable = target.kind == "name" and target not in self._stored_nodes
        table = self.resolver.find_table(target.value) if is_variable else None
        if table is not None and (len(subscripts) == 2 or table.has_names):
            return self._accept_input(node, self._read_columns(node, table, subscripts[-1]))
        if len(subscripts) == 2:
            return self._select_columns(node, target, subscripts[1])
        if isinstance(self.evaluate_node(target), Matrix):
            raise FormulaError(f"{node.text} needs a row and a column index, as in X[, 1].")
        return self._select_rows(node, target, subscripts[0])

    def _read_columns(self, node: Node, table: Table, subscript: Node) -> TypedValue:
        """Read columns of a frame or an array, and convert no other."""
        state = self.state.call_states.setdefault(node, {})
        if not state:
            value = self.evaluate_node(subscript)
            with explain_errors(node.text):
                names = table.names if table.has_names else None
                indices = _resolve_columns(subscript, value, len(table.names), names)
            state["indices"] = indices
            state["names"] = [table.names[index] for index in indices] if names else None
            state["width"] = len(table.names)
        if state["names"] and table.has_names:
            selected = state["names"]
        elif len(table.names) == state["width"]:
            selected = [table.names[index] for index in state["indices"]]
        else:
            raise DataError(
                f"{node.args[0].text} had {state['width']} columns in the fit, but has "
                f"{len(table.names)} in the new data."
            )
        if absent := [name for name in selected if name not in table]:
            raise DataError(f"{node.text} needs the columns {format_items(absent)} of the fit.")
        columns = [self.resolver.convert_input(table[name], name) for name in selected]
        if len(columns) == 1:
            return columns[0]
        values = np.column_stack([to_numeric(*pair) for pair in zip(columns, selected)])
        return (
            Matrix(values, tuple(state["names"]))
            if state["names"]
            else make_numbered_matrix(values)
        )

    def _select_columns(self, node: Node, target: Node, subscript: Node) -> TypedValue:
        matrix = self._evaluate_argument(node, target)
        value = self._evaluate_argument(node, subscript, is_data=False)
        with explain_errors(node.text):
            if not isinstance(matrix, Matrix):
                matrix = make_numbered_matrix(to_numeric(matrix, target.text)[:, None])
            indices = _resolve_columns(subscript, value, len(matrix.names), matrix.names)
        if len(indices) == 1:
            return matrix.values[:, indices[0]]
        return Matrix(matrix.values[:, indices], tuple(matrix.names[index] for index in indices))

    def _select_rows(self, node: Node, target: Node, subscript: Node) -> TypedValue:
        self.row_selections.add(node)
        value = self.evaluate_node(target)
        selector = self.evaluate_node(subscript)
        if is_logical(selector):  # A training set can repeat a mask, but not positions.
            value = self._evaluate_argument(node, target)
            selector = self._evaluate_argument(node, subscript)
            self.resolver.resolve_index(len(value))
        with explain_errors(node.text):
            rows = indexing.resolve_subscript(subscript, selector, len(value))
        return indexing.select_rows(value, rows)


def _split_keywords(call: Node) -> list[tuple[str, Node]]:
    """Return the name, or "", and the expression of each argument that is not NULL."""
    pairs = [(arg.value, arg.args[0]) if arg.kind == "keyword" else ("", arg) for arg in call.args]
    return [(keyword, node) for keyword, node in pairs if not (keyword and node.text == "NULL")]


def _resolve_columns(
    subscript: Node, value: TypedValue, count: int, names: Sequence[str] | None
) -> np.ndarray:
    indices = indexing.resolve_subscript(subscript, value, count, names)
    if not len(indices) or indices.min() < 0:
        raise ValueError("the column index is NA or selects no column")
    return indices


def _extend_levels(fitted: Factor, value: TypedValue, name: str) -> Factor:
    """Recode `value` on the fit's levels, followed by any others."""
    factor = to_factor(value, name)
    fitted_levels = set(fitted.levels)
    unseen = [level for level in factor.levels if level not in fitted_levels]
    if unseen and fitted.kind == "ordered":
        raise DataError(f"{name} has the level {unseen[0]!r}, which the fit never saw.")
    return replace(factor.recode_levels([*fitted.levels, *unseen]), kind=fitted.kind)
