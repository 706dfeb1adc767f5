"""The elastic-net penalty on standardized coordinates, and the KKT check of every solver.

A score is a negative gradient. With s the score of the loss and the ridge term, beta is optimal if
s[j] = l1[j] * sign(beta[j]) where beta[j] is nonzero, and |s[j]| <= l1[j] where it is zero. At a
limit, only the inequality that points into the feasible interval applies.
"""

from dataclasses import dataclass

import numpy as np

# KKT tolerance as a fraction of lambda: half of the documented 1e-8, to allow for rescaling.
KKT_TOLERANCE = 5e-9
# Above this fraction of the score scale, a larger lambda does not loosen the tolerance further.
MAX_TOLERANCE_LAMBDA = 0.05
SCORE_ROUNDING = 2e-15  # Rounding error of a score with small coefficients, over the score scale.
# Rounding error grows with the coefficients' norm. The KKT check allows for it up to this norm,
# so that a diverging iterate does not pass.
MAX_TRUSTED_NORM = 1e4
MAX_WEIGHT = 1e300  # Penalty weights are clipped to this, so that weight * 0 is 0.


@dataclass(frozen=True, slots=True)
class PenaltyWeights:
    """The penalty sum(l1 |beta| + l2 beta^2 / 2) within `limits`, with one row for each lambda."""

    l1: np.ndarray
    l2: np.ndarray | None
    limits: np.ndarray | None  # (2, k): lower and upper
    tolerance: np.ndarray  # of the KKT residual
    score_scale: float

    @property
    def score_rounding(self) -> float:
        return SCORE_ROUNDING * self.score_scale

    def __getitem__(self, rows: np.ndarray | slice) -> PenaltyWeights:
        l2 = None if self.l2 is None else self.l2[rows]
        tolerance = self.tolerance[rows]
        return PenaltyWeights(self.l1[rows], l2, self.limits, tolerance, self.score_scale)

    def compute_value(self, beta: np.ndarray) -> np.ndarray:
        magnitude = np.abs(beta)
        slope = self.l1 if self.l2 is None else self.l1 + self.l2 * magnitude / 2
        return np.vecdot(slope, magnitude)

    def add_ridge_score(self, beta: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Return the smooth score: the loss's `score` plus the score of the ridge term."""
        return score if self.l2 is None else score - self.l2 * beta

    def compute_kkt_residual(self, beta: np.ndarray, smooth_score: np.ndarray) -> np.ndarray:
        """Return the negative subgradient of least norm, which is zero at the optimum."""
        residual = smooth_score - np.copysign(self.l1, np.where(beta, beta, smooth_score))
        residual *= (beta != 0) | (np.abs(smooth_score) > self.l1)
        if self.limits is not None:
            residual *= np.where(residual > 0, beta < self.limits[1], beta > self.limits[0])
        return residual

    def is_optimal(
        self,
        beta: np.ndarray,
        smooth_score: np.ndarray,
        rounding_factor: float = 1,
        max_trusted_norm: float = MAX_TRUSTED_NORM,
    ) -> np.ndarray:
        """Test the KKT conditions of each row, allowing `rounding_factor` times the rounding."""
        residual = self.compute_kkt_residual(beta, smooth_score)
        excess = np.abs(residual, out=residual)
        excess -= self.tolerance
        if excess.max(initial=0) <= 0:
            return np.ones(len(beta), bool)
        norm = np.minimum(np.sqrt(1 + np.vecdot(beta, beta)), max_trusted_norm)
        return excess.max(axis=1) <= rounding_factor * self.score_rounding / 4 * norm


@dataclass(frozen=True, slots=True)
class Penalty:
    """lambda * sum(factor * (alpha |unit beta| + (1 - alpha) (unit beta)^2 / 2))."""

    alpha: float
    factor: np.ndarray  # 0 for an unpenalized coordinate
    unit: np.ndarray  # converts a standardized coefficient to the scale that is penalized
    limits: np.ndarray | None  # (2, k): lower and upper
    score_scale: float  # the size of one row's score with respect to eta
    tolerance: float = KKT_TOLERANCE

    def select(self, indices: np.ndarray) -> Penalty:
        limits = None if self.limits is None else self.limits[:, indices]
        factor = self.factor[indices]
        unit = self.unit[indices]
        return Penalty(self.alpha, factor, unit, limits, self.score_scale, self.tolerance)

    def compute_weights(self, scaled_lambdas: np.ndarray) -> PenaltyWeights:
        """Return a row of weights for each lambda. The caller must ignore overflow."""
        unit_lambdas = np.minimum(scaled_lambdas[:, None] * self.unit, MAX_WEIGHT)
        l1 = unit_lambdas * self.factor
        l2 = None
        if self.alpha < 1:
            l2 = np.minimum((1 - self.alpha) * l1 * self.unit, MAX_WEIGHT)
            l1 *= self.alpha
        tolerance = np.minimum(unit_lambdas, MAX_TOLERANCE_LAMBDA * self.score_scale)
        tolerance *= self.tolerance
        tolerance += SCORE_ROUNDING * self.score_scale
        return PenaltyWeights(l1, l2, self.limits, tolerance, self.score_scale)
