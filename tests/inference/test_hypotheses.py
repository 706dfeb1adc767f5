"""linearHypothesis, waldtest, lrtest, Anova and ellipse."""

import numpy as np
import pytest
from inference_fits import ANSWERS, CARS, fit_with_zero_weights, get_fit, list_fits
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import Anova, ellipse, linearHypothesis, lm, lrtest, vcovHC, waldtest

PRINTOUTS = {
    "Anova": lambda: Anova(get_fit("plain"), type=3),
    "Anova aliased": lambda: Anova(get_fit("aliased")),
    "Anova F": lambda: Anova(get_fit("poisson"), test_statistic="F"),
    "linearHypothesis": lambda: linearHypothesis(
        get_fit("plain"), ["-wt = 2*hp - 1", "g6 + 0.5 g8"]
    ),
    "linearHypothesis with vcov": lambda: linearHypothesis(
        get_fit("plain"), [1, -1, 0, 0, 3], 2, white_adjust=True
    ),
    "linearHypothesis verbose": lambda: linearHypothesis(
        get_fit("plain"), ["wt - 2*hp=3", "g6"], verbose=True
    ),
    "linearHypothesis verbose scalar": lambda: linearHypothesis(
        get_fit("plain"), "wt = 2*hp + 3", verbose=True
    ),
    "waldtest": lambda: waldtest(get_fit("plain"), "g", ". ~ . - hp"),
    "lrtest": lambda: lrtest(get_fit("plain"), "g"),
}


@pytest.mark.parametrize("name", PRINTOUTS)
def test_table_prints_as_r(name):
    actual = PRINTOUTS[name]()
    assert_printout(repr(actual), ANSWERS[f"printout: {name}"])
    assert "<table>" in actual._repr_html_()


@pytest.mark.parametrize("name", list_fits("linearHypothesis"))
def test_linear_hypothesis_matches_r(name):
    fit = get_fit(name)
    actual = [
        linearHypothesis(fit, "2 * wt = -1", singular_ok=True),
        linearHypothesis(fit, "wt", vcov=vcovHC(fit), singular_ok=True),
    ]
    assert_numbers(actual, ANSWERS[f"linearHypothesis: {name}"], 1e-5)


def test_linear_hypothesis_parses_names_that_contain_operators():
    frame = CARS.assign(x1=CARS["wt"], x10=CARS["hp"], e1=CARS["drat"])
    fit = lm("mpg ~ x1 + x10 + e1 + I(qsec - 2) + x1:h", frame)
    text = "2x1 - 1e-2*x10 + 3 = I(qsec - 2) - -x1:h1 + .5 * (Intercept) - e1"
    expected = linearHypothesis(fit, [-0.5, 2, -0.01, 1, -1, -1], -3)
    actual = linearHypothesis(fit, text)
    np.testing.assert_allclose(actual, expected)
    assert actual.value.iloc[0] ** 2 / actual.vcov.iloc[0, 0] == pytest.approx(actual["F"][2])


@pytest.mark.parametrize("name", list_fits("waldtest"))
def test_waldtest_matches_r(name):
    fit = get_fit(name)
    actual = [waldtest(fit, len(fit.term_labels) - 1, vcov=vcovHC), waldtest(fit, test="Chisq")]
    assert_numbers(actual, ANSWERS[f"waldtest: {name}"], 1e-5)


@pytest.mark.parametrize("name", list_fits("lrtest"))
def test_lrtest_matches_r(name):
    assert_numbers([lrtest(get_fit(name))], ANSWERS[f"lrtest: {name}"], 1e-5)


def test_waldtest_equals_anova_on_the_rows_of_the_larger_fit():
    fit = get_fit("awkward")
    smaller = r.update(fit, ". ~ . - partial_hp", subset="!is.na(partial_hp)")
    assert waldtest(fit, "partial_hp")["F"][2] == pytest.approx(r.anova(smaller, fit)["F"][2])


@pytest.mark.parametrize("name", list_fits("Anova"))
def test_anova_matches_r(name):
    fit = get_fit(name)
    actual = [Anova(fit), Anova(fit, type=3, singular_ok=True)]
    assert_numbers(actual, ANSWERS[f"Anova: {name}"], 1e-5)


@pytest.mark.parametrize("name", list_fits("Anova with vcov"))
def test_anova_with_vcov_matches_r(name):
    fit = get_fit(name)
    actual = [Anova(fit, white_adjust="hc1"), Anova(fit, type="III", vcov=vcovHC)]
    assert_numbers(actual, ANSWERS[f"Anova with vcov: {name}"])


@pytest.mark.parametrize("name", list_fits("Anova of a glm"))
def test_anova_of_a_glm_matches_r(name):
    fit = get_fit(name)
    actual = [
        Anova(fit, test_statistic="Wald"),
        Anova(fit, test_statistic="F"),
        Anova(fit, 3, "F", error_estimate="deviance"),
    ]
    assert_numbers(actual, ANSWERS[f"Anova of a glm: {name}"], 1e-5)


def test_anova_type_ii_is_a_difference_of_fits_with_an_empty_cell():
    actual = Anova(lm("mpg ~ g * factor(gear)", CARS))
    additive = lm("mpg ~ g + factor(gear)", CARS)
    expected = lm("mpg ~ factor(gear)", CARS).deviance - additive.deviance
    assert actual.loc["g", "Sum Sq"] == pytest.approx(expected)
    assert actual["Df"].tolist() == [2, 2, 3, 24]


def test_anova_takes_the_error_from_another_fit():
    error = get_fit("plain")
    actual = Anova(lm("mpg ~ wt + g", CARS), error=error)
    assert actual.loc["wt", "F value"] == pytest.approx(actual.iloc[0, 0] / error.dispersion)
    np.testing.assert_array_equal(Anova(lm("mpg ~ wt + g", CARS), error), actual)


def test_tests_ignore_rows_of_zero_weight():
    fit, reduced = fit_with_zero_weights()
    for function in (Anova, waldtest, lrtest, ellipse):
        np.testing.assert_allclose(function(fit), function(reduced))


@pytest.mark.parametrize(
    ("name", "squared_radius"), [("awkward", 2 * r.qf(0.9, 2, 26)), ("poisson", r.qchisq(0.9, 2))]
)
def test_ellipse_lies_on_the_contour(name, squared_radius):
    fit = get_fit(name)
    names = ["g8", "wt"]
    offsets = (ellipse(fit, names, 0.9) - fit.coefficients[names]).to_numpy()
    actual = np.sum(offsets @ np.linalg.inv(r.vcov(fit).loc[names, names]) * offsets, axis=1)
    np.testing.assert_allclose(actual, squared_radius)


@pytest.mark.parametrize("name", list_fits("ellipse"))
def test_ellipse_matches_r(name):
    assert_numbers([ellipse(get_fit(name), level=0.9, npoints=6)], ANSWERS[f"ellipse: {name}"])


def test_ellipse_of_a_matrix_matches_r():
    outline = ellipse(CARS.iloc[:, :3].cov(), [0, 2], npoints=6)
    assert_numbers([outline], ANSWERS["ellipse of a matrix"])


def test_ellipse_of_a_correlation_uses_scale_and_centre():
    actual = ellipse(0.0, t=1, npoints=9, scale=[2, 3], centre=[10, 20])
    np.testing.assert_allclose(((actual["x"] - 10) / 2) ** 2 + ((actual["y"] - 20) / 3) ** 2, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: linearHypothesis(fit, "wt2 = 0"), "not valid at 'wt2=0'"),
        (lambda fit: linearHypothesis(fit, "wt = hp = 0"), "not valid at '=0'"),
        (lambda fit: linearHypothesis(fit, "wt * hp"), "not valid"),
        (lambda fit: linearHypothesis(fit, "wt ="), "not valid"),
        (lambda fit: linearHypothesis(fit, ["wt", "2 * wt"]), "linearly dependent"),
        (lambda fit: linearHypothesis(fit, "1 = 2"), "no coefficient"),
        (lambda fit: linearHypothesis(fit, [0, 1]), "has 2 columns"),
        (lambda fit: linearHypothesis(fit, "wt = 1", rhs=2), "rhs cannot be given"),
        (lambda fit: linearHypothesis(get_fit("awkward"), "wt"), "singular_ok=True"),
        (lambda fit: linearHypothesis(get_fit("awkward"), "double_wt", singular_ok=True), "uses"),
        (lambda fit: waldtest(fit, lm("mpg ~ qsec", CARS)), "not nested"),
        (lambda fit: waldtest(fit, "g", "hp", vcov=vcovHC(fit)), "must be a function"),
        (lambda fit: waldtest(fit, vcov=r.vcovCL(fit, "~ h")), "not positive definite"),
        (lambda fit: lrtest(fit, get_fit("excluded")), "32 and 31 rows"),
        (lambda fit: lrtest(get_fit("quasipoisson")), "no likelihood"),
        (lambda fit: lrtest(get_fit("rlm")), "no likelihood"),
        (lambda fit: Anova(fit, type=1), "type must be one of"),
        (lambda fit: Anova(fit, test_statistic="LR"), "test_statistic must be one of"),
        (lambda fit: Anova(get_fit("awkward"), type=3), "'double_wt'"),
        (lambda fit: Anova(get_fit("poisson"), vcov=vcovHC), 'test_statistic="Wald"'),
        (lambda fit: Anova(get_fit("poisson"), fit), "error applies only"),
        (lambda fit: ellipse(fit, ["wt"]), "2 different items"),
        (lambda fit: ellipse(get_fit("awkward"), [1, 2]), "aliased"),
    ],
)
def test_hypothesis_functions_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(get_fit("plain"))
