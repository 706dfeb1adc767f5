"""The arguments and plots of lars and cv_lars."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARS = r.data("mtcars")
X = CARS.drop(columns="mpg")
Y = CARS["mpg"]
FIT = r.lars(X, Y)


def test_arguments_without_numerical_effect_are_accepted():
    actual = r.lars(X, Y, "lasso", True, Gram=X.T @ X, eps=1e-10, use_Gram=False)
    assert_allclose(actual.beta, FIT.beta)


def test_large_eps_is_rejected():
    with pytest.raises(ValueError, match="eps must be"):
        r.lars(X, Y, eps=0.1)


@pytest.mark.parametrize("mode", ["step", "fraction", "norm", "lambda"])
def test_position_from_which_min_is_rejected_as_s(mode):
    with pytest.raises(ValueError, match="position from which_min"):
        r.coef(FIT, r.which_min(np.array([2.0, 1.0])), mode)


def test_label_from_which_min_selects_its_knot():
    assert_allclose(r.coef(FIT, r.which_min(FIT.Cp)), FIT.beta.iloc[FIT.Cp.argmin()])


@pytest.mark.parametrize("plottype", ["coefficients", "Cp"])
def test_plot_applies_graphical_arguments(plottype):
    ax = r.plot(FIT, plottype=plottype, main="Path", xlim=[0, 0.5])
    assert (ax.get_title(), ax.get_xlim()) == ("Path", (0, 0.5))


@pytest.mark.parametrize("se", [True, False])
def test_cv_lars_draws_error_bars_only_with_se(se):
    result = r.cv_lars(X, Y, K=3, trace=True, plot_it=True, se=se)
    assert_allclose(plt.gca().lines[0].get_ydata(), result.cv)
    assert bool(plt.gca().collections) == se


@pytest.mark.parametrize("variant", ["lasso", "lar", "forward.stagewise", "stepwise"])
def test_fraction_is_that_of_the_l1_norm_where_a_slope_changes_sign(variant):
    fit = r.lars("Salary ~ .", r.na_omit(r.data("Hitters")).iloc[50:], type=variant)
    fractions = np.linspace(0, 1, 41)
    slopes = r.coef(fit, s=fractions, mode="fraction").to_numpy()
    norms = np.abs(slopes) @ fit.normx.to_numpy()
    np.testing.assert_allclose(norms / norms[-1], fractions, atol=1e-12)
