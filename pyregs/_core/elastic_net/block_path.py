"""The general path solver: proximal Newton on blocks of lambdas, within working sets.

`working_set` describes the outer loop, and `newton` the solution of a block. This module sizes the
segments and the blocks, and extrapolates the coefficients linearly for a warm start.
"""

import numpy as np

from pyregs._core.elastic_net.datafit import RowDatafit
from pyregs._core.elastic_net.errors import DomainBoundaryError
from pyregs._core.elastic_net.grid import insert_warm_start_lambdas
from pyregs._core.elastic_net.least_squares import solve_unpenalized
from pyregs._core.elastic_net.newton import (
    NewtonResult,
    SubproblemSolverFactory,
    solve_lambda_block,
    solve_single_lambda,
)
from pyregs._core.elastic_net.problem import PathPoint, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.elastic_net.working_set import LinearExtrapolator, WorkingSet

# A segment holds a score for each lambda and coordinate, and a residual for each lambda and row.
MAX_SEGMENT_ELEMENTS = 2**23
MAX_SEGMENT_LENGTH = 64
# A pass over a wide x costs little more for many lambdas than for one, so a segment on a small
# working set covers at least this span of log lambda.
MIN_WIDE_SEGMENT_SPAN = 0.35

MAX_FULL_SET_SIZE = 64  # This few coordinates are solved faster without a working set.
MIN_SCORE_RATIO = 0.93  # A lower ratio gives larger working sets, and fewer failed checks.
MIN_CANDIDATE_LIMIT = 100  # A working set may gain this many coordinates, plus its own size.

# Spans are in log lambda. A longer block shares more work, but its active sets and Hessians differ
# more. The span adapts so that a block takes about the target counts of pivots and passes, and
# changes the status of about base + fraction * active coordinates.
INITIAL_BLOCK_SPAN = 0.7
MIN_BLOCK_SPAN = 0.01
MAX_BLOCK_SPAN = 3.0
BLOCK_SPAN_SLACK = 1.2
MAX_SPAN_GROWTH = 2
TARGET_PIVOT_COUNT = 9
TARGET_PASS_COUNT = 18
QUADRATIC_TARGET_CHANGES = (10, 1 / 6)
LIKELIHOOD_TARGET_CHANGES = (20, 1 / 5)


def solve_by_newton_blocks(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve any problem at all `scaled_lambdas`, or raise ConvergenceError."""
    return _BlockPathSolver(WorkingSet(standardized, start)).solve_lambdas(scaled_lambdas)


class _BlockPathSolver:
    def __init__(self, working_set: WorkingSet) -> None:
        self.working_set = working_set
        self.factory = SubproblemSolverFactory(uses_float32=True)
        self.block_span = INITIAL_BLOCK_SPAN

    def solve_lambdas(self, scaled_lambdas: np.ndarray) -> SegmentIterator:
        working_set = self.working_set
        rank = working_set.datafit.rank
        is_tall = len(working_set.usable) < rank
        needs_warm_starts = scaled_lambdas[0] > 0 or not is_tall
        start_lambda = working_set.beta.scaled_lambda if needs_warm_starts else 0
        grid, is_requested = insert_warm_start_lambdas(scaled_lambdas, start_lambda)
        coordinate_count = len(working_set.thresholds)
        max_length = MAX_SEGMENT_ELEMENTS // max(coordinate_count, rank)
        max_length = min(max(max_length, 2), MAX_SEGMENT_LENGTH)
        solved_count = 0
        while solved_count < len(grid):
            span = self.block_span
            is_subset = coordinate_count > 2 * len(working_set.datafit.indices)
            if is_subset and isinstance(working_set.datafit, RowDatafit):
                span = max(span, MIN_WIDE_SEGMENT_SPAN)
            lambdas = _take_span(grid[solved_count : solved_count + max_length], span)
            if len(working_set.usable) <= MAX_FULL_SET_SIZE or (lambdas[-1] == 0 and is_tall):
                working_set.select_all()
            else:
                max_count = MIN_CANDIDATE_LIMIT + working_set.active_count
                working_set.select_candidates(lambdas[-1], max_count, MIN_SCORE_RATIO)
            segment = working_set.accept_optimal_prefix(lambdas, self._solve_segment(lambdas))
            is_retained = is_requested[solved_count : solved_count + len(segment.beta)]
            solved_count += len(is_retained)
            if is_retained.any():
                yield segment.take_lambdas(is_retained)

    def _solve_segment(self, lambdas: np.ndarray) -> NewtonResult:
        """Solve on the working set, one block at a time."""
        indices = self.working_set.datafit.indices
        if not len(indices):
            empty = np.empty((len(lambdas), 0))
            return NewtonResult(empty, np.ones(len(lambdas), int))
        line = self.working_set.beta.select(indices)
        results: list[NewtonResult] = []
        while len(lambdas):
            # Equal blocks avoid a short last one.
            remaining_span = np.log(lambdas[0] / lambdas[-1]) if lambdas[-1] else 0.0
            block_count = max(np.ceil(remaining_span / (BLOCK_SPAN_SLACK * self.block_span)), 1)
            try:
                result = self._solve_block(_take_span(lambdas, remaining_span / block_count), line)
            except DomainBoundaryError:
                if not results:
                    raise
                break
            results.append(result)
            line = line.advance_line(lambdas[: len(result.beta)], result.beta)
            lambdas = lambdas[len(result.beta) :]
        return NewtonResult(
            np.concatenate([result.beta for result in results]),
            np.concatenate([result.pass_counts for result in results]),
        )

    def _solve_block(self, lambdas: np.ndarray, line: LinearExtrapolator) -> NewtonResult:
        """Solve at least the first of `lambdas`."""
        datafit = self.working_set.datafit
        weights = self.working_set.penalty.select(datafit.indices).compute_weights(lambdas)
        if lambdas[0] == 0:
            return solve_unpenalized(datafit, weights[:1], line.value[None])
        start = line.evaluate_line(np.minimum(lambdas, line.scaled_lambda)) * (line.value != 0)
        result = solve_lambda_block(datafit, weights, start, np.sign(line.value), self.factory)
        self._adapt_block_span(lambdas, line, result)
        if len(result.beta):
            return result
        return solve_single_lambda(datafit, weights[:1], line.value[None], is_penalized=True)

    def _adapt_block_span(
        self, lambdas: np.ndarray, line: LinearExtrapolator, result: NewtonResult
    ) -> None:
        if len(result.beta) < len(lambdas):
            self.block_span = max(self.block_span / 2, MIN_BLOCK_SPAN)
            return
        is_active = result.beta[-1] != 0
        change_count = np.count_nonzero(is_active ^ (line.value != 0))
        is_quadratic = self.working_set.datafit.is_quadratic
        base, fraction = QUADRATIC_TARGET_CHANGES if is_quadratic else LIKELIHOOD_TARGET_CHANGES
        growth = min(
            (base + fraction * np.count_nonzero(is_active)) / (change_count + 1),
            TARGET_PIVOT_COUNT / max(result.pivot_count, 1),
            TARGET_PASS_COUNT / result.pass_counts.max(),
            MAX_SPAN_GROWTH,
        )
        covered = max(np.log(line.scaled_lambda / lambdas[-1]), self.block_span / 2)
        covered = min(covered, BLOCK_SPAN_SLACK * self.block_span)
        self.block_span = min(max(covered * growth, MIN_BLOCK_SPAN), MAX_BLOCK_SPAN)


def _take_span(lambdas: np.ndarray, span: float) -> np.ndarray:
    """Return the first lambda, and those within `span` of it on the log scale."""
    count = np.count_nonzero(lambdas >= lambdas[0] * np.exp(-span - 1e-9))
    return lambdas[: max(count, 1)]
