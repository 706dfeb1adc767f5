"""R's term algebra: the products of variables that a formula stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from pyregs._exceptions import FormulaError, emit_warning
from pyregs._formula import nodes
from pyregs._formula.limits import MAX_CROSSINGS, MAX_TERMS, check_limit
from pyregs._formula.nodes import Node
from pyregs._formula.parser import parse_formula

type Term = tuple[int, ...]
"""The indices of a term's variables, ascending."""

type _TermSet = dict[Term, None]
"""Terms in order of first mention, without duplicates."""

_TERM_OPERATORS = frozenset({"+", "-", "*", "/", ":", "%in%", "^"})
# A product of terms with this many variables counts once more toward MAX_CROSSINGS.
_VARIABLES_PER_CROSSING = 8


@dataclass(frozen=True, eq=False)
class Transient:
    """A captured variable that a pickle omits, because it may hold data that no fit used."""

    value: Any


class Formula(str):
    """A formula's text, with the caller's variables that it used when it was fitted.

    The keys of `captured` are variable names, and function names followed by "()".
    """

    captured: dict[str, Any]

    def __new__(cls, text: str, captured: dict[str, Any] | None = None) -> Formula:
        formula = super().__new__(cls, text)
        formula.captured = captured or {}
        return formula

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        persistent = {
            key: value for key, value in self.captured.items() if not isinstance(value, Transient)
        }
        return Formula, (str(self), persistent)


@dataclass(frozen=True, eq=False)
class Terms:
    response: Node | None
    variables: tuple[Node, ...]
    """Every variable of the right side, in order, including offsets and removed variables."""
    terms: tuple[Term, ...]
    intercept: bool
    written: str = ""
    """The formula as it was given, with any dot expanded."""
    implicit_variables: frozenset[Node] = frozenset()
    """The variables that only a dot stands for."""
    repeats_response: bool = False
    """Whether the response was also a term, which was dropped."""

    @cached_property
    def offsets(self) -> list[int]:
        return [index for index, variable in enumerate(self.variables) if _is_offset(variable)]

    @cached_property
    def term_variables(self) -> list[int]:
        """The indices of the variables that occur in a term."""
        return list(_merge_terms(self.terms))

    @cached_property
    def required_variables(self) -> list[int]:
        """The indices of the variables that prediction needs: those of terms and offsets."""
        return sorted({*self.offsets, *self.term_variables})

    @cached_property
    def labels(self) -> list[str]:
        return [self.format_term(term) for term in self.terms]

    def format_term(self, term: Term) -> str:
        return ":".join(self.variables[index].text for index in term)

    def format_formula(self, terms: Iterable[Term] | None = None) -> str:
        """Write the formula term by term, with `terms` in place of its own if they are given."""
        operands = [_format_operand(variable) for variable in self.variables]
        offsets = [(index,) for index in self.offsets]
        parts = [
            ":".join(operands[index] for index in term)
            for term in (*(self.terms if terms is None else terms), *offsets)
        ]
        right = " + ".join(parts) or "1"
        return _format_left_side(self.response) + right + ("" if self.intercept else " - 1")


def _is_offset(node: Node) -> bool:
    return node.kind == "call" and node.value == "offset"


def _format_operand(variable: Node) -> str:
    """Parenthesize a variable such as x > 0, whose operator binds less tightly than +."""
    has_operator = variable.kind in ("chain", "prefix") and not variable.is_member
    return f"({variable.text})" if has_operator else variable.text


def _format_left_side(response: Node | None) -> str:
    return f"{response.text} ~ " if response else "~"


def _has_dot(node: Node) -> bool:
    return nodes.DOT in nodes.iter_nodes(node)


def _merge_terms(terms: Iterable[Term]) -> Term:
    return tuple(sorted(set().union(*terms)))


class _TermExpander:
    """Expands the right side of one formula, and numbers its variables."""

    def __init__(self, dot_variables: Sequence[Node]) -> None:
        self.dot_variables = dot_variables
        self.variables: dict[Node, int] = {}
        self.explicit_variables: set[Node] = set()
        self.intercept = True
        self.crossing_count = 0

    def expand_node(self, node: Node, is_added: bool = True) -> _TermSet:
        if node.kind == "dot":
            check_limit("terms", len(self.dot_variables), MAX_TERMS)
            self._count_crossings(len(self.dot_variables))
            return dict.fromkeys(map(self._register_variable, self.dot_variables))
        if node.kind == "number" and node.value in (0, 1):
            self.intercept = is_added == bool(node.value)
            return {}
        if node.kind == "group" or (node.kind == "prefix" and node.value == "+"):
            return self.expand_node(node.args[0], is_added)
        if node.kind == "prefix" and node.value == "-":
            self.expand_node(node.args[0], not is_added)
            return {}
        if node.kind == "chain" and _TERM_OPERATORS.issuperset(node.value):
            terms = self.expand_node(node.args[0], is_added)
            for operator, operand in zip(node.value, node.args[1:]):
                terms = self._apply_operator(operator, terms, operand, is_added)
                check_limit("terms", len(terms), MAX_TERMS)
            return terms
        _check_variable(node)
        self.explicit_variables.add(node)
        return {self._register_variable(node): None}

    def _register_variable(self, node: Node) -> Term:
        return (self.variables.setdefault(node, len(self.variables)),)

    def _apply_operator(
        self, operator: str, left: _TermSet, operand: Node, is_added: bool
    ) -> _TermSet:
        if operator == "^":
            return self._expand_power(left, operand)
        right = self.expand_node(operand, not is_added if operator == "-" else is_added)
        match operator:
            case "+":
                left.update(right)
                return left
            case "-":
                for term in right:
                    left.pop(term, None)
                return left
            case ":":
                return self._cross_terms(left, right)
            case "*":
                return left | right | self._cross_terms(left, right)
            case "/":
                return left | self._cross_terms([_merge_terms(left)], right)
        return self._cross_terms(left, [_merge_terms(right)])

    def _expand_power(self, base: _TermSet, exponent: Node) -> _TermSet:
        if exponent.kind != "number" or exponent.value < 1 or exponent.value % 1:
            raise FormulaError(
                f"The order of interactions after ^ must be a whole number, not {exponent.text}. "
                "For a power, write I(x^2)."
            )
        terms = base
        for _ in range(min(int(exponent.value), len(base)) - 1):
            terms = self._cross_terms(base, terms)
            check_limit("terms", len(terms), MAX_TERMS)
        return terms

    def _cross_terms(self, left: Iterable[Term], right: Iterable[Term]) -> _TermSet:
        left = list(left)
        right = list(right)
        max_size = max(map(len, left + right), default=0)
        self._count_crossings(len(left) * len(right) * (1 + max_size // _VARIABLES_PER_CROSSING))
        return {tuple(sorted({*first, *second})): None for first in left for second in right}

    def _count_crossings(self, count: int) -> None:
        self.crossing_count += count
        check_limit("products of terms", self.crossing_count, MAX_CROSSINGS)


def _check_variable(node: Node) -> None:
    if node.kind == "string":
        raise FormulaError(
            f"{node.text} is text, not a term. Put a name in backticks: `{node.value}`."
        )
    if node.kind in ("number", "literal"):
        raise FormulaError(f"{node.text} is not a term. Put arithmetic inside I(), as in I(x/2).")
    if node.kind == "chain" and "|" in node.value:
        raise FormulaError(
            f"{node.text} is not a term: random effects are not supported. "
            f"For a logical or, write I({node.text})."
        )


def _expand_dot(right: Node, dot_variables: Sequence[Node]) -> Node:
    """Replace the dot by a sum, in parentheses unless it is only added."""
    total = Node(" + ".join(variable.text for variable in dot_variables) or "1", "name")
    is_sum = right.kind == "chain" and set(right.value) == {"+"}
    operands = right.args if is_sum else (right,)
    if any(operand != nodes.DOT and _has_dot(operand) for operand in operands):
        total = nodes.make_branch("group", None, (total,))
    return nodes.replace_dot(right, total)


def expand_formula(left: Node | None, right: Node, columns: Sequence[str] = ()) -> Terms:
    """Expand `left ~ right`. A dot stands for each of `columns` that `left` does not mention."""
    left_names = {node.value for node in nodes.iter_nodes(left or nodes.DOT) if node.kind == "name"}
    dot_variables = [nodes.make_name(column) for column in columns if column not in left_names]
    expander = _TermExpander(dot_variables)
    terms = expander.expand_node(right)
    variables = tuple(expander.variables)
    response_term = (expander.variables.get(left, -1) if left else -1,)
    offsets = {index for index, variable in enumerate(variables) if _is_offset(variable)}
    model_terms = [term for term in terms if term != response_term and offsets.isdisjoint(term)]
    return Terms(
        response=left,
        variables=variables,
        terms=tuple(sorted(model_terms, key=len)),
        intercept=expander.intercept,
        written=_format_left_side(left) + _expand_dot(right, dot_variables).text,
        implicit_variables=frozenset(variables) - expander.explicit_variables,
        repeats_response=response_term in terms,
    )


def read_terms(formula: str, columns: tuple[str, ...] | None) -> Terms:
    """Parse and expand `formula`. `columns` is None if there is no data."""
    return _warn_if_response_repeats(_read_cached_terms(formula, columns))


@lru_cache(maxsize=128)
def _read_cached_terms(formula: str, columns: tuple[str, ...] | None) -> Terms:
    left, right = parse_formula(formula)
    if columns is None and _has_dot(right):
        raise FormulaError("A dot stands for the other columns of the data, so pass data=.")
    return expand_formula(left, right, columns or ())


def _warn_if_response_repeats(terms: Terms) -> Terms:
    if terms.repeats_response and terms.response:
        emit_warning(
            f"The response {terms.response.text} is on the right side too, and is dropped there."
        )
    return terms


def update_terms(old: Terms, change: str) -> Terms:
    """Apply R's ``update.formula``: a dot in `change` stands for that side of `old`."""
    left, right = parse_formula(change)
    if left and old.response:
        left = nodes.replace_dot(left, old.response)
    old_right = nodes.make_branch("group", None, (parse_formula(old.format_formula())[1],))
    terms = expand_formula(left or old.response, nodes.replace_dot(right, old_right))
    return _warn_if_response_repeats(terms)
