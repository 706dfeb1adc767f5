"""The incumbents of a subset search: the best models found so far, size by size."""

from bisect import insort
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from pyregs._core.linalg.unit_problem import RESIDUAL_ROUNDING, UnitProblem

# Residual norms that differ by less than this share are tied.
TIE_TOLERANCE = 1e-12
# Candidates tried before the rest are filtered again by the bounds, which fall in the meantime.
CANDIDATE_BATCH_SIZE = 64


def compute_improvement_threshold(rss: float) -> float:
    """Compute the RSS below which a model is better than one with `rss`, and not tied with it."""
    residual_norm = max(rss, 0) ** 0.5
    return max(residual_norm * (1 - TIE_TOLERANCE) - RESIDUAL_ROUNDING, 0) ** 2


class Ranking:
    """Up to `nbest` models for each size in `sizes`. Of tied models, the first recorded stays."""

    def __init__(self, problem: UnitProblem, sizes: range, nbest: int, full_rss: float = 0) -> None:
        self.problem = problem
        self.sizes = sizes
        self.nbest = nbest
        self.full_rss = full_rss
        self.fit_count = 0
        # By size, the RSS that a new model must be below; 0 if no model can enter.
        self.rss_upper_bounds = np.zeros(problem.column_count + 1)
        self.rss_upper_bounds[sizes.start : sizes.stop] = np.inf
        self._incumbents: dict[int, list[tuple[float, list[int]]]] = {size: [] for size in sizes}

    def get_models(self) -> list[list[int]]:
        return [model for entries in self._incumbents.values() for _, model in entries]

    def record_model(self, columns: Iterable[int], rss: float | None = None) -> None:
        """Rank a model. Without `rss`, fit it, and reject it if it is rank deficient."""
        model = sorted(columns)
        size = len(model)
        if not self.rss_upper_bounds[size]:
            return
        incumbents = self._incumbents[size]
        if any(model == incumbent for _, incumbent in incumbents):
            return
        if rss is None:
            self.fit_count += 1
            rank, rss = self.problem.fit_model(model)
            if rank < size:
                return
        if rss < self.rss_upper_bounds[size]:
            insort(incumbents, (rss, model), key=itemgetter(0))
            del incumbents[self.nbest :]
            if len(incumbents) == self.nbest:
                self.rss_upper_bounds[size] = self._compute_upper_bound(incumbents[-1][0])

    def record_neighbors(
        self,
        base_masks: np.ndarray,
        base_indices: np.ndarray,
        toggled_columns: np.ndarray,
        rss_estimates: np.ndarray,
    ) -> None:
        """Rank the models `base_masks[base_indices]` with their `toggled_columns` inverted.

        `rss_estimates` only decides which of them are fitted.
        """
        upper_bounds = self.rss_upper_bounds
        is_removed = base_masks[base_indices[:, None], toggled_columns]
        sizes = base_masks.sum(axis=1)[base_indices] + np.where(is_removed, -1, 1).sum(axis=1)
        queue = np.argsort(rss_estimates, kind="stable")
        while len(queue):
            queue = queue[rss_estimates[queue] < upper_bounds[sizes[queue]]]
            for index in queue[:CANDIDATE_BATCH_SIZE]:
                if rss_estimates[index] < upper_bounds[sizes[index]]:
                    mask = base_masks[base_indices[index]].copy()
                    mask[toggled_columns[index]] ^= True
                    self.record_model(np.flatnonzero(mask).tolist())
            queue = queue[CANDIDATE_BATCH_SIZE:]

    def _compute_upper_bound(self, worst_rss: float) -> float:
        smaller, larger = sorted([worst_rss, self.full_rss])
        # No model improves on one that is tied with the full model.
        if compute_improvement_threshold(larger) <= smaller:
            return 0
        return compute_improvement_threshold(worst_rss)
