"""Every family and link against every generic, with weights and an offset."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, load_answers

import pyregs as r

EXPECTED = load_answers("linear_families")
ROW_COUNT = 60
RESPONSES = {
    "gaussian": "positive",
    "binomial": "cbind(success, failure)",
    "quasibinomial": "cbind(success, failure)",
    "poisson": "count",
    "quasipoisson": "count",
    "Gamma": "positive",
    "inverse_gaussian": "positive",
    "negative_binomial": "count",
}
QUASI_CASES = {
    "constant": ("positive", "sqrt"),
    "mu(1-mu)": ("proportion", "logit"),
    "mu": ("count", r.power(1 / 3)),
    "mu^2": ("positive", "log"),
    "mu^3": ("positive", "inverse"),
}

# The F test of a binomial or Poisson fit, and its weighted simulation, warn as they do in R.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*F test", "ignore:simulate ignores")


@cache
def build_data():
    r.set_seed(1)
    data = pd.DataFrame({name: r.rnorm(ROW_COUNT) for name in "xzu"})
    data["g"] = np.resize(["a", "b", "c"], ROW_COUNT)
    data["w"] = np.resize([1, 2], ROW_COUNT)
    signal = np.exp(0.15 * data["x"] + np.where(data["g"] == "b", 0.15, 0))
    data["positive"] = 4 * signal * r.rgamma(ROW_COUNT, 20, 20)
    data["count"] = r.rpois(ROW_COUNT, 12 * signal)
    data["success"] = r.rbinom(ROW_COUNT, 30, 0.3 * signal)
    return data.assign(failure=30 - data["success"], proportion=data["success"] / 30)


@cache
def fit_case(name, option):
    if name == "quasi":
        response, link = QUASI_CASES[option]
        family = r.quasi(link, option)
    else:
        response = RESPONSES[name]
        arguments = [5] if name == "negative_binomial" else []
        family = getattr(r, name)(*arguments, link=option)
    data = build_data()
    level = data[response].mean() if response in ("positive", "count") else 0.3
    data = data.assign(o=0.03 * family.linkfun(level) * np.sin(np.arange(1, ROW_COUNT + 1)))
    return r.glm(f"{response} ~ x + g + z + offset(o)", family, data, weights="w"), data


def compute_summary(fit, data):
    summary = r.summary(fit)
    statistics = [summary.dispersion, r.deviance(fit), fit.null_deviance, fit.iter]
    statistics += [r.AIC(fit), r.BIC(fit), r.sigma(fit), r.vcov(fit).iloc[1, 2]]
    return [r.coef(summary).iloc[[0, 4]], statistics]


def compute_anova(fit, data):
    return [
        r.anova(fit, test="F").iloc[2],
        r.anova(fit, test="Rao").iloc[2, 4:],
        r.anova(fit).iloc[3],
        r.anova(r.update(fit, ". ~ . - g"), fit, test="Chisq").iloc[1],
    ]


def compute_drop1(fit, data):
    cases = [("Chisq", "g"), ("F", "z"), ("Rao", "g")]
    return [r.drop1(fit, test=test).loc[term] for test, term in cases]


def compute_add1(fit, data):
    cases = [("Chisq", "~ . + u"), ("F", "~ . + x:g")]
    rows = [r.add1(fit, scope, test=test).iloc[1] for test, scope in cases]
    return [*rows, r.add1(fit, "~ . + u", test="Rao").iloc[1, -1]]


def compute_predictions(fit, data):
    means = r.predict(fit, data.iloc[[1]], "response", True)
    terms = r.predict(fit, data.iloc[[1]], "terms", True)
    return [r.confint_default(fit, 1), means.fit, means.se_fit, terms.fit, terms.se_fit]


def compute_residuals(fit, data):
    types = ("deviance", "pearson", "working", "response", "partial")
    columns = [".fitted", ".hat", ".sigma", ".cooksd", ".std.resid"]
    return [*(r.resid(fit, type).iloc[1] for type in types), r.augment(fit)[columns].iloc[1]]


def compute_cv_glm(fit, data):
    r.set_seed(2)
    return [r.cv_glm(data, fit, K=3).delta]


GENERICS = {
    "summary": compute_summary,
    "anova": compute_anova,
    "drop1": compute_drop1,
    "add1": compute_add1,
    "confint": lambda fit, data: [r.confint(fit, [0, 1])],
    "predict": compute_predictions,
    "residuals": compute_residuals,
    "cv_glm": compute_cv_glm,
    "step": lambda fit, data: [r.step(fit, "~ . + u", trace=0).steps["AIC"]],
    "simulate": lambda fit, data: [r.simulate(fit, 2, seed=3)["sim_2"].iloc[:3]],
}


@pytest.mark.parametrize("key", EXPECTED)
def test_generic_matches_r_for_family_and_link(key):
    name, option, generic = key.split()
    actual = GENERICS[generic](*fit_case(name, option))
    # R reads its limits from a spline through a few points of the profile.
    assert_numbers(actual, EXPECTED[key], rtol=1e-3 if generic == "confint" else 1e-6)
