"""Tests of a sample's distribution: Shapiro-Wilk and Kolmogorov-Smirnov.

The exact two-sample p-value counts lattice paths, conditionally on ties: Schröer and Trenkler
(1995), "Exact and randomization distributions of Kolmogorov-Smirnov tests two or three samples",
Computational Statistics & Data Analysis 20, 185-202.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special
lazy from scipy import stats

from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._frames.scope import Scope
from pyregs._stats import probabilities
from pyregs._stats.classical.inputs import (
    Alternative,
    FormulaArguments,
    Samples,
    check_alternative,
    read_one_sample,
    read_samples,
)
from pyregs._stats.htest import HTest
from pyregs._typing import DataLike, RowValues, VectorLike
from pyregs._validation import format_suggestion

__all__ = ["ks_test", "shapiro_test"]

# The range of sizes for which Royston's approximation holds.
MIN_SHAPIRO_SIZE = 3
MAX_SHAPIRO_SIZE = 5000
# R's default is exact below this size of one sample, or this product of the sizes of two.
EXACT_SIZE_LIMIT = 100
EXACT_PRODUCT_LIMIT = 10_000

_STATISTIC_NAMES = frozendict({"two.sided": "D", "greater": "D^+", "less": "D^-"})


def shapiro_test(x: VectorLike) -> HTest:
    """Test whether a sample is normal, as R's ``shapiro.test``.

    Parameters
    ----------
    x : array-like
        From 3 to 5,000 values, besides any that are missing.

    Returns
    -------
    HTest
        The statistic W and its p-value.

    See Also
    --------
    ks_test : Compare a sample with any continuous distribution.

    Examples
    --------
    >>> round(shapiro_test(data("mtcars")["mpg"]).p_value, 4)
    0.1229
    """
    samples = read_one_sample(x)
    samples.check_sizes(MIN_SHAPIRO_SIZE)
    samples.check_finite()
    [values] = samples.values
    if len(values) > MAX_SHAPIRO_SIZE:
        raise DataError(
            f"The sample size must be between {MIN_SHAPIRO_SIZE} and {MAX_SHAPIRO_SIZE}, but x has "
            f"{len(values)} values."
        )
    if np.ptp(values) == 0:
        raise DataError("All values of x are identical.")
    result = stats.shapiro((values - values.mean()) / np.ptp(values))
    return HTest(
        method="Shapiro-Wilk normality test",
        data_name=samples.data_name,
        statistic={"W": result.statistic},
        p_value=result.pvalue,
    )


def ks_test(
    x: str | VectorLike | None = None,
    y: str | Callable[..., Any] | VectorLike | DataLike | None = None,
    *args: Any,
    alternative: Alternative = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    **kwargs: Any,
) -> HTest:
    """Compare a sample with a distribution or with another sample, as R's ``ks.test``.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula ``"y ~ g"`` for two groups.
    y : str, callable, array-like or DataFrame
        A continuous distribution function or its name, such as ``"pnorm"``; a second sample; or
        the data of a formula.
    *args
        The parameters of the distribution function.
    alternative : {"two.sided", "less", "greater"}
        How the distribution function of `x` differs from the other, under the alternative.
    exact : bool, optional
        Whether the p-value is exact. By default it is for one sample of under 100 values without
        ties, and for two samples whose sizes have a product under 10,000.
    simulate_p_value : bool
        Not supported where R would simulate. Pass ``exact=True``, which also handles ties.
    B : int
        Unused, since there is no simulation.
    formula : str, optional
        The formula, as an alternative to passing it first.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset : str or array-like, optional
        The rows to use with a formula: a condition, a mask or indices from 0.
    na_action : {"omit", "exclude", "fail"}, optional
        What to do with the incomplete rows of a formula. By default they are omitted.
    **kwargs
        The parameters of the distribution function, by name.

    Returns
    -------
    HTest
        With the further field ``exact``. Missing values are omitted.

    See Also
    --------
    shapiro_test : Test normality with an unknown mean and variance.

    Examples
    --------
    >>> round(ks_test([0.1, 0.4, 0.5, 2.6], "pexp", rate=2).p_value, 4)
    0.7687
    """
    alternative = check_alternative(alternative)
    arguments = FormulaArguments(formula, data, subset, na_action)
    if isinstance(y, str) or callable(y):
        samples = read_samples(x, None, arguments)
        if len(samples.values) > 1:
            raise TypeError("A distribution function needs one sample, but the formula gives two.")
        samples.check_sizes(1)
        cumulative = _resolve_function(y)(np.sort(samples.values[0]), *args, **kwargs)
        return _run_one_sample_test(
            samples, np.asarray(cumulative, dtype=float), alternative, exact
        )
    if args or kwargs:
        unexpected = next(iter(kwargs), None) or args[0]
        raise TypeError(f"ks_test() got {unexpected!r}, but y is not a distribution function.")
    samples = read_samples(x, y, arguments)
    if len(samples.values) == 1:
        raise TypeError('y must be a second sample, or a distribution function such as "pnorm".')
    samples.check_sizes(1)
    first, second = samples.values
    is_exact = len(first) * len(second) < EXACT_PRODUCT_LIMIT if exact is None else bool(exact)
    if simulate_p_value and not is_exact:
        raise ValueError("simulate_p_value=True is not supported. Pass exact=True.")
    return _run_two_sample_test(samples, alternative, is_exact)


def _resolve_function(function: Any) -> Callable[..., Any]:
    if callable(function):
        return function
    for candidate in Scope().find_values(function):
        if callable(candidate):
            return candidate
    if function not in probabilities.__all__:
        hint = format_suggestion(function, probabilities.__all__)
        raise ValueError(f"y names no distribution function: {function!r}.{hint}")
    return getattr(probabilities, function)


def _orient_differences(differences: Any, alternative: str) -> Any:
    """Return differences of distribution functions, positive in the direction of `alternative`."""
    if alternative == "two.sided":
        return abs(differences)
    return differences if alternative == "greater" else -differences


def _compute_asymptotic_p_value(distance: float, size: float, alternative: str) -> float:
    if alternative == "two.sided":
        return special.kolmogorov(np.sqrt(size) * distance)
    return np.exp(-2 * size * distance**2)


def _run_one_sample_test(
    samples: Samples, cumulative: np.ndarray, alternative: str, exact: bool | None
) -> HTest:
    [values] = samples.values
    n = len(values)
    is_probability = (cumulative >= 0) & (cumulative <= 1)
    if cumulative.shape != (n,) or not is_probability.all():
        raise ValueError("y must return a probability from 0 to 1 for each value of x.")
    has_ties = len(np.unique(values)) < n
    if has_ties:
        message = "Ties should not be present for the one-sample Kolmogorov-Smirnov test."
        emit_warning(message, InferenceWarning)
    is_exact = n < EXACT_SIZE_LIMIT and not has_ties if exact is None else bool(exact)
    steps = np.arange(n + 1) / n
    differences = np.concatenate([steps[:-1] - cumulative, steps[1:] - cumulative])
    distance = _orient_differences(differences, alternative).max()
    if not is_exact:
        p_value = _compute_asymptotic_p_value(distance, n, alternative)
    elif alternative == "two.sided":
        p_value = stats.kstwo.sf(distance, n)
    else:
        p_value = special.smirnov(n, distance)
    return _build_result(samples, distance, p_value, alternative, is_exact)


def _run_two_sample_test(samples: Samples, alternative: str, is_exact: bool) -> HTest:
    first, second = map(np.sort, samples.values)
    m = len(first)
    n = len(second)
    distinct = np.unique(np.concatenate([first, second]))
    first_counts = first.searchsorted(distinct, "right")
    second_counts = second.searchsorted(distinct, "right")
    # In units of 1 / (m n), the distances are integers, so their comparisons are exact.
    scaled_distance = _orient_differences(n * first_counts - m * second_counts, alternative).max()
    distance = scaled_distance / (m * n)
    if is_exact:
        ranks = set((first_counts + second_counts).tolist())
        p_value = _compute_crossing_probability(m, n, ranks, scaled_distance, alternative)
    else:
        if len(distinct) < m + n:
            message = "The p-value will be approximate in the presence of ties."
            emit_warning(message, InferenceWarning)
        p_value = _compute_asymptotic_p_value(distance, m * n / (m + n), alternative)
    return _build_result(samples, distance, p_value, alternative, is_exact)


def _compute_crossing_probability(
    m: int, n: int, ranks: set[int], scaled_distance: int, alternative: str
) -> float:
    """Return the probability that a random order of the samples reaches the distance at `ranks`."""
    first_counts = np.arange(m + 1)
    masses = np.zeros(m + 1)
    masses[0] = 1
    probability = 0.0
    for rank in range(1, m + n + 1):
        moved = masses * (m - first_counts) / (m + n - rank + 1)
        masses *= np.maximum(n - (rank - 1 - first_counts), 0) / (m + n - rank + 1)
        masses[1:] += moved[:-1]
        if rank in ranks:
            differences = n * first_counts - m * (rank - first_counts)
            has_crossed = _orient_differences(differences, alternative) >= scaled_distance
            probability += masses[has_crossed].sum()
            masses[has_crossed] = 0
    return min(probability, 1.0)


def _build_result(
    samples: Samples, distance: float, p_value: float, alternative: str, is_exact: bool
) -> HTest:
    is_one_sample = len(samples.values) == 1
    description = "two-sided"
    if alternative != "two.sided":
        side = "above" if alternative == "greater" else "below"
        reference = "the null hypothesis" if is_one_sample else "that of y"
        description = f"the CDF of x lies {side} {reference}"
    accuracy = "Exact" if is_exact else "Asymptotic"
    return HTest(
        method=f"{accuracy} {'one' if is_one_sample else 'two'}-sample Kolmogorov-Smirnov test",
        data_name=samples.data_name,
        statistic={_STATISTIC_NAMES[alternative]: distance},
        p_value=p_value,
        alternative=description,
        exact=is_exact,
    )
