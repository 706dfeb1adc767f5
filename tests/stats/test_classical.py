"""The classical tests against R's recorded answers, and their validation."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from recorded import assert_numbers, assert_printout, load_answers

from pyregs import (
    DataError,
    InferenceWarning,
    bartlett_test,
    chisq_test,
    cor_test,
    fisher_test,
    kruskal_test,
    ks_test,
    p_adjust,
    pnorm,
    runif,
    set_seed,
    shapiro_test,
    t_test,
    tidy,
    var_test,
)

ANSWERS = load_answers("classical")
FIELDS = ("statistic", "parameter", "p_value", "estimate", "conf_int", "stderr", "stdres")

# The printouts name these variables, so they have the names of those in classical.R.
d = pd.DataFrame(
    {
        "x": [1, 2, 0.5, 2, np.nan, 3, 1, 0, 4.5, 2, 1, 6],
        "y": [2, 1.5, 3, 7, 1, 4, 3, np.nan, 8, 3, 0.5, 5],
        "g": pd.Categorical([*"cbacbacbacb", None], ["c", "unused", "b", "a"]),
        "h": [0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1],
    }
)
x = [1.2, -0.4, 3.1, 0.7, 2.2, 5, 0.1]
y = [2.5, 0.3, 1.9, 4.4, 3.6, 6.1, -1]
u = np.sin(np.arange(1, 61))
v = np.cos(np.arange(1, 61) ** 2) + u / 5
one = [2.5]
samples = [x, d["x"], u]
counts = [8, 3, 12, 9]
square = [[12, 5], [3, 9]]
sparse = [[2, 0, 1], [0, 0, 0], [1, 4, 0], [0, 1, 1]]
wide = [[5, 1, 0, 7, 3, 2], [2, 4, 3, 4, 9, 1]]
large = [[1, 3, 6, 6], [2, 3, 7, 2], [1, 6, 4, 9], [0, 1, 5, 3]]

CALLS = {
    "t_one": lambda: t_test(d["x"], mu=1.5, conf_level=0.9),
    "t_welch": lambda: t_test(x, y, "less"),
    "t_pooled": lambda: t_test(d["x"], d["y"], "g", 0.25, var_equal=True),
    "t_pooled_single": lambda: t_test(x, one, var_equal=True),
    "t_paired": lambda: t_test(d["x"], d["y"], paired=True),
    "t_formula": lambda: t_test("log(y) ~ g", d, subset="g != 'b'"),
    "t_logical_group": lambda: t_test(formula="y ~ x > 1", data=d, var_equal=True),
    "t_intercept": lambda: t_test("y ~ 1", d),
    "pearson": lambda: cor_test(d["x"], d["y"], "greater", conf_level=0.8),
    "pearson_three": lambda: cor_test("~ x + y", d, subset=[0, 1, 2]),
    "kendall_exact": lambda: cor_test(x, y, "less", "kendall"),
    "kendall_ties": lambda: cor_test(d["x"], d["y"], method="k"),
    "kendall_continuity": lambda: cor_test(u, v, method="k", continuity=True),
    "spearman_enumerated": lambda: cor_test(x, y, method="s"),
    "spearman_greater": lambda: cor_test(x, y, "g", "s"),
    "spearman_series": lambda: cor_test(u, v, method="s"),
    "spearman_series_greater": lambda: cor_test(u, v, "g", "s"),
    "spearman_ties": lambda: cor_test(d["x"], d["y"], "l", "s", continuity=True),
    "variance": lambda: var_test(x, u, 2, "less", 0.9),
    "variance_formula": lambda: var_test("x ~ h", d),
    "bartlett": lambda: bartlett_test("y ~ g", d),
    "bartlett_vectors": lambda: bartlett_test(d["x"], d["g"]),
    "kruskal": lambda: kruskal_test("x ~ g", data=d),
    "kruskal_list": lambda: kruskal_test(samples),
    "shapiro": lambda: shapiro_test(d["x"]),
    "shapiro_small": lambda: shapiro_test(y),
    "ks_exact": lambda: ks_test(x, "pnorm", 1, sd=2),
    "ks_less": lambda: ks_test(u, pnorm, alternative="l"),
    "ks_ties": lambda: ks_test(d["y"], "pexp", 0.3),
    "ks_two": lambda: ks_test(x, u, alternative="l"),
    "ks_two_ties": lambda: ks_test("x ~ h", d),
    "ks_asymptotic": lambda: ks_test(d["x"], d["y"], alternative="g", exact=False),
    "chisq_yates": lambda: chisq_test(square),
    "chisq_uncorrected": lambda: chisq_test(square, correct=False),
    "chisq_factors": lambda: chisq_test(d["g"], d["h"]),
    "chisq_empty_row": lambda: chisq_test(sparse),
    "chisq_fit": lambda: chisq_test(counts, p=[1, 2, 3, 4], rescale_p=True),
    "chisq_fit_simulated": lambda: chisq_test(counts, simulate_p_value=True, B=500),
    "chisq_simulated": lambda: chisq_test(wide, simulate_p_value=True, B=500),
    "fisher_wide": lambda: fisher_test(wide),
    "fisher_large": lambda: fisher_test(large),
    "fisher_empty_row": lambda: fisher_test(sparse),
    "fisher_factors": lambda: fisher_test(d["g"], d["h"]),
    "fisher_simulated": lambda: fisher_test(sparse, simulate_p_value=True, B=500),
}


@pytest.mark.parametrize("name", CALLS)
def test_result_has_the_printout_numbers_warnings_and_draws_of_r(name):
    set_seed(1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = CALLS[name]()
    assert_printout(repr(result), ANSWERS[f"{name} printout"])
    fields = [getattr(result, field, None) for field in FIELDS]
    # The arctangent keeps infinite limits finite, for JSON.
    actual = [np.arctan(np.asarray(field)) for field in fields if field is not None]
    assert_numbers([*actual, bool(caught), runif(1)], ANSWERS[name], rtol=1e-6)
    assert all(warning.category is InferenceWarning for warning in caught)


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
def test_fisher_test_of_two_by_two_matches_r_within_its_root_tolerance(alternative):
    actual = fisher_test(square, or_=2, alternative=alternative, conf_level=0.9)
    expected_p_value, *expected_angles = ANSWERS[f"fisher {alternative}"]
    assert actual.p_value == pytest.approx(expected_p_value, rel=1e-10)
    actual_angles = np.arctan([actual.estimate, *actual.conf_int])
    np.testing.assert_allclose(actual_angles, expected_angles, atol=1.2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_fisher_p_value_does_not_depend_on_the_layout_of_the_table(seed):
    table = np.random.default_rng(seed).integers(1, 6, (3, 3))
    assert fisher_test(table.T[::-1]).p_value == pytest.approx(fisher_test(table).p_value)
    padded = np.pad(table[:2, :2], (0, 1))
    assert fisher_test(padded).p_value == pytest.approx(fisher_test(table[:2, :2]).p_value)


@pytest.mark.parametrize(
    "method", ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"]
)
def test_p_adjust_matches_r_and_keeps_labels(method):
    p = pd.Series([0.04, np.nan, 0.001, 0.3, 0.04, 0.012, 0.9, 0.02, 0.051], list("abcdefghi"))
    assert_numbers([p_adjust(p, method), p_adjust(p, method, 12)], ANSWERS[method])
    assert p_adjust(p, method).index.equals(p.index)


def test_chisq_test_matches_probabilities_by_label():
    actual = chisq_test(pd.Series({"b": 30, "a": 10}), p=pd.Series({"a": 0.25, "b": 0.75}))
    assert actual.expected.to_dict() == {"b": 30, "a": 10}


def test_cor_test_of_a_constant_warns_and_has_no_p_value():
    with pytest.warns(InferenceWarning, match="deviation of y is zero"):
        assert np.isnan(cor_test(x, [0.1] * 7).p_value)


def test_null_value_prints_with_seven_digits():
    assert "not equal to 0.3333333\n" in repr(t_test(x, mu=1 / 3))


def test_tidy_has_the_columns_of_broom():
    actual = tidy(t_test(x, y))
    expected = "estimate estimate1 estimate2 statistic p_value parameter conf_low conf_high"
    assert actual.columns.tolist() == [*expected.split(), "method", "alternative"]
    assert actual["estimate"].item() == pytest.approx(np.mean(x) - np.mean(y))
    assert tidy(var_test(x, u))[["num_df", "den_df"]].to_numpy().tolist() == [[6, 59]]


def test_result_survives_pickling_and_escapes_labels_in_html():
    result = t_test("y ~ g", {"y": x, "g": ["<b>"] * 3 + ["c"] * 4})
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert "mean in group &lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: t_test(d["x"], d["y"][::-1], paired=True), DataError, "another order"),
        (lambda: cor_test(d["x"], d["y"][::-1]), DataError, "another order"),
        (lambda: chisq_test(d["g"], d["h"][::-1]), DataError, "another order"),
        (lambda: kruskal_test(d["x"], d["g"][::-1]), DataError, "another order"),
        (lambda: t_test(x, u, paired=True), DataError, "7 and 60"),
        (lambda: t_test(x, paired=True), TypeError, "y is required"),
        (lambda: t_test("x ~ h", d, paired=True), ValueError, "paired"),
        (lambda: t_test("x ~ g", d), DataError, "exactly 2 levels, but has 3"),
        (lambda: t_test("x ~ g + h", d), DataError, "one group"),
        (lambda: t_test(x, subset=[0, 1]), TypeError, "subset="),
        (lambda: t_test(one), DataError, "x has 1"),
        (lambda: t_test([0, 0], [0, 0]), DataError, "constant"),
        (lambda: t_test([1, 2, np.inf]), DataError, "finite"),
        (lambda: t_test(x, conf_level=95), ValueError, "conf_level"),
        (lambda: cor_test("y ~ x", d), DataError, "no response"),
        (lambda: var_test(x), TypeError, "two samples"),
        (lambda: bartlett_test([x, one]), DataError, r"x\[1\] has 1"),
        (lambda: kruskal_test(x, ["a"] * 7), DataError, "same group"),
        (lambda: shapiro_test(np.arange(5001)), DataError, "5001"),
        (lambda: shapiro_test([1, 1, 1]), DataError, "identical"),
        (lambda: ks_test(x, "norm"), ValueError, "pnorm"),
        (lambda: ks_test(x, y, mean=1), TypeError, "mean"),
        (lambda: ks_test(x, y, exact=False, simulate_p_value=True), ValueError, "exact=True"),
        (lambda: chisq_test(pd.crosstab(d["g"], d["h"], margins=True)), DataError, "totals"),
        (lambda: chisq_test([1, -2]), ValueError, "not -2"),
        (lambda: chisq_test(counts, p=[1, 1, 1, 1]), ValueError, "rescale_p"),
        (lambda: fisher_test(wide, alternative="less"), ValueError, "alternative"),
        (lambda: fisher_test(np.full((5, 5), 200)), DataError, "simulate_p_value"),
        (lambda: p_adjust([0.1, 0.2], n=1), ValueError, "n must be at least 2"),
    ],
)
def test_invalid_input_raises_and_names_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
