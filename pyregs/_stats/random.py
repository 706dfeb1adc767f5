"""R's random draws: after the same seed, the same numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyregs._core.rng import continuous, poisson
from pyregs._core.rng.binomial import draw_binomials
from pyregs._core.rng.lookahead import draw_with_lookahead
from pyregs._stats.docstrings import complete_docstring
from pyregs._stats.parameters import (
    Values,
    check_joint_parameters,
    check_parameters,
    recycle_values,
    resolve_gamma_scale,
)
from pyregs._stats.seed import get_stream
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_scalar

__all__ = [
    "rbeta",
    "rbinom",
    "rcauchy",
    "rchisq",
    "rexp",
    "rf",
    "rgamma",
    "rlnorm",
    "rlogis",
    "rnbinom",
    "rnorm",
    "rpois",
    "rt",
    "runif",
]

type DrawCount = int | VectorLike


def _check_arguments(distribution: str, n: Any, **arguments: Any) -> tuple[int, list[Values]]:
    """Return the number of draws, and the parameters recycled to that length."""
    if type(n) is int and n >= 0:
        count = n
    elif np.size(n) == 1:
        count = int(check_scalar("n", np.asarray(n), 0))
    else:
        count = int(np.size(n))
    parameters = check_parameters(distribution, arguments, allow_nan=False)
    for name, values in zip(arguments, parameters):
        if not isinstance(values, float) and values.size == 0 and count > 0:
            raise ValueError(f"{name} is empty, but n is {count}.")
    parameters = [recycle_values(values, count) for values in parameters]
    check_joint_parameters(distribution, parameters)
    return count, parameters


def _draw_location_scale(
    draw_standard: Callable[[int], np.ndarray], count: int, location: Values, scale: Values
) -> np.ndarray:
    """Return `location + scale * draw`. As in R, a scale of 0 consumes nothing."""
    if isinstance(scale, float):
        draws = draw_standard(count) if scale > 0 else np.zeros(count)
        if scale == 1 and isinstance(location, float) and location == 0:
            return draws
    else:
        draws = np.zeros(count)
        draws[scale > 0] = draw_standard(int(np.count_nonzero(scale)))
    draws *= scale
    draws += location
    return draws


def _draw_chi_squared(count: int, df: Values, ncp: Values = 0.0) -> np.ndarray:
    if isinstance(ncp, float) and ncp == 0:
        return 2 * draw_with_lookahead(get_stream(), continuous.draw_gamma, count, df / 2)
    return draw_with_lookahead(get_stream(), poisson.draw_noncentral_chi_squared, count, df, ncp)


def _draw_mean_square(count: int, df: Values, ncp: Values = 0.0) -> np.ndarray:
    """Draw chi-squared variates divided by `df`, which are 1 if `df` is infinite."""
    is_infinite = np.isinf(df)
    finite_df = np.where(is_infinite, 0.0, df)[()]
    return np.where(is_infinite, 1.0, _draw_chi_squared(count, finite_df, ncp) / df)


@complete_docstring
def runif(n: DrawCount, min: Numbers = 0, max: Numbers = 1) -> np.ndarray:
    """Draw from the uniform distribution.

    >>> set_seed(1)
    >>> runif(2, -1, 1).round(4)
    array([-0.469 , -0.2558])
    """
    count, (low, high) = _check_arguments("unif", n, min=min, max=max)
    return _draw_location_scale(get_stream().draw_uniforms, count, low, high - low)


@complete_docstring
def rnorm(n: DrawCount, mean: Numbers = 0, sd: Numbers = 1) -> np.ndarray:
    """Draw from the normal distribution.

    >>> set_seed(1)
    >>> rnorm(2).round(7)
    array([-0.6264538,  0.1836433])
    """
    count, parameters = _check_arguments("norm", n, mean=mean, sd=sd)
    return _draw_location_scale(get_stream().draw_normals, count, *parameters)


@complete_docstring
def rlnorm(n: DrawCount, meanlog: Numbers = 0, sdlog: Numbers = 1) -> np.ndarray:
    """Draw from the log-normal distribution.

    >>> set_seed(1)
    >>> rlnorm(2).round(4)
    array([0.5345, 1.2016])
    """
    count, parameters = _check_arguments("lnorm", n, meanlog=meanlog, sdlog=sdlog)
    return np.exp(_draw_location_scale(get_stream().draw_normals, count, *parameters))


@complete_docstring
def rlogis(n: DrawCount, location: Numbers = 0, scale: Numbers = 1) -> np.ndarray:
    """Draw from the logistic distribution.

    >>> set_seed(1)
    >>> rlogis(2).round(4)
    array([-1.0175, -0.5231])
    """
    count, (locations, scales) = _check_arguments("logis", n, location=location, scale=scale)
    uniforms = get_stream().draw_uniforms(count)
    return locations + scales * np.log(uniforms / (1 - uniforms))


@complete_docstring
def rcauchy(n: DrawCount, location: Numbers = 0, scale: Numbers = 1) -> np.ndarray:
    """Draw from the Cauchy distribution.

    >>> set_seed(1)
    >>> rcauchy(2).round(4)
    array([1.1025, 2.3538])
    """
    count, (locations, scales) = _check_arguments("cauchy", n, location=location, scale=scale)
    return locations + scales * np.tan(np.pi * get_stream().draw_uniforms(count))


@complete_docstring
def rexp(n: DrawCount, rate: Numbers = 1) -> np.ndarray:
    """Draw from the exponential distribution.

    >>> set_seed(1)
    >>> rexp(2).round(4)
    array([0.7552, 1.1816])
    """
    count, (rates,) = _check_arguments("exp", n, rate=rate)
    return get_stream().draw_each(continuous.draw_exponential, count) / rates


@complete_docstring
def rgamma(
    n: DrawCount, shape: Numbers, rate: Numbers = 1, scale: Numbers | None = None
) -> np.ndarray:
    """Draw from the gamma distribution.

    >>> set_seed(1)
    >>> rgamma(2, 3, scale=2).round(4)
    array([ 3.2152, 10.0894])
    """
    scale = resolve_gamma_scale(rate, scale)
    count, (shapes, scales) = _check_arguments("gamma", n, shape=shape, scale=scale)
    return scales * draw_with_lookahead(get_stream(), continuous.draw_gamma, count, shapes)


@complete_docstring
def rchisq(n: DrawCount, df: Numbers, ncp: Numbers = 0) -> np.ndarray:
    """Draw from the chi-squared distribution.

    >>> set_seed(1)
    >>> rchisq(2, 5).round(4)
    array([2.4243, 8.6454])
    """
    count, parameters = _check_arguments("chisq", n, df=df, ncp=ncp)
    return _draw_chi_squared(count, *parameters)


@complete_docstring
def rt(n: DrawCount, df: Numbers, ncp: Numbers | None = None) -> np.ndarray:
    """Draw from Student's t distribution.

    >>> set_seed(1)
    >>> rt(2, 5).round(4)
    array([-0.6577, -0.5973])
    """
    if ncp is None:
        count, (dfs,) = _check_arguments("t", n, df=df)
        return get_stream().draw_each(continuous.draw_t, count, dfs)
    # Given any ncp, R draws all numerators before all denominators. So do rf and rbeta.
    count, (dfs, ncps) = _check_arguments("t", n, df=df, ncp=ncp)
    return (ncps + get_stream().draw_normals(count)) / np.sqrt(_draw_mean_square(count, dfs))


@complete_docstring
def rf(n: DrawCount, df1: Numbers, df2: Numbers, ncp: Numbers | None = None) -> np.ndarray:
    """Draw from the F distribution.

    >>> set_seed(1)
    >>> rf(2, 3, 10).round(4)
    array([0.2025, 1.6457])
    """
    if ncp is None:
        count, parameters = _check_arguments("f", n, df1=df1, df2=df2)
        return get_stream().draw_each(continuous.draw_f, count, *parameters)
    count, (dfs1, dfs2, ncps) = _check_arguments("f", n, df1=df1, df2=df2, ncp=ncp)
    return _draw_mean_square(count, dfs1, ncps) / _draw_mean_square(count, dfs2)


@complete_docstring
def rbeta(n: DrawCount, shape1: Numbers, shape2: Numbers, ncp: Numbers | None = None) -> np.ndarray:
    """Draw from the beta distribution.

    >>> set_seed(1)
    >>> rbeta(2, 2, 5).round(4)
    array([0.1755, 0.3243])
    """
    if ncp is None:
        count, parameters = _check_arguments("beta", n, shape1=shape1, shape2=shape2)
        return get_stream().draw_each(continuous.draw_beta, count, *parameters)
    count, (a, b, ncps) = _check_arguments("beta", n, shape1=shape1, shape2=shape2, ncp=ncp)
    numerator = _draw_chi_squared(count, 2 * a, ncps)
    return numerator / (numerator + _draw_chi_squared(count, 2 * b))


@complete_docstring
def rbinom(n: DrawCount, size: Numbers, prob: Numbers) -> np.ndarray:
    """Draw from the binomial distribution.

    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    count, parameters = _check_arguments("binom", n, size=size, prob=prob)
    return draw_binomials(get_stream(), count, *parameters)


@complete_docstring
def rpois(n: DrawCount, lambda_: Numbers) -> np.ndarray:
    """Draw from the Poisson distribution.

    >>> set_seed(1)
    >>> rpois(5, 4)
    array([3, 3, 4, 7, 2])
    """
    count, (means,) = _check_arguments("pois", n, lambda_=lambda_)
    return poisson.draw_poissons(get_stream(), count, means)


@complete_docstring
def rnbinom(
    n: DrawCount, size: Numbers, prob: Numbers | None = None, mu: Numbers | None = None
) -> np.ndarray:
    """Draw from the negative binomial distribution.

    >>> set_seed(1)
    >>> rnbinom(5, 2, mu=4)
    array([3, 2, 2, 2, 2])
    """
    if (prob is None) == (mu is None):
        raise ValueError("Pass exactly one of prob and mu.")
    if mu is None:
        count, (sizes, probabilities) = _check_arguments("nbinom", n, size=size, prob=prob)
        scales = (1 - probabilities) / probabilities
    else:
        count, (sizes, means) = _check_arguments("nbinom", n, size=size, mu=mu)
        scales = means / sizes
    draws = get_stream().draw_each(poisson.draw_negative_binomial, count, sizes, scales)
    return draws.astype(np.int64)
