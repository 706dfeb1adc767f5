"""R's `[`. A formula is R's text, so positions count from 1 and negative ones exclude."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyregs._formula import nodes
from pyregs._formula.arguments import to_vector
from pyregs._formula.calls import get_function_name
from pyregs._formula.nodes import Node
from pyregs._frames.values import (
    Factor,
    TypedValue,
    find_missing_rows,
    is_text,
    list_labels,
    to_numeric,
)
from pyregs._validation import format_items, format_suggestion

# The results of these are positions from 1 by construction.
_POSITION_FUNCTIONS = ("length", "which")


def get_subscripts(index: Node) -> list[Node]:
    """Return the subscripts of an index node. `drop =` changes no column, so it is omitted."""
    subscripts = [arg for arg in index.args[1:] if (arg.kind, arg.value) != ("keyword", "drop")]
    if len(subscripts) not in (1, 2) or any(arg.kind == "keyword" for arg in subscripts):
        raise ValueError("[ takes one index, or a row index and a column index")
    return subscripts


def make_column_selection(target: Node, columns: Node) -> Node:
    """Make the node of `target[, columns]`."""
    return nodes.make_branch("index", "[", (target, nodes.EMPTY, columns))


def resolve_subscript(
    subscript: Node, value: TypedValue, count: int, names: Sequence[str] | None = None
) -> np.ndarray:
    """Convert a mask, positions or names to indices from 0. NA in a mask gives -1."""
    if is_text(value):
        return _match_names(list_labels(value), names)
    if isinstance(value, Factor):
        if len(value) not in (1, count):
            raise ValueError(f"the mask has length {len(value)}, but needs {count}")
        codes = np.broadcast_to(value.codes, count)
        return np.where(codes < 0, -1, np.arange(count))[codes != 0]
    if variable := _find_variable(subscript):
        raise ValueError(
            f"{variable} holds positions, which could count from 0 as in Python or from 1 as in R. "
            "Write the numbers in the formula, use a mask or names, or index in Python first"
        )
    positions = np.trunc(to_vector(value, "an index"))
    is_invalid = find_missing_rows(positions) | (positions == 0) | (positions > count)
    if is_invalid.any():
        raise ValueError(
            f"positions in a formula count from 1 to {count}, but one is "
            f"{positions[is_invalid][0]:g}"
        )
    if (positions > 0).all():
        return positions.astype(np.intp) - 1
    if (positions > 0).any():
        raise ValueError("positive and negative positions cannot be mixed")
    return np.flatnonzero(~np.isin(np.arange(1, count + 1), -positions))


def _find_variable(node: Node) -> str | None:
    if node.kind == "name":
        return node.text
    if get_function_name(node) in _POSITION_FUNCTIONS:
        return None
    return next(filter(None, map(_find_variable, node.args)), None)


def _match_names(labels: list[str], names: Sequence[str] | None) -> np.ndarray:
    if names is None:
        raise ValueError("only named columns can be selected by text; for rows, use subset=")
    for label in labels:
        if label not in names:
            hint = format_suggestion(label, names) or f" The columns are {format_items(names)}"
            raise ValueError(f"there is no column {label!r}.{hint}")
    return np.array([names.index(label) for label in labels], dtype=np.intp)


def select_rows(value: TypedValue, rows: np.ndarray) -> TypedValue:
    """Select `rows` of `value`. The index -1 gives a missing value."""
    selected = value[rows]
    is_missing = rows < 0
    if not is_missing.any():
        return selected
    if isinstance(selected, np.ndarray):
        return np.where(is_missing, np.nan, selected)
    if isinstance(selected, Factor):
        return replace(selected, codes=np.where(is_missing, -1, selected.codes))
    to_numeric(selected, "x")[is_missing] = np.nan  # `selected` is a copy.
    return selected
