import numpy as np
import pytest

import pyregs as r

cars = r.data("mtcars")
FOLDS = np.resize(list("abcde"), 32)
FORMULA = "mpg ~ ns(wt, 3) + I((hp - mean(hp))^2) + qsec + drat"
METHODS = {
    "lm": lambda d: r.lm(FORMULA, d, weights="carb"),
    "ridge": lambda d: r.lm_ridge(FORMULA, d, lambda_=[1, 10, 3]),
    "ridge by df": lambda d: r.lm_ridge(FORMULA, d, df=[2, 4]),
    "glmnet": lambda d: r.glmnet(FORMULA, d, lambda_=[1, 0.1], weights="carb"),
    "glmnet with shared sums": lambda d: r.glmnet(
        "mpg ~ wt + hp", d, lambda_=[1, 0.1], weights="carb"
    ),
    "gglasso": lambda d: r.gglasso(FORMULA, d, lambda_=[1, 0.1], standardize=True),
    "sqrt_lasso": lambda d: r.sqrt_lasso(FORMULA, d, lambda_=[2, 0.5]),
    "regsubsets": lambda d: r.regsubsets(FORMULA, d),
    "step": lambda d: r.step(r.lm(FORMULA, d), trace=0),
    "forward step": lambda d: r.step(r.lm("mpg ~ 1", d), "~ (wt + hp + qsec + drat)^2", trace=0),
}


@pytest.mark.parametrize("name", METHODS)
def test_each_fold_repeats_the_whole_call_on_its_training_rows(name):
    errors = r.cross_validate(METHODS[name](cars), foldid=FOLDS).errors
    for label in "abcde":
        train, test = cars[label != FOLDS], cars[label == FOLDS]
        fit = METHODS[name](train)
        squares = (np.array(r.predict(fit, test)).T - test["mpg"].to_numpy()) ** 2
        weights = test["carb"] if "weights" in fit.call else None
        np.testing.assert_allclose(errors.loc[label], np.average(squares, -1, weights), rtol=1e-6)


@pytest.mark.parametrize("formula", ["mpg ~ poly(wt, 2) + factor(am)", "mpg ~ ns(wt, 2)"])
def test_leave_one_out_equals_refitting(formula):
    fits = [r.lm(formula, cars.drop(row), weights="gear") for row in cars.index]
    residuals = [
        r.predict(fit, cars.iloc[[i]]).item() - cars["mpg"].iloc[i] for i, fit in enumerate(fits)
    ]
    cv = r.cross_validate(r.lm(formula, cars, weights="gear"), nfolds=32)
    assert cv.cvm == pytest.approx(np.average(np.square(residuals), weights=cars["gear"]))


def test_closed_form_of_cv_glm_equals_its_loop():
    fit = r.glm("mpg ~ poly(hp, 2)", cars)
    looped = r.cv_glm(cars, fit, cost=lambda y, mean: np.mean((y - mean) ** 2))
    np.testing.assert_allclose(r.cv_glm(cars, fit).delta, looped.delta)


def test_repeated_validation_sets():
    r.set_seed(1)
    cv = r.cross_validate(r.lm("mpg ~ wt", cars), holdout=0.25, repeats=3)
    r.set_seed(1)
    for error in cv.errors:
        train = r.sample(32, 24)
        residuals = cars["mpg"] - r.predict(r.lm("mpg ~ wt", cars, subset=train), cars)
        assert error == pytest.approx(np.mean(residuals.iloc[r.complement(train, 32)] ** 2))
    assert cv.cvsd == pytest.approx(cv.errors.sem())


def test_one_standard_error_rule_prefers_the_simpler_model():
    for fit, simplest in (
        (r.regsubsets("mpg ~ .", cars), min),
        (r.lm_ridge("mpg ~ .", cars, lambda_=range(0, 200, 5)), max),
    ):
        cv = r.cross_validate(fit, foldid=FOLDS)
        assert cv.best == cv.cvm.idxmin()
        assert cv.best_1se == simplest(cv.cvm.index[cv.cvm <= cv.cvup[cv.best]])
        assert r.coef(cv).equals(r.coef(fit, cv.best_1se))


def test_fold_labels_may_cover_rows_that_were_dropped():
    gaps = cars.assign(wt=cars["wt"].mask(cars["carb"] == 3))
    fit, used = r.lm("mpg ~ wt", gaps), gaps["wt"].notna()
    assert r.cross_validate(fit, foldid=FOLDS).cvm == r.cross_validate(fit, foldid=FOLDS[used]).cvm


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nfolds": 33}, "nfolds"),
        ({"nfolds": 1}, "nfolds"),
        ({"foldid": [1, 2]}, "length 2"),
        ({"foldid": [1] * 32}, "two different"),
        ({"holdout": 0.001}, "holdout"),
        ({"type_measure": "auc"}, "does not suit"),
    ],
)
def test_impossible_folds(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.cross_validate(r.lm("mpg ~ wt", cars), **arguments)


def test_failure_names_its_fold():
    with pytest.raises(ValueError, match=r"(?s)level '8' of factor\(carb\).*in fold a"):
        r.cross_validate(r.lm("mpg ~ factor(carb)", cars), foldid=FOLDS)
    with pytest.warns(r.SeparationWarning, match="class 'rare'"):
        r.cv_glmnet(
            cars[["wt"]], np.where(FOLDS == "c", "rare", "usual"), family="binomial", foldid=FOLDS
        )
