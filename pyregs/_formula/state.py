"""What a fit learned from its rows, which prediction and resampling reuse."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from pyregs._formula.arguments import State
from pyregs._formula.calls import get_function_name
from pyregs._formula.functions import BASES
from pyregs._formula.indexing import make_column_selection
from pyregs._formula.nodes import Node, iter_nodes
from pyregs._frames.values import Factor, TypedValue

type Edge = tuple[Node, Node, bool]
"""An expression, one of its arguments, and whether that is data: ns(x, knots = x) has both."""


def collect_nodes(variables: Iterable[Node]) -> set[Node]:
    """Collect every expression that the evaluation of `variables` may visit."""
    nodes = {node for variable in variables for node in iter_nodes(variable)}
    return nodes | {
        make_column_selection(node.args[0], node.args[2])
        for node in nodes
        if node.kind == "index" and len(node.args) > 2
    }


@dataclass(eq=False)
class TransformState:
    """Knots, levels, constants and types, by expression. It holds no value for each row."""

    constants: dict[Edge, TypedValue] = field(default_factory=dict)
    """The arguments that do not have a value for each row."""
    learned_edges: set[Edge] = field(default_factory=set)
    """The constants that were computed from the rows, such as mean(x)."""
    call_states: dict[Node, State] = field(default_factory=dict)
    factors: dict[Node, Factor] = field(default_factory=dict)
    """The levels and kind of each factor whose codes an expression uses."""
    input_types: dict[Node, TypedValue] = field(default_factory=dict)
    """For each input that new data must supply, a value of its type with no rows."""
    positional_nodes: set[Node] = field(default_factory=set)
    """Expressions such as x[-1] and 1:32, whose values depend on the positions of the rows."""
    functions: dict[Node, Callable[..., Any]] = field(default_factory=dict)

    def select_nodes(self, nodes: set[Node]) -> TransformState:
        """Return a copy with only the entries for `nodes`."""

        def select[T](entries: dict[Node, T]) -> dict[Node, T]:
            return {node: entry for node, entry in entries.items() if node in nodes}

        return TransformState(
            {edge: value for edge, value in self.constants.items() if edge[0] in nodes},
            {edge for edge in self.learned_edges if edge[0] in nodes},
            select(self.call_states),
            select(self.factors),
            select(self.input_types),
            self.positional_nodes & nodes,
            select(self.functions),
        )

    def merge_state(self, other: TransformState) -> TransformState:
        """Return the entries of both. Those of `self` take precedence."""
        return TransformState(
            **{name: getattr(other, name) | entries for name, entries in vars(self).items()}
        )

    def find_learning_nodes(self, variable: Node) -> set[Node]:
        """Find the expressions in `variable` that other training rows would change."""
        parents = {edge[0] for edge in self.learned_edges}
        return {
            node
            for node in iter_nodes(variable)
            if node in parents or get_function_name(node) in BASES
        }

    def reset_variables(self, variables: Iterable[Node]) -> TransformState:
        """Return a copy in which `variables` learn their bases and summaries again."""
        state = self.merge_state(TransformState())
        nodes = collect_nodes(variables)
        for node in nodes:
            if get_function_name(node) in BASES:
                state.call_states.pop(node, None)
        for edge in self.learned_edges:
            if edge[0] in nodes:
                state.constants.pop(edge, None)
        return state
