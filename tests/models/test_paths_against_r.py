"""The models with a path, on the state data, against R's recorded answers."""

import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

ANSWERS = load_answers("paths")
STATE = r.data("state")
HITTERS = r.data("Hitters")
X = STATE.drop(columns="Life.Exp")
Y = STATE["Life.Exp"]
FOLD_IDS = np.arange(50) % 5
WEIGHTS = 1 + np.arange(1, 51) % 3
LAMBDAS = np.array([0.3, 0.1, 0.02])
TWO_CLASSES = np.where(Y > 71, "long", "short")
THREE_CLASSES = pd.cut(Y, 3, labels=list("abc"))
GROUPS = [1, 1, 2, 2, 3, 3, 4]
RIDGE_FIT = r.lm_ridge("Life.Exp ~ .", STATE, lambda_=[0, 0.5, 10])

PRINTOUTS = {
    "select": lambda: r.select(RIDGE_FIT),
    "glmnet": lambda: r.glmnet(X, Y, thresh=1e-7),
    "glmnet long grid": lambda: r.glmnet(X, Y, lambda_=np.logspace(4, -6, 11), thresh=1e-7),
    "glmnet coef": lambda: r.coef(r.glmnet(X, Y, lambda_=[1, 0.1], thresh=1e-7)),
    "glmnet coef at s": lambda: r.coef(r.glmnet(X, Y, thresh=1e-7), s=0.1),
    "cv.glmnet": lambda: r.cv_glmnet(X, Y, control={"thresh": 1e-7}),
    "cv.glmnet coef": lambda: r.coef(r.cv_glmnet(X, Y, thresh=1e-7)),
    "regsubsets": lambda: r.summary(r.regsubsets("Life.Exp ~ .", STATE, nvmax=3, nbest=2)),
    "regsubsets hitters": lambda: r.summary(
        r.regsubsets("Salary ~ .", HITTERS, nvmax=11, method="forward")
    ),
    "lars": lambda: r.lars(X, Y),
    "lars summary": lambda: r.summary(r.lars(X, Y)),
    "pcr summary": lambda: r.summary(r.pcr("Salary ~ .", HITTERS, scale=True, validation="CV")),
    "plsr summary": lambda: r.summary(r.plsr("Life.Exp ~ .", data=STATE, validation="LOO")),
    "gglasso": lambda: r.gglasso(r.scale(X), Y, nlambda=4),
}
CV_ARGUMENTS = {
    "cv weights offset": {"y": Y, "weights": WEIGHTS, "offset": WEIGHTS / 10, "lambda_": LAMBDAS},
    "cv mae by row": {"y": Y, "type_measure": "mae", "grouped": False, "lambda_": LAMBDAS},
    "cv poisson": {"y": (Y - 66).round(), "family": "poisson", "lambda_": LAMBDAS},
    "cv binomial sweeps": {"y": TWO_CLASSES, "family": "binomial", "nlambda": 12, "thresh": 1e-7},
    "cv counts": {
        "y": np.c_[WEIGHTS, (Y - 66).round()],
        "family": "binomial",
        "lambda_": LAMBDAS / 10,
    },
    "cv auc weights": {
        "y": TWO_CLASSES,
        "family": "binomial",
        "weights": WEIGHTS,
        "lambda_": LAMBDAS / 2,
        "type_measure": "auc",
    },
    **{
        f"cv multinomial {name}": {
            "y": THREE_CLASSES,
            "family": "multinomial",
            "lambda_": LAMBDAS / 2,
            "type_measure": name,
        }
        for name in ("deviance", "class", "mse", "mae")
    },
}


@pytest.mark.parametrize("name", PRINTOUTS)
def test_printout_matches_r(name):
    r.set_seed(1)
    actual = repr(PRINTOUTS[name]())
    if "glmnet" in name:
        # R has no line for the solver's mode.
        actual, _, mode_line = actual.rpartition("\n")
        assert "thresh" in mode_line
    assert_printout(actual, ANSWERS[name], without_call=True)


@pytest.mark.parametrize("name", CV_ARGUMENTS)
def test_cv_glmnet_matches_r(name):
    cv = r.cv_glmnet(X, foldid=FOLD_IDS, **CV_ARGUMENTS[name])
    assert_numbers([cv.cvm, cv.cvsd, cv.nzero, cv.lambda_min, cv.lambda_1se], ANSWERS[name], 1e-6)


def test_ridge_matches_r():
    assert_numbers(
        [r.coef(RIDGE_FIT), RIDGE_FIT.scaled_coef, RIDGE_FIT.GCV, RIDGE_FIT.xm, RIDGE_FIT.ym],
        ANSWERS["ridge"],
    )
    assert_numbers(
        [r.coef(r.lm_ridge("Life.Exp ~ 0 + .", STATE, lambda_=2))], ANSWERS["ridge no intercept"]
    )


def test_glmnet_matches_r():
    fit = r.glmnet(X, Y, dfmax=3, thresh=1e-7)
    assert_numbers([fit.a0, fit.df, r.deviance(fit), fit.nulldev], ANSWERS["glmnet fields"])
    assert_numbers(
        [r.coef(r.glmnet(X, Y, thresh=1e-7), s=0.05, exact=True)], ANSWERS["glmnet exact"]
    )
    classes = r.glmnet(X, THREE_CLASSES, "multinomial", lambda_=LAMBDAS / 2)
    assert_numbers([r.predict(classes, X[:3])], ANSWERS["multinomial link"], 1e-6)


def test_cv_gglasso_matches_r():
    r.set_seed(5)
    cv = r.cv_gglasso(r.scale(X), Y, GROUPS, lambda_=LAMBDAS)
    assert_numbers([cv.cvm, cv.cvsd, cv.lambda_min, cv.lambda_1se], ANSWERS["cv.gglasso"], 1e-6)
    for loss in ("misclass", "loss"):
        cv = r.cv_gglasso(
            r.scale(X), np.sign(Y - 71), GROUPS, LAMBDAS / 3, loss, foldid=FOLD_IDS, loss="logit"
        )
        assert_numbers([cv.cvm, cv.cvsd], ANSWERS[f"cv.gglasso {loss}"], 1e-6)


def test_lars_matches_r():
    path = r.lars(X, Y)
    at_lambdas = r.coef(path, s=[3, 0.1], mode="lambda")
    assert_numbers([r.coef(path, s=2.5), at_lambdas, path.R2, path.actions], ANSWERS["lars modes"])
    r.set_seed(2)
    cv = r.cv_lars(X, Y, K=5, type="lar")
    assert_numbers([cv.index, cv.cv, cv.cv_error], ANSWERS["cv.lars steps"])


def test_regsubsets_matches_r():
    fit = r.regsubsets("Life.Exp ~ .", STATE, weights=WEIGHTS)
    summary = r.summary(fit)
    assert_numbers(
        [summary.bic, summary.cp, summary.adjr2, r.vcov(fit, 2)], ANSWERS["regsubsets weights"]
    )
    summary = r.summary(r.regsubsets(X, Y, intercept=False))
    assert_numbers(
        [summary.rsq, summary.adjr2, summary.cp, summary.bic], ANSWERS["regsubsets no intercept"]
    )


def test_plsr_matches_r():
    r.set_seed(3)
    fit = r.plsr("Life.Exp ~ .", 3, data=STATE, scale=True, validation="CV", segments=7)
    errors = [r.MSEP(fit, kind, STATE[:9]) for kind in ("train", "CV", "adjCV", "test")]
    assert_numbers([r.coef(fit, intercept=True), errors], ANSWERS["plsr"])
    cars = r.data("mtcars")
    uncentered = r.pcr("mpg ~ wt + qsec", cars, center=False, validation="LOO")
    slopes = r.coef(r.plsr("mpg ~ wt + qsec - 1", cars, 1))
    assert_numbers([slopes, r.MSEP(uncentered)], ANSWERS["plsr without intercept"])
