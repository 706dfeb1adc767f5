"""Pearson's chi-squared tests of independence and of given probabilities."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyregs._core.rng.weighted import draw_weighted_indices
from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._stats.classical.counts import (
    describe_simulation,
    draw_with_margins,
    estimate_p_value,
    read_counts,
)
from pyregs._stats.evaluation import restore_labels
from pyregs._stats.htest import HTest
from pyregs._stats.parameters import COUNT, check_values
from pyregs._stats.probabilities import pchisq
from pyregs._stats.seed import get_stream
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import align_by_name, check_integer, check_vector

__all__ = ["chisq_test"]

# Below this expected count, the chi-squared approximation gets a warning.
MIN_EXPECTED_COUNT = 5
MAX_YATES_CORRECTION = 0.5
PROBABILITY_SUM_TOLERANCE = sys.float_info.epsilon**0.5


@dataclass(frozen=True)
class _NullModel:
    """The distribution of the counts under the null hypothesis of a chi-squared test."""

    title: str
    expected: np.ndarray
    variances: np.ndarray
    draw_counts: Callable[[int], np.ndarray]
    replicate_size: int
    """The number of values that one replicate holds in memory."""

    def simulate_statistics(self, count: int) -> np.ndarray:
        terms = (self.draw_counts(count) - self.expected) ** 2 / self.expected
        return terms.reshape(count, -1).sum(axis=1)


def _draw_multinomial(
    counts: np.ndarray, probabilities: np.ndarray, vector_count: int
) -> np.ndarray:
    """Draw vectors with the total of `counts`, one observation at a time, as R does."""
    total = int(np.sum(check_values("x", counts, COUNT)))
    cells = draw_weighted_indices(get_stream(), probabilities, vector_count * total, replace=True)
    cells += np.repeat(np.arange(vector_count) * len(counts), total)
    return np.bincount(cells, minlength=vector_count * len(counts)).reshape(vector_count, -1)


def chisq_test(
    x: MatrixLike,
    y: VectorLike | None = None,
    correct: bool = True,
    p: VectorLike | Mapping[str, float] | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HTest:
    """Test independence in a table, or the fit of probabilities, as R's ``chisq.test``.

    Parameters
    ----------
    x : array-like
        A table of counts, such as a ``pd.crosstab``; a vector of counts; or a factor, with `y`.
    y : array-like, optional
        A second factor, paired with `x` by position. Incomplete pairs are omitted.
    correct : bool
        Whether a 2 x 2 table has Yates' continuity correction.
    p : array-like or dict, optional
        The probabilities for a vector of counts, by default equal. If they have the labels of
        `x`, they are matched by label.
    rescale_p : bool
        Whether to divide `p` by its sum.
    simulate_p_value : bool
        Whether the p-value comes from simulation. After the same seed it is R's.
    B : int
        The number of simulated tables.

    Returns
    -------
    HTest
        With the further fields ``observed``, ``expected``, ``residuals`` (Pearson's) and
        ``stdres`` (standardized), which have the labels of `x`.

    See Also
    --------
    fisher_test : An exact test of independence.

    Examples
    --------
    >>> round(chisq_test([[12, 7], [6, 7]]).p_value, 4)
    0.5555
    """
    counts, labeled, data_name = read_counts(x, y)
    replicate_count = check_integer("B", B, 1) if simulate_p_value else None
    if counts.ndim == 2 and min(counts.shape) == 1:
        counts = counts.ravel()
        labeled = labeled.squeeze() if isinstance(labeled, pd.DataFrame) else None
    if counts.ndim == 1:
        model = _build_multinomial_model(
            counts, _check_probabilities(p, rescale_p, len(counts), labeled)
        )
    elif p is None:
        model = _build_independence_model(counts)
    else:
        raise ValueError(f"p applies to a vector of counts, but x has shape {counts.shape}.")
    if replicate_count and not model.expected.all():
        emit_warning(
            "Cannot compute a simulated p-value with an expected count of 0.", InferenceWarning
        )
        replicate_count = None
    differences = counts - model.expected
    method = model.title
    correction = 0.0
    if correct and counts.shape == (2, 2) and not replicate_count:
        correction = min(MAX_YATES_CORRECTION, np.abs(differences).min())
    if correction > 0:
        method += " with Yates' continuity correction"
    with np.errstate(divide="ignore", invalid="ignore"):  # An expected count can be 0, as in R.
        statistic = ((np.abs(differences) - correction) ** 2 / model.expected).sum()
        residuals = differences / np.sqrt(model.expected)
        standardized_residuals = differences / np.sqrt(model.variances)
    if replicate_count:
        method += describe_simulation(replicate_count)
        df = np.nan
        p_value = estimate_p_value(
            statistic, model.simulate_statistics, replicate_count, model.replicate_size
        )
    else:
        df = np.prod(np.array(counts.shape) - 1)
        p_value = pchisq(statistic, df, lower_tail=False)
        _warn_if_counts_are_small(model.expected)
    return HTest(
        method=method,
        data_name=data_name,
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=p_value,
        observed=restore_labels(counts.copy(), labeled),
        expected=restore_labels(model.expected, labeled),
        residuals=restore_labels(residuals, labeled),
        stdres=restore_labels(standardized_residuals, labeled),
    )


def _build_multinomial_model(counts: np.ndarray, probabilities: np.ndarray) -> _NullModel:
    expected = counts.sum() * probabilities
    return _NullModel(
        title="Chi-squared test for given probabilities",
        expected=expected,
        variances=expected * (1 - probabilities),
        draw_counts=partial(_draw_multinomial, counts, probabilities),
        replicate_size=counts.size + int(counts.sum()),
    )


def _build_independence_model(counts: np.ndarray) -> _NullModel:
    total = counts.sum()
    row_totals = counts.sum(axis=1)
    column_totals = counts.sum(axis=0)
    expected = np.outer(row_totals, column_totals) / total
    return _NullModel(
        title="Pearson's Chi-squared test",
        expected=expected,
        variances=expected * np.outer(1 - row_totals / total, 1 - column_totals / total),
        draw_counts=partial(draw_with_margins, counts),
        replicate_size=counts.size,
    )


def _warn_if_counts_are_small(expected: np.ndarray) -> None:
    if expected.min() < MIN_EXPECTED_COUNT:
        emit_warning(
            "Chi-squared approximation may be incorrect: the smallest expected count is "
            f"{expected.min():.3g}.",
            InferenceWarning,
        )


def _check_probabilities(p: Any, rescale_p: bool, cell_count: int, labeled: Any) -> np.ndarray:
    if cell_count < 2:
        raise DataError("x must have at least 2 counts.")
    if p is None:
        return np.full(cell_count, 1 / cell_count)
    if isinstance(labeled, pd.Series):
        p = align_by_name("p", p, [str(label) for label in labeled.index])
    probabilities = check_vector("p", p, 0)
    if len(probabilities) != cell_count:
        raise ValueError(f"p has {len(probabilities)} values, but x has {cell_count} counts.")
    total = probabilities.sum()
    if abs(total - 1) <= PROBABILITY_SUM_TOLERANCE:
        return probabilities
    if rescale_p and total > 0:
        return probabilities / total
    raise ValueError(f"p must sum to 1, but sums to {total:.10g}. Weights need rescale_p=True.")
