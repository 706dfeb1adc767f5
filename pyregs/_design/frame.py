"""The `ModelFrame`: a formula's variables on the fitted rows, and how to compute them again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design.rows import Rows, take_optional
from pyregs._exceptions import DataError, emit_warning
from pyregs._formula.contrasts import ContrastRequest
from pyregs._formula.nodes import Node, iter_nodes
from pyregs._formula.state import TransformState, collect_nodes
from pyregs._formula.terms import Formula, Terms
from pyregs._formula.user_functions import UserCall
from pyregs._frames.values import Factor, Matrix, TypedValue, Value, copy_value
from pyregs._validation import format_suggestion


@dataclass(frozen=True, eq=False)
class StoredData:
    """The inputs of a fit on its fitted rows. A fitting function accepts it as `data`."""

    inputs: dict[Node, TypedValue]
    user_calls: dict[Node, UserCall]
    state: TransformState
    index: pd.Index
    column_names: tuple[str, ...]
    has_column_names: bool

    def __len__(self) -> int:
        return len(self.index)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that are stored whole, which a dot stands for."""
        stored = {node.value for node in self.inputs if node.kind == "name"}
        return tuple(name for name in self.column_names if name in stored)


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """R's model frame: the variables of a formula on the fitted rows.

    Attributes
    ----------
    values
        The value of each of `terms.variables`.
    offset
        The argument alone, without the formula's offset terms.
    offset_node
        That argument's expression, if it was text.
    inputs, user_calls, state
        What is needed to evaluate the variables on other rows: see `Recorder`.
    column_names, has_column_names
        The columns of the user's data, and whether it was not an array.
    shares_memory
        Whether `values` and `response` may be views of the user's data. A design's frame never is.
    unused_contrasts
        The entries of `contrasts=` for variables that `step` and `add1` may add.
    """

    terms: Terms
    formula: Formula
    values: list[Value]
    response: Value | None
    weights: np.ndarray | None
    offset: np.ndarray | None
    rows: Rows
    inputs: dict[Node, TypedValue]
    user_calls: dict[Node, UserCall]
    state: TransformState
    column_names: tuple[str, ...]
    has_column_names: bool
    shares_memory: bool
    offset_node: Node | None = None
    unused_contrasts: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        rows = self.rows.index if self.rows.used is None else self.rows.used
        return 0 if rows is None else len(rows)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.drop_unused_data())

    @property
    def required_nodes(self) -> list[Node]:
        """The variables that prediction needs."""
        return [self.terms.variables[index] for index in self.terms.required_variables]

    def get_variables(self) -> dict[Node, Value]:
        """Return the response and each variable whose values the frame holds."""
        pairs = [(self.terms.response, self.response), *zip(self.terms.variables, self.values)]
        return {
            node: value
            for node, value in pairs
            if node is not None and value is not None and not _is_placeholder(value)
        }

    def get_inputs(self) -> dict[Node, TypedValue]:
        """Return every value by row from which the variables are computed."""
        variables = {
            node: replace(value, contrasts=None) if isinstance(value, Factor) else value
            for node, value in self.get_variables().items()
            if node in self.state.input_types or node in self.state.positional_nodes
        }
        return variables | self.inputs

    def make_placeholder(self) -> Matrix:
        """Make the value of a variable whose data is not kept."""
        return Matrix(np.empty((len(self), 0)), ())

    def select_rows(self, rows: np.ndarray) -> ModelFrame:
        return replace(
            self,
            values=[value[rows] for value in self.values],
            response=take_optional(self.response, rows),
            weights=take_optional(self.weights, rows),
            offset=take_optional(self.offset, rows),
            rows=self.rows.select_rows(rows),
            inputs={node: value[rows] for node, value in self.inputs.items()},
            user_calls={node: call[rows] for node, call in self.user_calls.items()},
            shares_memory=False,
        )

    def copy_values(self, copies: Mapping[int, np.ndarray]) -> ModelFrame:
        """Detach from the user's data. `copies` has the variables that are already copied."""
        values = [
            copies[index] if index in copies else copy_value(value)
            for index, value in enumerate(self.values)
        ]
        return replace(self, values=values, response=copy_value(self.response), shares_memory=False)

    def drop_unused_data(self) -> ModelFrame:
        """Drop what only removed variables, arguments and dropped rows needed."""
        variables = [*filter(None, [self.terms.response, self.offset_node]), *self.required_nodes]
        nodes = collect_nodes(variables)
        used_names = {node.value for node in nodes if node.kind == "name"}
        required = set(self.terms.required_variables)
        placeholder = self.make_placeholder()
        return replace(
            self,
            values=[
                value if index in required else placeholder
                for index, value in enumerate(self.values)
            ],
            inputs={
                node: value if node in self.state.factors else _drop_unused_levels(value)
                for node, value in self.inputs.items()
                if node in nodes
            },
            user_calls={
                node: replace(call, result=_drop_unused_levels(call.result))
                for node, call in self.user_calls.items()
                if node in nodes
            },
            state=self.state.select_nodes(nodes),
            column_names=tuple(name if name in used_names else "" for name in self.column_names),
            unused_contrasts={},
        )

    def to_stored_data(self) -> StoredData:
        frame = self.drop_unused_data()
        return StoredData(
            frame.get_inputs(),
            frame.user_calls,
            frame.state,
            self.rows.labels,
            frame.column_names,
            frame.has_column_names,
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert to pandas, with the column names of R's ``model.frame``."""
        columns: dict[str, Any] = {}
        for node, value in self.get_variables().items():
            name = get_variable_name(node)
            if isinstance(value, Matrix):
                for number, (suffix, column) in enumerate(zip(value.names, value.values.T), 1):
                    columns[f"{name}{suffix or number}"] = column
            elif isinstance(value, Factor):
                columns[name] = replace(value, originals=()).to_categorical()
            else:
                columns[name] = value
        for name, vector in (("(weights)", self.weights), ("(offset)", self.offset)):
            if vector is not None:
                columns[name] = vector
        return pd.DataFrame(columns, self.rows.labels)

    def apply_contrasts(self, contrasts: Any, is_checked: bool = True) -> ModelFrame:
        """Set contrasts from a mapping of variable names to names, functions or matrices.

        If `is_checked`, warn about a name that is not a variable.
        """
        if not isinstance(contrasts, Mapping):
            raise TypeError(
                'contrasts must be a dict by variable, such as {"g": "contr.sum"}, not '
                f"{contrasts!r:.60}."
            )
        indices = {
            "".join(name.split()): index
            for index, node in enumerate(self.terms.variables)
            for name in (node.text, get_variable_name(node))
        }
        values = list(self.values)
        unused = {}
        for name, source in contrasts.items():
            index = indices.get("".join(str(name).split()))
            if index is None or _is_placeholder(values[index]):
                if is_checked:
                    self._warn_if_misnamed(str(name))
                unused[name] = source
            elif isinstance(value := values[index], Factor):
                values[index] = resolve_contrasts(
                    replace(value, contrasts=ContrastRequest(source)), name
                )
            else:
                raise DataError(
                    f"contrasts= names {name!r}, which is not a factor. Write factor({name}) in "
                    "the formula and in contrasts=."
                )
        return replace(self, values=values, unused_contrasts=unused)

    def _warn_if_misnamed(self, name: str) -> None:
        """Accept a column that the formula does not mention: `update` may have dropped it."""
        mentions = [
            variable.text
            for variable in self.terms.variables
            if any(node.kind == "name" and node.value == name for node in iter_nodes(variable))
        ]
        if name in self.column_names and not mentions:
            return
        hint = format_suggestion(name, [variable.text for variable in self.terms.variables])
        if mentions:
            hint = f" Did you mean {mentions[0]!r}?"
        emit_warning(
            f"contrasts= names {name!r}, which is not a variable of the formula, so that entry "
            f"has no effect.{hint}"
        )


def get_variable_name(node: Node) -> str:
    """Return the text of a variable, without backticks around a plain name."""
    return node.value if node.kind == "name" else node.text


def resolve_contrasts(factor: Factor, name: str) -> Factor:
    """Replace any `ContrastRequest` by its matrix, once the levels are final."""
    if not isinstance(factor.contrasts, ContrastRequest):
        return factor
    return replace(factor, contrasts=factor.contrasts.build_contrasts(factor.levels, name))


def _is_placeholder(value: Value) -> bool:
    return isinstance(value, Matrix) and not value.names


def _drop_unused_levels(value: TypedValue) -> TypedValue:
    if isinstance(value, Factor) and value.kind != "ordered":
        return value.drop_unused_levels()
    return value
