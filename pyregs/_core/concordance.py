"""Rank measures of predictions: the area under the ROC curve, and Harrell's C.

Both are the weighted fraction of comparable pairs that the predictions order correctly, with a tie
counted as a half. They take (n, count) predictions, and give NaN if no pair is comparable.

For C, the rows are swept from the last time to the first. A row enters the risk set at its stop
time and leaves it at its start time, and each event is compared with the rows then in the set. Two
unequal ranks first differ at one bit, so one cumulative sum for each bit of the ranks counts all
the pairs, in O(n log n).

Harrell, Califf, Pryor, Lee and Rosati (1982), JAMA 247, 2543-2546.
"""

import numpy as np

from pyregs._core.losses.cox import START, STATUS, STOP


def compute_auc(y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the probability that an event outranks a non-event. `y` is the fraction of events."""
    event_weights = weights * y
    other_weights = weights * (1 - y)
    pair_weight = event_weights.sum() * other_weights.sum()
    if not pair_weight:
        return np.full(predictions.shape[1], np.nan)
    order = predictions.T.argsort(axis=1)
    run_starts = _find_run_starts(np.take_along_axis(predictions.T, order, axis=1))
    events = event_weights[order]
    others = other_weights[order]
    concordant = np.vecdot(events, np.take_along_axis(_sum_before(others), run_starts, axis=1))
    discordant = np.vecdot(others, np.take_along_axis(_sum_before(events), run_starts, axis=1))
    return (1 + (concordant - discordant) / pair_weight) / 2


def compute_concordance(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the probability that an event has a higher risk than a row that outlasts it.

    `y` is a Cox response, whose strata are ignored.
    """
    rows, risk_set_changes, event_weights = _order_sweep(y, weights)
    pair_weight = event_weights @ _sum_before(risk_set_changes)
    if not pair_weight > len(y) * np.finfo(float).eps * weights.max() ** 2:
        return np.full(risks.shape[1], np.nan)
    ranks = _compute_ranks(risks.T)[:, rows]
    excess = np.zeros(len(ranks))
    for bit in range(int(ranks.max()).bit_length()):
        # Items with equal higher bits form a run, in the order of the sweep.
        order = (ranks >> (bit + 1)).argsort(axis=1, kind="stable")
        sorted_ranks = np.take_along_axis(ranks, order, axis=1)
        run_starts = _find_run_starts(sorted_ranks >> (bit + 1))
        bits = (sorted_ranks >> bit) & 1
        changes = risk_set_changes[order]
        differences = bits * _sum_in_runs(changes, run_starts)
        differences -= _sum_in_runs(changes * bits, run_starts)
        excess += np.vecdot(event_weights[order], differences)
    return (1 + excess / pair_weight) / 2


def _order_sweep(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each item's row, its change to the weight at risk, and its weight as an event."""
    events = np.flatnonzero(y[:, STATUS] > 0)
    censored = np.flatnonzero(y[:, STATUS] == 0)
    late = np.flatnonzero(y[:, START] >= y[events, STOP].min(initial=np.inf))
    # At equal times the items keep this order, so that an event is compared with the rows censored
    # at its time, but not with the rows that start then, nor with tied events.
    rows = np.concatenate([censored, late, events, events])
    times = np.concatenate([y[censored, STOP], y[late, START], y[events, STOP], y[events, STOP]])
    signs = np.repeat([1, -1, 0, 1], [len(censored), len(late), len(events), len(events)])
    order = np.argsort(-times, kind="stable")
    rows = rows[order]
    signs = signs[order]
    return rows, signs * weights[rows], np.where(signs == 0, weights[rows], 0)


def _compute_ranks(values: np.ndarray) -> np.ndarray:
    """Rank along the last axis from 0, in the smallest type, which numpy sorts by radix."""
    order = values.argsort(axis=1)
    ranks = np.empty(values.shape, np.min_scalar_type(2 * values.shape[1]))
    run_starts = _find_run_starts(np.take_along_axis(values, order, axis=1))
    np.put_along_axis(ranks, order, run_starts, axis=1)
    return ranks


def _find_run_starts(sorted_values: np.ndarray) -> np.ndarray:
    """Return the index of the first equal value along the last axis."""
    is_start = np.ones(sorted_values.shape, bool)
    is_start[:, 1:] = sorted_values[:, 1:] != sorted_values[:, :-1]
    return np.maximum.accumulate(np.where(is_start, np.arange(is_start.shape[1]), 0), axis=1)


def _sum_before(values: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(values, axis=-1, include_initial=True)[..., :-1]


def _sum_in_runs(values: np.ndarray, run_starts: np.ndarray) -> np.ndarray:
    """Return the sum of the earlier values of the same run."""
    sums = _sum_before(values)
    return sums - np.take_along_axis(sums, run_starts, axis=1)
