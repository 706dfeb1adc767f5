"""The exact search: branch and bound, vectorized over batches of nodes.

A node fixes some columns and drops others. No model in it has a lower RSS than all its remaining
columns together (Furnival and Wilson 1974, "Regressions by leaps and bounds"). `bounds.py` tightens
that bound for each model size, and `enumeration.py` completes the models that lack at most two
columns. The tighter bounds need the inverse of a triangular factor, so the search first branches on
the columns that make it ill conditioned.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from pyregs._core.best_subset.bounds import find_open_targets
from pyregs._core.best_subset.enumeration import MAX_ENUMERATED_ADDITIONS, enumerate_completions
from pyregs._core.best_subset.nodes import BACKWARD, FORWARD, NodeBatch, build_root_batch
from pyregs._core.best_subset.ranking import Ranking
from pyregs._core.linalg.unit_problem import UnitProblem, count_leading_true, invert_leading_block
from pyregs._exceptions import ConvergenceError

# The default limit, which takes about a minute.
MAX_NODES = 8_000_000
# The stack may use this many bytes for each node of the limit. Wide nodes reach this limit first.
MAX_STACK_BYTES_PER_NODE = 50
# Entries in the views of a batch. A larger batch has less overhead, but leaves the cache.
MAX_BATCH_SIZE = 2**18
# The dual bounds are trusted while the inverse factor's norm is below this.
MAX_INVERSE_NORM = 1e6
# The dual bound costs more than it saves unless a batch exceeds one of these.
MAX_UNBOUNDED_WIDTH = 20
MAX_UNBOUNDED_TARGETS = 64

# The cost model of `NodeBudget`. Its unit is the time for one node of about 30 free columns.
COST_PER_FIT = 3
COST_PER_FACTORIZATION = 10
FACTOR_ENTRIES_PER_UNIT = 100
COST_PER_BATCH = 20
VIEW_ENTRIES_PER_UNIT = 1200
VIEW_ENTRIES_PER_DUAL_ENTRY = 4
COST_DOUBLING_WIDTH = 200


@dataclass
class NodeBudget:
    """Counts the work of a search, and raises ConvergenceError beyond `max_nodes`."""

    max_nodes: int
    report_progress: Callable[[int], None] | None = None
    node_count: float = 0

    def add_cost(self, cost: float, stack_bytes: int = 0) -> None:
        reported_count = int(self.node_count)
        self.node_count += cost
        max_stack_bytes = MAX_STACK_BYTES_PER_NODE * max(self.max_nodes, MAX_NODES)
        if self.node_count > self.max_nodes or stack_bytes > max_stack_bytes:
            raise ConvergenceError(
                "The exhaustive search could not prove its answer within "
                f"max_nodes={self.max_nodes:,}. "
                'Try a smaller nvmax, method="forward", or a larger max_nodes.'
            )
        new_count = int(self.node_count) - reported_count
        if self.report_progress and new_count:
            self.report_progress(new_count)


class _Subproblem(NamedTuple):
    fixed: list[int]
    free: list[int]
    use_dual_bounds: bool


def search_exhaustively(ranking: Ranking, budget: NodeBudget) -> None:
    """Improve `ranking` until it is proven optimal. It may start with any models, or with none."""
    pending: dict[tuple[int, int, bool], list[_Subproblem]] = defaultdict(list)
    for subproblem in _generate_subproblems(ranking, budget):
        m = len(subproblem.free)
        shape = (len(subproblem.fixed), m, subproblem.use_dual_bounds)
        pending[shape].append(subproblem)
        if len(pending[shape]) * m**2 > MAX_BATCH_SIZE:
            _solve_subproblems(pending.pop(shape), ranking, budget)
    for subproblems in pending.values():
        _solve_subproblems(subproblems, ranking, budget)


def _generate_subproblems(ranking: Ranking, budget: NodeBudget) -> Iterator[_Subproblem]:
    """Branch on ill-conditioned columns, until none is left or enumeration is cheaper."""
    problem = ranking.problem
    forced_count = ranking.sizes.start - 1
    stack = [(list(range(forced_count)), list(range(forced_count, problem.column_count)))]
    while stack:
        fixed, free = stack.pop()
        m = len(free)
        sizes = _find_open_sizes(ranking, len(fixed), m)
        if not len(sizes):
            continue
        if _is_enumeration_cheaper(m, int(sizes[-1]) - len(fixed), problem.max_rank - len(fixed)):
            yield _Subproblem(fixed, _sort_by_importance(ranking, free), use_dual_bounds=False)
            continue

        budget.add_cost(COST_PER_FACTORIZATION + m * m / FACTOR_ENTRIES_PER_UNIT)
        index = _count_well_conditioned_columns(problem, fixed, free)
        if index == m:
            yield _Subproblem(fixed, free, use_dual_bounds=True)
            continue
        extended = [*fixed, free[index]]
        remaining = free[:index] + free[index + 1 :]
        rank, _ = problem.fit_model(extended)
        if rank == len(extended) and not _has_duplicate_column(ranking, free[index], free[:index]):
            ranking.record_model(extended)
            stack.append((extended, remaining))
        stack.append((fixed, remaining))


def _find_open_sizes(ranking: Ranking, fixed_count: int, m: int) -> np.ndarray:
    """Find the sizes above `fixed_count` that `m` free columns can reach, and may improve."""
    min_size = fixed_count + 1
    return min_size + np.flatnonzero(ranking.rss_upper_bounds[min_size : min_size + m])


def _is_enumeration_cheaper(m: int, max_additions: int, max_rank: int) -> bool:
    """Compare the number of models with the cost of branching down to independent columns."""
    if max_additions <= MAX_ENUMERATED_ADDITIONS:
        return True
    model_count = sum(comb(m, addition_count) for addition_count in range(max_additions + 1))
    subproblem_count = comb(max(m - max_rank, 0) + max_additions, max_additions)
    return model_count <= subproblem_count * min(m, max_rank) ** 3


def _sort_by_importance(ranking: Ranking, free: list[int]) -> list[int]:
    """Put the columns of the incumbents last, where `_branch_without_dual_bounds` starts."""
    problem = ranking.problem
    use_counts = np.bincount(np.concatenate([free, *ranking.get_models()]))[free]
    importance = use_counts + np.abs(problem.response @ problem.columns[:, free])
    return [free[index] for index in importance.argsort(kind="stable")]


def _count_well_conditioned_columns(problem: UnitProblem, fixed: list[int], free: list[int]) -> int:
    """Count the leading columns of `free` whose inverse factor is accurate enough for bounds."""
    packed = problem.factor_model(fixed + free)
    factor = np.triu(packed[len(fixed) : problem.max_rank, len(fixed) : -1])
    rounding_errors = problem.rounding_errors[free]
    norms = np.maximum(np.linalg.norm(factor, axis=0), rounding_errors)
    inverse = invert_leading_block(factor / norms)
    relative_errors = np.maximum(rounding_errors / norms, 1 / MAX_INVERSE_NORM)[: len(inverse)]
    return count_leading_true(np.sqrt(relative_errors**2 @ inverse**2) < 1)


def _has_duplicate_column(ranking: Ranking, column: int, others: list[int]) -> bool:
    """Test whether one of `others` can replace `column`. With nbest > 1, ties are listed too."""
    if ranking.nbest > 1 or not others:
        return False
    columns = ranking.problem.columns
    nearest = others[np.abs(columns[:, column] @ columns[:, others]).argmax()]
    rank, _ = ranking.problem.fit_model([nearest, column])
    return rank < 2


def _solve_subproblems(
    subproblems: list[_Subproblem], ranking: Ranking, budget: NodeBudget
) -> None:
    """Search subproblems of one shape, depth first so that the stack stays small."""
    fixed_count = len(subproblems[0].fixed)
    root_width = len(subproblems[0].free)
    use_dual_bounds = subproblems[0].use_dual_bounds
    orders = [subproblem.fixed + subproblem.free for subproblem in subproblems]
    sizes = _find_open_sizes(ranking, fixed_count, root_width)
    if use_dual_bounds:
        for order in orders:
            ranking.record_model(order)
        sizes = sizes[sizes < fixed_count + root_width]

    stack = [
        build_root_batch(ranking.problem, np.array(orders), fixed_count, sizes, use_dual_bounds)
    ]
    while stack:
        batch = stack.pop()
        if batch.is_empty:
            continue
        node_count, m = batch.nodes.free_columns.shape
        if node_count > 1 and batch.nodes.views.size > MAX_BATCH_SIZE:
            stack += batch.split_in_half()
            continue
        stack_bytes = sum(
            nodes.views.nbytes + targets.dual_vectors.nbytes for nodes, targets in stack
        )
        budget.add_cost(_estimate_batch_cost(batch), stack_bytes)
        previous_fit_count = ranking.fit_count
        if use_dual_bounds:
            stack.append(_branch_with_dual_bounds(batch, ranking, is_root=m == root_width))
        else:
            stack.append(_branch_without_dual_bounds(batch, ranking))
        budget.add_cost(COST_PER_FIT * (ranking.fit_count - previous_fit_count))


def _estimate_batch_cost(batch: NodeBatch) -> float:
    nodes, targets = batch
    entry_count = nodes.views.size + VIEW_ENTRIES_PER_DUAL_ENTRY * targets.dual_vectors.size
    width_factor = 1 + nodes.free_columns.shape[1] / COST_DOUBLING_WIDTH
    return COST_PER_BATCH + entry_count / VIEW_ENTRIES_PER_UNIT * width_factor


def _enumerate_small_targets(batch: NodeBatch, ranking: Ranking, is_open: np.ndarray) -> np.ndarray:
    """Solve the open targets that need few columns. Return a mask of the targets that stay open."""
    is_small = is_open & (batch.targets.addition_counts <= MAX_ENUMERATED_ADDITIONS)
    if is_small.any():
        enumerate_completions(batch.select_targets(is_small), ranking)
    return is_open & ~is_small


def _branch_without_dual_bounds(batch: NodeBatch, ranking: Ranking) -> NodeBatch:
    """Branch on the last free column of each node."""
    nodes, targets = batch
    node_count, m = nodes.free_columns.shape
    is_open = _enumerate_small_targets(batch, ranking, ranking.rss_upper_bounds[targets.sizes] > 0)
    row_count = nodes.views.shape[3]
    if m + 1 < row_count:
        # The RSS of all of a node's columns is a bound, once they are too few to fit exactly.
        open_nodes = np.unique(targets.node_indices[is_open])
        response_last = np.roll(nodes.views[open_nodes, FORWARD], -1, axis=1).transpose(0, 2, 1)
        packed, _ = np.linalg.qr(response_last, mode="raw")
        lower_bounds = np.zeros(node_count)
        lower_bounds[open_nodes] = packed[:, m, m] ** 2
        is_open &= lower_bounds[targets.node_indices] < ranking.rss_upper_bounds[targets.sizes]

    last_columns = nodes.views[:, FORWARD, -1]
    rounding_errors = ranking.problem.rounding_errors[nodes.free_columns[:, -1]]
    is_independent = np.einsum("ij,ij->i", last_columns, last_columns) > rounding_errors**2
    return batch.build_children(
        branch_indices=np.full(node_count, m - 1),
        is_open_if_dropped=is_open & (targets.addition_counts < m),
        is_open_if_fixed=is_open & is_independent[targets.node_indices],
    )


def _branch_with_dual_bounds(batch: NodeBatch, ranking: Ranking, is_root: bool) -> NodeBatch:
    """Prune each node's targets by the bounds, and branch on its most influential column."""
    nodes, targets = batch
    m = nodes.free_columns.shape[1]
    upper_bounds = ranking.rss_upper_bounds
    rows = nodes.views[:, :, 1:]
    norms = np.sqrt(np.einsum("nvij,nvij->nvi", rows, rows))
    products = (rows @ nodes.views[:, :, 0, :, None])[..., 0] / norms
    addition_gains = products[:, FORWARD] ** 2
    drop_costs = products[:, BACKWARD] ** 2
    single_drop_rss = nodes.rss[:, None] + drop_costs
    _record_single_drops(batch, ranking, single_drop_rss)

    # Dropping q columns costs at least as much as dropping the most costly of them alone.
    drop_counts = m - targets.addition_counts
    lower_bounds = np.sort(single_drop_rss, axis=1)[targets.node_indices, drop_counts - 1]
    is_open = (drop_counts > 1) & (lower_bounds < upper_bounds[targets.sizes])
    batch = batch.select_targets(_enumerate_small_targets(batch, ranking, is_open))
    if batch.is_empty:
        return batch

    # A column with both a large gain and a large cost tightens the bounds of both children.
    branch_indices = (addition_gains * drop_costs).argmax(axis=1)
    node_indices = batch.targets.node_indices
    rss_gaps = upper_bounds[batch.targets.sizes] - nodes.rss[node_indices]
    is_open_if_dropped = drop_costs[node_indices, branch_indices[node_indices]] < rss_gaps
    is_open_if_fixed = rss_gaps > 0
    if m > MAX_UNBOUNDED_WIDTH or len(rss_gaps) > MAX_UNBOUNDED_TARGETS:
        passes_dual_bound, is_open_if_fixed = find_open_targets(
            batch, norms[:, BACKWARD], products[:, BACKWARD], rss_gaps, branch_indices, is_root
        )
        is_open_if_dropped &= passes_dual_bound
    return batch.build_children(branch_indices, is_open_if_dropped, is_open_if_fixed)


def _record_single_drops(batch: NodeBatch, ranking: Ranking, rss: np.ndarray) -> None:
    """Rank the models that drop one free column of a node. `rss` is (nodes, m)."""
    nodes = batch.nodes
    sizes = nodes.is_fixed.sum(axis=1) + nodes.free_columns.shape[1] - 1
    node_indices, free_indices = (rss < ranking.rss_upper_bounds[sizes][:, None]).nonzero()
    if len(node_indices):
        is_present = nodes.is_fixed.copy()
        np.put_along_axis(is_present, nodes.free_columns, True, axis=1)
        dropped = nodes.free_columns[node_indices, free_indices][:, None]
        ranking.record_neighbors(is_present, node_indices, dropped, rss[node_indices, free_indices])
