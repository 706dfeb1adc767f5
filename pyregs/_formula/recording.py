"""After a fit's variables are evaluated: which expressions have a value for each row.

The answer follows the structure of each expression, from the top. A variable has a value for each
row, and so has a data argument of the same length. Every other argument is a constant, such as
knots or mean(x), which prediction takes from the fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from pyregs._formula.calls import get_function_name
from pyregs._formula.evaluate import Argument, Evaluator
from pyregs._formula.functions import NUMERIC_CONVERSIONS, SUMMARIES
from pyregs._formula.nodes import Node
from pyregs._formula.terms import Transient
from pyregs._formula.user_functions import UserCall
from pyregs._frames.times import Times
from pyregs._frames.values import Factor, Matrix, TypedValue, copy_value

_NO_NUMBERS = np.empty(0)
_NO_CODES = np.empty(0, dtype=np.intp)


class Recorder:
    """Fills the evaluator's `TransformState`, and collects what depends on the rows.

    Attributes
    ----------
    inputs
        The values by row from which the variables can be computed again, except those that are
        variables themselves. They may share memory with the user's data.
    user_calls
        The calls of the user's functions that have a value for each row.
    """

    def __init__(self, evaluator: Evaluator, row_count: int) -> None:
        self.inputs: dict[Node, TypedValue] = {}
        self.user_calls: dict[Node, UserCall] = {}
        self._evaluator = evaluator
        self._state = evaluator.state
        self._row_count = row_count
        self._constant_names: set[str] = set()

    def record_variable(self, node: Node, parent: Node | None = None) -> None:
        """Record an expression that has a value for each row. `parent` takes it as an argument."""
        value = self._evaluator.values[node]
        if parent is not None and isinstance(value, Factor) and _needs_codes(parent, value):
            self._state.factors[node] = replace(value, codes=_NO_CODES, contrasts=None)
        if node in self._evaluator.input_nodes:
            self._state.input_types[node] = _get_type(value)
        elif not self._record_arguments(node):
            self._state.positional_nodes.add(node)
        else:
            return
        if parent is not None or isinstance(value, Times):
            self.inputs[node] = value

    def build_captured(self) -> dict[str, Any]:
        """Return the caller's variables. Only scalars, functions and options are persistent."""
        captured = {}
        for key, value in self._evaluator.resolver.captured.items():
            is_persistent = np.isscalar(value) or callable(value) or key in self._constant_names
            captured[key] = (
                value if is_persistent or isinstance(value, Transient) else Transient(value)
            )
        return captured

    def _record_arguments(self, node: Node) -> bool:
        """Record the arguments of `node`, unless it is not a row-wise function of any."""
        arguments = self._evaluator.arguments.get(node, [])
        is_row = tuple(map(self._has_value_per_row, arguments))
        if not any(is_row) or _is_summary(node) or node in self._evaluator.row_selections:
            return False
        for argument, is_row_argument in zip(arguments, is_row):
            if is_row_argument:
                self.record_variable(argument.node, node)
                continue
            self._record_constant(node, argument)
            if self._is_row_dependent(argument):
                self._state.learned_edges.add((node, argument.node, argument.is_data))
                self._record_summary(argument.node)
        if call := self._evaluator.user_calls.get(node):
            self.user_calls[node] = replace(call, is_row_argument=is_row)
        return True

    def _record_constant(self, parent: Node, argument: Argument) -> None:
        self._state.constants[parent, argument.node, argument.is_data] = copy_value(argument.value)
        pending = [argument.node]
        while pending:
            node = pending.pop()
            if node.kind == "name" and node in self._evaluator.values:
                if len(self._evaluator.values[node]) != self._row_count:
                    self._constant_names.add(node.value)
            elif node.kind in ("group", "prefix") or get_function_name(node) == "c":
                pending.extend(node.args)

    def _record_summary(self, node: Node) -> None:
        """Record what a training set needs to compute `node` again."""
        if node in self._evaluator.input_nodes:
            self.inputs[node] = self._evaluator.values[node]
            return
        for argument in self._evaluator.arguments[node]:
            if self._is_row_dependent(argument):
                self._record_summary(argument.node)
            else:
                self._record_constant(node, argument)

    def _has_value_per_row(self, argument: Argument) -> bool:
        if not argument.is_data or len(argument.value) != self._row_count:
            return False
        # With one row, the length does not tell a column from a scalar.
        is_column = self._row_count > 1 or self._is_row_dependent(argument)
        return is_column and not _is_summary(argument.node)

    def _is_row_dependent(self, argument: Argument) -> bool:
        node = argument.node
        if node not in self._evaluator.input_nodes:
            return any(map(self._is_row_dependent, self._evaluator.arguments.get(node, ())))
        is_scalar = node.text in self._evaluator.resolver.scalar_names
        return argument.is_data and len(argument.value) == self._row_count and not is_scalar


def _needs_codes(parent: Node, factor: Factor) -> bool:
    """Return whether `parent` may depend on the order of the levels, and not only on labels."""
    is_converted = get_function_name(parent) in NUMERIC_CONVERSIONS
    return factor.kind == "ordered" or (factor.kind == "factor" and is_converted)


def _is_summary(node: Node) -> bool:
    return get_function_name(node) in SUMMARIES


def _get_type(value: TypedValue) -> TypedValue:
    """Return a value of the same type with no rows and no levels."""
    if isinstance(value, np.ndarray):
        return _NO_NUMBERS
    if isinstance(value, Matrix):
        return Matrix(np.empty((0, len(value.names))), value.names)
    if isinstance(value, Times):
        return replace(value, days=_NO_NUMBERS)
    return Factor(_NO_CODES, (), value.kind)
