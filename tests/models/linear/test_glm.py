"""Convergence, separation and invalid input of glm and glm_nb."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import pyregs as r

CARS = r.data("mtcars")
pytestmark = pytest.mark.filterwarnings("error", "ignore:R would drop")


def compute_relative_scores(fit):
    """Return the gradient of the log-likelihood, relative to the size of its terms."""
    family = fit.family
    mu = fit.fitted_values
    slopes = family.mu_eta(fit.linear_predictors)
    terms = fit.prior_weights * (fit.y - mu) * slopes / family.variance(mu)
    return (terms @ fit.x) / (terms.abs() @ fit.x.abs())


def has_separating_direction(x, y, is_binary):
    """Decide separation from its definition, by one linear program on all rows."""
    signs = np.where(y == 0, -1, 1 if is_binary else 0)
    x = x / np.abs(x).max(axis=0).clip(1e-300)
    margins = signs[:, None] * x
    fixed_rows = np.where(signs[:, None] == 0, x, 0)
    zeros = np.zeros(len(y))
    program = optimize.linprog(-margins.sum(axis=0), -margins, zeros, fixed_rows, zeros, (-1, 1))
    return -program.fun > 1e-7


@pytest.mark.parametrize("seed", range(75))
def test_glm_warns_of_separation_exactly_when_direction_exists(seed):
    rng = np.random.default_rng(seed)
    links = ("logit", "probit", "cloglog", "cauchit")
    family = [*map(r.binomial, links), r.poisson()][seed % 5]
    x = rng.normal(size=(rng.choice([10, 30, 200]), 3))
    x = [np.exp(3 * x), np.where(x > 0.8, 1.0, 0.0), x.round()][seed % 3]
    eta = x @ rng.normal(0, 2, 3) - 1
    if family.has_proportion_response:
        y = np.where(rng.logistic(size=len(x)) < eta, 1, 0)
    else:
        y = rng.poisson(np.exp(eta.clip(-20, 3)))
    with warnings.catch_warnings(record=True, action="always") as emitted:
        fit = r.glm("y ~ x", family, {"x": x, "y": y})
    actual = any(warning.category is r.SeparationWarning for warning in emitted)
    assert actual == has_separating_direction(fit.x.to_numpy(), y, family.has_proportion_response)


@pytest.mark.parametrize(
    ("family", "y", "names"),
    [
        ("binomial", [0, 0, 0, 0, 1, 1, 1, 1], r"estimate of '\(Intercept\)', 'gb'\."),
        ("binomial", [0, 1, 0, 1, 1, 1, 1, 1], r"estimate of 'gb'\."),
        ("quasipoisson", [1, 3, 2, 2, 0, 0, 0, 0], r"estimate of 'gb'\."),
    ],
)
def test_glm_names_divergent_coefficients(family, y, names):
    with pytest.warns(r.SeparationWarning, match=names):
        r.glm("y ~ g", family, {"g": list("aaaabbbb"), "y": y})


def test_glm_has_finite_limits_with_extreme_predictor():
    fit = r.glm("y ~ x", "binomial", {"x": [1, 2, 3, 4, 5, 1e4], "y": [0, 1, 0, 1, 1, 1]})
    assert fit.converged
    assert np.isfinite(r.confint(fit)).all(axis=None)


def test_cv_glm_warns_of_separated_training_set():
    with pytest.warns(r.SeparationWarning, match="training set"):
        r.cv_glm(CARS, r.glm("am ~ wt + hp", "binomial", CARS))


def test_glm_warns_when_maxit_is_reached():
    with pytest.warns(r.ConvergenceWarning, match="maxit=2"):
        fit = r.glm("am ~ wt", r.binomial, CARS, control=r.glm_control(maxit=2))
    assert not fit.converged


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_glm_recovers_from_diverging_start(link):
    actual = r.glm("am ~ wt", r.binomial(link), CARS, start=[-20, 8])
    assert actual.deviance == pytest.approx(r.glm("am ~ wt", r.binomial(link), CARS).deviance)


def test_glm_finds_valid_start_where_r_needs_one():
    fit = r.glm("I(mpg - 11) ~ wt", r.gaussian("log"), CARS, epsilon=1e-14)
    assert_allclose(compute_relative_scores(fit), 0, atol=1e-6)
    births = r.data("birthwt")
    fit = r.glm("low ~ smoke + lwt + ht", r.binomial("log"), births, epsilon=1e-14, maxit=200)
    assert_allclose(compute_relative_scores(fit), 0, atol=1e-5)


def test_glm_ignores_starting_means_of_dropped_rows():
    data = CARS.assign(carb=CARS["carb"].mask(CARS["cyl"] == 6))
    actual = r.glm("carb ~ wt", r.poisson, data, mustart=data["carb"] + 1, epsilon=0.1)
    complete = data.dropna()
    expected = r.glm("carb ~ wt", r.poisson, complete, mustart=complete["carb"] + 1, epsilon=0.1)
    assert_allclose(r.coef(actual), r.coef(expected))


def test_glm_warns_at_boundary_of_valid_means():
    with pytest.warns(r.ConvergenceWarning) as emitted:
        fit = r.glm("am ~ wt", r.binomial("identity"), CARS)
    assert any("boundary" in str(warning.message) for warning in emitted)
    assert fit.fitted_values.between(0, 1).all()
    assert_allclose(r.predict(fit, CARS), fit.linear_predictors, atol=1e-12)


@pytest.mark.parametrize(
    ("family", "unit"), [(r.gaussian("log"), 1e-9), (r.inverse_gaussian("log"), 1e12)]
)
def test_glm_converges_when_unit_makes_deviance_tiny(family, unit):
    actual = r.glm("y ~ wt", family, CARS.assign(y=unit * CARS["mpg"]))
    expected = r.glm("mpg ~ wt", family, CARS)
    assert r.coef(actual)["wt"] == pytest.approx(r.coef(expected)["wt"], rel=1e-3)


def test_glm_is_invariant_to_large_shift_of_column():
    actual = r.glm("am ~ hp", "binomial", CARS.assign(hp=CARS["hp"] + 1.7e12))
    expected = r.glm("am ~ hp", "binomial", CARS)
    assert_allclose(r.coef(r.summary(actual)).iloc[1], r.coef(r.summary(expected)).iloc[1], 1e-9)


@pytest.mark.parametrize("noise_scale", [1, 1e-6])
def test_glm_satisfies_score_equations_with_many_columns(noise_scale):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(400, 1)) + noise_scale * rng.normal(size=(400, 20))
    fit = r.glm("y ~ x", "poisson", {"x": x, "y": rng.poisson(np.exp(x[:, 0] / 2))}, epsilon=1e-10)
    assert_allclose(r.resid(fit, "response") @ fit.x, 0, atol=1e-7)
    basis = np.linalg.qr(fit.x.mul(fit.weights**0.5, axis=0)).Q
    assert_allclose(r.hatvalues(fit), np.sum(basis**2, axis=1), rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("mpg ~ wt", {"family": "binomial"}, "runs from 10.4"),
        ("factor(cyl) ~ wt", {"family": "quasibinomial"}, "two classes"),
        ("cbind(am, vs, gear) ~ wt", {"family": "binomial"}, "3 columns"),
        ("I(-am) ~ wt", {"family": "poisson"}, "negative .* contains -1"),
        ("am ~ wt", {"family": r.inverse_gaussian}, "positive .* contains 0"),
        ("am ~ wt", {"family": "gamma"}, "Did you mean 'Gamma'"),
        ("mpg ~ wt", {"start": [1]}, "start has length 1"),
        ("mpg ~ wt", {"family": r.Gamma, "start": [-1, 0]}, "start gives means"),
        ("mpg ~ wt", {"mustart": np.ones((32, 2))}, "mustart must be a vector"),
        ("mpg ~ wt", {"control": {"maxiter": 5}}, "'maxiter'"),
        ("mpg ~ wt", {"maxit": 0}, "maxit must be"),
    ],
)
def test_glm_error_names_invalid_value(formula, arguments, message):
    with pytest.raises(ValueError, match=message):
        r.glm(formula, data=CARS, **arguments)


def test_glm_accepts_frame_in_second_position():
    expected = r.glm("am ~ wt", "binomial", CARS)
    for actual in (r.glm("am~wt", CARS, family="binomial"), r.glm("am ~ wt", CARS, "binomial")):
        assert repr(actual) == repr(expected)


@pytest.mark.parametrize("family", [r.Gamma, r.Gamma("log"), r.quasi(r.power(0.3), "mu")])
def test_unpickled_glm_keeps_family_in_update(family):
    expected = r.glm("mpg ~ wt", family, CARS)
    actual = r.update(pickle.loads(pickle.dumps(expected)))
    assert actual.family == expected.family
    assert actual.deviance == pytest.approx(expected.deviance)


def test_anova_rejects_fits_of_other_variance_functions():
    with pytest.raises(ValueError, match="Gamma and gaussian"):
        r.anova(r.glm("mpg ~ wt", r.Gamma, CARS), r.glm("mpg ~ wt + hp", r.gaussian, CARS))


def test_glm_nb_maximizes_likelihood_where_r_diverges():
    fit = r.glm_nb("Advertising ~ Price + Urban", r.data("Carseats").iloc[:90])

    def compute_log_likelihood(theta):
        return stats.nbinom.logpmf(fit.y, theta, theta / (theta + fit.fitted_values)).sum()

    assert r.logLik(fit) == pytest.approx(compute_log_likelihood(fit.theta))
    assert r.logLik(fit) > max(compute_log_likelihood(fit.theta * f) for f in (0.9999, 1.0001))
    assert_allclose(compute_relative_scores(fit), 0, atol=1e-6)


def test_glm_nb_warns_without_overdispersion():
    with pytest.warns(r.ConvergenceWarning, match="not overdispersed"):
        actual = r.glm_nb("carb ~ hp", CARS)
    assert_allclose(r.coef(actual), r.coef(r.glm("carb ~ hp", r.poisson, CARS)), rtol=1e-4)


def test_simulate_matches_inverse_gaussian_distribution():
    fit = r.glm("hp ~ 1", r.inverse_gaussian, CARS)
    draws = r.simulate(fit, 200, seed=1).to_numpy().ravel()
    dispersion = r.summary(fit).dispersion
    expected = stats.invgauss(CARS["hp"].mean() * dispersion, scale=1 / dispersion)
    assert stats.kstest(draws, expected.cdf).pvalue > 0.01


def test_simulate_rejects_quasi_family():
    with pytest.raises(ValueError, match="quasipoisson"):
        r.simulate(r.glm("carb ~ hp", r.quasipoisson, CARS))


def test_plot_draws_half_normal_quantiles():
    fit = r.glm("carb ~ wt", r.poisson, CARS)
    actual = np.sort(r.plot(fit, which=2).lines[0].get_xydata(), axis=0)
    assert_allclose(actual[:, 0], stats.halfnorm.ppf((np.arange(32) + 0.5) / 32))
    assert_allclose(actual[:, 1], np.sort(np.abs(r.rstandard(fit))))


def test_glm_restarts_when_divergent_iteration_stalls():
    animals = r.data("Animals")
    actual = r.glm("body + 1 ~ brain", r.Gamma("log"), animals)
    expected = r.glm("body + 1 ~ brain", r.Gamma("log"), animals, start=[8, 0])
    assert actual.converged
    assert actual.deviance == pytest.approx(expected.deviance)


@pytest.mark.parametrize("family", [r.Gamma("log"), r.inverse_gaussian("log")])
def test_converged_glm_does_not_exceed_null_deviance(family):
    rng = np.random.default_rng(0)
    for _ in range(30):
        x, y = rng.lognormal(sigma=2.5, size=(2, 20))
        with warnings.catch_warnings(action="ignore", category=r.ConvergenceWarning):
            fit = r.glm("y ~ x", family, {"x": x, "y": y})
        assert not fit.converged or fit.deviance <= fit.null_deviance * (1 + 1e-6)
