"""The deletion diagnostics, outlierTest and vif."""

import re

import numpy as np
import pandas as pd
import pytest
from inference_fits import ANSWERS, CARS, fit_with_zero_weights, get_first_rows, get_fit, list_fits
from recorded import assert_numbers, assert_printout

import pyregs as r
from pyregs import influence_measures, lm, outlierTest, rstandard, vif
from pyregs._diagnostics.abbreviation import abbreviate_names

ROW_MEASURES = (
    r.hatvalues,
    r.rstandard,
    r.rstudent,
    r.cooks_distance,
    r.dffits,
    r.dfbeta,
    r.dfbetas,
    r.covratio,
)


@pytest.mark.parametrize("name", list_fits("deletion"))
def test_deletion_diagnostics_match_r(name):
    fit = get_fit(name)
    influence = r.lm_influence(fit)
    actual = [r.hatvalues(fit), r.rstudent(fit), r.dffits(fit)]
    actual += [r.dfbeta(fit).iloc[:, :2], r.dfbetas(fit).iloc[:, :2]]
    actual += [influence.sigma, influence.wt_res]
    assert_numbers(map(get_first_rows, actual), ANSWERS[f"deletion: {name}"], 1e-6)


@pytest.mark.parametrize("name", list_fits("standardized"))
def test_standardized_diagnostics_match_r(name):
    fit = get_fit(name)
    other = rstandard(fit, "pearson" if fit.is_glm else "pred")
    actual = [rstandard(fit), other, r.cooks_distance(fit), r.covratio(fit)]
    assert_numbers(map(get_first_rows, actual), ANSWERS[f"standardized: {name}"], 1e-6)


@pytest.mark.parametrize("name", list_fits("measures"))
def test_influence_measures_match_r(name):
    measures = influence_measures(get_fit(name))
    actual = [measures.infmat.iloc[2], measures.is_inf.sum()]
    assert_numbers(actual, ANSWERS[f"measures: {name}"], 1e-6)


def test_influence_measures_print_as_r():
    measures = influence_measures(lm("mpg ~ wt + g", CARS.iloc[[*range(8), 15]]))
    for name, result in (
        ("influence_measures", measures),
        ("influence summary", measures.summary()),
    ):
        expected = [re.sub(r"lm\(.*", "", line) for line in ANSWERS[f"printout: {name}"]]
        assert_printout(re.sub(r"lm\(.*", "", repr(result)), expected)
        assert "<table>" in result._repr_html_()


def test_influence_measures_print_a_long_call_on_one_line():
    fit = lm("mpg ~ wt + hp + qsec + drat + disp + gear + carb + factor(cyl) + factor(am)", CARS)
    assert repr(influence_measures(fit)).splitlines()[1].endswith("data = CARS) :")


def test_abbreviate_names_matches_r():
    assert abbreviate_names(ANSWERS["long names"]) == ANSWERS["abbreviations"]


def test_deletion_diagnostics_equal_a_refit_without_the_row():
    fit = get_fit("awkward")
    row = "Valiant"
    refit = r.update(fit, data=CARS.drop(index=row))
    influence = r.influence(fit)
    expected = (fit.coefficients - refit.coefficients).dropna()
    np.testing.assert_allclose(influence.coefficients.loc[row], expected)
    assert influence.sigma[row] == pytest.approx(refit.residual_scale)
    determinants = [np.linalg.det(r.vcov(model, complete=False)) for model in (refit, fit)]
    assert r.covratio(fit)[row] == pytest.approx(determinants[0] / determinants[1])


def test_influence_of_a_glm_has_both_residuals():
    fit = get_fit("poisson")
    actual = r.influence(fit, do_coef=False)
    assert actual.coefficients is None
    pd.testing.assert_series_equal(actual.pear_res, r.resid(fit, "pearson"))
    assert "$dev_res" in repr(actual)


@pytest.mark.parametrize("function", [*ROW_MEASURES, lambda fit: influence_measures(fit).infmat])
def test_diagnostics_omit_rows_of_zero_weight(function):
    actual, expected = map(function, fit_with_zero_weights())
    assert actual.index.equals(expected.index)
    np.testing.assert_allclose(actual, expected)


def test_diagnostics_are_nan_for_unit_leverage():
    fit = lm("mpg ~ wt + factor(carb)", CARS)
    actual = influence_measures(fit).infmat.loc["Ferrari Dino"]
    np.testing.assert_array_equal(actual, [*[0] * 7, np.nan, np.nan, np.nan, 1])
    assert np.isnan(r.rstudent(fit)["Ferrari Dino"])


@pytest.mark.parametrize("name", list_fits("outlierTest"))
def test_outlier_test_matches_r(name):
    actual = outlierTest(get_fit(name), np.inf, 3)
    expected = ANSWERS[f"outlierTest: {name}"]
    assert_numbers([actual.rstudent, actual.p, actual.bonf_p], expected, 1e-6)


def test_outlier_test_prints_as_r():
    fit = get_fit("plain")
    assert_printout(repr(outlierTest(fit)), ANSWERS["printout: outlierTest"])
    assert_printout(repr(outlierTest(fit, 2)), ANSWERS["printout: outlierTest significant"])


@pytest.mark.filterwarnings("ignore:The model has no intercept")
@pytest.mark.parametrize("name", list_fits("vif"))
def test_vif_matches_r(name):
    assert_numbers([vif(get_fit(name))], ANSWERS[f"vif: {name}"], 1e-6)


def test_vif_by_predictor_matches_r():
    actual = vif(get_fit("interaction"), "predictor")
    assert_numbers([actual.iloc[:, :3]], ANSWERS["vif by predictor: interaction"])
    assert actual["Interacts With"].tolist() == ["h", "g, wt", "h"]


def test_vif_of_a_matrix_equals_that_of_a_fit():
    columns = CARS[["wt", "hp", "qsec"]]
    expected = vif(lm("mpg ~ wt + hp + qsec", CARS))
    pd.testing.assert_series_equal(vif(columns), expected)
    np.testing.assert_allclose(vif(columns.to_numpy()), expected)


def test_vif_of_two_terms_is_equal_with_many_levels():
    rng = np.random.default_rng(0)
    levels = pd.Categorical(np.append(0, 1 + np.arange(2000) % 199))
    frame = pd.DataFrame({"y": rng.normal(size=2001), "x": rng.normal(size=2001), "g": levels})
    actual = vif(lm("y ~ x + g", frame))["GVIF"]
    assert actual["g"] == pytest.approx(actual["x"])


@pytest.mark.parametrize("function", [*ROW_MEASURES, r.influence, influence_measures, vif])
def test_diagnostics_reject_a_penalized_fit(function):
    with pytest.raises(TypeError, match=f"{function.__name__} needs a fit from lm or glm"):
        function(r.lm_ridge("mpg ~ wt + hp", CARS, lambda_=1))


def test_diagnostics_reject_invalid_input():
    with pytest.raises(ValueError, match="needs a linear model"):
        rstandard(get_fit("poisson"), "predictive")
    with pytest.raises(ValueError, match="'double_wt' is aliased"):
        vif(get_fit("awkward"))
    with pytest.raises(ValueError, match="df_residual of at least 2"):
        outlierTest(lm("mpg ~ wt", CARS.iloc[:3]))
