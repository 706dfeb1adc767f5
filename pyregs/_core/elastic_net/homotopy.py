"""The least-squares lasso by homotopy: the exact piecewise linear path, from knot to knot.

`tableau` follows the path on a working set. Its rounding errors accumulate, so all solutions are
checked against the Gram matrix, and one that fails is refined.

Efron, Hastie, Johnstone and Tibshirani (2004), "Least angle regression", Annals of Statistics 32.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from pyregs._core.elastic_net.datafit import Datafit, GramDatafit, LeastSquaresDatafit
from pyregs._core.elastic_net.newton import NewtonResult, solve_single_lambda
from pyregs._core.elastic_net.penalty import PenaltyWeights
from pyregs._core.elastic_net.problem import PathPoint, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.elastic_net.tableau import Tableau
from pyregs._core.elastic_net.working_set import WorkingSet, take_segment

# A knot costs the square of the working set's size, and a new set costs its cube. Up to these
# sizes, with the Gram matrix formed or not, one set of all coordinates is fastest.
MAX_FULL_GRAM_SIZE = 800
MAX_FULL_ROW_SIZE = 300
# A set has as many candidates as active coordinates, and at least this many. More make each knot
# slower, and a failed check less likely.
MIN_CANDIDATE_COUNT = 150
LOOKAHEAD_RATIO = 0.72  # Candidates are ranked at this multiple of the last lambda.
# A segment ends after this many knots for each candidate, or this many lambdas. A longer one saves
# restarts, but more of it is lost when a coordinate outside the set enters.
KNOTS_PER_CANDIDATE = 0.4
MAX_SEGMENT_LENGTH = 25
MAX_COLUMN_FORM_ROWS = 150  # With more rows, forming each set's Gram matrix is faster.


def solve_by_homotopy(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve the least-squares lasso without limits."""
    working_set = WorkingSet(standardized, start)
    has_gram = isinstance(standardized.datafit, GramDatafit)
    if len(working_set.usable) <= (MAX_FULL_GRAM_SIZE if has_gram else MAX_FULL_ROW_SIZE):
        working_set.select_all()
    lambdas = scaled_lambdas
    while len(lambdas):
        candidate_count = max(MIN_CANDIDATE_COUNT, working_set.active_count)
        lookahead = min(LOOKAHEAD_RATIO * working_set.beta.scaled_lambda, lambdas[0])
        working_set.select_candidates(lookahead, candidate_count)
        if working_set.is_full:
            result = _solve_segment(working_set, lambdas, np.inf)
        else:
            target_knots = KNOTS_PER_CANDIDATE * candidate_count
            segment_lambdas = take_segment(lambdas, MAX_SEGMENT_LENGTH)
            result = _solve_segment(working_set, segment_lambdas, target_knots)
        if result is None:
            return
        segment = working_set.accept_optimal_prefix(lambdas, result)
        if len(segment.beta):
            lambdas = lambdas[len(segment.beta) :]
            yield segment


def _solve_segment(
    working_set: WorkingSet, lambdas: np.ndarray, target_knots: float
) -> NewtonResult | None:
    """Solve a prefix of `lambdas` on the working set. Return None if the tableau breaks down."""
    datafit = working_set.datafit
    assert isinstance(datafit, (GramDatafit, LeastSquaresDatafit))
    indices = datafit.indices
    start = working_set.beta.value[indices]
    tableau = Tableau(datafit.zero_score, 0.0, working_set.thresholds[indices], np.sign(start))
    is_short = not working_set.is_full and datafit.rank <= MAX_COLUMN_FORM_ROWS
    if is_short and isinstance(datafit, LeastSquaresDatafit):
        root_weights = np.sqrt(datafit.loss.weights)[:, None]
        is_swept = tableau.sweep_columns(datafit.blocks[0].to_dense() * root_weights)
    else:
        is_swept = tableau.sweep_gram(datafit.compute_hessian(start))
    if not is_swept:
        return None
    beta = tableau.compute_path(lambdas, target_knots)
    if not (len(beta) and np.isfinite(beta).all()):
        return None
    weights = working_set.penalty.select(indices).compute_weights(lambdas[: len(beta)])
    pass_counts = np.ones(len(beta), int)
    score = datafit.compute_score(beta)
    is_optimal = weights.is_optimal(beta, score)
    if not is_optimal.all():
        _refine_solutions(datafit, weights, beta, score, is_optimal)
    elif isinstance(datafit, GramDatafit):
        deviance = datafit.compute_deviance_from_score(beta, score)
        return NewtonResult(beta, pass_counts, deviance=deviance)
    return NewtonResult(beta, pass_counts)


def _refine_solutions(
    datafit: Datafit,
    weights: PenaltyWeights,
    beta: np.ndarray,
    score: np.ndarray,
    is_optimal: np.ndarray,
) -> None:
    """Make each row of `beta` pass the KKT check: by one Newton step, or else by the active set."""
    gram = datafit.compute_hessian(beta[0])
    residuals = weights.compute_kkt_residual(beta, score)
    for row in np.flatnonzero(~is_optimal & beta.any(axis=1)):
        active = beta[row].nonzero()[0]
        submatrix = gram.take(active, axis=0).take(active, axis=1)
        _, step, info = dposv(submatrix.T, residuals[row].take(active), overwrite_a=1)
        if not info:
            beta[row, active] += step
    for row in np.flatnonzero(~weights.is_optimal(beta, datafit.compute_score(beta))):
        rows = slice(row, row + 1)
        beta[rows] = solve_single_lambda(datafit, weights[rows], beta[rows], is_penalized=True).beta
