"""R's plotting symbols (`pch`) and line types (`lty`)."""

import re
from functools import cache
from numbers import Real
from typing import Any, Literal, NamedTuple

lazy from matplotlib.markers import MarkerStyle
lazy from matplotlib.path import Path
lazy from matplotlib.textpath import TextPath

from pyregs._validation import format_items

type LineStyle = str | tuple[int, tuple[int, ...]]


class Symbol(NamedTuple):
    """A matplotlib marker, the argument that colors its interior, and its relative dimensions."""

    marker: Any
    fill: Literal["col", "bg"] | None = None
    scale: float = 1.0
    outline_scale: float = 1.0


# matplotlib's markers for pch 0 to 25. Several markers in one entry are superimposed.
_MARKER_CODES = (
    *("s", "o", "^", "+", "x", "D", "v", "sx", "+x", "D+", "o+", "^v", "s+", "ox", "s^"),
    *("s", "o", "^", "D", "o", "o"),
    *("o", "s", "D", "^", "v"),
)
_FIRST_SOLID_SYMBOL = 15
_FIRST_FILLABLE_SYMBOL = 21
_SYMBOL_SCALES = frozendict({3: 1.3, 8: 1.2, 18: 0.7, 20: 0.67})
_ASCII_CODES = range(32, 127)
# Without an outline, the strokes of "+" and "|" vanish when they are snapped to pixels.
_CHARACTER_OUTLINE_SCALE = 0.5

# In the order of R's numbers, from 0.
_LINE_STYLES: frozendict[str, LineStyle] = frozendict(
    blank="None",
    solid="-",
    dashed="--",
    dotted=":",
    dotdash="-.",
    longdash=(0, (7, 3)),
    twodash=(0, (2, 2, 6, 2)),
)


@cache
def convert_symbol(argument: str, value: object) -> Symbol:
    """Convert one `pch`: a number, or text whose first character is drawn. None draws nothing."""
    if value is None:
        return Symbol("None")
    if isinstance(value, str):
        return _build_character_symbol(value[:1])
    if isinstance(value, Real) and 0 <= float(value) < _ASCII_CODES.stop:
        number = int(float(value))
        if number in _ASCII_CODES:
            return _build_character_symbol(chr(number))
        if number < len(_MARKER_CODES):
            return _build_numbered_symbol(number)
    raise ValueError(
        f"{argument} must hold symbol numbers from 0 to 25 or characters, but contains {value!r}."
    )


def _build_numbered_symbol(number: int) -> Symbol:
    codes = _MARKER_CODES[number]
    scale = _SYMBOL_SCALES.get(number, 1.0)
    if number >= _FIRST_FILLABLE_SYMBOL:
        return Symbol(codes, "bg", scale)
    if number >= _FIRST_SOLID_SYMBOL:
        return Symbol(codes, "col", scale)
    if len(codes) == 1:
        return Symbol(codes, None, scale)
    markers = [MarkerStyle(code) for code in codes]
    paths = [marker.get_path().transformed(marker.get_transform()) for marker in markers]
    return Symbol(Path.make_compound_path(*paths), None, scale)


def _build_character_symbol(character: str) -> Symbol:
    if not character.strip():
        return Symbol("None")
    if character == ".":
        return Symbol("s", "col", 0.2, _CHARACTER_OUTLINE_SCALE)
    glyph = TextPath((0, 0), character)
    center = glyph.get_extents().get_points().mean(axis=0)
    return Symbol(Path(glyph.vertices - center, glyph.codes), "col", 1.4, _CHARACTER_OUTLINE_SCALE)


@cache
def convert_line_type(argument: str, value: object) -> LineStyle:
    """Convert one `lty`: a number, a name, or hexadecimal dash lengths such as "1343"."""
    blank, *visible_styles = _LINE_STYLES.values()
    if value is None or value == 0:
        return blank
    if isinstance(value, Real) and 1 <= float(value) < float("inf"):
        return visible_styles[(int(float(value)) - 1) % len(visible_styles)]
    if isinstance(value, str):
        if value in _LINE_STYLES:
            return _LINE_STYLES[value]
        if re.fullmatch(r"([1-9a-fA-F]{2}){1,4}", value):
            return (0, tuple(int(digit, 16) for digit in value))
    raise ValueError(
        f"{argument} must hold numbers from 0 or the names {format_items(_LINE_STYLES)}, "
        f"but contains {value!r}."
    )
