"""The d, p and q functions, against R's recorded values and by their identities."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from recorded import load_answers
from scipy import stats

import pyregs
from pyregs import (
    DataError,
    DataWarning,
    dbinom,
    dgamma,
    dnorm,
    ilogit,
    logit,
    mahalanobis,
    mvrnorm,
    pbinom,
    pnorm,
    ppoints,
    ppois,
    pt,
    ptukey,
    punif,
    qbeta,
    qbinom,
    qnorm,
    qpois,
    qtukey,
    rnorm,
    set_seed,
)

NONCENTRAL_PARAMETER_COUNTS = {"t": 2, "chisq": 2, "f": 3, "beta": 3}


def parse_numbers(text):
    return np.array(text.split(), dtype=float)


def assert_function_matches(case, prefix, values, expected, **flags):
    """Compare an array call and scalar calls with R."""
    function = getattr(pyregs, prefix + case["distribution"])
    parameters = parse_numbers(case["parameters"]).tolist()
    is_noncentral = NONCENTRAL_PARAMETER_COUNTS.get(case["distribution"]) == len(parameters)
    tolerances = {"rtol": 1e-6, "atol": 1e-9} if is_noncentral else {"rtol": 1e-9, "atol": 1e-300}
    if flags.get("log"):
        tolerances["atol"] = max(tolerances["atol"], 1e-13)  # A log density can cross 0.
    values = parse_numbers(case[values])
    actual = function(values, *parameters, **flags)
    np.testing.assert_allclose(
        actual, parse_numbers(expected), **tolerances, err_msg=f"{function.__name__} {flags}"
    )
    scalars = [function(value, *parameters, **flags) for value in values.tolist()]
    np.testing.assert_allclose(scalars, actual, rtol=1e-13)


@pytest.mark.filterwarnings("ignore:x = 2.5 is not a whole number")
@pytest.mark.parametrize(
    "case",
    load_answers("distributions"),
    ids=lambda case: f"{case['distribution']} {case['parameters']}",
)
def test_distribution_matches_r(case):
    for log, expected in zip((False, True), case["density"]):
        assert_function_matches(case, "d", "x", expected, log=log)
    calls = [("p", "x", False), ("p", "x", True), ("q", "p", False), ("q", "log_p", True)]
    for tail in ("lower", "upper"):
        for (prefix, values, log_p), expected in zip(calls, case[tail]):
            assert_function_matches(
                case, prefix, values, expected, lower_tail=tail == "lower", log_p=log_p
            )


def test_studentized_range_of_two_means_is_a_scaled_t():
    expected = 2 * pt(-3 / np.sqrt(2), [7, np.inf])
    np.testing.assert_allclose(ptukey(3, 2, [7, np.inf], lower_tail=False), expected, rtol=1e-8)
    assert qtukey(1 - expected[0], 2, 7) == pytest.approx(3)


@pytest.mark.parametrize(("nmeans", "df"), [(3, 1), (10, 5), (100, 54), (5, 2000), (4, np.inf)])
def test_studentized_range_matches_adaptive_quadrature(nmeans, df):
    q = np.array([0.5, 4, 9])
    expected = stats.studentized_range.cdf(q, nmeans, df)
    np.testing.assert_allclose(ptukey(q, nmeans, df), expected, atol=1e-11)
    np.testing.assert_allclose(ptukey(q, nmeans, df, lower_tail=False), 1 - expected, atol=1e-11)
    assert qtukey(expected[1], nmeans, df) == pytest.approx(4)


@pytest.mark.parametrize("lower_tail", [True, False])
def test_discrete_quantile_inverts_the_distribution_function(lower_tail):
    expected = np.arange(15)
    probabilities = pbinom(expected, [20, 25, 30], 0.4, lower_tail)
    np.testing.assert_array_equal(qbinom(probabilities, [20, 25, 30], 0.4, lower_tail), expected)
    np.testing.assert_array_equal(qpois(ppois(expected, 6, lower_tail), 6, lower_tail), expected)


@pytest.mark.parametrize("df", [2.5, 3, 40])
def test_qt_inverts_pt_far_in_the_tail(df):
    expected = np.array([1e-30, 1e-99, 1e-150, 1e-300])
    np.testing.assert_allclose(pt(pyregs.qt(expected, df), df), expected, rtol=1e-10)


def test_qbeta_gives_the_clopper_pearson_limits_at_the_boundary():
    assert (qbeta(0.025, 0, 11), qbeta(0.975, 11, 0)) == (0, 1)


def test_arguments_are_recycled_column_by_column():
    np.testing.assert_array_equal(punif([[1, 1], [1, 1]], 0, [2, 4]), [[0.5, 0.5], [0.25, 0.25]])
    np.testing.assert_array_equal(punif([1, 2], 0, [2, 4, 8]), [0.5, 0.5, 0.125])
    assert dnorm([], [1, 2]).shape == (0,)
    assert dnorm([0]).shape == pt(0, 3, [0]).shape == (1,)


def test_result_has_the_type_and_labels_of_its_arguments():
    series = pd.Series([0.0, None], index=["a", "b"], dtype="Float64", name="z")
    expected = pd.Series([0.5, np.nan], index=["a", "b"], name="z")
    for actual in (pnorm(series), pnorm([0, 0], mean=series), ilogit(series)):
        pd.testing.assert_series_equal(actual, expected)
    pd.testing.assert_frame_equal(pnorm(series.to_frame()), expected.to_frame())
    assert type(pnorm(np.int64(0))) is type(logit(0.5)) is float


def test_dbinom_warns_of_a_fractional_count():
    with pytest.warns(DataWarning, match="1.5"):
        assert dbinom(1.5, 3, 0.5) == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: dnorm(0, sd=-2), ValueError, "sd must be .* not -2"),
        (lambda: pt(0, [3, 0]), ValueError, "df must be above 0, not 0"),
        (lambda: qnorm(95), ValueError, "p must be from 0 to 1, not 95"),
        (lambda: qnorm(0.5, log_p=True), ValueError, "at most 0 .* not 0.5"),
        (lambda: dgamma(1, 2, rate=-3), ValueError, "rate must be .* not -3"),
        (lambda: ptukey(1, 3, 5, nranges=2), ValueError, "nranges must be 1, not 2"),
        (lambda: pyregs.pchisq(1e4, 3, 2, False, True), ValueError, "noncentral"),
        (lambda: logit(2), ValueError, "not 2"),
        (lambda: pnorm("1"), TypeError, "q must be one or more numbers"),
        (lambda: pnorm(1, lower_tail="FALSE"), TypeError, "lower_tail"),
        (lambda: pnorm(pd.Series([1, 2]), pd.Series([1, 2], [1, 0])), DataError, "another order"),
        (lambda: mvrnorm(2, [0, 0], [[1, 2], [2, 1]]), ValueError, "eigenvalue -1"),
        (lambda: mvrnorm(2, [0, 0], [[1, 0.5], [0, 1]]), ValueError, "symmetric"),
        (lambda: mahalanobis([1, 1], [0, 0], [[1, 1], [1, 1]]), ValueError, "singular"),
    ],
)
def test_invalid_argument_raises_and_names_the_value(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_ppoints_changes_its_offset_above_ten_points():
    assert ppoints(10)[0] == pytest.approx(0.625 / 10.25)
    assert ppoints(np.zeros(11))[0] == pytest.approx(0.5 / 11)


def test_mvrnorm_transforms_the_normals_of_the_stream_column_by_column():
    covariance = [[2, 0.5], [0.5, 1]]
    set_seed(1)
    actual = mahalanobis(mvrnorm(5, [1, 2], covariance), [1, 2], covariance)
    set_seed(1)
    np.testing.assert_allclose(actual, (rnorm(10).reshape(2, 5) ** 2).sum(axis=0))


def test_mvrnorm_and_mahalanobis_match_variables_by_label():
    covariance = pd.DataFrame([[4.0, 1], [1, 1.0]], index=["a", "b"], columns=["a", "b"])
    draws = mvrnorm(9, pd.Series({"b": 1, "a": 2}), covariance, empirical=True)
    pd.testing.assert_frame_equal(draws[["a", "b"]].cov(), covariance)
    assert mahalanobis(draws, pd.Series({"a": 2, "b": 1}), covariance).sum() == pytest.approx(16)


def test_central_distributions_do_not_load_scipy_stats():
    code = "import sys, pyregs; pyregs.qt(0.9, 3); print('scipy.stats' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
