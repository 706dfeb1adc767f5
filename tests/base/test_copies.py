"""Copies and pickles of a fit repeat its call."""

import copy
import pickle

import numpy as np
import pytest

import pyregs as r

CARS = r.data("mtcars")


@pytest.mark.parametrize(
    "arguments", [{"subset": "hp > 100"}, {"weights": "cyl"}, {"offset": "log(hp)"}]
)
def test_update_of_unpickled_fit_evaluates_text_arguments_in_new_data(arguments):
    fit = r.lm("mpg ~ wt", CARS, **arguments)
    restored = pickle.loads(pickle.dumps(fit))
    np.testing.assert_allclose(r.coef(r.update(restored, data=CARS[::-1])), r.coef(fit))
    np.testing.assert_allclose(r.coef(r.update(restored)), r.coef(fit))


def test_update_of_deep_copy_reads_other_columns():
    actual = r.update(copy.deepcopy(r.lm("mpg ~ wt", CARS)), ". ~ . + hp")
    np.testing.assert_allclose(r.coef(actual), r.coef(r.lm("mpg ~ wt + hp", CARS)))


def test_pickle_omits_starting_values_of_unused_rows():
    mustart = np.r_[123.456, np.ones(31)]
    fit = r.glm("carb ~ wt", "poisson", CARS, subset=range(1, 32), mustart=mustart)
    assert mustart[0].tobytes() not in pickle.dumps(fit)


def test_update_of_unpickled_fit_with_new_data_requires_its_subset_vector():
    restored = pickle.loads(pickle.dumps(r.lm("mpg ~ wt", CARS, subset=CARS["hp"] > 100)))
    with pytest.raises(ValueError, match="subset="):
        r.update(restored, data=CARS)
    assert r.nobs(r.update(restored, data=CARS, subset=None)) == len(CARS)
