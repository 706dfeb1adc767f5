"""Problem generators, and a KKT check written from the objective, for the elastic-net tests."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, issparse
from scipy.special import expit, softmax

from pyregs._core.elastic_net.problem import ElasticNetProblem, PathControls
from pyregs._core.losses.canonical import BinomialLoss, GaussianLoss, MultinomialLoss, PoissonLoss

LOSSES = {
    "gaussian": GaussianLoss,
    "binomial": BinomialLoss,
    "poisson": PoissonLoss,
    "multinomial": MultinomialLoss,
}
FAMILIES = list(LOSSES)
INVERSE_LINKS = {
    GaussianLoss: lambda eta: eta,
    BinomialLoss: expit,
    PoissonLoss: np.exp,
    MultinomialLoss: lambda eta: softmax(eta, axis=0),
}
SHORT_PATH = PathControls(nlambda=12, lambda_min_ratio=0.01)


def to_dense(matrix):
    return matrix.toarray() if issparse(matrix) else matrix


def get_slopes(fit):
    return np.array([to_dense(slopes) for slopes in fit.slopes])


def build_problem(x, y, family="gaussian", weights=None, **options):
    return ElasticNetProblem(x, LOSSES[family](y, weights), **options)


def replace_response(problem, y=None, weights=None, **changes):
    y = problem.loss.y if y is None else y
    return replace(problem, loss=type(problem.loss)(y, weights), **changes)


def assert_optimal(problem, fit, compute_residuals=None, tolerance_floor=0):
    """Assert the subgradient conditions, to 1e-8 of lambda or to rounding.

    `compute_residuals` maps eta, (K, n, L), to the unweighted score. The default is y - mean.
    """
    n, p = problem.x.shape
    loss = problem.loss
    rows = loss.weights > 0
    weights = loss.weights[rows] / loss.weights.sum()
    x = to_dense(problem.x)[rows]
    y = loss.y.reshape(n, -1)[rows].T[:, :, None]
    offset = 0 if problem.offset is None else problem.offset.reshape(n, -1)[rows].T[:, :, None]
    mean = weights @ x
    sd = np.sqrt(weights @ (x - mean) ** 2)
    factor = np.ones(p) if problem.penalty_factor is None else problem.penalty_factor
    is_used = (np.ptp(x, axis=0) > 0) & (sd > 1e-14 * np.abs(mean)) & np.isfinite(factor)
    factor = np.where(np.isfinite(factor), factor, 1)
    factor = (factor / factor.mean())[:, None]
    unit = (sd if problem.standardize else np.ones(p))[:, None]
    y_scale = 1
    if loss.is_quadratic:
        response = (y - offset).ravel()
        center = weights @ response if problem.intercept else 0
        y_scale = np.sqrt(weights @ (response - center) ** 2) or 1

    beta = get_slopes(fit)
    assert (fit.dev_ratio > -1e-12).all()
    assert not beta[:, ~is_used].any()
    eta = x @ beta + fit.intercepts[:, None] + offset
    residuals = compute_residuals(eta) if compute_residuals else y - INVERSE_LINKS[type(loss)](eta)
    residuals = weights[:, None] * residuals
    z = x - mean if problem.intercept else x
    l1 = fit.lambdas * factor * problem.alpha * unit
    l2 = fit.lambdas * factor * (1 - problem.alpha) * unit / y_scale
    score = z.T @ residuals - l2 * (unit * beta)
    lower = -np.inf if problem.lower is None else problem.lower[:, None]
    upper = np.inf if problem.upper is None else problem.upper[:, None]
    assert ((lower <= beta) & (beta <= upper)).all()
    upward_violation = np.where(beta < upper, score - np.where(beta < 0, -l1, l1), 0)
    downward_violation = np.where(beta > lower, -score - np.where(beta > 0, -l1, l1), 0)

    eta_scale = (np.sqrt(weights @ x**2) @ np.abs(beta)).max(axis=0)
    rounding = 2e-14 * (eta_scale + np.sqrt(weights @ y**2).max() + y_scale)
    if isinstance(loss, PoissonLoss):
        rounding *= 1 + y.max()
    rounding += tolerance_floor
    tolerance = 1e-8 * fit.lambdas * unit + rounding * np.sqrt(weights @ z**2)[:, None]
    assert (np.maximum(upward_violation, downward_violation) <= tolerance)[:, is_used].all()
    if problem.intercept and loss.has_intercept:
        assert (np.abs(residuals.sum(axis=1)) <= 2e-8 * fit.lambdas + rounding).all()
    else:
        assert not fit.intercepts.any()


def simulate_response(rng, x, family, class_count=3):
    signal = x[:, :5] @ rng.standard_normal((min(x.shape[1], 5), class_count))
    signal = (signal - signal.mean(axis=0)) / (signal.std(axis=0) + 1e-300)
    n = len(signal)
    if family == "gaussian":
        return 3 + signal[:, 0] + rng.standard_normal(n)
    if family == "binomial":
        return (rng.random(n) < expit(signal[:, 0])).astype(float)
    if family == "poisson":
        return rng.poisson(np.exp(1 + np.minimum(signal[:, 0], 4) / 2)).astype(float)
    return np.eye(class_count)[(signal + rng.gumbel(size=signal.shape)).argmax(axis=1)]


def make_problem(family="gaussian", n=60, p=8, seed=0, **options):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) + rng.standard_normal((n, 1))
    return build_problem(x, simulate_response(rng, x, family), family, **options)


def make_random_problem(seed, family, shape=None):
    """Make a problem with random defects in x, and random options."""
    rng = np.random.default_rng(seed)

    def draw_flag(probability=0.3):
        return rng.random() < probability

    n, p = shape or (rng.choice([50, 90, 200]), rng.choice([5, 12, 70, 160]))
    x = rng.standard_normal((n, p)) + rng.choice([0, 1, 5]) * rng.standard_normal((n, 1))
    if draw_flag():
        x = (x > 0.8).astype(float)
    y = simulate_response(rng, x, family, class_count=rng.integers(2, 6))
    if draw_flag():
        x[:, 3] = x[:, 1]
        x[:, 4] = x[:, 1] - x[:, 2]
    if draw_flag():
        x[:, -1] = 2.5
    if draw_flag():
        x[:, 0] += 1000
    if draw_flag():
        x *= 10.0 ** rng.integers(-4, 5, p)
    factor = rng.choice([0.5, 1, 3, np.inf], p, p=[0.3, 0.3, 0.3, 0.1])
    factor[0] = 0 if draw_flag(0.5) and len(np.unique(x[:, 0])) > 2 else 1
    limits = rng.choice([0, 0.1, np.inf], (2, p)) / (x.std(axis=0) + 1e-9)
    has_limits = draw_flag()
    return build_problem(
        csc_array(x) if draw_flag() else np.asarray(x, order=rng.choice(["C", "F"])),
        y,
        family,
        alpha=rng.choice([1, 1, 0.6, 0.05, 0]),
        weights=rng.choice([0, 1, 1, 2, 7.5], n) if draw_flag() else None,
        offset=rng.standard_normal(y.shape) / 3 if draw_flag() else None,
        penalty_factor=factor if draw_flag() else None,
        lower=-limits[0] if has_limits else None,
        upper=limits[1] if has_limits and draw_flag(0.7) else None,
        standardize=not draw_flag(),
        intercept=not draw_flag(0.2),
    )
