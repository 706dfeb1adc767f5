"""bptest, ncvTest, dwtest and boxcox."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from inference_fits import ANSWERS, CARS, fit_with_zero_weights, get_fit, list_fits
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import boxcox, bptest, dwtest, lm, ncvTest


def list_fields(test):
    return [test.ChiSquare, test.Df, test.p]


@pytest.mark.parametrize("name", list_fits("variance tests"))
def test_variance_tests_match_r(name):
    fit = get_fit(name)
    koenker = bptest(fit)
    original = bptest(fit, studentize=False)
    actual = [koenker.statistic, koenker.parameter, original.statistic, original.p_value]
    actual += [*list_fields(ncvTest(fit)), *list_fields(ncvTest(fit, "~ qsec + g"))]
    assert_numbers([actual], ANSWERS[f"variance tests: {name}"])


@pytest.mark.parametrize("name", list_fits("weighted ncvTest"))
def test_ncv_test_of_an_awkward_fit_matches_r(name):
    assert_numbers([list_fields(ncvTest(get_fit(name)))], ANSWERS[f"weighted ncvTest: {name}"])


def test_bptest_of_formulas_matches_r():
    actual = bptest("mpg~wt", "~ qsec + g", data=CARS)
    assert_numbers([actual.statistic], ANSWERS["bptest varformula"])
    assert actual.data_name == "mpg ~ wt"


def test_bptest_of_an_awkward_fit_is_n_times_r_squared():
    fit = get_fit("awkward")
    frame = CARS.assign(squares=r.resid(fit, "pearson") ** 2)
    expected = 31 * r.summary(lm("squares ~ wt + partial_hp + g", frame)).r_squared
    assert bptest(fit).statistic == pytest.approx(expected)
    assert bptest(fit).parameter == 4


@pytest.mark.parametrize("name", list_fits("dwtest"))
def test_dwtest_matches_r(name):
    fit = get_fit(name)
    exact = dwtest(fit)
    actual = [exact.statistic, exact.p_value, dwtest(fit, alternative="less", exact=False).p_value]
    assert_numbers([actual], ANSWERS[f"dwtest: {name}"], 1e-7)


def test_dwtest_matches_r_when_ordered_and_in_a_small_tail():
    for order in ("~ qsec", CARS["qsec"]):
        actual = dwtest("mpg ~ wt", order, "two.sided", data=CARS).p_value
        assert_numbers([actual], ANSWERS["dwtest ordered"], 1e-7)
    actual = dwtest(lm("Employed ~ Unemployed", r.data("longley"))).p_value
    assert actual == pytest.approx(ANSWERS["dwtest small tail"][0], rel=1e-6, abs=0)


def test_dwtest_of_a_weighted_fit_is_that_of_the_scaled_rows():
    actual = dwtest(lm("mpg ~ wt + offset(qsec)", CARS, weights="gear"))
    frame = CARS.assign(s=np.sqrt(CARS["gear"]))
    expected = dwtest(lm("I(s * (mpg - qsec)) ~ 0 + s + s:wt", frame))
    assert actual.p_value == pytest.approx(expected.p_value)


def test_residual_tests_print_as_r():
    plain = lm("mpg ~ wt + hp + g", CARS)
    assert_printout(repr(dwtest(plain)), ANSWERS["printout: dwtest"])
    assert_printout(repr(ncvTest(plain, "~wt+g")), ANSWERS["printout: ncvTest"])
    assert_printout(repr(boxcox(plain, plotit=False)), ANSWERS["printout: boxcox"])


def test_residual_tests_ignore_rows_of_zero_weight():
    fit, reduced = fit_with_zero_weights()
    assert bptest(fit).p_value == pytest.approx(bptest(reduced).p_value)
    assert dwtest(fit).p_value == pytest.approx(dwtest(reduced).p_value)
    assert ncvTest(fit).p == pytest.approx(ncvTest(reduced).p)
    np.testing.assert_allclose(boxcox(fit, plotit=False).y, boxcox(reduced, plotit=False).y)


@pytest.mark.parametrize("name", list_fits("boxcox"))
def test_boxcox_matches_r(name):
    fit = get_fit(name)
    actual = [boxcox(fit, [-1, 0, 0.01, 2], False).y, boxcox(fit).y[[1, 49, 98]]]
    assert_numbers(actual, ANSWERS[f"boxcox: {name}"])
    assert len(plt.get_fignums()) == 1


def test_boxcox_of_an_awkward_fit_is_the_profile_likelihood():
    fit = get_fit("awkward")
    powers = [-0.5, 1, 2]
    log_sum = np.log(fit.y).sum()
    expected = []
    for power in powers:
        refit = r.update(fit, data=CARS.assign(mpg=(CARS["mpg"] ** power - 1) / power))
        expected.append(r.logLik(refit) + (power - 1) * log_sum)
    np.testing.assert_allclose(np.diff(boxcox(fit, powers, False).y), np.diff(expected))


def test_boxcox_of_a_formula_equals_that_of_the_fit():
    actual = boxcox("mpg ~ wt + hp + g", data=CARS, plotit=False)
    np.testing.assert_array_equal(actual.y, boxcox(get_fit("plain"), plotit=False).y)
    assert not plt.get_fignums()


@pytest.mark.parametrize("function", [bptest, ncvTest, dwtest, boxcox])
def test_residual_tests_reject_a_glm(function):
    with pytest.raises(TypeError, match="not the poisson family"):
        function(get_fit("poisson"))


@pytest.mark.parametrize("function", [bptest, dwtest, boxcox])
def test_least_squares_tests_reject_rlm(function):
    with pytest.raises(TypeError, match="not one from rlm"):
        function(get_fit("rlm"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bptest(lm("mpg ~ 1", CARS)), "not constant"),
        (lambda: dwtest(lm("I(0 * mpg) ~ wt", CARS)), "all residuals of the fit are 0"),
        (lambda: ncvTest(lm("mpg ~ 1", CARS)), "not constant"),
        (lambda: ncvTest(get_fit("plain"), "~ partial_hp"), "Missing values in 'partial_hp'"),
        (lambda: dwtest(get_fit("plain"), [1, 2]), "order_by has length 2"),
        (lambda: boxcox(lm("am ~ wt", CARS)), "minimum of am is 0"),
        (lambda: boxcox(get_fit("plain"), [1e4]), "not finite"),
        (lambda: boxcox(get_fit("plain"), plotit=False, lamda=1), "'lamda'"),
    ],
)
def test_residual_tests_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
