"""What the base graphics functions draw, and where."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

import pyregs as r

CARS = r.data("mtcars").astype({"cyl": "category", "am": "category"})


@pytest.fixture(autouse=True)
def restore_parameters():
    previous = r.par()
    yield
    r.par(previous)


def get_equation(line):
    slope, intercept = np.polyfit(*np.transpose([line.get_xy1(), line.get_xy2()]), 1)
    return intercept, slope


def get_cell(ax):
    cell = ax.get_subplotspec()
    return cell.rowspan.start, cell.colspan.start


def test_plot_titles_axes_with_series_or_variable_names():
    mileage = CARS["mpg"].to_numpy()
    ax = r.plot(CARS["wt"], mileage)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("wt", "mileage")
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), CARS[["wt", "mpg"]])


def test_plot_of_one_vector_uses_index_from_one_or_model_sizes():
    assert r.plot([5, 3, 4]).lines[0].get_xdata().tolist() == [1, 2, 3]
    by_size = pd.Series([5, 3], pd.Index([0, 1], name="size"))
    assert r.plot(by_size).lines[0].get_xdata().tolist() == [0, 1]


def test_plot_of_formula_draws_panel_for_each_term():
    scatter, boxes = r.plot("log(mpg) ~ wt + cyl", CARS)
    assert scatter.get_ylabel() == "log(mpg)"
    assert [label.get_text() for label in boxes.get_xticklabels()] == ["4", "6", "8"]


def test_plot_of_formula_applies_subset_to_row_colors():
    ax = r.plot("mpg ~ wt", CARS, subset="hp > 150", col=CARS["am"])
    actual = [to_hex(color) for color in ax.collections[0].get_edgecolor()]
    expected = np.where(CARS["am"][CARS["hp"] > 150] == 0, "#000000", "#df536b")
    assert actual == expected.tolist()


def test_plot_of_factors_draws_counts():
    assert [bar.get_height() for bar in r.plot(CARS["cyl"]).patches] == [11, 7, 14]
    areas = [bar.get_height() * bar.get_width() for bar in r.plot("am ~ cyl", CARS).patches]
    np.testing.assert_allclose(np.multiply(areas, 32), [8, 3, 2, 3, 4, 12])


def test_plot_dispatches_on_tables_functions_and_coordinates():
    assert r.plot(CARS[["wt", "mpg"]]).get_ylabel() == "mpg"
    assert r.plot(CARS[["wt", "mpg", "cyl"]]).shape == (3, 3)
    assert r.plot(np.sqrt, 0, 4).lines[0].get_xydata()[-1].tolist() == [4, 2]
    smooth = r.lowess(CARS["wt"], CARS["mpg"])
    np.testing.assert_array_equal(r.plot(smooth, type="l").lines[0].get_ydata(), smooth.y)


def test_plot_of_dates_has_date_axis():
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=3), "y": [1, 3, 2]})
    for ax in (r.plot("y ~ day", table), r.plot(table["day"], table["y"])):
        assert "Date" in type(ax.xaxis.get_major_formatter()).__name__
        assert ax.lines[0].get_xydata()[0, 0] == ax.convert_xunits(table["day"][0])


def test_additions_draw_on_current_axes_and_keep_limits():
    ax = r.plot("mpg ~ wt", CARS, type="n")
    expected = ax.axis()
    r.lines([0, 100], [0, 100])
    r.points(-5, 200)
    r.abline(500, 1, h=[-10, 99], v=50)
    r.curve(np.exp, add=True)
    r.matplot([0, 9], np.eye(2), add=True)
    r.hist([100, 200], add=True)
    assert len(ax.lines) == 10
    assert ax.axis() == expected


def test_addition_follows_plot_on_explicit_axes():
    _, (left, _) = plt.subplots(1, 2)
    r.plot([1, 2], ax=left)
    assert r.abline(h=1) is left


@pytest.mark.parametrize("formula", ["mpg ~ wt", "mpg ~ wt - 1", "mpg ~ 1"])
def test_abline_draws_predictions_of_fit(formula):
    fit = r.lm(formula, CARS)
    r.plot("mpg ~ wt", CARS)
    intercept, slope = get_equation(r.abline(fit).lines[-1])
    np.testing.assert_allclose(intercept + slope * CARS["wt"], r.fitted(fit))


def test_abline_warns_of_unused_coefficients():
    r.plot([1, 2])
    with pytest.warns(r.DataWarning, match="first two of 3"):
        ax = r.abline(coef=[1, 2, 3])
    assert get_equation(ax.lines[-1]) == pytest.approx((1, 2))


def test_abline_on_log_axes_is_linear_in_logarithms():
    r.plot([1, 100], [1, 100], log="xy")
    x, y = r.abline(1, 2).lines[-1].get_xy1()
    assert y == pytest.approx(10 * x**2)


def test_legend_recycles_styles_and_keeps_earlier_legend():
    r.plot([1, 2])
    first = r.legend("top", ["_a", "b", "c"], lty=[1, 2], col="red").get_legend()
    ax = r.legend(1, 2, ["d"], fill="blue")
    assert [key.get_linestyle() for key in first.legend_handles] == ["-", "--", "-"]
    assert first in ax.get_children()
    assert ax.get_legend() is not first


@pytest.mark.parametrize(("name", "expected"), [("mfrow", (0, 1)), ("mfcol", (1, 0))])
def test_par_fills_grid_in_order_then_starts_new_figure(name, expected):
    r.par(**{name: (2, 2)})
    axes = [r.plot([1, 2]) for _ in range(5)]
    assert get_cell(axes[1]) == expected
    assert axes[3].figure is axes[0].figure
    assert axes[4].figure is not axes[0].figure


def test_par_starts_new_figure_after_close():
    r.par(mfrow=(1, 2))
    r.plot([1, 2])
    plt.close("all")
    assert get_cell(r.plot([1, 2])) == (0, 0)


def test_par_returns_settings_that_restore_defaults():
    previous = r.par(col="red", mar=(1, 1, 1, 1))
    assert to_hex(r.plot([1, 2]).lines[0].get_color()) == "#ff0000"
    r.par(previous)
    assert to_hex(r.plot([1, 2]).lines[0].get_color()) == "#000000"
    assert r.par("mar") == (5.1, 4.1, 4.1, 2.1)


def test_interaction_plot_draws_cell_means():
    ax = r.interaction_plot(CARS["cyl"], CARS["am"], CARS["mpg"])
    expected = CARS.pivot_table("mpg", "am", "cyl")
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected)


def test_halfnorm_labels_largest_absolute_values():
    ax = r.halfnorm([1, -5, np.nan, 3], labs=list("abcd"))
    assert ax.lines[0].get_ydata().tolist() == [1, 3, 5]
    assert [text.get_text() for text in ax.texts] == ["b", "d"]


def test_user_text_is_never_mathtext():
    name = r"$\undefined$"
    groups = pd.Series([name, "b"] * 2, name=name, dtype="category")
    values = pd.Series([1.0, 2, 4, 3], name=name)
    r.par(mfrow=(2, 3))
    r.plot(values, main=name, sub=name, pch="$")
    r.legend("top", [name], title=name)
    r.plot(groups, values)
    r.plot(groups, groups)
    r.hist(values)
    r.interaction_plot(groups, groups, values)
    figure = r.plot(groups).figure
    figure.draw_without_rendering()
    texts = [text for text in figure.findobj(Text) if name in text.get_text()]
    assert len(texts) > 10
    assert not any(text.get_parse_math() for text in texts)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.abline(h=0), "no plot to add to"),
        (lambda: r.abline(1), "b is missing"),
        (lambda: r.plot([1, 2], [1, 2, 3]), "lengths differ"),
        (lambda: r.plot([1, 2], subset=[0]), "only if x is a formula"),
        (lambda: r.plot([1, 2], ax="left"), "ax must be"),
        (lambda: r.curve("x^2"), "must be a function"),
        (lambda: r.curve(np.sum), "one value for each"),
        (lambda: r.matplot([1, 2], np.eye(3)), "x has 2 rows"),
        (lambda: r.par(mfrow=2), "rows, columns"),
        (lambda: r.par(mfrows=(1, 2)), "Did you mean 'mfrow'"),
    ],
)
def test_invalid_call_raises_and_opens_no_figure(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert not plt.get_fignums()


@pytest.mark.parametrize("character", ["+", "|", "-", "."])
def test_plot_renders_thin_characters_at_low_resolution(character):
    figure = r.plot([1], [1], pch=character, cex=0.5, axes=False, ann=False).figure
    figure.set_dpi(50)
    figure.canvas.draw()
    assert np.asarray(figure.canvas.buffer_rgba()).min() < 255


def test_plot_rejects_rgb_tuple():
    with pytest.raises(ValueError, match=r"0\.3.*RRGGBBAA"):
        r.plot([1, 2], col=(0, 0, 1, 0.3))


def test_plot_of_factor_takes_boxplot_arguments():
    ax = r.plot(CARS["am"], CARS["mpg"], horizontal=True, varwidth=True, names=["a", "b"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("mpg", "am")
    with pytest.raises(TypeError, match="varwidth"):
        r.plot("mpg ~ wt", CARS, varwidth=True)


def test_spine_plot_omits_overlapping_labels():
    groups = np.repeat(list("abcd"), [1, 1, 1, 200])
    ax = r.plot("y ~ g", {"g": groups, "y": np.resize(["no", "yes"], len(groups))})
    actual = "".join(label.get_text() for label in ax.get_xticklabels())
    assert actual == "acd"


def test_lines_takes_type_by_position():
    r.plot([1, 2])
    assert r.lines([1, 2], [2, 1], "b").lines[-1].get_marker() == "o"


def test_pairs_hides_panels_and_calls_panel_function():
    def draw_reversed(x, y):
        r.lines(x[::-1], y[::-1])

    axes = r.pairs("~ mpg + wt", CARS, panel=draw_reversed, upper_panel=None)
    assert not axes[0, 1].get_visible()
    np.testing.assert_array_equal(axes[1, 0].lines[-1].get_xydata(), CARS[["mpg", "wt"]][::-1])


@pytest.mark.filterwarnings("error")
def test_plot_keeps_figures_open_without_warning():
    plt.close("all")
    with plt.rc_context({"figure.max_open_warning": 2}):
        for _ in range(4):
            r.plot([1, 2])
    assert len(plt.get_fignums()) == 4


@pytest.mark.parametrize(
    ("options", "expected"), [({}, [1, 11]), ({"log": "x"}, [1, 11]), ({"xlim": [0, 5]}, [0, 5])]
)
def test_added_curve_spans_plot_without_margins(options, expected):
    r.plot([1, 11], [1, 2], **options)
    actual = r.curve(np.sqrt, add=True).lines[-1].get_xdata()[[0, -1]]
    np.testing.assert_allclose(actual, expected)


def test_spine_plot_separates_labels_of_levels_absent_from_first_bar():
    ax = r.plot("y ~ g", {"g": list("aabb"), "y": list("xxyz")})
    assert np.diff(ax.get_yticks()).min() > 0.1
