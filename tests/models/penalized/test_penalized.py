"""What the penalized and subset fits share: selection of steps, and arguments matched by name."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyregs as r

state = r.data("state")
x = state.drop(columns="Life.Exp")
y = state["Life.Exp"]


@pytest.mark.parametrize("function", [r.glmnet, r.gglasso, r.sqrt_lasso])
def test_coef_solves_each_s_in_the_given_order(function):
    z = r.scale(x)
    fit = function(z, y, nlambda=4)
    lambdas = [0.03, fit.lambda_[1], 50, 0.03]
    for s, (_, actual) in zip(lambdas, r.coef(fit, s=lambdas).items()):
        assert_allclose(actual, r.coef(function(z, y, lambda_=s)), rtol=1e-6, atol=1e-9)


def test_missing_field_or_size_says_what_to_write():
    with pytest.raises(AttributeError, match=r"summary\(fit\)"):
        _ = r.lm("Life.Exp ~ .", state).r_squared
    with pytest.raises(ValueError, match="raise nvmax"):
        r.coef(r.regsubsets(x, y, nvmax=2), 3)


def test_regsubsets_id_is_the_size_with_forced_columns():
    fit = r.regsubsets(x, y, force_in=["Area"], force_out="Murder")
    assert r.coef(fit, 1).index.tolist() == ["(Intercept)", "Area"]
    actual = r.coef(fit, 3)
    refit = r.lm("y ~ .", x[actual.index[1:]])
    assert_allclose(actual, r.coef(refit))
    assert_allclose(r.vcov(fit, 3), r.vcov(refit))
    assert r.summary(fit).which.columns[[1, -1]].tolist() == ["Area", "Murder"]


def test_criteria_explain_a_missing_estimate_of_sigma():
    fit = r.regsubsets(x[:6], y[:6], method="forward", nvmax=3)
    with pytest.raises(ValueError, match="estimate of sigma"):
        _ = r.summary(fit).cp
    with pytest.warns(UserWarning, match="estimate of sigma"):
        assert r.criteria(fit)["R2"].is_monotonic_increasing
    with pytest.raises(ValueError, match="Backward"):
        r.regsubsets(x[:6], y[:6], method="backward")


def test_regsubsets_raises_beyond_max_nodes():
    noise = np.random.default_rng(1).normal(size=(60, 41))
    with pytest.raises(r.ConvergenceError, match="nvmax"):
        r.regsubsets(noise[:, 1:], noise[:, 0], nvmax=20, max_nodes=5)


def test_lars_meets_a_bound_on_the_norm():
    fit = r.lars(x, y)
    assert (r.coef(fit, s=5, mode="norm").abs() * fit.normx).sum() == pytest.approx(5)
    assert_allclose(r.coef(fit, s=1e9, mode="norm"), r.coef(r.lm("y ~ x")).iloc[1:])


def test_gglasso_takes_any_labels_in_any_order():
    z = r.scale(x)
    labels = list("abacbca")
    expected = r.coef(r.gglasso(z, y, labels, lambda_=0.1, pf={"c": 1, "b": 2, "a": 0.5}))
    actual = r.coef(
        r.gglasso(z.iloc[:, ::-1], y, dict(zip(z, labels)), lambda_=0.1, pf=[0.5, 2, 1])
    )
    assert_allclose(actual[expected.index], expected, atol=1e-8)


def test_labeled_arguments_are_matched_by_name_and_must_be_complete():
    columns = x[["Murder", "Frost"]]
    pd.testing.assert_frame_equal(r.scale(columns, columns.mean()[::-1]), r.scale(columns))
    reordered = pd.DataFrame([[5, 0], [0, 1]], columns=["Frost", "Murder"])
    actual = r.coef(r.lm_ridge(columns, y, lambda_=9, penalty=reordered))
    assert_allclose(actual, r.coef(r.lm_ridge(columns, y, lambda_=9, penalty=np.diag([1, 5]))))
    incomplete = pd.Series({"Frost": 0, "Frots": 1})
    for call in (
        lambda: r.glmnet(columns, y, lower_limits=incomplete[:1]),
        lambda: r.gglasso(columns, y, group=incomplete),
        lambda: r.lm_ridge(columns, y).bias(incomplete),
    ):
        with pytest.raises(ValueError, match="no value for 'Murder'"):
            call()
