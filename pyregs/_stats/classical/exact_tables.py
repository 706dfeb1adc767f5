"""Fisher's exact p-value for an r x c table, by meeting in the middle.

Given its margins, a table's probability is proportional to its weight: the reciprocal of the
product of the factorials of its cells. The p-value sums the tables of at most the observed weight.
Each half of the columns is enumerated separately, and partial tables with equal row sums and
weights are merged, as in the network of Mehta and Patel (1983), Journal of the American Statistical
Association 78, 427-434. Two halves make a table if their row sums are complementary.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from pyregs._exceptions import DataError

# Weights within this relative distance of the observed one count as equal to it, as in R.
TIE_TOLERANCE = 1e-7
# Partial tables merge if their log weights agree to this many decimals.
MERGE_DECIMALS = 10
# The most partial tables in one step: larger tables against memory (about 60 bytes each) and time.
MAX_PARTIAL_TABLES = 10**7
# The most combinations of a partial table and a column that one step tests.
MAX_COMBINATIONS = 10**8


@dataclass(frozen=True)
class _PartialTables:
    keys: np.ndarray
    """The row sums as one mixed-radix integer."""
    log_weights: np.ndarray
    multiplicities: np.ndarray


def compute_fisher_p_value(table: np.ndarray) -> float:
    """Return the two-sided p-value of an integer `table` that has no empty row or column."""
    if table.shape[0] > table.shape[1]:
        table = table.T
    row_totals = table.sum(axis=1)
    column_totals = np.sort(table.sum(axis=0))
    shape = tuple((row_totals + 1).tolist())
    _check_size(math.prod(shape), np.iinfo(np.intp).max)
    first_totals, second_totals = _split_columns(column_totals.tolist())
    first = _enumerate_tables(first_totals, shape)
    second = _enumerate_tables(second_totals, shape)
    threshold = TIE_TOLERANCE - gammaln(table + 1).sum()
    log_constant = gammaln(np.r_[row_totals, column_totals] + 1).sum() - gammaln(table.sum() + 1)

    keys, starts, sizes = np.unique(first.keys, return_index=True, return_counts=True)
    complements = math.prod(shape) - 1 - keys
    match_starts = second.keys.searchsorted(complements, "left")
    match_ends = second.keys.searchsorted(complements, "right")
    p_value = 0.0
    for start, size, match_start, match_end in zip(starts, sizes, match_starts, match_ends):
        group = slice(start, start + size)
        match = slice(match_start, match_end)
        log_weights = second.log_weights[match]
        # Entry k is the log of the total weight of the k completions of least weight.
        log_totals = np.logaddexp.accumulate(
            np.append(-np.inf, log_weights + np.log(second.multiplicities[match]))
        )
        counts = log_weights.searchsorted(threshold - first.log_weights[group], "right")
        probabilities = np.exp(log_constant + first.log_weights[group] + log_totals[counts])
        p_value += first.multiplicities[group] @ probabilities
    return min(p_value, 1.0)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise DataError("The table is too large for an exact test. Pass simulate_p_value=True.")


def _split_columns(totals: list[int]) -> tuple[list[int], list[int]]:
    """Divide the increasing `totals` into two halves with similar products."""
    halves: tuple[list[int], list[int]] = ([], [])
    for total in reversed(totals):
        min(halves, key=lambda half: math.prod(size + 1 for size in half)).append(total)
    return halves


def _enumerate_columns(total: int, shape: tuple[int, ...]) -> np.ndarray:
    """Return, as rows, all vectors of counts that sum to `total` and are below `shape`."""
    cells = np.zeros((1, 0), dtype=np.intp)
    for limit in shape[:-1]:
        choices = np.arange(min(limit, total + 1))
        _check_size(len(cells) * len(choices), MAX_PARTIAL_TABLES)
        indices, values = np.nonzero(choices <= total - cells.sum(axis=1)[:, None])
        cells = np.column_stack([cells[indices], values])
    remainders = total - cells.sum(axis=1)
    return np.column_stack([cells, remainders])[remainders < shape[-1]]


def _enumerate_tables(column_totals: list[int], shape: tuple[int, ...]) -> _PartialTables:
    """Enumerate the tables with `column_totals` whose row sums are below `shape`."""
    tables = _PartialTables(np.zeros(1, dtype=np.intp), np.zeros(1), np.ones(1))
    for total in column_totals:
        columns = _enumerate_columns(total, shape)
        _check_size(len(tables.keys) * len(columns), MAX_COMBINATIONS)
        is_feasible = np.ones((len(tables.keys), len(columns)), dtype=bool)
        for row_sums, cells, limit in zip(np.unravel_index(tables.keys, shape), columns.T, shape):
            is_feasible &= cells < (limit - row_sums)[:, None]
        _check_size(np.count_nonzero(is_feasible), MAX_PARTIAL_TABLES)
        table_indices, column_indices = np.nonzero(is_feasible)
        tables = _merge_tables(
            tables.keys[table_indices] + np.ravel_multi_index(columns.T, shape)[column_indices],
            tables.log_weights[table_indices] - gammaln(columns + 1).sum(axis=1)[column_indices],
            tables.multiplicities[table_indices],
        )
    return tables


def _merge_tables(
    keys: np.ndarray, log_weights: np.ndarray, multiplicities: np.ndarray
) -> _PartialTables:
    """Sort by key and then by weight, and merge duplicates."""
    order = np.argsort(log_weights)
    order = order[np.argsort(keys[order].astype(np.min_scalar_type(keys.max())), kind="stable")]
    keys = keys[order]
    log_weights = log_weights[order]
    is_distinct = (np.diff(keys) != 0) | (np.diff(log_weights.round(MERGE_DECIMALS)) != 0)
    starts = np.flatnonzero(np.append(True, is_distinct))
    return _PartialTables(
        keys[starts], log_weights[starts], np.add.reduceat(multiplicities[order], starts)
    )
