"""Indices with unequal probabilities, as R's `sample.int(prob=)`.

A draw inverts the cumulative sum of the probabilities, sorted in decreasing order. With
replacement from many items, it uses the alias method: Walker (1977), "An efficient method for
generating discrete random variables with general distributions", ACM Transactions on Mathematical
Software 3, 253-256, in the form of Ripley (1987), Stochastic Simulation, section 3.3.
"""

import numpy as np

from pyregs._core.rng.indices import draw_index
from pyregs._core.rng.stream import RandomStream, UniformSource

# R uses the alias method if more than this many items exceed this fraction of the mean probability.
MAX_INVERSION_ITEMS = 200
NEGLIGIBLE_FRACTION = 0.1
# A pass over the uniforms for each threshold has no branch to mispredict, so it is faster than
# binary search if there are few thresholds, and enough uniforms to amortize each numpy call.
MAX_LINEAR_THRESHOLDS = 64
MIN_UNIFORMS_PER_THRESHOLD = 1000


def draw_weighted_indices(
    stream: RandomStream, weights: np.ndarray, size: int, replace: bool
) -> np.ndarray:
    """Return R's `sample.int(len(weights), size, replace, weights) - 1`."""
    if size == 0:
        return np.empty(0, dtype=np.int64)
    # The last bit can decide the alias table, so sum in R's order, not pairwise.
    probabilities = weights / np.cumsum(weights)[-1]
    relative = len(probabilities) * probabilities
    if replace and np.count_nonzero(relative > NEGLIGIBLE_FRACTION) > MAX_INVERSION_ITEMS:
        return _draw_by_alias(stream, relative, size)
    uniforms = stream.draw_uniforms(size)
    order = _sort_decreasing(probabilities)
    if replace or size == 1:
        return order.take(count_thresholds_below(np.cumsum(probabilities[order])[:-1], uniforms))
    return order[_invert_without_replacement(probabilities[order], uniforms)]


def count_thresholds_below(thresholds: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """For each uniform, count the increasing `thresholds` that are below it."""
    if len(thresholds) > min(len(uniforms) // MIN_UNIFORMS_PER_THRESHOLD, MAX_LINEAR_THRESHOLDS):
        return thresholds.searchsorted(uniforms)
    counts = np.zeros(len(uniforms), dtype=np.uint8)
    for threshold in thresholds:
        counts += (uniforms > threshold).view(np.uint8)
    return counts.astype(np.int64)


def _draw_by_alias(stream: RandomStream, relative: np.ndarray, size: int) -> np.ndarray:
    item_count = len(relative)
    thresholds, aliases = _build_alias_table(relative)
    if stream.is_rounding:
        points = item_count * stream.draw_uniforms(size)
        indices = points.astype(np.int64)
        return np.where(points < indices + thresholds[indices], indices, aliases[indices])
    threshold_list = thresholds.tolist()
    alias_list = aliases.tolist()

    def draw_item(uniform: UniformSource) -> int:
        index = draw_index(uniform, item_count)
        return index if uniform() < threshold_list[index] else alias_list[index]

    return stream.draw_each(draw_item, size).astype(np.int64)


def _build_alias_table(relative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return thresholds and aliases, from the probabilities relative to their mean.

    A uniform index i is kept with probability threshold i, and otherwise becomes alias i.
    """
    item_count = len(relative)
    is_small = relative < 1
    # A donor whose mass falls below 1 is next in this queue, so it receives an alias in turn.
    queue = np.concatenate([np.flatnonzero(is_small), np.flatnonzero(~is_small)[::-1]]).tolist()
    donor_index = int(np.count_nonzero(is_small))
    masses = relative.tolist()
    aliases = list(range(item_count))
    if donor_index > 0:
        for item in queue[:-1]:
            if donor_index == item_count:
                break
            donor = queue[donor_index]
            aliases[item] = donor
            masses[donor] += masses[item] - 1
            if masses[donor] < 1:
                donor_index += 1
    return np.array(masses), np.array(aliases)


def _invert_without_replacement(probabilities: np.ndarray, uniforms: np.ndarray) -> list[int]:
    """Locate each uniform in the cumulative sum of the probabilities that remain.

    The probabilities are the leaves of a binary tree of sums, so a draw takes log(n) steps.
    """
    leaf_count = 1 << (len(probabilities) - 1).bit_length()
    levels = [np.pad(probabilities, (0, leaf_count - len(probabilities)))]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][::2] + levels[-1][1::2])
    sums = np.concatenate([[0.0], *reversed(levels)]).tolist()
    indices = []
    for uniform in uniforms.tolist():
        node = 1
        target = uniform * sums[node]
        while node < leaf_count:
            node *= 2
            if target > sums[node] and sums[node + 1] > 0:
                target -= sums[node]
                node += 1
        indices.append(node - leaf_count)
        sums[node] = 0.0
        while node := node // 2:
            sums[node] = sums[2 * node] + sums[2 * node + 1]
    return indices


def _sort_decreasing(values: np.ndarray) -> np.ndarray:
    """Return the indices in decreasing order of value. Ties are in heapsort's order, as in R."""
    order = np.argsort(-values)
    has_ties = not np.diff(values[order[: np.count_nonzero(values)]]).all()
    if not has_ties:
        return order
    keys = values.tolist()
    heap = list(range(len(values)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[heap[parent]] <= keys[heap[child]]:
                return
            heap[parent], heap[child] = heap[child], heap[parent]
            parent = child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return np.array(heap)
