"""The conversion of R's graphical arguments, and their effect on the models' plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from recorded import load_answers

from pyregs._plotting.arguments import GraphicalArguments, parse_graphical_arguments
from pyregs._plotting.canvas import get_axes, label_axes, set_integer_ticks, show_figure
from pyregs._plotting.curves import draw_curves, draw_errors
from pyregs._plotting.paths import draw_paths
from pyregs._plotting.scatter import draw_points

X = np.arange(1.0, 5)
DRAW_FUNCTIONS = {
    "points": lambda ax: draw_points(ax, X, X),
    "curves": lambda ax: draw_curves(ax, X, {"a": X, "b": 2 * X}),
    "errors": lambda ax: draw_errors(ax, X, X, X / 10, {}),
    "paths": lambda ax: draw_paths(ax, X, np.array([X, 2 * X]), ["a", "b"]),
}


def draw_plot(name, ax=None, **graphical):
    (panel,) = axes = get_axes(ax, graphical=graphical)
    DRAW_FUNCTIONS[name](panel)
    label_axes(panel, "x", "y", "title")
    return show_figure(axes)


def test_color_names_match_r_to_one_level():
    answers = load_answers("graphics")
    colors = parse_graphical_arguments({"col": answers["color names"]})["col"]
    actual = np.round(255 * np.array([to_rgb(color) for color in colors])).ravel()
    np.testing.assert_allclose(actual, answers["colors"], atol=1, rtol=0)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([2, 10, "2", "Dark Orange"], ["#DF536B", "#DF536B", "#DF536B", "#FF8C00"]),
        ([0, None, np.nan], ["none"] * 3),
        (np.array([True, False]), ["#000000", "none"]),
        (pd.Categorical(["b", None, "a"], ["b", "a"]), ["#000000", "none", "#DF536B"]),
    ],
)
def test_col_accepts_numbers_names_and_factors(value, expected):
    assert parse_graphical_arguments({"col": value})["col"] == expected


@pytest.mark.parametrize(
    ("graphical", "message"),
    [
        ({"colour": 1}, "'colour' is not an argument"),
        ({"col": "dodgerblu"}, "Did you mean 'dodgerblue'"),
        ({"col": ["b", "c"]}, "pass a factor"),
        ({"col": -1}, "contains -1"),
        ({"pch": 26}, "contains 26"),
        ({"lty": "wavy"}, "contains 'wavy'"),
        ({"type": "z"}, "not 'z'"),
        ({"cex": -1}, "cex must be"),
        ({"xlim": [1]}, "xlim must be two numbers"),
        ({"lwd": []}, "lwd must have at least one"),
    ],
)
def test_invalid_argument_raises_with_its_value(graphical, message):
    with pytest.raises((TypeError, ValueError), match=message):
        parse_graphical_arguments(graphical)


def test_none_selects_default_of_every_argument():
    assert parse_graphical_arguments(dict.fromkeys(GraphicalArguments.__optional_keys__)) == {}


@pytest.mark.parametrize("name", DRAW_FUNCTIONS)
def test_draw_function_honors_graphical_arguments(name):
    ax = draw_plot(
        name, main="M", xlab="X", xlim=(9, 1), log="y", type="b", col="red3", pch=17, lwd=3, lty=2
    )
    line = ax.lines[0]
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("M", "X", "y")
    assert (ax.get_xlim(), ax.get_yscale()) == ((9, 1), "log")
    assert (line.get_marker(), line.get_linewidth(), line.get_linestyle()) == ("^", 3, "--")
    assert to_hex(line.get_markerfacecolor()) == "#cd0000"


def test_symbols_recycle_over_points():
    circles, triangles = draw_plot("points", pch=[1, 17], cex=[1, 2, 3]).collections
    assert circles.get_offsets()[:, 0].tolist() == [1, 3]
    assert np.sqrt(triangles.get_sizes()).tolist() == [10, 5]
    assert not len(circles.get_facecolor())


def test_arguments_do_not_persist_on_reused_axes():
    ax = draw_plot("points", col="red")
    first, second = draw_plot("points", ax).lines
    assert first.get_color() != second.get_color()


def test_paths_draw_in_subfigure():
    ax = plt.figure().subfigures(1, 2)[0].subplots()
    assert [text.get_text() for text in draw_plot("paths", ax).texts] == ["a", "b"]


def test_set_integer_ticks_keeps_fixed_ticks():
    _, ax = plt.subplots()
    ax.set_xticks([0, 0.5])
    set_integer_ticks(ax)
    assert ax.get_xticks().tolist() == [0, 0.5]
