"""The syntax tree of an R expression. Each node carries its text, spelled as R prints it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pyregs._numbers import format_number

NAME_PATTERN = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
LITERALS = frozenset({"TRUE", "FALSE", "NULL", "NA", "NaN", "Inf"})
RESERVED = LITERALS | {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
_UNSPACED_OPERATORS = frozenset({"/", "^", ":", "%%", "%/%", "$"})
_NAME = re.compile(NAME_PATTERN)


@dataclass(frozen=True, slots=True)
class Node:
    """One expression. Nodes with equal text are equal.

    kind      value                args
    name      the name
    dot
    empty                          (an omitted index, as in X[, 1])
    number    a float; an int if written with over 15 digits
    string    the text
    literal   one of LITERALS
    group                          the expression in parentheses
    prefix    the operator         its operand
    chain     the operators        operands of one precedence, applied from the left
    call      the function's name  its arguments
    index     "[" or "[["          the indexed expression, then its indices
    keyword   the argument's name  its value
    """

    text: str
    kind: str = field(compare=False)
    value: Any = field(default=None, compare=False)
    args: tuple[Node, ...] = field(default=(), compare=False)

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def is_member(self) -> bool:
        """Whether this is `owner$name`."""
        return self.kind == "chain" and self.value[0] == "$"


DOT = Node(".", "dot")
EMPTY = Node("", "empty")


def _quote_text(text: str, quote: str) -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def make_name(name: str) -> Node:
    is_syntactic = _NAME.fullmatch(name) and name not in RESERVED and name != "."
    return Node(name if is_syntactic else _quote_text(name, "`"), "name", name)


def make_number(number: float) -> Node:
    text = str(number) if isinstance(number, int) else format_number(number, 15)
    return Node(text, "number", number)


def make_string(text: str) -> Node:
    return Node(_quote_text(text, '"'), "string", text)


def make_branch(kind: str, value: Any, args: tuple[Node, ...]) -> Node:
    parts = [arg.text for arg in args]
    if kind == "chain":
        separators = [
            symbol if symbol in _UNSPACED_OPERATORS else f" {symbol} " for symbol in value
        ]
        text = parts[0] + "".join(
            separator + part for separator, part in zip(separators, parts[1:])
        )
    elif kind == "prefix":
        text = value + parts[0]
    elif kind == "keyword":
        text = f"{make_name(value).text} = {parts[0]}"
    elif kind == "index":
        text = parts[0] + value + ", ".join(parts[1:]) + "]" * len(value)
    else:
        text = f"{value or ''}({', '.join(parts)})"
    return Node(text, kind, value, args)


def iter_nodes(node: Node) -> Iterator[Node]:
    """Yield `node` and every expression inside it."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(current.args)


def collect_names(node: Node) -> set[str]:
    """Collect the keys that `Formula.captured` may have for `node`, and "." for a dot."""
    if node.kind in ("name", "dot"):
        return {"." if node.kind == "dot" else node.value}
    names = set().union(*map(collect_names, node.args[:1] if node.is_member else node.args))
    return names | {node.value + "()"} if node.kind == "call" else names


def replace_dot(node: Node, replacement: Node) -> Node:
    if node.kind == "dot":
        return replacement
    if not node.args:
        return node
    args = tuple(replace_dot(arg, replacement) for arg in node.args)
    return make_branch(node.kind, node.value, args)
