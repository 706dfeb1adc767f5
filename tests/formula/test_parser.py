"""The grammar, the errors of invalid formulas, and the size limits."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest
from formulaic.parser.types import Operator

import pyregs as r
from pyregs._formula import parser
from pyregs._formula.nodes import collect_names

DATA = pd.DataFrame({"x": [1.0, 2, 4, 7, 8, 11], "g": list("ababcc"), "y": [1.0, 3, 2, 6, 5, 9]})


def format_tree(node):
    if not node.args:
        return node.text
    head = "".join(node.value) if node.kind == "chain" else node.value
    return f"{{{head} {' '.join(map(format_tree, node.args))}}}"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-a^b", "{- {^ a b}}"),
        ("a^-b", "{^ a {- b}}"),
        ("a^b^c", "{^ a {^ b c}}"),
        ("a**b", "{^ a b}"),
        ("a^-b*c", "{* {^ a {- b}} c}"),
        ("a^-b^c", "{^ a {- {^ b c}}}"),
        ("a/b/c", "{// a b c}"),
        ("a*!b+c", "{* a {! {+ b c}}}"),
        ("!a & b", "{& {! a} b}"),
        ("-a %% b", "{%% {- a} b}"),
        ("-a:b", "{: {- a} b}"),
        ("-d$a[b]^c", "{- {^ {[ {$ d a} b} c}}"),
        ("f(a)[, -b][c]", "{[ {[ {f a}  {- b}} c}"),
        ("a[[b[c]]]", "{[[ a {[ b c}}"),
    ],
)
def test_parser_applies_r_precedence(expression, expected):
    assert format_tree(parser.parse_expression(expression)) == expected


def test_formulaic_pushes_a_prefix_operator_before_it_resumes_the_resolver(monkeypatch):
    """The parser lowers a prefix operator's precedence at that moment."""
    precedences = []

    class RecordingOperator(Operator):
        def __getattribute__(self, name):
            value = super().__getattribute__(name)
            if name == "precedence" and self.symbol == "(-":
                precedences.append(value)
            return value

    monkeypatch.setattr(parser, "Operator", RecordingOperator)
    parser.parse_expression.__wrapped__("a^-b*c")
    assert precedences[0] == np.inf
    assert np.isfinite(precedences[-1])
    assert precedences == sorted(precedences, reverse=True)


def test_node_text_is_spelled_as_in_r():
    text = "f( a+b*c/d ^2 ,k='x\"y', `odd name`%in%1:3, 100000, 0.50, d $ e[ ,-1] )"
    expected = 'f(a + b * c/d^2, k = "x\\"y", `odd name` %in% 1:3, 1e+05, 0.5, d$e[, -1])'
    assert parser.parse_expression(text).text == expected


def test_collect_names_omits_keywords_and_members():
    actual = collect_names(parser.parse_expression("y ~ . + ns(d$x, df = k) + I(g == 'a')"))
    assert actual == {"y", ".", "ns()", "d", "k", "I()", "g"}


@pytest.mark.parametrize(
    ("formula", "position", "hint"),
    [
        ("y ~ x +", 8, "term is missing"),
        ("y ~ Life Exp", 10, "backticks"),
        ("y ~ log(x", 8, "never closed"),
        ("y ~ x)", 6, "never opened"),
        ("y ~ log(x]", 10, "never opened"),
        ("y ~ x, g", 6, "comma"),
        ("y = x", 3, "~"),
        ("y ~ x ~ g", 7, "one ~"),
        ("y ~ x[:, 1]", 7, r"X\[, 1\]"),
        ("y ~ cut(x, [1, 2])", 12, r"c\(1, 2\)"),
        ("y ~ `x", 5, "quote"),
        ("y ~ * x", 5, "term is missing"),
        ("y + x", 1, "needs a ~"),
    ],
)
def test_syntax_error_points_at_its_position(formula, position, hint):
    with pytest.raises(r.FormulaError, match=f"character {position}: .*{hint}") as error:
        r.lm(formula, DATA)
    assert str(error.value).splitlines()[-1].index("^") == position + 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x/2", "inside I"),
        ("y ~ x^0.5", r"I\(x\^2\)"),
        ("y ~ lgo(x)", "Did you mean 'log'"),
        ("y ~ log(g)", r"log\(g\).*must be numbers"),
        ("y ~ poly(x, 6)", "distinct values"),
        ("y ~ (1 | g)", "random effects"),
        ("y ~ 'x'", "backticks"),
        ("y ~ I(x + c(1, 2))", "lengths 2 and 6"),
        ("y ~ I(x - mean(x, trim = 0.1))", r"'trim'.*mean takes x, na\.rm"),
        ("y ~ cut(x)", "'breaks' is missing"),
        ("y ~ relevel(ordered(g), 'b')", "ordered"),
        ("y ~ __import__('os')", "neither"),
        ("y ~ np.__loader__(x)", "neither"),
    ],
)
def test_invalid_term_names_the_cause(formula, message):
    with pytest.raises(r.FormulaError, match=message):
        r.lm(formula, DATA)


@pytest.mark.parametrize(
    "right_side",
    [
        "(" * 5000 + "x" + ")" * 5000,
        "-" * 5000 + "x",
        "I(x" + "^x" * 5000 + ")",
        "x" + "[]" * 5000,
        "(" + " + ".join(f"I(x + {k})" for k in range(60)) + ")^60",
        " * ".join(f"I(x + {k})" for k in range(60)),
        ":".join(f"factor(x + {k})" for k in range(30)),
        "poly(x, 1e9, raw = TRUE)",
        "bs(x, df = 1e12)",
        "cut(x, 1e10)",
        "I(x %in% 1:1e13)",
        "C(g, contr.sum(1e9))",
    ],
    ids=range(12),
)
def test_formula_over_a_limit_is_refused(right_side):
    with pytest.raises(r.FormulaError, match="too large"):
        r.lm("y ~ " + right_side, DATA)


def test_thousands_of_terms_are_within_the_limits():
    wide = pd.DataFrame(np.ones((2, 3000))).add_prefix("v")
    assert r.model_matrix("~ " + " + ".join(wide.columns), wide).shape == (2, 3001)


FUNCTIONS = ["", "I", "log", "poly", "bs", "ns", "cut", "factor", "c", "ifelse", "cbind", "scale"]
FUNCTIONS += ["mean", "relevel", "interaction", "seq", "offset", "quantile", "as.numeric", "pmax"]
FUNCTIONS += ["ordered", "round", "is.na", "as.Date", "np.log", "np.sort", "C", "contr.sum"]
ATOMS = [
    *"xxxxggt.0123T",
    "1e999",
    "0.5",
    "TRUE",
    "NA",
    "NULL",
    "'a'",
    "`x`",
    "pi",
    "DATA$x",
    "DATA",
]
OPERATORS = [*"++-*/:^<&|$", "%in%", "==", "%%"]
INVALID_TOKENS = [*"()()`'\",=~![]\\#% \n\0é\ud800", "raw =", "df ="]


def generate_expression(rng, depth):
    draw = rng.random()
    if draw < 0.02:
        return rng.choice(INVALID_TOKENS)
    if not depth or draw < 0.3:
        return rng.choice(ATOMS)
    first, second, third = (generate_expression(rng, depth - 1) for _ in range(3))
    if draw < 0.55:
        return f"{first} {rng.choice(OPERATORS)} {second}"
    if draw < 0.62:
        return f"{first}[{rng.choice(['', ', ', third + ', '])}{second}]"
    arguments = [first, second, third][: rng.choice([0, 1, 1, 1, 1, 2, 2, 3])]
    return f"{rng.choice(FUNCTIONS)}({', '.join(arguments)})"


def test_random_formula_raises_data_error_or_predicts_its_fitted_values(count=1200):
    rng = random.Random(1)
    data = DATA.assign(t=pd.date_range("2020-01-01", periods=6, freq="25h", tz="Asia/Tokyo"))
    predicted_count = 0
    for _ in range(count):
        formula = "y ~ " + generate_expression(rng, 3)
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                expected = r.model_matrix(fit := r.lm(formula, data)).iloc[::-2]
                actual = r.model_matrix(fit, data.loc[expected.index])
        except r.DataError:
            continue
        np.testing.assert_allclose(actual, expected, atol=1e-9, err_msg=formula)
        predicted_count += 1
    assert predicted_count > count / 10
