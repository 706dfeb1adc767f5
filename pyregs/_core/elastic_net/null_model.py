"""The points from which a path starts."""

import numpy as np

from pyregs._core.elastic_net.datafit import GramDatafit
from pyregs._core.elastic_net.grid import compute_lambda_max
from pyregs._core.elastic_net.least_squares import solve_unpenalized
from pyregs._core.elastic_net.problem import PathPoint
from pyregs._core.elastic_net.standardization import StandardizedProblem


def fit_null_model(standardized: StandardizedProblem) -> PathPoint:
    """Fit the intercepts and the unpenalized columns. The point's lambda is lambda_max."""
    beta = standardized.intercept_beta.copy()
    is_unpenalized = standardized.is_usable & (standardized.penalty.factor == 0)
    if is_unpenalized.reshape(standardized.loss.predictor_count, -1)[:, :-1].any():
        indices = is_unpenalized.nonzero()[0]
        datafit = standardized.datafit.restrict_coordinates(indices)
        weights = standardized.penalty.select(indices).compute_weights(np.zeros(1))
        beta[indices] = solve_unpenalized(datafit, weights, beta[None, indices]).beta[0]
    score = compute_full_score(standardized, beta)
    return PathPoint(compute_lambda_max(standardized, score), beta, score)


def compute_full_score(standardized: StandardizedProblem, beta: np.ndarray) -> np.ndarray:
    """Return the loss's score of all coordinates, at the vector `beta` of all coordinates."""
    indices = beta.nonzero()[0]
    if isinstance(standardized.datafit, GramDatafit):
        return standardized.datafit.zy - beta[indices] @ standardized.datafit.gram[indices]
    datafit = (
        standardized.datafit.restrict_coordinates(indices) if len(indices) else standardized.datafit
    )
    return datafit.compute_deviance_and_full_score(beta[None, indices])[1][0]
