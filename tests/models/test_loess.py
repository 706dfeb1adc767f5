"""loess against R's recorded answers, its definition, and invalid input."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r
from pyregs._core.loess.vertices import find_vertices

ANSWERS = load_answers("loess")
CARS = r.data("cars")
SPEEDS = {"speed": [3.95, 4, 10.5, np.nan, 25, 30]}
CARS_ARGUMENTS = {
    "default": {},
    "narrow": {"span": 0.5},
    "linear robust": {"span": 2, "degree": 1, "family": "sym"},
    "constant": {"degree": 0, "cell": 0.1},
    "direct": {"surface": "direct"},
    "direct exact": {"enp_target": 5, "surface": "direct", "statistics": "exact"},
    "exact": {"control": r.loess_control(statistics="exact")},
    "approximate trace": {"trace_hat": "approximate"},
}


def assert_matches_r(name, fit, newdata):
    prediction = r.predict(fit, newdata, se=True)
    actual = [r.fitted(fit).iloc[:12], r.resid(fit).iloc[:12], fit.robust[:12]]
    actual += [fit.enp, fit.s, fit.one_delta, fit.two_delta, fit.trace_hat]
    assert_numbers([*actual, prediction.fit, prediction.se_fit, prediction.df], ANSWERS[name])
    # The call takes a different number of lines in R.
    _, _, summary = repr(r.summary(fit)).partition("\n\n")
    expected = ANSWERS[f"{name} summary"]
    assert_printout(summary, expected[expected.index("") + 1 :])


def simulate_curve(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    return x, np.sin(2 * x) + rng.normal(size=n) / 4


@pytest.mark.parametrize("name", CARS_ARGUMENTS)
def test_loess_matches_r_on_tied_data(name):
    assert_matches_r(name, r.loess("dist ~ speed", CARS, **CARS_ARGUMENTS[name]), SPEEDS)


@pytest.mark.filterwarnings("ignore::pyregs.DataWarning")
def test_loess_matches_r_with_weights_subset_and_excluded_rows():
    air = r.data("airquality").iloc[:70]
    options = {"span": 0.6, "family": "symmetric", "iterations": 3}
    fit = r.loess("log(Ozone) ~ Temp", air, "Wind", "Day > 2", "exclude", **options)
    assert_matches_r("awkward", fit, {"Temp": [50, 60, 72.5, 90]})


def test_loess_matches_r_with_transformed_predictor():
    assert_matches_r("transformed", r.loess("mpg ~ log(hp)", r.data("mtcars")), {"hp": [60, 200]})


def test_loess_warns_and_matches_r_with_singular_neighborhoods():
    with pytest.warns(r.RankDeficiencyWarning, match="carb = 4"):
        fit = r.loess("mpg ~ carb", r.data("mtcars"))
    assert_matches_r("singular", fit, {"carb": [4, 5, 6, 7, 8]})


@pytest.mark.parametrize("index", range(1, 13))
def test_vertices_match_r(index):
    actual = find_vertices(np.sort(ANSWERS[f"x {index}"]).astype(float), index % 6)
    assert_numbers([actual], ANSWERS[f"vertices {index}"])


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
@pytest.mark.parametrize("degree", [1, 2])
def test_loess_reproduces_polynomial_of_its_degree(surface, degree):
    x, _ = simulate_curve(60)
    y = (x - 1) ** degree
    assert_allclose(
        r.fitted(r.loess(x, y, span=0.3, degree=degree, surface=surface)), y, atol=1e-12
    )


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
def test_exact_statistics_equal_those_of_smoother_matrix(surface):
    x, y = simulate_curve(25)
    weights = np.arange(25) % 4.0
    options = {"weights": weights, "surface": surface, "statistics": "exact"}
    smoother = np.transpose([r.fitted(r.loess(x, unit, **options)) for unit in np.eye(25)])
    residual_gram = (np.eye(25) - smoother) @ (np.eye(25) - smoother).T
    fit = r.loess(x, y, **options)
    assert fit.trace_hat == pytest.approx(np.trace(smoother))
    assert fit.one_delta == pytest.approx(np.trace(residual_gram))
    assert fit.two_delta == pytest.approx(np.sum(residual_gram**2))
    variances = smoother[:, weights > 0] ** 2 @ (1 / weights[weights > 0])
    assert_allclose(r.predict(fit, se=True).se_fit, fit.s * np.sqrt(variances))


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_loess_is_invariant_to_units_and_row_order(unit):
    x, y = simulate_curve(80)
    expected = r.predict(r.loess(x, y, family="symmetric"), se=True)
    actual = r.predict(r.loess(x[::-1] * unit, y[::-1] / unit, family="symmetric"), se=True)
    assert_allclose(actual.fit[::-1] * unit, expected.fit, rtol=1e-9)
    assert_allclose(actual.se_fit[::-1] * unit, expected.se_fit, rtol=1e-9)


def test_loess_memory_is_linear_in_rows():
    peaks = []
    for n in (2_000, 20_000):
        x, y = simulate_curve(n)
        tracemalloc.start()
        r.predict(r.loess(x, y), se=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 12 * peaks[0]


def test_predict_accepts_bare_values_of_predictor():
    fit = r.loess("dist ~ speed", CARS)
    expected = r.predict(fit, {"speed": [10, 20]})
    assert_allclose(r.predict(fit, [10, 20]), expected)
    assert_allclose(r.predict(fit, 10), expected.iloc[:1])


def test_loess_supports_update_pickle_and_cross_validation():
    fit = r.loess("dist ~ speed", CARS, degree=1, surface="direct")
    assert r.update(pickle.loads(pickle.dumps(fit)), span=0.5).pars == fit.pars | {"span": 0.5}
    folds = np.arange(50) % 5
    errors = [
        CARS["dist"][folds == fold] - r.predict(r.update(fit, subset=folds != fold), CARS)
        for fold in range(5)
    ]
    actual = r.cross_validate(fit, foldid=folds)
    assert actual.cvm == pytest.approx(np.nanmean(np.square(errors)))
    assert "Measure" in repr(actual)
    assert np.isfinite(r.cross_validate(r.loess("dist ~ speed", CARS), foldid=folds).cvm)


def test_plot_draws_data_and_curve():
    fit = r.loess("dist ~ speed", CARS)
    ax = r.plot(fit, main="Braking")
    points, curve = ax.lines
    assert_allclose(points.get_ydata(), CARS["dist"])
    assert_allclose(curve.get_ydata(), r.predict(fit, curve.get_xdata()))
    assert (ax.get_title(), ax.get_xlabel()) == ("Braking", "speed")


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("mpg ~ wt + hp", {}, "one predictor, but has 2"),
        ("mpg ~ factor(am)", {}, r"factor\(am\) is text or a factor"),
        ("mpg ~ wt + offset(hp)", {}, "no offset"),
        ("mpg ~ I(0 * wt)", {}, "varies"),
        ("mpg ~ wt", {"span": 0.01}, "selects none"),
        ("mpg ~ cyl", {"span": 0.2}, "larger span"),
        ("mpg ~ wt", {"span": 0}, "span must be above 0"),
        ("mpg ~ wt", {"degree": 3}, "degree must be"),
        ("mpg ~ wt", {"parametric": True}, "several predictors"),
        ("mpg ~ wt", {"family": "binomial"}, "family must be"),
        ("mpg ~ wt", {"control": 3}, "result of loess_control"),
        ("mpg ~ wt", {"spam": 1}, "no argument 'spam'"),
    ],
)
def test_loess_rejects_invalid_arguments(formula, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        r.loess(formula, r.data("mtcars"), **arguments)
