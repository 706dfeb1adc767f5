"""What the diagnostic plots draw and return."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from inference_fits import ANSWERS, CARS, fit_with_zero_weights, get_first_rows, get_fit, list_fits
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import avPlot, avPlots, crPlot, lm, qqPlot, residualPlots, termplot

PLOTS = (avPlots, r.crPlots, residualPlots, termplot, r.influencePlot, r.infIndexPlot, qqPlot)


def list_labels(axis):
    return sorted(text.get_text() for text in axis.texts)


@pytest.mark.parametrize("name", list_fits("avPlot"))
def test_av_plot_matches_r(name):
    assert_numbers([get_first_rows(avPlot(get_fit(name), "wt"))], ANSWERS[f"avPlot: {name}"], 1e-6)


@pytest.mark.parametrize("name", ["awkward", "no intercept", "rlm"])
def test_av_plot_line_has_the_coefficient_as_slope(name):
    fit = get_fit(name)
    avPlot(fit, "wt")
    x, y = plt.gca().lines[-1].get_data()
    np.testing.assert_allclose(y, fit.coefficients["wt"] * x)


def test_av_plots_selects_terms_by_formula():
    actual = avPlots(get_fit("awkward"), "~ . - g", intercept=True, main="Title")
    assert list(actual) == ["(Intercept)", "wt", "partial_hp"]
    assert len(plt.get_fignums()) == 1
    assert plt.gcf().get_suptitle() == "Title"


@pytest.mark.parametrize("name", list_fits("crPlot"))
def test_cr_plot_matches_r(name):
    assert_numbers([get_first_rows(crPlot(get_fit(name), "wt"))], ANSWERS[f"crPlot: {name}"], 1e-6)


def test_smoother_of_a_glm_is_the_robust_loess_curve_of_r():
    crPlot(r.glm("carb ~ wt + hp", r.poisson, CARS), "wt", smooth={"span": 0.8})
    assert_numbers([plt.gca().lines[-1].get_ydata()[[0, 19, 49]]], ANSWERS["smoother"], 1e-6)


def test_cr_plot_of_order_two_matches_r():
    actual = crPlot(get_fit("plain"), "wt", order=2)
    assert_numbers([get_first_rows(actual)], ANSWERS["crPlot quadratic"])


@pytest.mark.parametrize("name", list_fits("residualPlots"))
def test_curvature_tests_match_r(name):
    actual = residualPlots(get_fit(name), plot=False)
    assert_numbers([actual], ANSWERS[f"residualPlots: {name}"], 1e-6)


def test_curvature_tests_print_as_r():
    actual = residualPlots(get_fit("plain"), plot=False)
    assert_printout(repr(actual), ANSWERS["printout: residualPlots"])


def test_curvature_tests_equal_those_of_a_refit():
    linear = get_fit("awkward")
    expected = r.coeftest(r.update(linear, ". ~ . + I(wt^2)")).loc["I(wt^2)"].iloc[2:]
    np.testing.assert_allclose(r.residualPlot(linear, "wt", plot=False), expected)
    gamma = get_fit("Gamma")
    decrease = gamma.deviance - r.update(gamma, ". ~ . + I(wt^2)").deviance
    actual = r.residualPlot(gamma, "wt", plot=False)["Test"]
    assert actual == pytest.approx(decrease / gamma.dispersion)


@pytest.mark.parametrize("name", list_fits("influencePlot"))
def test_influence_plot_matches_r(name):
    actual = r.influencePlot(get_fit(name))
    assert_numbers([actual], ANSWERS[f"influencePlot: {name}"], 1e-6)
    assert list_labels(plt.gca()) == sorted(actual.index)


@pytest.mark.parametrize("name", list_fits("qqPlot"))
def test_qq_plot_labels_and_draws_as_r(name):
    r.set_seed(1)
    assert_numbers([qqPlot(get_fit(name)), r.runif(1)], ANSWERS[f"qqPlot: {name}"])


def test_qq_plot_of_a_vector_uses_the_distribution():
    actual = qqPlot(CARS["qsec"], "chisq", df=3, id={"n": 3})
    assert_numbers([actual], ANSWERS["qqPlot vector"])
    expected = r.qchisq(r.ppoints(32), 3)
    np.testing.assert_allclose(np.sort(plt.gca().lines[-1].get_xdata()), expected)


def test_qq_plot_envelope_is_that_of_refitted_responses():
    fit = get_fit("plain")
    r.set_seed(2)
    qqPlot(fit, reps=5, line="none", envelope=0.5)
    actual = [line.get_ydata() for line in plt.gca().lines[:2]]
    r.set_seed(2)
    refits = [r.update(fit, data=CARS.assign(mpg=r.rnorm(32))) for _ in range(5)]
    residuals = np.sort([r.rstudent(refit) for refit in refits])
    np.testing.assert_allclose(actual, np.quantile(residuals, [0.25, 0.75], axis=0))


def test_qq_plot_has_a_panel_for_each_group():
    for axes in (qqPlot("mpg ~ g", data=CARS), qqPlot(CARS["mpg"], groups=CARS["g"])):
        assert [axis.get_title() for axis in axes] == ["g = 4", "g = 6", "g = 8"]
        assert list_labels(axes[2]) == ["Cadillac Fleetwood", "Lincoln Continental"]


@pytest.mark.parametrize("name", list_fits("termplot"))
def test_termplot_matches_r(name):
    actual = termplot(get_fit(name), plot=False, se=True)["wt"]
    assert_numbers([get_first_rows(actual)], ANSWERS[f"termplot: {name}"], 1e-6)


def test_termplot_uses_the_input_of_a_transformation():
    actual = termplot(lm("mpg ~ log(wt) + poly(qsec, 2)", CARS), plot=False)
    assert_numbers(map(get_first_rows, [actual["wt"], actual["qsec"]]), ANSWERS["termplot inputs"])


def test_termplot_shares_limits_unless_they_are_free():
    fit = get_fit("plain")
    common = termplot(fit, partial_resid=True, rug=True, se=True, smooth=True)
    assert len({axis.get_ylim() for axis in common}) == 1
    assert len({axis.get_ylim() for axis in termplot(fit, ylim="free")}) == 3


@pytest.mark.parametrize("plot", PLOTS)
def test_plot_takes_awkward_fits_and_graphical_arguments(plot):
    for fit in (get_fit("awkward"), get_fit("rlm"), fit_with_zero_weights()[0]):
        plot(fit, col=CARS["g"], pch=19, xlab="$x")
        axes = plt.gcf().axes
        assert all(axis.has_data() and axis.get_ylabel() for axis in axes)
        assert {axis.get_xlabel() for axis in axes} == {"$x"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: avPlot(fit, "g"), "variable names 'g'"),
        (lambda fit: avPlot(get_fit("awkward"), "double_wt"), "aliased"),
        (lambda fit: avPlots(fit, "~ qsec"), "terms names 'qsec'"),
        (lambda fit: avPlots(lm("mpg ~ 1", CARS)), "0 panels"),
        (lambda fit: avPlots(fit, id=3), "id must be"),
        (lambda fit: r.crPlots(fit, smooth={"var": True}), "smooth must be"),
        (lambda fit: r.crPlots(get_fit("interaction")), "without interactions"),
        (lambda fit: residualPlots(fit, type="raw"), "type must be one of"),
        (lambda fit: r.infIndexPlot(fit, "dffits"), "vars must be one of"),
        (lambda fit: qqPlot(get_fit("poisson")), "needs a linear model"),
        (lambda fit: qqPlot(CARS["mpg"], "t"), "'df'"),
        (lambda fit: qqPlot([1.0, np.nan]), "at least 2 values"),
    ],
)
def test_plots_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(get_fit("plain"))
