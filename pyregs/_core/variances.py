"""Variance functions V(mu), each with the unit deviance that it determines.

The unit deviance is 2 ∫ (y - t) / V(t) dt from mu to y (Wedderburn 1974, Biometrika 61, 439-447).
Every method is elementwise, on arrays of any shape.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from pyregs._core.links import LINKS, Link


@dataclass(frozen=True)
class Variance(ABC):
    """A variance function. Calling it returns V(mu)."""

    name: ClassVar[str]
    mean_range: ClassVar[tuple[float, float]] = (0.0, math.inf)
    """The open interval of valid means."""
    canonical_link: ClassVar[Link | None] = None

    @abstractmethod
    def __call__(self, mu: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        """Return dV / d mu."""

    @abstractmethod
    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        """Return the unit deviance."""

    def compute_root(self, mu: np.ndarray) -> np.ndarray:
        """Return the square root of V(mu)."""
        return np.sqrt(self(mu))

    def compute_deviance_from_eta(self, y: np.ndarray, eta: np.ndarray, link: Link) -> np.ndarray:
        return self.compute_deviance(y, link.linkinv(eta))

    def compute_derivatives(
        self, y: np.ndarray, eta: np.ndarray, link: Link
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the score (y - mu) mu_eta / V and the Fisher information mu_eta² / V."""
        mu = link.linkinv(eta)
        # Dividing twice by the root avoids the overflow of V itself.
        root = self.compute_root(mu)
        scaled_slope = link.mu_eta(eta) / root
        return (y - mu) / root * scaled_slope, scaled_slope**2

    def compute_log_derivative(self, eta: np.ndarray, link: Link) -> np.ndarray:
        """Return d log(V) / d eta."""
        mu = link.linkinv(eta)
        root = self.compute_root(mu)
        return (link.mu_eta(eta) / root) * (self.compute_derivative(mu) / root)


class ConstantVariance(Variance):
    name = "constant"
    mean_range = (-math.inf, math.inf)
    canonical_link = LINKS["identity"]

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return np.ones(np.shape(mu))

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return np.zeros(np.shape(mu))

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return (y - mu) ** 2


class BinomialVariance(Variance):
    """Computes from eta, since mu rounds to 1 long before the deviance overflows."""

    name = "mu(1-mu)"
    mean_range = (0.0, 1.0)
    canonical_link = LINKS["logit"]

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return mu * (1 - mu)

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return 1 - 2 * mu

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def compute_deviance_from_eta(self, y: np.ndarray, eta: np.ndarray, link: Link) -> np.ndarray:
        loss = link.compute_cross_entropy(y, eta)
        # The entropy of a binary response is 0, and is slow to compute.
        if np.count_nonzero(y * (1 - y)):
            loss = loss - special.entr(y) - special.entr(1 - y)
        return 2 * loss

    def compute_derivatives(
        self, y: np.ndarray, eta: np.ndarray, link: Link
    ) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = link.compute_hazards(eta)
        return y * lower - (1 - y) * upper, lower * upper

    def compute_log_derivative(self, eta: np.ndarray, link: Link) -> np.ndarray:
        lower, upper = link.compute_hazards(eta)
        return lower - upper


class LinearVariance(Variance):
    name = "mu"
    canonical_link = LINKS["log"]

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return mu

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return np.ones(np.shape(mu))

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return 2 * (special.rel_entr(y, mu) - (y - mu))


class QuadraticVariance(Variance):
    name = "mu^2"
    canonical_link = LINKS["inverse"]

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return mu**2

    def compute_root(self, mu: np.ndarray) -> np.ndarray:
        return mu

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return 2 * mu

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        # The integral diverges at y = 0, which only `quasi` accepts. R drops log(y) there.
        ratio = np.where(y == 0, 1, y) / mu
        return np.maximum(2 * ((y - mu) / mu - np.log(ratio)), 0)


class CubicVariance(Variance):
    name = "mu^3"
    canonical_link = LINKS["1/mu^2"]

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return mu**3

    def compute_root(self, mu: np.ndarray) -> np.ndarray:
        return mu * np.sqrt(mu)

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return 3 * mu**2

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return ((y - mu) / mu) ** 2 / y


@dataclass(frozen=True)
class NegativeBinomialVariance(Variance):
    theta: float

    name = "mu + mu^2/theta"

    def __call__(self, mu: np.ndarray) -> np.ndarray:
        return mu + mu**2 / self.theta

    def compute_root(self, mu: np.ndarray) -> np.ndarray:
        return np.sqrt(mu) * np.sqrt(1 + mu / self.theta)

    def compute_derivative(self, mu: np.ndarray) -> np.ndarray:
        return 1 + 2 * mu / self.theta

    def compute_deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        log_ratio = np.log1p(y / self.theta) - np.log1p(mu / self.theta)
        return 2 * (special.rel_entr(y, mu) - (y + self.theta) * log_ratio)


VARIANCES: frozendict[str, Variance] = frozendict(
    (variance.name, variance)
    for variance in (
        ConstantVariance(),
        BinomialVariance(),
        LinearVariance(),
        QuadraticVariance(),
        CubicVariance(),
    )
)
