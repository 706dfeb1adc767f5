"""Link functions eta = g(mu). Every method is elementwise, on arrays of any shape.

To add a link, subclass `Link` and add an instance to `LINKS`.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._validation import check_option, check_scalar

__all__ = ["Link", "make_link", "power"]

MAX_EXPONENT = 700.0  # exp(x) is finite and positive for |x| up to this value.


def _compute_bounded_exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.maximum(np.minimum(eta, MAX_EXPONENT), -MAX_EXPONENT))


@dataclass(frozen=True)
class Link(ABC):
    """A link function, with the fields of R's ``link-glm`` objects.

    Attributes
    ----------
    name : str
        R's name of the link.
    linkfun, linkinv, mu_eta, valideta : callable
        The link, its inverse, the derivative of the inverse, and the test of its domain.
    """

    name: str

    is_for_probabilities: ClassVar[bool] = False
    """Whether the binomial families accept the link by name."""
    is_for_unbounded_means: ClassVar[bool] = True
    """Whether the other families accept the link by name."""
    mean_limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """The limits of mu as eta tends to -inf and to +inf; NaN where eta cannot."""

    @abstractmethod
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        """Return eta."""

    @abstractmethod
    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        """Return mu."""

    @abstractmethod
    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        """Return d mu / d eta."""

    @abstractmethod
    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        """Return the second derivative of `linkinv` divided by the first."""

    def valideta(self, eta: np.ndarray) -> bool:
        """Return whether `linkinv` is defined at every entry of `eta`."""
        return True

    @ignore_float_errors
    def compute_cross_entropy(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return -y log(mu) - (1 - y) log(1 - mu), for a mean that is a probability."""
        mu = self.linkinv(eta)
        return -special.xlogy(y, mu) - special.xlog1py(1 - y, -mu)

    @ignore_float_errors
    def compute_hazards(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return mu_eta / mu and mu_eta / (1 - mu), for a mean that is a probability."""
        mu = self.linkinv(eta)
        slope = self.mu_eta(eta)
        return slope / mu, slope / (1 - mu)


class ProbabilityLink(Link):
    """The quantile function of a continuous distribution.

    Subclasses override `compute_cross_entropy` and `compute_hazards` with forms that stay
    accurate where mu rounds to 0 or 1.
    """

    is_for_probabilities = True
    is_for_unbounded_means = False
    mean_limits = (0.0, 1.0)


class LogitLink(ProbabilityLink):
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return special.logit(mu)

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return special.expit(eta)

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(eta))
        return odds / (1 + odds) ** 2

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return -np.tanh(eta / 2)

    def compute_cross_entropy(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return np.maximum(eta, 0) - y * eta + np.log1p(np.exp(-np.abs(eta)))

    def compute_hazards(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds = _compute_bounded_exp(eta)
        complement = 1 / (1 + odds)
        return complement, odds * complement


class ProbitLink(ProbabilityLink):
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return special.ndtri(mu)

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return special.ndtr(eta)

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(-np.square(eta) / 2) / math.sqrt(2 * math.pi)

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return -eta

    def compute_cross_entropy(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return -y * special.log_ndtr(eta) - (1 - y) * special.log_ndtr(-eta)

    def compute_hazards(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = eta / math.sqrt(2)
        constant = math.sqrt(2 / math.pi)
        return constant / special.erfcx(-scaled), constant / special.erfcx(scaled)


class CauchitLink(ProbabilityLink):
    @ignore_float_errors
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return -special.cotdg(180 * np.asarray(mu))

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return np.arctan2(1, np.negative(eta)) / math.pi

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (math.pi * (1 + np.square(eta)))

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return -2 * eta / (1 + np.square(eta))

    def compute_cross_entropy(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return -y * np.log(self.linkinv(eta)) - (1 - y) * np.log(self.linkinv(-eta))

    def compute_hazards(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = self.mu_eta(eta)
        return slope / self.linkinv(eta), slope / self.linkinv(-eta)


class CloglogLink(ProbabilityLink):
    @ignore_float_errors
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(np.negative(mu)))

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return -np.expm1(-_compute_bounded_exp(eta))

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        rate = _compute_bounded_exp(eta)
        return rate * np.exp(-rate)

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return 1 - _compute_bounded_exp(eta)

    def compute_cross_entropy(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        rate = _compute_bounded_exp(eta)
        return (1 - y) * rate - y * np.log(-np.expm1(-rate))

    def compute_hazards(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rate = _compute_bounded_exp(eta)
        return 1 / special.exprel(rate), rate


class IdentityLink(Link):
    is_for_probabilities = True

    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return mu

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        return np.ones(np.shape(eta))

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return np.zeros(np.shape(eta))


class LogLink(Link):
    is_for_probabilities = True
    mean_limits = (0.0, math.inf)

    @ignore_float_errors
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return np.log(mu)

    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return _compute_bounded_exp(eta)

    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        return _compute_bounded_exp(eta)

    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return np.ones(np.shape(eta))


@dataclass(frozen=True)
class PowerLink(Link):
    """eta = mu ** exponent, for positive eta."""

    exponent: float

    mean_limits = (math.nan, math.inf)

    @ignore_float_errors
    def linkfun(self, mu: np.ndarray) -> np.ndarray:
        return np.power(mu, self.exponent)

    @ignore_float_errors
    def linkinv(self, eta: np.ndarray) -> np.ndarray:
        return np.power(eta, 1 / self.exponent)

    @ignore_float_errors
    def mu_eta(self, eta: np.ndarray) -> np.ndarray:
        return np.power(eta, 1 / self.exponent - 1) / self.exponent

    @ignore_float_errors
    def compute_curvature(self, eta: np.ndarray) -> np.ndarray:
        return np.divide(1 / self.exponent - 1, eta)

    def valideta(self, eta: np.ndarray) -> bool:
        return bool(np.all(np.isfinite(eta) & np.greater(eta, 0)))


class NegativePowerLink(PowerLink):
    mean_limits = (math.nan, 0.0)


class InverseLink(NegativePowerLink):
    """eta = 1 / mu, which is also defined for negative eta."""

    def valideta(self, eta: np.ndarray) -> bool:
        return bool(np.all(np.isfinite(eta) & np.not_equal(eta, 0)))


LINKS: frozendict[str, Link] = frozendict(
    (link.name, link)
    for link in (
        LogitLink("logit"),
        ProbitLink("probit"),
        CauchitLink("cauchit"),
        CloglogLink("cloglog"),
        IdentityLink("identity"),
        LogLink("log"),
        PowerLink("sqrt", 0.5),
        InverseLink("inverse", -1.0),
        NegativePowerLink("1/mu^2", -2.0),
    )
)


def make_link(link: str) -> Link:
    """Return a link by name, as R's ``make.link``.

    Parameters
    ----------
    link : str
        One of ``"logit"``, ``"probit"``, ``"cauchit"``, ``"cloglog"``, ``"identity"``, ``"log"``,
        ``"sqrt"``, ``"inverse"`` and ``"1/mu^2"``.

    Returns
    -------
    Link
        An object that every family function accepts as `link`.

    See Also
    --------
    power : A power link.

    Examples
    --------
    >>> float(make_link("logit").linkinv(0))
    0.5
    """
    return LINKS[check_option("link", link, tuple(LINKS))]


def power(lambda_: float = 1) -> Link:
    """Return the link eta = mu ** `lambda_`, as R's ``power``.

    Parameters
    ----------
    lambda_ : float, optional
        The exponent; 0 gives the log link. A negative exponent is an error, where R silently
        uses the log link.

    Returns
    -------
    Link
        An object that every family function accepts as `link`.

    See Also
    --------
    make_link : A link by name.

    Examples
    --------
    >>> power(1 / 3).name
    'mu^0.333'
    """
    exponent = check_scalar("lambda_", lambda_, 0)
    if exponent == 0:
        return LINKS["log"]
    if exponent == 1:
        return LINKS["identity"]
    return PowerLink(f"mu^{round(exponent, 3):g}", exponent)
