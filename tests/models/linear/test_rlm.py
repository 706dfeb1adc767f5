"""Robustness and invalid input of rlm."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARS = r.data("mtcars")


def test_rlm_mm_resists_outliers_in_x():
    rng = np.random.default_rng(1)
    x = rng.normal(size=60)
    y = 2 * x + rng.normal(0, 0.1, 60)
    x[:20] += 10
    assert r.coef(r.rlm("y ~ x", method="MM"))["x"] == pytest.approx(2, abs=0.1)
    assert np.polyfit(x, y, 1)[0] < 0.5


def test_rlm_mm_accepts_its_own_psi_by_name():
    actual = r.rlm("mpg ~ wt", CARS, method="MM", psi="psi.bisquare")
    expected = r.rlm("mpg ~ wt", CARS, method="MM")
    assert_allclose(r.coef(actual), r.coef(expected))


def test_rlm_fits_exact_majority():
    x = np.arange(11.0)
    fit = r.rlm("y ~ x", {"x": x, "y": np.where(x == 5, 50, 1 + 2 * x)}, psi=r.psi_bisquare)
    assert_allclose(r.coef(fit), [1, 2])
    assert fit.w[5] == 0


@pytest.mark.parametrize("wt_method", ["inv.var", "case"])
def test_rlm_ignores_rows_of_zero_weight(wt_method):
    is_used = CARS["cyl"] > 4
    actual = r.rlm("mpg ~ wt", CARS, is_used.astype(float), wt_method=wt_method)
    expected = r.rlm("mpg ~ wt", CARS[is_used])
    assert_allclose(r.coef(r.summary(actual)), r.coef(r.summary(expected)))


def test_rlm_warns_when_maxit_is_reached():
    with pytest.warns(r.ConvergenceWarning, match="maxit=2"):
        assert "without convergence" in repr(r.rlm("mpg ~ wt", CARS, maxit=2))


def test_rlm_is_refitted_in_each_fold():
    expected = [
        CARS["mpg"][label] - r.predict(r.rlm("mpg ~ wt", CARS.drop(label)), CARS)[label]
        for label in CARS.index
    ]
    actual = r.cv_glm(CARS, r.rlm("mpg ~ wt", CARS)).delta[0]
    assert actual == pytest.approx(np.mean(np.square(expected)))


def test_unpickled_rlm_keeps_psi_in_update():
    expected = r.rlm("mpg ~ wt", CARS, psi=r.psi_bisquare)
    actual = r.update(pickle.loads(pickle.dumps(expected)))
    assert_allclose(r.coef(actual), r.coef(expected))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.rlm("mpg ~ wt", CARS, c=4), "psi has no argument 'c'"),
        (lambda: r.rlm("mpg ~ wt", CARS, psi="tukey"), "not 'tukey'"),
        (lambda: r.rlm("mpg ~ wt", CARS, method="MM", psi=r.psi_huber), "determines psi"),
        (lambda: r.rlm("mpg ~ wt", CARS.iloc[1:3]), "more rows than coefficients"),
        (lambda: r.step(r.rlm("mpg ~ wt", CARS)), "does not minimize"),
    ],
)
def test_rlm_error_names_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
