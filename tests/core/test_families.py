"""Links, variance functions and families, checked against their definitions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pyregs as r
from pyregs._core.family_functions import resolve_family
from pyregs._core.links import LINKS
from pyregs._core.variances import VARIANCES

FAMILIES = [r.quasi(link, variance) for link in LINKS for variance in VARIANCES]
FAMILIES += [r.negative_binomial(1.5, link) for link in ("log", "sqrt", "identity")]
FAMILIES += [r.quasi(r.power(1 / 3), "mu")]
MU = np.array([0.1, 0.35, 0.5, 0.8])
Y = np.array([0.3, 0.2, 0.9, 0.6])


def differentiate(function, x):
    return (function(x + 1e-6) - function(x - 1e-6)) / 2e-6


@pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{f.link}-{f.variance.name}")
def test_family_derivatives_match_finite_differences(family):
    eta = family.linkfun(MU)
    score, information = family.compute_derivatives(Y, eta)
    assert_allclose(family.linkinv(eta), MU)
    assert_allclose(family.mu_eta(eta), differentiate(family.linkinv, eta), rtol=1e-5)
    assert_allclose(family.compute_deviance(Y, eta), family.dev_resids(Y, MU))
    assert_allclose(family.dev_resids(Y, Y), 0, atol=1e-14)
    assert_allclose(information, family.mu_eta(eta) ** 2 / family.variance(MU))
    expected = differentiate(lambda eta: -family.compute_deviance(Y, eta) / 2, eta)
    assert_allclose(score, expected, rtol=1e-5)
    expected = differentiate(lambda eta: -family.compute_derivatives(Y, eta)[0], eta)
    assert_allclose(family.compute_observed_information(Y, eta), expected, rtol=1e-5, atol=1e-7)
    assert pickle.loads(pickle.dumps(family)) == family


@pytest.mark.parametrize("link", ["logit", "probit", "cauchit", "cloglog"])
@pytest.mark.parametrize("y", [0.0, 1.0])
def test_binomial_is_finite_and_monotonic_at_extreme_eta(link, y):
    family = r.binomial(link)
    eta = np.array([-1e4, -500, -40, 0, 40, 500, 1e4])
    deviance = family.compute_deviance(y, eta)
    assert np.isfinite([deviance, *family.compute_derivatives(y, eta)]).all()
    assert (np.diff(deviance) * (1 - 2 * y) >= 0).all()


@pytest.mark.parametrize(
    ("family", "log_density"),
    [
        (r.poisson(), lambda y, mu, scale: stats.poisson.logpmf(y, mu)),
        (r.negative_binomial(2), lambda y, mu, scale: stats.nbinom.logpmf(y, 2, 2 / (2 + mu))),
        (r.gaussian(), lambda y, mu, scale: stats.norm.logpdf(y, mu, scale**0.5)),
        (r.Gamma(), lambda y, mu, scale: stats.gamma.logpdf(y, 1 / scale, scale=mu * scale)),
        (
            r.inverse_gaussian(),
            lambda y, mu, scale: stats.invgauss.logpdf(y, mu * scale, scale=1 / scale),
        ),
    ],
)
def test_aic_matches_scipy_density(family, log_density):
    y = np.array([1.0, 4, 2, 9])
    deviance = family.dev_resids(y, 10 * MU).sum()
    expected = 2 * family.scale_parameter_count - 2 * log_density(y, 10 * MU, deviance / 4).sum()
    assert_allclose(family.aic(y, 1, 10 * MU, 1, deviance), expected)


def test_resolve_family_accepts_name_function_and_object():
    for argument in ("binomial", "binom", r.binomial, r.binomial("logit")):
        assert resolve_family(argument) == r.binomial()
    assert resolve_family("inverse_gaussian") == resolve_family("inverse.gaussian")
    assert r.binomial() != r.quasibinomial()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.poisson("logit"), "'logit' is not available for the poisson"),
        (lambda: r.binomial("probbit"), "Did you mean 'probit'"),
        (lambda: r.quasi(variance="mu^4"), r"not 'mu\^4'"),
        (lambda: r.negative_binomial(0), "theta must be"),
        (lambda: resolve_family(r.negative_binomial), "needs theta"),
        (lambda: resolve_family("gamma"), "Did you mean 'Gamma'"),
        (lambda: r.Gamma().check_response(np.array([1.0, 0])), "positive .* contains 0"),
    ],
)
def test_invalid_family_argument_raises_error_that_names_value(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_family_prints_as_r():
    assert repr(r.Gamma("log")) == "\nFamily: Gamma \nLink function: log \n"
