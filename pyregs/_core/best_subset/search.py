"""The entry point of the subset searches: standardize, search, and refit the selected models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import solve_triangular

from pyregs._core.best_subset.exhaustive import MAX_NODES, NodeBudget, search_exhaustively
from pyregs._core.best_subset.greedy import search_backward, search_by_replacement, search_forward
from pyregs._core.best_subset.ranking import Ranking
from pyregs._core.linalg.incremental_qr import IncrementalQR, find_spanning_columns
from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._core.linalg.unit_problem import UnitProblem, build_unit_problem

type SearchMethod = Literal["exhaustive", "backward", "forward", "seqrep"]


@dataclass(frozen=True)
class SubsetSettings:
    method: SearchMethod = "exhaustive"
    nvmax: int = 8
    nbest: int = 1
    intercept: bool = True
    force_in: tuple[int, ...] = ()
    """Increasing column indices."""
    force_out: tuple[int, ...] = ()
    """Increasing column indices."""
    max_nodes: int = MAX_NODES

    def order_columns(self, p: int) -> np.ndarray:
        """Return the indices of `p` columns, with `force_in` first and `force_out` last."""
        sort_keys = np.zeros(p, int)
        sort_keys[list(self.force_in)] = -1
        sort_keys[list(self.force_out)] = 1
        return np.argsort(sort_keys, kind="stable")


@dataclass(frozen=True, eq=False)
class Subsets:
    """M models, ordered by size and then by RSS. No model has linearly dependent columns."""

    which: np.ndarray
    """(M, p), a mask of each model's columns."""
    rss: np.ndarray
    intercepts: np.ndarray
    slopes: np.ndarray
    """(p, M), in the units of x."""
    null_rss: float
    """About the weighted mean, or about 0 without an intercept."""
    full_rss: float
    """Of all the columns that are not forced out."""
    full_rank: int
    """Of those columns, without the intercept."""

    @property
    def sizes(self) -> np.ndarray:
        return self.which.sum(axis=1)


@limit_scipy_threads()
def search_subsets(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    settings: SubsetSettings,
    report_progress: Callable[[int], None] | None = None,
) -> Subsets:
    """Find the `nbest` models of each size, from one more than `force_in` to `nvmax` or the rank.

    The greedy methods rank only the models that they visit. The exhaustive search passes
    `report_progress` the number of nodes since its last call, and raises ConvergenceError beyond
    `max_nodes`.
    """
    n, p = x.shape
    columns = settings.order_columns(p)[: p - len(settings.force_out)]
    if settings.method == "backward" and len(columns) >= n:
        raise ValueError(
            f"Backward selection starts from the full model, and {len(columns)} columns leave it "
            f'no residual degrees of freedom with {n} rows. Try method="forward".'
        )
    problem = build_unit_problem(x, y, weights, settings.intercept)
    problem = problem.select_columns(columns).compress_rows()
    forced_count = len(settings.force_in)
    full_model, full_rss = find_spanning_columns(problem, forced_count)
    sizes = range(forced_count + 1, min(settings.nvmax, len(full_model)) + 1)

    ranking = Ranking(problem, sizes, settings.nbest, full_rss)
    match settings.method:
        case "forward":
            candidates = search_forward(problem, sizes, settings.nbest)
        case "backward":
            candidates = search_backward(problem, sizes, settings.nbest, full_model)
        case "seqrep" | "exhaustive":
            candidates = search_by_replacement(problem, sizes, settings.nbest)
    if settings.method == "exhaustive":
        # Good incumbents let the bounds prune early. They are refitted, for an exact bound.
        for model, rss_estimate in candidates:
            if rss_estimate < ranking.rss_upper_bounds[len(model)]:
                ranking.record_model(model)
        search_exhaustively(ranking, NodeBudget(settings.max_nodes, report_progress))
    else:
        for model, rss_estimate in candidates:
            ranking.record_model(model, rss_estimate)

    masks, unit_slopes, unit_rss = _refit_models(problem, ranking.get_models())
    which = np.zeros((len(masks), p), bool)
    which[:, columns] = masks
    slopes = np.zeros((p, len(masks)))
    slopes[columns] = (unit_slopes * problem.y_norm / problem.x_norms).T
    null_rss = float(problem.y_norm**2)
    return Subsets(
        which=which,
        rss=unit_rss * null_rss,
        intercepts=problem.y_mean - problem.x_means @ slopes[columns],
        slopes=slopes,
        null_rss=null_rss,
        full_rss=full_rss * null_rss,
        full_rank=len(full_model),
    )


def _refit_models(
    problem: UnitProblem, models: list[list[int]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return masks, slopes and RSS, with a row for each model, ordered by size and then by RSS."""
    masks = np.zeros((len(models), problem.column_count), bool)
    for mask, model in zip(masks, models):
        mask[model] = True
    is_nested = not (masks[:-1] & ~masks[1:]).any()
    if models and is_nested:
        return masks, *_refit_nested_models(problem, masks)

    slopes = np.zeros(masks.shape)
    rss = np.zeros(len(models))
    qr = IncrementalQR(problem)
    for index, model in enumerate(models):
        qr.set_members(model)
        slopes[index, qr.members] = qr.compute_slopes()
        rss[index] = qr.rss
    order = np.lexsort((rss, masks.sum(axis=1)))
    return masks[order], slopes[order], rss[order]


def _refit_nested_models(problem: UnitProblem, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes and RSS of nested models, from the leading blocks of one factorization."""
    sizes = masks.sum(axis=1)
    max_size = sizes[-1]
    entry_order = np.argsort(-masks.sum(axis=0), kind="stable")[:max_size]
    factor = np.triu(problem.factor_model(entry_order))
    effects = np.append(factor[:, -1], 0)
    model_effects = np.where(np.arange(max_size) < sizes[:, None], effects[:max_size], 0)
    slopes = np.zeros(masks.shape)
    slopes[:, entry_order] = solve_triangular(factor[:max_size, :-1], model_effects.T).T
    rss_by_size = (effects[::-1] ** 2).cumsum()[::-1]
    return slopes, rss_by_size[sizes]
