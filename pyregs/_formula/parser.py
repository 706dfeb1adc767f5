"""R's grammar for formulaic's operator-precedence parser: text in, a tree of `Node`s out."""

import math
import re
from collections.abc import Generator, Iterable, Iterator, MutableMapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

from formulaic.parser.types import ASTNode, FormulaParser, Operator, OperatorResolver, Token

from pyregs._exceptions import FormulaError
from pyregs._formula import nodes
from pyregs._formula.limits import MAX_NESTING, check_limit
from pyregs._formula.nodes import Node

# From the lowest precedence to the highest. "(x" is the prefix operator x, "(()" is a pair of
# parentheses, "f()" is a call, and "[" and "[[" are indexing.
_PRECEDENCE_LEVELS = [
    *(",", "=", "~ (~", "| ||", "& &&", "(!", "== != < > <= >=", "+ -", "* /"),
    *("%in% %% %/%", ":", "(+ (-", "^", "$ [ [[", "f() (()"),
]
_PRECEDENCE = frozendict(
    (symbol, precedence)
    for precedence, symbols in enumerate(_PRECEDENCE_LEVELS)
    for symbol in symbols.split()
)
_INDEX_OPERATORS = ("[", "[[")
_OPERAND_ENDS = ("name", "number", "string", ")", "]")
_PYTHON_LITERALS = frozendict({"True": "TRUE", "False": "FALSE", "None": "NULL"})
_LEXEME = re.compile(
    rf"""(?P<space>\s+|\#.*)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>(?:\w+::)?(?:{nodes.NAME_PATTERN}|_[\w.]*)|`(?:[^`\\]|\\[\s\S])*`)
    |(?P<string>"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*')
    |(?P<symbol>\*\*|%in%|%/?%|[=!<>]=|&&|\|\||\[\[|[-+*/^:~,=!<>&|$()\[\]])""",
    re.VERBOSE,
)
_IDENTIFIER_NUMBER = re.compile(r"[0-9]{16,20}")
_HINTS = frozendict(
    {
        **dict.fromkeys(("and", "or", "in"), "R writes & for and, | for or, and %in% for in."),
        "%": "R's operators are %%, %/% and %in%.",
        **dict.fromkeys("`'\"", "The quote is never closed."),
    }
)
_BACKTICK_HINT = "A name with spaces or symbols goes in backticks, as in `Life Exp`."


def _raise_syntax_error(text: str, position: int, problem: str) -> NoReturn:
    start = max(0, position - 60)
    excerpt = re.sub(r"\s", " ", text[start : position + 30])
    pointer = " " * (position - start) + "^"
    raise FormulaError(
        f"Cannot read the formula at character {position + 1}: {problem}\n  {excerpt}\n  {pointer}"
    )


@dataclass(frozen=True)
class _OpenBracket:
    position: int
    operator: str


class _Tokenizer:
    """Checks that operands and operators alternate, so that each error has an exact position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.brackets: list[_OpenBracket] = []
        self.kinds = ["(", "("]  # The kind of each lexeme so far; a symbol is its own kind.

    @property
    def follows_operand(self) -> bool:
        return self.kinds[-1] in _OPERAND_ENDS

    @property
    def enclosing_operator(self) -> str:
        return self.brackets[-1].operator if self.brackets else "(()"

    def raise_error(self, problem: str) -> NoReturn:
        _raise_syntax_error(self.text, self.position, problem)

    def iter_tokens(self) -> Iterator[Token]:
        while self.position < len(self.text):
            match = _LEXEME.match(self.text, self.position)
            if not match:
                character = self.text[self.position]
                hint = _HINTS.get(character, _BACKTICK_HINT)
                self.raise_error(f"{character!r} is not expected. {hint}")
            lexeme = "^" if match[0] == "**" else match[0]
            if match.lastgroup == "symbol":
                yield from self._read_symbol(lexeme)
                self.kinds.append("(" if lexeme in _INDEX_OPERATORS else lexeme)
            elif match.lastgroup != "space":
                if self.follows_operand:
                    hint = _HINTS.get(lexeme, _BACKTICK_HINT)
                    self.raise_error(f"an operator is missing before {lexeme}. {hint}")
                yield Token(lexeme, kind="name" if match.lastgroup == "name" else "value")
                self.kinds.append(str(match.lastgroup))
            self.position += len(match[0])
        if self.brackets:
            self.position = self.brackets[-1].position
            self.raise_error("this bracket is never closed.")
        if not self.follows_operand:
            self.raise_error("a term is missing at the end.")

    def _read_symbol(self, symbol: str) -> Iterator[Token]:
        if symbol in ("(", *_INDEX_OPERATORS):
            yield Token(self._open_bracket(symbol), kind="operator")
            yield Token("(", kind="context")
            return
        if self._is_empty_argument(symbol):
            yield Token("", kind="value")
            self.kinds.append("name")
        if symbol in (")", "]"):
            self._close_bracket(symbol)
            yield Token(")", kind="context")
        else:
            yield Token(self._check_operator(symbol), kind="operator")

    def _is_empty_argument(self, symbol: str) -> bool:
        if self.enclosing_operator == "[":
            return symbol in (",", "]") and self.kinds[-1] in ("(", ",")
        return self.enclosing_operator == "f()" and symbol == ")" and self.kinds[-1] == "("

    def _open_bracket(self, symbol: str) -> str:
        if symbol != "(":
            if not self.follows_operand:
                self.raise_error("a variable is missing before [. R writes a vector as c(1, 2).")
            operator = symbol
        elif not self.follows_operand:
            operator = "(()"
        elif self.kinds[-1] == "name" and self.kinds[-2] != "$":
            operator = "f()"
        else:
            self.raise_error("an operator is missing before this bracket.")
        self.brackets.append(_OpenBracket(self.position, operator))
        return operator

    def _close_bracket(self, symbol: str) -> None:
        if not self.brackets or (symbol == "]") != (self.enclosing_operator in _INDEX_OPERATORS):
            self.raise_error("this bracket was never opened.")
        if not self.follows_operand:
            self.raise_error("a term is missing before this bracket.")
        if self.brackets.pop().operator == "[[":
            if not self.text.startswith("]]", self.position):
                self.raise_error("[[ must be closed by ]].")
            self.position += 1

    def _check_operator(self, symbol: str) -> str:
        takes_arguments = self.enclosing_operator in ("f()", "[")
        if symbol == "," and not takes_arguments:
            self.raise_error("a comma belongs inside a call. Join terms with +.")
        follows_name = self.kinds[-1] in ("name", "string") and self.kinds[-2] in ("(", ",")
        if symbol == "=" and not (takes_arguments and follows_name):
            self.raise_error("= only names an argument. Write ~ for a model, == to test.")
        operator = symbol if self.follows_operand else "(" + symbol
        if operator not in _PRECEDENCE:
            missing = "an operator" if self.follows_operand else "a term"
            hint = (
                " R writes X[, 1] for Python's X[:, 0]." if self.enclosing_operator == "[" else ""
            )
            self.raise_error(f"{missing} is missing before {symbol}.{hint}")
        if symbol == "~" and (self.brackets or "~" in self.kinds):
            self.raise_error("a formula has one ~, outside any brackets.")
        return operator


class _RParser(FormulaParser):
    def get_tokens_from_formula(
        self, formula: str, *, context: MutableMapping[str, Any]
    ) -> Iterator[Token]:
        return _Tokenizer(formula).iter_tokens()


def _check_stack_depth(stack: list[Token | Operator]) -> bool:
    check_limit("levels of nesting", len(stack) // 2, MAX_NESTING)
    return True


class _ROperators(OperatorResolver):
    @property
    def operators(self) -> list[Operator]:
        return [
            Operator(
                symbol,
                arity=2,
                precedence=precedence,
                associativity="right" if symbol == "^" else "left",
                accepts_context=_check_stack_depth,
            )
            for symbol, precedence in _PRECEDENCE.items()
            if not symbol.startswith("(")
        ]

    def resolve(self, token: Token) -> Generator[tuple[Token, Iterable[Operator]]]:
        if not token.token.startswith("("):
            yield from super().resolve(token)
            return
        # A prefix operator must not pop the operator before it (x^-1), so its precedence is
        # infinite until formulaic has pushed it, which happens before this generator resumes.
        prefix = Operator(
            token.token,
            arity=1,
            precedence=math.inf,
            fixity="prefix",
            accepts_context=_check_stack_depth,
        )
        yield token, [prefix]
        prefix.precedence = _PRECEDENCE[token.token]


def _unquote_text(text: str) -> str:
    return re.sub(r"\\([\s\S])", r"\1", text[1:-1])


def _convert_token(token: Token) -> Node:
    text = _PYTHON_LITERALS.get(token.token, token.token)
    if not text:
        return nodes.EMPTY
    if text[0] in "'\"":
        return nodes.make_string(_unquote_text(text))
    if token.kind is Token.Kind.VALUE:
        digits = text.removesuffix("L")
        return nodes.make_number((int if _IDENTIFIER_NUMBER.fullmatch(digits) else float)(digits))
    if text in nodes.LITERALS:
        return Node(text, "literal", text)
    if text == ".":
        return nodes.DOT
    return nodes.make_name(_unquote_text(text) if text[0] == "`" else text)


def _convert_tree(tree: Any, depth: int = 0) -> Node:
    if not isinstance(tree, ASTNode):
        return _convert_token(tree)
    check_limit("levels of nesting", depth, MAX_NESTING)

    def convert_all(subtrees: Iterable[Any]) -> tuple[Node, ...]:
        return tuple(_convert_tree(subtree, depth + 1) for subtree in subtrees)

    symbol = tree.operator.symbol
    first, *rest = tree.args
    if symbol == "(()":
        return nodes.make_branch("group", None, convert_all([first]))
    if symbol.startswith("("):
        return nodes.make_branch("prefix", symbol[1:], convert_all([first]))
    if symbol == "=":
        return nodes.make_branch("keyword", _convert_token(first).value, convert_all(rest))
    if symbol == "f()" or symbol in _INDEX_OPERATORS:
        arguments = convert_all(_flatten_chain(rest[0], _PRECEDENCE[","])[1])
        if symbol != "f()":
            return nodes.make_branch("index", symbol, convert_all([first]) + arguments)
        return nodes.make_branch("call", first.token, () if nodes.EMPTY in arguments else arguments)
    symbols, operands = _flatten_chain(tree, tree.operator.precedence)
    chain = nodes.make_branch("chain", tuple(symbols), convert_all(operands))
    if len(symbols) > 1 and tree.operator.precedence == _PRECEDENCE["<"]:
        raise FormulaError(f"{chain.text} chains comparisons. Write each one, as in a < x & x < b.")
    return chain


def _flatten_chain(tree: Any, precedence: float) -> tuple[list[str], list[Any]]:
    """Flatten a + b - c, so that a formula with thousands of terms needs no deep recursion."""
    symbols = []
    operands = []
    while (
        isinstance(tree, ASTNode)
        and tree.operator.arity == 2
        and tree.operator.precedence == precedence
        and tree.operator.symbol not in _INDEX_OPERATORS
    ):
        symbols.append(tree.operator.symbol)
        tree, right = tree.args
        operands.append(right)
    return symbols[::-1], [tree, *operands[::-1]]


_PARSER = _RParser(operator_resolver=_ROperators())


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Node:
    return _convert_tree(_PARSER.get_ast(text))


def parse_formula(text: str) -> tuple[Node | None, Node]:
    """Return the left side, if there is one, and the right side."""
    tree = parse_expression(str(text))
    if tree.kind == "prefix" and tree.value == "~":
        return None, tree.args[0]
    if tree.kind == "chain" and tree.value == ("~",):
        return tree.args[0], tree.args[1]
    _raise_syntax_error(text, 0, 'it needs a ~ between the response and the terms, as in "y ~ x".')
