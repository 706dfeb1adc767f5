"""Linear equations in the coefficients, such as "2 * x1 - x2 = 1": their parser and their text."""

import re
from collections.abc import Sequence

import numpy as np

from pyregs._numbers import format_number
from pyregs._validation import format_items

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _remove_spaces(text: str) -> str:
    return "".join(text.split())


def parse_equation(equation: str, names: Sequence[str]) -> tuple[np.ndarray, float]:
    """Return the multiplier of each coefficient, and the right side, which by default is 0."""
    indices = {_remove_spaces(name): index for index, name in enumerate(names)}
    # A name may contain operators, as I(x - 1) does, so the longest one that fits is taken.
    name_pattern = "|".join(map(re.escape, sorted(indices, key=len, reverse=True)))
    term_pattern = re.compile(
        rf"(?P<equals>=?)(?P<signs>[-+]*)"
        rf"(?:(?:(?P<factor>{_NUMBER})\*?)??(?P<name>{name_pattern})|(?P<constant>{_NUMBER}))"
        rf"(?=$|[-+=])"
    )
    text = _remove_spaces(equation)
    multipliers = np.zeros(len(names))
    right_side = 0.0
    side = 1
    position = 0
    while position < len(text):
        term = term_pattern.match(text, position)
        if term is None or (term["equals"] and (side < 0 or position == 0)):
            raise ValueError(
                f"The hypothesis {equation!r} is not valid at {text[position:]!r}. Write a linear "
                f'equation, such as "2 * a - b = 1", in the coefficients {format_items(names)}.'
            )
        if term["equals"]:
            side = -1
        sign = side * (-1) ** term["signs"].count("-")
        if term["name"]:
            multipliers[indices[term["name"]]] += sign * float(term["factor"] or 1)
        else:
            right_side -= sign * float(term["constant"])
        position = term.end()
    return multipliers, right_side


def format_equation(multipliers: np.ndarray, right_side: float, names: Sequence[str]) -> str:
    """Write an equation with car's spacing."""
    text = ""
    for index in np.flatnonzero(multipliers):
        size = abs(multipliers[index])
        factor = "" if size == 1 else f"{format_number(size, 15)} "
        operator = " - " if multipliers[index] < 0 else "  + "
        text += f"{operator}{factor}{names[index]}"
    sign = "- " if right_side < 0 else ""
    return f"{text.removeprefix('  + ').lstrip()} = {sign}{format_number(abs(right_side), 15)}"
