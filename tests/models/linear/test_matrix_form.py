"""rlm and glm_nb from x and y."""

import pickle

import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARS = r.data("mtcars")
X = CARS[["wt", "qsec"]]


def test_rlm_of_matrix_has_no_intercept():
    stack = r.data("stackloss")
    actual = r.coef(r.rlm(stack.iloc[:, :3].to_numpy(), stack["stack.loss"].to_numpy()))
    assert actual.index.tolist() == ["X1", "X2", "X3"]
    assert_allclose(actual, [0.8024504, 1.0954637, -0.6239163], rtol=1e-6)  # From MASS.


@pytest.mark.parametrize(
    ("function", "formula"), [(r.rlm, "hp ~ wt + qsec - 1"), (r.glm_nb, "hp ~ wt + qsec")]
)
def test_matrix_form_matches_formula(function, formula):
    options = {"weights": CARS["gear"], "subset": range(2, 30)}
    actual = function(X, CARS["hp"], **options)
    expected = function(formula, CARS, **options)
    restored = r.update(pickle.loads(pickle.dumps(actual)))
    for fit in (actual, restored, function(x=X, y=CARS["hp"], **options)):
        assert_allclose(r.coef(r.summary(fit)), r.coef(r.summary(expected)), rtol=1e-6)
        assert_allclose(r.predict(fit, X.iloc[:, ::-1]), r.predict(expected, CARS))
        assert r.resid(fit).index.equals(r.resid(expected).index)


def test_matrix_form_rejects_formula_with_x():
    with pytest.raises(TypeError, match="not formula and x"):
        r.rlm("hp ~ wt", CARS, x=X)


def test_step_rejects_matrix_form():
    with pytest.raises(ValueError, match="needs a fit from a formula"):
        r.step(r.glm_nb(X, CARS["hp"]))
