"""The square-root group lasso, computed from the least-squares path.

The objective is that of Belloni, Chernozhukov and Wang (2011, "Square-root lasso") and, with
groups, of Bunea, Lederer and She (2014, "The group square-root lasso"). The group lasso's solution
at mu solves it at lambda = mu / |residuals|. That ratio decreases with mu: to zero, or to a
positive limit if the fit becomes exact. Every lambda below the limit has the same solution, the
exact fit of least penalty. For any other lambda, mu is bracketed by two knots of the least-squares
path, and found by regula falsi with the scaling of Anderson and Björck (1973).
"""

import numpy as np

from pyregs._core.group_lasso.penalty import MIN_DIVISOR
from pyregs._core.group_lasso.solver import KKT_TOLERANCE, GroupPathSolver
from pyregs._core.group_lasso.state import PathIterates, concatenate_iterates, interpolate_iterates
from pyregs._exceptions import ConvergenceError

KNOT_RATIO = 0.7  # Of consecutive values of mu. Closer knots cost more, but shorten each search.
MAX_KNOT_COUNT = 200
MAX_ITERATIONS = 100
# A scale below the minimum would overshoot, and is replaced by that of the Illinois method.
MIN_ENDPOINT_SCALE = 0.1
ILLINOIS_SCALE = 0.5


def compute_sqrt_lambdas(solutions: PathIterates) -> np.ndarray:
    """Return the square-root lambda of each least-squares solution; 0 for the exact fit."""
    return solutions.lambdas / np.maximum(np.linalg.norm(solutions.eta, axis=1), MIN_DIVISOR)


def compute_knots(solver: GroupPathSolver, min_lambda: float) -> PathIterates:
    """Follow the least-squares path to the square-root `min_lambda`, or to the exact fit."""
    knots = [solver.null_model]
    grid = solver.lambda_max * KNOT_RATIO ** np.arange(1, MAX_KNOT_COUNT)
    solutions = (
        block[index : index + 1] for block in solver.iter_path(grid) for index in range(len(block))
    )
    while compute_sqrt_lambdas(knots[-1])[0] > min_lambda and len(knots) < MAX_KNOT_COUNT:
        exact_fit = solver.find_exact_fit(concatenate_iterates(*knots[-2:]))
        knots.append(exact_fit or next(solutions))
    return concatenate_iterates(*knots)


def compute_sqrt_slopes(
    solver: GroupPathSolver, knots: PathIterates, lambdas: np.ndarray
) -> np.ndarray:
    """Return the solutions at the square-root `lambdas`."""
    knot_lambdas = np.minimum.accumulate(compute_sqrt_lambdas(knots))
    lower = np.searchsorted(-knot_lambdas, -lambdas * (1 + KKT_TOLERANCE)).clip(max=len(knots) - 1)
    slopes = knots.slopes[lower]
    is_between = (lower > 0) & (knot_lambdas[lower] > 0) & (knot_lambdas[lower] < lambdas)
    lower = lower[is_between]
    slopes[is_between] = _find_roots(solver, knots[lower - 1], knots[lower], lambdas[is_between])
    return slopes


def _find_roots(
    solver: GroupPathSolver, endpoints: PathIterates, current: PathIterates, lambdas: np.ndarray
) -> np.ndarray:
    """Solve mu^2 - lambda^2 |residuals|^2 = 0, which is nearly linear in mu^2.

    `endpoints` and `current` bracket the roots, and are overwritten.
    """

    def compute_errors(solutions: PathIterates) -> np.ndarray:
        return solutions.lambdas**2 - lambdas**2 * np.vecdot(solutions.eta, solutions.eta)

    endpoint_errors = compute_errors(endpoints)
    errors = compute_errors(current)
    for _ in range(MAX_ITERATIONS):
        is_unsolved = np.abs(errors) > 2 * KKT_TOLERANCE * current.lambdas**2
        if not is_unsolved.any():
            return current.slopes
        start = current[is_unsolved]
        end = endpoints[is_unsolved]
        fractions = errors[is_unsolved] / (errors - endpoint_errors)[is_unsolved]
        mu = np.sqrt(fractions * end.lambdas**2 + (1 - fractions) * start.lambdas**2)
        fractions *= (end.lambdas + start.lambdas) / (mu + start.lambdas)  # From mu^2 to mu.
        current[is_unsolved] = solver.solve_iterates(interpolate_iterates(start, end, fractions))

        previous_errors = errors
        errors = compute_errors(current)
        has_crossed = np.sign(errors) != np.sign(previous_errors)
        endpoints[has_crossed] = start[has_crossed[is_unsolved]]
        # The error of a retained endpoint is scaled down, so that it cannot stall the search.
        error_ratios = np.divide(
            errors, previous_errors, out=np.zeros(len(errors)), where=is_unsolved
        )
        scales = np.where(1 - error_ratios > MIN_ENDPOINT_SCALE, 1 - error_ratios, ILLINOIS_SCALE)
        endpoint_errors = np.where(has_crossed, previous_errors, endpoint_errors * scales)
    raise ConvergenceError(
        f"the square-root lasso did not converge in {MAX_ITERATIONS} iterations."
    )
