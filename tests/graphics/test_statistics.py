"""The numbers behind the plots, compared with R's."""

import numpy as np
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r
from pyregs._core import lowess as lowess_solver

ANSWERS = load_answers("graphics")
CARS = r.data("mtcars")
WITH_MISSING = CARS["mpg"].mask(np.isin(np.arange(32), [2, 9]))


@pytest.mark.parametrize(
    ("name", "column", "options"),
    [
        ("lowess", "wt", {}),
        ("lowess narrow", "wt", {"f": 0.3, "iter": 1, "delta": 0}),
        ("lowess interpolated", "wt", {"f": 1.5, "iter": 0, "delta": 0.5}),
        ("lowess ties", "carb", {"f": 0.2}),
    ],
)
def test_lowess_matches_r(name, column, options):
    actual = r.lowess(CARS[column], CARS["mpg"], **options)
    assert_numbers([actual.y], ANSWERS[name])
    assert actual.x.tolist() == sorted(CARS[column])


@pytest.mark.parametrize("seed", range(5))
def test_lowess_is_equivariant_under_affine_maps(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 300))
    actual = r.lowess(1e6 + 8 * x, 5 - 2 * y).y
    expected = 5 - 2 * r.lowess(x, y).y
    np.testing.assert_allclose(actual, expected, rtol=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_lowess_interpolates_if_each_window_weights_two_points(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 5))
    np.testing.assert_allclose(r.lowess(x, y, delta=0).y, y[np.argsort(x)], atol=1e-9)


def test_lowess_gives_same_fit_without_stored_weights(monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    expected = r.lowess(x, y).y
    monkeypatch.setattr(lowess_solver, "_MAX_STORED_ELEMENTS", 0)
    np.testing.assert_array_equal(r.lowess(x, y).y, expected)


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("default", CARS["wt"], {}),
        ("count", CARS["disp"], {"breaks": 15}),
        ("Scott", CARS["hp"], {"breaks": "Scott"}),
        ("FD", CARS["hp"], {"breaks": "FD"}),
        ("left-closed", CARS["carb"], {"right": False}),
        ("unequal", CARS["mpg"], {"breaks": [10, 15, 21, 35]}),
        ("constant", [1234.5] * 3, {}),
        ("zero", [0, 0, np.nan, np.inf], {}),
    ],
)
def test_hist_matches_r(name, values, options):
    actual = r.hist(values, plot=False, **options)
    fields = [actual.breaks, actual.counts, actual.density, actual.mids, actual.equidist]
    assert_numbers(fields, ANSWERS[f"hist {name}"])


def test_boxplot_matches_r_with_empty_group_and_outliers():
    actual = r.boxplot("qsec ~ cyl + vs", CARS, range=0.5)
    fields = [actual.stats, actual.n, actual.conf, actual.out, actual.group]
    assert_numbers(fields, ANSWERS["boxplot"])
    assert actual.names == ANSWERS["boxplot names"]


@pytest.mark.parametrize(
    "arguments", [([1, 2, 3], [5, 7]), ([[1, 2, 3], [5, 7]],), ({"1": [1, 2, 3], "2": [5, 7]},)]
)
def test_boxplot_accepts_samples_of_different_lengths(arguments):
    actual = r.boxplot(*arguments, plot=False)
    assert actual.stats[2].tolist() == [2, 6]
    assert actual.names == ["1", "2"]


def test_qqnorm_matches_r():
    assert_numbers([r.qqnorm(WITH_MISSING, plot_it=False).x], ANSWERS["qqnorm"])
    assert_numbers([r.qqnorm(CARS["mpg"].iloc[:8], datax=True).y], ANSWERS["qqnorm small"])


def test_qqline_passes_through_quartiles_of_each_type():
    sample = CARS["wt"].iloc[:30]
    r.qqnorm(sample)
    actual = []
    for quantile_type in range(1, 10):
        line = r.qqline(sample, distribution=lambda p: p, qtype=quantile_type).lines[-1]
        actual.append(np.interp([0.25, 0.75], *np.transpose([line.get_xy1(), line.get_xy2()])))
    assert_numbers(actual, ANSWERS["quartiles"])


@pytest.mark.parametrize("estimate_type", ["correlation", "covariance", "partial"])
def test_acf_matches_r(estimate_type):
    y = CARS["mpg"].to_numpy()
    assert_numbers([r.acf(y, type=estimate_type).acf], ANSWERS[f"acf {estimate_type}"])
    actual = repr(r.acf(y, 6, estimate_type, plot=False))
    assert_printout(actual, ANSWERS[f"acf printout {estimate_type}"])


def test_acf_matches_r_with_missing_values_and_without_centering():
    actual = r.acf(WITH_MISSING, 5, na_action="na.pass", plot=False)
    assert_numbers([actual.acf], ANSWERS["acf missing"])
    actual = r.acf(CARS["mpg"], 5, demean=False, plot=False)
    assert_numbers([actual.acf], ANSWERS["acf uncentered"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.lowess(CARS["wt"], WITH_MISSING), "y has 2 missing"),
        (lambda: r.lowess([1, 2, 3], [1, 2]), "x has 3, y has 2"),
        (lambda: r.lowess(CARS["wt"], CARS["mpg"].iloc[::-1]), "another order"),
        (lambda: r.lowess([1, 2], [1, 2], f=0), "f must be"),
        (lambda: r.hist(CARS["mpg"], [15, 20]), "do not cover mpg"),
        (lambda: r.hist([1, 2], [0, 1, 1, 2]), "1 more than once"),
        (lambda: r.hist([np.nan]), "no finite value"),
        (lambda: r.hist([1], freq=True, prob=True), "contradicts"),
        (lambda: r.boxplot("mpg ~ am", CARS, names=["a"]), "1 values for 2 boxes"),
        (lambda: r.acf(WITH_MISSING), "missing values"),
        (lambda: r.acf([2, 2, 2]), "constant"),
        (lambda: r.acf(CARS), "one column"),
        (lambda: r.qqline([1, 2], probs=[0.5, 0.5]), "probs must be"),
        (lambda: r.halfnorm([1, 2], labs=["a"]), "labs has 1"),
    ],
)
def test_invalid_input_raises_specific_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
