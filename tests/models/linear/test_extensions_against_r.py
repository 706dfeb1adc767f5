"""glm_nb, rlm, several responses, and the further arguments of the generics, against R."""

import numpy as np
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

EXPECTED = load_answers("linear_extensions")
d = r.data("mtcars")
d = d.assign(g=d["cyl"].astype("category"), w=1 + np.arange(1, 33) % 3)
few = d.iloc[:3]
quine = r.data("quine")

linear = r.lm("mpg ~ hp + g", d)
weighted = r.lm("mpg ~ hp + g", d, weights="w")
counts = r.glm("carb ~ hp + g", r.poisson, d)
gamma = r.glm("mpg ~ hp + g", r.Gamma("log"), d)
quasi_counts = r.glm("carb ~ hp + g", r.quasipoisson, d)
absences = r.glm_nb("Days ~ Sex + Age + Eth", quine)
robust = r.rlm("mpg ~ hp + g", d)
multivariate = r.lm("cbind(mpg, wt, qsec) ~ hp + g", d)

PRINTOUTS = {
    "quasipoisson": lambda: quasi_counts,
    "summary quasipoisson": lambda: r.summary(quasi_counts),
    "summary correlation": lambda: r.summary(linear, correlation=True),
    "summary dispersion": lambda: r.summary(counts, dispersion=2, correlation=True),
    "anova Rao": lambda: r.anova(gamma, test="Rao"),
    "anova Rao reversed": lambda: r.anova(gamma, r.update(gamma, ". ~ hp"), test="Rao"),
    "anova Cp": lambda: r.anova(gamma, test="Cp"),
    "anova dispersion": lambda: r.anova(counts, dispersion=2),
    "anova scale": lambda: r.anova(r.update(linear, ". ~ hp"), linear, scale=3),
    "drop1 Rao": lambda: r.drop1(counts, test="Rao"),
    "drop1 scaled Rao": lambda: r.drop1(gamma, test="Rao"),
    "drop1 scale": lambda: r.drop1(counts, scale=2, test="Chisq"),
    "drop1 quasi": lambda: r.drop1(quasi_counts, test="Chisq"),
    "sumary lm": lambda: r.sumary(linear),
    "sumary Gamma": lambda: r.sumary(gamma),
    "sumary poisson": lambda: r.sumary(counts),
    "drop1 glm_nb": lambda: r.drop1(absences, test="Chisq"),
    "rlm": lambda: robust,
    "summary rlm": lambda: r.summary(robust, correlation=True),
    "anova rlm": lambda: r.anova(robust),
    "mlm": lambda: multivariate,
    "summary mlm": lambda: r.summary(r.lm("cbind(mpg, log(wt)) ~ hp", d)),
    "anova mlm": lambda: r.anova(multivariate),
    "anova mlm nested": lambda: r.anova(
        r.update(multivariate, ". ~ hp"), multivariate, test="Wilks"
    ),
}
TRACES = {
    "step test": lambda: r.step(r.glm("mpg ~ hp + wt + drat + gear", r.Gamma, d), test="F"),
    "step lm test": lambda: r.step(r.lm("mpg ~ hp + drat", d), "~ . + wt", test="Chisq"),
    "step glm_nb": lambda: r.step(absences),
    "stepAIC glm_nb": lambda: r.stepAIC(absences),
}
RLM_ARGUMENTS = {
    "huber": {"k": 1},
    "hampel": {"psi": r.psi_hampel, "a": 1, "b": 2, "c": 3, "maxit": 100},
    "bisquare": {"psi": "psi.bisquare", "init": [30, -3, 0]},
    "proposal 2": {"scale_est": "Huber"},
    "weights": {"weights": "w"},
    "case weights": {"weights": "w", "wt_method": "case"},
    "MM": {"method": "MM"},
}


@pytest.mark.parametrize("name", PRINTOUTS)
def test_printout_matches_r(name):
    assert_printout(repr(PRINTOUTS[name]()), EXPECTED[name])


@pytest.mark.parametrize("name", TRACES)
def test_step_trace_matches_r(name, capsys):
    TRACES[name]()
    assert_printout(capsys.readouterr().out, EXPECTED[name])


def test_glm_nb_printouts_match_r():
    assert_printout(repr(absences), EXPECTED["glm_nb"], without_call=True)
    assert_printout(repr(r.summary(absences)), EXPECTED["summary glm_nb"], without_call=True)
    with pytest.warns(r.InferenceWarning, match="theta fixed"):
        assert_printout(repr(r.anova(absences)), EXPECTED["anova glm_nb"])


@pytest.mark.parametrize("link", ["log", "sqrt", "identity"])
def test_glm_nb_with_weights_and_offset_matches_r(link):
    data = quine.assign(o=np.sin(np.arange(1, 147)) / 5, w=np.resize([1, 2], 146))
    fit = r.glm_nb("Days ~ Sex + Eth + offset(o)", data, "w", link=link, epsilon=1e-12)
    actual = [r.coef(r.summary(fit)).iloc[:, :2], fit.theta, fit.SE_theta, r.AIC(fit)]
    # R evaluates the information one Newton step before its final theta.
    assert_numbers([*actual, fit.null_deviance], EXPECTED[f"glm_nb {link}"], rtol=1e-4)


def test_glm_nb_comparison_matches_r():
    table = r.anova(absences, r.update(absences, ". ~ Sex"))
    actual = table.drop(columns=["Model", "Test"]).iloc[1]
    assert_numbers([actual], EXPECTED["glm_nb comparison"], rtol=1e-6)
    assert "1 vs 2" in repr(table)


@pytest.mark.parametrize("name", RLM_ARGUMENTS)
def test_rlm_matches_r(name):
    fit = r.rlm("mpg ~ wt + hp", d, **RLM_ARGUMENTS[name])
    actual = [r.coef(r.summary(fit)), fit.s, fit.w.iloc[:4], r.confint(fit, "wt")]
    actual += [r.predict(fit, few, interval="confidence"), r.AIC(fit), r.sigma(fit)]
    # R stops refining the S-estimate of an MM-estimate earlier.
    assert_numbers(actual, EXPECTED[f"rlm {name}"], rtol=1e-3 if name == "MM" else 1e-8)


def test_multivariate_generics_match_r():
    fit = multivariate
    actual = [r.vcov(fit).iloc[:2], r.confint(fit), r.sigma(fit), r.resid(fit).iloc[0]]
    actual += [r.anova(fit, test=test).iloc[2] for test in ("Roy", "Hotelling")]
    assert_numbers(actual, EXPECTED["mlm values"])


def test_predict_by_term_matches_r():
    result = r.predict(weighted, few, True, interval="prediction", type="terms", weights=[1, 2, 3])
    assert_numbers([result.fit, result.se_fit, result.lwr, result.upr], EXPECTED["terms"])
    constant = r.predict(weighted, type="terms").attrs["constant"]
    actual = [constant, r.predict(linear, few, type="terms", terms="g")]
    assert_numbers(actual, EXPECTED["terms constant"])
    actual = [r.predict(r.lm("mpg ~ 0 + g + hp", d), few, type="terms")]
    assert_numbers(actual, EXPECTED["terms without intercept"])


def test_predict_with_known_variances_matches_r():
    actual = [
        r.predict(linear, few, scale=2, df=5, interval="confidence"),
        r.predict(linear, few, interval="prediction", pred_var=4),
        r.predict(counts, few, se_fit=True, dispersion=3).se_fit,
    ]
    assert_numbers(actual, EXPECTED["predict scale"])


def test_lm_fields_match_r():
    actual = [weighted.effects, weighted.assign, r.logLik(weighted, REML=True)]
    assert_numbers(actual, EXPECTED["fields"])


def test_augment_matches_r():
    fitted = r.augment(weighted, se_fit=True, interval="confidence").loc[:, ".fitted":]
    predicted = r.augment(r.lm("log(mpg) ~ wt", d), newdata=few)[[".fitted", ".resid"]]
    assert_numbers([fitted.iloc[:3], predicted], EXPECTED["augment"])


def test_simulate_matches_r():
    classes = r.simulate(r.glm("factor(am) ~ wt", r.binomial, d), seed=1)["sim_1"]
    actual = [r.simulate(weighted, 2, seed=1).iloc[:3], classes.cat.codes + 1]
    assert_numbers([*actual, r.simulate(absences, seed=1).iloc[:10]], EXPECTED["simulate"])


def test_glm_start_and_control_match_r():
    fit = r.glm("am ~ wt", r.binomial, d, start=[1, -1], control={"epsilon": 1e-3})
    from_means = r.glm("carb ~ wt", r.poisson, d, mustart=d["carb"] + 1, epsilon=0.1)
    assert_numbers([r.coef(fit), fit.iter, r.coef(from_means)], EXPECTED["start"])


def test_quasi_with_zero_responses_matches_r():
    fit = r.glm("Days ~ Sex + Age", r.quasi("log", "mu^2"), quine)
    actual = [r.coef(r.summary(fit)).iloc[:, :2], fit.deviance]
    assert_numbers(actual, EXPECTED["quasi with zeros"])
