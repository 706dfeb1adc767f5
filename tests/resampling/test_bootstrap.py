import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import pyregs as r

cars = r.data("mtcars")


def compute_mean(x, index):
    return x[index].mean()


@pytest.mark.parametrize("container", [cars[["wt"]], {"wt": cars["wt"].to_numpy().copy()}])
def test_statistic_cannot_change_the_data(container):
    def scale_and_sum(table, index):
        table["wt"] *= 2
        return np.sum(table["wt"])

    result = r.boot(container, scale_and_sum, 5)
    np.testing.assert_allclose(result.t, 2 * cars["wt"].sum())
    np.testing.assert_array_equal(container["wt"], cars["wt"])


def test_boot_matches_values_by_name():
    result = r.boot(cars, lambda d, index: d["vs"].iloc[index].value_counts(), 40)
    assert (result.t[1] > result.t[0]).any()


def test_boot_rejects_values_with_other_names():
    with pytest.raises(ValueError, match=r"names.*boot_selection"):
        r.boot(cars, lambda d, index: r.coef(r.regsubsets("mpg ~ .", d.iloc[index]), 2), 40)


def test_boot_accepts_values_with_varying_row_labels():
    result = r.boot(cars, lambda d, index: d["mpg"].iloc[index].nlargest(2), 20)
    assert (result.t.iloc[:, 0] >= result.t.iloc[:, 1]).all()


def test_error_in_a_resample_keeps_its_type_and_names_the_resample():
    with pytest.raises(ZeroDivisionError, match="in resample 1"):
        r.boot(np.arange(30), lambda x, index: 1 / int(len(set(index)) == 30), R=5)


def test_bca_with_fewer_resamples_than_rows_follows_the_skew_and_survives_pickling():
    r.set_seed(1)
    result = r.boot(np.exp(2 * r.rnorm(600)), compute_mean, R=500)
    limits = r.boot_ci(result)
    assert (limits.loc["bca"] > limits.loc["perc"]).all()
    np.testing.assert_array_equal(r.boot_ci(pickle.loads(pickle.dumps(result))), limits)


def test_jackknife_and_regression_agree_on_the_influence_within_strata():
    r.set_seed(1)
    x = r.rnorm(40)
    strata = np.arange(40) % 4 == 0
    few, many = (r.boot(x, compute_mean, count, strata=strata) for count in (10, 100))
    np.testing.assert_allclose(few.estimate_influence(0), many.estimate_influence(0), atol=0.06)


def test_residual_bootstrap_pickles_and_has_the_other_intervals():
    errors = r.resid(r.lm("mpg ~ wt", cars)).to_numpy()
    r.set_seed(1)
    result = r.boot(cars, lambda d, index: (d["wt"] * errors[index]).mean(), R=20)
    with pytest.warns(r.InferenceWarning, match="no BCa"):
        limits = r.boot_ci(pickle.loads(pickle.dumps(result)))
    assert limits.notna().all(axis=1).tolist() == [True, True, True, False]


def test_boot_ci_does_not_store_a_float_for_each_row_and_resample():
    r.set_seed(1)
    result = r.boot(r.rnorm(400), compute_mean, R=20_000)
    tracemalloc.start()
    r.boot_ci(result)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 400 * 20_000 * 8 / 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strata": [1, 2]}, "each of the 32 rows"),
        ({"sim": "parametric"}, "ran_gen"),
        ({"ran_gen": lambda d, mle: d}, "parametric"),
        ({"sim": "balanced"}, "sim must be one of"),
    ],
)
def test_invalid_boot_option_raises(options, message):
    with pytest.raises(ValueError, match=message):
        r.boot(cars["wt"].to_numpy(), compute_mean, 5, **options)


def test_boot_selection_counts_an_absent_name_as_zero():
    def select_by_weight(part):
        return {"always": 1.0} | ({"heavy": 2.0} if part["wt"].mean() > cars["wt"].mean() else {})

    r.set_seed(1)
    result = r.boot_selection(cars, select_by_weight, R=50)
    r.set_seed(1)
    means = r.boot(cars["wt"].to_numpy(), compute_mean, R=50).t
    assert result.frequency.to_dict() == {"always": 1, "heavy": np.mean(means > cars["wt"].mean())}
    assert r.confint(result).loc["heavy"].tolist() == [0, 2]


def test_boot_selection_counts_an_interaction_once():
    r.set_seed(1)
    d = pd.DataFrame({"a": r.rnorm(90), "b": r.rnorm(90)})
    d["y"] = d["a"] + d["b"] + d["a"] * d["b"] + r.rnorm(90)
    result = r.boot_selection(d, lambda e: r.step(r.lm("y ~ 1", e), "~ a * b", trace=0), R=20)
    assert result.frequency.tolist() == [1] * 4


@pytest.mark.parametrize(("levels", "term"), [("abc", "g"), ([1, 2, 3], "factor(g)")])
def test_boot_selection_omits_a_resample_without_the_baseline(levels, term):
    table = pd.DataFrame({"g": np.repeat(list(levels), [2, 30, 30])})
    table["y"] = 10.0 * (table["g"] != levels[0]) + np.cos(np.arange(62)) / 10
    r.set_seed(1)
    with pytest.warns(r.InferenceWarning, match="baseline level"):
        result = r.boot_selection(table, lambda part: r.lm(f"y ~ {term}", part), 50)
    assert result.t.std().max() < 0.2
    assert result.frequency.tolist() == [1, 1, 1]


def test_matrix_statistic_is_read_by_columns():
    result = r.boot(np.arange(5.0), lambda x, index: np.array([[1, 2], [3, 4]]), R=2)
    assert np.asarray(result.t0).tolist() == [1, 3, 2, 4]
    assert np.asarray(result.t)[0].tolist() == [1, 3, 2, 4]
