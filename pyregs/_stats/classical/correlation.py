"""Tests of Pearson's, Kendall's and Spearman's correlations.

The exact p-value of Spearman's statistic follows Best and Roberts (1975), "Algorithm AS 89: the
upper tail probabilities of Spearman's rho", Applied Statistics 24, 377-379.
"""

import math
from functools import cache
from typing import Any, Literal

import numpy as np
lazy from scipy import stats

from pyregs._core.float_errors import ignore_float_errors
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._stats.classical.inputs import (
    Alternative,
    FormulaArguments,
    check_alternative,
    get_limit_probabilities,
    read_pairs,
    select_p_value,
)
from pyregs._stats.htest import HTest
from pyregs._stats.probabilities import pnorm, pt
from pyregs._stats.quantiles import qnorm
from pyregs._typing import DataLike, RowValues, VectorLike
from pyregs._validation import check_option, check_scalar

__all__ = ["cor_test"]

# R's limits on the number of pairs: for the default of Kendall's exact test, and for Spearman's
# p-value by enumeration and by AS 89's Edgeworth series.
MAX_EXACT_KENDALL_SIZE = 49
MAX_ENUMERATED_SIZE = 9
MAX_EDGEWORTH_SIZE = 1290
# AS 89's series, divided by x / n. Row i and column j multiply x**(2 i) / n**j.
EDGEWORTH_COEFFICIENTS = (
    (0.2274, 0.2531, 0.1745),
    (-0.0758, 0.1033, 0.3932),
    (0.0, -0.0879, -0.0151),
    (0.0, 0.0072, -0.0831),
    (0.0, 0.0, 0.0131),
    (0.0, 0.0, -0.00046),
)
_METHOD_TITLES = frozendict(
    pearson="Pearson's product-moment correlation",
    kendall="Kendall's rank correlation tau",
    spearman="Spearman's rank correlation rho",
)


def cor_test(
    x: str | VectorLike | None = None,
    y: VectorLike | DataLike | None = None,
    alternative: Alternative = "two.sided",
    method: Literal["pearson", "kendall", "spearman"] = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> HTest:
    """Test whether a correlation is 0, as R's ``cor.test``.

    Parameters
    ----------
    x : array-like or str
        The first variable, or a formula ``"~ x + y"``.
    y : array-like or DataFrame, optional
        The second variable, paired with `x` by position, or the data of a formula.
    alternative : {"two.sided", "less", "greater"}
        The alternative hypothesis.
    method : {"pearson", "kendall", "spearman"}
        The correlation coefficient.
    exact : bool, optional
        Whether a rank test gives an exact p-value, which needs data without ties. By default it
        does for Spearman's test, and for Kendall's with fewer than 50 pairs. As in R, Spearman's
        is enumerated up to 9 pairs, and comes from an Edgeworth series up to 1,290.
    conf_level : float
        The confidence level of the interval for Pearson's correlation, which needs 4 pairs.
    continuity : bool
        Whether a rank test that is not exact has a continuity correction.
    formula : str, optional
        The formula, as an alternative to passing it first.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset : str or array-like, optional
        The rows to use with a formula: a condition, a mask or indices from 0.
    na_action : {"omit", "exclude", "fail"}, optional
        What to do with the incomplete rows of a formula. By default they are omitted.

    Returns
    -------
    HTest
        Incomplete pairs are omitted.

    See Also
    --------
    cor : The correlation alone.

    Examples
    --------
    >>> cor_test("~ mpg + wt", data("mtcars")).conf_int.round(4)
    array([-0.9338, -0.7441])
    """
    alternative = check_alternative(alternative)
    method_name = check_option("method", method, tuple(_METHOD_TITLES))
    conf_level = check_scalar("conf_level", conf_level, 0, 1)
    samples = read_pairs(x, y, FormulaArguments(formula, data, subset, na_action))
    samples.check_sizes(3 if method_name == "pearson" else 2)
    first, second = samples.values
    for name, sample in zip(samples.names, samples.values):
        if (sample == sample[0]).all():
            emit_warning(f"The standard deviation of {name} is zero.", InferenceWarning)
    if method_name == "pearson":
        samples.check_finite()
        fields = _run_pearson_test(first, second, alternative, conf_level)
    elif method_name == "kendall":
        is_exact = len(first) <= MAX_EXACT_KENDALL_SIZE if exact is None else exact
        is_exact = is_exact and _check_no_ties(first, second)
        fields = _run_kendall_test(first, second, alternative, is_exact, continuity)
    else:
        is_exact = (exact is None or exact) and _check_no_ties(first, second)
        fields = _run_spearman_test(first, second, alternative, is_exact, continuity)
    title = _METHOD_TITLES[method_name]
    return HTest(method=title, data_name=samples.data_name, alternative=alternative, **fields)


def _check_no_ties(x: np.ndarray, y: np.ndarray) -> bool:
    has_ties = min(len(np.unique(x)), len(np.unique(y))) < len(x)
    if has_ties:
        message = (
            "Cannot compute exact p-value with ties. Pass exact=False to accept the approximation."
        )
        emit_warning(message, InferenceWarning)
    return not has_ties


def _compute_correlation(x: np.ndarray, y: np.ndarray) -> float:
    is_constant = np.ptp(x) == 0 or np.ptp(y) == 0
    return np.float64(np.nan) if is_constant else np.corrcoef(x, y)[0, 1]


@ignore_float_errors  # A correlation of 1 gives an infinite statistic.
def _run_pearson_test(
    x: np.ndarray, y: np.ndarray, alternative: str, conf_level: float
) -> dict[str, Any]:
    correlation = _compute_correlation(x, y)
    df = len(x) - 2
    t = correlation * np.sqrt(df / (1 - correlation**2))
    fields = {
        "statistic": {"t": t},
        "parameter": {"df": df},
        "p_value": select_p_value(alternative, pt(t, df), pt(-t, df)),
        "estimate": {"cor": correlation},
        "null_value": {"correlation": 0},
    }
    if len(x) > 3:
        offsets = qnorm(get_limit_probabilities(alternative, conf_level)) / np.sqrt(len(x) - 3)
        z_limits = np.where(np.isinf(offsets), offsets, np.arctanh(correlation) + offsets)
        fields |= {"conf_int": np.tanh(z_limits), "conf_level": conf_level}
    return fields


def _run_kendall_test(
    x: np.ndarray, y: np.ndarray, alternative: str, is_exact: bool, continuity: bool
) -> dict[str, Any]:
    result = stats.kendalltau(
        x,
        y,
        method="exact" if is_exact else "asymptotic",
        alternative=alternative.replace(".", "-"),
    )
    tau = result.statistic
    fields = {"estimate": {"tau": tau}, "null_value": {"tau": 0}}
    if is_exact:
        concordant_count = round((tau + 1) * math.comb(len(x), 2) / 2)
        return fields | {"statistic": {"T": concordant_count}, "p_value": result.pvalue}
    z = _compute_kendall_z(x, y, tau, continuity)
    p_value = select_p_value(alternative, pnorm(z), pnorm(-z))
    return fields | {"statistic": {"z": z}, "p_value": p_value}


@ignore_float_errors  # A constant variable gives NaN.
def _compute_kendall_z(x: np.ndarray, y: np.ndarray, tau: float, continuity: bool) -> float:
    """Standardize the excess of concordant pairs, by its variance given the ties."""
    n = float(len(x))
    pair_count = n * (n - 1)
    triple_count = pair_count * (n - 2)
    # For each variable, the ordered pairs and triples whose values are not all tied.
    tie_sizes = [np.unique(values, return_counts=True)[1].astype(float) for values in (x, y)]
    pairs = np.prod([pair_count - (t * (t - 1)).sum() for t in tie_sizes])
    triples = np.prod([triple_count - (t * (t - 1) * (t - 2)).sum() for t in tie_sizes])
    excess = np.rint(tau * np.sqrt(pairs) / 2)
    if continuity:
        excess -= np.sign(excess)
    triple_term = triples / (9 * triple_count) if n > 2 else 0
    return excess / np.sqrt(pairs / (2 * pair_count) + triple_term)


@ignore_float_errors
def _run_spearman_test(
    x: np.ndarray, y: np.ndarray, alternative: str, is_exact: bool, continuity: bool
) -> dict[str, Any]:
    n = len(x)
    rho = _compute_correlation(stats.rankdata(x), stats.rankdata(y))
    null_mean = (n**3 - n) / 6
    s = null_mean * (1 - rho)
    if is_exact and n <= MAX_EDGEWORTH_SIZE:
        s = round(s)
        # S is symmetric about its mean, and is large when the correlation is low.
        tails = (_compute_spearman_tail(s, n), _compute_spearman_tail(round(2 * null_mean) - s, n))
    else:
        corrected = 1 - s / (null_mean + 1) if continuity else rho
        t = corrected * np.sqrt((n - 2) / (1 - corrected**2))
        df = n - 2 if n > 2 else np.nan
        tails = (pt(t, df), pt(-t, df))
    return {
        "statistic": {"S": s},
        "p_value": select_p_value(alternative, *tails),
        "estimate": {"rho": rho},
        "null_value": {"rho": 0},
    }


def _compute_spearman_tail(s: int, n: int) -> float:
    """Return P(S >= s), where S is the sum of the squared differences of `n` pairs of ranks."""
    if n <= MAX_ENUMERATED_SIZE:
        return _count_permutations(n)[s:].sum() / math.factorial(n)
    if s <= 0:
        return 1.0
    x = (6 * (s - 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
    series = x / n * np.polynomial.polynomial.polyval2d(x**2, 1 / n, EDGEWORTH_COEFFICIENTS)
    return np.clip(pnorm(-x) + series * math.exp(-(x**2) / 2), 0, 1)


@cache
def _count_permutations(n: int) -> np.ndarray:
    """Count the permutations of `n` ranks with each value of S, over subsets of assigned ranks."""
    counts = np.zeros((2**n, (n**3 - n) // 3 + 1))
    counts[0, 0] = 1
    for subset in range(2**n - 1):
        for rank in range(n):
            if not subset & (1 << rank):
                increment = (rank - subset.bit_count()) ** 2
                counts[subset | (1 << rank)] += np.roll(counts[subset], increment)
    return counts[-1]
