import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyregs as r

mtcars = r.data("mtcars")
FITTERS = {
    "lm": r.lm,
    "glm": r.glm,
    "lm_ridge": r.lm_ridge,
    "glmnet": r.glmnet,
    "gglasso": r.gglasso,
    "lars": r.lars,
    "pcr": r.pcr,
    "regsubsets": r.regsubsets,
}
every_fitter = pytest.mark.parametrize("fitter", FITTERS.values(), ids=FITTERS)


@every_fitter
def test_update_sees_a_changed_column(fitter):
    cars = mtcars.copy()
    fit = fitter("mpg ~ wt + qsec", cars)
    expected_old = r.coef(fit)
    cars["hp"] = np.log(cars["hp"])
    cars["wt"] *= 2
    actual = r.update(fit, ". ~ . + hp")
    assert_allclose(r.coef(actual), r.coef(fitter("mpg ~ wt + qsec + hp", cars)))
    assert actual.call == f"{fitter.__name__}(formula = mpg ~ wt + qsec + hp, data = cars)"
    assert_allclose(r.coef(fit), expected_old)


@every_fitter
def test_update_of_an_unpickled_fit_uses_its_rows(fitter):
    fit = fitter("mpg ~ wt + hp + qsec", data=mtcars, subset="cyl > 4")
    actual = r.update(pickle.loads(pickle.dumps(fit)), ". ~ . - hp")
    assert_allclose(r.coef(actual), r.coef(r.update(fit, ". ~ . - hp")))


def test_update_changes_the_arguments_of_a_matrix_fit():
    x = mtcars[["wt", "hp"]]
    y = mtcars["mpg"]
    for fitter in (r.glmnet, r.lm_ridge):
        actual = r.update(fitter(x, y), lambda_=2)
        assert_allclose(r.coef(actual), r.coef(fitter(x, y, lambda_=2)))
    with pytest.raises(ValueError, match="no formula"):
        r.update(r.glmnet(x, y), ". ~ . - hp")


def test_update_and_add1_follow_a_name_assigned_an_extended_frame():
    cars = mtcars.copy()
    fit = r.lm("mpg ~ wt", cars)
    cars = cars.assign(z=np.arange(32))
    assert "z" in r.coef(r.update(fit, ". ~ . + z"))
    assert "z" in r.add1(fit, ". ~ . + z").index


def test_update_keeps_its_frame_when_a_loop_has_reassigned_the_name():
    fits = []
    for _, group in mtcars.groupby("am"):
        fits.append(r.lm("mpg ~ wt", group))
    with pytest.warns(r.DataWarning, match="data=group"):
        assert r.nobs(r.update(fits[0], ". ~ . + hp")) == 19


def test_update_evaluates_variables_again_in_the_same_scope():
    degree = 3
    fit = r.lm("mpg ~ poly(hp, degree)", mtcars)
    degree = 1
    assert r.update(fit, ". ~ . + wt").rank == degree + 2

    fit = r.lm("mpg ~ hp", mtcars)
    for _ in range(3):
        expected = r.coef(r.lm("mpg ~ hp", mtcars, weights=1 / r.fitted(fit) ** 2))
        fit = r.update(fit, weights="1 / fitted(fit)^2")
        assert_allclose(r.coef(fit), expected)


def test_update_keeps_the_variables_of_another_function():
    def fit_polynomial(degree):
        return r.lm("mpg ~ poly(hp, degree)", mtcars)

    fit = fit_polynomial(3)
    degree = 1
    assert r.update(fit, ". ~ . + wt").rank == 5
    assert r.update(fit, ". ~ poly(hp, degree)").rank == degree + 1


def test_fit_with_a_lambda_as_contrasts_pickles_and_updates():
    fit = r.lm("mpg ~ factor(cyl)", mtcars, contrasts={"factor(cyl)": lambda n: r.contr_sum(n)})
    assert_allclose(r.coef(r.update(pickle.loads(pickle.dumps(fit)))), r.coef(fit))
