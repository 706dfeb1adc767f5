"""glmnet's relaxed fits, other families and assessment tools, against tests/reference/glmnet.R."""

import numpy as np
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

ANSWERS = load_answers("glmnet")
RTOL = 2e-6  # R's iterations converge to about this.

stores = r.data("Carseats")[:120]
x = stores[["Price", "Income", "Advertising", "CompPrice"]]
y = stores["Sales"]
is_high = (y > 8).astype(int)
shelf = stores["ShelveLoc"]
time = stores["Age"] // 4
weights = stores["Education"] / 10
offset = stores["Population"] / 1000
foldid = np.arange(120) % 4
lambdas = np.array([0.15, 0.04, 0.005])
right_censored = r.Surv(time, is_high)
stratified = r.stratifySurv(r.Surv(time / 2, time, is_high), shelf)
responses = np.column_stack([y, time])


def assert_recorded(name, *actual):
    assert_numbers(actual, ANSWERS[name], RTOL)


def assert_recorded_printout(name, result):
    without_mode_line = repr(result).rpartition("\n")[0]
    assert_printout(without_mode_line, ANSWERS[name], without_call=True)


def list_measures(assessment):
    return [assessment[name] for name in assessment.keys()]  # noqa: SIM118


def test_relaxed_gaussian_fit_matches_r():
    fit = r.glmnet(x, y, weights=weights, offset=offset, lambda_=9 * lambdas, relax=True)
    assert_recorded("relaxed gaussian", r.coef(fit, gamma=0.3), fit.relaxed.dev_ratio)


def test_relaxed_fit_repeats_the_last_refit_beyond_maxp():
    fit = r.glmnet(x, y, lambda_=[3, *9 * lambdas], relax=True, maxp=2)
    assert_recorded("relaxed beyond maxp", r.coef(fit, gamma=0))
    assert_recorded_printout("relaxed printout", fit)


def test_relaxed_fit_keeps_limits():
    fit = r.glmnet(x, y, lambda_=9 * lambdas, relax=True, upper_limits=0.05)
    assert_recorded("relaxed with limits", r.coef(fit, gamma=0))


def test_relaxed_fit_under_thresh_has_r_digits():
    fit = r.glmnet(x, y, relax=True, thresh=1e-7)
    assert_recorded("relaxed under thresh", r.coef(fit, s=[0.9, 0.3], gamma=0.5))


@pytest.mark.parametrize(("family", "response"), [("binomial", is_high), ("cox", stratified)])
def test_relaxed_likelihood_fit_matches_r(family, response):
    fit = r.glmnet(r.scale(x), response, family, lambda_=lambdas, relax=True)
    assert_recorded(f"relaxed {family}", r.coef(fit, gamma=0))


def test_relaxed_multinomial_fit_matches_r():
    fit = r.glmnet(x, shelf, "multinomial", lambda_=lambdas / 2, relax=True)
    assert_recorded("relaxed multinomial", r.predict(fit, x[:2], type="response", gamma=0.5))


def test_relaxed_mgaussian_fit_matches_r():
    fit = r.glmnet(x, responses, "mgaussian", lambda_=9 * lambdas, relax=True)
    assert_recorded("relaxed mgaussian", *r.coef(fit, gamma=0.5).values())


def test_relaxed_cv_has_r_choices_and_draws():
    r.set_seed(1)
    cv = r.cv_glmnet(x, y, relax=True, nfolds=4, nlambda=12, thresh=1e-7)
    curve = cv.relaxed.statlist["g:0.25"]
    coefficients = r.coef(cv), r.coef(cv, s="lambda.min"), r.coef(cv, s=0.1)
    assert_recorded(
        "relaxed cv under thresh", curve["cvm"], curve["cvsd"], cv.cvm, *coefficients, r.runif(1)
    )
    assert_recorded_printout("relaxed cv printout", cv)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_fit_with_every_option_matches_r(ties):
    options = {"alpha": 0.7, "penalty_factor": range(4), "cox_ties": ties}
    fit = r.glmnet(x, stratified, "cox", weights, offset, lambda_=lambdas, **options)
    assert_recorded(f"cox {ties}", r.coef(fit), fit.dev_ratio, fit.nulldev)


@pytest.mark.parametrize("grouped", [True, False])
def test_cox_cv_deviance_matches_r(grouped):
    options = {"foldid": foldid, "grouped": grouped, "family": "cox", "cox_ties": "efron"}
    cv = r.cv_glmnet(x, stratified, weights, offset, lambdas, **options)
    assert_recorded(f"cox cv grouped {str(grouped).upper()}", cv.cvm, cv.cvsd)


def test_cox_concordance_assessment_and_curves_match_r():
    cv = r.cv_glmnet(x, stratified, weights, None, lambdas, "C", foldid=foldid, family="cox")
    assert_recorded("cox cv C", cv.cvm, cv.cvsd, cv.lambda_min, cv.lambda_1se)
    assessment = r.assess_glmnet(cv, x, stratified, weights, s=lambdas[1])
    assert_recorded("cox assessment", assessment.deviance, assessment.C)
    curves = r.survfit(cv, s=lambdas[1], newx=x[:3], newstrata=shelf[:3])
    fields = curves.time, curves.n_risk, curves.n_event, curves.surv, curves.strata
    assert_recorded("stratified curves", *fields)
    assert r.survfit(cv).strata.index.tolist() == ["Bad", "Good", "Medium"]


def test_cindex_with_tied_risks_matches_r():
    risk = x["Advertising"]
    assert_recorded("Cindex", r.Cindex(risk, right_censored, weights), r.Cindex(risk, stratified))


def test_survfit_of_new_rows_matches_r():
    fit = r.glmnet(x, right_censored, "cox", lambda_=lambdas)
    assert_recorded("curves of new rows", r.survfit(fit, s=lambdas[1], newx=x[:2]).surv)


@pytest.mark.parametrize(
    ("name", "response", "family", "options"),
    [
        ("cox", stratified, "cox", {}),
        ("mgaussian", responses, "mgaussian", {}),
        ("grouped", shelf, "multinomial", {"type_multinomial": "grouped"}),
        ("probit", is_high, r.binomial("probit"), {}),
        ("Gamma", time, r.Gamma, {}),
        ("gaussian object", y, r.gaussian(), {"alpha": 0.5}),
        ("poisson object", time, r.poisson(), {"weights": weights}),
        ("quasipoisson", time, r.quasipoisson(), {"offset": offset}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_default_grid_starts_and_ends_as_in_r(name, response, family, options):
    fit = r.glmnet(x, response, family, **options)
    assert_recorded(f"grid {name}", fit.dim[1], fit.lambda_[0], fit.dev_ratio[-1], fit.nulldev)


def test_gaussian_object_does_not_scale_the_ridge_term():
    fit = r.glmnet(x, y, r.gaussian(), alpha=0, lambda_=9 * lambdas)
    assert_recorded("ridge of a gaussian object", r.coef(fit))


def test_family_object_takes_successes_first():
    counts = np.column_stack([time, 21 - time])
    fit = r.glmnet(x, counts, r.binomial("cloglog"), lambda_=lambdas / 9)
    assert_recorded("counts under a family object", r.coef(fit))


def test_family_object_cv_matches_r():
    cv = r.cv_glmnet(x, is_high, weights, None, lambdas, foldid=foldid, family=r.binomial("probit"))
    measures = r.assess_glmnet(cv, x, is_high)
    assert_recorded("probit cv", cv.cvm, cv.cvsd, measures.deviance, measures.mse, measures.mae)
    assert cv.name == "GLM Deviance"


def test_mgaussian_cv_matches_r():
    offsets = np.column_stack([offset, -offset])
    options = {"foldid": foldid, "keep": True, "family": "mgaussian"}
    cv = r.cv_glmnet(x, responses, weights, offsets, 9 * lambdas, "mae", **options)
    assert_recorded("mgaussian cv", cv.cvm, cv.cvsd, cv.fit_preval[:2])


def test_grouped_multinomial_cv_matches_r():
    options = {"family": "multinomial", "type_multinomial": "grouped"}
    cv = r.cv_glmnet(x, shelf, lambda_=lambdas / 2, foldid=foldid, **options)
    measures = list_measures(r.assess_glmnet(cv, x, shelf, s="lambda.min"))
    assert_recorded("grouped cv", cv.cvm, cv.cvsd, *measures)


def test_prevalidated_measures_match_r():
    options = {"foldid": foldid, "keep": True, "family": "binomial"}
    cv = r.cv_glmnet(x, is_high, weights, None, lambdas, "auc", **options)
    assessment = r.assess_glmnet(cv.fit_preval, newy=is_high, weights=weights, family="binomial")
    assert_recorded("prevalidated measures", cv.cvm, cv.cvsd, *list_measures(assessment))
    assert_recorded("roc", r.roc_glmnet(cv.fit_preval, newy=is_high)[1].head(12))
    assert_printout(repr(r.confusion_glmnet(cv, x, is_high, s=lambdas[2])), ANSWERS["confusion"])


def test_big_glm_with_limits_matches_r():
    assert_recorded("bigGlm", r.coef(r.bigGlm(x, is_high, "binomial", lower_limits=-0.02)))


def test_control_sets_the_path_rules():
    def get_lambdas(**control):
        return r.glmnet(x, y, thresh=1e-7, control=control).lambda_

    grids = get_lambdas(fdev=0.01), get_lambdas(devmax=0.3), get_lambdas(devmax=0.01, mnlam=9)
    assert_recorded("path rules", *map(len, grids), get_lambdas(eps=0.1).min())
