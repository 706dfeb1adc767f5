"""The solvers on losses without a canonical link, checked with scores written from the density."""

from dataclasses import replace

import numpy as np
import pytest
from core.elastic_net.support import SHORT_PATH, assert_optimal
from scipy.sparse import csc_array
from scipy.stats import norm

from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import ElasticNetProblem
from pyregs._core.family_functions import Gamma, binomial, gaussian, poisson
from pyregs._core.losses.cox import CoxLoss
from pyregs._core.losses.family import FamilyLoss
from pyregs._exceptions import ConvergenceError


def compute_probit_score(y, eta):
    signs = 2 * y - 1
    return signs * np.exp(norm.logpdf(eta) - norm.logcdf(signs * eta))


# The family, a sampler of y given a signal, and the score with respect to eta.
CASES = {
    "probit": (
        binomial("probit"),
        lambda rng, signal: (signal > rng.standard_normal(len(signal))).astype(float),
        compute_probit_score,
    ),
    "gamma-log": (
        Gamma("log"),
        lambda rng, signal: rng.gamma(2, 500 * np.exp(signal)),
        lambda y, eta: y * np.exp(-eta) - 1,
    ),
    "gamma-inverse": (
        Gamma("inverse"),
        lambda rng, signal: rng.gamma(2, np.exp(signal)),
        lambda y, eta: 1 / eta - y,
    ),
    "gaussian-log": (
        gaussian("log"),
        lambda rng, signal: np.exp(1 + signal / 2) + rng.standard_normal(len(signal)),
        lambda y, eta: (y - np.exp(eta)) * np.exp(eta),
    ),
}
SHAPES = [(80, 6), (600, 70), (40, 700)]


def make_options(rng, n, p, seed):
    """Return x, its signal, the weights, and for an odd `seed` further options."""
    x = rng.standard_normal((n, p)) + rng.standard_normal((n, 1))
    signal = (x[:, 0] - x[:, 1] + x[:, 2]) / 2
    if seed % 2 == 0:
        return x, signal, np.ones(n), {}
    options = {
        "offset": rng.random(n) / 5,
        "penalty_factor": np.append(0, rng.uniform(1, 2, p - 1)),
    }
    if seed == 3:
        options["lower"] = np.full(p, -0.1)
    return csc_array(x), signal, rng.choice([0, 1, 2.5], n), options


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("seed", "alpha"), [(0, 1), (1, 1), (2, 0), (3, 0.5)])
def test_fit_path_solves_any_glm_family(seed, alpha, shape, name):
    rng = np.random.default_rng(seed)
    family, sample_response, compute_score = CASES[name]
    x, signal, weights, options = make_options(rng, *shape, seed)
    y = sample_response(rng, signal)
    problem = ElasticNetProblem(x, FamilyLoss(y, weights, family), alpha, **options)
    fit = fit_path(problem, controls=SHORT_PATH)
    assert fit.truncation_reason is None
    assert_optimal(problem, fit, lambda eta: compute_score(y[weights > 0, None], eta))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("seed", "alpha"), [(0, 1), (1, 1), (2, 0), (3, 0.5)])
def test_fit_path_solves_the_cox_model(seed, alpha, shape):
    rng = np.random.default_rng(seed)
    n = shape[0]
    x, signal, weights, options = make_options(rng, *shape, seed)
    times = np.ceil(20 * rng.exponential(np.exp(-signal)))
    status = (rng.random(n) < 0.7).astype(float)
    y = np.column_stack([np.zeros(n), times, status, np.zeros(n)])
    problem = ElasticNetProblem(x, CoxLoss(y, weights), alpha, **options)
    rows = weights > 0
    is_at_risk = times[rows] >= times[rows, None]

    def compute_breslow_score(eta):
        risk_sums = is_at_risk @ (weights[rows, None] * np.exp(eta))
        hazards = is_at_risk.T @ ((weights * status)[rows, None] / risk_sums)
        return status[rows, None] - np.exp(eta) * hazards

    assert_optimal(problem, fit_path(problem, controls=SHORT_PATH), compute_breslow_score)


def test_fit_path_ends_where_the_optimum_reaches_the_domain_boundary():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((100, 3))
    y = rng.poisson(np.exp(1.5 * x[:, 0])).astype(float)
    problem = ElasticNetProblem(x, FamilyLoss(y, None, poisson("identity")))
    fit = fit_path(problem)
    assert "boundary" in fit.truncation_reason
    assert len(fit.lambdas) > 2
    assert_optimal(problem, fit, lambda eta: y[:, None] / eta - 1)
    with pytest.raises(ConvergenceError, match="intercept=True"):
        fit_path(replace(problem, intercept=False))
