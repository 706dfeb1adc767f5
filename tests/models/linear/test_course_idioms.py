"""Calls as regression courses write them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import pyregs as r

CARS = r.data("mtcars")


@pytest.mark.parametrize("function", [r.step, r.stepAIC])
def test_step_accepts_only_data_of_fit(function):
    fit = r.lm("mpg ~ 1", CARS)
    assert function(fit, "~ wt", trace=0, data=CARS).term_labels == ["wt"]
    with pytest.raises(ValueError, match="data= is another object"):
        function(fit, "~ wt", data=CARS[:20])


def test_plot_shows_factor_levels_if_leverage_is_constant():
    ax = r.plot(r.lm("breaks ~ wool + tension", r.data("warpbreaks")), 5)
    actual = [label.get_text() for label in ax.get_xticklabels()]
    assert actual == ["A:L", "A:M", "A:H", "B:L", "B:M", "B:H"]
    assert ax.lines[0].get_xdata()[::9].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("prefix", "expected"), [("fit", "fitted_values"), ("res", "residuals"), ("df", "df_residual")]
)
def test_abbreviated_field_error_names_field(prefix, expected):
    with pytest.raises(AttributeError, match=expected):
        getattr(r.lm("mpg ~ wt", CARS), prefix)


def test_glance_accepts_glmnet_fit():
    fit = r.glmnet("mpg ~ .", CARS)
    pd.testing.assert_frame_equal(r.glance(fit), fit.glance())


def test_plot_selects_colors_and_labels_of_fitted_rows():
    fit = r.lm("mpg ~ wt", CARS, subset="am == 1")
    colors = np.where(CARS["am"] == 1, "red", "blue")
    ax = r.plot(fit, 1, col=colors, labels_id=CARS["am"].astype(int))
    assert set(map(to_hex, ax.collections[0].get_edgecolor())) == {"#ff0000"}
    assert {text.get_text() for text in ax.texts} == {"1"}


def test_printouts_round_large_values_as_r():
    formula = "salary ~ rank * sex + yrs.since.phd + I(yrs.since.phd^2)"
    assert "error: 23560 on" in repr(r.summary(r.lm(formula, r.data("Salaries"))))
    assert "1359.3012" in repr(r.summary(r.rlm("I(mpg * 37) ~ wt", CARS)))
    assert "= 3.940544e+12" in repr(r.sumary(r.glm("I(mpg * 765432) ~ wt + hp", data=CARS)))


def test_glm_nb_comparison_pads_headers_as_mass():
    fit = r.glm_nb("hp ~ wt", CARS)
    assert "Resid. df    2 x log-lik." in repr(r.anova(r.update(fit, ". ~ 1"), fit))


def test_plot_pairs_row_labels_by_index():
    names = CARS.index.to_series()
    fit = r.lm("mpg ~ wt", CARS, subset=list(range(31, -1, -1)))
    ax = r.plot(fit, 1, labels_id=names, id_n=1)
    assert [text.get_text().strip() for text in ax.texts] == [r.resid(fit).abs().idxmax()]
    with pytest.raises(r.DataError, match="labels_id"):
        r.plot(fit, 1, labels_id=names.sort_values())


@pytest.mark.parametrize(
    "formula", ["mpg ~ wt + hp", "mpg ~ 0 + wt", "mpg ~ 1", "mpg ~ offset(wt)"]
)
def test_eta_norm_equals_that_of_the_weighted_fitted_values(formula):
    fit = r.lm(formula, CARS, weights="carb - 1")
    expected = np.linalg.norm(np.sqrt(CARS["carb"] - 1) * r.fitted(fit))
    assert fit.compute_eta_norm() == pytest.approx(expected)
