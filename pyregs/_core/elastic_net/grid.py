"""glmnet's default grid of lambdas, and its rules for ending a path."""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.errors import DomainBoundaryError
from pyregs._core.elastic_net.problem import (
    PathControls,
    PathSegment,
    ProgressCallback,
    SegmentIterator,
)
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._exceptions import ConvergenceError

WIDE_MIN_RATIO = 0.01  # glmnet's default lambda_min_ratio for n < p,
TALL_MIN_RATIO = 1e-4  # and for n >= p.
MIN_GRID_ALPHA = 1e-3  # glmnet computes lambda_max with at least this alpha.
ROUNDING = 1e-14  # A smaller score, relative to the score scale, or deviance ratio is taken as 0.
MIN_WARM_START_RATIO = 0.6  # Minimum ratio of a lambda to the lambda of its warm start.
WARM_START_FLOOR = 1e-9  # Below this fraction of lambda_max, the active set rarely changes.


@dataclass(frozen=True)
class CollectedPath:
    segments: list[PathSegment]
    dev_ratio: np.ndarray
    pass_count: int
    truncation_reason: str | None


def compute_lambda_max(standardized: StandardizedProblem, null_score: np.ndarray) -> float:
    """Return the smallest scaled lambda at which every penalized coefficient is 0."""
    penalty = standardized.penalty
    is_penalized = standardized.is_usable & (penalty.factor > 0)
    magnitudes = np.abs(null_score[is_penalized])
    if not magnitudes.max(initial=0) > ROUNDING * penalty.score_scale:
        return 1.0  # No coordinate enters at any lambda, so the grid is arbitrary.
    weights = (penalty.factor * penalty.unit)[is_penalized]
    return float((magnitudes / weights).max()) / max(penalty.alpha, MIN_GRID_ALPHA)


def make_default_grid(lambda_max: float, controls: PathControls, is_wide: bool) -> np.ndarray:
    """Return `controls.nlambda` lambdas, equally spaced on the log scale."""
    min_ratio = controls.lambda_min_ratio or (WIDE_MIN_RATIO if is_wide else TALL_MIN_RATIO)
    exponents = np.arange(controls.nlambda) / max(controls.nlambda - 1, 1)
    return lambda_max * max(min_ratio, controls.eps) ** exponents


def insert_warm_start_lambdas(
    lambdas: np.ndarray, lambda_max: float
) -> tuple[np.ndarray, np.ndarray]:
    """Insert lambdas where the ratio of consecutive `lambdas` is below MIN_WARM_START_RATIO.

    Return the extended grid, and a mask that is True for the entries of `lambdas`.
    """
    upper = np.minimum(np.append(lambda_max, lambdas[:-1]), lambda_max)
    lower = np.maximum(lambdas, WARM_START_FLOOR * lambda_max)
    grid = lambdas
    is_requested = np.ones(len(lambdas), bool)
    # Iterate in reverse, so that an insertion does not shift the remaining indices.
    for index in np.flatnonzero(lower < MIN_WARM_START_RATIO * upper)[::-1]:
        insert_count = int(np.log(lower[index] / upper[index]) / np.log(MIN_WARM_START_RATIO))
        inserted = np.geomspace(upper[index], lower[index], insert_count + 2)[1:-1]
        grid = np.insert(grid, index, inserted)
        is_requested = np.insert(is_requested, [index] * insert_count, False)
    return grid, is_requested


def collect_segments(
    standardized: StandardizedProblem,
    segments: SegmentIterator,
    controls: PathControls,
    is_default_grid: bool,
    progress: ProgressCallback | None = None,
) -> CollectedPath:
    """Consume `segments` until a stopping rule applies, and truncate the last one there."""
    rules = _StoppingRules(standardized, controls, is_default_grid)
    collected = []
    try:
        for segment in segments:
            if progress:
                progress(len(segment.beta))
            count = rules.accept_solutions(segment)
            collected.append(segment.take_lambdas(slice(count)) if rules.has_stopped else segment)
            if rules.has_stopped:
                break
    except DomainBoundaryError:
        if not collected:
            raise
        rules.failure = "the optimum is on the boundary of the valid range of the link function"
    count = len(rules.dev_ratios)
    if not count:
        raise ConvergenceError(f"there is no fit to return: at the first lambda {rules.failure}")
    reason = (
        rules.failure and f"the path ends after {count} lambdas: at the next one {rules.failure}"
    )
    return CollectedPath(collected, rules.dev_ratios, rules.pass_count, reason)


class _StoppingRules:
    """pmax and maxit reject a solution. The other rules keep it, and need the default grid."""

    def __init__(
        self, standardized: StandardizedProblem, controls: PathControls, is_default_grid: bool
    ) -> None:
        self.standardized = standardized
        self.controls = controls
        self.is_default_grid = is_default_grid
        limits = standardized.penalty.limits
        # With a limit of 0, a path can be flat and then improve again.
        has_zero_limit = limits is not None and not limits.all()
        self.fdev = 0.0 if has_zero_limit and controls.zero_limit_disables_fdev else controls.fdev
        self.was_active = np.zeros(len(standardized.scales.sd), bool)
        self.dev_ratios = np.empty(0)
        self.pass_count = 0
        self.has_stopped = False
        self.failure: str | None = None

    def accept_solutions(self, segment: PathSegment) -> int:
        """Record the leading solutions that belong to the path, and return their count."""
        controls = self.controls
        pass_counts = self.pass_count + segment.pass_counts.cumsum()
        count = int(pass_counts.searchsorted(controls.maxit, side="right"))
        failure = f"the solver had used up maxit = {controls.maxit} passes"
        exceeds_dfmax = np.zeros(len(pass_counts), bool)
        if controls.dfmax is not None or controls.pmax is not None:
            active_counts, entered_counts = self._count_columns(segment)
            if controls.dfmax is not None:
                exceeds_dfmax = active_counts > controls.dfmax
            if controls.pmax is not None and (entered_counts[:count] > controls.pmax).any():
                count = int(entered_counts.searchsorted(controls.pmax, side="right"))
                failure = f"more than pmax = {controls.pmax} variables had entered"

        earlier_count = len(self.dev_ratios)
        dev_ratios = self._compute_dev_ratios(segment.deviance[:count])
        self.dev_ratios = np.concatenate([self.dev_ratios, dev_ratios])
        if self.is_default_grid:
            loss = self.standardized.loss
            is_end = loss.find_path_ends(self.dev_ratios, self.fdev, controls.devmax)
            is_end[earlier_count:] |= exceeds_dfmax[:count]
            is_end[: controls.mnlam - 1] = False
            if len(ends := is_end[earlier_count:].nonzero()[0]):
                count = int(ends[0]) + 1
                self.dev_ratios = self.dev_ratios[: earlier_count + count]
                self.has_stopped = True
                self.pass_count = int(pass_counts[count - 1])
                return count
        if count < len(pass_counts):
            self.has_stopped = True
            self.failure = failure
        self.pass_count = int(pass_counts[min(count, len(pass_counts) - 1)])
        return count

    def _compute_dev_ratios(self, deviance: np.ndarray) -> np.ndarray:
        if self.standardized.is_fully_explained:
            return np.zeros(len(deviance))
        ratios = 1 - (deviance + self.standardized.deviance_shift) / self.standardized.null_deviance
        ratios[np.abs(ratios) < ROUNDING] = 0
        return ratios

    def _count_columns(self, segment: PathSegment) -> tuple[np.ndarray, np.ndarray]:
        """For each solution, count the active columns, and those that have ever been active."""
        p = len(self.was_active)
        columns = segment.indices % (p + 1)
        active_counts = []
        entered_counts = []
        for beta in segment.beta:
            active = np.unique(columns[(beta != 0) & (columns < p)])
            self.was_active[active] = True
            active_counts.append(len(active))
            entered_counts.append(np.count_nonzero(self.was_active))
        return np.array(active_counts), np.array(entered_counts)
