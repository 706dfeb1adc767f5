"""Batches of branch-and-bound nodes. In a node, each column is fixed in, dropped, or free."""

from typing import NamedTuple

import numpy as np

from pyregs._core.linalg.unit_problem import UnitProblem

# The two views of a node. Each has the response in row 0, and then a row for each free column.
# Residuals on the fixed columns: fixing a column projects its row out of the others.
FORWARD = 0
# The dual basis of the fixed and free columns: dropping a column projects its row out.
BACKWARD = 1


class Nodes(NamedTuple):
    """Nodes that all have m free columns."""

    is_fixed: np.ndarray
    """(nodes, p)."""
    free_columns: np.ndarray
    """(nodes, m) indices."""
    views: np.ndarray
    """(nodes, 1 or 2, m + 1, rows). Without the BACKWARD view there are no dual bounds."""
    rss: np.ndarray
    """(nodes,), of the fixed and free columns together."""


class Targets(NamedTuple):
    """The model sizes at which nodes may still contain an improvement, sorted by node."""

    node_indices: np.ndarray
    sizes: np.ndarray
    addition_counts: np.ndarray
    """The number of free columns in a model of that size."""
    dual_vectors: np.ndarray
    """(targets, m), the warm start of the dual bound."""


class NodeBatch(NamedTuple):
    nodes: Nodes
    targets: Targets

    @property
    def is_empty(self) -> bool:
        return not len(self.targets.sizes)

    def select_targets(self, mask: np.ndarray) -> NodeBatch:
        return NodeBatch(self.nodes, Targets(*(field[mask] for field in self.targets)))

    def split_in_half(self) -> list[NodeBatch]:
        node_split = len(self.nodes.rss) // 2
        target_split = np.searchsorted(self.targets.node_indices, node_split)
        # The first half is copied, because a view would keep the whole batch in memory.
        first_nodes = Nodes(*(field[:node_split].copy() for field in self.nodes))
        first_targets = Targets(*(field[:target_split].copy() for field in self.targets))
        second_nodes = Nodes(*(field[node_split:] for field in self.nodes))
        second_targets = Targets(*(field[target_split:] for field in self.targets))
        second_targets = second_targets._replace(
            node_indices=second_targets.node_indices - node_split
        )
        return [NodeBatch(first_nodes, first_targets), NodeBatch(second_nodes, second_targets)]

    def build_children(
        self,
        branch_indices: np.ndarray,
        is_open_if_dropped: np.ndarray,
        is_open_if_fixed: np.ndarray,
    ) -> NodeBatch:
        """Drop, and fix, the free column at `branch_indices` of each node.

        The masks select the targets that each child inherits. A child with no target is not built.
        The children that drop come first.
        """
        nodes, targets = self
        node_count, m = nodes.free_columns.shape
        (dropping_targets,) = is_open_if_dropped.nonzero()
        (fixing_targets,) = is_open_if_fixed.nonzero()
        inherited = np.concatenate([dropping_targets, fixing_targets])
        addition_counts = targets.addition_counts[inherited]
        addition_counts[len(dropping_targets) :] -= 1
        # Node i has the children i, which drops, and i + node_count, which fixes.
        child_labels = targets.node_indices[inherited]
        child_labels[len(dropping_targets) :] += node_count
        has_target = np.zeros(2 * node_count, bool)
        has_target[child_labels] = True
        node_indices = has_target.cumsum()[child_labels] - 1
        parents = has_target.nonzero()[0] % node_count
        dropping_count = np.count_nonzero(has_target[:node_count])
        dropping = slice(dropping_count)
        fixing = slice(dropping_count, None)

        children = np.arange(len(parents))
        branch = branch_indices[parents]
        is_fixed = nodes.is_fixed[parents]
        free_columns = nodes.free_columns[parents]
        views = nodes.views[parents]
        rss = nodes.rss[parents]
        dual_vectors = targets.dual_vectors[inherited]
        is_fixed[children[fixing], free_columns[children, branch][fixing]] = True
        pivots = views[children, :, branch + 1]

        # The last free column moves to the index of the branching column.
        free_columns[children, branch] = free_columns[:, -1]
        views[children, :, branch + 1] = views[:, :, -1]
        views = views[:, :, :m]
        _project_out_pivots(views[fixing, FORWARD], pivots[fixing, FORWARD])
        has_backward_view = views.shape[1] == 2
        if has_backward_view:
            rss[dropping] += _project_out_pivots(
                views[dropping, BACKWARD], pivots[dropping, BACKWARD]
            )
            dual_vectors[np.arange(len(inherited)), branch[node_indices]] = dual_vectors[:, -1]
        return NodeBatch(
            Nodes(is_fixed, free_columns[:, :-1], views, rss),
            Targets(node_indices, targets.sizes[inherited], addition_counts, dual_vectors[:, :-1]),
        )


def build_root_batch(
    problem: UnitProblem,
    column_orders: np.ndarray,
    fixed_count: int,
    sizes: np.ndarray,
    use_dual_bounds: bool,
) -> NodeBatch:
    """Build a node for each row of `column_orders`, with a target for each of `sizes`.

    The first `fixed_count` columns of a row are fixed and the rest are free. Under
    `use_dual_bounds` they must be independent.
    """
    node_count, column_count = column_orders.shape
    m = column_count - fixed_count
    free_block = np.s_[fixed_count : column_count + 1, fixed_count:]
    factors = np.triu([problem.factor_model(order)[free_block] for order in column_orders])
    view_count = 2 if use_dual_bounds else 1
    views = np.zeros((node_count, view_count, m + 1, factors.shape[1]))
    views[:, FORWARD] = np.roll(factors, 1, axis=2).transpose(0, 2, 1)
    if use_dual_bounds:
        views[:, BACKWARD, 0, :m] = factors[:, :m, -1]
        views[:, BACKWARD, 1:, :m] = np.linalg.inv(factors[:, :m, :m])
    is_fixed = np.zeros((node_count, problem.column_count), bool)
    np.put_along_axis(is_fixed, column_orders[:, :fixed_count], True, axis=1)
    rss = (factors[:, m:, -1] ** 2).sum(axis=1)

    node_indices = np.arange(node_count).repeat(len(sizes))
    target_sizes = np.tile(sizes, node_count)
    dual_vectors = np.zeros((len(target_sizes), m if use_dual_bounds else 0))
    return NodeBatch(
        Nodes(is_fixed, column_orders[:, fixed_count:], views, rss),
        Targets(node_indices, target_sizes, target_sizes - fixed_count, dual_vectors),
    )


def _project_out_pivots(rows: np.ndarray, pivots: np.ndarray) -> np.ndarray:
    """Orthogonalize each node's `rows` to its pivot. Return the sum of squares that row 0 loses."""
    pivots = pivots / np.sqrt(np.einsum("ij,ij->i", pivots, pivots))[:, None]
    coordinates = (rows @ pivots[:, :, None])[:, :, 0]
    rows -= np.einsum("ni,nj->nij", coordinates, pivots)
    return coordinates[:, 0] ** 2
