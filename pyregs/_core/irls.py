"""Maximum likelihood for generalized linear models, by iteratively reweighted least squares.

Each iteration is a Fisher scoring step: regress eta + score / information on the columns, with the
information as weights (Nelder and Wedderburn 1972, JRSS A 135, 370-384). A step that leaves the
valid range of the mean is halved. The iteration starts and stops where R's does, so that the digits
and the iteration count are R's. If it diverges or stalls, it is repeated from a constant mean, with
step halving on the deviance (Marschner 2011, The R Journal 3(2), 12-15).
"""

import math
import sys
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyregs._core.families import Family
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.least_squares import (
    LeastSquaresSolution,
    reduce_rows,
    solve_least_squares,
    solve_reduced,
)
from pyregs._exceptions import DataError
from pyregs._numbers import EPSILON

__all__ = ["GlmControl"]

# After this many halvings a step is below the rounding error of eta.
MAX_HALVINGS = 60
# A relative change in eta below this value is rounding error.
NEGLIGIBLE_STEP = 1e-10
# R adds this to the deviance in its test of convergence, so that a deviance of 0 can pass.
DEVIANCE_FLOOR = 0.1
# Slow convergence can stop this many times `epsilon` above the minimum deviance.
STALL_FACTOR = 100


@dataclass(frozen=True)
class GlmControl:
    """The stopping rule of `glm`.

    Attributes
    ----------
    epsilon : float
        The relative change in deviance at which the iteration stops.
    maxit : int
        The maximum number of iterations.
    trace : bool
        Whether the deviance of each iteration is printed.
    """

    epsilon: float = 1e-8
    maxit: int = 25
    trace: bool = False


@dataclass(frozen=True, eq=False)
class GlmProblem:
    """Everything that defines a fit, except its columns."""

    family: Family
    y: np.ndarray
    weights: np.ndarray
    """The prior weights, which include the binomial's trials."""
    trials: np.ndarray
    offset: np.ndarray | float
    control: GlmControl

    @ignore_float_errors
    def compute_deviance(self, eta: np.ndarray) -> float:
        """Return the deviance, which is infinite if `eta` gives an invalid mean."""
        if not self.family.is_feasible(eta):
            return math.inf
        deviance = float(self.weights @ self.family.compute_deviance(self.y, eta))
        return math.inf if math.isnan(deviance) else deviance

    @ignore_float_errors
    def compute_working_values(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the working residuals and the working weights."""
        score, information = self.family.compute_derivatives(self.y, eta)
        if self.family.allows_boundary_response:
            # The information underflows as the mean approaches a bound. As in R, the floor limits
            # a working residual to 1 / EPSILON.
            information = np.maximum(information, EPSILON * np.maximum(np.abs(score), 1))
        else:
            information = np.maximum(information, sys.float_info.min)
        return score / information, self.weights * information

    @cached_property
    def mean_response(self) -> float:
        return float(self.weights @ self.y / self.weights.sum())


@dataclass(frozen=True, eq=False)
class IrlsResult:
    solution: LeastSquaresSolution
    """The coefficients, with the covariance that `working_weights` give."""
    working_weights: np.ndarray
    """As in R, those that entered the last iteration."""
    eta: np.ndarray
    deviances: tuple[float, ...]
    """The deviance after each iteration."""
    has_converged: bool
    is_at_boundary: bool = False
    """Whether the last step was shortened to keep the mean valid."""
    step_residuals: np.ndarray | None = None
    """The residuals of the last least-squares step, if the fit was iterated."""

    @property
    def deviance(self) -> float:
        return self.deviances[-1]

    @property
    def rank(self) -> int:
        return self.solution.rank


def solve_irls(
    problem: GlmProblem, x: np.ndarray, intercept: bool, initial_eta: np.ndarray | None = None
) -> IrlsResult:
    """Fit the columns `x`. Without `initial_eta`, start where R does."""
    if problem.family.is_least_squares:
        return _solve_least_squares(problem, x, intercept)
    if initial_eta is None:
        initial_mean = problem.family.compute_initial_mean(problem.y, problem.trials)
        initial_eta = problem.family.linkfun(initial_mean)
    if not np.isfinite(initial_eta).all() or math.isinf(problem.compute_deviance(initial_eta)):
        initial_eta = _find_feasible_eta(problem, x, intercept)
    result = _run_iterations(problem, x, intercept, initial_eta, is_monotone=False)
    if result.has_converged:
        if not _has_stalled(problem, result, intercept):
            return result
        result = replace(result, has_converged=False)
    elif (np.diff(result.deviances) < 0).all():
        return result
    try:
        initial_eta = _find_feasible_eta(problem, x, intercept)
    except DataError:
        return result
    retry = _run_iterations(problem, x, intercept, initial_eta, is_monotone=True)
    return retry if retry.has_converged or retry.deviance < result.deviance else result


def _has_stalled(problem: GlmProblem, result: IrlsResult, intercept: bool) -> bool:
    """Return whether a known point of the model is better than `result`.

    The deviance of a noncanonical link can be flat where the means are extreme, so that a
    divergent iteration passes the test of convergence.
    """
    if problem.family.has_canonical_link:
        return False
    eta = np.zeros(len(problem.y)) + problem.offset
    if intercept:
        eta += problem.family.linkfun(np.array([problem.mean_response])) - np.mean(problem.offset)
    best_deviance = min(problem.compute_deviance(eta), *result.deviances)
    tolerance = STALL_FACTOR * problem.control.epsilon * (best_deviance + DEVIANCE_FLOOR)
    return result.deviance > best_deviance + tolerance


def _solve_least_squares(problem: GlmProblem, x: np.ndarray, intercept: bool) -> IrlsResult:
    solution = solve_least_squares(x, problem.y - problem.offset, problem.weights, intercept)
    if solution.residuals is None:
        eta = solution.predict(x) + problem.offset
    else:
        eta = problem.y - solution.residuals
    # R counts a second iteration, which finds that the deviance has not changed.
    return IrlsResult(solution, problem.weights, eta, (solution.rss, solution.rss), True)


def _project_eta(
    problem: GlmProblem, x: np.ndarray, intercept: bool, eta: np.ndarray
) -> np.ndarray:
    """Return the linear predictor of the model that is nearest to `eta`."""
    solution = solve_reduced(reduce_rows(x, eta - problem.offset, None, intercept))
    return solution.predict(x) + problem.offset


def _find_feasible_eta(problem: GlmProblem, x: np.ndarray, intercept: bool) -> np.ndarray:
    """Return a linear predictor of the model that gives valid means near the mean of y."""
    level = problem.family.linkfun(np.full(len(x), problem.mean_response))
    if np.isfinite(level).all():
        # With an intercept, these are the offset shifted to lie above or below `level`.
        above = level + problem.offset - np.min(problem.offset)
        below = level + problem.offset - np.max(problem.offset)
        for target in (level, above, below):
            eta = _project_eta(problem, x, intercept, target)
            if math.isfinite(problem.compute_deviance(eta)):
                return eta
    raise DataError(
        f"No coefficients were found that give valid means for the {problem.family.family} "
        f"family with the {problem.family.link} link. Pass start=, or use another link."
    )


def _run_iterations(
    problem: GlmProblem, x: np.ndarray, intercept: bool, eta: np.ndarray, is_monotone: bool
) -> IrlsResult:
    deviance = problem.compute_deviance(eta)
    deviances: list[float] = []
    has_converged = False
    while not has_converged and len(deviances) < problem.control.maxit:
        residuals, weights = problem.compute_working_values(eta)
        target = eta - problem.offset + residuals
        solution = solve_reduced(reduce_rows(x, target, weights, intercept, allow_gram=True))
        fitted = solution.predict(x)
        new_eta = fitted + problem.offset
        new_deviance = problem.compute_deviance(new_eta)
        is_at_boundary = math.isinf(new_deviance)
        if is_at_boundary and not deviances:
            # Halving needs a valid point of the model, which the initial eta may not be.
            eta = _project_eta(problem, x, intercept, eta)
            if math.isinf(problem.compute_deviance(eta)):
                eta = _find_feasible_eta(problem, x, intercept)
        if is_at_boundary:
            new_eta, new_deviance = _halve_step(problem, eta, new_eta, sys.float_info.max)
        has_converged = _has_converged(problem, deviance, new_deviance, eta, new_eta, weights)
        is_ascent = is_monotone and new_deviance > deviance
        if is_ascent:
            new_eta, new_deviance = _halve_step(problem, eta, new_eta, deviance)
        eta = new_eta
        deviance = new_deviance
        deviances.append(deviance)
    if is_at_boundary or is_ascent:
        solution = solve_reduced(reduce_rows(x, eta - problem.offset, weights, intercept))
    return IrlsResult(
        solution, weights, eta, tuple(deviances), has_converged, is_at_boundary, target - fitted
    )


def _halve_step(
    problem: GlmProblem, eta: np.ndarray, new_eta: np.ndarray, max_deviance: float
) -> tuple[np.ndarray, float]:
    """Move `new_eta` towards `eta` until its deviance is at most `max_deviance`."""
    for _ in range(MAX_HALVINGS):
        new_eta = (eta + new_eta) / 2
        deviance = problem.compute_deviance(new_eta)
        if deviance <= max_deviance:
            return new_eta, deviance
    return eta, problem.compute_deviance(eta)


@ignore_float_errors
def _has_converged(
    problem: GlmProblem,
    deviance: float,
    new_deviance: float,
    eta: np.ndarray,
    new_eta: np.ndarray,
    weights: np.ndarray,
) -> bool:
    change = abs(new_deviance - deviance)
    epsilon = problem.control.epsilon
    if change >= epsilon * (abs(new_deviance) + DEVIANCE_FLOOR):
        return False
    # The deviance is also constant where the means have overflowed, but there the step is large.
    step = new_eta - eta
    if weights @ step**2 > math.sqrt(epsilon) * (deviance + 1):
        return False
    if problem.family.allows_boundary_response:
        return True
    # The deviance of a continuous response can be far below DEVIANCE_FLOOR because of its unit.
    # R's test then passes at the first iteration.
    is_negligible = np.abs(step).max() <= NEGLIGIBLE_STEP * np.abs(new_eta).max()
    return bool(change <= math.sqrt(epsilon) * new_deviance or is_negligible)


def compute_null_deviance(problem: GlmProblem, intercept: bool, eta: np.ndarray) -> float:
    """Return the deviance of the intercept and the offset alone. `eta` is a starting point."""
    if intercept and np.any(problem.offset):
        try:
            return solve_irls(problem, np.empty((len(eta), 0)), True, eta).deviance
        except DataError:
            return math.nan
    if intercept:
        mu = np.full(len(eta), problem.mean_response)
    else:
        mu = problem.family.linkinv(np.zeros(len(eta)) + problem.offset)
    return float(problem.family.dev_resids(problem.y, mu, problem.weights).sum())


def compute_score_statistic(
    problem: GlmProblem, smaller: IrlsResult, x: np.ndarray, intercept: bool
) -> float:
    """Return Rao's statistic, for a dispersion of 1, to extend `smaller` to the columns `x`."""
    residuals, _ = problem.compute_working_values(smaller.eta)
    effects = solve_reduced(reduce_rows(x, residuals, smaller.working_weights, intercept)).effects
    return float(effects @ effects)
