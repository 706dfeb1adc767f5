"""R's colors: palette numbers, and X11 names such as "grey50" and "red3"."""

import re
from functools import cache
from numbers import Real

lazy from matplotlib import colors as mpl_colors

from pyregs._validation import format_suggestion

# The defaults of the models' plots: Okabe and Ito's palette, which is colorblind-safe.
BLUE = "#0072B2"
VERMILION = "#D55E00"
PALETTE = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GRAY = "#8C8C8C"
TRANSPARENT = "none"

# The colors that R numbers from 1.
R_PALETTE = ("#000000", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")

# The X11 names that CSS, and therefore matplotlib, omits or defines differently.
_X11_COLORS = frozendict(
    gray="#BEBEBE",
    grey="#BEBEBE",
    green="#00FF00",
    lightgoldenrod="#EEDD82",
    lightslateblue="#8470FF",
    maroon="#B03060",
    navyblue="#000080",
    purple="#A020F0",
    transparent=TRANSPARENT,
    violetred="#D02090",
)

# X11's shades 1 to 4 of a color are these multiples of shade 1.
_SHADE_INTENSITIES = frozendict({"1": 1.0, "2": 0.932, "3": 0.804, "4": 0.548})

# Shade 1, where it differs from the color without a number.
_FIRST_SHADES = frozendict(
    antiquewhite="#FFEFDB",
    brown="#FF4040",
    burlywood="#FFD39B",
    cadetblue="#98F5FF",
    chocolate="#FF7F24",
    coral="#FF7256",
    darkgoldenrod="#FFB90F",
    darkolivegreen="#CAFF70",
    darkorange="#FF7F00",
    darkorchid="#BF3EFF",
    darkseagreen="#C1FFC1",
    darkslategray="#97FFFF",
    firebrick="#FF3030",
    goldenrod="#FFC125",
    hotpink="#FF6EB4",
    indianred="#FF6A6A",
    khaki="#FFF68F",
    lightblue="#BFEFFF",
    lightgoldenrod="#FFEC8B",
    lightpink="#FFAEB9",
    lightskyblue="#B0E2FF",
    lightsteelblue="#CAE1FF",
    maroon="#FF34B3",
    mediumorchid="#E066FF",
    mediumpurple="#AB82FF",
    olivedrab="#C0FF3E",
    orchid="#FF83FA",
    palegreen="#9AFF9A",
    paleturquoise="#BBFFFF",
    palevioletred="#FF82AB",
    pink="#FFB5C5",
    plum="#FFBBFF",
    purple="#9B30FF",
    rosybrown="#FFC1C1",
    royalblue="#4876FF",
    salmon="#FF8C69",
    seagreen="#54FF9F",
    sienna="#FF8247",
    skyblue="#87CEFF",
    slateblue="#836FFF",
    slategray="#C6E2FF",
    steelblue="#63B8FF",
    tan="#FFA54F",
    thistle="#FFE1FF",
    turquoise="#00F5FF",
    violetred="#FF3E96",
    wheat="#FFE7BA",
)


@cache
def convert_color(argument: str, value: object) -> str:
    """Convert one R color to matplotlib's. None and 0 are transparent."""
    if value is None:
        return TRANSPARENT
    if isinstance(value, str) and not value.isdecimal():
        return _convert_color_name(argument, value)
    if not isinstance(value, Real | str) or not 0 <= float(value) < float("inf"):
        raise ValueError(
            f"{argument} must hold color names or palette numbers from 0, but contains {value!r}."
        )
    if 0 < float(value) < 1:
        raise ValueError(
            f"{argument} contains {value!r}, which is not a palette number. For red, green, blue "
            'and alpha, write "#RRGGBBAA", or matplotlib.colors.to_hex(color, keep_alpha=True).'
        )
    number = int(float(value))
    return R_PALETTE[(number - 1) % len(R_PALETTE)] if number else TRANSPARENT


def _convert_color_name(argument: str, value: str) -> str:
    name = value.lower().replace(" ", "")
    named_colors = {**mpl_colors.CSS4_COLORS, **_X11_COLORS}
    if name in named_colors:
        return str(named_colors[name])
    if gray_match := re.fullmatch(r"gr[ae]y(100|\d\d?)", name):
        level = int(int(gray_match[1]) * 2.55 + 0.5)
        return "#" + f"{level:02X}" * 3
    base_name = name[:-1]
    if base_name in named_colors and name[-1] in _SHADE_INTENSITIES:
        red, green, blue = mpl_colors.to_rgb(_FIRST_SHADES.get(base_name, named_colors[base_name]))
        intensity = _SHADE_INTENSITIES[name[-1]]
        return mpl_colors.to_hex((red * intensity, green * intensity, blue * intensity))
    # matplotlib's one-letter colors would turn a column of group labels into colors.
    if len(value) > 1 and mpl_colors.is_color_like(value):
        return value
    hint = format_suggestion(value, named_colors)
    raise ValueError(
        f"{argument} contains {value!r}, which is not a color.{hint} "
        "To color by group, pass a factor."
    )
