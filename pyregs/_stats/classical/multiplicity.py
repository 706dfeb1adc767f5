"""P-values adjusted for multiple comparisons."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import special

from pyregs._stats.evaluation import Evaluated, restore_labels
from pyregs._stats.parameters import PROBABILITY, check_values
from pyregs._typing import Numbers
from pyregs._validation import check_integer, check_option

__all__ = ["p_adjust"]


def _compute_suffix_minima(values: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(values[::-1])[::-1]


def _adjust_false_discovery_rate(p: np.ndarray, n: int) -> np.ndarray:
    return _compute_suffix_minima(p * n / np.arange(1, len(p) + 1))


def _adjust_dependent_false_discovery_rate(p: np.ndarray, n: int) -> np.ndarray:
    harmonic_number = special.digamma(n + 1) + np.euler_gamma
    return harmonic_number * _adjust_false_discovery_rate(p, n)


def _adjust_hommel(p: np.ndarray, n: int) -> np.ndarray:
    """Take the largest Simes p-value of any set that holds the hypothesis.

    Of the sets of one size, that is the hypothesis with the largest of the other p-values.
    """
    padded = np.pad(p, (0, n - len(p)), constant_values=1)
    adjusted = p
    for size in range(2, n + 1):
        simes_p_value = (size * padded[-size:] / np.arange(1, size + 1))[1:].min()
        smallest = np.minimum(p, padded[-size])
        adjusted = np.maximum(adjusted, np.minimum(size * smallest, simes_p_value))
    return adjusted


# Each takes the p-values in increasing order, and the number of comparisons.
_ADJUSTMENTS: frozendict[str, Callable[[np.ndarray, int], np.ndarray]] = frozendict(
    holm=lambda p, n: np.maximum.accumulate(p * (n - np.arange(len(p)))),
    hochberg=lambda p, n: _compute_suffix_minima(p * (n - np.arange(len(p)))),
    hommel=_adjust_hommel,
    bonferroni=lambda p, n: n * p,
    BH=_adjust_false_discovery_rate,
    BY=_adjust_dependent_false_discovery_rate,
    fdr=_adjust_false_discovery_rate,
    none=lambda p, n: p,
)


def p_adjust(
    p: Numbers,
    method: Literal["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"] = "holm",
    n: int | None = None,
) -> Evaluated:
    """Adjust p-values for multiple comparisons, as R's ``p.adjust``.

    Parameters
    ----------
    p : array-like
        The p-values. Missing values stay missing.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
        The first four control the family-wise error rate. "BH", which is also "fdr", and "BY"
        control the false discovery rate.
    n : int, optional
        The number of comparisons, by default the number of p-values that are not missing.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The adjusted p-values, with the shape and labels of `p`.

    See Also
    --------
    t_test : A source of p-values.

    Examples
    --------
    >>> p_adjust([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    adjust = _ADJUSTMENTS[check_option("method", method, tuple(_ADJUSTMENTS))]
    values = np.asarray(check_values("p", p, PROBABILITY))
    adjusted = values.flatten()
    present_count = int(np.count_nonzero(~np.isnan(values)))
    comparison_count = present_count if n is None else check_integer("n", n, present_count)
    order = np.argsort(adjusted)[:present_count]  # NaN sorts last.
    adjusted[order] = np.minimum(adjust(adjusted[order], comparison_count), 1)
    return restore_labels(adjusted.reshape(values.shape), p)
