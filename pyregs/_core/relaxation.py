"""The refits of the relaxed lasso: each active set of a path, without the penalty.

Each distinct set is fitted once: by `subset_refits`, or else by the path's solver at lambda = 0.

Meinshausen (2007), Computational Statistics and Data Analysis 52, 374-393; Hastie, Tibshirani and
Tibshirani (2020), Statistical Science 35, 579-592.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pyregs._core.elastic_net.problem import ElasticNetProblem, ElasticNetResult
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._core.path import Path, to_dense
from pyregs._core.subset_refits import Refit, SubsetSolver, make_subset_solver
from pyregs._exceptions import ConvergenceError


@dataclass(frozen=True)
class Refits:
    """The refits of the steps that have one."""

    path: Path | None
    """None if no step has a refit."""
    dev_ratio: np.ndarray
    """For every step; NaN without a refit."""
    has_divergent_set: bool
    """Whether some active set has no finite optimum, as when it separates the classes."""


class _ActiveSetSolver:
    """Refits subsets of `columns`, given as masks."""

    def __init__(
        self,
        problem: ElasticNetProblem,
        columns: np.ndarray,
        solve: Callable[[ElasticNetProblem], ElasticNetResult],
        fast_solver: SubsetSolver | None,
    ) -> None:
        self.problem = problem
        self.columns = columns
        self.solve_problem = solve
        self.fast_solver = fast_solver
        self.has_divergent_set = False

    def refit_columns(self, mask: np.ndarray) -> Refit | None:
        """Return the unpenalized fit, or None if the solver fails."""
        if self.fast_solver and (refit := self.fast_solver.refit_columns(np.flatnonzero(mask))):
            self.has_divergent_set |= refit.is_separated
            return refit
        try:
            result = self.solve_problem(_take_columns(self.problem, self.columns[mask]))
        except ConvergenceError:
            self.has_divergent_set = True
            return None
        self.has_divergent_set |= result.is_separated
        slopes = np.hstack([to_dense(matrix) for matrix in result.slopes])
        return Refit(result.intercepts[:, 0], slopes, result.dev_ratio[0])


def _take_columns(problem: ElasticNetProblem, columns: np.ndarray) -> ElasticNetProblem:
    by_column = {name: getattr(problem, name) for name in ("penalty_factor", "lower", "upper")}
    selected = {name: values[columns] for name, values in by_column.items() if values is not None}
    return replace(problem, x=problem.x[:, columns], **selected)


@limit_scipy_threads()
@ignore_float_errors
def refit_active_sets(
    problem: ElasticNetProblem,
    path: Path,
    max_size: int,
    solve: Callable[[ElasticNetProblem], ElasticNetResult],
    allows_fast_solver: bool,
    center_on_median: bool,
) -> Refits:
    """Refit the active sets of `path` that have at most `max_size` columns.

    `solve` fits a problem at lambda = 0. Unless `allows_fast_solver`, it fits every set.
    `center_on_median` tells whether it centers the slopes of classes on their median or their mean.
    """
    columns, masks = path.find_active_sets()
    steps = np.flatnonzero(masks.sum(axis=0) <= max_size)
    is_used = masks[:, steps].any(axis=1)
    columns = columns[is_used]
    masks = np.ascontiguousarray(masks[is_used].T)
    fast_solver = None
    if allows_fast_solver:
        fast_solver = make_subset_solver(problem, columns, center_on_median)
    solver = _ActiveSetSolver(problem, columns, solve, fast_solver)

    intercepts = path.intercepts.reshape(len(path.steps), -1).copy()
    slopes = np.zeros((len(columns), *intercepts.shape))
    dev_ratio = np.full(len(path.steps), np.nan)
    refits: dict[bytes, Refit | None] = {}
    for step in steps:
        mask = masks[step]
        if not mask.any():
            dev_ratio[step] = 0  # The null model has no penalty to remove.
            continue
        key = mask.tobytes()
        if key not in refits:
            refits[key] = solver.refit_columns(mask)
        if refit := refits[key]:
            intercepts[step] = refit.intercepts
            slopes[mask, step] = refit.slopes
            dev_ratio[step] = refit.dev_ratio

    all_slopes = _expand_rows(slopes.reshape(len(columns), intercepts.size), columns, path.slopes)
    refitted_steps = np.flatnonzero(~np.isnan(dev_ratio))
    refitted = None
    if len(refitted_steps):
        refitted = Path(path.steps, intercepts.ravel(), all_slopes).take_steps(refitted_steps)
    return Refits(refitted, dev_ratio, solver.has_divergent_set)


def _expand_rows(
    values: np.ndarray, rows: np.ndarray, template: np.ndarray | sparse.csc_array
) -> np.ndarray | sparse.csc_array:
    """Return a matrix of the shape and the storage of `template`, with `values` in `rows`."""
    if sparse.issparse(template):
        compact = sparse.csc_array(values)
        arrays = (compact.data, rows[compact.indices], compact.indptr)
        return sparse.csc_array(arrays, shape=template.shape)
    expanded = np.zeros(template.shape)
    expanded[rows] = values
    return expanded
