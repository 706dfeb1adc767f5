"""The KKT violation of a penalized path, computed from its objective.

A path is a matrix with a column for each fit, which holds lambda, the intercept, then the slopes.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit

from benchmarks.problems import Problem

INVERSE_LINKS = {"gaussian": np.positive, "binomial": expit, "poisson": np.exp}


def build_violation_check(
    family: str, alpha: float = 1, group_size: int = 0
) -> Callable[[Problem, np.ndarray], float]:
    """Return a function that gives a path's largest KKT violation, as a fraction of lambda.

    With `group_size`, the objective is the group lasso's on consecutive groups of that size.
    """

    def compute_kkt_violation(problem: Problem, path: np.ndarray) -> float:
        lambdas, intercepts, slopes = path[0], path[1], path[2:]
        mu = INVERSE_LINKS[family](problem.x @ slopes + intercepts)
        residuals = (problem.y[:, None] - mu) / len(problem.y) / lambdas
        if group_size:
            return _compute_group_violation(problem.x.T @ residuals, slopes, group_size)
        y_scale = problem.y.std() if family == "gaussian" else 1
        return _compute_elastic_net_violation(problem.x, residuals, slopes, alpha, y_scale)

    return compute_kkt_violation


def _compute_elastic_net_violation(x, residuals, slopes, alpha, y_scale):
    means = np.asarray(x.mean(axis=0))
    squares = (x * x).sum(axis=0) if sparse.issparse(x) else np.einsum("ij,ij->j", x, x)
    scales = np.sqrt(squares / x.shape[0] - means**2)[:, None]
    scores = x.T @ residuals - np.outer(means, residuals.sum(axis=0))
    scores /= np.where(scales, scales, 1)
    scores -= (1 - alpha) * slopes * scales / y_scale
    active_violations = np.abs(scores - alpha * np.sign(slopes))
    inactive_violations = np.abs(scores) - alpha
    return float(np.where(slopes, active_violations, inactive_violations).max())


def _compute_group_violation(scores, slopes, group_size):
    shape = (-1, group_size, slopes.shape[1])
    scores = scores.reshape(shape) / np.sqrt(group_size)
    slopes = slopes.reshape(shape)
    norms = np.linalg.norm(slopes, axis=1, keepdims=True)
    active_violations = np.abs(scores - slopes / np.where(norms, norms, 1)).max(axis=1)
    inactive_violations = np.linalg.norm(scores, axis=1) - 1
    return float(np.where(norms[:, 0] > 0, active_violations, inactive_violations).max())
