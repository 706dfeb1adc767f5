"""The interface between a likelihood and the penalized solvers.

A loss is half the weighted deviance, as a function of the linear predictor eta. It knows neither x
nor the offset: the caller passes eta = intercept + x @ beta + offset.

Arrays over rows have the shape (K, lambda_count, n), where K is 1 except for several classes or
responses. They are float64 or float32, and a result has the precision of its input. A trial step
may overflow, so the caller sets `np.errstate`.
"""

from abc import ABC, abstractmethod
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from pyregs._core.losses.hessians import Hessian
from pyregs._exceptions import ConvergenceError

MAX_NULL_ITERATIONS = 200
MAX_STEP_HALVINGS = 60
NULL_SCORE_TOLERANCE = 1e-14  # Relative to the total weight times `score_scale`.
DEVIANCE_ROUNDING = 1e-12  # A relative increase below this is attributed to rounding.


def to_solver_layout(values: np.ndarray) -> np.ndarray:
    """Convert y or an offset from (n,) or (n, K) to (K, 1, n), which broadcasts against eta."""
    return np.ascontiguousarray(values.reshape(len(values), -1).T)[:, None]


class Loss(ABC):
    """Half the deviance of `y`, of shape (n,) or (n, K), under nonnegative `weights`.

    The value, score and Hessian are proportional to the weights, which are not rescaled.
    """

    is_quadratic = False
    """The Hessian is diag(weights) for each response, whatever eta is."""
    has_intercept = True
    """False if the loss is invariant to a constant added to every row of eta."""
    is_shift_invariant = False
    """True if the loss is invariant to a constant added to the K predictors of one row."""
    supports_float32 = True
    """False if a float32 eta saves no time in the loss itself."""

    def __init__(self, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.y = y
        self.weights = np.ones(len(y)) if weights is None else weights

    @property
    def predictor_count(self) -> int:
        """K, the number of linear predictors for each row."""
        return 1 if self.y.ndim == 1 else self.y.shape[1]

    @cached_property
    def target(self) -> np.ndarray:
        """y in the solvers' layout, (K, 1, n), and in the precision of the weights."""
        return to_solver_layout(self.y).astype(self.weights.dtype, copy=False)

    @cached_property
    def score_scale(self) -> float:
        """The magnitude of the terms that cancel in a row's score, for rounding tolerances."""
        return 1.0

    @abstractmethod
    def compute_deviance(self, eta: np.ndarray) -> np.ndarray:
        """Return twice the loss, (lambda_count,). It is inf or NaN outside the domain."""

    @abstractmethod
    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        """Return minus the gradient with respect to eta, weights included. May overwrite `eta`."""

    @abstractmethod
    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        """Return the Hessian with respect to eta, positive semidefinite. May overwrite `eta`."""

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        """Return the score and the Hessian, sharing work between them. May overwrite `eta`."""
        return self.compute_score(eta.copy()), self.compute_hessian(eta)

    @abstractmethod
    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        """Return the (K,) start of `compute_null_intercepts`, exact without an offset."""

    def compute_null_intercepts(self, offset: np.ndarray | None = None) -> np.ndarray:
        """Return the (K,) intercepts that minimize the loss, given an offset of shape (K, 1, n).

        The last one is 0 if the loss is shift invariant.
        """
        intercepts = self.estimate_intercepts(offset)
        if offset is None or not self.has_intercept:
            return intercepts
        return self._refine_intercepts(intercepts, offset)

    def find_path_ends(self, dev_ratios: np.ndarray, fdev: float, devmax: float) -> np.ndarray:
        """Mark the lambdas at which glmnet would stop, from the fractions of deviance explained.

        `fdev` = 0 disables the rule on the improvement. The caller applies `mnlam` and `dfmax`.
        """
        is_end = dev_ratios > devmax
        if fdev > 0:
            is_end |= self.find_stalls(dev_ratios, fdev)
        return is_end

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        """Mark the lambdas whose improvement is below glmnet's threshold for this family."""
        return compute_gains(dev_ratios, lag=1) < fdev

    def take_rows(self, rows: np.ndarray | slice) -> Self:
        """Return the loss of the rows at the given indices, mask or slice."""
        return self.replace_data(self.y[rows], self.weights[rows])

    def replace_weights(self, weights: np.ndarray) -> Self:
        """Return the loss under other weights. A row of weight 0 has no effect if eta is finite."""
        return self.replace_data(self.y, weights)

    def cast_arrays(self, dtype: DTypeLike) -> Self:
        """Return the loss with its arrays in `dtype`, which is faster for an eta of that type."""
        if not self.supports_float32:
            return self
        return self.replace_weights(self.weights.astype(dtype, copy=False))

    def replace_data(self, y: np.ndarray, weights: np.ndarray) -> Self:
        """Return the same kind of loss for another response and other weights."""
        loss = copy(self)
        vars(loss).clear()
        vars(loss).update(self._get_parameters())
        loss.y = y
        loss.weights = weights
        return loss

    def __getstate__(self) -> dict[str, object]:
        return self._get_parameters()

    def _get_parameters(self) -> dict[str, object]:
        """Return the attributes that are not cached properties."""
        return {name: value for name, value in vars(self).items() if not hasattr(type(self), name)}

    def _refine_intercepts(self, intercepts: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """Run Newton's method with step halving on the intercepts."""
        free_count = len(intercepts) - 1 if self.is_shift_invariant else len(intercepts)
        ones = [np.ones((len(self.weights), 1))] * len(intercepts)
        score_size = self.weights.sum() * self.score_scale
        eta = offset + intercepts[:, None, None]
        deviance = self.compute_deviance(eta)[0]
        for iteration in range(MAX_NULL_ITERATIONS):
            row_scores, hessian = self.compute_derivatives(eta)
            score = row_scores.sum(axis=(1, 2))[:free_count]
            if np.abs(score).max() <= NULL_SCORE_TOLERANCE * score_size * (1 + iteration):
                return intercepts
            gram = hessian.compute_gram(ones)[:free_count, :free_count]
            if not (np.isfinite(gram).all() and np.isfinite(deviance)):
                break
            step = np.zeros(len(intercepts))
            step[:free_count] = np.linalg.lstsq(gram, score)[0]
            max_deviance = deviance + DEVIANCE_ROUNDING * (score_size + abs(deviance))
            for _ in range(MAX_STEP_HALVINGS):
                eta = offset + (intercepts + step)[:, None, None]
                deviance = self.compute_deviance(eta)[0]
                if deviance <= max_deviance:
                    break
                step /= 2
            intercepts = intercepts + step
        raise ConvergenceError(
            "the model with only the intercept and the offset did not converge; check that "
            "offset is on the scale of the link function."
        )


def compute_gains(dev_ratios: np.ndarray, lag: int) -> np.ndarray:
    """Return the improvement over the last `lag` lambdas, which is inf for the first `lag`."""
    gains = np.full(len(dev_ratios), np.inf)
    gains[lag:] = dev_ratios[lag:] - dev_ratios[:-lag]
    return gains


def find_small_relative_gains(dev_ratios: np.ndarray, tolerance: float, lag: int) -> np.ndarray:
    return compute_gains(dev_ratios, lag) < tolerance * dev_ratios


def find_gaussian_stalls(dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
    """Apply glmnet's rule for the Gaussian family, under any link."""
    return find_small_relative_gains(dev_ratios, fdev, lag=1)


def find_poisson_stalls(dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
    """Apply glmnet's rule for the Poisson family, under any link."""
    return find_small_relative_gains(dev_ratios, 10 * fdev, lag=4)
