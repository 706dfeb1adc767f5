"""glmnet's "mgaussian" and grouped multinomial families, on the group solver.

With B the (p, K) slopes of the standardized columns, and v the penalty factors, the objective is

    loss(B) + lambda * sum(v[j] * (alpha * |B[j]| + (1 - alpha) * |B[j]|^2 / 2)),

where |B[j]| is the Euclidean norm over the K responses or classes (Simon, Friedman and Hastie 2013,
"A blockwise descent algorithm for group-penalized multiresponse and multinomial regression"). The
standardization, the grid and the stopping rules are those of the elastic net.
"""

from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.datafit import RowDatafit
from pyregs._core.elastic_net.grid import collect_segments, compute_lambda_max, make_default_grid
from pyregs._core.elastic_net.matrix import MaterializedMatrix
from pyregs._core.elastic_net.path import DEFAULT_CONTROLS
from pyregs._core.elastic_net.problem import (
    ElasticNetProblem,
    ElasticNetResult,
    PathControls,
    PathSegment,
    ProgressCallback,
    SegmentIterator,
)
from pyregs._core.elastic_net.standardization import StandardizedProblem, standardize_rows
from pyregs._core.elastic_net.unscaling import unscale_coefficients
from pyregs._core.group_lasso.datafit import GroupDatafit, build_least_squares_datafit
from pyregs._core.group_lasso.penalty import GroupLayout, GroupPenalty
from pyregs._core.group_lasso.solver import MAX_LAMBDA, MIN_LAMBDA, GroupPathSolver, scale_lambdas
from pyregs._core.group_lasso.state import PathIterates
from pyregs._core.linalg.scaling import standardize_columns
from pyregs._core.linalg.threads import limit_all_threads

# The solver measures lambda by the weight of the norms, so it fits alpha = 0 with this alpha. The
# difference in any score is a hundredth of the KKT tolerance.
MIN_ALPHA = 1e-10
MAX_RATE = MAX_LAMBDA / MIN_LAMBDA  # A group with this rate is zero at every lambda.
# y - mean has an absolute rounding error, so a smaller residual norm does not reduce the error.
MIN_RESIDUAL_NORM = 1e-3
# A sparse x is faster as a dense array if that multiplies the cost of a product by at most this.
MAX_DENSE_COST_RATIO = 4


def fit_multiresponse_path(
    problem: ElasticNetProblem,
    lambdas: np.ndarray | None = None,
    controls: PathControls = DEFAULT_CONTROLS,
    *,
    progress: ProgressCallback | None = None,
    standardize_response: bool = False,
) -> ElasticNetResult:
    """Fit at the decreasing `lambdas`, or on glmnet's grid until its rules end the path.

    With `standardize_response`, a quadratic loss is fitted to the responses divided by their
    standard deviations. The coefficients and `nulldev` are still in the units of y.
    """
    for argument, limits in (("lower_limits", problem.lower), ("upper_limits", problem.upper)):
        if limits is not None and np.isfinite(limits).any():
            raise ValueError(
                f'{argument} is not supported with family="mgaussian" or '
                f'type_multinomial="grouped". Omit {argument}, or fit without the grouped penalty.'
            )
    response_scales = np.ones(problem.loss.predictor_count)
    if standardize_response and problem.loss.is_quadratic:
        problem, response_scales = _standardize_responses(problem)

    # A trial step may overflow; only solutions that pass the KKT check are kept.
    with limit_all_threads(), np.errstate(all="ignore"):
        standardized = _normalize_response(standardize_rows(problem))
        solver = _MultiresponseSolver(standardized)
        is_default_grid = lambdas is None
        if lambdas is None:
            n, p = problem.x.shape
            lambda_max = solver.compute_lambda_max() * standardized.y_scale
            lambdas = make_default_grid(lambda_max, controls, is_wide=n < p)
        segments = solver.iter_segments(lambdas)
        path = collect_segments(standardized, segments, controls, is_default_grid, progress)
        intercepts, slopes = unscale_coefficients(
            problem, standardized, path.segments, center_on_median=False
        )
    return ElasticNetResult(
        lambdas=np.array(lambdas[: len(path.dev_ratio)], float),
        intercepts=intercepts * response_scales[:, None],
        slopes=tuple(matrix * scale for matrix, scale in zip(slopes, response_scales, strict=True)),
        dev_ratio=path.dev_ratio,
        nulldev=_compute_null_deviance(standardized, response_scales),
        npasses=path.pass_count,
        truncation_reason=path.truncation_reason,
        moments=None,
    )


def _standardize_responses(problem: ElasticNetProblem) -> tuple[ElasticNetProblem, np.ndarray]:
    """Divide y - offset by its weighted standard deviations, and also return those."""
    loss = problem.loss
    y = loss.y if problem.offset is None else loss.y - problem.offset
    _, _, scales = standardize_columns(y, loss.weights, intercept=True, standardize=True)
    return replace(problem, loss=loss.replace_data(y / scales, loss.weights), offset=None), scales


def _normalize_response(standardized: StandardizedProblem) -> StandardizedProblem:
    """Divide all Gaussian responses by one scale, which makes the null deviance 1."""
    rows = standardized.datafit
    assert isinstance(rows, RowDatafit)
    if not (rows.loss.is_quadratic and standardized.null_deviance):
        return standardized
    y_scale = float(np.sqrt(standardized.null_deviance))
    loss = rows.loss.replace_data(rows.loss.y / y_scale, rows.loss.weights)
    return replace(
        standardized,
        datafit=RowDatafit(rows.matrix, loss, None),
        penalty=replace(standardized.penalty, score_scale=1.0),
        null_deviance=1.0,
        y_scale=y_scale * standardized.y_scale,
    )


def _compute_null_deviance(standardized: StandardizedProblem, response_scales: np.ndarray) -> float:
    assert isinstance(standardized.datafit, RowDatafit)
    loss = standardized.datafit.loss
    if not loss.is_quadratic:
        return standardized.null_deviance * standardized.total_weight
    null_residuals = loss.y * (standardized.y_scale * response_scales)
    return float(np.sum(loss.weights @ null_residuals**2)) * standardized.total_weight


class _MultiresponseSolver:
    """Converts between the elastic net's standard form and the units of the group solver."""

    def __init__(self, standardized: StandardizedProblem) -> None:
        self._standardized = standardized
        response_count = standardized.loss.predictor_count
        is_usable = standardized.is_usable.reshape(response_count, -1).any(axis=0)
        self._columns = np.flatnonzero(is_usable)
        self._indices = np.flatnonzero(np.tile(is_usable, response_count))
        self._datafit = self._build_datafit()

        penalty = standardized.penalty.select(self._columns)
        alpha = max(penalty.alpha, MIN_ALPHA)
        rates = penalty.factor * penalty.unit
        min_rate = rates[rates > 0].min() if rates.any() else 1.0
        l1_rates = np.minimum(rates / min_rate, MAX_RATE)
        l2_rates = None
        if alpha < 1:
            # Unlike the ridge term of one response, this one is not divided by the scale of y.
            l2_rates = (1 - penalty.alpha) / alpha * l1_rates * penalty.unit * standardized.y_scale
        layout = GroupLayout(np.ones(len(self._columns), int), response_count)
        self._penalty = GroupPenalty(layout, l1_rates, l2_rates, penalty.unit / min_rate / alpha)
        self._lambda_unit = standardized.y_scale / min_rate / alpha
        self._solver = GroupPathSolver(self._datafit, self._penalty, MIN_RESIDUAL_NORM)

    def compute_lambda_max(self) -> float:
        null_score = np.zeros(len(self._standardized.is_usable))
        null_score[self._columns] = self._solver.null_score_norms
        return compute_lambda_max(self._standardized, null_score)

    def iter_segments(self, lambdas: np.ndarray) -> SegmentIterator:
        positive_lambdas = scale_lambdas(lambdas[lambdas > 0], self._lambda_unit)
        reported_count = 0
        for solutions in self._solver.iter_path(positive_lambdas):
            yield self._build_segment(solutions, self._solver.gradient_count - reported_count)
            reported_count = self._solver.gradient_count
        if zero_count := len(lambdas) - len(positive_lambdas):
            # lambda = 0 is the null model of a problem with no penalized group.
            is_penalized = np.zeros(len(self._columns), bool)
            no_penalty = GroupPenalty.from_mask(self._penalty.layout, is_penalized)
            solver = GroupPathSolver(self._datafit, no_penalty, MIN_RESIDUAL_NORM)
            solutions = solver.null_model[np.zeros(zero_count, int)]
            yield self._build_segment(solutions, solver.gradient_count)

    def _build_datafit(self) -> GroupDatafit:
        rows = self._standardized.datafit
        assert isinstance(rows, RowDatafit)
        matrix = rows.matrix.select(self._columns)
        n, p = matrix.shape
        if n * p <= MAX_DENSE_COST_RATIO * matrix.product_cost:
            matrix = MaterializedMatrix(matrix.to_dense())
        loss = rows.loss
        if loss.is_quadratic and not matrix.is_sparse:
            root_weights = np.sqrt(loss.weights)[:, None]
            z = matrix.to_dense() * root_weights
            return build_least_squares_datafit(z, loss.y.reshape(n, -1) * root_weights)
        return GroupDatafit.from_loss(matrix, np.ones(p), loss, rows.offset)

    def _build_segment(self, solutions: PathIterates, gradient_count: int) -> PathSegment:
        slopes = solutions.slopes
        if self._datafit.loss.is_shift_invariant:
            # Centering a column's slopes over the classes keeps the loss, and minimizes its norm.
            by_class = slopes.reshape(len(slopes), self._datafit.response_count, len(self._columns))
            slopes = (by_class - by_class.mean(axis=1, keepdims=True)).reshape(slopes.shape)
        deviance = self._datafit.compute_deviance(solutions.eta)
        pass_counts = np.full(len(solutions), max(gradient_count // len(solutions), 1))
        return PathSegment(self._indices, slopes, deviance, pass_counts).drop_zero_coordinates()
