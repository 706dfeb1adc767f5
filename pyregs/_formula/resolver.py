"""Resolution of a formula's names: first in the data, then in the caller's scope."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import FormulaError
from pyregs._formula.arguments import explain_errors
from pyregs._formula.functions import FUNCTIONS
from pyregs._formula.nodes import Node
from pyregs._formula.terms import Transient
from pyregs._frames.scope import Scope
from pyregs._frames.table import RowLabels, Table, is_table
from pyregs._frames.values import TypedValue, take_snapshot, to_typed_value
from pyregs._validation import format_items, format_suggestion

_FIT_METHODS = frozendict(resid="resid", residuals="resid", fitted="fitted", predict="predict")
_FIT_FIELDS = ("residuals", "fitted_values")  # R's $ accepts a prefix, as in fit$res.
# What pandas and read_csv call a column whose header cell is empty, or is a measurement.
_GENERATED_NAME = re.compile(r"Unnamed: \d+|\d+(\.\d+)?|X\.\d+|X\d+\.\d+")
_CONSTANTS = frozendict(T=True, F=False, pi=math.pi)


class UnknownVariableError(FormulaError):
    """A name is neither a column of the data nor a variable of the caller."""


def is_reference(node: Node) -> bool:
    """Return whether `node` is read and not computed: a name, d$x, or resid(fit) and its like."""
    if node.kind == "call":
        return node.value in _FIT_METHODS and _parse_method_options(node) is not None
    return node.kind == "name" or node.is_member


def _parse_method_options(call: Node) -> dict[str, str] | None:
    """Return the options of resid(fit) or resid(fit, type = "..."); None for other arguments."""
    match [argument.kind for argument in call.args]:
        case ["name"]:
            return {}
        case ["name", "string"] if _FIT_METHODS[call.value] == "resid":
            return {"type": call.args[1].value}
        case ["name", "keyword"] if call.value != "fitted":
            keyword = call.args[1]
            if keyword.value == "type" and keyword.args[0].kind == "string":
                return {"type": keyword.args[0].value}
    return None


class Resolver:
    """Reads variables and functions. Without a scope, as for new data, only `table` is searched.

    Attributes
    ----------
    captured
        The caller's variables and functions that were read or given, by `Formula.captured`'s keys.
    scalar_names, constant_names
        The names that were scalars outside the data, and those that were R's T, F or pi.
    """

    def __init__(
        self,
        table: Table | None,
        scope: Scope | None = None,
        captured: Mapping[str, Any] | None = None,
    ) -> None:
        self.table = table
        self.scope = scope
        self.captured = dict(captured or {})
        self.scalar_names: set[str] = set()
        self.constant_names: set[str] = set()
        self._indexed_inputs: list[tuple[Any, str]] = []

    def has_column(self, name: str) -> bool:
        return self.table is not None and name in self.table

    def read_reference(self, node: Node) -> TypedValue:
        if node.kind == "name":
            data = self._read_name(node.value)
        elif node.kind == "call":
            method = self._read_fit_field(node, node.args[0].value, _FIT_METHODS[node.value])
            with explain_errors(node.text):
                data = method(**_parse_method_options(node) or {})
        else:
            data = self._read_member(node)
        if not isinstance(data, np.ndarray) and _is_fit(data):
            raise FormulaError(
                f"{node.text} is a fit. A formula takes resid(), fitted() and predict() of one, "
                "with no other argument than type. Compute anything else in Python first."
            )
        return self.convert_input(data, node.text)

    def convert_input(self, data: Any, name: str) -> TypedValue:
        """Convert `data`, and register any pandas index for `resolve_index`."""
        if isinstance(data, pd.Series | pd.DataFrame):
            self._indexed_inputs.append((data, name))
        return to_typed_value(data, name)

    def resolve_index(self, row_count: int) -> pd.Index | None:
        """Return the index of the inputs with `row_count` rows, and raise if they disagree."""
        index = self.table.index if self.table else None
        labels = RowLabels(index if index is not None and len(index) == row_count else None)
        for data, name in self._indexed_inputs:
            if len(data) == row_count:
                labels.check_index(data, name)
        return labels.index

    def find_table(self, name: str) -> Table | None:
        """Return the variable `name` as a table, if it is a frame or a 2-D array."""
        if self.scope is None and not self.has_column(name):
            return self.table  # New data stands in for the frame that the fit used.
        data = self._read_name(name)
        is_matrix = isinstance(data, np.ndarray) and data.ndim == 2
        return self._open_table(data, name) if is_matrix or is_table(data) else None

    def find_function(self, name: str) -> Callable[..., Any] | None:
        key = name + "()"
        for candidate in self._iter_candidates(key, name):
            if callable(candidate):
                self.captured[key] = candidate
                return candidate
        ufunc = getattr(np, name.removeprefix("np."), None) if name.startswith("np.") else None
        return ufunc if isinstance(ufunc, np.ufunc) else None

    def read_function(self, name: str) -> Callable[..., Any]:
        if (function := self.find_function(name)) is None:
            raise FormulaError(
                f"The formula calls {name}(), which is neither one of R's functions that pyregs "
                f"knows nor a function of yours.{format_suggestion(name, FUNCTIONS)}"
            )
        return function

    def build_unknown_error(self, name: str) -> UnknownVariableError:
        return _build_unknown_error(name, self.table, "the data" if self.scope else "the new data")

    def _open_table(self, data: Any, name: str) -> Table:
        if isinstance(data, pd.DataFrame):
            self._indexed_inputs.append((data, name))
        return Table(data)

    def _iter_candidates(self, key: str, name: str) -> Iterator[Any]:
        if key in self.captured:
            value = self.captured[key]
            yield value.value if isinstance(value, Transient) else value
        if self.scope:
            yield from self.scope.find_values(name)

    def _read_name(self, name: str) -> Any:
        if self.table is not None and name in self.table:
            return self.table[name]
        return self._read_variable(name)

    def _read_variable(self, name: str) -> Any:
        for candidate in self._iter_candidates(name, name):
            if not (callable(candidate) or isinstance(candidate, ModuleType | None)):
                self.captured[name] = take_snapshot(candidate)
                if np.isscalar(candidate):
                    self.scalar_names.add(name)
                return candidate
        if self.scope is None or name not in _CONSTANTS:
            raise self.build_unknown_error(name)
        self.scalar_names.add(name)
        self.constant_names.add(name)
        return _CONSTANTS[name]

    def _read_fit_field(self, node: Node, owner: str, field: str) -> Any:
        if self.scope is None:
            raise FormulaError(f"{node.text} has no value on new rows. Make it a column instead.")
        fit = None if self.has_column(owner) else self._read_variable(owner)
        if field.startswith("_") or not (_is_fit(fit) and hasattr(fit, field)):
            raise FormulaError(f"{owner} is not a frame or a fit that has {field!r}: {node.text}.")
        return getattr(fit, field)

    def _read_member(self, node: Node) -> Any:
        if len(node.args) > 2 or any(arg.kind not in ("name", "string") for arg in node.args):
            raise FormulaError(f"{node.text} must have the form frame$column.")
        owner, column = (arg.value for arg in node.args)
        data = self.table[owner] if self.table is not None and owner in self.table else None
        if not is_table(data) and self.scope is None:
            table = self.table  # New data stands in for the frame that the fit used.
        elif is_table(data) or is_table(data := self._read_variable(owner)):
            table = self._open_table(data, node.text)
        else:
            field = column.replace(".", "_")
            full_name = next((name for name in _FIT_FIELDS if name.startswith(field)), field)
            return self._read_fit_field(node, owner, full_name)
        if table is None or column not in table:
            raise _build_unknown_error(column, table, owner if self.scope else "the new data")
        return table[column]


def _is_fit(value: Any) -> bool:
    return hasattr(type(value), "nobs")


def _build_unknown_error(name: str, table: Table | None, source: str) -> UnknownVariableError:
    if table is None:
        return UnknownVariableError(
            f"There is no variable named {name!r}. Define it, or pass data=."
        )
    names = table.names
    if not table.has_names:
        hint = " An array has no column names, so pass a DataFrame or a dict."
    elif len(names) == 1 and any(separator in names[0] for separator in ";,\t|"):
        hint = " The file seems to have been read with the wrong sep=."
    elif sum(bool(_GENERATED_NAME.fullmatch(column)) for column in names) > 1:
        hint = " The file may have been read with the wrong header=, skip= or skiprows=."
    else:
        hint = format_suggestion(name, names)
    return UnknownVariableError(
        f"{name!r} is not a column of {source}.{hint} "
        f"The columns are {format_items(names, 25) or 'none'}."
    )
