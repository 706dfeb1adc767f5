"""Paths of the group lasso and the square-root lasso, with the grid and limits of R's gglasso."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy import sparse

from pyregs._core.group_lasso.problem import GroupLassoProblem
from pyregs._core.group_lasso.solver import GroupPathSolver, scale_lambdas
from pyregs._core.group_lasso.square_root import (
    compute_knots,
    compute_sqrt_lambdas,
    compute_sqrt_slopes,
)
from pyregs._core.linalg.threads import limit_all_threads
from pyregs._core.path import Path

# gglasso's defaults: the ratio of the last lambda to the first, pmax over dfmax, and the number of
# fits below which dfmax does not end a path.
TALL_LAMBDA_FACTOR = 0.001
WIDE_LAMBDA_FACTOR = 0.05
PMAX_RATIO = 1.2
MIN_FIT_COUNT = 6

MIN_SPARSE_COLUMNS = 10_000  # From this width, the slopes are stored as a sparse matrix.
MAX_SEGMENT_SIZE = 2**21  # Slopes that the square-root lasso holds in dense form at a time.
# The default square-root path ends at this fraction of the lambda at which the fit becomes exact,
# because the solution at that lambda need not be unique.
EXACT_FIT_MARGIN = 0.99

type CoefficientBlock = tuple[np.ndarray, np.ndarray]  # intercepts, and a row of slopes for each


@limit_all_threads()
def fit_group_lasso_path(
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    factors: np.ndarray,
    *,
    loss: Literal["ls", "logit"] = "ls",
    weights: np.ndarray | None = None,
    intercept: bool = True,
    lambdas: np.ndarray | None = None,
    nlambda: int = 100,
    lambda_factor: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
) -> Path:
    """Minimize the weighted mean loss plus lambda * sum(factors[g] * |slopes of group g|).

    The loss is half the squared error ("ls") or the log loss of y in [0, 1] ("logit"). The path
    ends with the first fit that has more than `dfmax` groups, and before the one that takes the
    number of groups ever used above `pmax`.
    """
    is_logistic = loss == "logit"
    problem = GroupLassoProblem(
        x, y, groups, factors, is_logistic=is_logistic, weights=weights, intercept=intercept
    )
    solver = GroupPathSolver(problem.datafit, problem.penalty)
    if lambdas is None:
        lambda_factor = lambda_factor or _get_default_lambda_factor(x)
        lambdas = _build_grid(solver.lambda_max * problem.lambda_unit, lambda_factor, nlambda)
    scaled_lambdas = scale_lambdas(lambdas[lambdas > 0], problem.lambda_unit)
    zero_count = len(lambdas) - len(scaled_lambdas)

    def iter_blocks() -> Iterator[CoefficientBlock]:
        for solutions in solver.iter_path(scaled_lambdas):
            yield problem.restore_units(solutions.slopes)
        if zero_count:
            yield _fit_unpenalized(x, y, is_logistic, weights, intercept, zero_count)

    if dfmax is None and pmax is None:
        return _build_path(lambdas, iter_blocks())
    return _build_path(lambdas, _truncate_path(iter_blocks(), groups, dfmax, pmax))


@limit_all_threads()
def fit_sqrt_lasso_path(
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    factors: np.ndarray,
    *,
    intercept: bool = True,
    lambdas: np.ndarray | None = None,
    nlambda: int = 100,
    lambda_factor: float | None = None,
) -> Path:
    """Minimize |y - intercept - x @ slopes| + lambda * sum(factors[g] * |slopes of group g|).

    Without `lambda_factor`, the default grid is the group lasso's, but ends where the fit becomes
    exact if that is sooner: smaller lambdas have the same solution.
    """
    problem = GroupLassoProblem(
        x, y, groups, factors, is_logistic=False, weights=None, intercept=intercept
    )
    solver = GroupPathSolver(problem.datafit, problem.penalty)
    if lambdas is None:
        lambda_max = compute_sqrt_lambdas(solver.null_model)[0]
        min_ratio = lambda_factor or _get_default_lambda_factor(x)
        knots = compute_knots(solver, lambda_max * min_ratio)
        if lambda_factor is None and len(knots) > 1 and knots.lambdas[-1] == 0:
            exact_fit_lambda = compute_sqrt_lambdas(knots)[-2]
            min_ratio = max(min_ratio, EXACT_FIT_MARGIN * exact_fit_lambda / lambda_max)
        lambdas = _build_grid(lambda_max * problem.x_unit, min_ratio, nlambda)
    else:
        knots = compute_knots(solver, scale_lambdas(lambdas, problem.x_unit)[-1])
    # If the path has no exact fit, lambda = 0 is ordinary least squares.
    zero_count = int(np.count_nonzero(lambdas == 0)) if knots.lambdas[-1] > 0 else 0
    scaled_lambdas = scale_lambdas(lambdas[: len(lambdas) - zero_count], problem.x_unit)

    def iter_blocks() -> Iterator[CoefficientBlock]:
        segment_count = 1 + len(scaled_lambdas) * x.shape[1] // MAX_SEGMENT_SIZE
        for segment in np.array_split(scaled_lambdas, segment_count):
            yield problem.restore_units(compute_sqrt_slopes(solver, knots, segment))
        if zero_count:
            yield _fit_unpenalized(x, y, False, None, intercept, zero_count)

    return _build_path(lambdas, iter_blocks())


def _get_default_lambda_factor(x: np.ndarray) -> float:
    return WIDE_LAMBDA_FACTOR if x.shape[0] < x.shape[1] else TALL_LAMBDA_FACTOR


def _build_grid(lambda_max: float, min_ratio: float, count: int) -> np.ndarray:
    # If every score is zero, all lambdas have the same solution, so the scale is arbitrary.
    return (lambda_max or 1.0) * min_ratio ** np.linspace(0, 1, count)


def _fit_unpenalized(
    x: np.ndarray,
    y: np.ndarray,
    is_logistic: bool,
    weights: np.ndarray | None,
    intercept: bool,
    copy_count: int,
) -> CoefficientBlock:
    """Fit lambda = 0, as the null model of a problem with no penalized group."""
    groups = np.zeros(x.shape[1], dtype=int)
    problem = GroupLassoProblem(
        x, y, groups, np.zeros(1), is_logistic=is_logistic, weights=weights, intercept=intercept
    )
    null_model = GroupPathSolver(problem.datafit, problem.penalty).null_model
    return problem.restore_units(null_model.slopes.repeat(copy_count, axis=0))


def _truncate_path(
    blocks: Iterator[CoefficientBlock], groups: np.ndarray, dfmax: int | None, pmax: int | None
) -> Iterator[CoefficientBlock]:
    max_active_count = np.inf if dfmax is None else dfmax
    max_used_count = PMAX_RATIO * max_active_count if pmax is None else pmax
    used_groups: set[int] = set()
    fits = (fit for block in blocks for fit in zip(*block, strict=True))
    for fit_count, (intercept, slopes) in enumerate(fits, start=1):
        active_groups = set(groups[slopes != 0].tolist())
        used_groups |= active_groups
        if len(used_groups) > max_used_count:
            if fit_count == 1:
                raise ValueError(
                    f"the largest lambda has {len(used_groups)} nonzero groups, but dfmax and pmax "
                    f"allow {int(max_used_count)}. Increase those limits, or lambda_."
                )
            return
        yield np.array([intercept]), slopes[None]
        if len(active_groups) > max_active_count and fit_count >= MIN_FIT_COUNT:
            return


def _build_path(lambdas: np.ndarray, blocks: Iterator[CoefficientBlock]) -> Path:
    intercepts: list[float] = []
    parts = []
    for block_intercepts, slopes in blocks:
        intercepts.extend(block_intercepts)
        parts.append(sparse.csr_array(slopes) if slopes.shape[1] >= MIN_SPARSE_COLUMNS else slopes)
    stacked = sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    return Path(np.array(lambdas[: len(intercepts)], float), np.array(intercepts), stacked.T)
