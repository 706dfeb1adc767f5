"""The path solver for sparse x: truncated Newton steps on a block of lambdas at once.

The Hessian of a large sparse working set is dense, and too expensive to form or to factor. A sparse
product with a dozen vectors costs about as much as four with one, so consecutive lambdas share
every product. Least squares with few columns uses the Gram matrix in place of x. For each block:

1. Extrapolate the coefficients and the scores from the last block, and select a working set.
2. Take proximal heavy-ball steps in float32, which identify most of the active set.
3. Take Newton steps in the orthant of the nonzero coordinates and the KKT violators. Each is solved
   inexactly by conjugate gradients (CG) in float32, with a block diagonal preconditioner. The
   scores are computed in float64, so each step also corrects the rounding error of the last.
4. Check the KKT conditions of all coordinates, add the violators, and repeat step 3 if any exist.
   A large working set is also selected again partway through step 3.

If a lambda does not converge, the path ends before it, and the general solver continues.

Byrd, Chin, Nocedal and Oztoprak (2016), "A family of second-order methods for convex
l1-regularized optimization", Mathematical Programming 159. Ochs, Chen, Brox and Pock (2014),
"iPiano: inertial proximal algorithm for nonconvex optimization", SIAM J. Imaging Sciences 7.
"""

from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.datafit import GramDatafit, RowDatafit
from pyregs._core.elastic_net.grid import insert_warm_start_lambdas
from pyregs._core.elastic_net.newton import count_leading
from pyregs._core.elastic_net.newton_cg_block import run_newton_cg
from pyregs._core.elastic_net.newton_cg_datafit import (
    MAX_GRAM_ROW_COUNT,
    BlockDatafit,
    build_block_datafit,
)
from pyregs._core.elastic_net.newton_cg_heavy_ball import run_heavy_ball
from pyregs._core.elastic_net.problem import PathControls, PathPoint, PathSegment, SegmentIterator
from pyregs._core.elastic_net.screening import find_duplicate_coordinates
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.elastic_net.working_set import LinearExtrapolator
from pyregs._core.linalg.arrays import round_up_vector_count
from pyregs._core.losses.canonical import CanonicalLoss

# A longer block shares each product among more lambdas, but starts further from its solutions.
SPARSE_BLOCK_LENGTH = 12
GRAM_BLOCK_LENGTH = 24
# No block is appended to one with this many lambdas, or this many scores.
MAX_MERGED_LENGTH = 36
MAX_MERGED_SIZE = 2**21
MAX_MEAN_LOG_STEP = 0.1  # A coarser grid has shorter blocks, which span as much as this step would.
# A coordinate joins the working set if its score is above this fraction of its threshold. A lower
# fraction gives larger working sets, and fewer repeated solves.
MIN_EXTRAPOLATED_RATIO = 0.95
MIN_APPROXIMATE_RATIO = 0.98
MIN_COARSE_RATIO = 0.99
SCREENING_STRIDE = 4  # An approximate solution is screened at every fourth lambda.
MIN_HEAVY_BALL_COLUMNS = 100  # On a smaller working set, Newton steps alone are faster.
# On a large working set, Newton's method pauses at this tolerance to select the coordinates again.
# That costs one more pass over x, and saves repeating a long solve for a late violator.
MIN_COARSE_COLUMNS = 1000
COARSE_TOLERANCE = 0.02
FULL_SET_FRACTION = 0.6  # Above this fraction, selecting the columns costs more than it saves.
STOP_PREDICTION_MARGIN = 2  # Lambdas beyond the predicted end, since coordinates still enter.
MAX_KKT_ROUNDS = 20
FIXED_PENALTY_FACTOR = 1e30  # Holds an unusable coordinate at 0, and is finite in float32.


def supports_newton_cg(standardized: StandardizedProblem) -> bool:
    """Test whether there is a Gram matrix, or sparse x with a loss that is finite at every eta."""
    datafit = standardized.datafit
    return isinstance(datafit, GramDatafit) or (
        isinstance(datafit, RowDatafit)
        and datafit.matrix.is_sparse
        and isinstance(datafit.loss, CanonicalLoss)
    )


def solve_by_newton_cg(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve a problem that `supports_newton_cg`, for a prefix of the positive `scaled_lambdas`."""
    solver = _NewtonCGSolver(standardized, start)
    grid, is_requested = insert_warm_start_lambdas(scaled_lambdas, start.scaled_lambda)
    has_gram = isinstance(standardized.datafit, GramDatafit)
    max_length = GRAM_BLOCK_LENGTH if has_gram else SPARSE_BLOCK_LENGTH
    lambdas = solver.take_block(grid, max_length)
    while True:
        segment = solver.solve_block(lambdas)
        is_retained = is_requested[: len(segment.beta)]
        if is_retained.any():
            yield segment.take_lambdas(is_retained)
        grid = grid[len(lambdas) :]
        is_requested = is_requested[len(lambdas) :]
        if len(segment.beta) < len(lambdas) or not len(grid):
            return
        block = solver.take_block(grid, max_length)
        if has_gram:
            block = block[: _predict_needed_count(standardized, lambdas, segment.deviance, block)]
        lambdas = block


class _NewtonCGSolver:
    """Works on the usable columns. A working set has the same columns for every predictor."""

    def __init__(self, standardized: StandardizedProblem, start: PathPoint) -> None:
        self._predictor_count = standardized.loss.predictor_count
        usable_columns = self._reduce_to_columns(standardized.is_usable)
        if isinstance(standardized.datafit, GramDatafit):
            usable_columns[:] = True  # This saves a copy of the Gram matrix.
        self._indices = np.flatnonzero(np.tile(usable_columns, self._predictor_count))
        self._datafit = build_block_datafit(standardized.datafit).select_columns(
            np.flatnonzero(usable_columns)
        )
        factor = np.where(standardized.is_usable, standardized.penalty.factor, FIXED_PENALTY_FACTOR)
        self._penalty = replace(standardized.penalty, factor=factor).select(self._indices)
        self._is_usable = standardized.is_usable[self._indices]
        self._thresholds = standardized.entry_thresholds[self._indices]
        # A duplicate column joins a working set only if it fails the KKT check.
        is_duplicate = np.isin(self._indices, find_duplicate_coordinates(standardized, start.score))
        is_duplicate &= self._thresholds > 0
        self._screening_thresholds = np.where(is_duplicate, np.inf, self._thresholds)
        zeros = np.zeros(len(self._indices))
        self._beta = LinearExtrapolator(start.scaled_lambda, start.beta[self._indices], zeros)
        self._score = LinearExtrapolator(start.scaled_lambda, start.score[self._indices], zeros)

    def take_block(self, lambdas: np.ndarray, max_length: int) -> np.ndarray:
        """Return the leading `lambdas`: one block, or several while the working set is tiny."""
        count = _count_block(lambdas, max_length)
        max_count = min(len(lambdas), MAX_MERGED_LENGTH, MAX_MERGED_SIZE // len(self._indices))
        while self._datafit.is_quadratic and count < max_count:
            merged_count = count + _count_block(lambdas[count:], max_length)
            if self._predict_working_set(lambdas[:merged_count]).sum() > MAX_GRAM_ROW_COUNT:
                break
            count = merged_count
        return lambdas[:count]

    def solve_block(self, lambdas: np.ndarray) -> PathSegment:
        """Return the solutions at a prefix of `lambdas`: all of them, unless one fails."""
        beta = self._extrapolate_solutions(lambdas)
        is_selected = self._predict_working_set(lambdas)
        if is_selected.sum() >= MIN_HEAVY_BALL_COLUMNS:
            is_selected = self._solve_approximately(lambdas, beta, is_selected)
        pass_counts = np.zeros(len(lambdas), int)
        if MIN_COARSE_COLUMNS <= is_selected.sum() <= FULL_SET_FRACTION * len(is_selected):
            is_selected, pass_counts = self._solve_coarsely(lambdas, beta, is_selected)
        step_count = max(pass_counts.max() - 1, 0)
        deviance = np.empty(len(lambdas))
        is_solved = np.zeros(len(lambdas), bool)
        rows = np.arange(len(lambdas))
        for round_index in range(MAX_KKT_ROUNDS):
            datafit, coordinates = self._restrict_datafit(is_selected)
            weights = self._penalty.select(coordinates).compute_weights(lambdas[rows])
            result = run_newton_cg(
                datafit, weights, beta.take(coordinates, axis=1)[rows], step_count
            )
            beta[np.ix_(rows, coordinates)] = result.beta
            pass_counts[rows] += result.pass_counts
            deviance[rows] = datafit.compute_deviance(result.beta, result.score)
            scores = result.score
            if datafit is not self._datafit:
                scores = self._datafit.compute_all_scores(datafit, coordinates, result.beta)
            if round_index == 0:
                # Later rounds change the scores too little to matter for an extrapolation.
                self._score = self._score.advance_line(lambdas, scores, lag=2)
            has_violator, is_violator = self._find_violators(scores, lambdas[rows], coordinates)
            is_solved[rows] = result.has_converged & ~has_violator
            rows = rows[result.has_converged & has_violator]
            if not len(rows):
                break
            is_selected |= is_violator

        self._beta = self._beta.advance_line(lambdas, beta)
        coordinates = coordinates[self._is_usable[coordinates]]
        indices = self._indices[coordinates]
        segment = PathSegment(indices, beta[:, coordinates], deviance, pass_counts)
        return segment.take_lambdas(slice(count_leading(is_solved)))

    def _predict_working_set(self, lambdas: np.ndarray) -> np.ndarray:
        """Mark the nonzero coordinates, and those whose scores approach their thresholds."""
        scores = self._score.evaluate_line(lambdas[-1:])
        is_selected = self._screen_scores(scores, lambdas[-1:], MIN_EXTRAPOLATED_RATIO)
        return is_selected | (self._beta.value != 0)

    def _extrapolate_solutions(self, lambdas: np.ndarray) -> np.ndarray:
        last = self._beta
        active = np.flatnonzero(last.value)
        abscissas = np.minimum(lambdas, last.scaled_lambda)
        if not self._datafit.is_quadratic:
            # The coefficients of a likelihood are closer to linear in log lambda.
            abscissas = last.scaled_lambda * (1 + np.log(abscissas / last.scaled_lambda))
        line = last.select(active)
        estimates = line.evaluate_line(abscissas)
        penalty = self._penalty.select(active)
        estimates[(estimates * line.value <= 0) & (self._thresholds[active] > 0)] = 0
        beta = np.zeros((len(lambdas), len(self._indices)))
        beta[:, active] = estimates if penalty.limits is None else estimates.clip(*penalty.limits)
        return beta

    def _solve_approximately(
        self, lambdas: np.ndarray, beta: np.ndarray, is_selected: np.ndarray
    ) -> np.ndarray:
        """Improve `beta` in place by heavy-ball steps. Return the next working set's mask."""
        datafit, coordinates = self._restrict_datafit(is_selected)
        weights = self._penalty.select(coordinates).compute_weights(lambdas)
        estimates = run_heavy_ball(datafit, weights, beta.take(coordinates, axis=1))
        beta[:, coordinates] = estimates
        if datafit is self._datafit:
            return is_selected
        sampled = slice(None, None, -SCREENING_STRIDE)
        scores = self._datafit.compute_all_scores(datafit, coordinates, estimates[sampled])
        is_selected = self._screen_scores(scores, lambdas[sampled], MIN_APPROXIMATE_RATIO)
        is_selected[coordinates] |= estimates.any(axis=0)
        return is_selected

    def _solve_coarsely(
        self, lambdas: np.ndarray, beta: np.ndarray, is_selected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improve `beta` in place. Return the next working set's mask, and the pass counts."""
        datafit, coordinates = self._restrict_datafit(is_selected)
        weights = self._penalty.select(coordinates).compute_weights(lambdas)
        start = beta.take(coordinates, axis=1)
        result = run_newton_cg(datafit, weights, start, block_tolerance=COARSE_TOLERANCE)
        beta[:, coordinates] = result.beta
        scores = self._datafit.compute_all_scores(datafit, coordinates, result.beta)
        is_selected = self._screen_scores(scores, lambdas, MIN_COARSE_RATIO) | beta.any(axis=0)
        return is_selected, result.pass_counts

    def _screen_scores(
        self, scores: np.ndarray, lambdas: np.ndarray, min_ratio: float
    ) -> np.ndarray:
        """Mark the coordinates whose score reaches `min_ratio` times its threshold in some row."""
        ratios = _compute_max_ratios(scores, lambdas)
        is_selected = ratios >= min_ratio * self._screening_thresholds
        is_selected[np.argmax(ratios)] |= not is_selected.any()  # A working set is never empty.
        return is_selected

    def _find_violators(
        self, scores: np.ndarray, lambdas: np.ndarray, working_set: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mark the rows and the coordinates that fail the KKT check outside `working_set`."""
        is_violator = ~(_compute_max_ratios(scores, lambdas) <= self._thresholds)
        is_violator[working_set] = False
        candidates = np.flatnonzero(is_violator)
        weights = self._penalty.select(candidates).compute_weights(lambdas)
        residuals = weights.compute_kkt_residual(np.zeros(weights.l1.shape), scores[:, candidates])
        has_failed = ~(np.abs(residuals) <= weights.tolerance)
        is_violator[candidates] = has_failed.any(axis=0)
        is_original = np.isfinite(self._screening_thresholds)
        if (is_violator & is_original).any():
            is_violator &= is_original
        return has_failed.any(axis=1), is_violator

    def _restrict_datafit(self, is_selected: np.ndarray) -> tuple[BlockDatafit, np.ndarray]:
        """Return the datafit on the columns of the selected coordinates, and its coordinates."""
        column_mask = self._reduce_to_columns(is_selected)
        if column_mask.mean() > FULL_SET_FRACTION:
            return self._datafit, np.arange(len(self._indices))
        coordinates = np.flatnonzero(np.tile(column_mask, self._predictor_count))
        return self._datafit.select_columns(np.flatnonzero(column_mask)), coordinates

    def _reduce_to_columns(self, coordinate_mask: np.ndarray) -> np.ndarray:
        return coordinate_mask.reshape(self._predictor_count, -1).any(axis=0)


def _count_block(lambdas: np.ndarray, max_length: int) -> int:
    # The first block takes the remainder, where the working set is smallest.
    block = lambdas[: (len(lambdas) - 1) % max_length + 1]
    return int(np.count_nonzero(block >= block[0] * np.exp(-MAX_MEAN_LOG_STEP * max_length)))


def _predict_needed_count(
    standardized: StandardizedProblem, lambdas: np.ndarray, deviance: np.ndarray, block: np.ndarray
) -> int:
    """Count the lambdas of `block` before the default stopping rule is likely to end the path.

    On a fixed active set, the lasso's deviance is linear in lambda^2. It is extrapolated from the
    last two solved `lambdas`. An underestimate only costs another block.
    """
    if len(lambdas) < 2:
        return len(block)
    squares = np.append(lambdas[-2:], block) ** 2
    slope = (deviance[-1] - deviance[-2]) / (squares[1] - squares[0])
    predicted = deviance[-1] + slope * (squares - squares[1])
    dev_ratios = 1 - predicted / standardized.null_deviance
    is_stalled = standardized.loss.find_stalls(dev_ratios, PathControls.fdev)
    count = count_leading(~is_stalled[1:])
    # With a count of 0, the path has continued past the rule, so it does not apply.
    return round_up_vector_count(count + STOP_PREDICTION_MARGIN) if count else len(block)


def _compute_max_ratios(scores: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    """Return each coordinate's largest absolute score as a multiple of lambda."""
    ratios = np.abs(scores, order="C")
    ratios *= 1 / lambdas[:, None]
    return ratios.max(axis=0)
