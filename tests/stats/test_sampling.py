"""The types that `sample` returns, and its validation."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from pyregs import sample, set_seed
from pyregs._stats.sampling import sample_indices


@pytest.mark.parametrize("negate", [lambda train: -train, np.negative])
def test_negating_sampled_indices_raises_and_names_complement(negate):
    with pytest.raises(TypeError, match="complement"):
        negate(sample(10, 4))


@pytest.mark.parametrize("select", [lambda x: x[:2], lambda x: x[x > 2], np.sort, np.unique])
@pytest.mark.parametrize("population", [10, range(10)])
def test_negating_a_selection_of_sampled_indices_raises(select, population):
    train = sample(population, 6)
    np.testing.assert_array_equal(select(train), select(np.asarray(train)))
    with pytest.raises(TypeError, match="complement"):
        np.negative(select(train))


DERIVATIONS = [
    lambda x: x + 1,
    lambda x: -1 * x,
    lambda x: x > 2,
    lambda x: x[1],
    lambda x: x[x > 2] + 1,
    lambda x: x.copy(),
    lambda x: x.astype(float),
    lambda x: x.reshape(2, 3).T,
    lambda x: x.cumsum(),
    lambda x: x.sum(),
    lambda x: x @ x,
    lambda x: np.sort(a=x) + 1,
    lambda x: np.concatenate([x, x]),
    lambda x: np.r_[x, 1],
    lambda x: np.arange(12.0)[x],
    lambda x: np.arange(12.0).take(x),
    lambda x: np.add(x, 1, out=x),
    lambda x: pd.Series(np.arange(12)).iloc[x],
    lambda x: pd.Series(np.arange(12)).loc[x],
    lambda x: pd.Series(np.arange(6)) + x,
    lambda x: x + pd.Series(np.arange(6)),
    lambda x: -pd.Series(x),
    lambda x: -pd.Index(x),
    lambda x: -pd.DataFrame({"a": x}).assign(b=x),
    lambda x: pickle.loads(pickle.dumps(x)),
    copy.copy,
    copy.deepcopy,
    list,
    repr,
    str,
]


@pytest.mark.parametrize("derive", DERIVATIONS)
def test_sampled_indices_behave_as_a_plain_array(derive):
    set_seed(1)
    actual = derive(sample(12, 6))
    set_seed(1)
    expected = derive(sample_indices(12, 6))
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected)


def test_sampled_items_can_be_negated():
    assert sorted(-sample([1, 2, 3])) == [-3, -2, -1]


def test_sample_of_a_column_permutes_it_when_assigned():
    frame = pd.DataFrame({"x": np.arange(10.0)}, index=list("abcdefghij"))
    set_seed(1)
    frame["x"] = sample(frame["x"])
    set_seed(1)
    np.testing.assert_array_equal(frame["x"], sample(10))


@pytest.mark.parametrize("container", [pd.Categorical, pd.Series, pd.CategoricalIndex])
def test_sample_of_a_factor_keeps_its_levels(container):
    factor = pd.Categorical(["b", "a", None], ["c", "b", "a"], ordered=True)
    actual = sample(container(factor), 5, replace=True)
    assert type(actual) is pd.Categorical
    assert actual.dtype == factor.dtype


def test_sample_leaves_prob_unchanged():
    prob = np.array([1.0, 2.0, 3.0])
    sample(3, prob=prob)
    assert prob.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((3, 4), ValueError, "replace=True"),
        ((0, 1, True), ValueError, "from 0 items"),
        ((3, 3, False, [1, 0, 1]), ValueError, "2 items of positive probability"),
        ((3, 1, False, [1, 1]), ValueError, "prob has 2 values"),
        ((3, 1, [0.2, 0.3, 0.5]), TypeError, "prob="),
        (({1, 2},), TypeError, "not set"),
        ((pd.DataFrame({"a": [1]}),), TypeError, "iloc"),
    ],
)
def test_sample_rejects_invalid_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        sample(*arguments)
