"""The standard form that every solver works on.

The columns have weighted mean square 1, the weights sum to 1, and a single Gaussian response is
centered and has mean square 1. A scaled lambda is lambda divided by the scale of that response.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from pyregs._core.elastic_net.column_scales import ColumnScales, standardize_matrix
from pyregs._core.elastic_net.datafit import Datafit, GramDatafit, LeastSquaresDatafit, RowDatafit
from pyregs._core.elastic_net.penalty import KKT_TOLERANCE, Penalty
from pyregs._core.elastic_net.problem import ElasticNetProblem
from pyregs._core.linalg.moments import Moments, compute_moments
from pyregs._core.linalg.scaling import whiten_columns
from pyregs._core.losses.base import Loss, to_solver_layout
from pyregs._exceptions import ConvergenceError

MIN_NULL_DEVIANCE = 1e-14  # Relative to the score scale; a smaller null deviance is rounding error.
# The moments cost n p^2. They cost less than a path's passes over x up to these column counts:
MAX_WIDE_MOMENT_COLUMNS = 100  # for any n,
MAX_TALL_MOMENT_COLUMNS = 3000  # for p <= n,
MAX_SHORT_PATH_MOMENT_COLUMNS = 500  # and for p <= n with fewer lambdas than this:
MIN_LONG_PATH_LENGTH = 5
MAX_MOMENT_ROW_ENTRIES = 50  # Sparse moments cost the square of the number of entries in a row.
MIN_SPARSE_ROWS_PER_COLUMN = 3


@dataclass(frozen=True)
class StandardizedProblem:
    datafit: Datafit
    penalty: Penalty
    is_usable: np.ndarray  # False for a coordinate that is fixed at 0
    intercept_beta: np.ndarray  # all coordinates, in the model of only intercepts and offset
    null_deviance: float  # of that model, under weights that sum to 1
    scales: ColumnScales
    y_center: np.ndarray  # (K,)
    y_scale: float  # divides the coefficients and lambda
    total_weight: float
    loss: Loss  # the problem's own, for its flags and its stopping rule
    is_sparse: bool  # whether x is, even if a Gram matrix has replaced it
    deviance_shift: float = (
        0.0  # `null_deviance` includes this, and the datafit's deviance does not
    )

    @property
    def is_fully_explained(self) -> bool:
        """Whether the intercepts and the offset fit the response exactly."""
        return self.null_deviance <= MIN_NULL_DEVIANCE * self.penalty.score_scale

    @property
    def entry_thresholds(self) -> np.ndarray:
        """A coordinate enters when its absolute score exceeds the scaled lambda times this."""
        penalty = self.penalty
        return np.where(self.is_usable, penalty.alpha * penalty.factor * penalty.unit, np.inf)


def should_use_moments(problem: ElasticNetProblem, lambdas: np.ndarray | None = None) -> bool:
    """Test whether the problem is least squares, and is solved faster from its moments."""
    if not (problem.loss.is_quadratic and problem.loss.predictor_count == 1):
        return False
    n, p = problem.x.shape
    if isinstance(problem.x, csc_array) and (
        problem.x.nnz > MAX_MOMENT_ROW_ENTRIES * n or MIN_SPARSE_ROWS_PER_COLUMN * p > n
    ):
        return False
    is_short = lambdas is not None and len(lambdas) < MIN_LONG_PATH_LENGTH and lambdas[-1] > 0
    max_tall_columns = MAX_SHORT_PATH_MOMENT_COLUMNS if is_short else MAX_TALL_MOMENT_COLUMNS
    return p <= max(MAX_WIDE_MOMENT_COLUMNS, min(n, max_tall_columns))


def compute_problem_moments(
    problem: ElasticNetProblem, rows: np.ndarray | None = None
) -> Moments | None:
    """Return the moments of x and y - offset on `rows`, or None if they would be inaccurate."""
    y = problem.loss.y if problem.offset is None else problem.loss.y - problem.offset
    weights = problem.loss.weights
    return compute_moments(problem.x, y, None if (weights == 1).all() else weights, rows)


def standardize_moments(problem: ElasticNetProblem, moments: Moments) -> StandardizedProblem:
    """Standardize a least-squares problem without reading its rows."""
    mean = moments.mean
    products = moments.covariance
    sd = np.sqrt(np.maximum(products.diagonal(), 0))
    is_unpenalized = _find_unpenalized_columns(problem)
    if is_unpenalized is not None:
        is_unpenalized = np.append(is_unpenalized, False)
    joint = ColumnScales.from_moments(mean, sd, problem.intercept, is_unpenalized)
    scales = ColumnScales(joint.center[:-1], joint.inverse_norm[:-1], sd[:-1])
    inverse_norm = joint.inverse_norm
    if not problem.intercept:
        products = products + np.outer(mean, mean)
        inverse_norm[-1] = 1 / np.sqrt(products[-1, -1]) if products[-1, -1] > 0 else 0
    gram = products * inverse_norm
    gram *= inverse_norm[:, None]
    # The row of y takes the intercept's coordinate, which centering has made unnecessary.
    row_count = int(np.count_nonzero(problem.loss.weights))
    datafit = GramDatafit(gram, gram[-1], gram[-1, -1], row_count)
    y_scale = 1 / (inverse_norm[-1] or 1)
    penalty, is_usable = _standardize_penalty(problem, scales, y_scale, score_scale=1.0)
    return StandardizedProblem(
        datafit=datafit,
        penalty=penalty,
        is_usable=is_usable,
        intercept_beta=np.zeros(len(is_usable)),
        null_deviance=datafit.yy,
        scales=scales,
        y_center=joint.center[-1:],
        y_scale=y_scale,
        total_weight=moments.weight,
        loss=problem.loss,
        is_sparse=isinstance(problem.x, csc_array),
    )


def standardize_rows(problem: ElasticNetProblem) -> StandardizedProblem:
    """Standardize any problem. The rows of weight 0 are dropped."""
    total_weight = float(problem.loss.weights.sum())
    weights = problem.loss.weights / total_weight
    is_unpenalized = _find_unpenalized_columns(problem)
    matrix, scales = standardize_matrix(problem.x, weights, _is_centered(problem), is_unpenalized)
    rows = slice(None) if weights.all() else np.flatnonzero(weights)
    weights = weights[rows]
    y = problem.loss.y[rows]
    offset = None if problem.offset is None else problem.offset[rows]
    predictor_count = problem.loss.predictor_count
    y_center = np.zeros(predictor_count)
    y_scale = 1.0
    if problem.loss.is_quadratic:
        residuals = (y if offset is None else y - offset).reshape(len(y), -1)
        whitened, y_center, norms = whiten_columns(residuals, weights, problem.intercept)
        if predictor_count == 1:
            y_scale = float(norms[0]) or 1.0
        y = (whitened / np.sqrt(weights)[:, None] / y_scale).reshape(y.shape)
        offset = None
    loss = problem.loss.replace_data(y, weights)
    if offset is not None:
        offset = to_solver_layout(offset)

    is_least_squares = loss.is_quadratic and predictor_count == 1
    datafit = (LeastSquaresDatafit if is_least_squares else RowDatafit)(matrix, loss, offset)
    score_scale = 1.0 if is_least_squares else loss.score_scale
    penalty, is_usable = _standardize_penalty(problem, scales, y_scale, score_scale)
    beta = np.zeros((predictor_count, matrix.shape[1]))
    if problem.intercept and loss.has_intercept and not loss.is_quadratic:
        beta[:, -1] = loss.compute_null_intercepts(offset)
        # A shift-invariant loss depends only on differences, so its last intercept stays at 0.
        free_count = predictor_count - 1 if loss.is_shift_invariant else predictor_count
        is_usable.reshape(beta.shape)[:free_count, -1] = True
    eta = beta[:, -1, None, None] + (np.zeros(len(y)) if offset is None else offset)
    null_deviance = float(loss.compute_deviance(eta)[0])
    if not (np.isfinite(null_deviance) or loss.is_quadratic):
        raise ConvergenceError(
            "the model with all slopes at 0 is outside the domain of the family's link; use "
            "intercept=True, or an offset that is valid for the link."
        )
    return StandardizedProblem(
        datafit=datafit,
        penalty=penalty,
        is_usable=is_usable,
        intercept_beta=beta.ravel(),
        null_deviance=null_deviance,
        scales=scales,
        y_center=y_center,
        y_scale=y_scale,
        total_weight=total_weight,
        loss=problem.loss,
        is_sparse=isinstance(problem.x, csc_array),
    )


def _is_centered(problem: ElasticNetProblem) -> bool:
    """A loss without an intercept is invariant to centering, which improves the conditioning."""
    return problem.intercept or not problem.loss.has_intercept


def _find_unpenalized_columns(problem: ElasticNetProblem) -> np.ndarray | None:
    return None if problem.penalty_factor is None else problem.penalty_factor == 0


def _standardize_penalty(
    problem: ElasticNetProblem, scales: ColumnScales, y_scale: float, score_scale: float
) -> tuple[Penalty, np.ndarray]:
    """Return the penalty and the mask of usable coordinates, with the intercepts not usable."""
    p = len(scales.sd)
    factor = np.ones(p + 1)
    factor[p] = 0
    is_usable = np.zeros(p + 1, bool)
    is_usable[:p] = scales.inverse_norm > 0
    if problem.penalty_factor is not None:
        # As in R, an excluded column counts as 1 when the factors are scaled to average 1.
        is_included = np.isfinite(problem.penalty_factor)
        factor[:p] = np.where(is_included, problem.penalty_factor, 1)
        factor *= p / (factor.sum() or 1)
        is_usable[:p] &= is_included

    unit = np.ones(p + 1)
    if not (problem.standardize and _is_centered(problem)):
        units = scales.inverse_norm * (scales.sd if problem.standardize else 1)
        unit[:p] = np.where(is_usable[:p] & (units > 0), units, 1)

    limits = None
    if problem.lower is not None or problem.upper is not None:
        limits = np.array([[-np.inf], [np.inf]]).repeat(p + 1, axis=1)
        norm = 1 / np.where(is_usable[:p], scales.inverse_norm, 1)
        for scaled, original in zip(limits, (problem.lower, problem.upper)):
            if original is not None:
                scaled[:p] = original * norm / y_scale
        if not np.isfinite(limits).any():
            limits = None

    predictor_count = problem.loss.predictor_count
    if predictor_count > 1:
        factor = np.tile(factor, predictor_count)
        unit = np.tile(unit, predictor_count)
        is_usable = np.tile(is_usable, predictor_count)
        limits = None if limits is None else np.tile(limits, predictor_count)
    tolerance = KKT_TOLERANCE
    if problem.loss.is_shift_invariant and problem.alpha == 1 and predictor_count % 2 == 0:
        # Centering an even count of slopes on their median can make a zero one active. Its KKT
        # residual is then the sum of the others, which must stay below twice KKT_TOLERANCE.
        tolerance *= min(2 / (predictor_count - 1), 1)
    return Penalty(problem.alpha, factor, unit, limits, score_scale, tolerance), is_usable
