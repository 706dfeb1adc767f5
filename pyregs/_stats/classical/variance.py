"""Tests of equal variances."""

import numpy as np
lazy from scipy import stats

from pyregs._exceptions import DataError
from pyregs._stats.classical.inputs import (
    Alternative,
    FormulaArguments,
    Samples,
    check_alternative,
    get_limit_probabilities,
    read_groups,
    read_samples,
    select_p_value,
)
from pyregs._stats.htest import HTest
from pyregs._stats.probabilities import pf
from pyregs._stats.quantiles import qf
from pyregs._typing import DataLike, RowValues, VectorLike
from pyregs._validation import check_scalar

__all__ = ["bartlett_test", "var_test"]


def _check_variances(samples: Samples) -> None:
    samples.check_sizes(2)
    samples.check_finite()
    if not any(np.ptp(sample) for sample in samples.values):
        raise DataError(f"Every sample of {samples.data_name} is constant.")


def var_test(
    x: str | VectorLike | None = None,
    y: VectorLike | DataLike | None = None,
    ratio: float = 1,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> HTest:
    """Compare the variances of two normal samples by an F test, as R's ``var.test``.

    Parameters
    ----------
    x : array-like or str
        The first sample, or a formula ``"y ~ g"``.
    y : array-like or DataFrame, optional
        The second sample, or the data of a formula.
    ratio : float
        The ratio of the variances under the null hypothesis.
    alternative : {"two.sided", "less", "greater"}
        The alternative hypothesis.
    conf_level : float
        The confidence level of the interval.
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
        Missing values are omitted.

    See Also
    --------
    bartlett_test : Compare the variances of several groups.

    Examples
    --------
    >>> round(var_test("mpg ~ am", data("mtcars")).p_value, 5)
    0.06691
    """
    ratio = check_scalar("ratio", ratio, 0, inclusive=False)
    alternative = check_alternative(alternative)
    conf_level = check_scalar("conf_level", conf_level, 0, 1, inclusive=False)
    samples = read_samples(x, y, FormulaArguments(formula, data, subset, na_action))
    if len(samples.values) != 2:
        raise TypeError('var_test() needs two samples: x and y, or a formula "y ~ g".')
    _check_variances(samples)
    first, second = samples.values
    df1 = len(first) - 1
    df2 = len(second) - 1
    probabilities = get_limit_probabilities(alternative, conf_level)
    with np.errstate(divide="ignore", invalid="ignore"):  # One variance may be 0, as in R.
        estimate = first.var(ddof=1) / second.var(ddof=1)
        limits = estimate / qf(probabilities, df1, df2, lower_tail=False)
    f = estimate / ratio
    return HTest(
        method="F test to compare two variances",
        data_name=samples.data_name,
        statistic={"F": f},
        parameter={"num df": df1, "denom df": df2},
        p_value=select_p_value(alternative, pf(f, df1, df2), pf(f, df1, df2, lower_tail=False)),
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": ratio},
        conf_int=limits,
        conf_level=conf_level,
        alternative=alternative,
    )


def bartlett_test(
    x: str | VectorLike | DataLike | None = None,
    g: VectorLike | DataLike | None = None,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> HTest:
    """Test whether normal groups have equal variances, as R's ``bartlett.test``.

    Parameters
    ----------
    x : array-like, list, dict or str
        The values, a collection of samples, or a formula ``"y ~ g"``.
    g : array-like or DataFrame, optional
        The group of each value, or the data of a formula.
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
        Missing values are omitted.

    See Also
    --------
    var_test : Compare two variances.

    Examples
    --------
    >>> round(bartlett_test("mpg ~ cyl", data("mtcars")).p_value, 5)
    0.01505
    """
    samples = read_groups(x, g, FormulaArguments(formula, data, subset, na_action))
    _check_variances(samples)
    with np.errstate(divide="ignore"):  # A constant group gives an infinite statistic, as in R.
        result = stats.bartlett(*samples.values)
    return HTest(
        method="Bartlett test of homogeneity of variances",
        data_name=samples.data_name,
        statistic={"Bartlett's K-squared": result.statistic},
        parameter={"df": len(samples.values) - 1},
        p_value=result.pvalue,
    )
