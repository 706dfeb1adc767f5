"""vcovHC, vcovCL, coeftest and coefci."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from inference_fits import ANSWERS, CARS, fit_with_zero_weights, get_fit, list_fits
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import coefci, coeftest, lm, vcovCL, vcovHC

HC_TYPES = ("const", "HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5")


@pytest.mark.parametrize("name", list_fits("vcovHC"))
def test_vcov_hc_matches_r(name):
    fit = get_fit(name)
    actual = [vcovHC(fit, type).iloc[1, :2] for type in HC_TYPES]
    actual.append(vcovHC(fit, sandwich=False).iloc[1])
    assert_numbers(actual, ANSWERS[f"vcovHC: {name}"], 1e-6)


@pytest.mark.parametrize("name", list_fits("vcovCL"))
def test_vcov_cl_matches_r(name):
    fit = get_fit(name)
    matrices = [
        vcovCL(fit, CARS["carb"]),
        vcovCL(fit, "~ carb", "HC1", cadjust=False),
        vcovCL(fit, "~ carb + gear"),
        vcovCL(fit, CARS[["carb", "gear"]], multi0=True),
        vcovCL(fit, [CARS["carb"], CARS["gear"]], fix=True),
    ]
    assert_numbers([matrix.iloc[1, :2] for matrix in matrices], ANSWERS[f"vcovCL: {name}"], 1e-6)


@pytest.mark.parametrize("name", list_fits("vcovCL with leverage"))
def test_vcov_cl_leverage_correction_matches_r(name):
    clusters = np.tile(np.arange(8), 4)
    actual = [vcovCL(get_fit(name), clusters, type).iloc[1, :2] for type in ("HC2", "HC3")]
    assert_numbers(actual, ANSWERS[f"vcovCL with leverage: {name}"], 1e-6)


def test_vcov_cl_hc3_is_the_jackknife_for_a_weighted_fit():
    clusters = np.tile(np.arange(8), 4)
    fit = lm("mpg ~ wt + g", CARS, weights="gear")
    refits = [lm("mpg ~ wt + g", CARS[clusters != k], weights="gear") for k in range(8)]
    changes = np.array([refit.coefficients - fit.coefficients for refit in refits])
    np.testing.assert_allclose(vcovCL(fit, clusters, "HC3"), changes.T @ changes)


@pytest.mark.parametrize("name", list_fits("coeftest"))
def test_coeftest_matches_r(name):
    fit = get_fit(name)
    actual = [
        coeftest(fit).iloc[1],
        coeftest(fit, vcovHC, type="HC1").iloc[1],
        coefci(fit, 1, 0.9, vcovHC),
    ]
    assert_numbers(actual, ANSWERS[f"coeftest: {name}"], 1e-5)


def test_coeftest_prints_as_r():
    assert_printout(repr(coeftest(get_fit("awkward"))), ANSWERS["printout: coeftest"])
    assert_printout(repr(coeftest(get_fit("poisson"), vcovHC)), ANSWERS["printout: coeftest z"])


def test_coeftest_aligns_vcov_by_name():
    fit = get_fit("plain")
    covariance = vcovHC(fit)
    actual = coeftest(fit, covariance.iloc[::-1, ::-1])
    np.testing.assert_array_equal(actual, coeftest(fit, covariance.to_numpy()))
    assert r.tidy(actual, conf_int=True)["conf_low"].tolist() == r.confint(actual)["2.5 %"].tolist()


def test_sandwich_ignores_rows_of_zero_weight():
    fit, reduced = fit_with_zero_weights()
    for type in HC_TYPES:
        np.testing.assert_allclose(vcovHC(fit, type), vcovHC(reduced, type))
    np.testing.assert_allclose(vcovCL(fit, "~ carb"), vcovCL(reduced, "~ carb"))


def test_vcov_hc_accepts_omega():
    fit = get_fit("plain")
    actual = vcovHC(fit, omega=lambda residuals, leverage, df: residuals**2 / (1 - leverage))
    np.testing.assert_allclose(actual, vcovHC(fit, "HC2"))
    np.testing.assert_allclose(vcovHC(fit, omega=fit.residuals**2), vcovHC(fit, "HC0"))


@pytest.mark.filterwarnings("ignore:R would drop")
def test_vcov_hc_slopes_do_not_depend_on_a_large_shift():
    shifted = lm("mpg ~ I(hp + 1e12) + wt", CARS)
    expected = vcovHC(lm("mpg ~ hp + wt", CARS)).iloc[1:, 1:]
    np.testing.assert_allclose(vcovHC(shifted).iloc[1:, 1:], expected, rtol=1e-9)


def test_vcov_hc_warns_for_unit_leverage():
    with pytest.warns(r.InferenceWarning, match="Ferrari Dino"):
        actual = vcovHC(lm("mpg ~ wt + factor(carb)", CARS))
    assert actual.isna().all(axis=None)


def test_vcov_cl_uses_the_rows_of_a_subset_and_of_a_pickle():
    fit = lm("mpg ~ wt + g", CARS, subset="hp > 100")
    expected = vcovCL(fit, CARS.loc[CARS["hp"] > 100, "cyl"])
    np.testing.assert_allclose(vcovCL(fit, CARS["cyl"]), expected)
    np.testing.assert_allclose(vcovCL(pickle.loads(pickle.dumps(fit)), "~ g"), expected)


def test_vcov_cl_does_not_merge_large_identifiers():
    frame = CARS.assign(id=2**60 + np.arange(32) % 8)
    fit = lm("mpg ~ wt", frame)
    np.testing.assert_allclose(vcovCL(fit, frame["id"]), vcovCL(fit, np.arange(32) % 8))
    np.testing.assert_allclose(vcovCL(fit, "~ id"), vcovCL(fit, np.arange(32) % 8))


def test_vcov_hc_of_rlm_matches_r_at_the_default_tolerance():
    assert_numbers([vcovHC(r.rlm("mpg ~ wt", CARS))], ANSWERS["vcovHC default rlm"])


def test_vcov_cl_memory_is_linear_in_the_cluster_size():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20_000, 2)), columns=["x", "y"])
    fit = lm("y ~ x", frame)
    tracemalloc.start()
    vcovCL(fit, np.arange(20_000) % 3, "HC2")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * frame.to_numpy().nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: vcovHC(fit, "HC9"), "type must be one of"),
        (lambda fit: vcovHC(fit, omega=[1, 2]), "omega has length 2"),
        (lambda fit: vcovHC(r.glmnet("mpg ~ wt + hp", CARS)), "needs a fit from lm or glm"),
        (lambda fit: vcovCL(fit, [1, 2]), "cluster has length 2"),
        (lambda fit: vcovCL(fit, np.ones(32)), "at least 2 distinct values"),
        (lambda fit: vcovCL(fit, CARS["partial_hp"]), "missing values"),
        (lambda fit: vcovCL(fit, CARS["carb"].iloc[::-1]), "index of cluster differs"),
        (lambda fit: vcovCL(fit, "carb"), "must be a formula"),
        (lambda fit: coeftest(fit, np.eye(2)), r"vcov has shape \(2, 2\)"),
        (lambda fit: coeftest(fit, "HC1"), "vcov must be a matrix"),
        (lambda fit: coeftest(fit, type="HC1"), "'type'"),
        (lambda fit: coeftest(fit, vcovHC(get_fit("gaussian"))), "no row and column for 'hp'"),
    ],
)
def test_covariance_functions_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(get_fit("plain"))
