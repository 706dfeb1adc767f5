"""Fit an elastic-net path: standardize, make the grid, solve, stop and unscale."""

from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.coordinate_descent import CoordinateDescentSolver
from pyregs._core.elastic_net.duplicate_rows import merge_duplicate_rows
from pyregs._core.elastic_net.errors import SeparationError
from pyregs._core.elastic_net.grid import collect_segments, compute_lambda_max, make_default_grid
from pyregs._core.elastic_net.null_model import compute_full_score, fit_null_model
from pyregs._core.elastic_net.penalty import MAX_WEIGHT
from pyregs._core.elastic_net.problem import (
    ElasticNetProblem,
    ElasticNetResult,
    PathControls,
    PathPoint,
    ProgressCallback,
    SegmentIterator,
)
from pyregs._core.elastic_net.solver_choice import solve_path
from pyregs._core.elastic_net.standardization import (
    StandardizedProblem,
    compute_problem_moments,
    should_use_moments,
    standardize_moments,
    standardize_rows,
)
from pyregs._core.elastic_net.unscaling import scale_coefficients, unscale_coefficients
from pyregs._core.linalg.moments import Moments
from pyregs._core.linalg.reduction import factor_gram
from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._core.losses.base import Loss
from pyregs._core.losses.canonical import CanonicalLoss

DEFAULT_CONTROLS = PathControls()


def fit_path(
    problem: ElasticNetProblem,
    lambdas: np.ndarray | None = None,
    controls: PathControls = DEFAULT_CONTROLS,
    earlier: ElasticNetResult | None = None,
    progress: ProgressCallback | None = None,
) -> ElasticNetResult:
    """Fit at the decreasing `lambdas`, or on glmnet's grid until its rules end the path.

    An `earlier` fit of the same problem supplies its moments and a warm start. `progress` receives
    the number of lambdas solved since its last call.
    """
    moments = earlier.moments if earlier else None
    if moments is None and should_use_moments(problem, lambdas):
        moments = compute_problem_moments(problem)
    return fit_with_moments(
        problem, moments, problem.x.shape[0], lambdas, controls, earlier, progress
    )


def supports_coordinate_descent(loss: Loss) -> bool:
    """Test whether `thresh` selects R's coordinate descent. Other losses get the optimum."""
    return isinstance(loss, CanonicalLoss) and loss.predictor_count == 1


def fit_with_moments(
    problem: ElasticNetProblem,
    moments: Moments | None,
    row_count: int,
    lambdas: np.ndarray | None,
    controls: PathControls,
    earlier: ElasticNetResult | None = None,
    progress: ProgressCallback | None = None,
) -> ElasticNetResult:
    """Fit from `moments` if they are given. `row_count` determines the default grid's range."""
    is_wide = row_count < problem.x.shape[1]
    is_default_grid = lambdas is None
    is_separated = False
    # A trial step may overflow; only solutions that pass the KKT check are kept.
    with limit_scipy_threads(), np.errstate(all="ignore"):
        standardized = _standardize_problem(problem, moments, lambdas)
        while True:
            try:
                grid, segments = _start_solver(standardized, lambdas, controls, is_wide, earlier)
                path = collect_segments(standardized, segments, controls, is_default_grid, progress)
                break
            except SeparationError as error:
                if not controls.allow_separation:
                    raise
                standardized = _bound_diverging_coordinates(standardized, error)
                is_separated = True
        intercepts, slopes = unscale_coefficients(
            problem, standardized, path.segments, center_on_median=problem.alpha == 1
        )
        deviance_unit = standardized.total_weight * np.square(standardized.y_scale)
        nulldev = float(standardized.null_deviance * deviance_unit)
    return ElasticNetResult(
        lambdas=np.array(grid[: len(path.dev_ratio)], float),
        intercepts=intercepts,
        slopes=slopes,
        dev_ratio=path.dev_ratio,
        nulldev=nulldev,
        npasses=path.pass_count,
        truncation_reason=path.truncation_reason,
        moments=moments,
        is_separated=is_separated,
    )


def _standardize_problem(
    problem: ElasticNetProblem, moments: Moments | None, lambdas: np.ndarray | None
) -> StandardizedProblem:
    if moments is None:
        merged, deviance_shift = merge_duplicate_rows(problem)
        standardized = standardize_rows(merged)
        deviance_shift /= standardized.total_weight
        null_deviance = standardized.null_deviance + deviance_shift
        return replace(standardized, null_deviance=null_deviance, deviance_shift=deviance_shift)
    standardized = standardize_moments(problem, moments)
    if lambdas is not None and lambdas[-1] == 0:
        usable = standardized.is_usable.nonzero()[0]
        gram = standardized.datafit.restrict_coordinates(usable).compute_hessian(
            np.zeros(len(usable))
        )
        if factor_gram(gram) is None:
            return standardize_rows(problem)
    return standardized


def _start_solver(
    standardized: StandardizedProblem,
    lambdas: np.ndarray | None,
    controls: PathControls,
    is_wide: bool,
    earlier: ElasticNetResult | None,
) -> tuple[np.ndarray, SegmentIterator]:
    """Return the lambdas in the units of y, and an iterator over their solutions."""
    descent = None
    has_thresh = controls.thresh is not None and supports_coordinate_descent(standardized.loss)
    if has_thresh and not standardized.is_fully_explained:
        descent = CoordinateDescentSolver(standardized, controls, is_default_grid=lambdas is None)
        lambda_max = compute_lambda_max(standardized, descent.score)
    else:
        start = fit_null_model(standardized)
        lambda_max = start.scaled_lambda

    if lambdas is None:
        scaled_lambdas = make_default_grid(lambda_max, controls, is_wide)
        lambdas = scaled_lambdas * standardized.y_scale
    else:
        scaled_lambdas = np.minimum(lambdas / standardized.y_scale, MAX_WEIGHT)
    if descent:
        return lambdas, descent.solve_lambdas(scaled_lambdas)
    if earlier and (larger_count := int(np.count_nonzero(earlier.lambdas > lambdas[0]))):
        start_lambda = min(earlier.lambdas[larger_count - 1] / standardized.y_scale, lambda_max)
        beta = scale_coefficients(standardized, earlier, larger_count - 1)
        start = PathPoint(start_lambda, beta, compute_full_score(standardized, beta))
    return lambdas, solve_path(standardized, start, scaled_lambdas)


def _bound_diverging_coordinates(
    standardized: StandardizedProblem, error: SeparationError
) -> StandardizedProblem:
    penalty = standardized.penalty
    if penalty.limits is None:
        limits = np.array([[-np.inf], [np.inf]]).repeat(len(penalty.factor), axis=1)
    else:
        limits = penalty.limits.copy()
    sides = np.where(np.signbit(error.bounds), 0, 1)
    limits[sides, error.indices] = error.bounds
    return replace(standardized, penalty=replace(penalty, limits=limits))
