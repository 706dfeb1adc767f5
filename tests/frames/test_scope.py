"""The lookup of a formula's names in the caller's scope."""

import functools

import numpy as np
import pandas as pd
import pytest
lazy import scipy.special as special  # noqa: F401

import pyregs as r
from pyregs._frames.scope import Scope

CARS = r.data("mtcars")
degree = 5


def count_slopes(fit):
    return len(r.coef(fit)) - 1


def test_data_hides_the_callers_variables():
    wt = np.zeros(32)  # noqa: F841
    my_weight = np.arange(32.0)
    actual = r.lm("mpg ~ wt + np.sqrt(my.weight)", CARS)
    expected = r.lm("mpg ~ wt + root", CARS.assign(root=np.sqrt(my_weight)))
    np.testing.assert_allclose(r.coef(actual), r.coef(expected))


def test_running_enclosing_function_hides_a_global():
    degree = 2  # noqa: F841

    def create_statistic():
        return lambda d, i: count_slopes(r.lm("mpg ~ poly(wt, degree)", d, subset=i))

    assert r.boot(CARS, create_statistic(), 2).t0 == 2


@functools.cache
def create_fitter(degree):
    return lambda: r.lm("mpg ~ poly(wt, degree)", CARS)


class FitterFactory:
    def create_fitter(self, degree):
        return lambda: r.lm("mpg ~ poly(wt, degree)", CARS)


@pytest.mark.parametrize("factory", [create_fitter, FitterFactory().create_fitter])
def test_variable_of_a_returned_function_is_refused(factory):
    with pytest.raises(r.FormulaError, match=r"'degree' is a variable of .*create_fitter"):
        factory(2)()


def test_calling_function_does_not_hide_a_global():
    degree = 2  # noqa: F841
    assert count_slopes(fit_with_global_degree()) == 5


def fit_with_global_degree():
    return r.lm("mpg ~ poly(wt, degree)", CARS)


def test_scope_passes_through_pipe():
    degree = 2  # noqa: F841
    assert count_slopes(CARS.pipe((r.lm, "data"), "mpg ~ poly(wt, degree)")) == 2


def test_scope_resolves_lazy_imports_and_normalized_names():
    µ = 3  # noqa: F841
    actual = r.model_matrix("~ special.expit(wt - µ)", CARS).iloc[:, 1]
    np.testing.assert_allclose(actual, 1 / (1 + np.exp(3 - CARS["wt"])))


@pytest.mark.parametrize("term", ["T", "I(wt * T)", "log(T)", "I(wt * (T > 20))"])
def test_missing_column_t_is_not_true(term):
    with pytest.raises(r.FormulaError, match="'T' is not a column"):
        r.lm(f"mpg ~ {term}", CARS)


def test_t_is_true_as_an_option_even_if_new_data_has_such_a_column():
    fit = r.lm("mpg ~ poly(wt, 2, raw = T) + ifelse(am == T, wt, 0)", CARS)
    np.testing.assert_allclose(r.predict(fit, CARS.assign(T=20)), r.fitted(fit))


def test_new_data_stands_in_for_a_frame_named_in_the_formula():
    fit = r.lm("CARS$mpg ~ CARS$wt")
    assert r.predict(fit, {"wt": 0})[0] == pytest.approx(r.coef(fit).iloc[0])


def test_pandas_inputs_must_share_their_index():
    shuffled = CARS["hp"].sort_values()
    for call in (
        lambda: r.lm("mpg ~ shuffled", CARS),
        lambda: r.lm("mpg[shuffled > 100] ~ 1", CARS),
        lambda: r.lm("mpg ~ wt", CARS, weights=shuffled),
        lambda: r.lm("mpg ~ wt", CARS, subset=shuffled > 100),
        lambda: r.glmnet(CARS[["wt"]], CARS["mpg"], subset=shuffled > 100),
        lambda: r.lm("y ~ x", {"y": CARS["mpg"], "x": pd.Series(shuffled)}),
    ):
        with pytest.raises(r.DataError, match="index"):
            call()


def test_scope_contains_its_function_and_not_another():
    def get_inner_scope():
        return Scope()

    outer = Scope()
    inner = get_inner_scope()
    assert inner.contains_scope(outer.identity)
    assert not outer.contains_scope(inner.identity)
