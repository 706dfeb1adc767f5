"""The choice of a path solver, and the fallback to the general one."""

from collections.abc import Callable

import numpy as np

from pyregs._core.elastic_net.block_path import solve_by_newton_blocks
from pyregs._core.elastic_net.continuation import solve_by_continuation
from pyregs._core.elastic_net.damped_newton import solve_by_damped_newton
from pyregs._core.elastic_net.datafit import RowDatafit
from pyregs._core.elastic_net.homotopy import solve_by_homotopy
from pyregs._core.elastic_net.low_density_matrix import has_low_density
from pyregs._core.elastic_net.matrix import SPARSE_ENTRY_COST
from pyregs._core.elastic_net.newton_cg import solve_by_newton_cg, supports_newton_cg
from pyregs._core.elastic_net.null_model import compute_full_score
from pyregs._core.elastic_net.problem import PathPoint, SegmentIterator
from pyregs._core.elastic_net.ridge import solve_by_lanczos, solve_in_row_space
from pyregs._core.elastic_net.standardization import StandardizedProblem

# The sizes at which the faster of two solvers changes. `select_solver` gives their meaning.
MIN_CG_DIMENSION = 500
MAX_CG_DENSITY = 0.2
MIN_CG_GRAM_COLUMNS = 1000
MIN_ROW_SPACE_ASPECT = 1.5
MAX_ROW_SPACE_ROWS = 3000
MAX_WIDE_HOMOTOPY_ROWS = 400
MAX_HOMOTOPY_ASPECT = 2
MIN_LOW_DENSITY_COLUMNS = 100
MAX_LOW_DENSITY_COLUMNS = 800
MAX_LOW_DENSITY_COORDINATES = 3000
MAX_CONTINUATION_ROWS = 2000
MAX_CONTINUATION_GRAM_COLUMNS = 500
MAX_QUADRATIC_ROWS = 250
MAX_DENSE_SOLUTION_ROWS = 600
MAX_DENSE_SOLUTION_COLUMNS = 100
MIN_SPARSE_SOLUTION_ALPHA = 0.35
MIN_MULTICLASS_ALPHA = 0.7
MAX_MULTICLASS_ROWS = 1000
MAX_MULTICLASS_RANK = 360
MIN_SMOOTH_CORRELATION = 0.99
MAX_HEAVY_TAILED_ROWS = 1000
MIN_HEAVY_TAILED_KURTOSIS = 25
CORRELATION_SAMPLE_SIZE = 50  # Only this many leading columns are tested for smoothness.

# A solver yields solutions that pass the KKT check, for a prefix of its positive lambdas.
type PathSolver = Callable[[StandardizedProblem, PathPoint, np.ndarray], SegmentIterator]


def select_solver(standardized: StandardizedProblem) -> PathSolver:
    """Choose the fastest solver. The first row that applies is used.

    n counts the distinct rows of positive weight, and K the linear predictors. A Gram matrix
    replaces the rows of a least-squares problem that `should_use_moments`. The rows marked *
    apply only without limits.

    | Problem                                                           | Solver        |
    |-------------------------------------------------------------------|---------------|
    | No penalized coordinate, or no deviance to explain                | Newton blocks |
    | * Ridge, least squares, no unpenalized column                     | Lanczos       |
    | Gram matrix of a sparse x, p >= 1000                              | Newton-CG     |
    | * Gram matrix, lasso                                              | homotopy      |
    | * Gram matrix, p <= 500                                           | continuation  |
    | * Likelihood, alpha > 0, few entries in a row, 100 <= p <= 800,   | damped Newton |
    |   K p <= 3000                                                     |               |
    | Sparse rows, min(n, p) >= 500, a canonical link                   | Newton-CG     |
    | * Ridge, dense rows, p > 1.5 n, n <= 3000                         | row space     |
    | * Lasso, least squares, n <= 400 or p <= 2 n                      | homotopy      |
    | * K = 1, alpha < 0.35, n <= 600, p <= 100                         | continuation  |
    | * K = 1, alpha >= 0.35, n <= 2000 (250 for least squares)         | continuation  |
    | * K > 1, alpha >= 0.7, all columns penalized, and either p > n    | continuation  |
    |   with (K - 1) n <= 360, or smooth curves with n <= 1000          |               |
    | * K > 1, alpha > 0, heavy-tailed columns, p <= n <= 1000          | damped Newton |
    | Any other                                                         | Newton blocks |
    """
    datafit = standardized.datafit
    alpha = standardized.penalty.alpha
    has_limits = standardized.penalty.limits is not None
    is_penalized = standardized.penalty.factor[standardized.is_usable] > 0
    p = len(standardized.scales.sd)
    if standardized.is_fully_explained or not is_penalized.any():
        return solve_by_newton_blocks
    if alpha == 0 and datafit.is_quadratic and is_penalized.all() and not has_limits:
        return solve_by_lanczos
    if not isinstance(datafit, RowDatafit):
        if standardized.is_sparse and p >= MIN_CG_GRAM_COLUMNS:
            return solve_by_newton_cg
        if has_limits:
            return solve_by_newton_blocks
        if alpha == 1:
            return solve_by_homotopy
        is_small = p <= MAX_CONTINUATION_GRAM_COLUMNS
        return solve_by_continuation if is_small else solve_by_newton_blocks

    matrix = datafit.matrix
    n = matrix.shape[0]
    predictor_count = datafit.loss.predictor_count
    if (
        alpha > 0
        and not (has_limits or datafit.is_quadratic)
        and MIN_LOW_DENSITY_COLUMNS <= p <= MAX_LOW_DENSITY_COLUMNS
        and predictor_count * p <= MAX_LOW_DENSITY_COORDINATES
        and has_low_density(matrix)
    ):
        return solve_by_damped_newton
    is_large = min(n, p) >= MIN_CG_DIMENSION
    has_few_entries = matrix.product_cost <= MAX_CG_DENSITY * SPARSE_ENTRY_COST * n * p
    if is_large and supports_newton_cg(standardized) and has_few_entries:
        return solve_by_newton_cg
    if has_limits:
        return solve_by_newton_blocks
    has_costly_products = matrix.product_cost > n * p / 2
    has_small_kernel = MIN_ROW_SPACE_ASPECT * n < p and n <= MAX_ROW_SPACE_ROWS
    if alpha == 0 and has_small_kernel and has_costly_products:
        return solve_in_row_space
    if alpha == 1 and datafit.is_quadratic:
        is_small = n <= MAX_WIDE_HOMOTOPY_ROWS or p <= MAX_HOMOTOPY_ASPECT * n
        return solve_by_homotopy if is_small else solve_by_newton_blocks
    if predictor_count == 1:
        if alpha < MIN_SPARSE_SOLUTION_ALPHA:
            is_small = n <= MAX_DENSE_SOLUTION_ROWS and p <= MAX_DENSE_SOLUTION_COLUMNS
        else:
            is_small = n <= (MAX_QUADRATIC_ROWS if datafit.is_quadratic else MAX_CONTINUATION_ROWS)
        return solve_by_continuation if is_small else solve_by_newton_blocks
    # An unpenalized column would be active in every class, where the Hessian is singular.
    is_lasso_like = alpha >= MIN_MULTICLASS_ALPHA and standardized.penalty.factor[:p].all()
    if is_lasso_like and n <= MAX_MULTICLASS_ROWS:
        is_small_and_wide = p > n and datafit.rank <= MAX_MULTICLASS_RANK
        if is_small_and_wide or _compute_adjacent_correlation(datafit) >= MIN_SMOOTH_CORRELATION:
            return solve_by_continuation
    is_small = alpha > 0 and p <= n <= MAX_HEAVY_TAILED_ROWS
    if is_small and _compute_kurtosis(datafit) >= MIN_HEAVY_TAILED_KURTOSIS:
        return solve_by_damped_newton
    return solve_by_newton_blocks


def _compute_adjacent_correlation(datafit: RowDatafit) -> float:
    """Return the mean correlation of adjacent columns, which is near 1 for sampled curves."""
    column_count = min(datafit.matrix.shape[1] - 1, CORRELATION_SAMPLE_SIZE)
    z = datafit.matrix.select(np.arange(column_count)).to_dense()
    return float((datafit.loss.weights @ (z[:, 1:] * z[:, :-1])).sum() / max(column_count - 1, 1))


def _compute_kurtosis(datafit: RowDatafit) -> float:
    """Return the columns' mean kurtosis. Where it is high, a few rows determine the Hessian."""
    squares = np.square(datafit.matrix.to_dense())
    return float((datafit.loss.weights @ np.square(squares)).mean())


def solve_path(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve all `scaled_lambdas`. The general solver continues where the chosen one stops."""
    solver = select_solver(standardized)
    positive_count = np.count_nonzero(scaled_lambdas)
    solved_count = 0
    if solver is not solve_by_newton_blocks and positive_count:
        for segment in solver(standardized, start, scaled_lambdas[:positive_count]):
            solved_count += len(segment.beta)
            yield segment
    if solved_count == len(scaled_lambdas):
        return
    if solved_count:
        beta = np.zeros(len(start.beta))
        beta[segment.indices] = segment.beta[-1]
        start_lambda = min(scaled_lambdas[solved_count - 1], start.scaled_lambda)
        start = PathPoint(start_lambda, beta, compute_full_score(standardized, beta))
    yield from solve_by_newton_blocks(standardized, start, scaled_lambdas[solved_count:])
