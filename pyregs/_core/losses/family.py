"""The loss of any `Family`: half its deviance, with no dispersion.

Tay, Narasimhan and Hastie (2023), Journal of Statistical Software 106(1).
"""

from functools import cached_property

import numpy as np

from pyregs._core.families import Family, GaussianFamily, PoissonFamily
from pyregs._core.losses.base import Loss, find_gaussian_stalls, find_poisson_stalls
from pyregs._core.losses.hessians import DiagonalHessian, Hessian

# The observed information gives quadratic convergence, but is negative in some rows under some
# links. This fraction of the Fisher information is its floor.
MIN_INFORMATION_RATIO = 1e-3
MEAN_MARGIN = 1e-16  # The null mean stays this far inside the range of the mean.


class FamilyLoss(Loss):
    """Half the deviance of `family`. Outside its domain the deviance is inf and the score NaN."""

    supports_float32 = False

    def __init__(self, y: np.ndarray, weights: np.ndarray | None, family: Family) -> None:
        super().__init__(y, weights)
        self.family = family

    @cached_property
    def _null_eta(self) -> np.ndarray:
        lower, upper = self.family.response_range
        mean = np.average(self.y, weights=self.weights, keepdims=True)
        if not lower < mean[0] < upper:
            mean = mean.clip(lower + MEAN_MARGIN, upper - MEAN_MARGIN)
        return self.family.linkfun(mean)

    @cached_property
    def score_scale(self) -> float:
        eta = self._null_eta
        slope = self.family.mu_eta(eta) / self.family.variance(self.family.linkinv(eta))
        scale = abs(slope[0]) * np.sqrt(np.average(np.square(self.y), weights=self.weights))
        return float(scale) if 0 < scale < np.inf else 1.0

    def compute_deviance(self, eta: np.ndarray) -> np.ndarray:
        deviance = self.family.compute_deviance(self.y, eta[0]) @ self.weights
        deviance[self._find_infeasible_lambdas(eta)] = np.inf
        return deviance

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        return self._weight_score(self.family.compute_derivatives(self.target, eta)[0], eta)

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        return self.compute_derivatives(eta)[1]

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        score, information = self.family.compute_derivatives(self.target, eta)
        if not self.family.has_canonical_link:
            observed = self.family.compute_observed_information(self.target, eta)
            information = np.fmax(observed, MIN_INFORMATION_RATIO * information)
        diagonal = np.multiply(
            information, self.weights, out=np.empty_like(eta), casting="same_kind"
        )
        return self._weight_score(score, eta), DiagonalHessian(diagonal)

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        if offset is None:
            return self._null_eta.copy()
        # The domain of eta is an interval; if it is a half-line, one of these starts is inside it.
        for shift in (np.average(offset[0, 0], weights=self.weights), offset.min(), offset.max()):
            intercepts = self._null_eta - shift
            if self.family.is_feasible(offset + intercepts):
                break
        return intercepts

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        if isinstance(self.family, GaussianFamily):
            return find_gaussian_stalls(dev_ratios, fdev)
        if isinstance(self.family, PoissonFamily):
            return find_poisson_stalls(dev_ratios, fdev)
        return super().find_stalls(dev_ratios, fdev)

    def _weight_score(self, score: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Overwrite `eta` with the weighted `score`, or with NaN at an infeasible lambda."""
        infeasible = self._find_infeasible_lambdas(eta)
        np.multiply(score, self.weights, out=eta, casting="same_kind")
        eta[:, infeasible] = np.nan
        return eta

    def _find_infeasible_lambdas(self, eta: np.ndarray) -> list[int]:
        if self.family.is_feasible(eta):
            return []
        return [index for index, row in enumerate(eta[0]) if not self.family.is_feasible(row)]
