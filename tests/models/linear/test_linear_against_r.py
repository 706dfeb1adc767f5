"""lm, glm and step against R. The variables have the names in the calls."""

import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

EXPECTED = load_answers("linear")
mtcars = r.data("mtcars")
state = r.data("state")
longley = r.data("longley")
Credit = r.data("Credit")
College = r.data("College")
Carseats = r.data("Carseats")
Hitters = r.data("Hitters")
Default = r.data("Default")
few = mtcars[:5]
two = mtcars[:2]
w = np.arange(1, 33) % 3

m = r.lm("mpg ~ wt + factor(cyl)", mtcars)
line = r.lm("mpg ~ wt", mtcars)
full = r.lm("Life.Exp ~ .", state)
weighted = r.lm("mpg ~ wt + hp", mtcars, weights=w)
logit = r.glm("am ~ wt + hp", "binomial", mtcars)
counts = r.glm("carb ~ hp + factor(cyl) + offset(log(wt))", "poisson", mtcars, weights="gear")
normal = r.glm("mpg ~ wt + hp", mtcars)
trials = r.glm("cbind(carb, gear) ~ wt", "binomial", mtcars, weights=w + 1)
FITS = {
    "m": m,
    "weighted": weighted,
    "logit": logit,
    "counts": counts,
    "normal": normal,
    "trials": trials,
}


def summarize_lm(formula, data):
    return r.summary(r.lm(formula, data))


PRINTOUTS = {
    "lm": lambda: m,
    "long call": lambda: r.lm(
        "Life.Exp ~ Population + Income + Illiteracy + Murder + HS.Grad + Frost", state
    ),
    "no coefficients": lambda: r.lm("mpg ~ 0", mtcars),
    "summary state": lambda: r.summary(r.lm("Life.Exp ~ .", state)),
    "summary weighted": lambda: r.summary(weighted),
    "anova": lambda: r.anova(r.lm("Balance ~ .", Credit)),
    "anova nested": lambda: r.anova(line, m, r.update(m, ". ~ . + hp * qsec")),
    "anova long": lambda: r.anova(r.update(full, ". ~ . - Area"), full),
    "drop1 scale": lambda: r.drop1(r.lm("mpg ~ . - hp", mtcars.iloc[:, :5]), scale=7),
    "drop1 long": lambda: r.drop1(full),
    "anova small": lambda: r.anova(r.lm("I(1/mpg/1000) ~ wt + hp + drat", mtcars)),
    "anova chisq": lambda: r.anova(line, m, test="Chisq"),
    "drop1": lambda: r.drop1(m, test="F"),
    "drop1 weighted chisq": lambda: r.drop1(r.update(weighted, weights=w + 1), test="Chisq"),
    "add1": lambda: r.add1(m, "~ . + hp + factor(gear) + wt:factor(cyl) + hp:wt", test="F"),
    "confint": lambda: r.confint(m, level=0.99),
    "vif": lambda: r.vif(m),
    "AIC": lambda: r.AIC(line, m),
    "summary normal": lambda: r.summary(normal),
    "anova logit": lambda: r.anova(logit),
    "anova normal": lambda: r.anova(normal),
    "anova glm nested": lambda: r.anova(r.update(logit, ". ~ wt"), logit),
    "drop1 logit": lambda: r.drop1(logit, test="Chisq"),
    "drop1 normal": lambda: r.drop1(normal, test="Chisq"),
    "add1 logit": lambda: r.add1(logit, "~ . + drat", test="Chisq"),
}
PRINTOUTS_WITHOUT_CALL = {
    "summary credit": lambda: summarize_lm("Balance ~ .", Credit),
    "summary college": lambda: summarize_lm("Apps ~ .", College),
    "summary longley": lambda: summarize_lm("Employed ~ .", longley),
    "summary wide names": lambda: summarize_lm(
        "Sales ~ ShelveLoc * poly(Price, degree = 2, raw = TRUE)", Carseats
    ),
    "summary few rows": lambda: summarize_lm("mpg ~ wt", few),
    "summary saturated": lambda: summarize_lm("wt ~ qsec", two),
    "summary mean": lambda: summarize_lm("mpg ~ 1", mtcars),
    "summary empty": lambda: summarize_lm("mpg ~ 0", mtcars),
    "summary no intercept": lambda: summarize_lm("mpg ~ 0 + wt + hp", mtcars),
    "summary aliased": lambda: summarize_lm("Salary ~ Hits + I(2 * Hits) + Years", Hitters),
    "summary no stars": lambda: summarize_lm("qsec ~ 0 + scale(drat)", mtcars),
    "glm": lambda: logit,
    "summary logit": lambda: r.summary(logit),
    "summary default": lambda: r.summary(r.glm("default ~ .", "binomial", Default)),
}
TRACES = {
    "step": lambda: r.step(r.lm("Life.Exp ~ .", state)),
    "step both": lambda: r.step(line, {"lower": "~ wt", "upper": "~ (wt + hp + factor(cyl))^2"}),
    "step forward": lambda: r.step(
        r.lm("Balance ~ 1", Credit),
        "~ Income + Limit + Rating + Cards + Student",
        direction="forward",
        k=6,
    ),
    "step lower only": lambda: r.step(
        r.lm("mpg ~ wt * hp + drat + gear", mtcars), {"lower": "~ gear"}
    ),
    "step glm": lambda: r.step(
        r.glm("US ~ Price + Advertising + ShelveLoc + Age", "binomial", Carseats)
    ),
    "step aliased": lambda: r.step(r.lm("mpg ~ wt + hp + I(wt + hp) + drat", mtcars)),
    "step Cp": lambda: r.step(r.lm("mpg ~ wt + hp + drat", mtcars), scale=7),
}


@pytest.mark.parametrize("name", PRINTOUTS)
def test_printout_matches_r(name):
    assert_printout(repr(PRINTOUTS[name]()), EXPECTED[name])


@pytest.mark.parametrize("name", PRINTOUTS_WITHOUT_CALL)
def test_printout_without_call_matches_r(name):
    assert_printout(repr(PRINTOUTS_WITHOUT_CALL[name]()), EXPECTED[name], without_call=True)


@pytest.mark.parametrize("name", TRACES)
def test_step_trace_matches_r(name, capsys):
    TRACES[name]()
    assert_printout(capsys.readouterr().out, EXPECTED[name])


@pytest.mark.parametrize("name", FITS)
def test_inference_diagnostics_and_residuals_match_r(name):
    fit = FITS[name]
    inference = [r.coef(r.summary(fit)), r.AIC(fit), r.BIC(fit), r.deviance(fit), r.fitted(fit)]
    assert_numbers(inference, EXPECTED[f"inference {name}"])
    diagnostics = [f(fit) for f in (r.hatvalues, r.rstandard, r.rstudent, r.cooks_distance)]
    assert_numbers(diagnostics, EXPECTED[f"diagnostics {name}"])
    assert_numbers([f(fit) for f in (r.dffits, r.dfbeta, r.dfbetas)], EXPECTED[f"influence {name}"])
    types = ("deviance", "pearson", "working", "response")
    assert_numbers([r.resid(fit, type) for type in types], EXPECTED[f"residuals {name}"])


def test_profile_limits_match_r():
    # R reads its limits from a spline through a few points of the profile.
    assert_numbers([r.confint(logit), r.confint(counts)], EXPECTED["profile limits"], rtol=2e-3)


def test_profile_limits_increase_deviance_by_chi_squared_quantile():
    for limit in r.confint(logit).loc["wt"]:
        restricted = r.glm("am ~ hp", "binomial", mtcars, offset=limit * mtcars["wt"])
        assert restricted.deviance - logit.deviance == pytest.approx(3.841458820694124, rel=1e-7)


def test_confint_under_separation_is_nan_only_for_divergent_coefficients():
    with pytest.warns(UserWarning, match="separated"):
        limits = r.confint(r.glm("am ~ hp + factor(carb)", "binomial", mtcars))
    assert_numbers([limits.loc["hp"]], EXPECTED["limits beside separation"], rtol=2e-2)
    assert limits.index[limits.isna().any(axis=1)].str[-1].tolist() == ["3", "6", "8"]


def test_formula_that_refers_to_fit_matches_r():
    scale_fit = r.lm("abs(resid(line)) ~ fitted(line)")
    reweighted = r.lm("mpg ~ wt", mtcars, weights="1 / line$fitted.values^2")
    assert_numbers([r.coef(scale_fit), r.coef(reweighted)], EXPECTED["a fit in a formula"])


def test_which_max_selects_row_by_numeric_label():
    auto = r.data("Auto")
    row_label = r.which_max(r.hatvalues(r.lm("mpg ~ horsepower", auto)))
    assert row_label == 117
    for subset in (
        r.complement(row_label, 392),
        r.complement([row_label], 392),
        auto.index.drop(row_label),
    ):
        fit = r.lm("mpg ~ horsepower", auto, subset=subset)
        assert_numbers([r.coef(fit)], EXPECTED["without the highest leverage"])


def test_fields_are_not_padded_under_na_exclude():
    incomplete_fit = r.lm("Salary ~ Hits + League", Hitters, na_action="exclude")
    parts = (
        incomplete_fit.residuals,
        incomplete_fit.fitted_values,
        r.summary(incomplete_fit).residuals,
        r.fitted(incomplete_fit),
    )
    assert list(map(len, parts)) == EXPECTED["unpadded fields"]


def test_pandas_cut_has_treatment_contrasts():
    fit = r.lm("mpg ~ band", mtcars.assign(band=pd.cut(mtcars["wt"], 3)))
    assert_numbers([r.coef(fit)], EXPECTED["intervals"])


def test_predictions_and_fit_statistics_match_r():
    no_intercept = r.glm("am ~ 0 + wt", "binomial", mtcars)
    assert_numbers(
        [fit.null_deviance for fit in (counts, trials, no_intercept)], EXPECTED["null deviances"]
    )
    predicted = r.predict(counts, few, type="response", se_fit=True)
    assert_numbers([predicted.fit, predicted.se_fit], EXPECTED["glm standard errors"])
    intervals = r.predict(weighted, few, interval="prediction", weights=range(1, 6))
    assert_numbers([intervals], EXPECTED["weighted intervals"])
    incomplete_fit = r.lm("Salary ~ Hits + League", Hitters, na_action="na.exclude")
    assert_numbers(
        [f(incomplete_fit)[:20] for f in (r.resid, r.hatvalues, r.predict)], EXPECTED["na.exclude"]
    )
    assert_numbers([r.glance(m), r.glance(logit)], EXPECTED["glance"])
    assert_numbers(
        [r.vif(logit), r.vif(r.lm("Balance ~ Income + Limit + Rating", Credit))],
        EXPECTED["vif values"],
    )
    assert_numbers(
        [r.coef(r.lm("mpg ~ wt", mtcars, offset="hp/100", subset="cyl > 4"))],
        EXPECTED["offset argument"],
    )
