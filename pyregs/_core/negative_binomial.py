"""Maximum likelihood for a negative binomial glm and its shape parameter theta.

The coefficients and theta are updated in turn. They are orthogonal parameters, so this converges
in a few iterations (Lawless 1987, Canadian Journal of Statistics 15, 209-225). Each update of theta
brackets the root of its score, which unlike Newton's method cannot diverge.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special
lazy from scipy import optimize

from pyregs._core.family_functions import negative_binomial
from pyregs._core.irls import GlmProblem, IrlsResult, solve_irls

MIN_THETA = 1e-8
# At this multiple of the mean the variance is Poisson's to 5 digits, and the score is near its
# rounding error.
MAX_THETA_RATIO = 1e5
# The factor by which the bracket of a root grows.
BRACKET_RATIO = 4.0
# The relative error of a root, which is below that of the means that it depends on.
ROOT_TOLERANCE = 1e-10
# The relative change in theta and in the means at which the iteration stops, as a multiple of
# `GlmControl.epsilon`. The deviance is quadratic in them, so it converges sooner.
TOLERANCE_RATIO = 100


@dataclass(frozen=True, eq=False)
class NegativeBinomialResult:
    problem: GlmProblem
    """The problem with the family of the estimated theta."""
    result: IrlsResult
    theta: float
    is_theta_at_limit: bool
    """Whether the likelihood still increases with theta at its upper limit."""


def find_positive_root(
    function: Callable[[float], float], initial: float, lower: float, upper: float
) -> float:
    """Return the point near `initial` where `function` changes from positive to negative.

    If there is none between `lower` and `upper`, return the limit in the direction of the root.
    """
    near = min(max(initial, lower), upper)
    is_root_above = function(near) > 0
    limit = upper if is_root_above else lower
    ratio = BRACKET_RATIO if is_root_above else 1 / BRACKET_RATIO
    while near != limit:
        far = min(max(near * ratio, lower), upper)
        if (function(far) > 0) != is_root_above:
            return optimize.brentq(
                function, near, far, xtol=lower * ROOT_TOLERANCE, rtol=ROOT_TOLERANCE
            )
        near = far
    return limit


class ThetaLikelihood:
    """The derivatives of the log-likelihood with respect to theta, for given means."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self._y = y
        self._weights = weights
        # The polygamma functions are slow, and counts have few distinct values.
        self._counts, indices = np.unique(y, return_inverse=True)
        self._count_weights = np.bincount(indices, weights)

    def compute_score(self, theta: float, mu: np.ndarray) -> float:
        count_terms = special.digamma(theta + self._counts) - special.digamma(theta)
        row_terms = (mu - self._y) / (theta + mu) - np.log1p(mu / theta)
        return float(self._count_weights @ count_terms + self._weights @ row_terms)

    def compute_information(self, theta: float, mu: np.ndarray) -> float:
        count_terms = special.polygamma(1, theta) - special.polygamma(1, theta + self._counts)
        row_terms = (mu - self._y) / (theta + mu) ** 2 - mu / (theta * (theta + mu))
        return float(self._count_weights @ count_terms + self._weights @ row_terms)

    def maximize_likelihood(self, mu: np.ndarray, initial: float, max_theta: float) -> float:
        return find_positive_root(
            lambda theta: self.compute_score(theta, mu), initial, MIN_THETA, max_theta
        )


def solve_negative_binomial(
    problem: GlmProblem,
    x: np.ndarray,
    intercept: bool,
    theta: float,
    initial_eta: np.ndarray | None = None,
) -> NegativeBinomialResult:
    """Fit the columns `x` with the link of `problem.family`, starting at `theta`."""
    link = problem.family.link_function
    likelihood = ThetaLikelihood(problem.y, problem.weights)
    max_theta = MAX_THETA_RATIO * max(problem.mean_response, 1)
    tolerance = TOLERANCE_RATIO * problem.control.epsilon
    eta = initial_eta
    mu = problem.y
    new_theta = theta
    for _ in range(problem.control.maxit):
        theta = new_theta
        problem = replace(problem, family=negative_binomial(theta, link))
        result = solve_irls(problem, x, intercept, eta)
        eta = result.eta
        previous_mu = mu
        mu = link.linkinv(eta)
        new_theta = likelihood.maximize_likelihood(mu, theta, max_theta)
        has_converged = abs(math.log(new_theta / theta)) <= tolerance
        if has_converged and np.all(np.abs(mu - previous_mu) <= tolerance * mu):
            break
    result = replace(result, has_converged=result.has_converged and has_converged)
    return NegativeBinomialResult(problem, result, theta, theta == max_theta)
