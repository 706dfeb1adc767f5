"""AUC and Harrell's C against counts over all pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyregs._core.concordance import compute_auc, compute_concordance


def compute_pair_mean(pair_weights, predictions):
    credit = (1 + np.sign(predictions[:, None] - predictions[None])) / 2
    return np.einsum("ij,ijk->k", pair_weights, credit) / pair_weights.sum()


@pytest.mark.parametrize("row_count", [7, 130, 300])
def test_concordance_counts_each_comparable_pair(row_count):
    rng = np.random.default_rng(row_count)
    stop = rng.integers(1, 12, row_count)
    start = rng.integers(0, stop)
    status = rng.random(row_count) < 0.6
    weights = rng.uniform(0, 2, row_count)
    risks = np.column_stack([rng.normal(size=row_count), rng.integers(0, 4, row_count), 0 * stop])
    outlasts = (stop > stop[:, None]) | ((stop == stop[:, None]) & ~status)
    is_comparable = status[:, None] & outlasts & (start < stop[:, None])
    expected = compute_pair_mean(is_comparable * np.outer(weights, weights), risks)
    y = np.column_stack([start, stop, status, 0 * stop]).astype(float)
    assert_allclose(compute_concordance(y, risks, weights), expected)


def test_auc_counts_each_pair_of_an_event_and_a_non_event():
    rng = np.random.default_rng(1)
    y = rng.choice([0, 0.5, 1], 50)
    weights = rng.uniform(0, 2, 50)
    predictions = np.column_stack([rng.normal(size=50), rng.integers(0, 3, 50)])
    expected = compute_pair_mean(np.outer(weights * y, weights * (1 - y)), predictions)
    assert_allclose(compute_auc(y, predictions, weights), expected)


def test_measures_are_nan_without_a_comparable_pair():
    predictions = np.array([[1.0], [2.0]])
    tied_events = np.array([[0, 3, 1, 0], [0, 3, 1, 0]], dtype=float)
    assert np.isnan(compute_concordance(tied_events, predictions, np.ones(2))).all()
    assert np.isnan(compute_auc(np.ones(2), predictions, np.ones(2))).all()
