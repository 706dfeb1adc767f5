"""Tests of location: Student's t test and the Kruskal-Wallis test."""

import sys

import numpy as np
lazy from scipy import stats

from pyregs._core.float_errors import ignore_float_errors
from pyregs._exceptions import DataError
from pyregs._stats.classical.inputs import (
    Alternative,
    FormulaArguments,
    Samples,
    check_alternative,
    get_limit_probabilities,
    read_groups,
    read_pairs,
    read_samples,
    select_p_value,
)
from pyregs._stats.htest import HTest
from pyregs._stats.probabilities import pt
from pyregs._stats.quantiles import qt
from pyregs._typing import DataLike, RowValues, VectorLike
from pyregs._validation import check_scalar

__all__ = ["kruskal_test", "t_test"]

# A standard error up to this fraction of the mean is rounding error.
CONSTANT_TOLERANCE = 10 * sys.float_info.epsilon


def t_test(
    x: str | VectorLike | None = None,
    y: VectorLike | DataLike | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> HTest:
    """Test a mean or a difference of means, as R's ``t.test``.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula: ``"y ~ g"`` for two groups, or ``"y ~ 1"`` for one sample.
    y : array-like or DataFrame, optional
        The second sample, or the data of a formula.
    alternative : {"two.sided", "less", "greater"}
        The alternative hypothesis.
    mu : float
        The mean, or the difference of the means, under the null hypothesis.
    paired : bool
        Whether `x` and `y` are paired by position.
    var_equal : bool
        Whether to pool the two variances. Otherwise the test is Welch's.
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
        With the further field ``stderr``. Missing values are omitted.

    See Also
    --------
    var_test : Compare two variances.

    Examples
    --------
    >>> round(t_test("mpg ~ am", data("mtcars")).p_value, 6)
    0.001374
    """
    alternative = check_alternative(alternative)
    mu = check_scalar("mu", mu)
    conf_level = check_scalar("conf_level", conf_level, 0, 1)
    if paired and (formula is not None or isinstance(x, str)):
        raise ValueError("paired=True cannot be used with a formula. Pass the samples as x and y.")
    arguments = FormulaArguments(formula, data, subset, na_action)
    samples = read_pairs(x, y, arguments) if paired else read_samples(x, y, arguments)
    samples.check_finite()
    if paired or len(samples.values) == 1:
        samples.check_sizes(2)
        values = np.subtract(*samples.values) if paired else samples.values[0]
        difference = values.mean()
        standard_error = np.sqrt(values.var(ddof=1) / len(values))
        df = float(len(values) - 1)
        method = "Paired t-test" if paired else "One Sample t-test"
        estimate = {"mean difference" if paired else "mean of x": difference}
        null_name = "mean difference" if paired else "mean"
    else:
        _check_two_samples(samples, var_equal)
        means = [sample.mean() for sample in samples.values]
        difference = means[0] - means[1]
        standard_error, df = (_pool_variances if var_equal else _combine_variances)(samples.values)
        method = "Two Sample t-test" if var_equal else "Welch Two Sample t-test"
        prefix = "mean in" if samples.is_grouped else "mean of"
        estimate = {f"{prefix} {name}": mean for name, mean in zip(samples.names, means)}
        null_name = "difference in means"
        if samples.is_grouped:
            null_name += f" between {' and '.join(samples.names)}"
    if standard_error <= CONSTANT_TOLERANCE * max(map(abs, estimate.values())):
        raise DataError(f"The data ({samples.data_name}) are essentially constant.")
    t = (difference - mu) / standard_error
    quantiles = qt(get_limit_probabilities(alternative, conf_level), df)
    return HTest(
        method=method,
        data_name=samples.data_name,
        statistic={"t": t},
        parameter={"df": df},
        p_value=select_p_value(alternative, pt(t, df), pt(-t, df)),
        estimate=estimate,
        null_value={null_name: mu},
        conf_int=difference + standard_error * quantiles,
        conf_level=conf_level,
        alternative=alternative,
        stderr=float(standard_error),
    )


def _check_two_samples(samples: Samples, var_equal: bool) -> None:
    samples.check_sizes(1 if var_equal else 2)
    if sum(map(len, samples.values)) < 3:
        raise DataError("Not enough observations: a pooled variance needs at least 3.")


def _pool_variances(samples: list[np.ndarray]) -> tuple[float, float]:
    """Return the standard error of the difference of the means, and its degrees of freedom."""
    sizes = np.array([len(sample) for sample in samples])
    df = sizes.sum() - 2
    variance = sum(len(sample) * sample.var() for sample in samples) / df
    return np.sqrt(variance * (1 / sizes).sum()), df


@ignore_float_errors  # The caller rejects two constant samples.
def _combine_variances(samples: list[np.ndarray]) -> tuple[float, float]:
    """Return Welch's standard error, and Satterthwaite's degrees of freedom."""
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    fractions = variances / variances.sum()
    return np.sqrt(variances.sum()), 1 / (fractions**2 / (sizes - 1)).sum()


def kruskal_test(
    x: str | VectorLike | DataLike | None = None,
    g: VectorLike | DataLike | None = None,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> HTest:
    """Test whether groups have the same location, by ranks, as R's ``kruskal.test``.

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
        The statistic is corrected for ties. Missing values are omitted.

    See Also
    --------
    bartlett_test : Compare the variances of groups.

    Examples
    --------
    >>> round(kruskal_test("mpg ~ cyl", data("mtcars")).statistic, 3)
    25.746
    """
    samples = read_groups(x, g, FormulaArguments(formula, data, subset, na_action))
    samples.check_sizes(1)
    values = np.concatenate(samples.values)
    if (values == values[0]).all():
        raise DataError(f"All values of {samples.data_name} are identical.")
    result = stats.kruskal(*samples.values)
    return HTest(
        method="Kruskal-Wallis rank sum test",
        data_name=samples.data_name,
        statistic={"Kruskal-Wallis chi-squared": result.statistic},
        parameter={"df": len(samples.values) - 1},
        p_value=result.pvalue,
    )
