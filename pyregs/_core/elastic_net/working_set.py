"""Working sets along a path, and the KKT check of the coordinates outside them.

A working set is the active coordinates and those whose linearly extrapolated scores approach their
thresholds. A solver solves a segment of consecutive lambdas on it. One matrix product then checks
all other coordinates, and the leading solutions that pass are kept.

Tibshirani et al. (2012), "Strong rules for discarding predictors in lasso-type problems", Journal
of the Royal Statistical Society B 74.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.datafit import NO_INDICES
from pyregs._core.elastic_net.grid import insert_warm_start_lambdas
from pyregs._core.elastic_net.newton import NewtonResult, count_leading, solve_single_lambda
from pyregs._core.elastic_net.problem import PathPoint, PathSegment, SegmentIterator
from pyregs._core.elastic_net.screening import (
    Screening,
    find_duplicate_coordinates,
    screen_coordinates,
)
from pyregs._core.elastic_net.standardization import StandardizedProblem

MIN_SECANT_GAP = 1e-6  # Lambdas with a smaller relative difference give no reliable slope.
SCORE_SECANT_LAG = 2  # A longer secant follows the trend of the scores, rather than their kinks.
FULL_SET_FRACTION = 0.6  # Above this fraction of all coordinates, a subset saves too little.
MIN_VIOLATOR_LIMIT = 100  # A working set gains at most this many violators, plus its own size.
# For solve_in_segments. A longer segment, or one with fewer candidates, costs less for each lambda,
# but more of it is lost when a coordinate outside the working set enters.
SEGMENT_LENGTH = 20
LONG_SEGMENT_LENGTH = 32  # After a segment that lost no lambda,
MAX_LONG_SEGMENT_RANK = 128  # if so few rows make a lambda cheap beside a new working set.
MIN_CANDIDATE_COUNT = 160
CANDIDATES_PER_ACTIVE = 3
LOOKAHEAD_FRACTION = 0.35  # Candidates are ranked this far into the segment.
MAX_LAST_SEGMENT_RATIO = 1.5
MAX_FAILURE_COUNT = 3  # After more failed lambdas, the rest are left to the general solver.


def take_segment(lambdas: np.ndarray, length: int) -> np.ndarray:
    """Return the first `length` lambdas, or all if the rest would not repay another working set."""
    return lambdas if len(lambdas) <= MAX_LAST_SEGMENT_RATIO * length else lambdas[:length]


@dataclass(frozen=True)
class LinearExtrapolator:
    """A vector as a linear function of lambda, as the lasso's solution is between its knots."""

    scaled_lambda: float
    value: np.ndarray
    slope: np.ndarray

    def evaluate_line(self, scaled_lambdas: np.ndarray) -> np.ndarray:
        return self.value + (scaled_lambdas - self.scaled_lambda)[:, None] * self.slope

    def select(self, indices: np.ndarray) -> LinearExtrapolator:
        return LinearExtrapolator(self.scaled_lambda, self.value[indices], self.slope[indices])

    def advance_line(
        self, scaled_lambdas: np.ndarray, values: np.ndarray, lag: int = 1
    ) -> LinearExtrapolator:
        """Return the secant through the last of `values` and the one `lag` before it."""
        if len(scaled_lambdas) > 1:
            index = max(-lag - 1, -len(scaled_lambdas))
            earlier_lambda = scaled_lambdas[index]
            earlier_value = values[index]
        else:
            earlier_lambda = self.scaled_lambda
            earlier_value = self.value
        gap = scaled_lambdas[-1] - earlier_lambda
        has_secant = gap < -MIN_SECANT_GAP * earlier_lambda
        slope = (values[-1] - earlier_value) / gap if has_secant else self.slope
        return LinearExtrapolator(scaled_lambdas[-1], values[-1], slope)


class WorkingSet:
    """`datafit` is restricted to the set. `beta` and `score` are at the last accepted lambda."""

    def __init__(self, standardized: StandardizedProblem, start: PathPoint) -> None:
        self.datafit = standardized.datafit
        self.penalty = standardized.penalty
        self.usable = standardized.is_usable.nonzero()[0]
        self.thresholds = standardized.entry_thresholds
        self.is_duplicate = np.zeros(len(start.beta), bool)
        self.is_duplicate[find_duplicate_coordinates(standardized, start.score)] = True
        self.kkt_violators = NO_INDICES
        zeros = np.zeros(len(start.beta))
        self.beta = LinearExtrapolator(start.scaled_lambda, start.beta, zeros)
        self.score = LinearExtrapolator(start.scaled_lambda, start.score, zeros)

    @property
    def is_full(self) -> bool:
        return len(self.datafit.indices) == len(self.usable)

    @property
    def active_count(self) -> int:
        return int(np.count_nonzero(self.beta.value))

    def select_all(self) -> None:
        if not self.is_full:
            self.datafit = self.datafit.restrict_coordinates(self.usable)

    def select_candidates(self, scaled_lambda: float, max_count: int, min_ratio: float = 0) -> None:
        """Select the active coordinates, the last KKT violators, and up to `max_count` others.

        These have the largest ratios of score to threshold at `scaled_lambda`, above `min_ratio`.
        A set that has become full stays full.
        """
        if self.is_full:
            return
        magnitudes = np.abs(self.score.evaluate_line(np.array([scaled_lambda]))[0])
        score_ratio = magnitudes / (scaled_lambda * self.thresholds)
        score_ratio[self.is_duplicate] = 0
        is_selected = (self.beta.value != 0) | (self.thresholds == 0)
        is_selected[self.kkt_violators] = True
        candidates = ((score_ratio > min_ratio) & ~is_selected).nonzero()[0]
        if len(candidates) > max_count:
            largest = np.argpartition(score_ratio[candidates], -max_count)[-max_count:]
            candidates = candidates[largest]
        is_selected[candidates] = True
        indices = is_selected.nonzero()[0]
        if len(indices) > FULL_SET_FRACTION * len(self.usable):
            self.select_all()
        elif not np.array_equal(indices, self.datafit.indices):
            self.datafit = self.datafit.restrict_coordinates(indices)

    def solve_in_segments(
        self, scaled_lambdas: np.ndarray, solve_segment: Callable[[np.ndarray], NewtonResult]
    ) -> SegmentIterator:
        """Drive a solver that takes one lambda at a time, with safeguards where it fails."""
        grid, is_requested = insert_warm_start_lambdas(scaled_lambdas, self.beta.scaled_lambda)
        # Least squares forms the Gram matrix of the whole set, so its candidates cost more.
        candidates_per_active = 1 if self.datafit.is_quadratic else CANDIDATES_PER_ACTIVE
        length = SEGMENT_LENGTH
        failure_count = 0
        while len(grid):
            lambdas = take_segment(grid, length)
            candidate_count = max(MIN_CANDIDATE_COUNT, candidates_per_active * self.active_count)
            lookahead = lambdas[: round(LOOKAHEAD_FRACTION * length)][-1]
            self.select_candidates(lookahead, candidate_count)
            result = solve_segment(lambdas)
            if not len(result.beta):
                failure_count += 1
                if failure_count > MAX_FAILURE_COUNT:
                    return
                indices = self.datafit.indices
                weights = self.penalty.select(indices).compute_weights(lambdas[:1])
                start = self.beta.value[None, indices]
                result = solve_single_lambda(self.datafit, weights, start, is_penalized=True)
            segment = self.accept_optimal_prefix(lambdas, result)
            is_cheap = self.datafit.rank <= MAX_LONG_SEGMENT_RANK and not self.is_full
            is_complete = len(segment.beta) == len(lambdas)
            length = LONG_SEGMENT_LENGTH if is_cheap and is_complete else SEGMENT_LENGTH
            is_retained = is_requested[: len(segment.beta)]
            is_requested = is_requested[len(is_retained) :]
            grid = grid[len(is_retained) :]
            if is_retained.any():
                yield segment.take_lambdas(is_retained)

    def accept_optimal_prefix(self, lambdas: np.ndarray, result: NewtonResult) -> PathSegment:
        """Keep the leading solutions that meet the KKT conditions outside the working set."""
        indices = self.datafit.indices
        count = len(result.beta)
        lambdas = lambdas[:count]
        if self.is_full:
            deviance = result.deviance
            if deviance is None:
                deviance = self.datafit.compute_deviance(result.beta)
        else:
            screening = screen_coordinates(self.datafit, result.beta, lambdas, self.thresholds)
            deviance = screening.deviance
            count = self._record_kkt_violators(lambdas, screening)
            if count:
                rows = slice(max(count - 1 - SCORE_SECANT_LAG, 0), count)
                scores = screening.scores[rows] / screening.row_scales[rows, None]
                self.score = self.score.advance_line(lambdas[rows], scores, SCORE_SECANT_LAG)
        if count:
            last_two = slice(max(count - 2, 0), count)
            beta = np.zeros((min(count, 2), len(self.thresholds)))
            beta[:, indices] = result.beta[last_two]
            self.beta = self.beta.advance_line(lambdas[last_two], beta)
        segment = PathSegment(indices, result.beta, deviance, result.pass_counts)
        segment = segment.take_lambdas(slice(count))
        return segment if self.is_full else segment.drop_zero_coordinates()

    def _record_kkt_violators(self, lambdas: np.ndarray, screening: Screening) -> int:
        """Set the coordinates that the next working set needs; count the lambdas that passed."""
        indices = self.datafit.indices
        candidates = screening.candidates
        if not len(candidates):
            self.kkt_violators = NO_INDICES
            return len(lambdas)
        weights = self.penalty.select(candidates).compute_weights(lambdas)
        zeros = np.zeros(weights.l1.shape)
        violation = np.abs(weights.compute_kkt_residual(zeros, screening.candidate_scores))
        violation[violation <= weights.tolerance] = 0
        count = count_leading(~violation.any(axis=1))
        total_violation = violation.sum(axis=0)
        is_duplicate = self.is_duplicate[candidates]
        if total_violation[~is_duplicate].any():
            total_violation[is_duplicate] = 0
        max_count = min(np.count_nonzero(total_violation), MIN_VIOLATOR_LIMIT + len(indices))
        violators = candidates[np.argsort(-total_violation)[:max_count]]
        # Without progress the working set must grow, or the same failure could repeat.
        self.kkt_violators = violators if count else np.concatenate([indices, violators])
        return count
