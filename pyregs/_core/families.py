"""The family of a generalized linear model: a link, a variance function and a likelihood.

`Family` itself is a quasi-likelihood family. Its subclasses add a distribution. Code asks a family
for a property, and never compares its name. `family_functions` has R's constructors and the lookup.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.links import LINKS, Link
from pyregs._core.variances import (
    BinomialVariance,
    ConstantVariance,
    CubicVariance,
    NegativeBinomialVariance,
    Variance,
)
from pyregs._exceptions import DataError

__all__ = ["Family"]

# R's starting means differ from a response at a bound by these amounts, so that eta is finite.
_INITIAL_PROPORTION_MARGIN = 0.001
_INITIAL_COUNT_SHIFT = 0.1
_INITIAL_NEGATIVE_BINOMIAL_MEAN = 1 / 6


@dataclass(frozen=True, repr=False)
class Family:
    """A link and a variance function, with the fields of R's family objects.

    Attributes
    ----------
    family, link : str
        R's names of the family and of the link.
    linkfun, linkinv, mu_eta : callable
        The link, its inverse, and the derivative of the inverse.
    variance : callable
        The variance as a function of the mean.
    dev_resids, aic, validmu, valideta : callable
        As in R.
    dispersion : float
        1 if the dispersion is fixed, and NaN if it is estimated.
    """

    family: str
    link_function: Link
    variance: Variance

    estimates_dispersion: ClassVar[bool] = True
    """Whether standard errors and tests use the Pearson estimate of the dispersion, and not 1."""
    has_likelihood: ClassVar[bool] = False
    has_normal_errors: ClassVar[bool] = False
    """Whether the likelihood, maximized over the dispersion, is a power of the deviance."""
    has_integer_response: ClassVar[bool] = False
    """Whether the likelihood is that of counts."""
    scale_parameter_count: ClassVar[int] = 0
    """The number of parameters, other than coefficients, that the likelihood is maximized over."""

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"

    def describe_call(self) -> str:
        """Return the Python expression that constructs the family."""
        link = f'"{self.link}"' if self.link in LINKS else f"<{self.link}>"
        return f"{self._describe_constructor()}link = {link})"

    def _describe_constructor(self) -> str:
        if type(self) is Family:
            return f'quasi(variance = "{self.variance.name}", '
        return self.family.replace(".", "_") + "("

    @property
    def link(self) -> str:
        return self.link_function.name

    @property
    def dispersion(self) -> float:
        return math.nan if self.estimates_dispersion else 1.0

    @property
    def has_canonical_link(self) -> bool:
        """Whether mu_eta / variance is constant, so that Fisher scoring is Newton's method."""
        return self.link_function == self.variance.canonical_link

    @property
    def is_least_squares(self) -> bool:
        """Whether the deviance is the sum of (y - eta)²."""
        return isinstance(self.variance, ConstantVariance) and self.has_canonical_link

    @property
    def has_proportion_response(self) -> bool:
        """Whether the response is two classes, proportions, or counts of successes and failures."""
        return isinstance(self.variance, BinomialVariance)

    @property
    def response_range(self) -> tuple[float, float]:
        """The bounds of the response, which are inclusive unless `has_positive_response`."""
        return self.variance.mean_range

    @property
    def has_positive_response(self) -> bool:
        return isinstance(self.variance, CubicVariance)

    @property
    def allows_boundary_response(self) -> bool:
        """Whether the response can equal a bound of the mean, as a count of 0 does."""
        return math.isfinite(self.response_range[0]) and not self.has_positive_response

    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        """Return eta."""
        return self.link_function.linkfun(mu)

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        """Return mu."""
        return self.link_function.linkinv(eta)

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        """Return d mu / d eta."""
        return self.link_function.mu_eta(eta)

    def valideta(self, eta: np.ndarray) -> bool:
        """Return whether every entry of `eta` is in the domain of `linkinv`."""
        return self.link_function.valideta(eta)

    def validmu(self, mu: np.ndarray) -> bool:
        """Return whether every entry of `mu` is strictly inside the range of the mean."""
        lower, upper = self.variance.mean_range
        return bool(np.all(np.greater(mu, lower) & np.less(mu, upper)))

    @ignore_float_errors
    def dev_resids(self, y: np.ndarray, mu: np.ndarray, wt: np.ndarray | float = 1) -> np.ndarray:
        """Return each row's contribution to the deviance."""
        return wt * self.variance.compute_deviance(np.asarray(y), np.asarray(mu))

    def aic(
        self, y: np.ndarray, n: np.ndarray, mu: np.ndarray, wt: np.ndarray, dev: float
    ) -> float:
        """Return the AIC without its term for the coefficients. `n` is the number of trials."""
        y, trials, weights = np.broadcast_arrays(y, n, wt)
        deviance = dev if self.scale_parameter_count else self.dev_resids(y, mu, weights).sum()
        log_likelihood = self.compute_log_likelihood(y, deviance, weights, trials)
        return 2 * (self.scale_parameter_count - log_likelihood)

    @cached_property
    def is_unconstrained(self) -> bool:
        """Whether every finite eta gives a valid mean."""
        lower, upper = self.variance.mean_range
        return all(lower <= limit <= upper for limit in self.link_function.mean_limits)

    def is_feasible(self, eta: np.ndarray) -> bool:
        """Return whether every entry of `eta` gives a valid mean, in exact arithmetic."""
        return self.is_unconstrained or (self.valideta(eta) and self.validmu(self.linkinv(eta)))

    def check_response(self, y: np.ndarray, name: str = "y") -> np.ndarray:
        """Return `y`, or raise DataError if a value is outside `response_range`."""
        lower, upper = self.response_range
        is_invalid = (y <= lower if self.has_positive_response else y < lower) | (y > upper)
        if not is_invalid.any():
            return y
        if self.has_proportion_response:
            rule = "must be between 0 and 1"
        else:
            rule = "must be positive" if self.has_positive_response else "cannot be negative"
        raise DataError(
            f"The response {name} {rule} for the {self.family} family, but contains "
            f"{y[is_invalid][0]:g}."
        )

    @ignore_float_errors
    def compute_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the unit deviance from `eta`, which is accurate where mu rounds to a bound."""
        return self.variance.compute_deviance_from_eta(y, eta, self.link_function)

    @ignore_float_errors
    def compute_derivatives(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the score and the Fisher information for `eta`, with unit weight and dispersion.

        They are minus the first derivative, and the expected second derivative, of half the unit
        deviance.
        """
        return self.variance.compute_derivatives(y, eta, self.link_function)

    @ignore_float_errors
    def compute_observed_information(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the second derivative of half the unit deviance. It can be negative."""
        score, information = self.compute_derivatives(y, eta)
        if self.has_canonical_link:
            return information
        curvature = self.link_function.compute_curvature(eta)
        log_derivative = self.variance.compute_log_derivative(eta, self.link_function)
        return information - score * (curvature - log_derivative)

    def compute_initial_mean(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """Return the means at which R's glm starts."""
        if self.has_proportion_response:
            return np.clip(y, _INITIAL_PROPORTION_MARGIN, 1 - _INITIAL_PROPORTION_MARGIN)
        if isinstance(self.variance, ConstantVariance):
            return y
        return np.where(y == 0, _INITIAL_COUNT_SHIFT, y)

    @ignore_float_errors
    def compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        """Return the log-likelihood of a fit with this deviance, or NaN for a quasi family.

        `weights` include the binomial's `trials`. Rows of zero weight are ignored.
        """
        is_used = weights > 0
        return float(
            self._compute_log_likelihood(
                y[is_used], np.float64(deviance), weights[is_used], trials[is_used]
            )
        )

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        return math.nan


class GaussianFamily(Family):
    has_likelihood = True
    has_normal_errors = True
    scale_parameter_count = 1

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        n = len(y)
        return (np.log(weights).sum() - n - n * np.log(2 * math.pi * deviance / n)) / 2


class QuasibinomialFamily(Family):
    def compute_initial_mean(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return (trials * y + 0.5) / (trials + 1)


class BinomialFamily(QuasibinomialFamily):
    estimates_dispersion = False
    has_likelihood = True
    has_integer_response = True

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        if not np.any(y * (1 - y)):
            return -deviance / 2
        log_choose = -np.log1p(trials) - special.betaln(trials * y + 1, trials * (1 - y) + 1)
        saturated = log_choose / trials - special.entr(y) - special.entr(1 - y)
        return weights @ saturated - deviance / 2


class QuasipoissonFamily(Family):
    def compute_initial_mean(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return y + _INITIAL_COUNT_SHIFT


class PoissonFamily(QuasipoissonFamily):
    estimates_dispersion = False
    has_likelihood = True
    has_integer_response = True

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        return weights @ (special.xlogy(y, y) - y - special.gammaln(y + 1)) - deviance / 2


class GammaFamily(Family):
    has_likelihood = True
    scale_parameter_count = 1

    @property
    def has_positive_response(self) -> bool:
        return True

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        total = weights.sum()
        shape = total / deviance  # R's approximation to the maximum-likelihood estimate.
        constant = shape * np.log(shape) - shape - special.gammaln(shape)
        return total * (constant - 0.5) - weights @ np.log(y)


class InverseGaussianFamily(Family):
    has_likelihood = True
    scale_parameter_count = 1

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        total = weights.sum()
        return -(total * (1 + np.log(2 * math.pi * deviance / total)) + 3 * weights @ np.log(y)) / 2


class NegativeBinomialFamily(Family):
    """The negative binomial with a known theta. As in R, `glm` also estimates a dispersion."""

    variance: NegativeBinomialVariance

    has_likelihood = True
    has_integer_response = True

    @property
    def theta(self) -> float:
        return self.variance.theta

    def _describe_constructor(self) -> str:
        return f"negative_binomial({self.theta:g}, "

    def compute_initial_mean(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return np.where(y == 0, _INITIAL_NEGATIVE_BINOMIAL_MEAN, y)

    def _compute_log_likelihood(
        self, y: np.ndarray, deviance: float, weights: np.ndarray, trials: np.ndarray
    ) -> float:
        theta = self.theta
        log_choose = -np.log(theta + y) - special.betaln(theta, y + 1)
        saturated = log_choose + special.xlogy(y, y / (y + theta)) - theta * np.log1p(y / theta)
        return weights @ saturated - deviance / 2
