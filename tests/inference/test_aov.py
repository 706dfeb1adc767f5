"""aov, model_tables and TukeyHSD."""

import pickle
import re

import numpy as np
import pytest
from inference_fits import ANSWERS, CARS, get_fit
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import TukeyHSD, aov, model_tables, summary

WARPBREAKS = r.data("warpbreaks")
NPK = r.data("npk")
UNBALANCED = aov("mpg ~ g * h", CARS)
ALIASED = aov("mpg ~ g + wt + double_wt + partial_hp", CARS)
BALANCED = aov("breaks ~ wool * tension", WARPBREAKS)

PRINTOUTS = {
    "aov": lambda: UNBALANCED,
    "aov aliased": lambda: ALIASED,
    "aov balanced": lambda: aov("yield ~ N * P", NPK, contrasts=dict.fromkeys("NP", "contr.sum")),
    "aov summary": lambda: summary(ALIASED, intercept=True),
    "aov split": lambda: summary(BALANCED, split={"tension": {"L": 0, "Q": 1}}),
    "aov saturated": lambda: summary(aov("breaks ~ wool * tension", WARPBREAKS.iloc[::9])),
    "TukeyHSD": lambda: TukeyHSD(BALANCED, [1, 2], ordered=True),
    "effects unbalanced": lambda: model_tables(UNBALANCED),
    "means unbalanced": lambda: model_tables(aov("hp ~ g * h", CARS), "means"),
    "effects balanced": lambda: model_tables(BALANCED, se=True),
    "means balanced": lambda: model_tables(BALANCED, "means", se=True),
    "means of three factors": lambda: model_tables(
        aov("yield ~ N * P * K", NPK), "means", cterms="N:P:K"
    ),
}


def remove_call(text):
    return re.sub(r"aov\(formula.*(\n    .*\))?", "aov()", text)


@pytest.mark.parametrize("name", PRINTOUTS)
def test_result_prints_as_r(name):
    actual = PRINTOUTS[name]()
    expected = remove_call("\n".join(ANSWERS[f"printout: {name}"])).split("\n")
    assert_printout(remove_call(repr(actual)), expected)
    assert actual._repr_html_().startswith("<div")
    assert repr(pickle.loads(pickle.dumps(actual))) == repr(actual)


def test_aov_coef_omits_aliased_coefficients():
    assert "double_wt" not in r.coef(ALIASED)
    assert np.isnan(r.coef(ALIASED, complete=True)["double_wt"])


def test_aov_keeps_its_class_when_refitted():
    assert isinstance(r.update(UNBALANCED, ". ~ . - g:h"), r.AovFit)
    assert isinstance(r.step(UNBALANCED, trace=0), r.AovFit)


def test_aov_summary_equals_anova_for_an_awkward_fit():
    fit = get_fit("awkward")
    np.testing.assert_allclose(summary(aov(fit)), r.anova(fit))
    assert r.tidy(aov(fit))["term"].tolist() == ["wt", "partial_hp", "g", "Residuals"]


def test_tukey_matches_r_with_an_empty_cell():
    actual = TukeyHSD(aov("mpg ~ g * factor(gear)", CARS), conf_level=0.9)["g:factor(gear)"]
    assert_numbers([actual.iloc[:9]], ANSWERS["TukeyHSD empty cell"], 1e-4)


def test_tukey_omits_a_covariate():
    with pytest.warns(r.DataWarning, match="'wt'"):
        actual = TukeyHSD(aov("mpg ~ g + wt + h", CARS))
    assert list(actual) == ["g", "h"]
    assert_numbers([actual["h"]], ANSWERS["TukeyHSD covariate"], 1e-4)


def test_tukey_of_two_weighted_groups_is_the_t_interval():
    fit = aov("mpg ~ h + offset(wt)", CARS, weights="w")
    actual = TukeyHSD(fit)["h"].iloc[0]
    np.testing.assert_allclose(actual[["lwr", "upr"]], r.confint(fit).loc["h1"], rtol=1e-6)


def test_tukey_plot_draws_each_interval():
    comparisons = TukeyHSD(BALANCED, "tension")
    axis = r.plot(comparisons, las=1)
    actual = [line.get_xdata() for line in axis.lines[:3]]
    np.testing.assert_array_equal(actual, comparisons["tension"][["lwr", "diff", "upr"]])
    assert r.tidy(comparisons)["contrast"].tolist() == ["M-L", "H-L", "H-M"]


def test_model_tables_of_a_balanced_design_are_the_cell_means():
    actual = model_tables(BALANCED, "means")
    expected = WARPBREAKS.pivot_table("breaks", "wool", "tension")
    np.testing.assert_allclose(actual.tables["wool:tension"], expected)
    assert actual.n == {"wool": 27, "tension": 18, "wool:tension": 9}


def test_model_tables_warns_for_se_of_an_unbalanced_design():
    with pytest.warns(r.InferenceWarning, match="unbalanced"):
        assert model_tables(UNBALANCED, se=True).se is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aov("yield ~ N + Error(block)", NPK), "strata are not supported"),
        (lambda: aov("cbind(mpg, hp) ~ g", CARS), "one response"),
        (lambda: TukeyHSD(aov("mpg ~ cyl", CARS)), r"write factor\(x\)"),
        (lambda: TukeyHSD(BALANCED, "tensoin"), "Did you mean 'tension'"),
        (lambda: TukeyHSD(get_fit("poisson")), "not GlmFit"),
        (lambda: TukeyHSD(BALANCED, conf_level=95), "conf_level"),
        (lambda: model_tables(get_fit("rlm")), "not RlmFit"),
        (lambda: summary(BALANCED, split={"tension": {"Q": 2}}), "count from 0"),
    ],
)
def test_aov_functions_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
