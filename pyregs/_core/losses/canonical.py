"""The losses of glmnet's named families, whose links are canonical.

The score is weights * (y - mean), and the deviance is computed from eta, so that a mean that rounds
to 0 or 1 loses no digits. These are the solvers' inner loops, so they work in place.
"""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp, xlogy

from pyregs._core.losses.base import Loss, compute_gains, find_gaussian_stalls, find_poisson_stalls
from pyregs._core.losses.hessians import DiagonalHessian, Hessian, SoftmaxHessian

MIN_MEAN = 1e-16  # An outcome that never occurs gets this mean, and so a finite intercept.
MAX_EXPIT_SIZE = 400  # On a larger array, four NumPy calls are faster than one to expit.
DEVIANCE_CHUNK_SIZE = 2**15  # Elements of eta whose temporaries stay in the cache.


class CanonicalLoss(Loss):
    """The loss of an exponential family under its canonical link."""

    @abstractmethod
    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        """Apply the inverse link. May overwrite `eta`."""

    @abstractmethod
    def compute_row_deviance(self, eta: np.ndarray) -> np.ndarray:
        """Return each row's unweighted deviance without its constant, (lambda_count, n)."""

    @cached_property
    def deviance_constant(self) -> float:
        """The terms of the weighted deviance that depend on y alone."""
        return _sum_y_log_y(self.target, self.weights)

    @cached_property
    def row_weights(self) -> np.ndarray:
        """The weights as (1, 1, n). NumPy's overhead is lowest for operands of equal shape."""
        return self.weights[None, None]

    def compute_deviance(self, eta: np.ndarray) -> np.ndarray:
        deviance = np.empty(eta.shape[1])
        step = max(DEVIANCE_CHUNK_SIZE // (eta.shape[0] * eta.shape[2]), 1)
        for start in range(0, len(deviance), step):
            chunk = slice(start, start + step)
            deviance[chunk] = self.compute_row_deviance(eta[:, chunk]) @ self.weights
        return deviance + self.deviance_constant

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        score = self.compute_mean(eta)
        np.subtract(self.target, score, out=score)
        score *= self.row_weights
        return score

    def _compute_log_mean(self, values: np.ndarray) -> np.ndarray:
        mean = values[:, 0] @ self.weights / self.weights.sum()
        return np.log(np.maximum(mean, MIN_MEAN))


class GaussianLoss(CanonicalLoss):
    """Half the weighted sum of squared residuals."""

    is_quadratic = True
    deviance_constant = 0.0

    @cached_property
    def score_scale(self) -> float:
        return _compute_root_mean_square(self.target, self.weights)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def compute_row_deviance(self, eta: np.ndarray) -> np.ndarray:
        squares = np.square(self.target - eta)
        return squares[0] if len(squares) == 1 else squares.sum(axis=0)

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        return DiagonalHessian(np.broadcast_to(self.weights, eta.shape))

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        residuals = self.target if offset is None else self.target - offset
        return residuals[:, 0] @ self.weights / self.weights.sum()

    def compute_null_intercepts(self, offset: np.ndarray | None = None) -> np.ndarray:
        return self.estimate_intercepts(offset)

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        return find_gaussian_stalls(dev_ratios, fdev)


class MultiGaussianLoss(GaussianLoss):
    """The Gaussian loss summed over the columns of y: glmnet's "mgaussian"."""

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        return compute_gains(dev_ratios, lag=1) < fdev * (1 - dev_ratios)


class BinomialLoss(CanonicalLoss):
    """The logistic loss. y is the proportion of successes, and the weights count the trials."""

    @cached_property
    def deviance_constant(self) -> float:
        return _sum_y_log_y(self.target, self.weights) + _sum_y_log_y(1 - self.target, self.weights)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        if eta.size <= MAX_EXPIT_SIZE:
            return expit(eta, out=eta)
        np.exp(np.negative(eta, out=eta), out=eta)
        eta += 1
        return np.reciprocal(eta, out=eta)

    def compute_row_deviance(self, eta: np.ndarray) -> np.ndarray:
        return 2 * (np.maximum(eta, 0) - self.target * eta + np.log(1 + np.exp(-np.abs(eta))))[0]

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        # mu * (1 - mu), in a form that keeps its digits where mu is near 1.
        odds = np.exp(np.negative(np.abs(eta, out=eta), out=eta), out=eta)
        odds /= np.square(1 + odds)
        odds *= self.weights
        return DiagonalHessian(odds)

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        mean = self.compute_mean(eta)
        hessian = DiagonalHessian(self.row_weights * mean * (1 - mean))
        return self.row_weights * (self.target - mean), hessian

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        log_odds = self._compute_log_mean(self.target) - self._compute_log_mean(1 - self.target)
        if offset is None:
            return log_odds
        return log_odds - np.average(offset[0, 0], weights=self.weights)


class PoissonLoss(CanonicalLoss):
    """The Poisson loss under the log link."""

    @cached_property
    def score_scale(self) -> float:
        return _compute_root_mean_square(self.target, self.weights)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta, out=eta)

    def compute_row_deviance(self, eta: np.ndarray) -> np.ndarray:
        return 2 * (np.exp(eta) - self.target * (eta + 1))[0]

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        variance = self.compute_mean(eta)
        variance *= self.weights
        return DiagonalHessian(variance)

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        mean = self.compute_mean(eta)
        return self.row_weights * (self.target - mean), DiagonalHessian(self.row_weights * mean)

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        log_mean = self._compute_log_mean(self.target)
        if offset is None:
            return log_mean
        return log_mean - logsumexp(offset[0, 0], b=self.weights / self.weights.sum())

    def compute_null_intercepts(self, offset: np.ndarray | None = None) -> np.ndarray:
        return self.estimate_intercepts(offset)

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        return find_poisson_stalls(dev_ratios, fdev)


class MultinomialLoss(CanonicalLoss):
    """The softmax loss. Each row of y, (n, K), holds the proportions of the classes."""

    is_shift_invariant = True

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        eta -= eta.max(axis=0)
        np.exp(eta, out=eta)
        eta /= eta.sum(axis=0)
        return eta

    def compute_row_deviance(self, eta: np.ndarray) -> np.ndarray:
        eta = eta - eta.max(axis=0)
        return 2 * (np.log(np.exp(eta).sum(axis=0)) - (self.target * eta).sum(axis=0))

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        # 1 - probability needs double precision; products with the Hessian do not.
        return SoftmaxHessian(self.compute_mean(eta.astype(float, copy=False)), self.weights)

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        mean = self.compute_mean(eta)
        return self.weights * (self.target - mean), SoftmaxHessian(mean, self.weights)

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        intercepts = self._compute_log_mean(self.target)
        if offset is not None:
            intercepts -= np.average(offset[:, 0], axis=1, weights=self.weights)
        return intercepts - intercepts[-1]


def _sum_y_log_y(target: np.ndarray, weights: np.ndarray) -> float:
    """Return 2 * sum(weights * y * log(y))."""
    if ((target == 0) | (target == 1)).all():
        return 0.0
    return 2 * float(xlogy(target, target).sum(axis=(0, 1)) @ weights)


def _compute_root_mean_square(target: np.ndarray, weights: np.ndarray) -> float:
    mean_square = np.square(target).mean(axis=(0, 1)) @ weights / weights.sum()
    return float(np.sqrt(mean_square)) or 1.0
